"""One entity or pattern of a lock's JSON document, as its record."""

from collections.abc import Iterable, Mapping
from typing import Any

from singletable.lock import shape
from singletable.lock.implied import Scope, implied_entity, implied_key
from singletable.lock.shape import Document, ShapeError
from singletable.model.access_pattern import AccessPattern, WrittenKey, WrittenPart
from singletable.model.attribute import Attribute, Condition, ValueType
from singletable.model.layout import AccessPath, Key, KeyPart, StoredEntity
from singletable.model.table import Table
from singletable.model.template import Slot, Template, TemplateError, parse_template

_UNBOUND = ValueType("any")


def listed(value: object) -> list[Any]:
    """A list of one is written as its element."""
    return value if isinstance(value, list) else [value]


def texts(value: object, complaint: str) -> tuple[str, ...]:
    if not isinstance(value, list) or not all(isinstance(text, str) for text in value):
        raise ShapeError(complaint)
    return tuple(value)


def decode_entity(name: str, value: object, table: Table, delimiter: str) -> StoredEntity:
    members = shape.ENTITY.check(value)
    attributes = {name: _attribute(name, value) for name, value in sorted(members.get("attributes", {}).items())}
    scope = Scope(attributes, delimiter)
    entity = StoredEntity(
        name,
        attributes,
        _key(members["key"], scope),
        tuple([_key(key, scope) for key in members.get("keys", ())]),
        members.get("owner"),
        tuple([_key(key, scope) for key in members.get("retired", ())]),
        members.get("removed", False),
        tuple(members.get("passing", ())),
        tuple(members.get("unsettled", ())),
        tuple([_attribute(field, value) for field, value in members.get("former", {}).items()]),
    )
    if entity.key.fields != table.field_names:
        raise ShapeError("its key's fields are not the table's")
    _require([condition.attribute for key in entity.keys for condition in key.when], attributes)
    return entity


def decode_read(
    name: str, value: object, entities: Mapping[str, StoredEntity], table: Table, delimiter: str
) -> AccessPath:
    members = shape.PATTERN.check(value)
    index, ready = members.get("index"), members.get("ready", True)
    entity_name = members.get("entity", implied_entity(name))
    entity = entities.get(entity_name)
    # A pattern that waits for a migration may name what only a later step brings.
    if ready and entity is None:
        raise ShapeError(f"there is no entity {entity_name!r}")
    if ready and index is not None and table.index_named(index) is None:
        raise ShapeError(f"there is no index {index!r}")
    scope = Scope(entity.attributes if entity else {}, delimiter, members.get("shards", 1))
    key = _key(members["key"], scope) if "key" in members else implied_key(entity, table, index)
    if key is None:
        raise ShapeError(f"{entity_name!r} has no key on {index or 'the table'!r}")
    pattern = _question(name, entity_name, members, scope)
    if ready:
        _require(set(pattern.by).difference(key.names), scope.attributes)
        _require([*pattern.filter, *(condition.attribute for condition in pattern.when)], scope.attributes)
    return AccessPath(pattern, index, key, ready)


def _require(names: Iterable[str], attributes: Mapping[str, Attribute]) -> None:
    if unknown := [name for name in names if name not in attributes]:
        raise ShapeError(f"there is no attribute {min(unknown)!r}")


def _question(name: str, entity: str, members: Document, scope: Scope) -> AccessPattern:
    returns = members.get("returns", "all")
    if returns not in ("all", "keys"):
        returns = texts(returns, '\'returns\' must be "all", "keys" or a list of attributes')
    prefixes = map(shape.PREFIX.check, members.get("collection_prefixes", ()))
    return AccessPattern(
        name,
        entity,
        tuple(members.get("by", ())),
        tuple(members.get("order", ())),
        returns,
        _when(members),
        tuple(members.get("filter", ())),
        _written_key(shape.WRITTEN_KEY.check(members["written"]), scope) if "written" in members else None,
        members.get("pin"),
        tuple(members.get("collections", ())),
        scope.shards,
        members.get("dedicated", False),
        members.get("drops_mates", False),
        tuple([(prefix["collection"], prefix["prefix"]) for prefix in prefixes]),
    )


def _attribute(name: str, value: object) -> Attribute:
    members = shape.ATTRIBUTE.check({"type": value} if isinstance(value, str) else value)
    field = members.get("field", name) if members.get("stored", True) else None
    return Attribute(name, _domain(members), field, members.get("optional", False))


def _domain(members: Document) -> ValueType:
    enum = tuple(members["enum"]) if "enum" in members else None
    get = members.get
    return ValueType(members["type"], enum, get("const"), get("pattern"), get("max_length"), get("width"), get("case"))


def _when(members: Document) -> tuple[Condition, ...]:
    clauses = map(shape.CONDITION.check, members.get("when", ()))
    return tuple(
        Condition(
            clause["attribute"], clause.get("exists", True), tuple(clause["values"]) if "values" in clause else None
        )
        for clause in clauses
    )


def _key(value: object, scope: Scope) -> Key:
    members = shape.KEY.check(value)
    scope = Scope(scope.attributes, scope.delimiter, members.get("shards", 1))
    partition = tuple([_key_part(part, scope) for part in listed(members["partition"])])
    if not partition:
        raise ShapeError("a key has no partition")
    sort = tuple([_key_part(part, scope) for part in listed(members.get("sort", []))])
    return Key(partition, sort, _when(members), scope.shards, members.get("opaque", False), members.get("blank", False))


def _key_part(value: object, scope: Scope) -> KeyPart:
    if not isinstance(value, dict) or len(value) != 1:
        raise ShapeError("a key part must be an object of one field and its template")
    ((field, part),) = value.items()
    members: Document = {"template": part} if isinstance(part, str) else shape.PART.check(part)
    return KeyPart(field, members.get("type", "S"), _template(members, scope))


def _written_key(members: Document, scope: Scope) -> WrittenKey:
    def written(role: str) -> WrittenPart | None:
        if role not in members:
            return None
        value = members[role]
        part: Document = {"template": value} if isinstance(value, str) else shape.WRITTEN_PART.check(value)
        return WrittenPart(_template(part, scope), part.get("type", "S"), part.get("field"))

    return WrittenKey(written("partition"), written("sort"), members.get("opaque", False), members.get("blank", False))


def _template(members: Document, scope: Scope) -> Template:
    text = members["template"]
    try:
        bare = parse_template(text, lambda _: _UNBOUND, members.get("case"), members.get("delimiter", scope.delimiter))
    except TemplateError as error:
        raise ShapeError(f"the template {text!r} is malformed") from error
    details = list(members.get("slots", [{}] * len(bare.slots)))
    if len(details) != len(bare.slots):
        raise ShapeError(f"the template {text!r} does not have {len(details)} slots")
    parts = [part if isinstance(part, str) else _slot(part, details.pop(0), scope) for part in bare.parts]
    return Template(tuple(parts), bare.case, bare.delimiter)


def _slot(bare: Slot, value: object, scope: Scope) -> Slot:
    members = shape.SLOT.check(value)
    value_type = _domain(shape.DOMAIN.check(members["domain"])) if "domain" in members else scope.type_of(bare.name)
    if value_type is None:
        raise ShapeError(f"there is no attribute {bare.name!r}")
    pad = shape.PAD.check(members["pad"]) if "pad" in members else None
    return Slot(bare.name, value_type, bare.escaped, (pad["length"], pad["filler"]) if pad else None)
