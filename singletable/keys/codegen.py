"""Compiles an entity's `item` into straight-line Python, as `dataclasses` does for `__init__`: it halves the cost.

The function is a fast path for `PreparedEntity.checked_item`, which handles every unusual case. Names and
templates reach it as values, so no text of a schema is ever part of its source.
"""

import re
from collections.abc import Callable, Mapping
from decimal import Decimal
from typing import TYPE_CHECKING, Any, cast

from singletable.keys.rendering import Item, PreparedKey, PreparedPart, checked_writer, shard_of
from singletable.model.limits import NUMBER_DIGITS
from singletable.model.template import SHARD, Slot, escape

if TYPE_CHECKING:
    from singletable.keys.entity import PreparedEntity

CompiledItem = Callable[[Mapping[str, Any]], Item | None]
"""Gives None, or raises a ValueError that may not name the attribute, where it cannot build the item."""

_FOLDS = {None: "", "lower": ".lower()", "upper": ".upper()"}


def compile_item(entity: "PreparedEntity") -> CompiledItem:
    source = FunctionSource(entity)
    lines = [f"item = {source.bind(entity.markers)}.copy()", *source.lines, "return item"]
    return define("compiled_item", "values", lines, source.globals)


def define(name: str, parameter: str, lines: list[str], namespace: dict[str, Any]) -> Callable[[Any], Any]:
    """The function that has these lines as its body, and the namespace as its globals."""
    exec("\n    ".join([f"def {name}({parameter}):", *lines]), namespace)
    return cast(Callable[[Any], Any], namespace[name])


def falling_back(lines: list[str], errors: str, fallback: str) -> list[str]:
    """A body that gives the value of `fallback` where its lines raise one of `errors`."""
    return ["try:", *(f"    {line}" for line in lines), f"except {errors}:", "    pass", f"return {fallback}"]


class FunctionSource:
    """The lines that fill in `item`. Each attribute's canonical text is in a local variable, or None if absent."""

    def __init__(self, entity: "PreparedEntity") -> None:
        self._entity = entity
        self.globals: dict[str, Any] = {}
        named = sorted(entity.key_inputs | entity.required)
        self._texts = {name: f"text{number}" for number, name in enumerate(named)} | {SHARD: "shard"}
        self.lines: list[str] = []
        for name in named:
            self._read(name)
        self._read_the_rest([name for name in entity.attributes if name not in self._texts])
        for key in (entity.table_key, *entity.keys):
            self._write(key)

    def bind(self, value: object) -> str:
        name = f"bound{len(self.globals)}"
        self.globals[name] = value
        return name

    def _read(self, name: str) -> None:
        entity, text = self._entity, self._texts[name]
        absent = f"{text} = {self.bind(entity.consts.get(name))}"
        if name not in entity.attributes:
            self.lines.append(absent)
            return
        field, convert = entity.field_of[name], self.bind(entity.converters[name])
        self.lines += [
            f"value = values.get({self.bind(name)})",
            f"if value is None: {'return None' if name in entity.required and name not in entity.consts else absent}",
            f"else: {f'item[{self.bind(field)}]' if field else '_'}, {text} = {convert}(value)",
        ]

    def _read_the_rest(self, names: list[str]) -> None:
        """In a loop over the values, since an entity may have far more optional attributes than an item has."""
        if names:
            fields, converters = self.bind(self._entity.field_of), self.bind(self._entity.converters)
            self.lines += [
                f"for name in filter({self.bind(frozenset(names).__contains__)}, values):",
                "    if values[name] is not None:",
                f"        if not {fields}[name]: return None",
                f"        item[{fields}[name]] = {converters}[name](values[name])[0]",
            ]

    def _write(self, key: PreparedKey) -> None:
        tests = [f"{self._texts[name]} is not None" for name in sorted(key.required_names - self._entity.required)]
        tests += [f"{self.bind(clause.holds)}({self._texts[clause.attribute]})" for clause in key.when]
        self.lines.append(f"if {' and '.join(tests) or True}:")
        if key.key.shards > 1:
            table_key = ", ".join(f"item[{self.bind(field)}]" for field in self._entity.stored.key.fields)
            self.lines.append(f"    shard = str({self.bind(shard_of)}([{table_key}], {self.bind(key.key.shards)}))")
        self.lines += [f"    item[{self.bind(part.field)}] = {self._value(part)}" for part in key.parts]

    def _value(self, part: PreparedPart) -> str:
        """Only a text that is too short to pass a limit goes unchecked."""
        template = part.template
        texts = ", ".join(f"{self.bind(slot.name)}: {self._texts[slot.name]}" for slot in template.slots)
        if any(slot.optional for slot in template.slots):
            checked = f"{self.bind(part.value)}({{name: text for name, text in {{{texts}}}.items() if text}})"
        else:
            checked = f"{self.bind(part.value)}({{{texts}}})"
        if part.slot_checks or any(slot.pad for slot in template.slots):
            return checked
        pieces = [self.bind(p) if isinstance(p, str) else self._slot(p, template.delimiter) for p in template.parts]
        text = f"f'{''.join(f'{{{piece}}}' for piece in pieces)}'{_FOLDS[template.case]}"
        if part.type == "S":
            return f"key if 0 < len(key := {text}) <= {part.limit // 4} else {checked}"
        if part.type == template.natural_type and not template.slots[0].escaped:
            return f"{self.bind(Decimal)}(key) if len(key := {text}) <= {NUMBER_DIGITS} else {checked}"
        return checked

    def _slot(self, slot: Slot, delimiter: str) -> str:
        if slot.optional:
            present = self._slot(slot._replace(optional=False), delimiter)
            return f"({present} if {self._texts[slot.name]} else {self.bind('')})"
        text = self._texts[slot.name] + _FOLDS[slot.value_type.case]
        if slot.value_type.width is not None:
            text += f".rjust({self.bind(slot.value_type.width)}, {self.bind('0')})"
        if slot.modifier:
            text = f"{self.bind(checked_writer(slot))}({text})"
        return f"{self.bind(_escaper(delimiter))}({text})" if slot.escaped else text


def _escaper(delimiter: str) -> Callable[[str], str]:
    """Most text has nothing to escape but spaces."""
    has_more = re.compile(f"[\0-\x1f!-%{re.escape(delimiter)}]").search
    return lambda text: escape(text, delimiter) if has_more(text) else text.replace(" ", "%20")
