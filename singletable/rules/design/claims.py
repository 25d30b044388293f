"""Claims as the proofs see them: items with a table key alone, which enter each index that is keyed on its fields."""

from collections.abc import Iterator
from typing import NamedTuple

from singletable.model.layout import Claim, Key, Layout


class Claimant(NamedTuple):
    """An entity, with one of its claims."""

    entity: str
    claim: Claim

    def __str__(self) -> str:
        return f"claim on {self.entity}.{' with '.join(self.claim.attributes)}"


def claims_in(layout: Layout, index_name: str) -> Iterator[tuple[Claimant, Key]]:
    """Each claim's key in an index, or in TABLE."""
    index = layout.table.index_named(index_name)
    if index and not set(index.field_names) <= set(layout.table.field_names):
        return
    for entity in layout.entities.values():
        for claim in entity.claims:
            key, part_of = claim.key, {part.field: part for part in claim.key.parts}
            if index:
                partition, sort = (tuple(part_of[one.name] for one in half) for half in (index.partition, index.sort))
                key = Key(partition, sort)
            yield Claimant(entity.name, claim), key
