"""Sorts a model's sample rows into entities, and tells the labels in their keys from the values."""

import re
from collections import Counter
from typing import NamedTuple

from singletable.adoption.workbench.shapes import Aliases, Row, TableShape, text_of

GENERIC_FIELD = re.compile(r"((gsi?|lsi?|index)[-_]?\d*[-_]?)?(pk|sk|hash|sort|partition_?key|sort_?key)\d*", re.I)
_MARKER = re.compile(r"_*(entity|item|record|object)?[_-]?(type|typename|kind|entity|et)_*", re.IGNORECASE)
_WORD = re.compile(r'"?[^\W\d]+([ -][^\W\d]+)*"?')
_TIME = r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d)?(?:\.\d+)?(?:Z|[+-]\d\d:\d\d)?"
USUAL_LABELS = frozenset({"meta", "metadata", "profile", "info", "detail", "details", "root", "summary", "config"})


class Segment(NamedTuple):
    text: str
    is_label: bool


class Group(NamedTuple):
    """`listed` are the attributes that a facet names, whether or not its rows have them."""

    name: str
    rows: list[Row]
    aliases: Aliases = Aliases()
    listed: tuple[str, ...] = ()


class Rows:
    """`marker` is the attribute that names each row's entity, if there is one."""

    def __init__(self, table: TableShape) -> None:
        self.table = table
        self._key_fields = table.key_attributes.fields
        self.marker = self._find_marker()
        self.delimiter = self._find_delimiter()
        self._segment = re.compile(f"(?:{_TIME}|[^{re.escape(self.delimiter)}])*")
        self._uses = Counter((field, text_of(row, field)) for row in table.rows for field in row)
        parted = (self._split(text_of(row, field) or "") for row in table.rows for field in self._key_fields)
        self._first_labels = {texts[0] for texts in parted if len(texts) > 1}

    def groups(self) -> list[Group]:
        facets = [
            Group(facet.facet_name, facet.table_data, facet.key_attribute_alias, tuple(facet.non_key_attributes))
            for facet in self.table.table_facets
        ]
        by_kind = {self._kind(row): group for group in facets for row in group.rows}
        groups = list(facets)
        for row in self.table.table_data:
            if (kind := self._kind(row)) not in by_kind:
                by_kind[kind] = Group(self._name(row), [])
                groups.append(by_kind[kind])
            if row not in by_kind[kind].rows:
                by_kind[kind].rows.append(row)
        if len(groups) == 1 and not facets and len(groups[0].name) == 1:
            return [groups[0]._replace(name=self.table.table_name)]
        listed = tuple(each.attribute_name for each in self.table.non_key_attributes)
        return groups or [Group(self.table.table_name, [], listed=listed)]

    def segments(self, row: Row, field: str) -> list[Segment]:
        """A word is a label unless it follows one, ends a sort key, or is the value of one of the row's attributes."""
        others = row.keys() - {field, self.marker, *self._key_fields}
        values = {text_of(row, name) for name in others if not GENERIC_FIELD.fullmatch(name)}
        texts = self._split(text_of(row, field) or "")
        found: list[Segment] = []
        for position, text in enumerate(texts):
            is_last, after_label = position == len(texts) - 1, bool(found and found[-1].is_label and found[-1].text)
            if not _WORD.fullmatch(text) or (text in values and (is_last or field not in self._key_fields[:1])):
                is_label = not text
            elif text.strip('"').lower() in USUAL_LABELS:
                is_label = True
            elif after_label:
                is_label = not is_last and text in self._first_labels
            elif is_last and field == self._key_fields[0]:
                is_label = text.isupper() or (position > 1 and text.islower())
            elif is_last:
                is_label = text.isupper() or self._uses[field, text] > 1
            else:
                is_label = True
            found.append(Segment(text, is_label))
        return found

    def _split(self, text: str) -> list[str]:
        """At each delimiter, but for those inside a time."""
        texts, position = [], 0
        while position <= len(text) and (found := self._segment.match(text, position)):
            texts.append(found[0])
            position = found.end() + 1
        return texts

    def _kind(self, row: Row) -> object:
        if self.marker:
            return text_of(row, self.marker)
        return tuple(tuple(each.is_label and each.text for each in self.segments(row, key)) for key in self._key_fields)

    def _name(self, row: Row) -> str:
        if self.marker:
            return str(text_of(row, self.marker))
        partition, *_ = keys = [self.segments(row, field) for field in self._key_fields]
        labels = (each.text.strip('"').title() for key in keys for each in key if each.is_label and each.text)
        words = list(dict.fromkeys(labels))
        if len(partition) > 2 and partition[-1].is_label and partition[-1].text:
            return partition[-1].text.title()
        return "".join(words if keys[-1][-1].is_label else words[-1:]) or self.table.table_name

    def shares_partitions(self, rows: list[Row]) -> bool:
        """Whether other rows lie in the table partitions of these."""
        field = self._key_fields[0]
        partitions = {text_of(row, field) for row in rows}
        return any(text_of(row, field) in partitions and row not in rows for row in self.table.rows)

    def _find_marker(self) -> str | None:
        rows = self.table.rows
        for name in sorted(rows[0] if rows else (), key=lambda name: (name.lower() in ("type", "kind"), name)):
            if (
                _MARKER.fullmatch(name)
                and name not in self._key_fields
                and all(row.get(name, {}).get("S") for row in rows)
            ):
                return name
        return None

    def _find_delimiter(self) -> str:
        texts = [text_of(row, key.attribute_name) or "" for row in self.table.rows for key in self.table.keys]
        if any("#" in text for text in texts):
            return "#"
        found = (re.match(r"[^\W\d]+([:|])(?!//)|[A-Z]+(_)(?![A-Z_]*$)", text) for text in texts)
        after_label = Counter(each[1] or each[2] for each in found if each)
        return max("#:|_", key=after_label.__getitem__)
