"""What an entity stores, in words."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from singletable.model.attribute import Attribute, ValueType
from singletable.model.layout import StoredEntity


class AttributeRow(NamedTuple):
    """An attribute, its type, and what else the schema says of it."""

    name: str
    type: str
    notes: str


def attribute_rows(entity: StoredEntity, ttl: str | None) -> list[AttributeRow]:
    return [
        AttributeRow(name, _type_text(attribute.value_type), "; ".join(_notes(attribute, entity, ttl)))
        for name, attribute in entity.attributes.items()
    ]


@cache
def _type_text(value_type: ValueType) -> str:
    constraints = {
        "format": value_type.format or ("millis" if value_type.definition.time == "instant" else None),
        "one of": value_type.enum and " | ".join(value_type.enum),
        "always": value_type.const,
        "matching": value_type.pattern,
        "max length": value_type.max_length,
        "width": value_type.width,
        "case": value_type.case,
    }
    return ", ".join(
        [value_type.type, *(f"{name} {value}" for name, value in constraints.items() if value is not None)]
    )


def _notes(attribute: Attribute, entity: StoredEntity, ttl: str | None) -> Iterator[str]:
    if attribute.optional:
        yield "optional"
    if attribute.default is not None:
        yield f"default {attribute.default or 'empty'}"
    if attribute.name in entity.unsettled:
        yield "stored items may lack it until the backfill"
    if attribute.name == entity.version:
        yield "version, which every write raises"
    for claim in entity.claims:
        if attribute.name in claim.attributes:
            others = [name for name in claim.attributes if name != attribute.name]
            yield f"unique with {', '.join(others)}" if others else "unique"
    if attribute.path:
        yield f"inside {attribute.path[0]}"
    elif attribute.field is None:
        yield "stored only in keys"
    elif attribute.field != attribute.name:
        yield f"stored as {attribute.field}"
    if ttl and attribute.field == ttl:
        yield "expires the item"
