"""Stops synthesis when a table's final template differs from its plan, and shows what does not stop it."""

import sys
from collections.abc import Callable, Iterable

from aws_cdk import Annotations, CfnResource
from constructs import Construct, IConstruct

from constructs_singletable.lazy import validate_with
from constructs_singletable.rendering import observe, tables_of
from singletable.base.findings import Finding, errors_in
from singletable.base.wording import listed
from singletable.compiler import Plan
from singletable.tables.observed import ObservedTable

PACK = "SingleTable"

Review = Callable[[ObservedTable], tuple[Finding, ...]]


class SchemaValidation(Construct):
    """A child of the table's L1 resource, where the nag pack finds it. It adds nothing to the template."""

    def __init__(self, resource: CfnResource, plan: Plan, review: Review) -> None:
        super().__init__(resource, f"Schema{len(validations_of(resource)) or ''}")
        self.plan = plan
        self._resource = resource
        self._review = review
        validate_with(self, self._validate)

    def _validate(self) -> list[str]:
        observed = observe(self._resource, tables_of(self._resource.stack))
        if observed is None:
            return ["the resource is no DynamoDB table in the template, so it cannot be checked against its schema"]
        findings = self._review(observed)
        annotate(self._resource, findings)
        if observed.assumed:
            defaults = listed(list(observed.assumed))
            Annotations.of(self._resource).add_info(f"The table was checked only with the default of {defaults}.")
        return [str(finding) for finding in errors_in(findings)]


def validations_of(resource: CfnResource) -> list[SchemaValidation]:
    return [child for child in resource.node.children if isinstance(child, SchemaValidation)]


def rule_id(finding: Finding) -> str:
    """The same for an annotation as in the nag pack, so that one acknowledgment serves both."""
    return f"{PACK}-{finding.rule}"


def annotate(scope: IConstruct, findings: Iterable[Finding], notice: str | None = None) -> None:
    annotations = Annotations.of(scope)
    for finding in findings:
        if finding.severity == "warning":
            annotations.add_warning_v2(rule_id(finding), str(finding))
    if notice:
        annotations.add_info(notice)
        # The lock is on disk now, and annotations are lost if the app fails later or runs without the CLI.
        print(notice, file=sys.stderr)
