"""SingleTableChecks, as cdk-nag and CDK's validation run it."""

import json
from pathlib import Path

import aws_cdk as cdk
import jsii
import pytest
from aws_cdk import aws_dynamodb as dynamodb
from cdk_nag import NagPack

from constructs_singletable import SingleTable, SingleTableChecks, SingleTableV1, enforce_schema
from tests.adapters import schemas
from tests.adapters.cdk_apps import OWN_KINDS, PLACES, new_stack, own_table, rules_in, template_of

RECOVERY = {
    "point_in_time_recovery_specification": dynamodb.PointInTimeRecoverySpecification(
        point_in_time_recovery_enabled=True
    )
}
NO_GSI = schemas.OwnTable(indexes=())
level_2 = pytest.mark.parametrize("kind", ["Table", "TableV2"])


def violations(stack):
    return {violation.rule_name for violation in SingleTableChecks().validate_scope(stack).violations}


def synthesize(stack, **options):
    app = stack.node.root
    cdk.Validations.of(app).add_plugins(SingleTableChecks(app, **options))
    report = json.loads(Path(app.synth().directory, "validation-report.json").read_text(encoding="utf-8"))
    return [plugin["violations"] for plugin in report["pluginReports"]]


@pytest.mark.parametrize("kind", [SingleTable, SingleTableV1])
def test_the_constructs_pass(kind, shop):
    stack = new_stack()
    kind(stack, "App", schema=shop)
    synthesize(stack)
    assert isinstance(SingleTableChecks(), NagPack)
    assert violations(stack) == set()


@pytest.mark.parametrize("place", PLACES)
def test_a_violation_fails_synthesis_with_its_text(place):
    stack = new_stack(place)
    own_table(stack, "TableV2", **RECOVERY)
    with pytest.raises(RuntimeError, match="nothing checks the keys on gsi1") as raised:
        synthesize(stack)
    assert "SingleTable-ungoverned-table" in str(raised.value)


@pytest.mark.parametrize("kind", OWN_KINDS)
def test_only_a_table_with_gsis_needs_a_schema(kind, locked_shop):
    ungoverned, plain, enforced = new_stack(), new_stack(), new_stack()
    own_table(ungoverned, kind)
    own_table(plain, kind, NO_GSI)
    enforce_schema(own_table(enforced, kind), locked_shop)
    assert violations(ungoverned) - violations(plain) == {"SingleTable-ungoverned-table"}
    assert violations(enforced) == violations(plain)


@level_2
@pytest.mark.parametrize(
    ("shape", "props", "expected"),
    [
        (NO_GSI, RECOVERY, set()),
        (NO_GSI, {}, {"missing-recovery"}),
        (NO_GSI, {**RECOVERY, "removal_policy": cdk.RemovalPolicy.DESTROY}, {"missing-retention"}),
        (schemas.OVER_THE_INCLUDE_LIMIT, RECOVERY, {"limit-exceeded", "ungoverned-table"}),
    ],
    ids=["sound", "no recovery", "destroyed on removal", "over the INCLUDE limit"],
)
def test_table_rules(kind, shape, props, expected):
    stack = new_stack()
    own_table(stack, kind, shape, **props)
    assert violations(stack) == {f"SingleTable-{rule}" for rule in expected}


def test_it_sees_escape_hatches(shop):
    stack = new_stack()
    resource = SingleTable(stack, "App", schema=shop).node.default_child
    resource.add_property_deletion_override("Replicas.0.PointInTimeRecoverySpecification")
    assert violations(stack) == {"SingleTable-missing-recovery"}


def test_a_stack_is_rendered_once_however_many_tables_it_has():
    @jsii.implements(cdk.IStringProducer)
    class Counting:
        calls = 0

        def produce(self, context):
            self.calls += 1
            return "value"

    def renderings(tables):
        stack, counting = new_stack(), Counting()
        cdk.CfnOutput(stack, "Counted", value=cdk.Lazy.uncached_string(counting))
        for number in range(tables):
            own_table(stack, "Table", id=f"Table{number}")
        violations(stack)
        return counting.calls

    assert renderings(3) == renderings(1) > 0


def test_each_table_keeps_its_own_text():
    stack = new_stack()
    for name in ("first", "second"):
        own_table(stack, "Table", schemas.OwnTable(indexes=(schemas.OwnIndex(name),)), id=name, **RECOVERY)
    first, second = SingleTableChecks().validate_scope(stack).violations
    assert ("on first" in first.description, "on second" in second.description) == (True, True)
    assert [resource.construct_path for resource in second.violating_resources] == ["Stack/second/Resource"]


@pytest.mark.parametrize("id", ["SingleTable-hot-partition", "SingleTable::SingleTable-hot-partition"])
def test_a_schemas_warning_is_reported_until_it_is_acknowledged_and_fails_nothing(id, write_schema):
    schema = write_schema(schemas.SHOP_WITH_A_WARNING)
    stack = new_stack()
    SingleTable(stack, "App", schema=schema)
    assert rules_in(synthesize(stack)) == {"hot-partition"}

    table = SingleTable(new_stack(), "App", schema=schema)
    cdk.Validations.of(table).acknowledge(cdk.Acknowledgment(id=id, reason="a few orders a day"))
    assert rules_in(synthesize(table, write_suppressions_to_cloud_formation=True)) == set()
    assert "a few orders a day" in str(template_of(table))


def test_an_error_fails_beside_a_warning(write_schema):
    stack = new_stack()
    SingleTable(
        stack, "App", schema=write_schema(schemas.SHOP_WITH_A_WARNING), removal_policy=cdk.RemovalPolicy.DESTROY
    )
    with pytest.raises(RuntimeError) as raised:
        synthesize(stack)
    assert rules_in(raised.value) == {"hot-partition", "missing-retention"}


@level_2
def test_an_acknowledgment_covers_one_table_and_one_rule(kind):
    stack = new_stack()
    excused = own_table(stack, kind, id="Excused")
    own_table(stack, kind, id="Other", **RECOVERY)
    cdk.Validations.of(excused).acknowledge(cdk.Acknowledgment(id="SingleTable-ungoverned-table", reason="legacy"))
    found = SingleTableChecks().validate_scope(stack).violations
    assert {(one.rule_name, one.violating_resources[0].construct_path) for one in found} == {
        ("SingleTable-missing-recovery", "Stack/Excused/Resource"),
        ("SingleTable-ungoverned-table", "Stack/Other/Resource"),
    }
