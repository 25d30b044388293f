"""Builds and synthesizes small CDK apps."""

import os
import re
import shlex
import subprocess
import sys
from importlib.metadata import version

import aws_cdk as cdk
import pytest
from aws_cdk import aws_dynamodb as dynamodb
from aws_cdk.assertions import Template

from tests.adapters.schemas import FITTING, ROOT

TYPES = {"S": dynamodb.AttributeType.STRING, "N": dynamodb.AttributeType.NUMBER}
GUARD = "Custom::SingleTableGuard"
OWN_KINDS = ("Table", "TableV2", "CfnTable", "CfnGlobalTable")
PLACES = ("stack", "nested stack", "stage", "nested stack in a stage", "stage in a stage")

IS_RECENT = tuple(map(int, version("aws-cdk-lib").split(".")[:2])) >= (2, 275)
recent_cdk = pytest.mark.skipif(not IS_RECENT, reason="the test itself uses what the oldest aws-cdk-lib lacks")
REMOVALS = ["prop", "method", pytest.param("aspect", marks=recent_cdk)]


def new_stack(place="stack", app=None):
    scope = app or cdk.App()
    for depth in range(place.count("stage")):
        scope = cdk.Stage(scope, f"Stage{depth}")
    stack = cdk.Stack(scope, "Stack", env=cdk.Environment(account="123456789012", region="us-east-1"))
    return cdk.NestedStack(stack, "Nested") if "nested" in place else stack


def template_of(construct):
    return Template.from_stack(cdk.Stack.of(construct)).to_json()


def table_in(template):
    [table] = [one for one in template["Resources"].values() if one["Type"].startswith("AWS::DynamoDB::")]
    return table


def properties_of(construct):
    return table_in(template_of(construct))["Properties"]


def rules_in(text):
    return set(re.findall(r"(?:error|warning)\[([a-z-]+)\]", str(text)))


def warnings_on(construct):
    entries = [entry for child in construct.node.find_all() for entry in child.node.metadata]
    return rules_in([entry.data for entry in entries if entry.type == "aws:cdk:warning"])


def own_table(scope, kind, shape=FITTING, id="Own", **props):
    build = _level_1 if kind.startswith("Cfn") else _level_2
    return build(getattr(dynamodb, kind), scope, id, shape, props)


def _level_2(kind, scope, id, shape, props):
    keys = {name: dynamodb.Attribute(name=name, type=TYPES[type]) for name, type in shape.attributes.items()}
    table = kind(
        scope, id, partition_key=keys["pk"], sort_key=keys[shape.sort], time_to_live_attribute=shape.ttl, **props
    )
    for index in shape.indexes:
        table.add_global_secondary_index(
            index_name=index.name,
            partition_key=keys[index.partition],
            sort_key=keys[index.sort],
            projection_type=dynamodb.ProjectionType[index.projection],
            non_key_attributes=list(index.included) or None,
        )
    return table


def _level_1(kind, scope, id, shape, props):
    def key(partition, sort):
        return [{"attributeName": partition, "keyType": "HASH"}, {"attributeName": sort, "keyType": "RANGE"}]

    indexes = [
        {
            "indexName": index.name,
            "keySchema": key(index.partition, index.sort),
            "projection": {"projectionType": index.projection, "nonKeyAttributes": list(index.included) or None},
        }
        for index in shape.indexes
    ]
    if kind is dynamodb.CfnGlobalTable:
        props = {"replicas": [{"region": "us-east-1"}], **props}
    return kind(
        scope,
        id,
        key_schema=key("pk", shape.sort),
        attribute_definitions=[{"attributeName": n, "attributeType": type} for n, type in shape.attributes.items()],
        global_secondary_indexes=indexes or None,
        time_to_live_specification={"attributeName": shape.ttl, "enabled": True} if shape.ttl else None,
        billing_mode="PAY_PER_REQUEST",
        **props,
    )


def cdk_synth(folder, out, app=None):
    """The real CLI, with CDK's own validator and without credentials. `app` is a Python file, or else cdk.json's."""
    environment = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("PYTEST", "CDK_VALIDATION", "AWS_ACCESS", "AWS_SECRET"))
    }
    environment |= {"PYTHONPATH": str(ROOT), "CDK_HOME": str(out.parent), "NO_COLOR": "1"}
    environment |= dict.fromkeys(("AWS_SHARED_CREDENTIALS_FILE", "AWS_CONFIG_FILE"), os.devnull)
    command = [ROOT / "node_modules/.bin/cdk", "synth", "--no-notices", "--output", out]
    command += ["--app", shlex.join([sys.executable, app])] if app else []
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, check=False)


def resources_of(construct, type_prefix):
    return {id: one for id, one in template_of(construct)["Resources"].items() if one["Type"].startswith(type_prefix)}
