"""The first lock of a table that exists, whose items were written without the keys that the planner derives."""

from collections.abc import Collection, Sequence

from singletable.analysis.membership import stored_fields
from singletable.base.findings import Finding
from singletable.migration.migration import stage
from singletable.migration.transition import Transition
from singletable.model.declaration import Declaration
from singletable.model.layout import AccessPath, Key, Layout
from singletable.model.lock import ADOPTION, Lock
from singletable.model.table import Table
from singletable.rules.change.derived_on_adoption import unbacked
from singletable.rules.design.context import DesignContext
from singletable.rules.waivers import apply_waivers


def adopted(declaration: Declaration, planned: Lock, existing: Table) -> tuple[Lock, Sequence[Finding]]:
    """The lock for a table that fits, and the findings that are not waived."""
    found = _as_found(declaration, planned.layout, existing)
    transition = Transition(_on_table(found, existing), _on_table(planned.layout, existing))
    lock, findings = stage(declaration, transition, planned._replace(layout=transition.new), (ADOPTION,))
    if waiting := [transition.new.access_paths[name].pattern for name in sorted(transition.waiting)]:
        findings.append(unbacked(declaration, waiting))
    return lock, apply_waivers(findings, declaration.waivers)[0]


def servable(declaration: Declaration, planned: Layout, existing: Table) -> Layout:
    """What the table must fit already: the plan without the GSIs that the migration will create."""
    table = _as_found(declaration, planned, existing).table
    reads = {
        name: access
        for name, access in planned.access_paths.items()
        if not access.index or table.index_named(access.index)
    }
    return planned._replace(table=table, access_paths=reads)


def _as_found(declaration: Declaration, planned: Layout, existing: Table) -> Layout:
    """The plan without its derived keys, their patterns, and the GSIs that the table lacks and only they need."""
    subject = DesignContext(declaration, planned)
    derived = [access for access in planned.access_paths.values() if _lacks_key(subject, access)]
    reads = {name: access for name, access in planned.access_paths.items() if access not in derived}
    unwritten = _keys_of(derived) - _keys_of(reads.values())
    entities = {
        name: entity._replace(keys=tuple(key for key in entity.keys if (name, key) not in unwritten))
        for name, entity in planned.entities.items()
    }
    unneeded = {access.index for access in derived} - {access.index for access in reads.values()}
    indexes = tuple(
        index
        for index in planned.table.indexes
        if index.local or index.name not in unneeded or existing.index_named(index.name)
    )
    return planned._replace(table=planned.table._replace(indexes=indexes), entities=entities, access_paths=reads)


def _on_table(planned: Layout, existing: Table) -> Layout:
    """Also holds what the table has beyond the plan: narrowing a projection or losing an LSI would rebuild it."""
    indexes = [existing.index_named(index.name) or index for index in planned.table.indexes]
    indexes += [index for index in existing.indexes if not planned.table.index_named(index.name)]
    return planned._replace(table=planned.table._replace(indexes=tuple(indexes)))


def _lacks_key(subject: DesignContext, access: AccessPath) -> bool:
    entity = subject.layout.entities[access.pattern.entity]
    if access.index is None or not subject.is_derived(entity.name, access.index):
        return False
    return not all(map(stored_fields(entity, subject.layout.settings.delimiter).outlives_keys, access.key.fields))


def _keys_of(reads: Collection[AccessPath]) -> set[tuple[str, Key]]:
    return {(access.pattern.entity, access.key) for access in reads}
