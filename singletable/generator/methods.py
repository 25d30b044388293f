"""The methods of a generated module. Each only gives its arguments names and types."""

from collections.abc import Mapping, Sequence

from singletable.client.names import python_names
from singletable.generator.annotations import Annotations
from singletable.generator.classes import EntityClasses
from singletable.generator.naming import KEY_OPTIONS, QUERY_OPTIONS, Namespace
from singletable.generator.source import block, bracketed, docstring, literal, mapping
from singletable.keys.bounds import bounded_slot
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
    """A writer of methods, blocking or asynchronous."""

    def __init__(self, namespace: Namespace, types: Annotations, entities: Mapping[str, EntityClasses]) -> None:
        self._namespace, self._types, self._runtime, self._entities = namespace, types, namespace.runtime, entities

    def of_table(self, own: EntityClasses, is_async: bool) -> list[str]:
        results = {"get": f"{own.name} | None", "update": own.name, "delete": None}
        return [self._keyed(own, verb, result, is_async) for verb, result in results.items()]

    def of_transaction(self, own: EntityClasses) -> list[str]:
        return [self._keyed(own, verb, None, is_async=False) for verb in ("update", "delete", "check")]

    def query(self, method: str, name: str, members: Sequence[AccessPath], usage: Usage, is_async: bool) -> str:
        """The method of a pattern, or of a collection, which takes its first member's attribute names."""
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
        parameters.append(f"**options: {self._namespace.use('typing.Unpack')}[{self._query_options(members)}]")
        arguments = [literal(name), mapping(rows.items(), 3), mapping(spelled.items(), 3), "options"]
        arguments += [str(usage.max_items)] if usage.max_items else []
        result = f"{self._runtime}.{'Async' * is_async}Query[{' | '.join(dict.fromkeys(rows.values()))}]"
        body = [docstring(usage.description, 2), bracketed("return self._query(", arguments, ")", 2)]
        return _method(f"def {method}", parameters, result, "\n".join(filter(None, body)))

    def _attribute(self, own: EntityClasses, access: AccessPath, name: str) -> Attribute:
        """The attribute, even if a migration removes it: it is still in the key that is being read."""
        slots = (slot for slot in access.key.slots if slot.name == name)
        return own.entity.attributes.get(name) or Attribute(name, next(slots).value_type, None)

    def _query_options(self, members: Sequence[AccessPath]) -> str:
        found = [bounded_slot(one, self._entities[one.pattern.entity].entity) for one in members]
        slots = [one.slot for one in found if one]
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

    def _keyed(self, own: EntityClasses, verb: str, result: str | None, is_async: bool) -> str:
        """A method that takes the attributes of the table key, and passes them on with its options."""
        spelled, optional = python_names(own.entity.key.names, KEY_OPTIONS), optional_names(own.entity.key)
        parameters = [f"{spelled[name]}: {own.key_argument(name)}{' = None' * (name in optional)}" for name in spelled]
        options = self._keyed_options(own, verb)
        parameters += [f"{name}: {annotation}" for name, annotation in options.items()]
        arguments = [mapping(spelled.items(), 3), *options]
        callee, arguments = ("_get", arguments) if verb == "get" else ("_write", [literal(verb), *arguments])
        call = bracketed(f"{'return ' * bool(result)}{'await ' * is_async}self.{callee}(", arguments, ")", 2)
        body = f'"""{_DOCSTRINGS[verb]}"""\n{call}'
        return _method(f"{'async ' * is_async}def {verb}", parameters, result or "None", body)

    def _keyed_options(self, own: EntityClasses, verb: str) -> dict[str, str]:
        """Each option's annotation and default."""
        if verb == "get":
            return {"consistent": f"{self._namespace.use('bool')} = False"}
        changes = {
            "set": f"{own.set} | None = None",
            "add": f"{own.add} | None = None",
            "remove": f"{self._namespace.use('collections.abc.Iterable')}[{own.removable}] = ()",
        }
        return (changes if verb == "update" else {}) | {"expect": f"{own.expect} | None = None"}


def _method(head: str, parameters: list[str], result: str, body: str) -> str:
    star = [] if parameters[0].startswith("**") else ["*"]
    return block(bracketed(f"{head}(", ["self", *star, *parameters], f") -> {result}:", 1), body)
