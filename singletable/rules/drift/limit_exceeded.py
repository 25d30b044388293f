"""A definition that passes one of DynamoDB's limits. A table that exists is within its own."""

from singletable.analysis.table_limits import table_breaches
from singletable.base.findings import Findings
from singletable.model.table import KEYS_ONLY, Index, KeyField, Table
from singletable.rules.design.limit_exceeded import RULE
from singletable.rules.table_context import DRIFT, TableContext
from singletable.tables.observed import ObservedField, ObservedIndex, ObservedTable


@DRIFT.register(RULE)
def check(context: TableContext) -> Findings:
    observed, quota = context.observed, context.plan.declaration.max_indexes
    if observed.deployed:
        return
    yield from breaches_in(observed)
    if (count := sum(not index.local for index in observed.indexes)) > quota:
        yield RULE.finding(
            f"the table has {count} GSIs, but may have {quota}",
            at=[observed.at],
            help="remove some, or have AWS raise the quota and set the schema's `max_indexes`",
        )


def breaches_in(observed: ObservedTable) -> Findings:
    """The limits that no quota lifts. What is unresolved breaks none."""
    partition, *sort = _fields(observed.key.fields) if observed.key else (KeyField("pk"),)
    table = Table(partition, sort[0] if sort else None, tuple(map(_index, observed.indexes)))
    for name, message, help in table_breaches(table):
        index = observed.index_named(name) if name else None
        yield RULE.finding(message, at=[(index or observed).at], help=help)


def _index(seen: ObservedIndex) -> Index:
    partition, sort = map(_fields, seen.key) if seen.key else ((KeyField("pk"),), (KeyField("sk"),))
    return Index(seen.name, partition, sort, seen.projection or KEYS_ONLY, seen.local)


def _fields(seen: tuple[ObservedField, ...]) -> tuple[KeyField, ...]:
    return tuple(KeyField(field.name) for field in seen)
