"""Looks up the attributes that an entity's keys and patterns name, and reports those that it lacks."""

from collections.abc import Collection, Sequence

from singletable.model.attribute import Attribute
from singletable.model.declaration import SchemaPath
from singletable.model.settings import Settings
from singletable.schema.errors import ErrorCollector, quoted
from singletable.schema.scalars import as_tuple


class SymbolTable:
    """An entity's attributes by name. One with an error is only in `names`, and no use of it is reported."""

    def __init__(self, entity: str, names: Collection[str], settings: Settings, errors: ErrorCollector) -> None:
        self.entity = entity
        self.path: SchemaPath = ("entities", entity)
        self.names = names
        self.attributes: dict[str, Attribute] = {}
        self.settings = settings
        self.errors = errors

    def declares(self, name: str) -> bool:
        return name in self.names

    def path_of(self, name: str) -> SchemaPath:
        return (*self.path, "attributes", name)

    def report(self, name: str, problem: str, help: str | None = None, at: SchemaPath | None = None) -> None:
        """Adds an error that starts with the attribute's name. By default it points at the attribute."""
        self.errors.add(at or self.path_of(name), f"{self.entity}.{name} {problem}", help)

    def find(self, name: str, at: SchemaPath, *, in_name: bool = False) -> Attribute | None:
        """The attribute, or None once the reason has been reported."""
        attribute = self.attributes.get(name)
        if attribute is None and not self.errors.touches_invalid(self.path_of(name)):
            base = self.attributes.get(name.partition(".")[0])
            if base and base.value_type.kind == "map":
                help: str | None = f"declare that member's type as an attribute, such as `{name}: string`"
            else:
                help = self.errors.suggest(name, self.names)
            self.errors.add(at, f"{self.entity} has no attribute {quoted(name)}", help, in_name=in_name)
        return attribute

    def find_all(self, names: Sequence[str], at: SchemaPath) -> list[Attribute]:
        found = [self.find(name, (*at, position)) for position, name in enumerate(names)]
        return [attribute for attribute in found if attribute]

    def sorted_names(self, given: str | Sequence[str], at: SchemaPath) -> tuple[str, ...]:
        """Those that are attributes, each once. The others are reported."""
        return tuple(sorted({found.name for found in self.find_all(as_tuple(given), at)})) if given else ()
