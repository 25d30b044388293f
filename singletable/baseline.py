"""Writes waivers for today's findings into a schema, so that only new ones fail."""

from collections.abc import Iterable
from pathlib import Path

from singletable.findings import Finding, in_order
from singletable.importers.editing import SchemaText
from singletable.model.declaration import Waiver
from singletable.rules.waivers import waives
from singletable.schema import declare, read

REASON = "in the baseline"
_NEVER = frozenset({"stale-waiver", "stale-lock"})


def write_baseline(path: Path, findings: Iterable[Finding]) -> tuple[Waiver, ...]:
    """Appends a waiver for each error and warning that can have one and has none, and returns those."""
    present = declare(read(path)).waivers
    wanted = {
        Waiver(finding.rule, tuple(dict.fromkeys(party[0] for party in finding.parties)), REASON): None
        for finding in in_order(findings)
        if finding.parties and finding.severity != "note" and finding.rule not in _NEVER
        if not any(waives(waiver, finding) for waiver in present)
    }
    added = tuple({(waiver.rule, frozenset(waiver.at)): waiver for waiver in wanted}.values())
    if added:
        text = SchemaText(path)
        text.append("waivers", [_entry(waiver) for waiver in added])
        text.save()
    return added


def _entry(waiver: Waiver) -> dict[str, object]:
    return {
        "rule": waiver.rule,
        "at": waiver.at[0] if len(waiver.at) == 1 else list(waiver.at),
        "reason": waiver.reason,
    }
