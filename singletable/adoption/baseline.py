"""Writes waivers for today's findings into a schema, so that only new ones fail."""

from collections.abc import Iterable
from itertools import combinations, product
from pathlib import Path

from singletable.base.findings import Finding, in_order
from singletable.documents.editing import SchemaText
from singletable.loader import declare, read
from singletable.model.declaration import Waiver
from singletable.rules.waivers import apply_waivers

REASON = "in the baseline"
_NEVER = frozenset({"stale-waiver", "stale-lock"})


def write_baseline(path: Path, findings: Iterable[Finding]) -> tuple[Waiver, ...]:
    """Appends a waiver for each error and warning that can have one and has none, and returns those."""
    waivable = [
        finding
        for finding in in_order(findings)
        if finding.parties and finding.severity != "note" and finding.rule not in _NEVER
    ]
    unwaived, _ = apply_waivers(waivable, declare(read(path)).waivers)
    wanted = [Waiver(finding.rule, names, REASON) for finding in unwaived for names in _names(finding)]
    added = tuple({(waiver.rule, frozenset(waiver.at)): waiver for waiver in wanted}.values())
    if added:
        text = SchemaText(path)
        text.append("waivers", [_entry(waiver) for waiver in added])
        text.save()
    return added


def _names(finding: Finding) -> list[tuple[str, ...]]:
    """Each waiver's `at`. One waiver takes the place of a summary's pairs only where it covers no other pair."""
    if not finding.pairs:
        return [tuple(dict.fromkeys(party[0] for party in finding.parties))]
    leading = {pair.parties[0][0] for pair in finding.pairs}
    chosen = {party: [name for name in party if name in leading] or [party[0]] for party in finding.parties}
    names = sorted({name for some in chosen.values() for name in some})
    reported = {frozenset(two) for pair in finding.pairs for two in product(*map(chosen.__getitem__, pair.parties))}
    across_entities = (two for two in combinations(names, 2) if len({name.partition(".")[0] for name in two}) == 2)
    if all(frozenset(two) in reported for two in across_entities):
        return [tuple(names)]
    return [names for pair in in_order(finding.pairs) for names in _names(pair)]


def _entry(waiver: Waiver) -> dict[str, object]:
    at = waiver.at[0] if len(waiver.at) == 1 else list(waiver.at)
    return {"rule": waiver.rule, "at": at, "reason": waiver.reason}
