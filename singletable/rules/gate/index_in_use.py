from collections.abc import Mapping
from datetime import datetime

from singletable.base.findings import Finding, Findings, Rule
from singletable.base.wording import counted

RULE = Rule(
    "index-in-use",
    "error",
    when="the next step drops a GSI, and CloudWatch shows reads of it, or shows nothing",
    why="A dropped GSI is gone, and whatever still reads it fails: an old deployment, a monthly job, another team. "
    "No datapoints is not proof of no reads. A wrong account, Region or name looks just the same.",
    remedy="Find the reader, or wait until the last read is older than `--idle-hours` (24). Where you know by other "
    "means that nothing reads it, pass `--assume-idle INDEX`.",
)


def check(index: str, place: str, hours: int, reads: Mapping[datetime, float]) -> Findings:
    """`reads` has the read units of each period that has a datapoint."""
    period = f"in the last {counted(hours, 'hour')}"
    if not reads:
        yield RULE.finding(
            f"CloudWatch has no datapoints for {index} of {place} {period}, so it is not known to be idle",
            help=f"if you know that nothing reads it, pass --assume-idle {index}",
        )
    elif busy := [start for start, units in reads.items() if units > 0]:
        yield RULE.finding(
            f"{index} of {place} was read {period}, and the next step drops it",
            example=f"{sum(reads.values()):,g} read units, the last of them after {max(busy):%Y-%m-%d %H:%M} UTC",
            help=f"find the reader, or wait; if those reads do not matter, pass --assume-idle {index}",
        )


def unanswered(index: str, place: str, cause: str) -> Finding:
    return RULE.finding(
        f"CloudWatch could not be asked about {index} of {place}, so it is not known to be idle: {cause}",
        help=f"allow cloudwatch:GetMetricStatistics; or, if you know that nothing reads it, pass --assume-idle {index}",
    )
