"""Runs the rules that look at a physical table. A plan's own findings are not repeated here."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from singletable.findings import Finding, in_order
from singletable.rules.catalogue import modules_of
from singletable.rules.waivers import apply_waivers
from singletable.tables.comparison import Comparison
from singletable.tables.observed import Observed

if TYPE_CHECKING:
    from singletable.compiler import Plan


def drift(plan: "Plan", observed: Observed) -> tuple[Finding, ...]:
    """Is this table what the entities need?"""
    return _judged("drift", Comparison(plan, observed))


def preflight(plan: "Plan", observed: Observed, resource_type: str | None = None) -> tuple[Finding, ...]:
    """Can the plan be deployed over this table, as `resource_type` if that is given?

    Of a Terraform plan or a Pulumi preview, it is the table before the change that counts.
    """
    return _judged("preflight", Comparison(plan, observed.before or observed, resource_type))


def policy(observed: Observed, governed: bool) -> tuple[Finding, ...]:
    """What a platform team asks of every table. `governed` is whether a schema is enforced on it."""
    return in_order(finding for module in modules_of("table") for finding in module.check(observed, governed))


def _judged(group: str, comparison: Comparison) -> tuple[Finding, ...]:
    findings: Iterable[Finding] = (finding for module in modules_of(group) for finding in module.check(comparison))
    standing, _ = apply_waivers(findings, comparison.plan.declaration.waivers)
    return in_order(standing)
