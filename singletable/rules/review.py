"""Runs the design rules over a layout."""

from collections.abc import Iterable

from singletable.base.findings import Finding
from singletable.rules.catalogue import rules_of
from singletable.rules.design import stale_waiver
from singletable.rules.design.context import DESIGN, DesignContext
from singletable.rules.repeats import summarized
from singletable.rules.waivers import apply_waivers


def review(context: DesignContext, others: Iterable[Finding] = ()) -> list[Finding]:
    """Every rule's findings, with `others` and the importer's, less those that are waived. Repeats are summed up."""
    declaration = context.declaration
    standing, used = apply_waivers([*DESIGN.run(context), *declaration.findings, *others], declaration.waivers)
    if not declaration.waivers:
        return summarized(standing)
    ran = {*rules_of("design"), *(rules_of("input") if declaration.settings.library else ())}
    return [*summarized(standing), *stale_waiver.unused(context, used, ran, standing)]


def review_step(context: DesignContext) -> list[Finding]:
    """The findings, not yet waived, of the rules that each step of a migration must pass on its own."""
    return [finding for check in DESIGN.checks() if check.guards_steps for finding in check.run(context)]
