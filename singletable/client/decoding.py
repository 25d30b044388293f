"""Compiles an entity's decoder: straight-line Python from typed JSON to an instance. It reads no key if it need not.

Of a schema's text, only identifiers are part of its source.
"""

from collections.abc import Callable
from contextlib import suppress
from datetime import date, datetime
from decimal import Decimal
from functools import cache, partial
from typing import Any

from singletable.client.errors import DecodeError
from singletable.client.models import instance_builder, is_generated, is_pynamodb, key_members
from singletable.client.names import class_attributes, member_names
from singletable.client.wire import PlainView, Wire, binary, from_wire, plain_item, plain_list, to_wire, wire_item
from singletable.keys.codegen import define, falling_back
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
    checked = _CheckedDecoder(reader, attributes, build, is_row).decode
    namespace: dict[str, Any] = {**_GLOBALS, "cls": cls, "build": build, "checked": checked, "FAULTS": _FAULTS}
    lines = ["instance = new(cls)" if is_ours else "values = {}"]
    in_keys = entity.key_inputs if is_row else ()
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


class _CheckedDecoder:
    """The decoder of items that lack a value, or hold it only inside a key, or are not as declared."""

    def __init__(
        self, reader: ItemReader, attributes: list[Attribute], build: Callable[[dict[str, Any]], Any], is_row: bool
    ) -> None:
        self._reader, self._attributes, self._build = reader, attributes, build
        self._in_keys = reader.entity.key_inputs if is_row else set(reader.entity.key_only)

    def decode(self, item: Wire) -> Any:
        entity, values, inside = self._reader.entity, dict[str, Any](), None
        for attribute in self._attributes:
            name, wire = attribute.name, item.get(attribute.field or "")
            if wire is None and name in self._in_keys:
                inside = self._reader.inside_keys(PlainView(item), only_exact=True) if inside is None else inside
                wire = to_wire(inside.get(name))
            if (const := attribute.value_type.const) is not None:
                wire = to_wire(typed(const, attribute.value_type))
            elif wire is None or "NULL" in wire:
                wire = to_wire(entity.value_if_absent(attribute))
            values[name] = self._value(attribute, wire)
        return self._build(values)

    def _value(self, attribute: Attribute, wire: Wire) -> Any:
        entity, name = self._reader.entity, attribute.name
        if "NULL" in wire:
            if name not in entity.always_stored or attribute.value_type.kind == "any":
                return None
            reason = "is required, and a stored item lacks it"
        else:
            if "N" in wire and attribute.value_type.definition.whole:
                wire = {"N": text_of(Decimal(wire["N"]))}
            try:
                return _converter(attribute.value_type)(wire)
            except _FAULTS:
                reason = f"is declared as {attribute.value_type.type}, and a stored item has something else"
        raise DecodeError(f"{entity.name}.{name} {reason}: `singletable audit` lists such items", entity.name, (name,))
