"""The methods of a generated module. Each only gives its arguments names and types."""

from collections.abc import Mapping, Sequence

from singletable.client.names import python_names
from singletable.client.patterns import bounded_slot
from singletable.generator.annotations import Annotations
from singletable.generator.classes import EntityClasses
from singletable.generator.naming import KEY_OPTIONS, QUERY_OPTIONS
from singletable.generator.source import Scope, block, bracketed, docstring, literal, mapping
from singletable.model.attribute import Attribute
from singletable.model.declaration import Usage
from singletable.model.key_condition import bucketed, optional_names
from singletable.model.layout import AccessPath

_DOCSTRINGS = {
    "get": "The item with this key, or None.",
    "update": "Changes an item and its keys, if it exists and has the values in `expect`.",
    "delete": "Deletes the item, if there is one. With `expect`, it must exist and have those values.",
    "check": "Fails the transaction unless the item exists and has the values in `expect`.",
}


class Methods:
    """A speller of methods, blocking or asynchronous."""

    def __init__(self, scope: Scope, types: Annotations, runtime: str, entities: Mapping[str, EntityClasses]) -> None:
        self._scope, self._types, self._runtime, self._entities = scope, types, runtime, entities

    def of_table(self, own: EntityClasses, is_async: bool) -> list[str]:
        keys, key = self._key(own)
        define, wait = ("async def", "await ") if is_async else ("def", "")
        consistent = f"consistent: {self._scope.use('bool')} = False"
        get = bracketed(f"return {wait}self._get(", [key, "consistent"], ")", 2)
        return [
            _method(f"{define} get", [*keys, consistent], f"{own.name} | None", _documented("get", get)),
            self._update(own, define, f"return {wait}", own.name),
            self._conditional(own, "delete", define, wait),
        ]

    def of_transaction(self, own: EntityClasses) -> list[str]:
        return [
            self._update(own, "def", "", "None"),
            *(self._conditional(own, verb, "def", "") for verb in ("delete", "check")),
        ]

    def query(self, method: str, name: str, members: Sequence[AccessPath], usage: Usage, is_async: bool) -> str:
        """Of a pattern, or of a collection, which is asked in its first member's names."""
        first = members[0]
        own, pattern = self._entities[first.pattern.entity], first.pattern
        rows = {one.pattern.entity: self._entities[one.pattern.entity].row(one) for one in members}
        filters = [name for name in pattern.filter if all(name in one.pattern.filter for one in members)]
        attributes = {name: self._attribute(own, first, name) for name in dict.fromkeys([*pattern.by, *filters])}
        # A collection's other members may still need the value that is a const of its first.
        needed = {name: one for name, one in attributes.items() if one.value_type.const is None or len(members) > 1}
        spelled = python_names(needed, {*QUERY_OPTIONS, *rows.values()})
        parameters = []
        for attribute in needed.values():
            annotation = own.argument(attribute)
            if attribute.name in bucketed(first.key, pattern.by):
                annotation = self._types.compared(attribute.value_type)
            if attribute.name not in pattern.by:
                annotation += f" | {self._runtime}.Comparison[{annotation}] = {self._runtime}.ANY"
            elif attribute.name in optional_names(first.key):
                annotation += " | None"
            elif (const := attribute.value_type.const) is not None:
                annotation += f" = {self._types.default(attribute) or literal(const)}"
            parameters.append(f"{spelled[attribute.name]}: {annotation}")
        parameters.append(f"**options: {self._scope.use('typing.Unpack')}[{self._options(members)}]")
        arguments = [literal(name), mapping(rows.items(), 3), mapping(spelled.items(), 3), "options"]
        arguments += [str(usage.max_items)] if usage.max_items else []
        result = f"{self._runtime}.{'Async' * is_async}Query[{' | '.join(dict.fromkeys(rows.values()))}]"
        body = [docstring(usage.description, 2), bracketed("return self._query(", arguments, ")", 2)]
        return _method(f"def {method}", parameters, result, "\n".join(filter(None, body)))

    def _attribute(self, own: EntityClasses, access: AccessPath, name: str) -> Attribute:
        """One that a migration removes is still in the key that is being read."""
        slots = (slot for template in access.key.templates for slot in template.slots if slot.name == name)
        return own.entity.attributes.get(name) or Attribute(name, next(slots).value_type, None)

    def _options(self, members: Sequence[AccessPath]) -> str:
        found = [bounded_slot(one, self._entities[one.pattern.entity].entity) for one in members]
        slots = [one[0] for one in found if one]
        if len(slots) < len(members):
            return f"{self._runtime}.Options"
        value_type, own = slots[0].value_type, self._entities[members[0].pattern.entity]
        attribute = own.entity.attributes.get(slots[0].name)
        is_number = value_type.is_number and not value_type.definition.time
        bound = (
            own.argument(attribute._replace(value_type=value_type._replace(enum=None)))
            if attribute and is_number
            else self._types.compared(value_type)
        )
        return f"{self._runtime}.{'Text' * (value_type.stored_type in ('S', 'B'))}Range[{bound}]"

    def _key(self, own: EntityClasses) -> tuple[list[str], str]:
        spelled = python_names(own.entity.key.names, KEY_OPTIONS)
        optional = optional_names(own.entity.key)
        parameters = [f"{spelled[name]}: {own.key_argument(name)}{' = None' * (name in optional)}" for name in spelled]
        return parameters, mapping(spelled.items(), 3)

    def _update(self, own: EntityClasses, define: str, start: str, result: str) -> str:
        keys, key = self._key(own)
        options = [
            f"set: {own.set} | None = None",
            f"add: {own.add} | None = None",
            f"remove: {self._scope.use('collections.abc.Iterable')}[{own.removable}] = ()",
            f"expect: {own.expect} | None = None",
        ]
        call = bracketed(f"{start}self._write(", ['"update"', key, "set", "add", "remove", "expect"], ")", 2)
        return _method(f"{define} update", keys + options, result, _documented("update", call))

    def _conditional(self, own: EntityClasses, verb: str, define: str, wait: str) -> str:
        keys, key = self._key(own)
        call = bracketed(f"{wait}self._write(", [literal(verb), key, "expect"], ")", 2)
        parameters = [*keys, f"expect: {own.expect} | None = None"]
        return _method(f"{define} {verb}", parameters, "None", _documented(verb, call))


def _documented(verb: str, call: str) -> str:
    return f'"""{_DOCSTRINGS[verb]}"""\n{call}'


def _method(head: str, parameters: list[str], result: str, body: str) -> str:
    star = [] if parameters[0].startswith("**") else ["*"]
    return block(bracketed(f"{head}(", ["self", *star, *parameters], f") -> {result}:", 1), body)
