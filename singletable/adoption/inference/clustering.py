"""Sorts items into entities, by their type markers and by the literals in their table keys.

A segment is a value if an attribute holds it, or if items that are otherwise alike have other texts in its place.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from itertools import pairwise
from string import digits
from typing import NamedTuple

from singletable.adoption.inference.columns import scalars
from singletable.adoption.inference.segments import (
    GENERIC_FIELD,
    STEM,
    USUAL_ENTITIES,
    USUAL_LABELS,
    form_of,
    is_conspicuous,
    is_word,
    segment_at,
)
from singletable.base.grouping import grouped
from singletable.documents.item_files import Item
from singletable.model.table import Table

_MARKER = re.compile(
    r"_*(entity|(entity|item|record|object|row|model)[_-]?(type|kind)|entity_?name|typename)_*|__edb_e__|_+(et|type)",
    re.IGNORECASE,
)
_PERHAPS_MARKER = re.compile(r"(gsi\d*_?|resource_?|doc_?)?type|kind|tp|et|model|cls|_+(t|kind|class)", re.IGNORECASE)
_CLASS_NAME = re.compile(r"([A-Z][a-z]+){2,}")
_VERSION = re.compile(r"[vV]\d+")
_MOST_SEGMENTS = 24


class Cluster(NamedTuple):
    """One entity's items. `labels` has the literals of each table key field, and `markers` its const attributes."""

    name: str
    items: list[Item]
    labels: dict[str, list[str]]
    markers: dict[str, str]
    id_labels: frozenset[str]
    """The labels that a value follows in any entity's table key."""
    partial_markers: dict[str, str]
    """The markers that only some of its items have."""


class _Row(NamedTuple):
    """An item, with what clustering compares of it."""

    item: Item
    keys: list[list[str]]
    """The segments of each table key field."""
    held: frozenset[str]
    """What its attributes hold, in lower case."""
    fields: frozenset[str]
    marker: str | None


class _Place(NamedTuple):
    """A segment's position: in the partition key (0) or the sort key (1)."""

    key: int
    position: int
    after_label: bool

    def text(self, row: _Row) -> str | None:
        segments = row.keys[self.key]
        return segments[self.position] if self.position < len(segments) else None

    def likeness(self, row: _Row) -> Hashable:
        """The same for items that only the text here could tell apart."""
        is_followed = len(row.keys[self.key]) > self.position + 1
        later = [len(key) for key in row.keys[self.key + 1 :]]
        return row.fields, row.marker, self.after_label or (is_followed, *later)


_Labels = tuple[tuple[int, str], ...]


def find_clusters(items: Sequence[Item], table: Table, delimiter: str, names: Sequence[str | None]) -> list[Cluster]:
    """`names` has the entity of each item, where the source says."""
    markers = [name for name in sorted({name for item in items for name in item}) if _is_marker(name, items, table)]
    rows = [
        _row(item, table, delimiter, markers, name)
        for item, name in zip(items, names or [None] * len(items), strict=True)
    ]
    by_labels = list(_split(rows, _Place(0, 0, False), ())) if rows else []
    # A `type` that only varies among items with the same labels is an ordinary attribute.
    is_trusted = any(names) or any(map(_MARKER.fullmatch, markers))
    is_trusted = is_trusted or any(len({row.marker for row in alike}) == 1 for alike, _ in by_labels)
    id_labels = frozenset(label for alike, labels in by_labels for label in _id_labels(alike[0], labels))
    clusters = []
    for alike, labels in by_labels:
        kinds = grouped(alike, lambda row: row.marker)
        for own in kinds.values() if is_trusted and None not in kinds else [alike]:
            values = {name: {row.item.get(name) for row in own} for name in markers}
            consts = {name: str(each.pop()) for name, each in values.items() if len(each) == 1 and None not in each}
            partial = {name: str(*each - {None}) for name, each in values.items() if len(each) == 2 and None in each}
            by_field = {field: [text for at, text in labels if at == n] for n, field in enumerate(table.field_names)}
            own_items = [row.item for row in own]
            clusters.append(Cluster(_name(own, labels), own_items, by_field, consts, id_labels, partial))
    if any(names):
        return clusters
    namesakes = Counter(cluster.name for cluster in clusters)
    return [_qualified(cluster) if namesakes[cluster.name] > 1 else cluster for cluster in clusters]


def _qualified(cluster: Cluster) -> Cluster:
    """Named for its partition too, as `CartProduct` beside `UserProduct`."""
    partition = "".join(next(iter(cluster.labels.values()))[:1])
    if partition.lower() in cluster.name.lower():
        return cluster
    prefix = f"{partition.upper()}_" if cluster.name.isupper() and len(cluster.name) > 1 else _titled(partition)
    return cluster._replace(name=prefix + cluster.name)


def _id_labels(row: _Row, labels: _Labels) -> Iterator[str]:
    for key, segments in enumerate(row.keys):
        yield from (one for one, after in pairwise(segments) if (key, one) in labels and (key, after) not in labels)


def _is_marker(name: str, items: Sequence[Item], table: Table) -> bool:
    is_sure = bool(_MARKER.fullmatch(name))
    if name in table.field_names or not (is_sure or _PERHAPS_MARKER.fullmatch(name)):
        return False
    marked = [item for item in items if item.get(name) is not None]
    if not marked or not all(isinstance(item[name], str) and is_word(item[name].replace("#", "")) for item in marked):
        return False
    if is_sure:
        return True
    kinds: dict[Hashable, str] = {}
    in_keys = True
    for item in marked:
        keys, kind = [str(item[field]).lstrip("#$") for field in table.field_names], item[name].lower()
        starts = [re.split(r"[\W_]", key)[0] for key in keys]
        labels = [
            one for one, key in zip(starts, keys, strict=True) if is_conspicuous(one) or (one != key and one.isalpha())
        ]
        if kinds.setdefault((frozenset(item), *labels), kind) != kind:
            return False
        is_abbreviated = any(kind.startswith(label.lower()) for label in labels)
        in_keys = in_keys and (is_abbreviated or any(kind in key.lower() for key in keys))
    return in_keys or (len(marked) >= 0.9 * len(items) and len(set(kinds.values())) > 1)


def _row(item: Item, table: Table, delimiter: str, markers: list[str], name: str | None) -> _Row:
    keyed = {field.name for field in table.attribute_definitions}
    held = frozenset(
        text.lower()
        for path, text in scalars(item)
        if not (path[0] in (*markers, *table.field_names) or GENERIC_FIELD.fullmatch(path[0]))
        and not (path[0] in keyed and delimiter in text)
    )
    spanning = sorted((text for text in held if delimiter in text), key=len, reverse=True)
    keys = [list(_segments(str(item[field]), delimiter, spanning)) for field in table.field_names]
    marker = name or next((item[each] for each in markers if item.get(each)), None)
    return _Row(item, keys, held, frozenset(field for field in item if item[field] is not None), marker)


def _segments(key: str, delimiter: str, spanning: list[str]) -> Iterator[str]:
    """An attribute's value is one segment, even where it holds the delimiter."""
    offset = 0
    while offset <= len(key):
        text = segment_at(key, offset, delimiter)
        if offset or not is_word(text):
            rest = (key[offset:] + delimiter).lower()
            text = next((key[offset : offset + len(one)] for one in spanning if rest.startswith(one + delimiter)), text)
        yield text
        offset += len(text) + 1


def _split(rows: list[_Row], place: _Place, labels: _Labels) -> Iterator[tuple[list[_Row], _Labels]]:
    texts = grouped(rows, place.text)
    ended = texts.pop(None, [])
    if not texts or place.position == _MOST_SEGMENTS:
        if place.key + 1 < len(rows[0].keys):
            yield from _split(rows, _Place(place.key + 1, 0, False), labels)
        else:
            yield rows, labels
        return
    column = {str(text): own for text, own in texts.items()}
    literals = _literals(column, place, labels)
    for text in sorted(literals):
        following = _Place(place.key, place.position + 1, bool(text))
        yield from _split(column.pop(text), following, (*labels, (place.key, text)))
    values = [row for own in column.values() for row in own]
    parts = [values]
    if not place.after_label:
        forms = list(grouped(values, lambda row: form_of(place.text(row) or "")).values())
        if len(forms) <= 12 and all(
            len(one) > 1 and _differ(one, other) for one in forms for other in forms if one is not other
        ):
            parts = forms
    if ended and values and not _differ(ended, values):
        parts = [values + ended]
    elif ended:
        yield from _split(ended, place, labels)
    for part in filter(None, parts):
        yield from _split(part, _Place(place.key, place.position + 1, False), labels)


def _literals(column: dict[str, list[_Row]], place: _Place, earlier: _Labels) -> set[str]:
    marked = {(row.marker, text) for text, rows in column.items() for row in rows}
    if place.key and len(marked) == len(column) == len(dict(marked)) > 1 and all(map(str.isalpha, column)):
        # Each marker has a word of its own here.
        return set(column)
    sharing: dict[Hashable, set[str]] = defaultdict(set)
    for text, rows in column.items():
        for row in rows:
            sharing[place.likeness(row)].add(text)
    # The most texts that stand here in items like those of each text.
    rivals = {text: max((sharing[place.likeness(row)] for row in rows), key=len) for text, rows in column.items()}
    held = {text for text, rows in column.items() if sum(_holds(row, text) for row in rows) >= 0.9 * len(rows)}
    held_vary = place.after_label or any(len(rivals[text]) > 1 for text in held)
    found = set()
    for text, rows in column.items():
        is_followed = all(len(row.keys[place.key]) > place.position + 1 for row in rows)
        if text in held and (held_vary or not (is_conspicuous(text) or (is_followed and not place.position))):
            continue
        is_known = is_followed and (0, text) in earlier
        if is_known or _is_literal(text, rows, place, rivals[text], is_followed, len(column) == 1):
            found.add(text)
    if len(versions := set(filter(_VERSION.fullmatch, column))) > 1 and place.key:
        found -= versions
    # A rare value has no rival, where its few items happen to have a mix of optional attributes of their own.
    values = [row for text, rows in column.items() if text not in found for row in rows]
    doubtful = [text for text in found if place.after_label or len(text) < 3 or not is_conspicuous(text)]
    if not values:
        is_open = len(doubtful) > 2 and place.position > 0
        return found - set(doubtful) if is_open and not _has_kinds(column) else found
    usual, seen = _common(values), _seen(values)
    markers = {row.marker for row in values}
    # `v0` beside `v1` and `v2` is one of them, whatever more its items hold.
    series = {text.rstrip(digits) for text in column.keys() - found if text[-1:].isdigit()}
    found -= {one for one in found if one[-1:].isdigit() and one.rstrip(digits) in series and markers == {None}}
    return found - {
        text
        for text in doubtful
        if usual <= _seen(column[text]) and _common(column[text]) <= seen and column[text][0].marker in markers
    }


def _has_kinds(column: dict[str, list[_Row]]) -> bool:
    """Whether some text has a marker or an attribute to itself."""
    if len({row.marker for rows in column.values() for row in rows}) > 1:
        return True
    texts_with = Counter(field for rows in column.values() for field in _seen(rows))
    return any(texts_with[field] == 1 for rows in column.values() for field in _common(rows))


def _is_literal(text: str, rows: list[_Row], place: _Place, rivals: set[str], is_followed: bool, is_only: bool) -> bool:
    is_alone = len(rivals) == 1
    partitions = len({tuple(row.keys[0]) for row in rows})
    if not is_word(text):
        is_small_number = text.isdigit() and len(text) < 3 and (place.key == 1 or place.position > 1)
        return (is_alone and not any(map(str.isalnum, text))) or (is_small_number and is_only and partitions > 2)
    if place.after_label:
        if is_alone:
            return is_conspicuous(text) or partitions > 1 or (text.isalpha() and len(rows) > 1 and not is_only)
        return text.lower() in USUAL_LABELS and len(rivals) < 4
    if is_alone:
        return bool(is_followed or place.key or place.position or is_conspicuous(text) or not is_only)
    is_long = sum(map(str.isalpha, text)) > 2
    if is_conspicuous(text) and (is_followed or partitions > 1 or is_long):
        if is_long and text.isalpha() and not any(is_word(rival) for rival in rivals if rival != text):
            return True
        if not is_followed and partitions == 1:
            return False
        is_code = len(text) == 2 and text.isalpha()
        is_prefix = is_followed and not place.position and not is_code
        return (is_long and len(rivals) <= 30) or (is_prefix and len(rivals) < 4)
    if not is_followed or place.position or not all(map(str.isalpha, rivals)):
        return False
    # `follower#1` beside `following#2`, and `user#1` beside `guest#2`, but not the ids of a few tenants.
    usual = sum(bool(USUAL_ENTITIES.fullmatch(rival) or _CLASS_NAME.fullmatch(rival)) for rival in rivals)
    return 2 * usual >= len(rivals) or (place.key == 1 and len(rivals) < 4)


def _holds(row: _Row, text: str) -> bool:
    lower = text.lower()
    return lower in row.held or any(lower[at.end() :] in row.held for at in re.finditer(r"[\W_](?=..)", lower))


def _differ(one: list[_Row], other: list[_Row]) -> bool:
    """Whether they have other markers, or all of one side have an attribute that none of the other has."""
    if {row.marker for row in one}.isdisjoint(row.marker for row in other):
        return True
    return bool(_common(one) - _seen(other) or _common(other) - _seen(one))


def _common(rows: list[_Row]) -> frozenset[str]:
    return frozenset.intersection(*{row.fields for row in rows})


def _seen(rows: list[_Row]) -> frozenset[str]:
    return frozenset().union(*{row.fields for row in rows})


def _name(rows: list[_Row], labels: _Labels) -> str:
    if len({row.marker for row in rows}) == 1 and rows[0].marker:
        return rows[0].marker
    words = list(dict.fromkeys(filter(None, (_titled(text) for _, text in labels))))
    stems = {form_of(row.keys[-1][0]) for row in rows}
    if len(stems) == 1 and STEM.match(f"{min(stems)}?") and all(at < len(rows[0].keys) - 1 for at, _ in labels):
        return _titled(min(stems))
    ends_in_label = bool(labels) and rows[0].keys[-1][-1] == labels[-1][1]
    return "".join(words[-2:] if ends_in_label else words[-1:])


def _titled(label: str) -> str:
    return label if _CLASS_NAME.fullmatch(label) else re.sub(r"[\W_]", "", label.title())
