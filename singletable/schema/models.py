"""The schema as its author writes it: the Python API, the shape of a file and the source of the JSON Schema."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import BeforeValidator, Field, PrivateAttr

from singletable.model.attribute import Case
from singletable.model.limits import DEFAULT_GLOBAL_INDEXES
from singletable.schema import limits
from singletable.schema.base_model import SchemaModel, locate_in
from singletable.schema.errors import ErrorCollector
from singletable.schema.scalars import (
    Amount,
    Count,
    Default,
    FieldName,
    MayBeBlank,
    ModelClass,
    Name,
    Names,
    Quota,
    Shards,
    Share,
    TemplateText,
    Text,
    TypeName,
    Value,
    Width,
)

IGNORED_SECTIONS = r"^(\$schema$|x-)"
"""At the top of a file: editors read `$schema`, and `x-` sections hold YAML anchors."""

Plain = Mapping[str, Any]
"""Stands for any nested part. Fields are typed as they are read, so a part that nests others spells out `__init__`."""


class Attribute(SchemaModel):
    """An attribute's type and constraints: the proofs rely on them and the key builder enforces them."""

    type: TypeName | None = None
    """With `enum`, `const` or `pattern`, the default is `string`."""
    optional: bool = False
    """Some items lack it."""
    default: Default | None = None
    """What a required attribute takes where it is not given. A backfill writes it to the items that lack it."""
    enum: Sequence[Value] | None = None
    """The only values that it takes."""
    const: Value | None = None
    """Its one value, written on every item: a type marker."""
    pattern: Text | None = None
    """A regular expression that the whole value matches."""
    max_length: Count | None = None
    """In characters."""
    width: Width | None = None
    """Makes an integer non-negative, and pads it with zeros to this many digits inside keys."""
    case: Case | None = None
    """Folds the value inside keys."""
    format: Literal["millis", "seconds", "micros", "isoformat", "pynamodb", "epoch", "epoch_millis"] | None = None
    """How a timestamp is stored. The default is `millis`: 2025-01-10T12:00:00.000Z. The epochs are numbers."""
    size: Amount | None = None
    """Average bytes, for the cost model."""
    field: FieldName | None = ""
    """The stored name, where it differs. Null for a value that lives only inside keys."""


def stated_fields(attribute: str | Attribute) -> dict[str, Any]:
    """What the schema says of an attribute, without the defaults."""
    return {"type": attribute} if isinstance(attribute, str) else attribute.model_dump(exclude_unset=True)


class KeyPart(SchemaModel):
    """A partition or sort key that needs more than a template."""

    template: TemplateText
    """Literal text with `{attribute}`, `{attribute?}` or `{attribute:modifier}`. Quote it in YAML."""
    case: Case | None = None
    """Folds the whole key."""
    field: Name | None = None
    """The field that stores it, where the index does not decide."""


class Key(SchemaModel):
    """Key templates. A part whose field the entity writes already, as an LSI's partition, is left out."""

    partition: TemplateText | KeyPart | None = None
    """Such as "CUSTOMER#{customer_id}". Quote it in YAML."""
    sort: TemplateText | KeyPart | None = None
    """Such as "ORDER#{order_id}". Quote it in YAML."""

    if TYPE_CHECKING:

        def __init__(
            self, *, partition: str | KeyPart | Plain | None = ..., sort: str | KeyPart | Plain | None = ...
        ) -> None: ...


class Exists(SchemaModel):
    """A `when` clause on whether an item has the attribute."""

    exists: bool
    """False asks for the items that lack it."""


class Pattern(SchemaModel):
    """An access pattern, which one Query serves."""

    description: Text | None = None
    """Who uses it and why."""
    by: Names | None = None
    """Attributes given by equality. The default is the partition attributes of `key`, else none."""
    order: Names = ()
    """Attributes that results are sorted by. The first may be given a range or a prefix."""
    returns: Names = "all"
    """`all`, `keys`, or the attributes that the caller reads."""
    when: Mapping[Name, Value | Sequence[Value] | Exists] = Field(default_factory=dict)
    """Makes it sparse: `{status: [open, held], deleted_at: {exists: false}}`. With `index: table` it is a filter."""
    filter: Names = ()
    """Attributes filtered after the read."""
    max_items: Count | None = None
    """How many items a filtered read touches at most."""
    key: Key | None = None
    """Templates written by hand, which the planner never alters."""
    index: Name | None = None
    """Pins it to a named index, or to `table`."""
    collection: Names = ()
    """Patterns that share a collection share a partition on purpose, and its name is a query for them all."""
    shards: Shards = 1
    """Spreads a derived partition over this many."""
    dedicated: bool = False
    """It shares no key and no GSI."""
    query: bool = True
    """False states a key that is only scanned, or read only through its collection."""
    tenant: bool = True
    """False says that it is across tenants on purpose."""
    reads: Amount | None = None
    """Queries a month."""
    page: Amount | None = None
    """Items that one query reads."""
    share: Share | None = None
    """The share of the entity's items that a sparse key holds, from 0 to 1."""

    if TYPE_CHECKING:

        def __init__(
            self,
            *,
            description: str | None = ...,
            by: Names | None = ...,
            order: Names = ...,
            returns: Names = ...,
            when: Mapping[str, Value | Sequence[Value] | Exists | Plain] = ...,
            filter: Names = ...,
            max_items: int | None = ...,
            key: Key | Plain | None = ...,
            index: str | None = ...,
            collection: Names = ...,
            shards: int = ...,
            dedicated: bool = ...,
            query: bool = ...,
            tenant: bool = ...,
            reads: float | None = ...,
            page: float | None = ...,
            share: float | None = ...,
        ) -> None: ...


class Update(SchemaModel):
    """One kind of update in a workload: the attributes that it changes, and how many there are a month."""

    attributes: Names
    """The attributes that it changes."""
    count: Amount
    """Updates a month."""


class Workload(SchemaModel):
    """What an entity stores and how often it is written, for the cost model."""

    items: Amount | None = None
    """Items stored."""
    item_size: Amount | None = None
    """Average bytes."""
    creates: Amount | None = None
    """Items created a month."""
    deletes: Amount | None = None
    """Items deleted a month."""
    updates: Sequence[Update] = ()
    """Each kind of update, with the attributes that it changes."""
    peak_writes: Amount | None = None
    """Writes a second at the peak."""


class Entity(SchemaModel):
    """One kind of item. In a schema with `source`, it only refines the entity that the library defines."""

    model: ModelClass | None = None
    """The class that has its attributes: path/to/models.py:Order or package.module:Order."""
    attributes: MayBeBlank[Mapping[Name, TypeName | Attribute]] = Field(default_factory=dict)
    """Each is `TYPE`, `optional TYPE` or a mapping. With `model`, they only refine the class's."""
    key: Key | None = None
    """The table key."""
    patterns: MayBeBlank[Mapping[Name, Pattern]] = Field(default_factory=dict)
    """Its access patterns."""
    version: Name | None = None
    """An integer attribute that the client sets on every write, for optimistic locking."""
    unique: MayBeBlank[Mapping[Name, Names]] = Field(default_factory=dict)
    """Attributes that no two items may share, by a name. Entities that use one name share one namespace."""
    owner: Name | None = None
    """Entities with different owners share no GSI."""
    tenant: bool = True
    """False says that it is across tenants on purpose, with its patterns and unique values."""
    workload: Workload | None = None
    """Sizes and rates, for the cost model."""

    if TYPE_CHECKING:

        def __init__(
            self,
            *,
            model: str | type | None = ...,
            attributes: Mapping[str, str | Attribute | Plain] = ...,
            key: Key | Plain | None = ...,
            patterns: Mapping[str, Pattern | Plain] = ...,
            version: str | None = ...,
            unique: Mapping[str, Names] = ...,
            owner: str | None = ...,
            tenant: bool = ...,
            workload: Workload | Plain | None = ...,
        ) -> None: ...


class KeyField(SchemaModel):
    """A key's stored field, with its type."""

    field: Name
    """Its stored name."""
    type: Literal["S", "N", "B", "string", "number", "binary"] | None = None
    """The entities decide it when it is left out."""


class Index(SchemaModel):
    """An index that exists already, or that the team shapes itself."""

    partition_key: Name | KeyField | Sequence[Name | KeyField] | None = None
    """A field, or several for a multi-attribute GSI. The default is NAMEpk, or the table's for an LSI."""
    sort_key: FieldName | KeyField | Sequence[Name | KeyField] | None = ""
    """The default is NAMEsk, or none for a GSI that names its `partition_key`."""
    projection: Names | None = None
    """`all`, `keys`, or a list of stored fields. It is planned when left out."""
    local: bool = False
    """It is an LSI."""


class RecordKey(SchemaModel):
    """The table key of the record, the reserved item in which a table lists its complete keys."""

    partition: Value
    """Its partition key."""
    sort: Value | None = None
    """Its sort key. The default is the same value."""


class TableOptions(SchemaModel):
    """The table's own keys, and how the planner may use its indexes."""

    partition_key: Name | KeyField = "pk"
    """The field of the table's partition key."""
    sort_key: Name | KeyField | None = "sk"
    """The field of the table's sort key, or null for a table without one."""
    delimiter: str = "#"
    """The character between the values of a key. An `id` never holds it."""
    overload: bool = True
    """False gives every key its own GSI."""
    isolation: Literal["partition", "prefix"] = "partition"
    """`prefix` lets entities share a GSI's partitions, for readers that always send the sort prefix."""
    max_indexes: Quota = DEFAULT_GLOBAL_INDEXES
    """The account's quota of GSIs for a table."""
    index_charge: Amount = 5.0
    """Dollars a month that one more GSI must save to be worth having."""
    ttl: Name | None = None
    """The numeric attribute at which items expire."""
    tenant: Name | None = None
    """The attribute that says whose an item is. Every partition must hold it, so that IAM can part the tenants."""
    record: Name | RecordKey | None = None
    """The key of the item in which the table says which keys it holds, where the default does not suit."""
    indexes: MayBeBlank[Mapping[Name, MayBeBlank[Index]]] = Field(default_factory=dict)
    """Indexes that exist already, or that the team shapes itself."""


class Waiver(SchemaModel):
    """An accepted finding: its rule, the entities, patterns or indexes that it is about, and your reason."""

    rule: Name
    """The rule's id."""
    at: Names
    """Every party to the finding: entities, patterns or an index."""
    reason: Text
    """Why it is acceptable."""


class Source(SchemaModel):
    """The JSON file, relative to the schema, in which a library defines the entities. Give one."""

    electrodb: Name | None = None
    """ElectroDB's entities."""
    onetable: Name | None = None
    """A OneTable schema."""


class Generate(SchemaModel):
    """Files that `lock` writes, relative to the schema."""

    python: Annotated[str, Field(min_length=1)] | None = None
    """The module of the typed client, such as app/db.py."""


class Schema(SchemaModel):
    """A table's entities and their access patterns."""

    name: str | None = None
    """Names the lock file. The default is the file's stem, or `schema` for a Python object."""
    source: Source | None = None
    """Where a library defines the entities; `entities` then only refines them."""
    generate: Generate | None = None
    """Files that `lock` writes."""
    table: MayBeBlank[TableOptions] = Field(default_factory=lambda: TableOptions.model_construct())
    """The table's own keys and declared indexes."""
    entities: MayBeBlank[Mapping[Name, Entity]] = Field(default_factory=dict, max_length=limits.ENTITIES)
    """Each kind of item, by name."""
    waivers: Annotated[Sequence[Waiver], BeforeValidator(lambda value: () if value is None else value)] = ()
    """Findings that the team accepts, each with a reason."""

    _document: Any = PrivateAttr(None)

    if TYPE_CHECKING:

        def __init__(
            self,
            *,
            name: str | None = ...,
            source: Source | Plain | None = ...,
            generate: Generate | Plain | None = ...,
            table: TableOptions | Plain = ...,
            entities: Mapping[str, Entity | Plain] = ...,
            waivers: Sequence[Waiver | Plain] = ...,
        ) -> None: ...

    @property
    def path(self) -> Path | None:
        """The YAML or JSON file that it came from."""
        return None if self._document is None else Path(self._document.file)

    @property
    def defined_in(self) -> Path | None:
        """The Python file that constructed it, if one did."""
        file = locate_in(self, None, ()).file
        return Path(file) if file and self._document is None and Path(file).is_file() else None

    def new_errors(self) -> ErrorCollector:
        """A collector of errors that knows where this schema's parts stand."""
        if self._document is None:
            return ErrorCollector(partial(locate_in, self, None))
        return ErrorCollector(self._document.locate, partial(self._document.locate, name=True))

    def __eq__(self, other: object) -> bool:
        """Where a schema came from is no part of its meaning."""
        return isinstance(other, Schema) and vars(self) == vars(other)

    @classmethod
    def _explain(cls, fields: dict[str, Any], errors: ErrorCollector) -> None:
        from singletable.schema.declaring import validate

        validate(fields, errors)
