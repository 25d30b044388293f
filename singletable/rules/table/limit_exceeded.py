"""The INCLUDE limits, which CDK, cfn-lint and the emulators all let through."""

from collections.abc import Iterator

from singletable.findings import Finding
from singletable.model.limits import INCLUDED_PER_INDEX, INCLUDED_PER_TABLE
from singletable.rules.design.limit_exceeded import RULE as RULE
from singletable.tables.doubts import unproven
from singletable.tables.observed import Observed


def check(observed: Observed, governed: bool) -> Iterator[Finding]:
    yield from unproven(observed.doubts("GSIs", "LSIs", "projection"))
    total = 0
    for index in observed.indexes:
        if index.projection and index.projection.type == "INCLUDE":
            count = len(index.projection.fields)
            total += count
            if not 1 <= count <= INCLUDED_PER_INDEX:
                yield RULE.finding(
                    f"{index.name} includes {count} attributes, and DynamoDB takes 1 to {INCLUDED_PER_INDEX}",
                    at=[index.projection_at],
                    help="project ALL, or fewer attributes" if count else "project KEYS_ONLY",
                )
    if total > INCLUDED_PER_TABLE:
        yield RULE.finding(
            f"the indexes include {total} attributes in all, and DynamoDB takes {INCLUDED_PER_TABLE} for a table",
            at=[observed.at],
            help="project ALL on the widest index; a name counts once for each index that includes it",
        )
