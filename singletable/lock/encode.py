"""A `Lock` as a JSON document, with every default left out."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from singletable.lock.implied import Scope, implied_entity, implied_key
from singletable.lock.patch import difference
from singletable.lock.shape import FORMAT_VERSION, Document
from singletable.model.access_pattern import DeclaredField, DeclaredIndex, Settings, WrittenKey, WrittenPart
from singletable.model.attribute import Attribute, Condition, ValueType
from singletable.model.layout import AccessPath, Key, KeyPart, Layout, StoredEntity
from singletable.model.lock import Lock, Step
from singletable.model.table import Index, KeyField, Projection, Table
from singletable.model.template import Slot


def encode_lock(lock: Lock) -> Document:
    layouts = [_layout(layout) for layout in (lock.layout, *(lock.migration.ahead if lock.migration else ()))]
    migration = lock.migration and {
        "position": lock.migration.position,
        "steps": [_step(step) for step in lock.migration.steps],
        "ahead": [difference(before, after) for before, after in pairwise(layouts)],
    }
    return _object(
        format_version=FORMAT_VERSION,
        name=lock.name,
        step=lock.step or None,
        dropped=list(lock.dropped) or None,
        **layouts[0],
        migration=migration,
    )


def _object(**members: object) -> Document:
    return {name: value for name, value in members.items() if value is not None}


def _unless(value: object, default: object) -> object:
    return None if value == default else value


def _short(document: Document, member: str) -> Any:
    """An object that has only this member is written as the member's value."""
    return document[member] if len(document) == 1 else document


def _one_or_list(values: Sequence[object]) -> object:
    return values[0] if len(values) == 1 else list(values) or None


def _step(step: Step) -> Document:
    return _object(
        description=step.description,
        creates=step.creates,
        drops=step.drops,
        backfills=list(step.backfills) or None,
        cleans=list(step.cleans) or None,
        causes=list(step.causes) or None,
    )


def _layout(layout: Layout) -> Document:
    delimiter = layout.settings.delimiter
    return _object(
        settings=_settings(layout.settings) or None,
        table=_table(layout.table),
        entities={name: _entity(layout.entities[name], delimiter) for name in sorted(layout.entities)},
        patterns={name: _read(layout.access_paths[name], layout) for name in sorted(layout.access_paths)},
    )


def _settings(settings: Settings) -> Document:
    return _object(
        partition_key=_unless(_field(settings.partition_key), "pk"),
        sort_key=_unless(_field(settings.sort_key), "sk") if settings.sort_key else False,
        delimiter=_unless(settings.delimiter, "#"),
        overload=_unless(settings.overload, True),
        isolation=_unless(settings.isolation, "partition"),
        ttl=settings.ttl,
        library=settings.library,
        indexes=[_index(index) for index in settings.indexes] or None,
    )


def _table(table: Table) -> Document:
    return _object(
        partition=_field(table.partition),
        sort=table.sort and _field(table.sort),
        ttl=table.ttl,
        former_ttl=table.former_ttl,
        indexes=[_index(index) for index in table.indexes] or None,
    )


def _index(index: Index | DeclaredIndex) -> Document:
    return _object(
        name=index.name,
        local=index.local or None,
        partition=_one_or_list([_field(field) for field in index.partition]),
        sort=_one_or_list([_field(field) for field in index.sort]),
        projection=index.projection and _projection(index.projection),
    )


def _field(field: KeyField | DeclaredField) -> object:
    usual = "S" if isinstance(field, KeyField) else None
    return _short(_object(field=field.name, type=_unless(field.type, usual)), "field")


def _projection(projection: Projection) -> object:
    return list(projection.fields) if projection.type == "INCLUDE" else "all" if projection.type == "ALL" else "keys"


def _entity(entity: StoredEntity, delimiter: str) -> Document:
    scope = Scope(entity.attributes, delimiter)
    return _object(
        owner=entity.owner,
        removed=entity.removed or None,
        passing=list(entity.passing) or None,
        unsettled=list(entity.unsettled) or None,
        attributes={name: _attribute(entity.attributes[name]) for name in sorted(entity.attributes)} or None,
        former={attribute.name: _attribute(attribute) for attribute in entity.former} or None,
        key=_key(entity.key, scope),
        keys=[_key(key, scope) for key in entity.keys] or None,
        retired=[_key(key, scope) for key in entity.retired] or None,
    )


def _attribute(attribute: Attribute) -> object:
    storage = _object(
        optional=attribute.optional or None,
        field=_unless(attribute.field, attribute.name),
        stored=_unless(attribute.field is not None, True),
    )
    return _short(_domain(attribute.value_type) | storage, "type")


def _domain(value_type: ValueType) -> Document:
    return _object(
        type=value_type.type,
        enum=None if value_type.enum is None else list(value_type.enum),
        const=value_type.const,
        pattern=value_type.pattern,
        max_length=value_type.max_length,
        width=value_type.width,
        case=value_type.case,
    )


def _key(key: Key, scope: Scope) -> Document:
    scope = scope._replace(shards=key.shards)
    return _object(
        partition=_one_or_list([{part.field: _short(_part(part, scope), "template")} for part in key.partition]),
        sort=_one_or_list([{part.field: _short(_part(part, scope), "template")} for part in key.sort]),
        when=_when(key.when),
        shards=_unless(key.shards, 1),
        opaque=key.opaque or None,
        blank=key.blank or None,
    )


def _part(part: KeyPart | WrittenPart, scope: Scope) -> Document:
    slots = [_slot(slot, scope) for slot in part.template.slots]
    return _object(
        template=part.template.text,
        type=_unless(part.type, "S"),
        case=part.template.case,
        delimiter=_unless(part.template.delimiter, scope.delimiter),
        slots=slots if any(slots) else None,
    )


def _slot(slot: Slot, scope: Scope) -> Document:
    return _object(
        domain=None if slot.value_type == scope.type_of(slot.name) else _domain(slot.value_type),
        pad=slot.pad and {"length": slot.pad[0], "filler": slot.pad[1]},
    )


def _when(when: tuple[Condition, ...]) -> list[Document] | None:
    return [
        _object(attribute=name, exists=_unless(exists, True), values=None if values is None else list(values))
        for name, exists, values in when
    ] or None


def _read(access: AccessPath, layout: Layout) -> Document:
    pattern = access.pattern
    entity = layout.entities.get(pattern.entity)
    scope = Scope(entity.attributes if entity else {}, layout.settings.delimiter, pattern.shards)
    prefixes = [{"collection": name, "prefix": prefix} for name, prefix in pattern.collection_prefixes]
    return _object(
        entity=_unless(pattern.entity, implied_entity(pattern.name)),
        index=access.index,
        ready=_unless(access.ready, True),
        by=list(pattern.by) or None,
        order=list(pattern.order) or None,
        returns=_unless(pattern.returns, "all") if isinstance(pattern.returns, str) else list(pattern.returns),
        when=_when(pattern.when),
        filter=list(pattern.filter) or None,
        collections=list(pattern.collections) or None,
        shards=_unless(pattern.shards, 1),
        pin=pattern.index,
        dedicated=pattern.dedicated or None,
        drops_mates=pattern.drops_mates or None,
        collection_prefixes=prefixes or None,
        written=pattern.key and _written_key(pattern.key, scope),
        key=None if access.key == implied_key(entity, layout.table, access.index) else _key(access.key, scope),
    )


def _written_key(key: WrittenKey, scope: Scope) -> Document:
    def written(part: WrittenPart | None) -> object:
        return part and _short(_part(part, scope) | _object(field=part.field), "template")

    return _object(
        partition=written(key.partition), sort=written(key.sort), opaque=key.opaque or None, blank=key.blank or None
    )
