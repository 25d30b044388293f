"""Applies a schema's waivers to findings."""

from collections.abc import Iterable, Sequence
from functools import cache

from singletable.base.findings import Finding, Party
from singletable.model.declaration import Waiver

REQUESTS = "requests"
"""In a waiver's `at`, it stands for every request that `watch` sees."""


def apply_waivers(findings: Iterable[Finding], waivers: Sequence[Waiver]) -> tuple[list[Finding], set[Waiver]]:
    """The findings that stand, and the waivers that were used.

    A waiver must name every party, so that it never hides a later finding about another one.
    """
    positions: dict[tuple[str, str], set[int]] = {}
    for position, waiver in enumerate(waivers):
        for name in waiver.at:
            positions.setdefault((waiver.rule, name), set()).add(position)

    @cache
    def naming(rule: str, party: Party) -> set[int]:
        return {position for name in party for position in positions.get((rule, name), ())}

    standing: list[Finding] = []
    used: set[int] = set()
    for finding in findings:
        each = [naming(finding.rule, party) for party in finding.parties]
        matching = set.intersection(*each) if each else set()
        used |= matching
        if not matching:
            standing.append(finding)
    return standing, {waivers[position] for position in used}
