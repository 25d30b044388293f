"""The items that the library itself stores, as the proofs see them: the table's record, and claims on unique values.

They have a table key alone, so they enter just the indexes that are keyed on its fields.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from singletable.model.layout import Claim, Key, KeyPart, Layout
from singletable.model.table import Table
from singletable.model.template import Template

MOVE_THE_RECORD = "give the record a key of its own, as in `table: {record: {partition: META, sort: META}}`"
_RESERVED_WORD = "singletable"


class EntityClaim(NamedTuple):
    """An entity, with one of its claims."""

    entity: str
    claim: Claim

    def __str__(self) -> str:
        return f"claim on {self.entity}.{' with '.join(self.claim.attributes)}"


def claims_in(layout: Layout, index_name: str) -> Iterator[tuple[EntityClaim, Key]]:
    """Each claim's key in an index, or in TABLE."""
    for entity in layout.entities.values():
        for claim in entity.claims:
            if key := key_in(layout.table, index_name, claim.key):
                yield EntityClaim(entity.name, claim), key


def record_key(layout: Layout) -> Key:
    """The record's table key, as constant templates."""
    partition, *sort = (
        KeyPart(field.name, field.type, Template((text.encode().hex() if field.type == "B" else text,)))
        for field, text in zip(layout.table.key_fields, layout.record_texts, strict=False)
    )
    return Key((partition,), tuple(sort))


def can_match_record(layout: Layout, templates: Iterable[Template]) -> bool:
    """Whether these templates are to be proved apart from the record's key.

    Free text can spell the default key too, but only from a reserved value, which `Keys` refuses to write.
    """
    parts = [part for template in templates for part in template.parts]
    literals = [part.lower() for part in parts if isinstance(part, str)]
    is_spelled = len(literals) == len(parts) or any(_RESERVED_WORD in literal for literal in literals)
    return is_spelled or bool(layout.settings.record)


def key_in(table: Table, index_name: str, table_key: Key) -> Key | None:
    """The key that such an item has in an index, or in TABLE."""
    if (index := table.index_named(index_name)) is None:
        return table_key
    # A claim is on its entity's key fields. Where those are not the table's, index-conflict says so.
    part_of = {part.field: part for part in table_key.parts if part.field in table.field_names}
    if not part_of.keys() >= set(index.field_names):
        return None
    partition, sort = (tuple(part_of[field.name] for field in fields) for fields in (index.partition, index.sort))
    return Key(partition, sort)
