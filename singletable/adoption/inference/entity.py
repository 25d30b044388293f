"""Finds the attributes, templates and patterns that explain one entity's items."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

from singletable.adoption.draft import Draft, pattern_name, returns_of
from singletable.adoption.inference.columns import Column, scalars
from singletable.adoption.inference.grouping import Group
from singletable.adoption.inference.segments import GENERIC_FIELD, form_of, identifier, literal_pattern, none_of, unused
from singletable.adoption.inference.sparseness import find_when, is_in_one_state
from singletable.adoption.inference.templates import Fit, KeyValues, Use, fit
from singletable.base.wording import counted, listed
from singletable.keys.values import text_of
from singletable.model.table import Index, Table

_ROLES = ("partition", "sort")
_MOST_ATTRIBUTES = 300
# Fewer items do not show that an attribute outside the keys is always there, or always a whole number.
_ENOUGH_ITEMS = 20
# Where no more than this share of the items lack a key, it is missing from them, and not sparse.
_MISSING_SHARE = 0.05
_FRACTIONAL = re.compile("price|amount|total|cost|balance|rate|rating|score|weight|fee|tax", re.IGNORECASE)


class EntityInference:
    """The inference of one entity. Each key field is a template if one explains it, and else a plain attribute.

    `names` has what the source calls the values in each field of the table key, if anything.
    """

    def __init__(self, group: Group, table: Table, delimiter: str, names: Mapping[str, Sequence[str]]) -> None:
        self._group, self._items = group, group.items
        self._table, self._delimiter, self._names = table, delimiter, names
        self._types = {field.name: field.type for field in table.attribute_definitions}
        self._holders = {field: self._rows_with([field]) for field in self._types}
        self._members = {index: rows for index in table.indexes if (rows := self._rows_with(index.field_names))}
        self._composed = [field for field in self._types if self._may_be_composed(field)]
        # The fields that more items have come first: they show best how an attribute is spelt.
        self._composed.sort(key=lambda field: -len(self._holders[field]))
        self._unexplained: dict[str, Fit] = {}
        self._columns: dict[str, Column] = {}
        self._fits: dict[str, Fit] = {}
        self._when: dict[Index, dict[str, Any]] = {}
        while field := self._first_misfit():
            self._composed.remove(field)

    def add_to(self, draft: Draft, name: str) -> None:
        key = dict(zip(_ROLES, map(self._part, self._table.field_names), strict=False))
        patterns: dict[str, Any] = {}
        for index in (None, *self._members):
            pattern = self._pattern(index)
            title = unused(pattern_name(pattern["by"]), patterns)
            patterns[title] = pattern
            fields = (index or self._table).field_names
            if any(self._fits[field].has_doubtful_literal for field in fields if field in self._fits):
                place = ("entities", name, "patterns", title, "key") if index else ("entities", name, "key")
                draft.guess(place, "a word that every item has there is taken for a literal")
            if "when" in pattern:
                draft.guess(("entities", name, "patterns", title, "when"), "it tells the items that have the key")
            elif index and (doubt := self._doubt_of_density(index)):
                reason = f"every item is taken to have this key, but {doubt}; if it is sparse, add `when`"
                draft.guess(("entities", name, "patterns", title), reason)
        used = {use.column for found in self._fits.values() for use in found.uses}
        needed = {column.name for column in used}.union(*self._when.values())
        needed |= {".".join(each.split(".")[:end]) for each in needed for end in range(1, each.count(".") + 1)}
        attributes = {}
        for column in self._columns.values():
            if len(column.path) < 2 or column.name in needed:
                attributes[column.name] = self._attribute(column, column.name in needed)
                if guess := self._guess(column):
                    draft.guess(("entities", name, "attributes", column.name), guess)
        draft.entities[name] = {"attributes": attributes, "key": key, "patterns": patterns}
        if len(self._items) < 3:
            draft.guess(
                ("entities", name, "key"), f"from {counted(len(self._items), 'item')}, a literal may be a value"
            )

    def _rows_with(self, fields: Sequence[str]) -> set[int]:
        return {row for row, item in enumerate(self._items) if all(item.get(field) is not None for field in fields)}

    def _may_be_composed(self, field: str) -> bool:
        indexes = [index for index in self._members if field in index.field_names]
        texts = [text_of(self._items[row][field]) for row in self._holders[field]]
        if self._types[field] == "B" or field in self._group.markers or not all(texts):
            return False
        if field not in self._table.field_names:
            covered = set().union(*(self._members[index] for index in indexes))
            if not indexes or covered != self._holders[field] or any(map(_is_multi_attribute, indexes)):
                return False
        if GENERIC_FIELD.fullmatch(field) or self._group.labels.get(field):
            return True
        is_parted = all(self._delimiter in str(text) and form_of(str(text)) not in ("time", "uuid") for text in texts)
        return self._types[field] == "S" and is_parted

    def _first_misfit(self) -> str | None:
        """Fits every composed field, and gives one that has to be a plain attribute instead."""
        self._columns, self._fits, self._when = self._stored_columns(), {}, {}
        for field in self._composed:
            self._fits[field] = self._fit(field)
            parts = [part for part in self._fits[field].parts if part]
            is_bare = len(parts) == 1 and isinstance(parts[0], Use) and (parts[0].is_new or parts[0].blank)
            if is_bare and field not in self._table.field_names:
                return field
        for index, members in self._members.items():
            if misfit := self._explain_sparseness(index, members):
                self._unexplained[misfit] = self._fits[misfit]
                return misfit
        return None

    def _stored_columns(self) -> dict[str, Column]:
        counts = Counter(field for item in self._items for field in item if field in self._types or _is_name(field))
        kept = {field for field, _ in counts.most_common(_MOST_ATTRIBUTES)} | self._types.keys()
        columns: dict[str, Column] = {}
        for field in counts:
            if field in kept and field not in self._composed:
                is_safe = not re.search(r"[{}:?.$]", field)
                name = field if is_safe else unused(identifier(field) or "value", [*counts, *columns])
                column = Column(name, (field,), [item.get(field) for item in self._items])
                if field != self._table.ttl or column.kind == "number":
                    columns[name] = column
        paths = Counter(
            path[:end] for item in self._items for path, _ in scalars(item) for end in range(2, len(path) + 1)
        )
        for path, _ in paths.most_common(_MOST_ATTRIBUTES):
            if (parent := columns.get(".".join(path[:-1]))) and parent.kind == "map":
                values = [members.get(path[-1]) if members else None for members in parent.values]
                columns[".".join(path)] = Column(".".join(path), path, values)
        return columns

    def _fit(self, field: str) -> Fit:
        keys = {row: text_of(self._items[row][field]) or "" for row in sorted(self._holders[field])}
        labels = self._group.labels.get(field)
        values = KeyValues(keys, len(self._items), self._types[field] == "N", labels, self._group.id_labels)
        found = fit(values, self._variables(), self._delimiter)
        given = self._names.get(field, ())
        for position, use in enumerate(found.uses):
            column, styles = use.column, {spelling.style for spelling in use.spellings}
            column.styles = styles & (column.styles or styles) or column.styles
            if use.is_new:
                wanted = given[position] if len(given) == len(found.uses) else self._new_name(column, field)
                column.name = unused(wanted, [*self._columns, *self._types])
                self._columns[column.name] = column
        return found

    def _variables(self) -> list[Column]:
        return [column for column in self._columns.values() if column.name not in self._group.markers]

    def _new_name(self, column: Column, field: str) -> str:
        label = column.label.lower()
        if column.all_match(r"\d{4}-\d\d.*"):
            return f"{label}_at".lstrip("_")
        if column.all_match(r"20\d\d[01]\d[0-3]\d"):
            return f"{label}_date".lstrip("_")
        is_partition = any(index.partition[0].name == field for index in self._members)
        if is_partition and field not in self._table.field_names and column.all_match(r"\d\d?"):
            return "shard"
        return label if label.endswith("id") else f"{label}_id".lstrip("_")

    def _explain_sparseness(self, index: Index, members: set[int]) -> str | None:
        """Finds the key's `when`. Gives a field that no template can have, given the items that are in the index."""
        own = [field for field in index.field_names if field in self._fits and field not in self._table.field_names]
        if not own:
            return None
        uses = [use for field in own for use in self._fits[field].uses]
        plain = [column for column in self._columns.values() if column.path in [(f,) for f in index.field_names]]
        optional = {use.column for use in uses if use.column.is_optional} | {c for c in plain if c.is_optional}
        # A value that only this key holds can be read back only if nothing else makes the key sparse.
        for field in own:
            if any(use.is_new and optional - {use.column} for use in self._fits[field].uses):
                return field
        needed = optional - {use.column for use in uses if use.blank}
        others = {row for row in range(len(self._items)) if all(each.values[row] is not None for each in needed)}
        if not (others := others - members):
            return None
        if when := find_when(
            [each for each in self._variables() if each.path or not each.is_optional], members, others
        ):
            self._when[index] = when
        elif len(others) > _MISSING_SHARE * len(members):
            return own[-1]
        return None

    def _doubt_of_density(self, index: Index) -> str | None:
        """Why a sample in which all items have the key does not show that all others do."""
        own = [field for field in index.field_names if field in self._fits and field not in self._table.field_names]
        if not own or len(self._members[index]) < len(self._items):
            return None
        if len(self._items) < _ENOUGH_ITEMS:
            return f"the sample has only {counted(len(self._items), 'item')}"
        states = [column.name for column in self._variables() if is_in_one_state(column)]
        return f"all in the sample have the same {listed(states[:3])}" if states else None

    def _part(self, field: str) -> str | dict[str, str]:
        if found := self._fits.get(field):
            return {"template": found.text, "case": found.case} if found.case else found.text
        return f"{{{self._names_in(field)[0]}}}"

    def _names_in(self, field: str) -> list[str]:
        if found := self._fits.get(field):
            return [use.column.name for use in found.uses]
        return [column.name for column in self._columns.values() if column.path == (field,)]

    def _pattern(self, index: Index | None) -> dict[str, Any]:
        fields = index.field_names if index else self._table.field_names
        split = len(index.partition) if index else 1
        by = list(dict.fromkeys(name for field in fields[:split] for name in self._names_in(field)))
        order = [name for field in fields[split:] for name in self._names_in(field) if name not in by]
        pattern: dict[str, Any] = {"index": index.name if index else "table", "by": by}
        if order:
            pattern["order"] = list(dict.fromkeys(order))
        if index:
            if not _is_multi_attribute(index) and not self._fits.keys().isdisjoint(fields):
                pattern["key"] = dict(zip(_ROLES, map(self._part, fields), strict=False))
            if index in self._when:
                pattern["when"] = self._when[index]
            stored = {column.path[0]: column.name for column in self._columns.values() if len(column.path) == 1}
            pattern |= returns_of(index, stored)
        return pattern

    def _attribute(self, column: Column, in_key: bool) -> str | dict[str, Any]:
        field = column.path[0] if len(column.path) == 1 else None
        spec: dict[str, Any]
        if field in self._group.markers:
            spec = {"const": self._group.markers[field]}
        else:
            in_key = (
                in_key or field in self._table.field_names or any(field in each.field_names for each in self._members)
            )
            spec = self._type(column, in_key)
            if column.is_optional or (not in_key and len(self._items) < _ENOUGH_ITEMS):
                spec["optional"] = True
        if field != column.name and len(column.path) < 2:
            spec["field"] = field
        if spec.keys() <= {"type", "optional"}:
            return f"{'optional ' * ('optional' in spec)}{spec['type']}"
        return spec

    def _type(self, column: Column, in_key: bool) -> dict[str, Any]:
        spellings = [use.spelling for found in self._fits.values() for use in found.uses if use.column is column]
        case, width = spellings[0].style if spellings else (None, None)
        if column.kind == "number":
            if any(spelling.is_time for spelling in spellings):
                return {"type": "timestamp", "format": column.time_format}
            if width:
                return {"type": "integer", "width": width}
            is_whole = column.all_match(r"-?\d+") and len(column.distinct) >= _ENOUGH_ITEMS
            return {"type": "integer" if is_whole and not _FRACTIONAL.search(column.name) else "number"}
        if column.kind != "string":
            return {"type": column.kind}
        folding = {"case": case} if case else {}
        if column.fixed_type:
            return {**column.fixed_type, **folding}
        if column.path and (shape := self._shape(column)):
            return {"type": "string", "pattern": shape}
        is_raw = any(not spelling.modifier for spelling in spellings) or (in_key and not spellings)
        if is_raw and all(text and self._delimiter not in text for text in column.distinct):
            return {"type": "id", **folding, **self._ending(column)}
        is_email = len(column.distinct) >= 3 and column.all_match(r"[^@\s]+@[^@\s]+")
        return {"type": "email" if is_email else "string", **folding}

    def _ending(self, column: Column) -> dict[str, str]:
        """Where a character other than the delimiter ends an id in a key, the id is taken never to hold it."""
        ends = {
            after[0]
            for found in self._fits.values()
            for use, after in pairwise(found.parts)
            if isinstance(use, Use) and use.column is column and isinstance(after, str) and after
        }
        absent = "".join(sorted(end for end in ends - {self._delimiter} if all(end not in t for t in column.distinct)))
        return {"pattern": f"{none_of(absent)}+"} if absent else {}

    def _shape(self, column: Column) -> str | None:
        """Keeps the literals at the start of a key that has no template, since they set it apart from other keys."""
        if column.name in self._types and (marker := self._group.partial_markers.get(column.name)):
            return literal_pattern(marker)
        found = self._unexplained.get(column.path[0])
        if not found:
            return None
        end = next((n for n, part in enumerate(found.parts) if isinstance(part, Use)), len(found.parts))
        prefix = "".join(map(str, found.parts[:end]))
        if not prefix or not all(text.startswith(prefix) for text in column.distinct):
            return None
        return literal_pattern(prefix) + (r"[\s\S]+" if found.uses else "")

    def _guess(self, column: Column) -> str | None:
        if not column.path:
            return "only keys hold this value, so its name is made up"
        if found := self._unexplained.get(column.path[0]) if len(column.path) == 1 else None:
            shape = "".join(part if isinstance(part, str) else "..." for part in found.parts)
            indexes = listed([index.name for index in self._members if column.path[0] in index.field_names])
            return f'no template and `when` explain "{shape}" in {indexes}, so it is a plain attribute'
        return None

    def narrowings(self) -> dict[str, list[str]]:
        """For each text in the table key, the patterns of how all its values start."""
        found = {}
        for name in (name for field in self._table.field_names for name in self._names_in(field)):
            column = self._columns[name]
            if column.kind == "string" and not column.fixed_type and not self._ending(column):
                found[name] = [start for start in (r"\d.*", "[^A-Z].*") if column.all_match(start)]
        return found


def _is_multi_attribute(index: Index) -> bool:
    return len(index.partition) > 1 or len(index.sort) > 1


def _is_name(field: str) -> bool:
    """Some applications use an id, an address or a date as an attribute's name. Those are stored values."""
    if field.startswith("singletable:"):
        return False
    return 0 < len(field) <= 255 and field.isprintable() and "@" not in field[1:] and sum(map(str.isdigit, field)) < 6
