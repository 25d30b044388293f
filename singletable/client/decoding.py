"""Compiles an entity's decoder: straight-line Python from typed JSON to an instance. It reads no key if it need not.

Of a schema's text, only identifiers are part of its source.
"""

from collections.abc import Callable, Container
from contextlib import suppress
from datetime import date, datetime
from decimal import Decimal
from functools import cache, partial
from typing import Any

from singletable.client.errors import DecodeError
from singletable.client.models import Values, instance_builder, is_generated, is_pynamodb, key_members
from singletable.client.names import class_attributes, member_names
from singletable.client.wire import PlainView, Wire, binary, from_wire, plain_item, plain_list, to_wire, wire_item
from singletable.keys.codegen import define, falling_back
from singletable.keys.entity import PreparedEntity
from singletable.keys.item_reader import ItemReader
from singletable.keys.values import text_of, typed
from singletable.model.attribute import Attribute, ValueType
from singletable.model.modifiers import moment_of

_FAULTS = (KeyError, ValueError, TypeError, ArithmeticError)
_READS = {
    "text": "{}['S']",
    "instant": "instant({}['S'])",
    "day": "day({}['S'])",
    "epoch": "moment_of({}['N'], {value_type})",
    "integer": "int({}['N'])",
    "number": "Decimal({}['N'])",
    "boolean": "{}['BOOL']",
    "binary": "binary({}['B'])",
    "list": "plain_list({}['L'])",
    "map": "plain_item({}['M'])",
}
_GLOBALS = {
    "instant": datetime.fromisoformat,
    "day": date.fromisoformat,
    "new": object.__new__,
    **{one.__name__: one for one in (moment_of, Decimal, binary, from_wire, plain_item, plain_list)},
}


def compile_decoder(reader: ItemReader, cls: type, *, is_row: bool = False) -> Callable[[Wire], Any]:
    """`cls` is the entity's class or, with `is_row`, one that has only some of its attributes."""
    entity = reader.entity
    if is_pynamodb(cls):
        return partial(_from_raw_data, cls, entity.name)
    members, is_ours = member_names(entity.stored), is_generated(cls)
    attributes = [
        attribute
        for name, attribute in class_attributes(entity.stored).items()
        if not is_row or members[name] in cls.__annotations__
    ]
    build = instance_builder(cls, entity.stored)
    held = {} if is_ours else key_members(cls, entity.key_fields)
    attributes += [
        Attribute(name, ValueType("any"), field, True) for name, field in held.items() if name not in members
    ]
    in_keys = entity.key_inputs if is_row else frozenset(entity.key_only)
    checked = partial(_decode_checked, reader, attributes, build, in_keys)
    namespace: dict[str, Any] = {**_GLOBALS, "cls": cls, "build": build, "checked": checked, "FAULTS": _FAULTS}
    lines = ["instance = new(cls)" if is_ours else "values = {}"]
    for number, attribute in enumerate(attributes):
        name, field, value_type = (f"{what}{number}" for what in ("name", "field", "value_type"))
        namespace |= {name: attribute.name, field: attribute.field, value_type: attribute.value_type}
        read = _read(attribute.value_type, value_type)
        if (const := attribute.value_type.const) is not None:
            value = f"const{number}"
            namespace[value] = _converter(attribute.value_type)(to_wire(typed(const, attribute.value_type)))
        elif attribute.field is None:
            return checked
        elif attribute.optional and attribute.name not in in_keys and attribute.name != entity.stored.version:
            value = f"{read.format(f'item[{field}]')} if {field} in item else None"
        else:
            value = read.format(f"item[{field}]")
        lines.append(f"instance.{members[attribute.name]} = {value}" if is_ours else f"values[{name}] = {value}")
    lines.append(f"return {'instance' if is_ours else 'build(values)'}")
    return define("decode", "item", falling_back(lines, "FAULTS", "checked(item)"), namespace)


def _from_raw_data(cls: Any, entity: str, item: Wire) -> Any:
    with suppress(Exception):  # Its message may show a value.
        return cls.from_raw_data(wire_item(plain_item(item)))
    raise DecodeError(f"the class {cls.__name__} refuses a stored {entity}", entity)


def _read(value_type: ValueType, variable: str) -> str:
    """An expression with a `{}` for the typed value. `variable` holds the value type."""
    definition = value_type.definition
    form = "epoch" if definition.ticks else definition.time or ("integer" if definition.whole else definition.kind)
    return _READS.get(form, "from_wire({})").replace("{value_type}", variable)


@cache
def _converter(value_type: ValueType) -> Callable[[Wire], Any]:
    lines = [f"return {_read(value_type, 'value_type').format('wire')}"]
    return define("convert", "wire", lines, {**_GLOBALS, "value_type": value_type})


def _decode_checked(
    reader: ItemReader, attributes: list[Attribute], build: Callable[[Values], Any], in_keys: Container[str], item: Wire
) -> Any:
    """The slow path, for an item that lacks a value, or holds it only inside a key, or is not as declared."""
    entity, values, inside = reader.entity, Values(), None
    for attribute in attributes:
        name, wire = attribute.name, item.get(attribute.field or "")
        if wire is None and name in in_keys:
            inside = reader.inside_keys(PlainView(item), only_exact=True) if inside is None else inside
            wire = to_wire(inside.get(name))
        if (const := attribute.value_type.const) is not None:
            wire = to_wire(typed(const, attribute.value_type))
        elif wire is None or "NULL" in wire:
            wire = to_wire(entity.value_if_absent(attribute))
        values[name] = _checked_value(entity, attribute, wire)
    return build(values)


def _checked_value(entity: PreparedEntity, attribute: Attribute, wire: Wire) -> Any:
    name, value_type = attribute.name, attribute.value_type
    if "NULL" in wire:
        if name not in entity.always_stored or value_type.kind == "any":
            return None
        reason = "is required, and a stored item lacks it"
    else:
        if "N" in wire and value_type.definition.whole:
            wire = {"N": text_of(Decimal(wire["N"]))}
        try:
            return _converter(value_type)(wire)
        except _FAULTS:
            reason = f"is declared as {value_type.type}, and a stored item has something else"
    raise DecodeError(f"{entity.name}.{name} {reason}: `singletable audit` lists such items", entity.name, (name,))
