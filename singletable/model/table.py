"""A physical table: what the planner produces, both adapters translate, and every reader of a template returns."""

from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

from singletable.model.attribute import KeyType


class KeyField(NamedTuple):
    """A key attribute of a table or an index."""

    name: str
    type: KeyType = "S"

    def __str__(self) -> str:
        return self.name if self.type == "S" else f"{self.name} ({self.type})"


class Projection(NamedTuple):
    """An index's projection. `fields` is sorted, and empty unless the type is INCLUDE."""

    type: Literal["ALL", "KEYS_ONLY", "INCLUDE"]
    fields: tuple[str, ...] = ()

    @staticmethod
    def of(fields: Iterable[str]) -> "Projection":
        names = tuple(sorted(set(fields)))
        return Projection("INCLUDE", names) if names else KEYS_ONLY

    def covers(self, other: "Projection") -> bool:
        return self.type == "ALL" or (other.type != "ALL" and set(other.fields) <= set(self.fields))

    def union(self, other: "Projection") -> "Projection":
        return ALL if "ALL" in (self.type, other.type) else Projection.of(self.fields + other.fields)

    def without(self, fields: Iterable[str]) -> "Projection":
        return self if self.type == "ALL" else Projection.of(set(self.fields).difference(fields))

    def __str__(self) -> str:
        return f"INCLUDE {', '.join(self.fields)}" if self.fields else self.type


ALL = Projection("ALL")
KEYS_ONLY = Projection("KEYS_ONLY")


class Index(NamedTuple):
    """A GSI or, with `local`, an LSI. Only a multi-attribute GSI has several fields in `partition` or `sort`."""

    name: str
    partition: tuple[KeyField, ...]
    sort: tuple[KeyField, ...]
    projection: Projection
    local: bool = False

    @property
    def key_fields(self) -> tuple[KeyField, ...]:
        return self.partition + self.sort

    @property
    def kind(self) -> str:
        return "LSI" if self.local else "GSI"

    @property
    def is_multi_attribute(self) -> bool:
        return len(self.partition) > 1 or len(self.sort) > 1

    @property
    def field_names(self) -> tuple[str, ...]:
        return tuple([field.name for field in self.key_fields])


class Table(NamedTuple):
    """A table's keys, indexes and TTL.

    `former_ttl` is the attribute that TTL was on before the schema gave it up. Leaving TTL out of a definition does
    not turn it off: that takes the old name.
    """

    partition: KeyField
    sort: KeyField | None
    indexes: tuple[Index, ...] = ()
    ttl: str | None = None
    former_ttl: str | None = None

    @property
    def key_fields(self) -> tuple[KeyField, ...]:
        return (self.partition, self.sort) if self.sort else (self.partition,)

    @property
    def field_names(self) -> tuple[str, ...]:
        return (self.partition.name, self.sort.name) if self.sort else (self.partition.name,)

    @property
    def global_indexes(self) -> tuple[Index, ...]:
        return tuple(index for index in self.indexes if not index.local)

    @property
    def local_indexes(self) -> tuple[Index, ...]:
        return tuple(index for index in self.indexes if index.local)

    @property
    def attribute_definitions(self) -> tuple[KeyField, ...]:
        """Each key field once, the table's first."""
        fields = self.key_fields + tuple(field for index in self.indexes for field in index.key_fields)
        return tuple(dict.fromkeys(fields))

    def index_named(self, name: str | None) -> Index | None:
        return next((index for index in self.indexes if index.name == name), None)

    def projected_fields(self, index: Index) -> set[str]:
        """The fields of an entry in an index that does not project ALL."""
        return {*self.field_names, *index.field_names, *index.projection.fields}

    def to_create_table(self) -> dict[str, Any]:
        """The keys and indexes as CreateTable takes them. It refuses empty lists of indexes."""
        request: dict[str, Any] = {
            "KeySchema": _key_schema(self.key_fields[:1], self.key_fields[1:]),
            "AttributeDefinitions": [
                {"AttributeName": field.name, "AttributeType": field.type} for field in self.attribute_definitions
            ],
        }
        for member, indexes in (
            ("GlobalSecondaryIndexes", self.global_indexes),
            ("LocalSecondaryIndexes", self.local_indexes),
        ):
            if indexes:
                request[member] = [_index_definition(index) for index in indexes]
        return request


def _key_schema(partition: Iterable[KeyField], sort: Iterable[KeyField]) -> list[dict[str, str]]:
    roles = (("HASH", partition), ("RANGE", sort))
    return [{"AttributeName": field.name, "KeyType": role} for role, fields in roles for field in fields]


def _index_definition(index: Index) -> dict[str, Any]:
    projection: dict[str, Any] = {"ProjectionType": index.projection.type}
    if index.projection.fields:
        projection["NonKeyAttributes"] = list(index.projection.fields)
    return {"IndexName": index.name, "KeySchema": _key_schema(index.partition, index.sort), "Projection": projection}
