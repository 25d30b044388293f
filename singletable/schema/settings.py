"""Resolves `table:`, with the field at which items expire."""

import re
from collections.abc import Mapping, Sequence
from decimal import Decimal

from singletable.model.access_pattern import TABLE
from singletable.model.attribute import Attribute, KeyType, ValueType
from singletable.model.declaration import DeclaredEntity
from singletable.model.limits import PARTITION_KEY_BYTES, SORT_KEY_BYTES
from singletable.model.settings import DeclaredField, DeclaredIndex, Settings
from singletable.model.table import ALL, KEYS_ONLY, Projection
from singletable.schema.errors import ErrorCollector, quoted
from singletable.schema.models import Entity, Index, KeyField, RecordKey, TableOptions
from singletable.schema.scalars import as_tuple

_KEY_TYPES: dict[str | None, KeyType] = {"S": "S", "N": "N", "B": "B", "string": "S", "number": "N", "binary": "B"}
_PROJECTIONS = {"all": ALL, "ALL": ALL, "keys": KEYS_ONLY, "KEYS_ONLY": KEYS_ONLY, "keys_only": KEYS_ONLY}
_Attributes = Sequence[tuple[str, Attribute]]
"""Each with its entity's name."""

_PLAIN_NUMBER = r"0|-?(?:[1-9][0-9]{0,18}|(?:0|[1-9][0-9]{0,18})\.[0-9]{0,18}[1-9])"
_TTL_PATH = ("table", "ttl")
_EPOCH_DIGITS = 10


def declare_settings(given: TableOptions, errors: ErrorCollector) -> Settings:
    """`ttl` and projections still hold the names that were written: `with_stored_fields` needs the entities."""
    partition = _field(given.partition_key)
    sort = None if given.sort_key is None else _field(given.sort_key)
    if sort and sort.name == partition.name:
        errors.add(("table", "sort_key"), f"the table's partition key and sort key are both {quoted(sort.name)}")
    settings = Settings(
        partition,
        sort,
        delimiter=_delimiter(given.delimiter, errors),
        overload=given.overload,
        isolation=given.isolation,
        ttl=given.ttl,
        record=_record(given.record, sort is not None, errors),
        tenant=given.tenant,
    )
    _check_record_numbers(settings, [field.type for field in (partition, sort) if field], errors)
    indexes = tuple(_index(name, given.indexes[name], settings, errors) for name in sorted(given.indexes))
    return settings._replace(indexes=indexes)


def with_stored_fields(settings: Settings, entities: Mapping[str, DeclaredEntity], errors: ErrorCollector) -> Settings:
    """Turns attribute names in `ttl` and in projections into the fields that store them."""
    if first := next(iter(entities.values()), None):
        # The entities decide the type of a key field that the table leaves open.
        fields = zip((settings.partition_key, settings.sort_key), first.key.parts, strict=False)
        _check_record_numbers(settings, [part.type if one and not one.type else None for one, part in fields], errors)
    if settings.ttl is None and not any(index.projection and index.projection.fields for index in settings.indexes):
        return settings
    attributes = [(entity.name, attribute) for entity in entities.values() for attribute in entity.attributes.values()]
    stored = {attribute.field for _, attribute in attributes}
    renamed: dict[str, set[str]] = {}
    for _, attribute in attributes:
        if attribute.field is not None and attribute.name not in stored:
            renamed.setdefault(attribute.name, set()).add(attribute.field)
    return settings._replace(
        ttl=settings.ttl and _ttl_field(settings.ttl, attributes, errors),
        indexes=tuple(_with_renamed_projection(index, renamed) for index in settings.indexes),
    )


def with_tenancy(
    settings: Settings, given: Mapping[str, Entity], entities: Mapping[str, DeclaredEntity], errors: ErrorCollector
) -> Settings:
    """Adds what says `tenant: false`."""
    if settings.tenant is None:
        return settings
    attributes = {name for entity in entities.values() for name in entity.attributes}
    if settings.tenant not in attributes and not errors.touches_invalid(("entities",)):
        message = f"the tenant is {quoted(settings.tenant)}, but no entity has that attribute"
        errors.add(("table", "tenant"), message, errors.suggest(settings.tenant, attributes))
    across = [name for name, entity in given.items() if not entity.tenant]
    for name, entity in given.items():
        across += [f"{name}.{own}" for own, pattern in entity.patterns.items() if not pattern.tenant]
    return settings._replace(across_tenants=tuple(sorted(across)))


def _record(given: str | RecordKey | None, has_sort: bool, errors: ErrorCollector) -> tuple[str, ...]:
    if given is None:
        return ()
    partition, sort = (given, None) if isinstance(given, str) else (given.partition, given.sort)
    if sort is not None and not has_sort:
        errors.add(("table", "record", "sort"), "the record has a sort key, and the table has none", "remove `sort`")
    texts = (str(partition), str(partition if sort is None else sort))[: 1 + has_sort]
    for text, limit in dict(zip(texts, (PARTITION_KEY_BYTES, SORT_KEY_BYTES), strict=False)).items():
        if not re.fullmatch("[^{}\ud800-\udfff]+", text) or len(text.encode()) > limit:
            help = f"write a plain value of 1 to {limit:,} bytes, without braces"
            errors.add(("table", "record"), f"{quoted(text)} cannot be in the record's key", help)
    return texts


def _check_record_numbers(settings: Settings, types: Sequence[KeyType | None], errors: ErrorCollector) -> None:
    for text, key_type in zip(settings.record, types, strict=False):
        if key_type == "N" and not re.fullmatch(_PLAIN_NUMBER, text):
            message = f"the record's key has {quoted(text)} where the table's key is a number"
            errors.add(("table", "record"), message, "write a plain number that no item has, such as -1")


def _delimiter(text: str, errors: ErrorCollector) -> str:
    if len(text) != 1 or "\ud800" <= text <= "\udfff":
        problem = "is not one character"
    elif text.isalnum() or text in "%{}":
        problem = "is a letter, a digit, % or a brace, which values, escapes and templates need for themselves"
    else:
        return text
    errors.add(("table", "delimiter"), f"the delimiter {quoted(text)} {problem}", 'use one such as "#", "|" or "/"')
    return "#"


def _field(given: str | KeyField) -> DeclaredField:
    return DeclaredField(given) if isinstance(given, str) else DeclaredField(given.field, _KEY_TYPES.get(given.type))


def _fields(given: str | KeyField | Sequence[str | KeyField] | None) -> tuple[DeclaredField, ...]:
    if not given:
        return ()
    return (_field(given),) if isinstance(given, str | KeyField) else tuple(map(_field, given))


def _index(name: str, given: Index, settings: Settings, errors: ErrorCollector) -> DeclaredIndex:
    path = ("table", "indexes", name)
    if name == TABLE:
        errors.add(path, 'an index cannot be named "table": `index: table` means the table\'s own key')
    default_partition = settings.partition_key if given.local else DeclaredField(f"{name}pk")
    partition, sort = _fields(given.partition_key) or (default_partition,), _fields(given.sort_key)
    if given.sort_key == "" and (given.local or given.partition_key is None):
        sort = (DeclaredField(f"{name}sk"),)
    index = DeclaredIndex(name, partition, sort, _projection(given.projection), given.local)
    if not errors.touches_invalid(path):
        if given.partition_key is not None and not given.partition_key:
            errors.add((*path, "partition_key"), f"the index {name} has an empty partition_key")
        fields = [field.name for field in partition + sort]
        if len(set(fields)) < len(fields):
            errors.add(path, f"the index {name} has one field twice among its keys")
        if given.local:
            _check_local(index, settings, errors)
    return index


def _check_local(index: DeclaredIndex, settings: Settings, errors: ErrorCollector) -> None:
    path, own = ("table", "indexes", index.name), settings.partition_key.name
    if [field.name for field in index.partition] != [own] and not errors.touches_invalid(("table", "partition_key")):
        message = f"the LSI {index.name} must have the table's partition key, {own}"
        errors.add((*path, "partition_key"), message, "remove `partition_key`, or `local` to make it a GSI")
    if settings.sort_key is None:
        message = f"{index.name} is an LSI, which a table without a sort key cannot have"
        errors.add((*path, "local"), message, "remove `local` to make it a GSI", also=("table", "sort_key"))
    if not index.sort:
        errors.add((*path, "sort_key"), f"the LSI {index.name} has no sort key", "name its `sort_key`")


def _projection(given: str | Sequence[str] | None) -> Projection | None:
    if given is None:
        return None
    return _PROJECTIONS[given] if isinstance(given, str) and given in _PROJECTIONS else Projection.of(as_tuple(given))


def _with_renamed_projection(index: DeclaredIndex, renamed: Mapping[str, set[str]]) -> DeclaredIndex:
    if index.projection is None or not index.projection.fields:
        return index
    fields = (field for name in index.projection.fields for field in renamed.get(name, (name,)))
    return index._replace(projection=Projection.of(fields))


def _ttl_field(name: str, attributes: _Attributes, errors: ErrorCollector) -> str | None:
    """`name` is an attribute's, or else a stored field's."""
    holders = [entry for entry in attributes if entry[1].name == name]
    holders = holders or [entry for entry in attributes if entry[1].field == name]
    if not holders:
        if not errors.may_hide_attribute(name):
            help = errors.suggest(name, {attribute.name for _, attribute in attributes})
            errors.add(_TTL_PATH, f"the table's ttl is {quoted(name)}, but no entity has that attribute", help)
        return None
    first, field = holders[0][0], holders[0][1].field
    for entity, attribute in holders:
        if attribute.path:
            _refuse_ttl(entity, attribute, "it is a member of a map", "store it in a field of its own", errors)
        elif attribute.field is None:
            _refuse_ttl(entity, attribute, "it is not stored", "remove `field: null`", errors)
        elif field is not None and attribute.field != field:
            cause = f"{first} stores it in another field, and a table expires items by one"
            _refuse_ttl(entity, attribute, cause, f"store it in {quoted(field)} too", errors)
    if field is not None:
        _check_ttl_types(field, attributes, errors)
    return field


def _check_ttl_types(field: str, attributes: _Attributes, errors: ErrorCollector) -> None:
    """DynamoDB looks at the field, whatever an entity calls it."""
    for entity, attribute in attributes:
        if attribute.field == field and (cause := _why_no_epoch(attribute.value_type)):
            written = f"{attribute.name}: {'optional ' * attribute.optional}integer"
            help = (
                f"write `{written}`, and store the moment of expiry in seconds since 1970,"
                " as `{type: timestamp, format: epoch}` does; keep a readable time or a duration in another attribute"
            )
            _refuse_ttl(entity, attribute, f"{cause}: DynamoDB would never expire these items", help, errors)


def _why_no_epoch(value_type: ValueType) -> str | None:
    if value_type.definition.time == "instant" and value_type.definition.ticks != 1:
        return f"its type is {value_type.type}" + (f" in the format {value_type.format}" if value_type.format else "")
    if not value_type.is_number:
        return f"its type is {value_type.type}"
    if min(value_type.width or _EPOCH_DIGITS, value_type.max_length or _EPOCH_DIGITS) < _EPOCH_DIGITS:
        return f"it has fewer than the {_EPOCH_DIGITS} digits of a time in seconds"
    if value_type.choices and all(Decimal(text).adjusted() + 1 != _EPOCH_DIGITS for text in value_type.choices):
        return "none of its values is a time in seconds"
    return None


def _refuse_ttl(entity: str, attribute: Attribute, cause: str, help: str, errors: ErrorCollector) -> None:
    at = ("entities", entity, "attributes", attribute.name)
    errors.add(at, f"{entity}.{attribute.name} is the table's ttl, but {cause}", help, also=_TTL_PATH)
