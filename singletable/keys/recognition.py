"""Tells which entity a stored item is, by its table key."""

from collections import Counter
from collections.abc import Callable, Container
from enum import IntEnum

from singletable.keys.item_reader import ItemReader, Row
from singletable.keys.values import text_of
from singletable.model.bookkeeping import OWNER
from singletable.model.layout import Layout, StoredEntity
from singletable.model.template import Slot, fold

_Word = tuple[str, str]
"""A key field, and a literal that stands alone in it between delimiters."""


class MatchQuality(IntEnum):
    """A grade of the match between a row's table key and an entity."""

    LOOSE = 1
    """The key has the entity's literals, around values that do not match their types."""
    BY_ATTRIBUTES = 2
    """The item's own attributes give the key, though they do not match their types."""
    EXACT = 3


class Recognizer:
    """An index of entities by their rarest word, so that a row is tried against few, however many there are."""

    def __init__(self, layout: Layout, reader_of: Callable[[str], ItemReader]) -> None:
        self._reader_of = reader_of
        self._delimiter = layout.settings.delimiter
        self._fields = layout.table.field_names
        self._record_key = layout.record_key.items()
        self._record_field, self._record_value = next(iter(self._record_key))
        words = {name: _words(entity, self._delimiter) for name, entity in layout.entities.items()}
        counts = Counter(word for own in words.values() for word in own)
        self._by_word: dict[_Word | None, list[str]] = {}
        for name, own in words.items():
            self._by_word.setdefault(min(own, key=counts.__getitem__, default=None), []).append(name)

    def require(self, row: Row) -> ItemReader:
        if reader := self.recognize(row):
            return reader
        if missing := [field for field in self._fields if field not in row]:
            raise ValueError(f"the item lacks its table key: {', '.join(missing)}")
        if self.is_record(row):
            raise ValueError("the item is the table's record, and no entity's: pass over it with `layout.is_record`")
        if OWNER in row:
            raise ValueError("the item is a claim on a unique value, and no entity's: `inspect` says `is_claim`")
        raise ValueError("the item's table key matches no entity, or several equally well")

    def is_record(self, row: Row) -> bool:
        return row.get(self._record_field) == self._record_value and self._record_key <= row.items()

    def entity_of(self, row: Row) -> str | None:
        reader = self.recognize(row)
        return reader.entity.name if reader else None

    def owners(self, key: Row, *, ignoring: Container[str] = ()) -> list[ItemReader]:
        """The entities that can have this table key: several only where a collision was waived."""
        return [reader for reader in self._candidates(key, ignoring) if reader.table_key(key, {}) is not None]

    def recognize(self, row: Row, *, loosely: bool = False, ignoring: Container[str] = ()) -> ItemReader | None:
        """None if no entity fits, or two fit equally well. Only `loosely` may a row contradict the entity's consts."""
        least = MatchQuality.LOOSE if loosely else MatchQuality.BY_ATTRIBUTES
        readers = self._candidates(row, ignoring)
        # With no rival, it does not matter how well the key fits, and building it is far cheaper than parsing it.
        if len(readers) == 1 and _attributes_give_key(readers[0], row) and readers[0].entity.fits_markers(row):
            return readers[0]
        exact = [reader for reader in readers if reader.table_key(row, {}) is not None]
        if len(exact) == 1 and exact[0].entity.fits_markers(row):
            return exact[0]
        fits = [(MatchQuality.EXACT if reader in exact else _inexact_match(reader, row), reader) for reader in readers]
        ranks = [
            ((_marker_score(reader, row), fit, -reader.entity.count_missing(row)), reader)
            for fit, reader in fits
            if fit and fit >= least and (loosely or reader.entity.fits_markers(row))
        ]
        best = max([rank for rank, _ in ranks], default=None)
        winners = [reader for rank, reader in ranks if rank == best]
        return winners[0] if len(winners) == 1 else None

    def _candidates(self, row: Row, ignoring: Container[str]) -> list[ItemReader]:
        if OWNER in row or self.is_record(row):
            return []
        names = list(self._by_word.get(None, ()))
        for field in self._fields:
            if isinstance(key := row.get(field), str):
                for word in dict.fromkeys(key.split(self._delimiter)):
                    names += self._by_word.get((field, word), ())
        return [self._reader_of(name) for name in names if name not in ignoring]


def _words(entity: StoredEntity, delimiter: str) -> list[_Word]:
    words = []
    for field, key_type, template in entity.key.parts:
        for position, part in enumerate(template.parts):
            if key_type == "S" and not isinstance(part, Slot):
                pieces = fold(part, template.case).split(delimiter)
                # A piece that touches a value is only a part of a word.
                start = 1 if position else 0
                end = None if position == len(template.parts) - 1 else -1
                words += [(field, piece) for piece in pieces[start:end]]
    return words


def _attributes_give_key(reader: ItemReader, row: Row) -> bool:
    key, raw = reader.entity.table_key, reader.raw_texts(row)
    try:
        is_given = raw.keys() >= key.required_names
        return is_given and all(part.template.render(raw) == text_of(row.get(part.field)) for part in key.parts)
    except (ValueError, ArithmeticError):  # What is stored is no time, so it has no bucket.
        return False


def _inexact_match(reader: ItemReader, row: Row) -> MatchQuality | None:
    if _attributes_give_key(reader, row):
        return MatchQuality.BY_ATTRIBUTES
    key, raw = reader.entity.stored.key, reader.raw_texts(row)
    # A key of nothing but values would loosely fit every row.
    has_literals = any(isinstance(part, str) for template in key.templates for part in template.parts)
    if (has_literals or _marker_score(reader, row) > 0) and reader.table_key(row, raw, loose=True) is not None:
        return MatchQuality.LOOSE
    return None


def _marker_score(reader: ItemReader, row: Row) -> int:
    """1 if the row's const attributes are the entity's, -1 if one is not, and 0 if it has none."""
    if not reader.entity.fits_markers(row):
        return -1
    return int(any(row.get(field) is not None for field in reader.entity.markers))
