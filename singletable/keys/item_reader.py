"""Reads a stored item of one entity: its attributes, and the values inside its keys."""

from collections.abc import Iterable, Mapping
from decimal import Decimal
from typing import Any, NamedTuple

from singletable.keys.entity import PreparedEntity
from singletable.keys.errors import InvalidValueError
from singletable.keys.folding import Folding
from singletable.keys.matching import Match, Matcher
from singletable.keys.rendering import Texts
from singletable.keys.values import text_of, typed
from singletable.model.layout import KeyPart
from singletable.model.template import SHARD

Row = Mapping[str, Any]
"""An item under its stored names, whole or as an index projects it."""


class ValueInKey(NamedTuple):
    """A value inside the key in `field`. With a `folding`, it only gives the same key as the value that was written."""

    text: str
    field: str
    folding: Folding | None

    @property
    def lossless(self) -> bool:
        return self.folding is None


class ParsedItem(NamedTuple):
    """An item's canonical texts. `stored` has the valid attributes, and `broken` why the others are invalid."""

    stored: dict[str, str]
    broken: dict[str, str]
    in_keys: dict[str, ValueInKey]
    texts: dict[str, str]
    """The item's values: the stored ones, consts, and those that live only inside keys."""
    in_table_key: dict[str, ValueInKey]

    def foldings(self, names: Iterable[str]) -> dict[str, Folding]:
        """The folding of each of these attributes that no key holds exactly."""
        return {name: found.folding for name in names if (found := self.in_keys.get(name)) and found.folding}

    @property
    def key_texts(self) -> dict[str, str]:
        return {name: found.text for name, found in self.in_keys.items()}


class _PartReader:
    """A parser of one field of a key."""

    def __init__(self, part: KeyPart) -> None:
        self.field, self._type, self.template = part
        self.names, self._matcher = part.template.names, Matcher(part.template)

    def match(self, row: Row, hints: Texts, found: Mapping[str, ValueInKey], loose: bool = False) -> Match | None:
        """The values agree with those that were `found` exactly, and with `hints` if they can."""
        value = row.get(self.field)
        key_type = "S" if isinstance(value, str) else "N" if isinstance(value, int | Decimal) else "B"
        if key_type != self._type or (key := text_of(value)) is None:
            return None
        settled = {name: found[name].text for name in self.names if name in found and found[name].lossless}
        if key_type == "N":
            key = key.rjust(max([slot.value_type.width or 0 for slot in self.template.slots], default=0), "0")
        hinted = self._matcher.match(key, {**hints, **settled}, loose) if hints else None
        return hinted or self._matcher.match(key, settled, loose)

    def record(self, match: Match, found: dict[str, ValueInKey]) -> bool:
        """Keeps each value's first or fullest form. False if the match contradicts what was found before."""
        agrees = True
        for name, text in match.values.items():
            earlier, value = found.get(name), ValueInKey(text, self.field, self._matcher.foldings.get(name))
            if earlier and not _agree(earlier, value):
                agrees = False
            elif name != SHARD and (not earlier or (earlier.folding and not value.folding)):
                found[name] = value
        return agrees


class ItemReader:
    """A parser of one entity's stored items."""

    def __init__(self, entity: PreparedEntity) -> None:
        self.entity = entity
        stored, keys = entity.stored, list(entity.stored.keys)
        self._table_parts = [_PartReader(part) for part in stored.key.parts]
        if entity.key_only and len(keys) > 1:
            # A key that is being brought in may be stale, so the ones that readers use take precedence.
            keys.sort(key=lambda key: key not in entity.queried_keys)
        parts: dict[str, KeyPart] = {}
        for part in [part for key in (*keys, *stored.retired) for part in key.parts]:
            parts.setdefault(part.field, part)
        self._index_parts = [_PartReader(part) for part in parts.values() if part.field not in stored.key.fields]
        self._retired_parts = [(key, _PartReader(part)) for key in stored.retired for part in key.parts]
        self._blank_fields = {field for key in keys if key.blank for field in key.fields}

    def read(self, row: Row, names: Iterable[str] | None = None) -> ParsedItem:
        """Reads the keys, and the stored attributes in `names` (by default, all)."""
        entity = self.entity
        stored, broken = self._attributes(row, entity.attributes if names is None else names)
        in_keys = self.table_key(row, stored)
        if in_keys is None:
            in_keys = self.table_key(row, self.raw_texts(row), loose=True) or {}
        in_table_key = dict(in_keys)
        unread = self._read_index_keys(row, stored, in_keys)
        texts = {**entity.consts, **stored}
        for name in entity.key_only:
            if name in in_keys:
                texts[name] = in_keys[name].text
            elif name in unread or name in entity.in_table_key & entity.table_key.required_names:
                broken[name] = "lives only inside keys, and cannot be read back out of them"
        return ParsedItem(stored, broken, in_keys, texts, in_table_key)

    def inside_keys(self, row: Row, *, only_exact: bool = False) -> dict[str, Any]:
        """`only_exact` leaves out the folded forms of values that the item stores as they were given."""
        entity, attributes = self.entity, self.entity.attributes
        indexed = [name for field, name in entity.name_of.items() if field in entity.limits]
        parsed = self.read(row, entity.key_inputs.union(indexed))
        folded = parsed.foldings(entity.name_of.values()) if only_exact else {}
        texts = {name: text for name, text in parsed.key_texts.items() if name not in folded}
        texts |= {name: parsed.stored[name] for name in indexed if parsed.stored.get(name)}
        return {name: typed(text, attributes[name].value_type) for name, text in texts.items() if name in attributes}

    def values(self, row: Row) -> dict[str, Any]:
        """The declared attributes."""
        entity, inside = self.entity, self.inside_keys(row, only_exact=True)
        # In a whole item the stored attribute wins, even if it is absent: a key that disagrees is stale.
        if entity.is_whole(row):
            inside = {name: value for name, value in inside.items() if name in entity.key_only}
        return inside | {name: row[field] for field, name in entity.name_of.items() if field in row}

    def could_have_retired(self, field: str, row: Row) -> bool:
        """Whether the field matches a retired key's template, up to date or not."""
        return row[field] is None or any(
            key.blank or part.match(row, {}, {}, loose=True) for key, part in self._retired_parts if part.field == field
        )

    def matches_index_key(self, field: str, row: Row) -> bool:
        """Whether the field matches its index key's template, up to date or not."""
        return any(part.match(row, {}, {}) for part in self._index_parts if part.field == field)

    def fields_holding(self, name: str) -> list[str]:
        return [part.field for part in self._index_parts if name in part.template.whole_names]

    def raw_texts(self, row: Row) -> dict[str, str]:
        """The table key's attributes as they are stored, whether or not they match their types."""
        values = {name: self.entity.stored_value(row, name) for name in self.entity.table_key.names}
        return {
            name: text for name, value in values.items() if value is not None and (text := text_of(value)) is not None
        }

    def table_key(self, row: Row, hints: Texts, loose: bool = False) -> dict[str, ValueInKey] | None:
        """The values inside the table key, or None if it is not one of this entity's."""
        found: dict[str, ValueInKey] = {}
        pending = self._table_parts
        for _ in self._table_parts:  # One part's values may settle how the other is to be read.
            unsettled = []
            for part in pending:
                match = part.match(row, hints, found, loose)
                if match is None or not part.record(match, found):
                    return None
                if not match.complete:
                    unsettled.append(part)
            pending = unsettled
        return found

    def _attributes(self, row: Row, names: Iterable[str]) -> tuple[dict[str, str], dict[str, str]]:
        stored, broken = {}, {}
        for name in names:
            if (value := self.entity.stored_value(row, name)) is not None:
                try:
                    stored[name] = self.entity.convert(name, value)[1]
                except InvalidValueError as error:
                    broken[name] = error.args[2]
        return stored, broken

    def _read_index_keys(self, row: Row, hints: Texts, found: dict[str, ValueInKey]) -> set[str]:
        """Adds to `found`, and gives the attributes of the keys that could not be read in full."""
        pending = [part for part in self._index_parts if row.get(part.field) is not None]
        while True:
            unsettled = []
            for part in pending:
                match = part.match(row, hints, found) or part.match(row, {}, {})
                if match:
                    part.record(match, found)
                if not match or not match.complete:
                    unsettled.append(part)
            if len(unsettled) in (0, len(pending)):
                return {name for part in unsettled if part.field not in self._blank_fields for name in part.names}
            pending = unsettled


def _agree(one: ValueInKey, other: ValueInKey) -> bool:
    forms = [found.folding.form for found in (one, other) if found.folding]
    is_alike = one.text.upper().casefold() == other.text.upper().casefold()
    return is_alike or any(form(one.text) == form(other.text) for form in forms)
