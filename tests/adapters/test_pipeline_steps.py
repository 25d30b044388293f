"""The steps for CDK Pipelines, in a synthesized pipeline, with their commands run by a shell."""

import json
import subprocess

import aws_cdk as cdk
import pytest
from aws_cdk import pipelines

from constructs_singletable import MigrateStep, PreflightStep, SingleTable, SingleTableV1
from tests.adapters.cdk_apps import new_stack, resources_of, template_of
from tests.adapters.schemas import PLAIN

SOURCE = {"repo_string": "shop/shop", "branch": "main", "connection_arn": "arn:aws:x:::connection"}


def deliver(table, **props):
    stack = cdk.Stack.of(table)
    home = cdk.Stack(table.node.root, "Delivery", env=cdk.Environment(account=stack.account, region=stack.region))
    source = pipelines.CodePipelineSource.connection(**SOURCE)
    step = MigrateStep("Migrate", table=table, schema="my shop.yaml", input=source, **props)
    synth = pipelines.ShellStep("Synth", input=source, commands=["cdk synth"])
    pipeline = pipelines.CodePipeline(home, "Pipeline", synth=synth)
    pipeline.add_stage(cdk.Stage.of(table), post=[step])
    pipeline.build_pipeline()
    return home, step


def build(step, folder, account="123456789012"):
    """What singletable is given, one argument a line."""
    script = "\n".join(["set -e", 'singletable() { printf "%s\\n" "$@" $AWS_PROFILE; }', *step.commands])
    variables = {"SINGLETABLE_TABLE": "generated", "CODEBUILD_BUILD_ARN": f"arn:aws:codebuild:r:{account}:build/b:1"}
    script = script.replace("/tmp/", f"{folder}/")
    done = subprocess.run(
        ["bash", "-c", script], env={"PATH": "/usr/bin:/bin", **variables}, capture_output=True, text=True
    )
    return done.returncode, done.stdout.splitlines()


@pytest.mark.parametrize(("kind", "place"), [(SingleTable, "stage"), (SingleTableV1, "nested stack in a stage")])
def test_a_generated_name_comes_from_an_output(kind, place, shop, tmp_path):
    home, step = deliver(kind(new_stack(place), "App", schema=shop), options=["--drain", "60"])
    arguments = ["my shop.yaml", "--table", "generated", "--region", "us-east-1", "--drain", "60"]
    assert build(step, tmp_path) == (0, ["migrate", "run", *arguments])
    assert build(step, tmp_path, "999999999999") == (1, ["The table is in another account: pass role_arn."])
    assert "SINGLETABLE_TABLE" in json.dumps(resources_of(home, "AWS::CodePipeline::"))
    assert ":table/Stage0-Stack-*" in json.dumps(resources_of(home, "AWS::IAM::Policy"))


def test_a_role_takes_the_place_of_the_permissions(shop, tmp_path):
    role = "arn:aws:iam::999999999999:role/migrate"
    home, step = deliver(SingleTable(new_stack("stage"), "App", schema=shop, table_name="shop"), role_arn=role)
    assert build(step, tmp_path)[1][3:] == ["--table", "shop", "--region", "us-east-1", "table"]
    assert f"role_arn = {role}\n" in (tmp_path / "singletable-aws-config").read_text()
    assert "dynamodb:" not in json.dumps(template_of(home))


def test_preflight_needs_a_name(shop):
    with pytest.raises(TypeError, match="needs a literal table_name"):
        PreflightStep("Preflight", table=SingleTable(new_stack("stage"), "App", schema=shop), schema="shop.yaml")


@pytest.mark.parametrize("unique", [True, False])
def test_only_a_table_with_unique_values_lets_the_step_mend_claims(unique, write_schema):
    schema = write_schema(PLAIN.replace("token: ulid", "token: ulid, code: id") + "    unique: {code: [code]}" * unique)
    home, _ = deliver(SingleTable(new_stack("stage"), "App", schema=schema, table_name="shop"))
    policies = json.dumps(resources_of(home, "AWS::IAM::Policy"))
    assert [f"dynamodb:{action}" in policies for action in ("DeleteItem", "ConditionCheckItem")] == [unique] * 2
