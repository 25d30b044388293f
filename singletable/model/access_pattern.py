"""A schema's access patterns and written keys, in the form that the lock stores."""

from typing import Literal, NamedTuple

from singletable.model.attribute import Condition, KeyType
from singletable.model.template import Template

TABLE = "table"
"""The pin that keeps a pattern on the table's own key."""


class WrittenPart(NamedTuple):
    """One template of a WrittenKey.

    `type` is the template's natural type unless a library casts it. `field` is None where the index decides.
    """

    template: Template
    type: KeyType = "S"
    field: str | None = None


class WrittenKey(NamedTuple):
    """Templates written by hand or by a library. A part is None where the entity writes that field already.

    `opaque`: a callback that cannot be read decides whether the library writes the key.
    `blank`: the library still writes it when only some of its optional values are missing, cut at the first of them.
    """

    partition: WrittenPart | None
    sort: WrittenPart | None
    opaque: bool = False
    blank: bool = False

    @property
    def parts(self) -> tuple[WrittenPart, ...]:
        """The parts that are not None."""
        return tuple([part for part in (self.partition, self.sort) if part])


class AccessPattern(NamedTuple):
    """An access pattern: one way in which an entity is queried. `name` is qualified: "Order.recent".

    `by` is as written, or defaulted from `key`: collection members whose names differ are matched by position.
    `returns` (where it is a list), `when`, `filter` and `collections` are sorted.
    Without `query`, it only states a key, which is scanned or read through a collection.

    Two fields describe a library's own queries. `drops_other_members`: it filters out the rows of its collections'
    other entities. `collection_prefixes`: the (collection, literal sort prefix) pairs that it sends.
    """

    name: str
    entity: str
    by: tuple[str, ...] = ()
    order: tuple[str, ...] = ()
    returns: Literal["all", "keys"] | tuple[str, ...] = "all"
    when: tuple[Condition, ...] = ()
    filter: tuple[str, ...] = ()
    key: WrittenKey | None = None
    index: str | None = None  # type: ignore[assignment]  # Hides tuple.index, which nothing calls.
    collections: tuple[str, ...] = ()
    shards: int = 1
    dedicated: bool = False
    drops_other_members: bool = False
    collection_prefixes: tuple[tuple[str, str], ...] = ()
    query: bool = True

    @property
    def short_name(self) -> str:
        """As the schema spells it, without the entity's name."""
        return self.name.removeprefix(f"{self.entity}.")

    @property
    def filtered(self) -> tuple[str, ...]:
        """The attributes that it filters on. Pinned to the table, its `when` is a filter too."""
        return (*self.filter, *(clause.attribute for clause in self.when if self.index == TABLE))
