"""Resolves an entity's attributes: their types, constraints and defaults."""

import re
from collections.abc import Mapping
from decimal import Decimal
from functools import lru_cache

from singletable.keys.values import converter, typed
from singletable.model.attribute import Attribute, ValueType
from singletable.model.attribute_types import TYPES
from singletable.model.declaration import SchemaPath
from singletable.model.settings import Settings
from singletable.model.template import SHARD
from singletable.proof import is_empty, slow_text
from singletable.regex import check_pattern
from singletable.schema import models
from singletable.schema.errors import ErrorCollector, quoted
from singletable.schema.symbols import SymbolTable

_FAMILIAR_TYPES = {
    "str": "string",
    "text": "string",
    "int": "integer",
    "float": "number",
    "decimal": "number",
    "bool": "boolean",
    "datetime": "timestamp",
    "bytes": "binary",
    "array": "list",
    "object": "map",
    "dict": "map",
}
_UNCONSTRAINED = {name: ValueType(name) for name in TYPES}
_ONLY_FOR_KEY_TYPES = ("enum", "const", "pattern", "max_length", "case")
_BOOLEANS = dict.fromkeys(("true", "yes", "on"), True) | dict.fromkeys(("false", "no", "off"), False)
_NUMBER = r"[-+]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]{1,3})?"


@lru_cache(maxsize=4096)
def canonical(text: str, value_type: ValueType, delimiter: str) -> str:
    """A stated value's canonical text, whether or not an enum lists it. A ValueError reads on from the value."""
    value: object = text
    if value_type.kind == "boolean" and (value := _BOOLEANS.get(text.lower())) is None:
        raise ValueError("is not true or false")
    if value_type.is_number:
        if not re.fullmatch(_NUMBER, text):
            raise ValueError("is not a number")
        value = Decimal(text)
    return converter(value_type._replace(enum=None, const=None), delimiter)(value)[1]


def checked_value(name: str, value_type: ValueType, text: str, symbols: SymbolTable, at: SchemaPath) -> str | None:
    """The canonical text of an attribute's value, or None once it has been reported."""
    try:
        return canonical(text, value_type, symbols.settings.delimiter)
    except ValueError as error:
        symbols.report(name, f"can never be {quoted(text)}: that {error}", at=at)
        return None


def declare_attributes(
    entity: str, given: Mapping[str, str | models.Attribute], settings: Settings, errors: ErrorCollector
) -> SymbolTable:
    symbols = SymbolTable(entity, given, settings, errors)
    for name in sorted(given):
        if attribute := _attribute(name, given[name], symbols):
            symbols.attributes[name] = attribute
        else:
            errors.mark_invalid(symbols.path_of(name))
    for name, stated in given.items():
        if "." in name and name in symbols.attributes and (isinstance(stated, str) or stated.field == ""):
            symbols.attributes[name] = _placed_in_map(symbols.attributes[name], symbols)
    return symbols


def _placed_in_map(attribute: Attribute, symbols: SymbolTable) -> Attribute:
    """`address.town` is a member of `address` if that is a map. Otherwise its dot is part of a name."""
    name, words = attribute.name, attribute.name.split(".")
    for length in range(1, len(words)):
        holder = symbols.attributes.get(".".join(words[:length]))
        if holder and holder.field and holder.value_type.kind == "map" and all(words[length:]):
            if attribute.value_type.const is not None or attribute.default is not None:
                problem = f"is a member of the map {holder.name}, so it takes no const or default"
                symbols.report(name, problem, f"for a field of that name, say field: {quoted(name)}")
            optional = attribute.optional or holder.optional
            return attribute._replace(field=None, optional=optional, path=(holder.field, *words[length:]))
    return attribute


def _attribute(name: str, given: str | models.Attribute, symbols: SymbolTable) -> Attribute | None:
    if name == SHARD or "{" in name or "}" in name or name.endswith(":escaped"):
        message = f"{symbols.entity} has an attribute named {name}, which means something else inside a template"
        help = f"rename it, and keep its stored name with field: {quoted(name)}"
        symbols.errors.add(symbols.path_of(name), message, help, in_name=True)
        return None
    if isinstance(given, str):
        return _of_type(name, given, symbols)
    return _AttributeResolver(name, given, symbols).resolve()


def _of_type(name: str, text: str, symbols: SymbolTable, at: SchemaPath | None = None) -> Attribute | None:
    """`text` is a type's name, perhaps after `optional`."""
    *qualifier, last = text.split() or [""]
    if last in TYPES and qualifier in ([], ["optional"]):
        return Attribute(name, _UNCONSTRAINED[last], name, bool(qualifier))
    meant = _FAMILIAR_TYPES.get(last.lower()) or symbols.errors.nearest(last, TYPES)
    meant = meant and ("optional " if qualifier or last.endswith("?") else "") + meant
    help = f"did you mean {quoted(meant)}?" if meant else symbols.errors.suggest(last, TYPES)
    symbols.report(name, f"has the unknown type {quoted(text)}", help, at)
    return None


class _AttributeResolver:
    """The resolver of one attribute that is written as a mapping."""

    def __init__(self, name: str, given: models.Attribute, symbols: SymbolTable) -> None:
        self._name, self._given, self._symbols = name, given, symbols
        self._path = symbols.path_of(name)

    def resolve(self) -> Attribute | None:
        name, given, errors = self._name, self._given, self._symbols.errors
        before, default = len(errors.findings), None
        if given.type is None and given.enum is None and given.const is None and given.pattern is None:
            if not errors.touches_invalid(self._path):
                self._report(None, "has no type", "add `type`, `enum`, `const` or `pattern`")
            return None
        plain = _of_type(name, "string" if given.type is None else given.type, self._symbols, (*self._path, "type"))
        if plain is None:
            return None
        optional = plain.optional or given.optional
        if optional and given.const is not None:
            self._report(None, "is a const, which every item has, so it cannot be optional")
        value_type = self._value_type(plain.value_type.type)
        if given.default is not None and len(errors.findings) == before:
            default = self._default(str(given.default), value_type, optional)
        if len(errors.findings) > before or errors.touches_invalid(self._path):
            return None
        return Attribute(name, value_type, name if given.field == "" else given.field, optional, default)

    def _report(self, field: str | None, problem: str, help: str | None = None) -> None:
        self._symbols.report(self._name, problem, help, (*self._path, field) if field else None)

    def _value_type(self, type: str) -> ValueType:
        given = self._given
        format = given.format if TYPES[type].time == "instant" else None
        if given.format != format:
            problem = f"has a format, which only a timestamp takes, but its type is {type}"
            self._report("format", problem, "remove `format`, or say `type: timestamp`")
        width = given.width if TYPES[type].whole else None
        if given.width != width:
            problem = f"has a width, which only an integer takes, but its type is {type}"
            self._report("width", problem, "remove `width`, or say `type: integer`")
        if not _UNCONSTRAINED[type].fits_template:
            for field in _ONLY_FOR_KEY_TYPES:
                if getattr(given, field) is not None:
                    self._report(field, f"is of type {type}, which takes no {field}")
            return _UNCONSTRAINED[type]
        pattern = None if given.pattern is None else self._pattern(given.pattern, type)
        format = None if format == "millis" else format
        value_type = ValueType(
            type, pattern=pattern, max_length=given.max_length, width=width, case=given.case, format=format
        )
        if given.enum is not None:
            if not given.enum:
                self._report("enum", "has an empty enum, so it could have no value")
            texts = {self._value(value, value_type, "enum", position) for position, value in enumerate(given.enum)}
            value_type = value_type._replace(enum=tuple(sorted(filter(None, texts))))
        if given.const is not None:
            const = self._value(given.const, value_type, "const")
            if const and value_type.enum and const not in value_type.enum:
                self._report("const", f"has the const {quoted(const)}, which its enum lacks")
            value_type = value_type._replace(enum=None, const=const)
        if given.enum is None and given.const is None:
            self._check_satisfiable(value_type)
        return value_type

    def _value(self, value: object, value_type: ValueType, *below: str | int) -> str | None:
        return checked_value(self._name, value_type, str(value), self._symbols, self._path + below)

    def _pattern(self, source: str, type: str) -> str | None:
        try:
            check_pattern(source)
        except ValueError as error:
            self._report("pattern", f"has a pattern that cannot be used: {error}")
            return None
        if (text := slow_text(ValueType(type, pattern=source), self._symbols.settings.delimiter)) is not None:
            problem = f"has a pattern that takes too many steps to match even {quoted(text)}"
            self._report("pattern", problem, "use fewer backreferences and lookarounds")
            return None
        return source

    def _check_satisfiable(self, value_type: ValueType) -> None:
        """Every proof about a type without values would pass, and the key builder would refuse every item."""
        delimiter = self._symbols.settings.delimiter
        if (value_type.pattern is None and value_type.max_length is None) or not is_empty(value_type, delimiter):
            return
        if is_empty(value_type._replace(pattern=None), delimiter):
            field = "max_length"
            cause = f"every {value_type.type} is longer than its max_length of {value_type.max_length}"
        elif is_empty(value_type._replace(max_length=None), delimiter):
            padded = "" if value_type.width is None else f" of up to {value_type.width} digits, before it is padded,"
            field, cause = "pattern", f"no {value_type.type}{padded} matches its pattern as a whole"
        else:
            field, cause = "max_length", f"its pattern needs more than its max_length of {value_type.max_length}"
        help = f"correct or remove `{field}`"
        if field == "pattern" and value_type.definition.excludes_delimiter:
            help += f"; an id never holds the delimiter {quoted(delimiter)}, but a string may"
        self._report(field, f"can have no value: {cause}", help)

    def _default(self, text: str, value_type: ValueType, optional: bool) -> str | None:
        given, delimiter = self._given, self._symbols.settings.delimiter
        if optional or given.const is not None or given.field is None:
            what = "is optional" if optional else "is a const" if given.field is not None else "lives only in keys"
            help = "remove `default`" + (", or make the attribute required" if optional else "")
            self._report("default", f"{what}, so it takes no default", help)
            return None
        is_empty_value = text == value_type.definition.empty
        if not value_type.fits_template:
            if not is_empty_value:
                help = "a default is text, a number, a boolean, a time, or [] for a list or {} for a map"
                self._report("default", f"is of type {value_type.type}, which cannot default to {quoted(text)}", help)
            return text
        try:
            text = text if is_empty_value else canonical(text, value_type, delimiter)
            converter(value_type, delimiter, in_key=False)(typed(text, value_type))
        except ValueError as error:
            self._report("default", f"can never be {quoted(text)}: that {error}")
        return text
