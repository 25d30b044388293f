"""Runs the design rules over a layout, and sums up a mistake that gives a finding for each of many pairs."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from singletable.base.findings import Finding, Party
from singletable.base.grouping import grouped
from singletable.base.wording import counted, listed
from singletable.rules.catalogue import rules_of
from singletable.rules.design import stale_waiver
from singletable.rules.design.context import DESIGN, DesignContext
from singletable.rules.waivers import apply_waivers

MOST_PAIRS = 10
"""The pairs among five parties. Up to here each pair is a finding."""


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


def summarized(findings: Sequence[Finding]) -> list[Finding]:
    """Waivers come first, so that a summary holds only pairs that stand."""
    shown = [finding for finding in findings if len(finding.parties) != 2]
    pairs = (finding for finding in findings if len(finding.parties) == 2)
    for of_one_rule in grouped(pairs, lambda pair: (pair.rule, pair.severity)).values():
        for linked in _linked(of_one_rule):
            shown += [_summary(linked)] if len(linked) > MOST_PAIRS else linked
    return shown


def _linked(findings: list[Finding]) -> Iterator[list[Finding]]:
    """The connected components of the graph whose nodes are parties."""
    edges: dict[Party, list[Finding]] = {}
    for finding in findings:
        for party in finding.parties:
            edges.setdefault(party, []).append(finding)
    while edges:
        component: list[Finding] = []
        waiting = [next(iter(edges))]
        while waiting:
            party = waiting.pop()
            for finding in edges.pop(party, ()):
                component += [finding] if finding.parties[0] == party else []
                waiting += finding.parties
        yield list(dict.fromkeys(component))


def _summary(pairs: list[Finding]) -> Finding:
    """Shows a pair of the party that occurs most often, which is the likeliest cause."""
    counts = Counter(party for pair in pairs for party in pair.parties)
    first = min(pairs, key=lambda pair: (-max(counts[party] for party in pair.parties), pair.parties, pair.message))
    names = sorted({party[0].partition(".")[0] for party in counts})
    return replace(
        first,
        message=f"{first.message}; the same goes for {counted(len(pairs) - 1, 'more pair')} among {listed(names)}",
        parties=tuple(sorted(counts)),
        pairs=tuple(pairs),
    )
