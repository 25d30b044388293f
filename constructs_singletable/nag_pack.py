"""A cdk-nag pack for platform teams: what every table must have, and what each schema's own rules find."""

from collections.abc import Iterator

import jsii
from aws_cdk import CfnResource, PolicyValidationPluginReport, PolicyViolation
from cdk_nag import IApplyRule, NagMessageLevel, NagPack, NagRuleCompliance
from constructs import IConstruct

from constructs_singletable.rendering import is_table, observe, tables_of
from constructs_singletable.validation import PACK, rule_id, validations_of
from singletable.base.findings import Finding, in_order
from singletable.rules.table_checks import drift, policy
from singletable.tables.observed import ObservedTable


class SingleTableChecks(NagPack):
    """A cdk-nag pack. Add it with `Validations.of(app).add_plugins(SingleTableChecks(app))`.

    A rule's id is `SingleTable-` and the finding's, as in `SingleTable-missing-recovery`. Errors fail synthesis, and
    warnings are only reported.
    """

    def __init__(
        self,
        scope: IConstruct | None = None,
        *,
        verbose: bool | None = None,
        write_suppressions_to_cloud_formation: bool | None = None,
    ) -> None:
        super().__init__(
            scope, verbose=verbose, write_suppressions_to_cloud_formation=write_suppressions_to_cloud_formation
        )
        self._pack_name = PACK
        self._found: dict[tuple[str, str | None], list[Finding]] = {}
        self._tables: dict[str, dict[str, ObservedTable]] = {}

    @property
    def name(self) -> str:
        return PACK

    def validate_scope(self, scope: IConstruct) -> PolicyValidationPluginReport:
        """cdk-nag keeps one text for each rule, but each finding has an example and a remedy of its own."""
        self._found, self._tables = {}, {}
        report = super().validate_scope(scope)
        violations = [
            PolicyViolation(
                rule_name=violation.rule_name,
                description=str(finding),
                severity=finding.severity,
                violating_resources=[resource],
            )
            for violation in report.violations
            for resource in violation.violating_resources
            for finding in self._found[violation.rule_name, resource.construct_path]
        ]
        # cdk-nag would fail on a warning too, but only until CDK applies an acknowledgment of any other violation.
        success = all(violation.severity != "error" for violation in violations)
        return PolicyValidationPluginReport(success=success, violations=violations)

    def _check_resource(self, node: CfnResource) -> None:
        if not is_table(node):
            return
        stack = node.stack.node.path
        if stack not in self._tables:
            self._tables[stack] = tables_of(node.stack)
        for finding in in_order(_findings(node, observe(node, self._tables[stack]))):
            if finding.severity != "note":
                same = self._found.setdefault((rule_id(finding), node.node.path), [])
                if not same:
                    self._apply_rule(_BrokenRule(node, finding))
                same.append(finding)


def _findings(resource: CfnResource, observed: ObservedTable | None) -> Iterator[Finding]:
    if observed:
        validations = validations_of(resource)
        yield from policy(observed, governed=bool(validations))
        for validation in validations:
            yield from validation.plan.findings
            yield from drift(validation.plan, observed)


@jsii.implements(IApplyRule)
class _BrokenRule:
    """A finding, in the form in which cdk-nag tests it against the acknowledgments."""

    # jsii shows JavaScript only the members that the class declares, and keeps its own in __dict__.
    __slots__ = ("__dict__", "explanation", "info", "level", "node", "rule_suffix_override")

    def __init__(self, node: CfnResource, finding: Finding) -> None:
        self.node = node
        self.info = finding.message
        self.explanation = finding.help or ""
        self.level = NagMessageLevel.ERROR if finding.severity == "error" else NagMessageLevel.WARN
        self.rule_suffix_override: str | None = finding.rule

    def rule(self, node: CfnResource) -> NagRuleCompliance:
        return NagRuleCompliance.NON_COMPLIANT
