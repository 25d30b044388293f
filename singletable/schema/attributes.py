"""Resolves an entity's attributes, and the names by which its keys and patterns refer to them."""

import re
from collections.abc import Mapping, Sequence
from decimal import Decimal
from functools import lru_cache

from singletable.keys.values import converter, typed
from singletable.model.attribute import Attribute, ValueType
from singletable.model.attribute_types import TYPES
from singletable.model.declaration import SchemaPath
from singletable.model.template import SHARD
from singletable.proof import is_empty, slow_text
from singletable.regex import check_pattern
from singletable.schema import models
from singletable.schema.errors import ErrorCollector, quoted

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


class Scope:
    """An entity's attributes. One that has an error of its own is left out, and no use of it is reported."""

    def __init__(
        self, entity: str, given: Mapping[str, str | models.Attribute], delimiter: str, errors: ErrorCollector
    ):
        self.entity = entity
        self.path: SchemaPath = ("entities", entity)
        self.delimiter = delimiter
        self.errors = errors
        self.attributes: dict[str, Attribute] = {}
        self._names = given.keys()
        for name in sorted(given):
            if attribute := self._resolve(name, given[name]):
                self.attributes[name] = attribute
            else:
                errors.mark_invalid(self.path_of(name))
        for name, stated in given.items():
            if "." in name and name in self.attributes and (isinstance(stated, str) or stated.field == ""):
                self._place_in_map(self.attributes[name])

    def _place_in_map(self, attribute: Attribute) -> None:
        """`address.town` is a member of `address` if that is a map. Otherwise its dot is part of a name."""
        name, words = attribute.name, attribute.name.split(".")
        for length in range(1, len(words)):
            holder = self.attributes.get(".".join(words[:length]))
            if holder and holder.field and holder.value_type.kind == "map" and all(words[length:]):
                if attribute.value_type.const is not None or attribute.default is not None:
                    message = (
                        f"{self.entity}.{name} is a member of the map {holder.name}, so it takes no const or default"
                    )
                    self.errors.add(self.path_of(name), message, f"for a field of that name, say field: {quoted(name)}")
                self.attributes[name] = attribute._replace(
                    field=None, optional=attribute.optional or holder.optional, path=(holder.field, *words[length:])
                )
                return

    def declares(self, name: str) -> bool:
        return name in self._names

    def path_of(self, name: str) -> SchemaPath:
        return (*self.path, "attributes", name)

    def find(self, name: str, at: SchemaPath, *, in_name: bool = False) -> Attribute | None:
        """The attribute, or None once the reason has been reported."""
        attribute = self.attributes.get(name)
        if attribute is None and not self.errors.touches_invalid(self.path_of(name)):
            base = self.attributes.get(name.partition(".")[0])
            if base and base.value_type.kind == "map":
                help: str | None = f"declare that member's type as an attribute, such as `{name}: string`"
            else:
                help = self.errors.suggest(name, self._names)
            self.errors.add(at, f"{self.entity} has no attribute {quoted(name)}", help, in_name=in_name)
        return attribute

    def find_all(self, names: Sequence[str], at: SchemaPath) -> list[Attribute]:
        found = [self.find(name, (*at, position)) for position, name in enumerate(names)]
        return [attribute for attribute in found if attribute]

    def value(self, name: str, value_type: ValueType, text: str, at: SchemaPath) -> str | None:
        """The canonical text of a value, or None once it has been reported."""
        try:
            return canonical(text, value_type, self.delimiter)
        except ValueError as error:
            self.errors.add(at, f"{self.entity}.{name} can never be {quoted(text)}: that {error}")
            return None

    def _resolve(self, name: str, given: str | models.Attribute) -> Attribute | None:
        if name == SHARD or "{" in name or "}" in name or name.endswith(":escaped"):
            message = f"{self.entity} has an attribute named {name}, which means something else inside a template"
            help = f"rename it, and keep its stored name with field: {quoted(name)}"
            self.errors.add(self.path_of(name), message, help, in_name=True)
            return None
        path = self.path_of(name)
        if isinstance(given, str):
            return self._of_type(name, given, path)
        before, default = len(self.errors.findings), None
        if given.type is None and given.enum is None and given.const is None and given.pattern is None:
            if not self.errors.touches_invalid(path):
                self.errors.add(path, f"{self.entity}.{name} has no type", "add `type`, `enum`, `const` or `pattern`")
            return None
        plain = self._of_type(name, "string" if given.type is None else given.type, (*path, "type"))
        if plain is None:
            return None
        optional = plain.optional or given.optional
        if optional and given.const is not None:
            self.errors.add(path, f"{self.entity}.{name} is a const, which every item has, so it cannot be optional")
        value_type = self._value_type(name, plain.value_type.type, given, path)
        if given.default is not None and len(self.errors.findings) == before:
            default = self._default(name, given, value_type, optional)
        if len(self.errors.findings) > before or self.errors.touches_invalid(path):
            return None
        return Attribute(name, value_type, name if given.field == "" else given.field, optional, default)

    def _default(self, name: str, given: models.Attribute, value_type: ValueType, optional: bool) -> str | None:
        subject, text, at = f"{self.entity}.{name}", str(given.default), (*self.path_of(name), "default")
        if optional or given.const is not None or given.field is None:
            what = "is optional" if optional else "is a const" if given.field is not None else "lives only in keys"
            help = "remove `default`" + (", or make the attribute required" if optional else "")
            self.errors.add(at, f"{subject} {what}, so it takes no default", help)
            return None
        if not value_type.fits_template:
            if text != value_type.definition.empty:
                help = "a default is text, a number, a boolean, a time, or [] for a list or {} for a map"
                self.errors.add(
                    at, f"{subject} is of type {value_type.type}, which cannot default to {quoted(text)}", help
                )
            return text
        try:
            is_empty_text = text == value_type.definition.empty
            text = text if is_empty_text else canonical(text, value_type, self.delimiter)
            converter(value_type, self.delimiter, in_key=False)(typed(text, value_type))
        except ValueError as error:
            self.errors.add(at, f"{subject} can never be {quoted(text)}: that {error}")
        return text

    def _of_type(self, name: str, text: str, at: SchemaPath) -> Attribute | None:
        """`text` is a type's name, perhaps after `optional`."""
        *qualifier, last = text.split() or [""]
        if last in TYPES and qualifier in ([], ["optional"]):
            return Attribute(name, _UNCONSTRAINED[last], name, bool(qualifier))
        meant = _FAMILIAR_TYPES.get(last.lower()) or self.errors.nearest(last, TYPES)
        meant = meant and ("optional " if qualifier or last.endswith("?") else "") + meant
        help = f"did you mean {quoted(meant)}?" if meant else self.errors.suggest(last, TYPES)
        self.errors.add(at, f"{self.entity}.{name} has the unknown type {quoted(text)}", help)
        return None

    def _value_type(self, name: str, type: str, given: models.Attribute, path: SchemaPath) -> ValueType:
        subject = f"{self.entity}.{name}"
        format = given.format if TYPES[type].time == "instant" else None
        if given.format != format:
            message = f"{subject} has a format, which only a timestamp takes, but its type is {type}"
            self.errors.add((*path, "format"), message, "remove `format`, or say `type: timestamp`")
        width = given.width if TYPES[type].whole else None
        if given.width != width:
            message = f"{subject} has a width, which only an integer takes, but its type is {type}"
            self.errors.add((*path, "width"), message, "remove `width`, or say `type: integer`")
        if not _UNCONSTRAINED[type].fits_template:
            for field in _ONLY_FOR_KEY_TYPES:
                if getattr(given, field) is not None:
                    self.errors.add((*path, field), f"{subject} is of type {type}, which takes no {field}")
            return _UNCONSTRAINED[type]
        pattern = given.pattern if given.pattern is None else self._pattern(subject, given.pattern, type, path)
        format = None if format == "millis" else format
        value_type = ValueType(
            type, pattern=pattern, max_length=given.max_length, width=width, case=given.case, format=format
        )
        if given.enum is not None:
            if not given.enum:
                self.errors.add((*path, "enum"), f"{subject} has an empty enum, so it could have no value")
            texts = {self.value(name, value_type, str(text), (*path, "enum", n)) for n, text in enumerate(given.enum)}
            value_type = value_type._replace(enum=tuple(sorted(filter(None, texts))))
        if given.const is not None:
            const = self.value(name, value_type, str(given.const), (*path, "const"))
            if const and value_type.enum and const not in value_type.enum:
                self.errors.add((*path, "const"), f"{subject} has the const {quoted(const)}, which its enum lacks")
            value_type = value_type._replace(enum=None, const=const)
        if given.enum is None and given.const is None:
            self._check_satisfiable(subject, value_type, path)
        return value_type

    def _check_satisfiable(self, subject: str, value_type: ValueType, path: SchemaPath) -> None:
        """Every proof about a type without values would pass, and the key builder would refuse every item."""
        if (value_type.pattern is None and value_type.max_length is None) or not is_empty(value_type, self.delimiter):
            return
        if is_empty(value_type._replace(pattern=None), self.delimiter):
            field = "max_length"
            cause = f"every {value_type.type} is longer than its max_length of {value_type.max_length}"
        elif is_empty(value_type._replace(max_length=None), self.delimiter):
            padded = "" if value_type.width is None else f" of up to {value_type.width} digits, before it is padded,"
            field, cause = "pattern", f"no {value_type.type}{padded} matches its pattern as a whole"
        else:
            field, cause = "max_length", f"its pattern needs more than its max_length of {value_type.max_length}"
        help = f"correct or remove `{field}`"
        if field == "pattern" and value_type.definition.excludes_delimiter:
            help += f"; an id never holds the delimiter {quoted(self.delimiter)}, but a string may"
        self.errors.add((*path, field), f"{subject} can have no value: {cause}", help)

    def _pattern(self, subject: str, source: str, type: str, path: SchemaPath) -> str | None:
        try:
            check_pattern(source)
        except ValueError as error:
            self.errors.add((*path, "pattern"), f"{subject} has a pattern that cannot be used: {error}")
            return None
        if (text := slow_text(ValueType(type, pattern=source), self.delimiter)) is not None:
            message = f"{subject} has a pattern that takes too many steps to match even {quoted(text)}"
            self.errors.add((*path, "pattern"), message, "use fewer backreferences and lookarounds")
            return None
        return source
