"""A month's bill for a layout: a line for each entity on the table and in each index."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from singletable.analysis.membership import index_members, paths_by_entity_and_index
from singletable.base.grouping import grouped
from singletable.model.declaration import Declaration
from singletable.model.layout import Key, Layout
from singletable.model.table import Index
from singletable.pricing.load import KeyLoad, Load, claims_load, total
from singletable.pricing.tariff import Tariff


@dataclass(frozen=True)
class Line:
    """One entity's load on one index. `index` is None for the table."""

    index: Index | None
    source: KeyLoad
    load: Load

    @property
    def entity(self) -> str:
        return self.source.entity.name


@dataclass(frozen=True)
class IndexBill:
    """The cost of the table or one index. `capacity` is the write and read units to provision; an LSI has none."""

    index: Index | None
    lines: tuple[Line, ...]
    load: Load
    dollars: float
    capacity: tuple[int, int] | None

    @property
    def name(self) -> str:
        return self.index.name if self.index else "table"


class EntityBill(NamedTuple):
    """The cost of one entity, on the table and all indexes."""

    name: str
    on_table: Load
    load: Load
    dollars: float

    @property
    def amplification(self) -> float | None:
        """All its write units for each one on the table."""
        return self.load.write_units / self.on_table.write_units if self.on_table.write_units else None


class Bill(NamedTuple):
    """A month's cost. Loads are those of one Region, and dollars those of all. `indexes` starts with the table."""

    tariff: Tariff
    indexes: tuple[IndexBill, ...]
    entities: tuple[EntityBill, ...]

    @property
    def dollars(self) -> float:
        return sum(index.dollars for index in self.indexes)

    @property
    def load(self) -> Load:
        return total(index.load for index in self.indexes)


def _lines(declaration: Declaration, layout: Layout) -> Iterator[Line]:
    """Incidental members of an index are billed like any other. Entities that the schema has dropped are not."""
    paths = paths_by_entity_and_index(layout)

    def key_load(entity: str, key: Key, index: str | None) -> KeyLoad:
        return KeyLoad(declaration, entity, key, [access.pattern for access in paths.get((entity, index), ())])

    for name, entity in layout.entities.items():
        if name in declaration.entities:
            source = key_load(name, entity.key, None)
            yield Line(None, source, total([source.on_table(), claims_load(source, layout, None)]))
    members = index_members(layout)
    for index in layout.table.indexes:
        # An item is in an index once, so a retired form of its key is not billed beside the present one.
        for member in members[index.name]:
            if member.entity in declaration.entities and not member.retired:
                source = key_load(member.entity, member.key, index.name)
                own = source.on_index(index.projection, local=index.local)
                yield Line(index, source, total([own, claims_load(source, layout, index)]))


def bill_for(declaration: Declaration, layout: Layout, tariff: Tariff) -> Bill:
    lines = sorted(_lines(declaration, layout), key=lambda line: line.entity)
    on_index, of_entity = grouped(lines, lambda line: line.index), grouped(lines, lambda line: line.entity)
    local = _sum(line for index in layout.table.local_indexes for line in on_index.get(index, ()))
    loads = {name: _sum(own) for name, own in of_entity.items()}
    return Bill(
        tariff,
        tuple(_index_bill(index, on_index.get(index, []), local, tariff) for index in (None, *layout.table.indexes)),
        tuple(EntityBill(name, of_entity[name][0].load, load, tariff.dollars(load)) for name, load in loads.items()),
    )


def _index_bill(index: Index | None, lines: list[Line], local: Load, tariff: Tariff) -> IndexBill:
    load = _sum(lines)
    if index and index.local:
        return IndexBill(index, tuple(lines), load, tariff.dollars(load), None)
    of_lsis = Load() if index else local
    carried = total([load, of_lsis])
    capacity = tariff.capacity(carried) if tariff.billing == "provisioned" else None
    return IndexBill(index, tuple(lines), load, tariff.billed(carried) - tariff.dollars(of_lsis), capacity)


def _sum(lines: Iterable[Line]) -> Load:
    return total(line.load for line in lines)
