"""A report's findings, waived ones too, and the keys and queries that each is about."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from singletable.base.findings import Finding, in_order
from singletable.compiler import Plan
from singletable.model.declaration import Waiver
from singletable.model.layout import Layout
from singletable.rules.design import unproven
from singletable.rules.design.context import DESIGN, DesignContext
from singletable.rules.review import summarized
from singletable.rules.waivers import apply_waivers

COLLISIONS = ("key-collision", "ambiguous-key", "partition-collision", "query-leak")


class Mark(NamedTuple):
    """A link from a key or a query to the card at `anchor`. `tone` is a severity, or "waived"."""

    anchor: str
    tone: str
    finding: Finding


class Waived(NamedTuple):
    """A waiver, with the findings on the design that it hides."""

    anchor: str
    waiver: Waiver
    findings: Sequence[Finding]


Place = str | tuple[str, str | None]
"""A pattern, a collection, or an entity's key as (entity, index)."""

Marks = dict[Place, list[Mark]]


def standing(plan: Plan) -> list[Mark]:
    ranked = sorted(plan.findings, key=lambda finding: finding.rule not in COLLISIONS)
    return [Mark(f"finding-{number}", finding.severity, finding) for number, finding in enumerate(ranked, 1)]


def waived(plan: Plan) -> list[Waived]:
    """A plan keeps only the findings that stand, so the checks of the waived rules run again."""
    declaration, target = plan.declaration, plan.lock.target
    rules = {waiver.rule for waiver in declaration.waivers}
    refusals, settled = ((), target.entities) if plan.locked else (plan.fresh.refusals, ())
    context = DesignContext(declaration, target, refusals, settled=settled)
    checks = [check for check in DESIGN.checks() if rules & {check.rule.id, unproven.RULE.id}]
    found = [*(finding for check in checks for finding in check.run(context)), *declaration.findings]
    naming: dict[tuple[str, str], list[Finding]] = {}
    for finding in found:
        for name in finding.parties[0] if finding.parties else ():
            naming.setdefault((finding.rule, name), []).append(finding)

    def hidden_by(waiver: Waiver) -> Sequence[Finding]:
        near = dict.fromkeys(finding for name in waiver.at for finding in naming.get((waiver.rule, name), ()))
        left = set(apply_waivers(near, [waiver])[0])
        return in_order(summarized([finding for finding in near if finding not in left]))

    return [Waived(f"waiver-{number}", one, hidden_by(one)) for number, one in enumerate(declaration.waivers, 1)]


def marks_by_place(findings: Sequence[Mark], waivers: Sequence[Waived], layout: Layout) -> Marks:
    """Notes mark nothing."""
    hidden = [Mark(one.anchor, "waived", finding) for one in waivers for finding in one.findings]
    marks: Marks = {}
    for mark in (*findings, *hidden):
        if mark.finding.severity != "note":
            pairs = mark.finding.pairs or (mark.finding,)
            for place in dict.fromkeys(place for pair in pairs for place in _places(pair, layout)):
                marks.setdefault(place, []).append(mark)
    return marks


def _places(finding: Finding, layout: Layout) -> Iterator[Place]:
    """A party's first name says what it is. The patterns after an entity only say which of its keys is meant, and
    one with no pattern is marked in the index where the other party meets it."""
    paths = layout.access_paths
    met = [paths[name] for party in finding.parties for name in party if name in paths]
    for party in finding.parties:
        first, reads = party[0], [paths[name] for name in party if name in paths]
        if first in paths:
            for access in reads:
                yield from (access.pattern.name, (access.pattern.entity, access.index))
        elif reads and all(first in access.pattern.collections for access in reads):
            yield first
        elif first in layout.entities:
            yield first, next((access.index for access in (*reads, *met)), None)
