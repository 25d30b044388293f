"""The names in a generated module: those that come from the schema, and its own, which keep clear of them."""

import re
from collections.abc import Collection

from singletable import client
from singletable.client.names import member_names, python_names
from singletable.generator.source import from_import
from singletable.model.layout import AccessPath, Layout

ERRORS = sorted(name for name in client.__all__ if name.endswith("Error"))
EXPORTS = ("Client", "AsyncClient", *ERRORS)
KEY_OPTIONS = ("self", "set", "add", "remove", "expect", "consistent")
QUERY_OPTIONS = ("self", "options", *client.TextRange.__annotations__)
_INHERITED = ("_begin", "_add", "_decode", "_end", "_entity", "_pending", "_query", "_schema", "_session")


class Names:
    """The names that come from a layout. An entity that was removed, or a pattern that is not ready, has none."""

    def __init__(self, layout: Layout) -> None:
        self.entities = {name: entity for name, entity in layout.entities.items() if not entity.removed}
        self.classes = python_names(self.entities, (*EXPORTS, "annotations", "self", "options"))
        self.tables = python_names(self.entities, ("collections", "transaction", "decode", *_INHERITED), _snake_case)
        self.members = {name: member_names(entity) for name, entity in self.entities.items()}
        self.paths = {name: list[AccessPath]() for name in self.entities}
        for access in layout.access_paths.values():
            if access.ready and access.pattern.entity in self.entities:
                self.paths[access.pattern.entity].append(access)
        self.collections = {
            name: ready
            for name, members in layout.collections().items()
            if (ready := [access for access in members if access in self.paths.get(access.pattern.entity, ())])
        }
        taken = {*_INHERITED, *self.classes.values()}
        self.methods = {
            name: python_names([access.pattern.short_name for access in paths], taken)
            for name, paths in self.paths.items()
        }
        self.collection_methods = python_names(self.collections, taken)

    def every(self) -> set[str]:
        groups = [self.classes, self.tables, self.collection_methods, *self.members.values(), *self.methods.values()]
        groups += [python_names(entity.attributes) for entity in self.entities.values()]
        return {name for group in groups for name in group.values()}.union(EXPORTS)


class Namespace:
    """A module's imports and its own names. `taken` has every name that the schema gave it, at any level."""

    def __init__(self, taken: Collection[str]) -> None:
        self._shadowed, self._taken = frozenset(taken), set(taken)
        self._imported: dict[str, set[str]] = {}
        self._aliases: dict[str, str] = {}
        self.runtime = self.new("_client")
        """What the module calls `singletable.client`."""

    def new(self, name: str) -> str:
        while name in self._taken:
            name += "_"
        self._taken.add(name)
        return name

    def alias(self, module: str) -> str:
        if module not in self._aliases:
            self._aliases[module] = self.new("_" + module.rpartition(".")[2].lstrip("_"))
        return self._aliases[module]

    def use(self, qualified: str) -> str:
        """A name of the standard library, such as "datetime.date" or "str", as the module can spell it."""
        module, _, name = qualified.rpartition(".")
        if name in self._shadowed:
            return f"{self.alias(module or 'builtins')}.{name}"
        if module:
            self._imported.setdefault(module, set()).add(name)
        return name

    def imports(self, own: Collection[str]) -> tuple[list[str], list[str]]:
        """The lines for the standard library, and those for the application's `own` modules."""
        whole = {module: f"import {module} as {alias}" for module, alias in sorted(self._aliases.items())}
        named = [from_import(module, names) for module, names in sorted(self._imported.items())]
        standard = [line for module, line in whole.items() if module not in own]
        return standard + named, [line for module, line in whole.items() if module in own]


def pascal_case(name: str) -> str:
    return "".join(word[:1].upper() + word[1:] for word in name.split("_"))


def _snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", name).lower()
