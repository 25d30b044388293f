"""A library's entities in the core's own terms, before a schema refines them."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, TypeVar

from pydantic import BaseModel, ValidationError

from singletable.base.errors import InputError
from singletable.base.findings import Finding, Rule, Severity
from singletable.model.access_pattern import AccessPattern, WrittenKey, WrittenPart
from singletable.model.attribute import Attribute
from singletable.model.declaration import Declaration, SchemaPath
from singletable.model.settings import DeclaredField, DeclaredIndex
from singletable.schema.written_keys import names_in

_Json = TypeVar("_Json", bound=BaseModel)


class Uncertainty(NamedTuple):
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
    uncertainties: tuple[Uncertainty, ...] = ()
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

    library: str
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


class ImportedKey:
    """An imported entity's key in one secondary index, with what the entity's updates can do.

    `key` is the model's own and `pattern` is refined: a `const` refinement makes no attribute vanish for the library.
    Every update has the `given` attributes, and some may set the `changing` ones.
    """

    def __init__(self, declaration: Declaration, model: Model, name: str, key: WrittenKey) -> None:
        self.model, self.name, self.key = model, name, key
        self.entity = declaration.entities[model.name]
        self.pattern = next(each for each in self.entity.patterns if each.name == model.patterns[name].name)
        self._locate = declaration.locate
        attributes = self.entity.attributes
        constant = {name for name, each in attributes.items() if each.value_type.const and not each.optional}
        self.given = {*names_in(model.key), *model.in_every_update}
        self.changing = attributes.keys() - {*names_in(model.key), *model.read_only, *constant}

    def finding(
        self, rule: Rule, message: str, help: str, severity: Severity | None = None, below: SchemaPath = ()
    ) -> Finding:
        at = self._locate(("entities", self.model.name, "patterns", self.name, *below))
        parties = [(self.pattern.name, self.pattern.entity)]
        return rule.finding(message, at=[at], help=help, parties=parties, severity=severity)


def validated(kind: type[_Json], data: Any, what: str) -> _Json:
    try:
        return kind.model_validate(data)
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(str(step) for step in first["loc"])
        problem = "should be an object" if first["type"] in ("model_type", "dict_type") else first["msg"].lower()
        raise InputError(f"{what}: {where}: {problem}" if where else f"{what} {problem}") from None
