"""Finds the attributes, templates and patterns that explain one entity's items."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise, takewhile
from typing import Any

from singletable.adoption.draft import Draft, by_and_order, identifier, key_spec, pattern_name, returns_of, unused
from singletable.adoption.inference.clustering import Cluster
from singletable.adoption.inference.columns import Column, scalars
from singletable.adoption.inference.segments import GENERIC_FIELD, form_of, literal_pattern, none_of
from singletable.adoption.inference.sparseness import find_when, is_in_one_state
from singletable.adoption.inference.templates import FittedSlot, FittedTemplate, KeyValues, fit
from singletable.base.wording import counted, listed
from singletable.keys.values import text_of
from singletable.model.table import Index, Table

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

    def __init__(self, cluster: Cluster, table: Table, delimiter: str, names: Mapping[str, Sequence[str]]) -> None:
        self._cluster, self._items = cluster, cluster.items
        self._table, self._delimiter, self._names = table, delimiter, names
        self._types = {field.name: field.type for field in table.attribute_definitions}
        self._holders = {field: self._rows_with([field]) for field in self._types}
        self._members = {index: rows for index in table.indexes if (rows := self._rows_with(index.field_names))}
        self._composed = [field for field in self._types if self._may_be_composed(field)]
        # The fields that more items have come first: they show best how an attribute is spelt.
        self._composed.sort(key=lambda field: -len(self._holders[field]))
        self._unexplained: dict[str, FittedTemplate] = {}
        self._columns: dict[str, Column] = {}
        self._templates: dict[str, FittedTemplate] = {}
        self._when: dict[Index, dict[str, Any]] = {}
        while field := self._fit_templates():
            self._composed.remove(field)

    def add_to(self, draft: Draft, name: str) -> None:
        key = key_spec(map(self._template_spec, self._table.field_names))
        patterns: dict[str, Any] = {}
        for index in (None, *self._members):
            pattern = self._pattern(index)
            title = unused(pattern_name(pattern["by"]), patterns)
            patterns[title] = pattern
            fields = (index or self._table).field_names
            if any(self._templates[field].has_doubtful_literal for field in fields if field in self._templates):
                place = ("entities", name, "patterns", title, "key") if index else ("entities", name, "key")
                draft.guesses[place] = "a word that every item has there is taken for a literal"
            if "when" in pattern:
                draft.guesses["entities", name, "patterns", title, "when"] = "it tells the items that have the key"
            elif index and (doubt := self._doubt_of_density(index)):
                reason = f"every item is taken to have this key, but {doubt}; if it is sparse, add `when`"
                draft.guesses["entities", name, "patterns", title] = reason
        needed = {slot.column.name for slot in self._slots(self._templates)}.union(*self._when.values())
        needed |= {".".join(each.split(".")[:end]) for each in needed for end in range(1, each.count(".") + 1)}
        attributes = {}
        for column in self._columns.values():
            if len(column.path) < 2 or column.name in needed:
                attributes[column.name] = self._attribute(column, column.name in needed)
                if guess := self._guess(column):
                    draft.guesses["entities", name, "attributes", column.name] = guess
        draft.entities[name] = {"attributes": attributes, "key": key, "patterns": patterns}
        draft.narrowings[name] = self._narrowings()
        if len(self._items) < 3:
            reason = f"from {counted(len(self._items), 'item')}, a literal may be a value"
            draft.guesses["entities", name, "key"] = reason

    def _rows_with(self, fields: Sequence[str]) -> set[int]:
        return {row for row, item in enumerate(self._items) if all(item.get(field) is not None for field in fields)}

    def _indexes_on(self, field: str | None) -> list[Index]:
        return [index for index in self._members if field in index.field_names]

    def _may_be_composed(self, field: str) -> bool:
        indexes = self._indexes_on(field)
        texts = [text_of(self._items[row][field]) for row in self._holders[field]]
        if self._types[field] == "B" or field in self._cluster.markers or not all(texts):
            return False
        if field not in self._table.field_names:
            covered = set().union(*(self._members[index] for index in indexes))
            if not indexes or covered != self._holders[field] or any(one.is_multi_attribute for one in indexes):
                return False
        if GENERIC_FIELD.fullmatch(field) or self._cluster.labels.get(field):
            return True
        is_parted = all(self._delimiter in str(text) and form_of(str(text)) not in ("time", "uuid") for text in texts)
        return self._types[field] == "S" and is_parted

    def _fit_templates(self) -> str | None:
        """Stops at a composed field that has to be a plain attribute instead, and returns it."""
        self._columns, self._templates, self._when = self._stored_columns(), {}, {}
        for field in self._composed:
            self._templates[field] = self._fit(field)
            parts = [part for part in self._templates[field].parts if part]
            is_bare = len(parts) == 1 and isinstance(parts[0], FittedSlot) and (parts[0].is_new or parts[0].blank)
            if is_bare and field not in self._table.field_names:
                return field
        for index, members in self._members.items():
            if misfit := self._explain_sparseness(index, members):
                self._unexplained[misfit] = self._templates[misfit]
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

    def _fit(self, field: str) -> FittedTemplate:
        keys = {row: text_of(self._items[row][field]) or "" for row in sorted(self._holders[field])}
        labels = self._cluster.labels.get(field)
        values = KeyValues(keys, len(self._items), self._types[field] == "N", labels, self._cluster.id_labels)
        found = fit(values, self._variables(), self._delimiter)
        given = self._names.get(field, ())
        for position, slot in enumerate(found.slots):
            column, styles = slot.column, {spelling.style for spelling in slot.spellings}
            column.styles = styles & (column.styles or styles) or column.styles
            if slot.is_new:
                wanted = given[position] if len(given) == len(found.slots) else self._new_name(column, field)
                column.name = unused(wanted, [*self._columns, *self._types])
                self._columns[column.name] = column
        return found

    def _variables(self) -> list[Column]:
        return [column for column in self._columns.values() if column.name not in self._cluster.markers]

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

    def _own_fields(self, index: Index) -> list[str]:
        """Those of its key fields that have a template, and are not the table's."""
        return [name for name in index.field_names if name in self._templates and name not in self._table.field_names]

    def _slots(self, fields: Iterable[str]) -> list[FittedSlot]:
        return [slot for field in fields for slot in self._templates[field].slots]

    def _explain_sparseness(self, index: Index, members: set[int]) -> str | None:
        """Finds the key's `when`. Gives a field that no template can have, given the items that are in the index."""
        own = self._own_fields(index)
        if not own:
            return None
        slots = self._slots(own)
        plain = [column for column in self._columns.values() if column.field in index.field_names]
        optional = {slot.column for slot in slots if slot.column.is_optional} | {c for c in plain if c.is_optional}
        # A value that only this key holds can be read back only if nothing else makes the key sparse.
        for field in own:
            if any(slot.is_new and optional - {slot.column} for slot in self._templates[field].slots):
                return field
        needed = optional - {slot.column for slot in slots if slot.blank}
        others = {row for row in range(len(self._items)) if all(each.values[row] is not None for each in needed)}
        if not (others := others - members):
            return None
        candidates = [column for column in self._variables() if column.path or not column.is_optional]
        if when := find_when(candidates, members, others):
            self._when[index] = when
        elif len(others) > _MISSING_SHARE * len(members):
            return own[-1]
        return None

    def _doubt_of_density(self, index: Index) -> str | None:
        """Why a sample in which all items have the key does not show that all others do."""
        own = self._own_fields(index)
        if not own or len(self._members[index]) < len(self._items):
            return None
        if len(self._items) < _ENOUGH_ITEMS:
            return f"the sample has only {counted(len(self._items), 'item')}"
        states = [column.name for column in self._variables() if is_in_one_state(column)]
        return f"all in the sample have the same {listed(states[:3])}" if states else None

    def _template_spec(self, field: str) -> str | dict[str, str]:
        if found := self._templates.get(field):
            return {"template": found.text, "case": found.case} if found.case else found.text
        return f"{{{self._names_in(field)[0]}}}"

    def _names_in(self, field: str) -> list[str]:
        if found := self._templates.get(field):
            return [slot.column.name for slot in found.slots]
        return [column.name for column in self._columns.values() if column.field == field]

    def _pattern(self, index: Index | None) -> dict[str, Any]:
        by, order = by_and_order(index or self._table, self._names_in)
        pattern: dict[str, Any] = {"index": index.name if index else "table", "by": by}
        if order:
            pattern["order"] = order
        if index:
            if not index.is_multi_attribute and not self._templates.keys().isdisjoint(index.field_names):
                pattern["key"] = key_spec(map(self._template_spec, index.field_names))
            if index in self._when:
                pattern["when"] = self._when[index]
            stored = {column.field: column.name for column in self._columns.values() if column.field is not None}
            pattern |= returns_of(index, stored)
        return pattern

    def _attribute(self, column: Column, in_key: bool) -> str | dict[str, Any]:
        field = column.field
        spec: dict[str, Any]
        if field in self._cluster.markers:
            spec = {"const": self._cluster.markers[field]}
        else:
            in_key = in_key or field in self._table.field_names or bool(self._indexes_on(field))
            spec = self._type(column, in_key)
            if column.is_optional or (not in_key and len(self._items) < _ENOUGH_ITEMS):
                spec["optional"] = True
        if field != column.name and len(column.path) < 2:
            spec["field"] = field
        if spec.keys() <= {"type", "optional"}:
            return f"{'optional ' * ('optional' in spec)}{spec['type']}"
        return spec

    def _type(self, column: Column, in_key: bool) -> dict[str, Any]:
        spellings = [slot.spelling for slot in self._slots(self._templates) if slot.column is column]
        case, width = spellings[0].style if spellings else (None, None)
        if column.kind == "number":
            if any(spelling.is_time for spelling in spellings) and column.fixed_type:
                return dict(column.fixed_type)
            if width:
                return {"type": "integer", "width": width}
            is_whole = column.all_match(r"-?\d+") and len(column.distinct) >= _ENOUGH_ITEMS
            return {"type": "integer" if is_whole and not _FRACTIONAL.search(column.name) else "number"}
        if column.kind != "text":
            return {"type": column.kind}
        folding = {"case": case} if case else {}
        if column.fixed_type:
            return {**column.fixed_type, **folding}
        if column.path and (pattern := self._literal_start(column)):
            return {"type": "string", "pattern": pattern}
        is_raw = any(not spelling.modifier for spelling in spellings) or (in_key and not spellings)
        if is_raw and all(text and self._delimiter not in text for text in column.distinct):
            return {"type": "id", **folding, **self._ending(column)}
        is_email = len(column.distinct) >= 3 and column.all_match(r"[^@\s]+@[^@\s]+")
        return {"type": "email" if is_email else "string", **folding}

    def _ending(self, column: Column) -> dict[str, str]:
        """Where a character other than the delimiter ends an id in a key, the id is taken never to hold it."""
        ends = {
            after[0]
            for found in self._templates.values()
            for slot, after in pairwise(found.parts)
            if isinstance(slot, FittedSlot) and slot.column is column and isinstance(after, str) and after
        }
        absent = "".join(sorted(end for end in ends - {self._delimiter} if all(end not in t for t in column.distinct)))
        return {"pattern": f"{none_of(absent)}+"} if absent else {}

    def _literal_start(self, column: Column) -> str | None:
        """Keeps the literals at the start of a key that has no template, since they set it apart from other keys."""
        if column.name in self._types and (marker := self._cluster.partial_markers.get(column.name)):
            return literal_pattern(marker)
        found = self._unexplained.get(column.path[0])
        if not found:
            return None
        prefix = "".join(map(str, takewhile(lambda part: isinstance(part, str), found.parts)))
        if not prefix or not all(text.startswith(prefix) for text in column.distinct):
            return None
        return literal_pattern(prefix) + (r"[\s\S]+" if found.slots else "")

    def _guess(self, column: Column) -> str | None:
        if not column.path:
            return "only keys hold this value, so its name is made up"
        if column.field is not None and (found := self._unexplained.get(column.field)):
            outline = "".join(part if isinstance(part, str) else "..." for part in found.parts)
            indexes = listed([index.name for index in self._indexes_on(column.field)])
            return f'no template and `when` explain "{outline}" in {indexes}, so it is a plain attribute'
        return None

    def _narrowings(self) -> dict[str, list[str]]:
        """For each text in the table key, the patterns of how all its values start."""
        found = {}
        for name in (name for field in self._table.field_names for name in self._names_in(field)):
            column = self._columns[name]
            if column.kind == "text" and not column.fixed_type and not self._ending(column):
                found[name] = [start for start in (r"\d.*", "[^A-Z].*") if column.all_match(start)]
        return found


def _is_name(field: str) -> bool:
    """Some applications use an id, an address or a date as an attribute's name. Those are stored values."""
    if field.startswith("singletable:"):
        return False
    return 0 < len(field) <= 255 and field.isprintable() and "@" not in field[1:] and sum(map(str.isdigit, field)) < 6
