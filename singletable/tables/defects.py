"""What DynamoDB would refuse in a definition, whatever the schema."""

from collections.abc import Iterator

from singletable.base.findings import Location
from singletable.model.table import KEYS_ONLY, Index, KeyField, Table
from singletable.rules.design.limit_exceeded import table_breaches
from singletable.tables.observed import SHAPE, Defect, ObservedField, ObservedIndex, ObservedTable


def defects_in(observed: ObservedTable) -> Iterator[Defect]:
    yield from observed.defects
    for doubt in observed.doubts(*SHAPE, "TTL"):
        if doubt.malformed:
            yield Defect(f"in {doubt.index}, {doubt.reason}" if doubt.index else doubt.reason, doubt.at, doubt.help)
    if observed.deployed or not observed.key:
        return
    for index in observed.indexes:
        if index.local and not observed.key.sort:
            yield Defect(f"{index.name} is an LSI, but the table has no sort key", index.at, "make it a GSI")
        elif index.local and index.key and index.key.names[0] != observed.key.names[0]:
            reason = f"the LSI {index.name} has another partition key than the table"
            yield Defect(reason, index.key_at, "use the table's, or make it a GSI")


def breaches_in(observed: ObservedTable) -> Iterator[tuple[str, Location, str]]:
    """The limits that no quota lifts, each as (message, location, help). What is unresolved breaks none."""
    partition, *sort = _fields(observed.key.fields) if observed.key else (KeyField("pk"),)
    table = Table(partition, sort[0] if sort else None, tuple(map(_index, observed.indexes)))
    for name, message, help in table_breaches(table):
        index = observed.index_named(name) if name else None
        yield message, (index or observed).at, help


def _index(seen: ObservedIndex) -> Index:
    partition, sort = map(_fields, seen.key) if seen.key else ((KeyField("pk"),), (KeyField("sk"),))
    return Index(seen.name, partition, sort, seen.projection or KEYS_ONLY, seen.local)


def _fields(seen: tuple[ObservedField, ...]) -> tuple[KeyField, ...]:
    return tuple(KeyField(field.name) for field in seen)
