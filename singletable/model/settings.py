"""A schema's `table` settings, in the form that the lock stores."""

from typing import Literal, NamedTuple

from singletable.model.attribute import KeyType
from singletable.model.table import Projection


class DeclaredField(NamedTuple):
    """A key field as the schema declares it. `type` is None where the entities decide it."""

    name: str
    type: KeyType | None = None


class DeclaredIndex(NamedTuple):
    """An entry of `table.indexes`, with default fields filled in. `projection` names stored fields; None plans it."""

    name: str
    partition: tuple[DeclaredField, ...]
    sort: tuple[DeclaredField, ...]
    projection: Projection | None = None
    local: bool = False


class Settings(NamedTuple):
    """The schema's `table` settings.

    `ttl` is a stored field. `indexes` is sorted by name. `library`, a key of LIBRARIES, writes the items.
    `record` has the text of each field of the record's key, where that is declared.
    `tenant` is an attribute. `across_tenants` names the entities and patterns that say `tenant: false`, sorted.
    """

    partition_key: DeclaredField = DeclaredField("pk")
    sort_key: DeclaredField | None = DeclaredField("sk")
    delimiter: str = "#"
    overload: bool = True
    isolation: Literal["partition", "prefix"] = "partition"
    ttl: str | None = None
    indexes: tuple[DeclaredIndex, ...] = ()
    library: str | None = None
    record: tuple[str, ...] = ()
    tenant: str | None = None
    across_tenants: tuple[str, ...] = ()

    def tenant_of(self, entity: str, pattern: str | None = None) -> str | None:
        """The attribute that must part the tenants of an entity, or of one of its patterns."""
        return None if entity in self.across_tenants or pattern in self.across_tenants else self.tenant
