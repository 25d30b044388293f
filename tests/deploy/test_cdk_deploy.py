"""The real CDK CLI deploys both constructs to ministack, in one stack, through a migration and its mishaps."""

import aws_cdk as cdk
import boto3
import pytest

from constructs_singletable import SingleTable, SingleTableV1
from singletable.keys import Keys
from tests.adapters import rollout
from tests.cli.running import singletable

CONSTRUCTS = {"New": SingleTable, "Old": SingleTableV1}
ACCOUNT, CUSTOMER = "01HZX0000000000000000000A0", "01HZX0000000000000000000B0"


class Environment:
    """One stack, and the application that uses its tables."""

    def __init__(self, ministack, folder, name):
        self.ministack, self.folder, self.name = ministack, folder, name
        self.commits, self.orders = rollout.commits(folder), []

    def attempt(self, commit, *, ids=None, failing=False, **props):
        app = cdk.App(outdir=str(self.folder / "cdk.out"))
        stack = cdk.Stack(app, self.name)
        tables = []
        for id, kind in CONSTRUCTS.items():
            name = self.name if kind is SingleTable else None
            tables.append(kind(stack, (ids or {}).get(id, id), schema=self.commits[commit], table_name=name, **props))
            cdk.CfnOutput(stack, f"{id}Name", value=tables[-1].table_name)
        if failing:
            missing = stack.format_arn(service="lambda", resource="function:missing")
            cdk.CustomResource(stack, "Failing", service_token=missing).node.add_dependency(*tables)
        return self.ministack.deploy(app.synth().directory)

    def deploy(self, commit, **props):
        done = self.attempt(commit, **props)
        assert done.returncode == 0, done.stdout
        self.schema = self.commits[commit]
        self.write_and_read()

    def failure(self, commit, **props):
        done, names = self.attempt(commit, **props), [table.name for table in self.tables]
        assert done.returncode == 1, done.stdout
        assert self.ministack.stack(self.name)["StackStatus"] == "UPDATE_ROLLBACK_COMPLETE"
        assert [table.name for table in self.tables] == names
        self.write_and_read()
        return done.stdout

    @property
    def tables(self):
        outputs = self.ministack.outputs(self.name)
        return [boto3.resource("dynamodb").Table(outputs[f"{id}Name"]) for id in CONSTRUCTS]

    def write_and_read(self):
        """Adds an order with the deployed lock, which must then find every order so far."""
        keys = Keys.load(self.schema.with_suffix(".lock.json"))
        self.orders.append(f"01HZX00000000000000000C{len(self.orders):03}")
        order = {"customer": CUSTOMER, "order": self.orders[-1], "account": ACCOUNT, "total": 1, "note": "gift"}
        for table in self.tables:
            table.put_item(Item=keys.item("Order", order))
            assert len(list(keys.query("Order.of_account", {"account": ACCOUNT}).run(table))) == len(self.orders)

    def migrate(self, *options):
        for table in self.tables:
            done = singletable("migrate", "run", self.schema, "--table", table.name, "--drain", 0, *options)
            assert done.status == 0, done.words

    def complete_keys(self):
        client = self.ministack.client("dynamodb")
        return [rollout.complete_keys(client, table.name, self.schema) for table in self.tables]


@pytest.fixture
def environment(ministack, tmp_path):
    return lambda name: Environment(ministack, tmp_path, name)


def test_a_whole_migration_with_a_refusal_and_a_way_back(environment):
    shop = environment("Migration")
    shop.deploy("start")
    shop.deploy("expand")
    assert "[backfill-missing]" in shop.failure("switch")
    shop.migrate()
    assert shop.complete_keys() == [2, 2]

    shop.deploy("start")
    assert shop.complete_keys() == [1, 1]
    shop.deploy("expand")
    assert "[backfill-missing]" in shop.failure("switch")
    shop.migrate()

    shop.deploy("switch")
    shop.migrate("--assume-idle", "gsi1")
    shop.deploy("contract")
    shop.migrate()
    for table in shop.tables:
        assert [index["IndexName"] for index in table.global_secondary_indexes] == ["gsi2"]
        assert not any("gsi1pk" in item for item in table.scan()["Items"])


def test_an_older_stack_gains_the_guard_which_stops_replacements_and_no_rollback(environment):
    shop = environment("Upgrade")
    shop.deploy("expand", guard=False)
    shop.migrate()
    assert "its key changes" in shop.failure("rekeyed")
    shop.deploy("expand")
    assert "its logical id changes from New" in shop.failure("expand", ids={"New": "Renamed"})

    assert "singletable refused" not in shop.failure("switch", failing=True)
    assert shop.complete_keys() == [2, 2]

    done = shop.ministack.cdk("destroy", "--force", "--app", shop.folder / "cdk.out")
    assert done.returncode == 0, done.stdout
