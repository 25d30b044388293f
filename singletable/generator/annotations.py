"""The Python types and defaults of attributes."""

import re

from singletable.generator.source import Scope, bracketed, literal
from singletable.keys.values import default_of, typed
from singletable.model.attribute import Attribute, ValueType
from singletable.model.modifiers import moment_of


class Annotations:
    """A speller of types. `aliases` has a definition for each enum."""

    def __init__(self, scope: Scope, runtime: str) -> None:
        self._scope, self._runtime = scope, runtime
        self._names: dict[tuple[str, ValueType], str] = {}
        self.aliases: list[str] = []

    def stored(self, owner: str, name: str, value_type: ValueType) -> str:
        """As an instance holds it. `owner` and `name` are for naming an enum."""
        if not value_type.listed or not _has_literals(value_type):
            return self.plain(value_type)
        members = [literal(typed(text, value_type)) for text in value_type.listed]
        if len(members) == 1:
            return f"{self._scope.use('typing.Literal')}[{members[0]}]"
        if (key := (f"{owner}.{name}", value_type)) not in self._names:
            alias = self._names[key] = self._scope.new(owner + pascal_case(name))
            self.aliases.append(bracketed(f"{alias} = {self._scope.use('typing.Literal')}[", members, "]"))
        return self._names[key]

    def given(self, owner: str, name: str, value_type: ValueType, is_ttl: bool = False) -> str:
        """As an argument takes it."""
        if is_ttl and value_type.is_number and not value_type.definition.time:
            return f"{self.plain(value_type)} | {self._scope.use('datetime.datetime')}"
        return self.compared(value_type) if value_type.definition.has_fraction else self.stored(owner, name, value_type)

    def compared(self, value_type: ValueType) -> str:
        """As a bound or an amount, which need not keep the attribute's constraints."""
        if value_type.definition.time == "instant":
            return f"{self.plain(value_type)} | {self._scope.use('datetime.date')}"
        return self.plain(value_type) + (f" | {self._scope.use('float')}" if value_type.definition.has_fraction else "")

    def plain(self, value_type: ValueType) -> str:
        return re.sub(r"[\w.]+", lambda name: self._scope.use(name[0]), value_type.definition.annotation)

    def default(self, attribute: Attribute) -> str | None:
        """The source of its const or default."""
        value_type = attribute.value_type
        text = value_type.const if default_of(attribute) is None else attribute.default
        if text is None:
            return None
        if not value_type.fits_template:
            return f"{self._runtime}.fresh({self.plain(value_type)})"
        if time := value_type.definition.time:
            written = moment_of(text, value_type).isoformat() if time == "instant" else text
            return f"{self.plain(value_type)}.fromisoformat({literal(written)})"
        return (
            literal(typed(text, value_type))
            if _has_literals(value_type)
            else f"{self.plain(value_type)}({literal(text)})"
        )


def _has_literals(value_type: ValueType) -> bool:
    return value_type.definition.annotation in ("str", "int", "bool")


def pascal_case(name: str) -> str:
    return "".join(word[:1].upper() + word[1:] for word in name.split("_"))


def snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", name).lower()
