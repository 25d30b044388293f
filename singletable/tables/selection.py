"""Picks one of a source's tables."""

from collections.abc import Sequence

from singletable.base.errors import InputError
from singletable.tables.observed import KEYS_AND_INDEXES, ObservedTable


def select_table(
    tables: Sequence[ObservedTable], resource: str | None, *, deleted: bool = False, malformed: bool = False
) -> ObservedTable:
    """By label, else by logical id, resource name or table name, else by a part of a construct's path.

    A table that a plan deletes, or whose keys or indexes are malformed, is refused unless the caller reports that.
    """
    chosen = list(tables)
    if resource is not None:
        wanted = resource.strip("/")
        chosen = (
            [table for table in tables if table.label == wanted]
            or [table for table in tables if wanted in (*table.names, table.name)]
            or [table for table in tables if table.label.endswith(f"/{wanted}")]
            or [table for table in tables if f"/{wanted}/" in f"/{table.label}"]
        )
        if not chosen:
            raise InputError(f"no table is named {resource}; the source has {_listed(tables)}")
    chosen = _without_deleted(chosen, deleted)
    if len(chosen) != 1:
        subject = f"{resource} names" if resource else "the source has"
        raise InputError(f"{subject} {len(chosen)} tables; pick one with --resource: {_listed(chosen)}")
    if chosen[0].leaving == "deleted" and not deleted:
        raise InputError(
            f"{chosen[0].at}: the plan deletes {chosen[0].label}, so no table is left to check "
            "(a Pulumi preview lists an unchanged one only with --show-sames)"
        )
    for unknown in chosen[0].unresolved_in("existence", *(() if malformed else KEYS_AND_INDEXES)):
        if unknown.malformed:
            raise InputError(f"{unknown.at}: {unknown.reason}")
    return chosen[0]


def _without_deleted(tables: list[ObservedTable], deleted: bool) -> list[ObservedTable]:
    """With `deleted`, a table that goes is still a candidate where it could be mistaken for the one that stays."""
    staying = [table for table in tables if not table.leaving]
    if deleted and len(staying) == 1 and not any(loss.kind == "table" for loss in staying[0].losses):
        return staying + [table for table in tables if table.leaving == "deleted" and table.key == staying[0].key]
    return staying or tables


def _listed(tables: Sequence[ObservedTable]) -> str:
    return ", ".join(
        f"{table.label} ({table.name})" if table.name not in (None, table.label) else table.label for table in tables
    )
