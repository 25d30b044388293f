"""Every example schema gives one table in CDK and Pulumi, and the example apps work."""

import json
import os
import subprocess
import sys

import cfnlint.api
import pytest

import constructs_singletable as constructs
import pulumi_singletable
import singletable
from singletable.tables.cloudformation.template import from_cloudformation
from singletable.tables.provider.pulumi import from_pulumi_inputs
from singletable.tables.sources import read_tables
from tests.adapters import schemas
from tests.adapters.cdk_apps import cdk_synth, new_stack, table_in, template_of
from tests.adapters.pulumi_programs import run

EXAMPLES = schemas.ROOT / "examples"
LOCKED = {
    lock.parent.name: lock.with_name(lock.name.replace(".lock.json", ".yaml"))
    for lock in EXAMPLES.glob("*/*.lock.json")
}
AWKWARD = {"every kind of key": schemas.EVERY_KIND_OF_KEY, "no index": schemas.PLAIN}
CREATE_TABLE = ("KeySchema", "AttributeDefinitions", "GlobalSecondaryIndexes", "LocalSecondaryIndexes", "BillingMode")


def create(dynamodb, template):
    """moto's CloudFormation does nothing for a GlobalTable, so the properties go to CreateTable."""
    properties = table_in(template)["Properties"]
    return dynamodb.create_table(
        TableName="app", **{name: properties[name] for name in CREATE_TABLE if name in properties}
    )


@pytest.mark.parametrize("kind", [constructs.SingleTable, constructs.SingleTableV1])
@pytest.mark.parametrize("name", [*sorted(LOCKED), *AWKWARD])
def test_cdk_and_pulumi_give_one_valid_table(name, kind, write_schema, dynamodb):
    schema = LOCKED.get(name) or write_schema(AWKWARD[name])
    template = template_of(kind(new_stack(), "App", schema=schema))
    [in_cdk] = from_cloudformation(template)
    in_pulumi = from_pulumi_inputs(run(lambda: pulumi_singletable.SingleTable("app", schema=schema)).table)
    planned = singletable.plan(schema).table

    assert in_cdk.table == in_pulumi.table == planned._replace(indexes=tuple(sorted(planned.indexes)))
    assert (in_cdk.recovery, in_cdk.retained) == (in_pulumi.recovery, in_pulumi.retained) == (True, True)
    assert cfnlint.api.lint(json.dumps(template)) == []
    created = create(dynamodb, template).global_secondary_indexes or []
    assert {index["IndexName"] for index in created} == {index.name for index in planned.global_indexes}


def test_more_than_twenty_gsis_pass_cfn_lint(write_schema):
    table = constructs.SingleTable(new_stack(), "App", schema=write_schema(schemas.with_indexes(21)))
    assert cfnlint.api.lint(json.dumps(template_of(table))) == []


def test_the_root_app_synthesizes_without_credentials(tmp_path):
    done = cdk_synth(schemas.ROOT, tmp_path / "out")
    assert done.returncode == 0, done.stderr
    assert "IndexName: gsi1" in done.stdout
    [observed] = read_tables(tmp_path / "out")
    assert observed.table == singletable.plan(EXAMPLES / "shop/shop.yaml").table
    assert json.loads((tmp_path / "out/validation-report.json").read_text())["pluginReports"] == []


def test_the_function_runs_from_its_asset_and_the_layer(tmp_path, dynamodb):
    app = EXAMPLES / "cdk/function_app.py"
    subprocess.run([sys.executable, app], env=os.environ | {"CDK_OUTDIR": str(tmp_path)}, check=True)
    template = json.loads((tmp_path / "SaasUsers.template.json").read_text())
    assert [match for match in cfnlint.api.lint(json.dumps(template)) if match.rule.severity == "error"] == []
    create(dynamodb, template)

    tenant, other_tenant, ada, bob = (f"01HZX0000000000000000000{n}0" for n in "ABCD")
    events = [
        {"add": {"tenant_id": tenant, "user_id": ada, "email": "ada@example.com", "name": "Ada", "role": "owner"}},
        {"add": {"tenant_id": other_tenant, "user_id": bob, "email": "b@example.com", "name": "Bob", "role": "admin"}},
        {"tenant_id": tenant},
        {"email": "ada@example.com"},
    ]
    [handler], [layer] = tmp_path.glob("asset.*/handler.py"), tmp_path.glob("asset.*/python")
    invoke = (
        "import json, sys, handler, singletable\n"
        "answers = [handler.handle(event, None) for event in json.load(sys.stdin)]\n"
        "print(json.dumps([singletable.__file__, 'pydantic' in sys.modules, *answers[2:]]))"
    )
    done = subprocess.run(
        [sys.executable, "-c", invoke],
        cwd=handler.parent,
        env=os.environ | {"SINGLETABLE_TABLE": "app", "PYTHONPATH": str(layer)},
        input=json.dumps(events),
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    )
    assert json.loads(done.stdout) == [
        str(layer / "singletable/__init__.py"),
        False,
        [{"user_id": ada, "name": "Ada"}],
        [{"tenant_id": tenant, "user_id": ada, "email": "ada@example.com"}],
    ]
