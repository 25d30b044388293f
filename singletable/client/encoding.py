"""Compiles an entity's encoder: straight-line Python from an instance to typed JSON, with the key builder's keys.

It is a fast path for `PreparedEntity.item`, which handles every unusual case and names what is wrong.
"""

import re
from collections.abc import Callable, Mapping
from decimal import Decimal
from typing import Any

from singletable.client.models import is_generated, values_reader
from singletable.client.names import class_attributes, member_names
from singletable.client.wire import Wire, to_wire, wire_item
from singletable.keys.codegen import FunctionSource, define, falling_back
from singletable.keys.entity import PreparedEntity
from singletable.keys.rendering import PreparedKey
from singletable.keys.sizes import LARGEST_SCALAR, size_of
from singletable.keys.values import storable
from singletable.model.attribute import ValueType
from singletable.model.limits import ITEM_BYTES, LOCAL_INDEXES, MOST_CHARACTER_BYTES

_USUAL_DEPTH = 10
_SURELY_FITS = ITEM_BYTES // MOST_CHARACTER_BYTES // (1 + LOCAL_INDEXES)  # In characters, with a copy in each LSI.


def compile_encoder(entity: PreparedEntity, cls: type) -> Callable[[Any], Wire]:
    values_of = values_reader(cls, entity.stored)

    def checked(instance: object) -> Wire:
        if (values := values_of(instance)) is None:
            raise TypeError(f"{entity.name} takes a whole {cls.__name__}, not {type(instance).__name__}")
        for name, attribute in entity.attributes.items():
            if values.get(name) is None:
                values[name] = entity.value_if_absent(attribute)
        return wire_item(entity.item({name: value for name, value in values.items() if value is not None}))

    if entity.members or not entity.is_compilable:
        return checked
    source = _EncoderSource(entity, member_names(entity.stored) if is_generated(cls) else None)
    source.globals |= {"checked": checked, "cls": cls, "values_of": values_of}
    source.globals |= {"to_wire": to_wire, "size_of": size_of, "document": _document}
    return define("encode", "instance", falling_back(source.body(), "ValueError", "checked(instance)"), source.globals)


def _document(value: Any, sizes: list[int], depth: int = 0) -> Wire:
    """A list or map in one pass, where it is plain. `sizes` gets no less than its characters."""
    kind, size = type(value), 4
    if depth > _USUAL_DEPTH:
        raise ValueError
    # Plain text is taken inside the loops, since a call for each element would cost more than all else.
    if kind is list:
        elements = []
        for one in value:
            if type(one) is str and one.isascii():
                size += len(one) + 1
                elements.append({"S": one})
            else:
                elements.append(_document(one, sizes, depth + 1))
        sizes.append(size)
        return {"L": elements}
    if kind is dict:
        members = {}
        for name, one in value.items():
            if not (type(name) is str and name.isascii() and name):
                break
            if type(one) is str and one.isascii():
                size += len(name) + len(one) + 1
                members[name] = {"S": one}
            else:
                size += len(name)
                members[name] = _document(one, sizes, depth + 1)
        else:
            sizes.append(size)
            return {"M": members}
    value = storable(value, _USUAL_DEPTH)
    sizes.append(LARGEST_SCALAR + 1 if type(value) in (int, bool, Decimal) else size_of(value) + 1)
    return to_wire(value)


class _EncoderSource(FunctionSource):
    """An encoder's lines. `wire` is the result, and `item` has only the plain values that a key or a check needs."""

    def __init__(self, entity: PreparedEntity, members: Mapping[str, str] | None) -> None:
        self._members = members
        super().__init__(entity)

    def body(self) -> list[str]:
        entity, layout = self._entity, self._entity.layout
        names = sum(map(len, [*entity.name_of, *entity.key_fields])) + LARGEST_SCALAR * len(entity.name_of)
        room = _SURELY_FITS - names - sum(entity.limits.get(field, 0) for field in entity.key_fields) // 4
        field, value = map(self.bind, next(iter(layout.record_key.items())))
        has_joint_keys = any(index.is_multi_attribute for index in layout.table.indexes)
        needs_check = has_joint_keys or not entity.limits.keys().isdisjoint(entity.name_of)
        return [
            "if type(instance) is not cls: return checked(instance)"
            if self._members
            else "if (values := values_of(instance)) is None: return checked(instance)",
            "item, wire, size, sizes = {}, {}, 0, []",
            *self.lines,
            f"if size + sum(sizes) > {room} or item[{field}] == {value}: return checked(instance)",
            *([f"{self.bind(entity.check_index_values)}(item)"] if needs_check else []),
            "return wire",
        ]

    def _read(self, name: str) -> None:
        entity, text = self._entity, self._texts.get(name, "text")
        if name not in class_attributes(entity.stored):
            super()._read(name)
            return
        field, value_type = entity.field_of[name], entity.attributes[name].value_type
        fetch = f"instance.{self._members[name]}" if self._members else f"values.get({self.bind(name)})"
        lines, typed = self._conversion(name, value_type, text)
        if field:
            lines.append(f"wire[{self.bind(field)}] = {typed}")
            if field in entity.limits:
                lines.append(f"item[{self.bind(field)}] = {text if value_type.is_text else 'value'}")
        absent = "return checked(instance)" if name in entity.required else f"{text} = None"
        self.lines += [f"if (value := {fetch}) is None: {absent}", "else:", *(f"    {line}" for line in lines)]

    def _conversion(self, name: str, value_type: ValueType, text: str) -> tuple[list[str], str]:
        """Lines that set the text and count the size, and the typed value."""
        converted = f"value, {text} = {self.bind(self._entity.converters[name])}(value)"
        shortcut = self._shortcut(name, value_type, text)
        lines = [shortcut, f"else: {converted}"] if shortcut else [converted]
        if value_type.kind == "text":
            return [*lines, f"size += len({text})"], f"{{'S': {text}}}"
        if value_type.kind == "number":
            return lines, f"{{'N': {text} if len({text}) < 39 else str(value)}}"
        if value_type.kind == "boolean":
            return lines, "{'BOOL': value}"
        if kind := {"list": "list", "map": "dict"}.get(value_type.kind):
            return [f"if type(value) is not {kind}: {converted}", f"{text} = ''"], "document(value, sizes)"
        return [converted, "size += size_of(value)"], "to_wire(value)"

    def _shortcut(self, name: str, value_type: ValueType, text: str) -> str | None:
        """An `if` that sets the text of the plainest values, without a call of the converter."""
        entity, definition = self._entity, value_type.definition
        is_bare = value_type == ValueType(value_type.type, case=value_type.case) and entity.field_of[name] != entity.ttl
        if definition.kind == "text":
            if is_bare and definition.is_open_ended:
                delimiter = self.bind(entity.stored.key.templates[0].delimiter)
                apart = f" and {delimiter} not in value" if definition.excludes_delimiter else ""
                return f"if type(value) is str and value.isascii() and value{apart}: {text} = value"
            if is_bare and not definition.free and not definition.time:
                matches = self.bind(re.compile(definition.pattern, re.ASCII).fullmatch)
                return f"if type(value) is str and {matches}(value): {text} = value"
            if value_type.enum:
                return f"if type(value) is str and value in {self.bind(frozenset(value_type.enum))}: {text} = value"
        if is_bare and definition.kind == "number" and not definition.mismatch:
            return f"if type(value) is int and -2**99 < value < 2**99: {text} = str(value)"
        if is_bare and definition.kind == "boolean":
            return f"if type(value) is bool: {text} = 'true' if value else 'false'"
        return None

    def _read_the_rest(self, names: list[str]) -> None:
        for name in names:
            self._read(name)

    def _write(self, key: PreparedKey) -> None:
        super()._write(key)
        for part in key.parts:
            field = self.bind(part.field)
            typed = f"{{'S': item[{field}]}}" if part.type == "S" else f"to_wire(item[{field}])"
            self.lines.append(f"    wire[{field}] = {typed}")
