"""A table as some source shows it, with an account of what the source leaves open."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from singletable.base.errors import InputError
from singletable.base.findings import Location
from singletable.model.attribute import KeyType
from singletable.model.revision import STEP_TAG
from singletable.model.table import Index, KeyField, Projection, Table

CFN_TABLE = "AWS::DynamoDB::Table"
CFN_GLOBAL_TABLE = "AWS::DynamoDB::GlobalTable"

TablePart = Literal[
    "existence", "key", "GSIs", "LSIs", "index key", "projection", "TTL", "step", "recovery", "retention", "features"
]
KEYS_AND_INDEXES: tuple[TablePart, ...] = ("key", "GSIs", "LSIs", "index key", "projection")


@dataclass(frozen=True, slots=True)
class Unresolved:
    """A part that the source has, but whose value cannot be told. With `malformed`, no deployment could tell it."""

    part: TablePart
    reason: str
    at: Location
    index: str | None = None
    help: str | None = None
    malformed: bool = False

    def __str__(self) -> str:
        subjects = {
            "existence": "whether the table is created",
            "GSIs": "which GSIs the table has",
            "LSIs": "which LSIs the table has",
            "index key": f"the key of {self.index}",
            "projection": f"the projection of {self.index}",
            "step": "the table's migration step",
            "recovery": "whether the table has point-in-time recovery",
            "retention": "whether the table is retained",
            "features": "whether the table keeps its stream, recovery, protection and replicas",
        }
        subject = subjects.get(self.part, f"the table's {self.part}")
        return f"cannot tell {subject}: {self.reason}"


class Defect(NamedTuple):
    """Something in a definition that DynamoDB would refuse. `reason` is a whole clause."""

    reason: str
    at: Location
    help: str | None = None


class Loss(NamedTuple):
    """Something deployed that a Terraform plan or a Pulumi preview takes away. `action` reads after "would".

    `subject` is the GSI's or the feature's name, or that of another table which may be this one's predecessor.
    """

    kind: Literal["table", "other table", "rebuilt index", "dropped index", "feature", "TTL"]
    action: str
    at: Location
    subject: str | None = None


class ObservedField(NamedTuple):
    """A key attribute. `type` is None where it is unresolved."""

    name: str
    type: KeyType | None

    def __str__(self) -> str:
        return f"{self.name} ({self.type})" if self.type else self.name


class ObservedKey(NamedTuple):
    """The key schema of a table or an index."""

    partition: tuple[ObservedField, ...]
    sort: tuple[ObservedField, ...]

    @staticmethod
    def of(keyed: Table | Index) -> "ObservedKey":
        fields = tuple(ObservedField(key_field.name, key_field.type) for key_field in keyed.key_fields)
        split = len(keyed.partition) if isinstance(keyed, Index) else 1
        return ObservedKey(fields[:split], fields[split:])

    @property
    def fields(self) -> tuple[ObservedField, ...]:
        return self.partition + self.sort

    @property
    def names(self) -> tuple[tuple[str, ...], ...]:
        return tuple(tuple(one.name for one in part) for part in self)

    def differs(self, other: "ObservedKey") -> bool:
        """For certain: in names, in their order, or in a type that both know."""
        return self.names != other.names or bool(self.retyped(other))

    def retyped(self, other: "ObservedKey") -> list[str]:
        """The fields that both have, with different types."""
        theirs = {one.name: one.type for one in other.fields}
        return [one.name for one in self.fields if one.type and theirs.get(one.name) not in (None, one.type)]

    def __str__(self) -> str:
        return " / ".join(" + ".join(map(str, part)) for part in self if part)


@dataclass(frozen=True, slots=True)
class ObservedIndex:
    """An index as a source shows it. `key` and `projection` are None where unresolved.

    `state` is DynamoDB's IndexStatus, or BACKFILLING. It is None unless the source is a table's description.
    """

    name: str
    local: bool
    key: ObservedKey | None
    projection: Projection | None
    at: Location
    key_at: Location
    projection_at: Location
    state: str | None = None

    @property
    def kind(self) -> str:
        return "LSI" if self.local else "GSI"

    @property
    def ready(self) -> bool:
        return self.state in (None, "ACTIVE")


@dataclass(frozen=True, slots=True)
class ObservedTable:
    """A table as a source shows it. `label` tells it from the source's others, and `names` also select it.

    `name` is the table's own, where known. `resource_type` is the type that deploys it. `indexes` is sorted by name.
    `ttl` counts only with `shows_ttl`. `tags`, `recovery` and `retained` are None where the source does not show them
    or they are unresolved; a tag with an unresolved value is left out. `assumed` holds the parameters whose defaults
    were taken.

    `deployed` is whether the source shows a table that exists, and not a definition. Only a definition has `defects`,
    and `ttl_disabled`: the attribute whose TTL it turns off, which is empty where it leaves TTL out.

    In a Terraform plan or a Pulumi preview, `before` is the table as it is deployed now. One that is `leaving` is
    deleted or forgotten, and is shown as it was.
    """

    label: str
    at: Location
    key: ObservedKey | None
    key_at: Location
    indexes: tuple[ObservedIndex, ...] = ()
    name: str | None = None
    names: tuple[str, ...] = ()
    resource_type: str | None = None
    ttl: str | None = None
    shows_ttl: bool = False
    ttl_at: Location | None = None
    tags: Mapping[str, str] | None = None
    recovery: bool | None = None
    retained: bool | None = None
    unresolved: tuple[Unresolved, ...] = ()
    assumed: Mapping[str, str] = field(default_factory=dict)
    deployed: bool = False
    defects: tuple[Defect, ...] = ()
    omissions: tuple[Defect, ...] = ()
    """What a template must state to be deployed, but that an excerpt of one may leave out."""
    ttl_disabled: str | None = None
    before: "ObservedTable | None" = None
    losses: tuple[Loss, ...] = ()
    leaving: Literal["deleted", "forgotten"] | None = None

    @property
    def table(self) -> Table:
        """Raises InputError where keys, indexes or projections are unresolved. An unknown TTL is None."""
        for unknown in self.unresolved_in(*KEYS_AND_INDEXES):
            raise InputError("; ".join(filter(None, (f"{unknown.at}: {unknown}", unknown.help))))
        assert self.key
        indexes = tuple(
            Index(index.name, _typed(index.key.partition), _typed(index.key.sort), index.projection, index.local)
            for index in self.indexes
            if index.key and index.projection and index.state != "DELETING"
        )
        partition, *sort = _typed(self.key.fields)
        return Table(partition, sort[0] if sort else None, indexes, self.ttl)

    @property
    def step(self) -> int | None:
        """The migration step that is deployed, where the source shows tags."""
        return None if self.tags is None else int(self.tags.get(STEP_TAG, 0))

    def index_named(self, name: str) -> ObservedIndex | None:
        return next((index for index in self.indexes if index.name == name), None)

    def unresolved_in(self, *parts: TablePart) -> list[Unresolved]:
        return [unknown for unknown in self.unresolved if unknown.part in parts]


def _typed(fields: Sequence[ObservedField]) -> tuple[KeyField, ...]:
    return tuple(KeyField(one.name, one.type) for one in fields if one.type)
