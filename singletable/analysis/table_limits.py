"""Which of DynamoDB's fixed limits a table passes, whether it is planned or read from a definition."""

import re
from collections.abc import Iterator

from singletable.base.wording import listed, quoted
from singletable.model import limits
from singletable.model.table import Index, Table


def table_breaches(table: Table) -> Iterator[tuple[str | None, str, str]]:
    """The limits that no quota lifts, each as (index, message, help)."""
    if len(table.local_indexes) > limits.LOCAL_INDEXES:
        yield None, f"the table has {len(table.local_indexes)} LSIs; the limit is {limits.LOCAL_INDEXES}", "use GSIs"
    included = sum(len(index.projection.fields) for index in table.indexes)
    if included > limits.INCLUDED_PER_TABLE:
        yield (
            None,
            f"the indexes INCLUDE {included} attributes in all; the limit is {limits.INCLUDED_PER_TABLE}",
            "project ALL on the widest; a name counts once for each index that has it",
        )
    yield from ((None, *breach) for breach in _bad_fields("the table", table.field_names, ()))
    for index in table.indexes:
        yield from ((index.name, *breach) for breach in _index_breaches(index))


def _index_breaches(index: Index) -> Iterator[tuple[str, str]]:
    name, included = index.name, len(index.projection.fields)
    if not re.fullmatch(limits.INDEX_NAME, name):
        yield f"DynamoDB refuses the index name {quoted(name)}", "use 3 to 255 of a-z, A-Z, 0-9, `_`, `.` and `-`"
    if included > limits.INCLUDED_PER_INDEX:
        yield (
            f"{name} INCLUDEs {included} attributes; the limit is {limits.INCLUDED_PER_INDEX}",
            "project ALL, or fewer",
        )
    if index.projection.type == "INCLUDE" and not included:
        yield f"{name} INCLUDEs no attribute, which DynamoDB refuses", "project KEYS_ONLY"
    if index.local and len(index.sort) != 1:
        yield f"the LSI {name} must have exactly one sort attribute", "give it one, or make it a GSI"
    for role, fields in (("partition", index.partition), ("sort", index.sort)):
        if len(fields) > limits.ATTRIBUTES_PER_KEY:
            yield (
                f"{name}'s {role} key has {len(fields)} attributes; the limit is {limits.ATTRIBUTES_PER_KEY}",
                "join some of them in a template",
            )
    yield from _bad_fields(name, index.field_names, index.projection.fields)


def _bad_fields(owner: str, keys: tuple[str, ...], included: tuple[str, ...]) -> Iterator[tuple[str, str]]:
    if repeated := sorted({name for name in keys if keys.count(name) > 1}):
        yield f"{owner} has {listed(repeated)} twice in its key", "use each field once"
    for name in (*keys, *included):
        if not 0 < len(name.encode()) <= limits.FIELD_NAME_BYTES:
            yield (
                f"{owner}'s field {quoted(name[:40])} has a name of {len(name.encode())} bytes; "
                f"the limit is 1 to {limits.FIELD_NAME_BYTES}",
                "store it under a shorter `field`",
            )
