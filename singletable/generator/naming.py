"""What the generated module calls a schema's entities, patterns, collections and arguments."""

from singletable.client.names import member_names, python_names
from singletable.generator.annotations import snake_case
from singletable.model.layout import AccessPath, Layout

ERRORS = (
    "AlreadyExistsError",
    "ConditionError",
    "ConflictError",
    "DecodeError",
    "Error",
    "MaxItemsError",
    "NotFoundError",
    "UniqueError",
    "UnknownOutcomeError",
    "VersionError",
)
EXPORTS = ("Client", "AsyncClient", *ERRORS)
KEY_OPTIONS = ("self", "set", "add", "remove", "expect", "consistent")
QUERY_OPTIONS = (
    "self",
    "options",
    "start",
    "end",
    "after",
    "before",
    "prefix",
    "descending",
    "consistent",
    "cursor",
    "max_items",
)
_INHERITED = ("_begin", "_add", "_decode", "_end", "_entity", "_pending", "_query", "_schema", "_session")


class Names:
    """The names that come from a layout. An entity that was removed, or a pattern that is not ready, has none."""

    def __init__(self, layout: Layout) -> None:
        self.entities = {name: entity for name, entity in layout.entities.items() if not entity.removed}
        self.classes = python_names(self.entities, (*EXPORTS, "annotations", "self", "options"))
        self.tables = python_names(self.entities, ("collections", "transaction", "decode", *_INHERITED), snake_case)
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
