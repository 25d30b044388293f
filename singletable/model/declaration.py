"""The planner's input, and what only the cost estimates and the rules read of a schema."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from singletable.base.findings import Finding, Location
from singletable.model.access_pattern import AccessPattern, WrittenKey
from singletable.model.attribute import Attribute
from singletable.model.limits import DEFAULT_GLOBAL_INDEXES
from singletable.model.settings import Settings

SchemaPath = tuple[str | int, ...]
"""A place in the schema document: ("entities", "Order", "patterns", "recent", "key", "sort")."""


@dataclass(frozen=True, slots=True)
class Update:
    """One kind of update in a workload: the attributes that it changes, and its count a month."""

    attributes: tuple[str, ...]
    count: float


class Workload(NamedTuple):
    """An entity's load, in bytes and counts a month (`peak_writes`: a second). None where the schema is silent."""

    items: float | None = None
    item_size: float | None = None
    creates: float | None = None
    deletes: float | None = None
    updates: tuple[Update, ...] = ()
    peak_writes: float | None = None


class Usage(NamedTuple):
    """A pattern's description and traffic. They change no key, so the lock leaves them out."""

    description: str | None = None
    max_items: int | None = None
    reads: float | None = None
    page: float | None = None
    share: float | None = None


@dataclass(frozen=True, slots=True)
class DeclaredEntity:
    """An entity as the schema declares it.

    `attributes` and `patterns` are sorted by name. `usage` has an entry for each pattern, by qualified name.

    `generated` names the attributes whose values a library makes up, such as random ids.
    `unique` has the attributes of each unique value, sorted by its name. `model` is the application's own class for the
    entity, as the generated module imports it: "package.module:Order".
    """

    name: str
    attributes: Mapping[str, Attribute]
    key: WrittenKey
    patterns: tuple[AccessPattern, ...] = ()
    owner: str | None = None
    usage: Mapping[str, Usage] = field(default_factory=dict)
    sizes: Mapping[str, float] = field(default_factory=dict)
    workload: Workload | None = None
    generated: frozenset[str] = frozenset()
    version: str | None = None
    unique: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    model: str | None = None


class Waiver(NamedTuple):
    """An accepted finding: its rule, where it applies, and why."""

    rule: str
    at: tuple[str, ...]
    reason: str


@dataclass(frozen=True, slots=True)
class Declaration:
    """A valid schema, with every default filled in and every template bound.

    `entities` is sorted by name; `waivers` keeps the schema's order.

    `locate` gives the file and line of a path, or of its nearest ancestor that the schema spells out.
    `findings` are those that an importer made while reading a library's models.
    """

    name: str
    settings: Settings
    entities: Mapping[str, DeclaredEntity]
    locate: Callable[[SchemaPath], Location]
    waivers: tuple[Waiver, ...] = ()
    max_indexes: int = DEFAULT_GLOBAL_INDEXES
    index_charge: float = 5.0
    findings: tuple[Finding, ...] = ()

    @property
    def patterns(self) -> list[AccessPattern]:
        return [pattern for entity in self.entities.values() for pattern in entity.patterns]


def pattern_path(pattern: AccessPattern) -> SchemaPath:
    return ("entities", pattern.entity, "patterns", pattern.short_name)
