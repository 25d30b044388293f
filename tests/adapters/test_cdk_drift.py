"""Synthesis fails when a table's final template is not what its schema needs."""

from itertools import cycle, product

import aws_cdk as cdk
import jsii
import pytest
from aws_cdk import aws_dynamodb as dynamodb
from aws_cdk.assertions import Template

import singletable
from constructs_singletable import SingleTable, SingleTableV1, enforce_schema
from tests.adapters import schemas
from tests.adapters.cdk_apps import (
    IS_RECENT,
    OWN_KINDS,
    PLACES,
    new_stack,
    own_table,
    rules_in,
    template_of,
    warnings_on,
)

BUILT = {"SingleTable": SingleTable, "SingleTableV1": SingleTableV1}
KINDS = (*BUILT, *OWN_KINDS)
SYNTHESES = {"app.synth": lambda stack: stack.node.root.synth(), "Template.from_stack": Template.from_stack}
PROJECTION = "GlobalSecondaryIndexes.0.Projection"


def governed(stack, kind, schema):
    """The L1 resource of a table that fits the schema."""
    if kind in BUILT:
        return BUILT[kind](stack, "App", schema=schema).node.default_child
    table = own_table(stack, kind)
    enforce_schema(table, schema)
    return table.node.default_child or table


def failures(stack, synthesize=Template.from_stack):
    with pytest.raises(RuntimeError) as raised:
        synthesize(stack)
    return rules_in(raised.value)


@jsii.implements(cdk.IAspect)
class Narrowing:
    def visit(self, node):
        if isinstance(node, dynamodb.CfnTable | dynamodb.CfnGlobalTable):
            node.add_property_override(f"{PROJECTION}.NonKeyAttributes", ["note"])


# Each synthesis meets every kind and every place.
@pytest.mark.parametrize(
    ("kind", "synthesis", "place"), [(*both, place) for both, place in zip(product(KINDS, SYNTHESES), cycle(PLACES))]
)
def test_an_aspects_override_fails_everywhere(kind, place, synthesis, shop):
    stack = new_stack(place)
    governed(stack, kind, shop)
    cdk.Aspects.of(stack).add(Narrowing(), **({"priority": cdk.AspectPriority.READONLY + 1} if IS_RECENT else {}))
    with pytest.raises(RuntimeError, match=r"error\[projection-gap\]: .*total"):
        SYNTHESES[synthesis](stack)


@pytest.mark.parametrize(("kind", "place"), list(zip(cycle(OWN_KINDS), PLACES)))
def test_enforcing_changes_no_template(kind, place, shop):
    def synthesized(enforced):
        stack = new_stack(place, cdk.App(analytics_reporting=True))
        table = own_table(stack, kind)
        if enforced:
            enforce_schema(table, shop)
        stack.node.root.synth()
        return template_of(stack), template_of(stack.nested_stack_parent or stack)

    assert synthesized(True) == synthesized(False)


@pytest.mark.parametrize("kind", ["Table", "TableV2"])
@pytest.mark.parametrize(("rule", "shape"), schemas.DRIFTING)
def test_each_drift_rule_fails_and_leaves_no_lock(kind, rule, shape, shop):
    stack = new_stack()
    enforce_schema(own_table(stack, kind, shape), shop)
    assert failures(stack) == {rule}
    assert not shop.with_suffix(".lock.json").exists()


@pytest.mark.parametrize("kind", OWN_KINDS)
def test_a_wider_projection_warns_and_so_does_a_missing_lock(kind, shop):
    table = own_table(new_stack(), kind, schemas.WIDER)
    enforce_schema(table, shop)
    template_of(table)
    assert warnings_on(table) == {"projection-excess", "missing-lock"}
    assert not shop.with_suffix(".lock.json").exists()


@pytest.mark.parametrize("kind", KINDS)
def test_a_table_that_fits_has_no_findings(kind, locked_shop):
    stack = new_stack()
    governed(stack, kind, locked_shop)
    template_of(stack)
    assert warnings_on(stack) == set()


@pytest.mark.parametrize("kind", BUILT.values())
@pytest.mark.parametrize("local", [False, True])
def test_an_index_added_later_fails(kind, local, shop):
    stack = new_stack()
    table, key = kind(stack, "App", schema=shop), dynamodb.Attribute(name="x", type=dynamodb.AttributeType.STRING)
    if local:
        table.add_local_secondary_index(index_name="later", sort_key=key)
    else:
        table.add_global_secondary_index(index_name="later", partition_key=key)
    assert failures(stack) == {"unused-index"}


@pytest.mark.parametrize("kind", BUILT)
@pytest.mark.parametrize(
    ("rule", "path", "value"),
    [
        ("table-key-mismatch", "KeySchema.1.AttributeName", "gsi1sk"),
        ("index-mismatch", "AttributeDefinitions.3.AttributeType", "N"),
        ("ttl-mismatch", "TimeToLiveSpecification.Enabled", False),
        ("missing-index", "GlobalSecondaryIndexes", None),
        ("projection-excess", f"{PROJECTION}.NonKeyAttributes", ["total", "note"]),
        ("unproven", "GlobalSecondaryIndexes", {"Fn::ImportValue": "indexes"}),
    ],
)
def test_escape_hatches_fail(kind, rule, path, value, shop):
    stack = new_stack()
    resource = governed(stack, kind, shop)
    if value is None:
        resource.add_property_deletion_override(path)
    else:
        resource.add_property_override(path, value)
    leaves_a_definition_unused = rule in ("table-key-mismatch", "missing-index")
    assert failures(stack) == ({rule, "invalid-definition"} if leaves_a_definition_unused else {rule})


def test_a_parameters_default_is_taken_and_named(shop):
    stack = new_stack()
    resource = governed(stack, "Table", shop)
    name = cdk.CfnParameter(stack, "IndexName", default="gsi1")
    resource.add_property_override("GlobalSecondaryIndexes.0.IndexName", name.value_as_string)
    template_of(stack)
    assert "only with the default of IndexName" in str([entry.data for entry in resource.node.metadata])


def test_an_override_may_mend_a_table(shop):
    table = own_table(new_stack(), "Table", schemas.OwnTable(ttl=None))
    table.node.default_child.add_property_override(
        "TimeToLiveSpecification", {"AttributeName": "expires", "Enabled": True}
    )
    enforce_schema(table, shop)
    assert "expires" in str(template_of(table))


def test_a_renamed_conditional_table_is_checked_and_its_neighbour_is_not(shop):
    stack = new_stack()
    own_table(stack, "Table", schemas.OwnTable(sort="other"), id="Neighbour")
    table = own_table(stack, "CfnTable", schemas.OwnTable(ttl=None))
    enforce_schema(table, shop)
    table.override_logical_id("Legacy")
    table.cfn_options.condition = cdk.CfnCondition(stack, "Never", expression=cdk.Fn.condition_equals("a", "b"))
    assert failures(stack) == {"ttl-mismatch"}


def test_a_table_overridden_into_something_else_is_no_pass(shop):
    stack = new_stack()
    governed(stack, "SingleTable", shop).add_override("Type", "Custom::Table")
    with pytest.raises(RuntimeError, match="is no DynamoDB table"):
        template_of(stack)


def test_waivers_apply_to_drift(write_schema):
    schema = write_schema(schemas.SHOP + "waivers: [{rule: unused-index, at: extra, reason: another team reads it}]")
    table = own_table(new_stack(), "TableV2", dict(schemas.DRIFTING)["unused-index"])
    enforce_schema(table, schema)
    assert "extra" in str(template_of(table))


def test_an_imported_table_is_refused(shop):
    with pytest.raises(TypeError, match="singletable drift"):
        enforce_schema(dynamodb.TableV2.from_table_name(new_stack(), "Imported", "orders"), shop)


def test_schema_errors_raise_at_once(write_schema):
    with pytest.raises(singletable.SchemaError, match="key-collision"):
        enforce_schema(own_table(new_stack(), "Table"), write_schema(schemas.COLLIDING))


def test_an_aspect_may_enforce_a_schema_on_every_table(shop):
    @jsii.implements(cdk.IAspect)
    class Enforcing:
        def visit(self, node):
            if isinstance(node, dynamodb.CfnTable | dynamodb.CfnGlobalTable):
                enforce_schema(node, shop)

    stack = new_stack()
    SingleTable(stack, "App", schema=shop)
    own_table(stack, "Table", schemas.OwnTable(ttl=None))
    cdk.Aspects.of(stack).add(Enforcing())
    assert failures(stack) == {"ttl-mismatch"}
