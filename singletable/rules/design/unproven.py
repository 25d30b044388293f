from collections.abc import Iterable

from singletable.base.findings import Finding, Location, Party
from singletable.base.rule import Rule
from singletable.proof import Verdict

RULE = Rule(
    id="unproven",
    severity="error",
    when="a check ran out of steps or could not be decided",
    why="What could not be checked is never reported as passed. A proof can stay open where one value stands twice in "
    "a key and may hold the delimiter. A drift check stays open where the source does not show a value.",
    remedy="Narrow the type that the finding names, or give the parameter that it asks for. If you know it to be safe, "
    "waive it with your reason.",
)


def undecided(pattern: str, verdict: Verdict, at: Iterable[Location], parties: Iterable[Party]) -> Finding:
    return RULE.finding(f"could not decide whether {pattern}", at=at, help=verdict.advice, parties=parties)
