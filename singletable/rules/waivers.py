"""Applies a schema's waivers to findings."""

from collections.abc import Iterable, Sequence

from singletable.findings import Finding
from singletable.model.declaration import Waiver


def waives(waiver: Waiver, finding: Finding) -> bool:
    """A waiver must name every party, so that it never hides a later finding about another one."""
    names = set(waiver.at)
    return waiver.rule == finding.rule and bool(finding.parties) and all(names & set(p) for p in finding.parties)


def apply_waivers(findings: Iterable[Finding], waivers: Sequence[Waiver]) -> tuple[list[Finding], set[Waiver]]:
    """The findings that stand, and the waivers that were used."""
    by_name: dict[tuple[str, str], list[Waiver]] = {}
    for waiver in waivers:
        for name in waiver.at:
            by_name.setdefault((waiver.rule, name), []).append(waiver)
    standing: list[Finding] = []
    used: set[Waiver] = set()
    for finding in findings:
        names = finding.parties[0] if finding.parties else ()
        matching = {w for name in names for w in by_name.get((finding.rule, name), ()) if waives(w, finding)}
        used |= matching
        if not matching:
            standing.append(finding)
    return standing, used
