"""Runs the design rules over a layout."""

from collections.abc import Iterable

from singletable.base.findings import Finding
from singletable.rules.catalogue import modules_of
from singletable.rules.design import stale_waiver
from singletable.rules.design.context import DesignContext
from singletable.rules.repeats import summarized
from singletable.rules.waivers import apply_waivers


def review(context: DesignContext, others: Iterable[Finding] = ()) -> list[Finding]:
    """Every rule's findings, with `others` and the importer's, less those that are waived. Repeats are summed up."""
    modules = modules_of("design")
    found = [finding for module in modules if hasattr(module, "check") for finding in module.check(context)]
    declaration = context.declaration
    standing, used = apply_waivers([*found, *declaration.findings, *others], declaration.waivers)
    if not declaration.waivers:
        return summarized(standing)
    ran = {module.RULE.id for module in (*modules, *(modules_of("input") if declaration.settings.library else ()))}
    return [*summarized(standing), *stale_waiver.unused(context, used, ran, standing)]


def review_step(context: DesignContext) -> list[Finding]:
    """The findings, not yet waived, of the rules that each step of a migration must pass on its own."""
    guards = (module for module in modules_of("design") if getattr(module, "GUARDS_STEPS", False))
    return [finding for module in guards for finding in module.check(context)]
