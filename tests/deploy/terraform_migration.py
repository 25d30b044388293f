"""The Pulumi component's inputs go through a migration on moto and the Terraform provider, which pulumi-aws wraps.

`make test-terraform` runs this. Its name keeps it out of `make test`.
"""

import json
import os
import re
import subprocess

import boto3

from pulumi_singletable import SingleTable
from singletable.keys import Keys
from tests.adapters import rollout
from tests.adapters.pulumi_programs import run
from tests.cli.running import singletable
from tests.deploy.emulator import ROOT

TOOLS = ROOT / ".terraform-env"
ID = "01HZX0000000000000000000A0"
_SINGULAR = {"attributes": "attribute", "globalSecondaryIndexes": "global_secondary_index", "keySchemas": "key_schema"}


def as_terraform(value):
    """The bridge makes the names of blocks plural, and every name camel case."""
    if isinstance(value, list):
        return [as_terraform(member) for member in value]
    if not isinstance(value, dict):
        return value
    return {
        _SINGULAR.get(name) or re.sub("[A-Z]", lambda found: f"_{found[0].lower()}", name): as_terraform(member)
        for name, member in value.items()
    }


class Terraform:
    def __init__(self, folder, url):
        self.folder = folder
        mirror = f'provider_installation {{\n  filesystem_mirror {{\n    path = "{TOOLS / "plugins"}"\n  }}\n}}\n'
        (folder / "terraformrc").write_text(mirror)
        self.environment = {name: value for name, value in os.environ.items() if name.startswith(("AWS_", "PATH"))}
        self.environment |= {"HOME": folder, "TF_CLI_CONFIG_FILE": folder / "terraformrc", "CHECKPOINT_DISABLE": "1"}
        skipped = ("credentials_validation", "metadata_api_check", "region_validation", "requesting_account_id")
        endpoints = dict.fromkeys(("dynamodb", "iam", "kms", "sts"), url)
        provider = {"region": "us-east-1", "endpoints": endpoints, **{f"skip_{name}": True for name in skipped}}
        (folder / "provider.tf.json").write_text(json.dumps({"provider": {"aws": provider}}))
        self.run("init")

    def run(self, *arguments):
        command = [TOOLS / "bin/terraform", *arguments, "-input=false", "-no-color"]
        done = subprocess.run(
            command, cwd=self.folder, env=self.environment, capture_output=True, text=True, timeout=600
        )
        assert done.returncode == 0, done.stdout + done.stderr

    def apply(self, inputs):
        resource = {"resource": {"aws_dynamodb_table": {"app": as_terraform(inputs)}}}
        (self.folder / "table.tf.json").write_text(json.dumps(resource))
        self.run("apply", "-auto-approve")


def test_a_whole_migration(dynamodb, moto_url, tmp_path, monkeypatch):
    from moto.dynamodb.responses import DynamoHandler

    changes, update_table = [], DynamoHandler.update_table

    def recorded(request):
        updates = request.body.get("GlobalSecondaryIndexUpdates", ())
        changes.extend((action, index["IndexName"]) for update in updates for action, index in update.items())
        return update_table(request)

    monkeypatch.setattr(DynamoHandler, "update_table", recorded)
    commits, terraform, table = rollout.commits(tmp_path), Terraform(tmp_path, moto_url), dynamodb.Table("shop")

    def update(schema):
        """The component's own guard comes first, as under the engine."""
        tables = boto3.client("dynamodb").list_tables()["TableNames"]
        updating = (None, {"arn": table.table_arn}) if tables else None
        return run(lambda: SingleTable("app", schema=schema, name="shop"), updating=updating)

    expected = {"start": [], "expand": [("Create", "gsi2")], "switch": [], "contract": [("Delete", "gsi1")]}
    for count, (step, wanted) in enumerate(expected.items(), 1):
        done = update(commits[step])
        assert done.refused == {}
        changes.clear()
        terraform.apply(done.table)
        assert changes == wanted

        keys = Keys.load(commits[step].with_suffix(".lock.json"))
        order = {"customer": ID, "order": f"{ID[:-1]}{count}", "account": ID, "total": 1, "note": "gift"}
        table.put_item(Item=keys.item("Order", order))
        assert len(list(keys.query("Order.of_account", {"account": ID}).run(table))) == count
        if step == "expand":
            assert "[backfill-missing]" in str(update(commits["switch"]).refused)
        idle = ["--assume-idle", "gsi1"] if step == "switch" else []
        migrated = singletable("migrate", "run", commits[step], "--table", "shop", "--drain", 0, *idle)
        assert migrated.status == 0, migrated.words
    assert not any("gsi1pk" in item for item in table.scan()["Items"])
    table.update(DeletionProtectionEnabled=False)
