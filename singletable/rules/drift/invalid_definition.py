from collections.abc import Iterator

from singletable.base.findings import Findings, Rule
from singletable.rules.table_context import DRIFT, WHOLE_TABLE, TableContext
from singletable.tables.observed import KEYS_AND_INDEXES, Defect, ObservedTable

RULE = Rule(
    "invalid-definition",
    "error",
    when="DynamoDB would refuse the table's attribute definitions, keys, projections, names, capacities or stream",
    why="Synthesis and most emulators accept such a definition, so it fails only in the middle of a deployment.",
    remedy="Follow the finding's help. It cannot be waived, but for the warning about a template "
    "that states no billing or no replicas.",
)


@DRIFT.register(RULE)
def check(context: TableContext) -> Findings:
    yield from refusals(context.observed)
    for reason, at, help in context.observed.omissions:
        message = f"unless the template is an excerpt, deploying would fail: {reason}"
        yield RULE.finding(message, at=[at], help=help or "", severity="warning", parties=[WHOLE_TABLE])


def refusals(observed: ObservedTable) -> Findings:
    for defect in defects_in(observed):
        help = defect.help or "correct the definition"
        yield RULE.finding(f"deploying would fail: {defect.reason}", at=[defect.at], help=help)


def defects_in(observed: ObservedTable) -> Iterator[Defect]:
    yield from observed.defects
    for value in observed.unresolved_in(*KEYS_AND_INDEXES, "TTL"):
        if value.malformed:
            yield Defect(f"in {value.index}, {value.reason}" if value.index else value.reason, value.at, value.help)
    if observed.deployed or not observed.key:
        return
    for index in observed.indexes:
        if index.local and not observed.key.sort:
            yield Defect(f"{index.name} is an LSI, but the table has no sort key", index.at, "make it a GSI")
        elif index.local and index.key and index.key.names[0] != observed.key.names[0]:
            reason = f"the LSI {index.name} has another partition key than the table"
            yield Defect(reason, index.key_at, "use the table's, or make it a GSI")
