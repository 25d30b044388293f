"""The JSON of a lock's entities and patterns, with their attributes, keys and templates."""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from singletable.lock.codec import (
    COUNT,
    KEY_TYPE,
    TEXTS,
    Codec,
    Document,
    FormatError,
    Member,
    Record,
    list_of,
    manual,
    one_or_list_of,
    texts,
    unless,
)
from singletable.model.access_pattern import AccessPattern, WrittenKey, WrittenPart
from singletable.model.attribute import Attribute, Condition, ValueType
from singletable.model.attribute_types import TIME_FORMATS, TYPES
from singletable.model.layout import AccessPath, Claim, Key, KeyPart, Layout, StoredEntity
from singletable.model.modifiers import modifier_named
from singletable.model.table import Table
from singletable.model.template import SHARD, Slot, Template, TemplateError, parse_template, shard_slot

_CASE = ("lower", "upper")
_LENGTH = range(1_000_001)
_SHARDS = range(1, 100_001)
_UNBOUND = ValueType("any")


class TemplateContext(NamedTuple):
    """The types and the delimiter that a template has unless the lock says otherwise."""

    attributes: Mapping[str, Attribute]
    delimiter: str
    shards: int = 1

    def type_of(self, name: str) -> ValueType | None:
        if name == SHARD:
            return shard_slot(self.shards).value_type
        return self.attributes[name].value_type if name in self.attributes else None


VALUE_TYPE = Record(
    "a slot's domain",
    ValueType,
    type=tuple(sorted(TYPES)),
    enum=TEXTS,
    const=str,
    pattern=str,
    max_length=COUNT,
    width=_LENGTH,
    case=_CASE,
    format=tuple(TIME_FORMATS),
)
ATTRIBUTE = Record(
    "an attribute",
    Attribute,
    **VALUE_TYPE.inlined(),
    optional=bool,
    default=str,
    path=TEXTS,
    field=manual(str),
    stored=manual(bool),
    short="type",
)


def _encode_attribute(attribute: Attribute) -> Any:
    field, stored = unless(attribute.field, attribute.name), unless(attribute.holding_field is not None, True)
    return ATTRIBUTE.encode(attribute, **VALUE_TYPE.encode(attribute.value_type), field=field, stored=stored)


def _decode_attribute(name: str, value: object) -> Attribute:
    members = ATTRIBUTE.check(value)
    field = members.get("field", name) if members.get("stored", True) and "path" not in members else None
    return ATTRIBUTE.build(members, name=name, value_type=VALUE_TYPE.build(members), field=field)


def _pair(what: str, kinds: Document) -> Codec:
    """A plain tuple, written as an object that names its elements."""
    members: Document = {name: manual(kind, required=True) for name, kind in kinds.items()}
    record = Record(what, tuple, **members)
    return Codec(
        dict,
        lambda pair, _: dict(zip(kinds, pair, strict=True)),
        lambda value, _: tuple([record.check(value)[name] for name in kinds]),
    )


SLOT = Record(
    "a slot",
    Slot,
    domain=manual(dict),
    modifier=str,
    optional=bool,
    pad=_pair("a pad", {"length": _LENGTH, "filler": str}),
)
_TEMPLATE: Document = {
    "template": manual(str, required=True),
    "type": Member(KEY_TYPE, default="S"),
    "case": manual(_CASE),
    "delimiter": manual(str),
    "slots": manual(list),
}
KEY_PART = Record("a key part", KeyPart, **_TEMPLATE, short="template")
WRITTEN_PART = Record("a written key part", WrittenPart, **_TEMPLATE, field=str, short="template")


def _encode_template(template: Template, context: TemplateContext) -> Document:
    slots = []
    for slot in template.slots:
        is_implied = slot.value_type == context.type_of(slot.name)
        slots.append(SLOT.encode(slot, domain=None if is_implied else VALUE_TYPE.encode(slot.value_type)))
    return {
        "template": template.text,
        "case": template.case,
        "delimiter": unless(template.delimiter, context.delimiter),
        "slots": slots if any(slots) else None,
    }


def _decode_template(members: Document, context: TemplateContext) -> Template:
    text, delimiter = members["template"], members.get("delimiter", context.delimiter)
    try:
        bare = _unbound_template(text)
    except TemplateError as error:
        raise FormatError(f"the template {text!r} is malformed") from error
    details = list(members.get("slots", [{}] * len(bare.slots)))
    if len(details) != len(bare.slots):
        raise FormatError(f"the template {text!r} does not have {len(details)} slots")
    parts = [part if isinstance(part, str) else _decode_slot(part, details.pop(0), context) for part in bare.parts]
    return Template(tuple(parts), members.get("case"), delimiter)


@lru_cache(maxsize=16384)  # A written key's text stands in its entity and in its pattern.
def _unbound_template(text: str) -> Template:
    return parse_template(text, lambda _: _UNBOUND, is_name=lambda _: True)


def _decode_slot(bare: Slot, value: object, context: TemplateContext) -> Slot:
    members = SLOT.check(value)
    # An attribute's name may have a ":" or a "?", so only the members say what is a modifier.
    slot = SLOT.build(members, name=bare.name, value_type=_UNBOUND, escaped=bare.escaped) if members else bare
    suffix = slot.suffix
    name = bare.name.removesuffix(suffix)
    value_type = VALUE_TYPE.decode(members["domain"]) if "domain" in members else context.type_of(name)
    if value_type is None:
        raise FormatError(f"there is no attribute {name!r}")
    try:
        is_taken = not slot.modifier or modifier_named(slot.modifier).takes(value_type)
    except ValueError:
        is_taken = False
    if not is_taken or not bare.name.endswith(suffix):
        raise FormatError(f"the slot {bare.name!r} cannot be {suffix!r}")
    return Slot(name, value_type, *slot[2:])


def _encode_key_part(part: KeyPart, context: TemplateContext) -> Document:
    return {part.field: KEY_PART.encode(part, **_encode_template(part.template, context))}


def _decode_key_part(value: object, context: TemplateContext) -> KeyPart:
    if not isinstance(value, dict) or len(value) != 1:
        raise FormatError("a key part must be an object of one field and its template")
    ((field, part),) = value.items()
    members = KEY_PART.check(part)
    return KEY_PART.build(members, field=field, template=_decode_template(members, context))


def _decode_written_part(value: object, context: TemplateContext) -> WrittenPart:
    members = WRITTEN_PART.check(value)
    return WRITTEN_PART.build(members, template=_decode_template(members, context))


def _decode_key(value: object, context: TemplateContext) -> Key:
    members = KEY.check(value)
    key = KEY.build(members, TemplateContext(context.attributes, context.delimiter, members.get("shards", 1)))
    if not key.partition:
        raise FormatError("a key has no partition")
    return key


CONDITION = Record("a condition", Condition, attribute=str, exists=bool, values=TEXTS)
_KEY_PARTS = one_or_list_of(Codec(dict, _encode_key_part, _decode_key_part))
KEY = Record(
    "a key",
    Key,
    partition=_KEY_PARTS,
    sort=_KEY_PARTS,
    when=list_of(CONDITION),
    shards=_SHARDS,
    opaque=bool,
    blank=bool,
)
_KEY = Codec(dict, lambda key, context: KEY.encode(key, context._replace(shards=key.shards)), _decode_key)
_WRITTEN_PART = Codec(
    object,
    lambda part, context: WRITTEN_PART.encode(part, **_encode_template(part.template, context)),
    _decode_written_part,
)
WRITTEN_KEY = Record(
    "a written key",
    WrittenKey,
    partition=Member(_WRITTEN_PART, default=None),
    sort=Member(_WRITTEN_PART, default=None),
    opaque=bool,
    blank=bool,
)
_FORMER = Codec(
    dict,
    lambda attributes, _: {attribute.name: _encode_attribute(attribute) for attribute in attributes},
    lambda members, _: tuple([_decode_attribute(name, value) for name, value in members.items()]),
)
CLAIM = Record("a claim", Claim, name=str, key=_KEY, unsettled=bool)
ENTITY = Record(
    "an entity",
    StoredEntity,
    owner=str,
    removed=bool,
    passing=TEXTS,
    unsettled=TEXTS,
    attributes=manual(dict),
    version=str,
    former=_FORMER,
    key=_KEY,
    keys=list_of(_KEY),
    retired=list_of(_KEY),
    claims=list_of(CLAIM),
)


def encode_entity(entity: StoredEntity, layout: Layout) -> Any:
    attributes = {name: _encode_attribute(entity.attributes[name]) for name in sorted(entity.attributes)}
    context = TemplateContext(entity.attributes, layout.settings.delimiter)
    return ENTITY.encode(entity, context, attributes=attributes or None)


def decode_entity(name: str, value: object, layout: Layout) -> StoredEntity:
    members = ENTITY.check(value)
    attributes = {name: _decode_attribute(name, value) for name, value in sorted(members.get("attributes", {}).items())}
    context = TemplateContext(attributes, layout.settings.delimiter)
    entity = ENTITY.build(members, context, name=name, attributes=attributes)
    if any(key.fields != layout.table.field_names for key in (entity.key, *(claim.key for claim in entity.claims))):
        raise FormatError("its key's fields are not the table's")
    fields = {attribute.field for attribute in attributes.values()}
    if any(one.path and (len(one.path) < 2 or one.path[0] not in fields) for one in attributes.values()):
        raise FormatError("the path of a member does not lead into a map")
    _require([entity.version] if entity.version else [], attributes)
    _require([condition.attribute for key in entity.keys for condition in key.when], attributes)
    return entity


def _decode_returns(value: object, _: object) -> object:
    return (
        value if value in ("all", "keys") else texts(value, '\'returns\' must be "all", "keys" or a list of attributes')
    )


# One object holds a pattern and its access path, whose members are `index`, `ready` and `key`.
PATTERN = Record(
    "a pattern",
    AccessPattern,
    entity=manual(str),
    index=manual(str),
    ready=manual(bool),
    by=TEXTS,
    order=TEXTS,
    returns=Codec(object, lambda value, _: value if isinstance(value, str) else list(value), _decode_returns),
    when=list_of(CONDITION),
    filter=TEXTS,
    collections=TEXTS,
    shards=_SHARDS,
    pin=Member(str, field="index"),
    dedicated=bool,
    drops_mates=Member(bool, field="drops_other_members"),
    query=bool,
    collection_prefixes=list_of(_pair("a collection prefix", {"collection": str, "prefix": str})),
    written=Member(WRITTEN_KEY, field="key"),
    key=manual(dict),
)


def encode_access_path(access: AccessPath, layout: Layout) -> Any:
    pattern = access.pattern
    entity = layout.entities.get(pattern.entity)
    context = TemplateContext(entity.attributes if entity else {}, layout.settings.delimiter, pattern.shards)
    is_implied = access.key == _implied_key(entity, layout.table, access.index)
    return PATTERN.encode(
        pattern,
        context,
        entity=unless(pattern.entity, _implied_entity(pattern.name)),
        index=access.index,
        ready=unless(access.ready, True),
        key=None if is_implied else _KEY.encode(access.key, context),
    )


def decode_access_path(name: str, value: object, layout: Layout) -> AccessPath:
    members = PATTERN.check(value)
    index, ready = members.get("index"), members.get("ready", True)
    entity_name = members.get("entity", _implied_entity(name))
    entity = layout.entities.get(entity_name)
    # A pattern that waits for a migration may name what only a later step brings.
    if ready and entity is None:
        raise FormatError(f"there is no entity {entity_name!r}")
    if ready and index is not None and layout.table.index_named(index) is None:
        raise FormatError(f"there is no index {index!r}")
    context = TemplateContext(entity.attributes if entity else {}, layout.settings.delimiter, members.get("shards", 1))
    key = _decode_key(members["key"], context) if "key" in members else _implied_key(entity, layout.table, index)
    if key is None:
        raise FormatError(f"{entity_name!r} has no key on {index or 'the table'!r}")
    pattern = PATTERN.build(members, context, name=name, entity=entity_name)
    if ready:
        _require(set(pattern.by).difference(key.names), context.attributes)
        _require([*pattern.filter, *(condition.attribute for condition in pattern.when)], context.attributes)
    return AccessPath(pattern, index, key, ready)


def _implied_entity(pattern: str) -> str:
    return pattern.partition(".")[0]


def _implied_key(entity: StoredEntity | None, table: Table, index_name: str | None) -> Key | None:
    """The table key or, on an index, the entity's first key that has exactly the index's fields."""
    if entity is None:
        return None
    if index_name is None:
        return entity.key
    index = table.index_named(index_name)
    fields = index.field_names if index else None
    return next((key for key in (*entity.keys, entity.key) if key.fields == fields), None)


def _require(names: Iterable[str], attributes: Mapping[str, Attribute]) -> None:
    if unknown := [name for name in names if name not in attributes]:
        raise FormatError(f"there is no attribute {min(unknown)!r}")
