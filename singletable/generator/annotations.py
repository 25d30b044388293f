"""The Python types and defaults of attributes."""

import re

from singletable.generator.naming import Namespace, pascal_case
from singletable.generator.source import bracketed, literal
from singletable.keys.values import default_of, typed
from singletable.model.attribute import Attribute, ValueType
from singletable.model.modifiers import moment_of


class Annotations:
    """A writer of annotations and defaults. `aliases` has a definition for each enum."""

    def __init__(self, namespace: Namespace) -> None:
        self._namespace = namespace
        self._names: dict[tuple[str, ValueType], str] = {}
        self.aliases: list[str] = []

    def stored(self, owner: str, name: str, value_type: ValueType) -> str:
        """The type that an instance holds. `owner` and `name` are for naming an enum."""
        if not value_type.listed or not _has_literals(value_type):
            return self.plain(value_type)
        members = [literal(typed(text, value_type)) for text in value_type.listed]
        if len(members) == 1:
            return f"{self._namespace.use('typing.Literal')}[{members[0]}]"
        if (key := (f"{owner}.{name}", value_type)) not in self._names:
            alias = self._names[key] = self._namespace.new(owner + pascal_case(name))
            self.aliases.append(bracketed(f"{alias} = {self._namespace.use('typing.Literal')}[", members, "]"))
        return self._names[key]

    def given(self, owner: str, name: str, value_type: ValueType, is_ttl: bool = False) -> str:
        """The type that an argument takes."""
        if is_ttl and value_type.is_number and not value_type.definition.time:
            return f"{self.plain(value_type)} | {self._namespace.use('datetime.datetime')}"
        return self.compared(value_type) if value_type.definition.has_fraction else self.stored(owner, name, value_type)

    def compared(self, value_type: ValueType) -> str:
        """The type of a bound or an amount, which need not keep the attribute's constraints."""
        if value_type.definition.time == "instant":
            return f"{self.plain(value_type)} | {self._namespace.use('datetime.date')}"
        plain = self.plain(value_type)
        return f"{plain} | {self._namespace.use('float')}" if value_type.definition.has_fraction else plain

    def plain(self, value_type: ValueType) -> str:
        return re.sub(r"[\w.]+", lambda name: self._namespace.use(name[0]), value_type.definition.annotation)

    def default(self, attribute: Attribute) -> str | None:
        """The source of its const or default."""
        value_type = attribute.value_type
        text = value_type.const if default_of(attribute) is None else attribute.default
        if text is None:
            return None
        if not value_type.fits_template:
            return f"{self._namespace.runtime}.fresh({self.plain(value_type)})"
        if time := value_type.definition.time:
            written = moment_of(text, value_type).isoformat() if time == "instant" else text
            return f"{self.plain(value_type)}.fromisoformat({literal(written)})"
        if _has_literals(value_type):
            return literal(typed(text, value_type))
        return f"{self.plain(value_type)}({literal(text)})"


def _has_literals(value_type: ValueType) -> bool:
    return value_type.definition.annotation in ("str", "int", "bool")
