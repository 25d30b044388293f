"""A library's entities in the core's own terms, before a schema refines them."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, TypeVar

from pydantic import BaseModel, ValidationError

from singletable.base.errors import InputError
from singletable.model.access_pattern import AccessPattern, DeclaredField, DeclaredIndex, WrittenKey, WrittenPart
from singletable.model.attribute import Attribute, ValueType
from singletable.model.declaration import SchemaPath

Library = Literal["electrodb", "onetable"]
TITLES: Mapping[Library, str] = {"electrodb": "ElectroDB", "onetable": "OneTable"}

_Shape = TypeVar("_Shape", bound=BaseModel)


class Doubt(NamedTuple):
    """Something about an attribute or a pattern, named by `subject`, that the models do not show.

    With `settled_by_type`, a refinement that states the attribute's type answers it.
    """

    kind: Literal["attributes", "patterns"]
    subject: str
    message: str
    help: str
    settled_by_type: bool = False


@dataclass(frozen=True, slots=True)
class Model:
    """One entity. `patterns` are by their short names.

    `markers` are the attributes by which the library knows its own items, and must find in a projection.
    `carriers` maps an attribute that is not stored by itself to the one that holds it.
    `places` maps paths below the entity, as a schema would spell them, to paths in the models' file.
    `read_only` are the attributes that no update changes, and `in_every_update` those that the library adds to each.
    `condition_reads` has, by pattern, the attributes that its index's callback was seen to read.
    `templated_sorts` are the patterns whose sort key is a template. `generated` attributes get a computed id.
    """

    name: str
    attributes: Mapping[str, Attribute]
    key: WrittenKey
    patterns: Mapping[str, AccessPattern]
    places: Mapping[SchemaPath, SchemaPath]
    markers: tuple[str, ...] = ()
    carriers: Mapping[str, str] = field(default_factory=dict)
    doubts: tuple[Doubt, ...] = ()
    read_only: frozenset[str] = frozenset()
    in_every_update: frozenset[str] = frozenset()
    generated: frozenset[str] = frozenset()
    templated_sorts: frozenset[str] = frozenset()
    condition_reads: Mapping[str, list[str]] = field(default_factory=dict)

    @property
    def sort_field(self) -> str | None:
        return self.key.sort.field if self.key.sort else None

    @property
    def parts(self) -> list[WrittenPart]:
        keys = [self.key, *(pattern.key for pattern in self.patterns.values() if pattern.key)]
        return [part for key in keys for part in key.parts]


@dataclass(frozen=True, slots=True)
class Models:
    """One table's entities. `indexes` are those that a pin alone would not describe.

    `shows_callbacks` is False for JSON from which functions may have been dropped.
    `sort_key` is the one that most entities have. `unread` are the files with an entity that was never made.
    """

    library: Library
    entities: Mapping[str, Model]
    partition_key: DeclaredField
    sort_key: DeclaredField | None
    indexes: tuple[DeclaredIndex, ...] = ()
    shows_callbacks: bool = False
    separator: str | None = None
    unread: tuple[str, ...] = ()

    @property
    def delimiter(self) -> str:
        """The library's `separator` or `#`, unless no key has one and some use another."""
        parts = (part for model in self.entities.values() for part in model.parts)
        used = Counter(char for part in parts for text in part.template.parts if isinstance(text, str) for char in text)
        stated = self.separator if self.separator and used[self.separator] else "#"
        return stated if used[stated] else max("#:|/", key=used.__getitem__)


def enum_domain(values: Iterable[object]) -> ValueType:
    listed = list(values)
    texts = tuple(sorted({javascript_text(value) for value in listed}))
    numeric = all(isinstance(value, int | float) and not isinstance(value, bool) for value in listed)
    return ValueType("number" if numeric else "string", enum=texts) if texts else ValueType("string")


def javascript_text(value: object) -> str:
    """`String(value)`, for what JSON can hold in a key."""
    if isinstance(value, bool):
        return str(value).lower()
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)


def validated(shape: type[_Shape], data: Any, what: str) -> _Shape:
    try:
        return shape.model_validate(data)
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(str(step) for step in first["loc"])
        problem = "should be an object" if first["type"] in ("model_type", "dict_type") else first["msg"].lower()
        raise InputError(f"{what}: {where}: {problem}" if where else f"{what} {problem}") from None
