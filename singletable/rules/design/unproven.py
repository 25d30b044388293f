from collections.abc import Iterable

from singletable.base.findings import Finding, Location, Party
from singletable.base.shared_rules import UNPROVEN
from singletable.proof import Verdict

RULE = UNPROVEN


def undecided(question: str, verdict: Verdict, at: Iterable[Location], parties: Iterable[Party]) -> Finding:
    return RULE.finding(f"could not decide whether {question}", at=at, help=verdict.advice, parties=parties)
