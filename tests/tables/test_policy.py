import pytest

from singletable.rules.table_checks import policy
from singletable.tables.cloudformation.template import from_cloudformation
from singletable.tables.provider.pulumi import from_pulumi_inputs
from tests.tables.sources import description, index, template
from tests.tables.test_provider import PROPS

RECOVERY = {"PointInTimeRecoverySpecification": {"PointInTimeRecoveryEnabled": True}}
SAFE = {**RECOVERY, "DeletionProtectionEnabled": True}
UNKNOWN = {"Fn::ImportValue": "x"}


def rules(properties, governed=True, **attributes):
    source = template(properties)
    source["Resources"]["Table"] |= attributes
    return [finding.rule for finding in policy(from_cloudformation(source)[0], governed)]


def including(*counts):
    gsis = [index(f"gsi{n}", "a", "", [f"f{k}" for k in range(count)]) for n, count in enumerate(counts)]
    return description(*gsis, **SAFE)


def test_only_a_table_with_gsis_needs_a_schema():
    assert rules(including(1), governed=False) == ["ungoverned-table"]
    assert rules(including(1)) == []
    assert rules(description(lsis=[index("near", "pk", "a")], **SAFE), governed=False) == []
    assert rules(description(GlobalSecondaryIndexes=UNKNOWN, **SAFE), governed=False) == ["unproven"]


@pytest.mark.parametrize(("counts", "faults"), [([20] * 5, 0), ([21], 1), ([0], 1), ([20] * 5 + [1], 1)])
def test_include_limits(counts, faults):
    assert rules(including(*counts)) == ["limit-exceeded"] * faults


def test_recovery_and_retention():
    assert rules(description()) == ["missing-recovery", "missing-retention"]
    assert rules(description(**RECOVERY), DeletionPolicy="Retain") == ["missing-retention"]
    assert rules(description(**RECOVERY), DeletionPolicy="RetainExceptOnCreate", UpdateReplacePolicy="Retain") == []
    assert rules(description(**RECOVERY, DeletionProtectionEnabled=UNKNOWN)) == ["unproven"]
    assert rules(description(**SAFE), DeletionPolicy=UNKNOWN) == []


def test_pulumi_s_ways_to_keep_a_table():
    def found(protect=False, **props):
        observed = from_pulumi_inputs(PROPS | {"pointInTimeRecovery": {"enabled": True}} | props, protect=protect)
        return [finding.rule for finding in policy(observed, governed=True)]

    assert (found(), found(protect=True), found(deletionProtectionEnabled=True)) == (["missing-retention"], [], [])
