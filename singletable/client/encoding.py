"""Compiles an entity's encoder: straight-line Python from an instance to typed JSON, with the key builder's keys.

It is a fast path for `PreparedEntity.item`, which handles every unusual case and names what is wrong.
"""

import re
from collections.abc import Callable, Mapping
from decimal import Decimal
from typing import Any

from singletable.client.models import values_reader
from singletable.client.names import class_attributes, member_names
from singletable.client.wire import Wire, to_wire, wire_item
from singletable.keys.codegen import FunctionSource
from singletable.keys.entity import PreparedEntity
from singletable.keys.rendering import PreparedKey
from singletable.keys.sizes import size_of
from singletable.keys.values import default_of, storable
from singletable.model.attribute import ValueType
from singletable.model.layout import Layout
from singletable.model.limits import ITEM_BYTES

_LARGEST_SCALAR = 21
_USUAL_DEPTH = 10
_SURELY_FITS = ITEM_BYTES // 4 // 6  # In characters of four bytes, with a copy in each of five LSIs.


def compile_encoder(entity: PreparedEntity, layout: Layout, cls: type) -> Callable[[Any], Wire]:
    values_of = values_reader(cls, entity.stored)

    def checked(instance: object) -> Wire:
        if (values := values_of(instance)) is None:
            raise TypeError(f"{entity.name} takes a whole {cls.__name__}, not {type(instance).__name__}")
        for name, attribute in entity.attributes.items():
            if values.get(name) is None:
                values[name] = 0 if name == entity.stored.version else default_of(attribute)
        return wire_item(entity.item({name: value for name, value in values.items() if value is not None}))

    if entity.members or not entity.in_table_key.issuperset(entity.key_only) or any(k.key.blank for k in entity.keys):
        return checked
    source = _EncoderSource(entity, member_names(entity.stored) if hasattr(cls, "__singletable__") else None)
    source.scope |= {"checked": checked, "cls": cls, "values_of": values_of}
    source.scope |= {"to_wire": to_wire, "size_of": size_of, "document": _document}
    exec(source.text(layout), source.scope)
    encode: Callable[[Any], Wire] = source.scope["encode"]
    return encode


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
    sizes.append(_LARGEST_SCALAR + 1 if type(value) in (int, bool, Decimal) else size_of(value) + 1)
    return to_wire(value)


class _EncoderSource(FunctionSource):
    """`wire` is the result. `item` has only the plain values that a key or a check needs."""

    def __init__(self, entity: PreparedEntity, members: Mapping[str, str] | None) -> None:
        self._members = members
        super().__init__(entity)

    def text(self, layout: Layout) -> str:
        entity = self._entity
        names = sum(map(len, [*entity.name_of, *entity.key_fields])) + _LARGEST_SCALAR * len(entity.name_of)
        room = _SURELY_FITS - names - sum(entity.limits.get(field, 0) for field in entity.key_fields) // 4
        field, value = map(self._bind, next(iter(layout.record_key.items())))
        has_joint_keys = any(len(index.partition) > 1 or len(index.sort) > 1 for index in layout.table.indexes)
        needs_check = has_joint_keys or not entity.limits.keys().isdisjoint(entity.name_of)
        lines = [
            "if type(instance) is not cls: return checked(instance)"
            if self._members
            else "if (values := values_of(instance)) is None: return checked(instance)",
            "item, wire, size, sizes = {}, {}, 0, []",
            *self.lines[1:-1],
            f"if size + sum(sizes) > {room} or item[{field}] == {value}: return checked(instance)",
            *([f"{self._bind(entity.check_index_values)}(item)"] if needs_check else []),
            "return wire",
        ]
        body = "".join(f"        {line}\n" for line in lines)
        return (
            f"def encode(instance):\n    try:\n{body}    except ValueError:\n        pass\n    return checked(instance)"
        )

    def _read(self, name: str) -> None:
        entity, text = self._entity, self._texts.get(name, "text")
        if name not in class_attributes(entity.stored):
            super()._read(name)
            return
        field, value_type = entity.field_of[name], entity.attributes[name].value_type
        fetch = f"instance.{self._members[name]}" if self._members else f"values.get({self._bind(name)})"
        lines, typed = self._conversion(name, value_type, text)
        if field:
            lines.append(f"wire[{self._bind(field)}] = {typed}")
            if field in entity.limits:
                lines.append(f"item[{self._bind(field)}] = {text if value_type.is_text else 'value'}")
        absent = "return checked(instance)" if name in entity.required else f"{text} = None"
        self.lines += [f"if (value := {fetch}) is None: {absent}", "else:", *(f"    {line}" for line in lines)]

    def _conversion(self, name: str, value_type: ValueType, text: str) -> tuple[list[str], str]:
        """Lines that set the text and count the size, and the typed value. Only the plainest skip the converter."""
        entity, definition = self._entity, value_type.definition
        converted = f"value, {text} = {self._bind(entity.converters[name])}(value)"
        is_bare = value_type == ValueType(value_type.type, case=value_type.case) and entity.field_of[name] != entity.ttl
        if definition.kind == "text":
            lines = [converted]
            if is_bare and definition.is_open_ended:
                delimiter = self._bind(entity.stored.key.templates[0].delimiter)
                apart = f" and {delimiter} not in value" if definition.excludes_delimiter else ""
                lines = [
                    f"if type(value) is str and value.isascii() and value{apart}: {text} = value",
                    f"else: {converted}",
                ]
            elif is_bare and not definition.free and not definition.time:
                matches = self._bind(re.compile(definition.pattern, re.ASCII).fullmatch)
                lines = [f"if type(value) is str and {matches}(value): {text} = value", f"else: {converted}"]
            elif value_type.enum:
                members = self._bind(frozenset(value_type.enum))
                lines = [f"if type(value) is str and value in {members}: {text} = value", f"else: {converted}"]
            return [*lines, f"size += len({text})"], f"{{'S': {text}}}"
        if definition.kind == "number":
            lines = [converted]
            if is_bare and not definition.mismatch:
                lines = [f"if type(value) is int and -2**99 < value < 2**99: {text} = str(value)", f"else: {converted}"]
            return lines, f"{{'N': {text} if len({text}) < 39 else str(value)}}"
        if definition.kind == "boolean":
            plain = f"if type(value) is bool: {text} = 'true' if value else 'false'"
            return [plain, f"else: {converted}"] if is_bare else [converted], "{'BOOL': value}"
        if kind := {"list": "list", "map": "dict"}.get(definition.kind):
            lines = [f"if type(value) is not {kind}: {converted}", f"{text} = ''"]
            return lines, "document(value, sizes)"
        return [converted, "size += size_of(value)"], "to_wire(value)"

    def _read_the_rest(self, names: list[str]) -> None:
        for name in names:
            self._read(name)

    def _write(self, key: PreparedKey) -> None:
        super()._write(key)
        for part in key.parts:
            field = self._bind(part.field)
            typed = f"{{'S': item[{field}]}}" if part.type == "S" else f"to_wire(item[{field}])"
            self.lines.append(f"    wire[{field}] = {typed}")
