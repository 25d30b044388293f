"""The record as the proofs see it: one more item, with a constant key in the table and in each index that it enters."""

from collections.abc import Iterable
from functools import lru_cache

from singletable.model.layout import Key, KeyPart, Layout
from singletable.model.table import KeyField, Table
from singletable.model.template import Template

HELP = "give the record a key of its own, as in `table: {record: {partition: META, sort: META}}`"
_RESERVED_WORD = "singletable"


def record_key_in(layout: Layout, index: str) -> Key | None:
    """`index` may be TABLE. The record has the table's key fields, and no other that an index can be keyed on."""
    return _key_in(layout.table, layout.record_texts, index)


def is_provable(layout: Layout, templates: Iterable[Template]) -> bool:
    """Whether meeting the record is the fault of these templates.

    Free text can spell the default key too, but only from a reserved value, which `Keys` refuses to write.
    """
    parts = [part for template in templates for part in template.parts]
    literals = [part.lower() for part in parts if isinstance(part, str)]
    is_spelled = len(literals) == len(parts) or any(_RESERVED_WORD in literal for literal in literals)
    return is_spelled or bool(layout.settings.record)


@lru_cache(maxsize=64)
def _key_in(table: Table, texts: tuple[str, ...], index_name: str) -> Key | None:
    text_of = dict(zip(table.field_names, texts, strict=False))

    def parts(fields: tuple[KeyField, ...]) -> tuple[KeyPart, ...]:
        spelled = [text_of[name].encode().hex() if kind == "B" else text_of[name] for name, kind in fields]
        return tuple(KeyPart(*field, Template((text,))) for field, text in zip(fields, spelled, strict=True))

    if (index := table.index_named(index_name)) is None:
        return Key(parts(table.key_fields[:1]), parts(table.key_fields[1:]))
    return Key(parts(index.partition), parts(index.sort)) if text_of.keys() >= set(index.field_names) else None
