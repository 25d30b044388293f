"""The real `cdk synth` fails, and shows why."""

import re

import pytest

from tests.adapters import schemas
from tests.adapters.cdk_apps import OWN_KINDS, cdk_synth

PRELUDE = """
import aws_cdk as cdk
from aws_cdk import pipelines
from constructs_singletable import *
from tests.adapters.cdk_apps import OWN_KINDS, new_stack, own_table

def drifting_tables(stack):
    tables = [kind(stack, kind.__name__, schema="shop.yaml") for kind in (SingleTable, SingleTableV1)]
    for kind in OWN_KINDS:
        tables.append(own_table(stack, kind, id=kind))
        enforce_schema(tables[-1], "shop.yaml")
    for table in tables:
        resource = table.node.default_child or table
        resource.add_property_override("GlobalSecondaryIndexes.0.Projection.NonKeyAttributes", ["note"])

app = cdk.App()
"""
PIPELINE = """
source = pipelines.CodePipelineSource.connection("shop/shop", "main", connection_arn="arn:connection")
synth = pipelines.ShellStep("Synth", input=source, commands=["cdk synth"])
home = cdk.Stack(app, "Pipeline", env=cdk.Environment(account=stack.account, region=stack.region))
pipelines.CodePipeline(home, "Pipeline", synth=synth).add_stage(cdk.Stage.of(stack))
"""


@pytest.fixture
def failure(shop, tmp_path):
    def output_of(body):
        (tmp_path / "app.py").write_text(f"{PRELUDE}{body}\napp.synth()\n", encoding="utf-8")
        done = cdk_synth(tmp_path, tmp_path / "out", "app.py")
        assert done.returncode != 0, done.stderr
        return done.stderr

    return output_of


def test_a_colliding_schema(failure, write_schema):
    write_schema(schemas.COLLIDING, "colliding")
    output = failure('SingleTable(new_stack(app=app), "App", schema="colliding.yaml")')
    assert re.search(r"(?s)error\[key-collision\].*colliding.yaml:\d+.*example: .*DOC#", output)


def test_an_escape_hatch_on_every_kind_of_table_in_a_pipeline(failure):
    body = 'stack = new_stack("stage", app)\n'
    output = failure(body + 'drifting_tables(stack)\ndrifting_tables(cdk.NestedStack(stack, "Nested"))\n' + PIPELINE)
    failed = re.findall(r"\[([\w/]+?)(?:/Resource)?/Schema\] error\[projection-gap\]", output)
    kinds = ("SingleTable", "SingleTableV1", *OWN_KINDS)
    assert set(failed) == {f"Stage0/{stack}/{kind}" for stack in ("Stack", "Stack/Nested") for kind in kinds}


def test_the_nag_pack_in_a_pipeline(failure):
    output = failure(
        'stack = new_stack("nested stack in a stage", app)\n'
        f'own_table(stack, "TableV2")\n{PIPELINE}'
        "cdk.Validations.of(app).add_plugins(SingleTableChecks(app))"
    )
    assert "nothing checks the keys on gsi1" in output
    assert "SingleTable-missing-recovery" in output
