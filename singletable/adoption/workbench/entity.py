"""Finds the attributes, templates and patterns that fit one entity's sample rows."""

import re
from collections.abc import Sequence
from itertools import pairwise, takewhile
from typing import Any

from singletable.adoption.workbench.grouping import GENERIC_FIELD, USUAL_LABELS, Group, Rows
from singletable.adoption.workbench.shapes import IndexShape, Row, text_of
from singletable.base.errors import InputError
from singletable.model.attribute import ValueType
from singletable.schema.attributes import canonical

_TYPES = {"S": "string", "N": "number", "B": "binary", "BOOL": "boolean", "L": "list", "M": "map"}
_TYPES |= dict.fromkeys(("SS", "NS", "BS"), "set")
_NAME = re.compile(r"[^\W\d]\w*")
_PLACEHOLDER = re.compile(r"\$?[<{\[]+([^<>{}\[\]]+)[>}\]]+")
_STEM = re.compile(r"[^\W\d_]+[-_:/]+")


class EntityDraft:
    """A key field holds a template where its values have labels or parts, and is otherwise a plain attribute.

    `_columns` has each attribute's value in each row. `_unstored` has the label of each value that only keys hold.
    """

    def __init__(self, group: Group, samples: Rows) -> None:
        self._group, self._rows, self._samples, self._table = group, group.rows, samples, samples.table
        self._own_fields = self._table.key_attributes.fields
        for field in self._own_fields:
            if any(not text_of(row, field) for row in self._rows):
                raise InputError(f'a sample row of {group.name} has no text or number in the key "{field}"')
        self._templated = {key.attribute_name for key in self._table.keys if self._holds_template(key.attribute_name)}
        self._declared = {each.attribute_name: each.attribute_type for each in self._table.non_key_attributes}
        self._declared |= {key.attribute_name: key.attribute_type for key in self._table.keys}
        names = dict.fromkeys([*self._own_fields, *(name for row in self._rows for name in row), *group.listed])
        self._columns = {name: self._column(name) for name in names if name not in self._templated}
        self._unstored: dict[str, str] = {}
        self._templates: dict[str, str] = {}
        self._in_text: set[str] = set()

    def document(self) -> dict[str, Any]:
        aliases = (self._group.aliases.partition_key_alias, self._group.aliases.sort_key_alias)
        key = [
            self._template(field, self._rows, alias) for field, alias in zip(self._own_fields, aliases, strict=False)
        ]
        by = _names_in(key[0])
        # With no prefix to send, the partition is read as a whole, and not for this entity alone.
        is_askable = not (len(key) > 1 and key[1].startswith("{") and self._samples.shares_partitions(self._rows))
        patterns = {_pattern_name(by): {"by": by, "index": "table"}} if is_askable else {}
        for index in self._table.global_secondary_indexes:
            if pattern := self._pattern(index):
                name = _pattern_name(pattern["by"])
                patterns[f"{name}_{index.index_name}" if name in patterns else name] = pattern
        return {
            "attributes": {name: self._attribute(name) for name in [*self._unstored, *self._columns]},
            "key": dict(zip(("partition", "sort"), key, strict=False)),
            "patterns": patterns,
        }

    def _holds_template(self, field: str) -> bool:
        rows = [row for row in self._rows if "S" in row.get(field, ())]
        if not rows:
            return not self._rows and field in self._own_fields
        parted = [self._samples.segments(row, field) for row in rows]
        if GENERIC_FIELD.fullmatch(field):
            return True
        return all(len(each) > 1 for each in parted) or (
            field in self._own_fields and all(p[0].is_label for p in parted)
        )

    def _column(self, field: str) -> list[str | None]:
        return [text_of(row, field) for row in self._rows]

    def _pattern(self, index: IndexShape) -> dict[str, Any] | None:
        keys, fields = index.key_attributes, index.key_attributes.fields
        rows = [row for row in self._rows if all(field in row for field in fields)]
        if not rows and (self._rows or not self._columns.keys() | self._templates.keys() >= set(fields)):
            return None
        for field in fields:
            # The values of a sparse key cannot be read back out of it, nor can a multi-attribute key be a template.
            is_sparse = len(rows) < len(self._rows) and self._needs_new_values(field, rows)
            if field in self._templated - self._templates.keys() and (is_sparse or len(fields) > 2):
                self._templated.remove(field)
                self._columns[field] = self._column(field)
        pattern: dict[str, Any] = {"index": index.index_name}
        if self._templated.isdisjoint(fields):
            pattern["by"] = [key.attribute_name for key in keys.partition_key]
            pattern |= {"order": [key.attribute_name for key in keys.sort_key]} if keys.sort_key else {}
        else:
            templates = [self._template(field, rows) for field in fields]
            pattern |= {"by": _names_in(templates[0]), "key": dict(zip(("partition", "sort"), templates, strict=False))}
        if index.projection.projection_type != "ALL":
            pattern["returns"] = [
                name for name in index.projection.non_key_attributes if name in self._columns
            ] or "keys"
        return pattern

    def _needs_new_values(self, field: str, rows: Sequence[Row]) -> bool:
        places = pairwise(["", *self._parts(field, rows)])
        labelled = ((before if isinstance(before, str) else "", part) for before, part in places)
        return any(not isinstance(part, str) and self._holder(label, part, rows) is None for label, part in labelled)

    def _template(self, field: str, rows: Sequence[Row], alias: str = "") -> str:
        if field not in self._templated:
            return f"{{{field}}}"
        if field not in self._templates:
            self._templates[field] = self._infer(field, rows, alias) if rows else self._from_alias(field, alias)
        return self._templates[field]

    def _parts(self, field: str, rows: Sequence[Row]) -> list[str | list[str]]:
        """A label, or the value that each row has there, for each place between delimiters."""
        parted = [self._samples.segments(row, field) for row in rows]
        if len({len(each) for each in parted}) > 1:
            starts = zip(*(each[:-1] for each in parted), strict=False)
            shared = len(list(takewhile(lambda column: len(set(column)) == 1 and column[0].is_label, starts)))
            rest = [self._samples.delimiter.join(part.text for part in each[shared:]) for each in parted]
            return [*(part.text for part in parted[0][:shared]), rest]
        columns = list(zip(*parted, strict=True))
        if any("" in texts and len(texts) > 1 for texts in ({part.text for part in column} for column in columns)):
            return [[text_of(row, field) or "" for row in rows]]
        return [
            column[0].text
            if len({part.text for part in column}) == 1 and column[0].is_label
            else [p.text for p in column]
            for column in columns
        ]

    def _infer(self, field: str, rows: Sequence[Row], alias: str) -> str:
        parts = self._parts(field, rows)
        aliased = [name for name in self._alias_parts(alias)[1::2] if _NAME.fullmatch(name) and name != field]
        if len(aliased) != sum(not isinstance(part, str) for part in parts):
            aliased = []
        pieces, label = [], ""
        for part in parts:
            if isinstance(part, str):
                label = part or label
                pieces.append(part.replace("{", "{{").replace("}", "}}"))
                continue
            wanted = aliased.pop(0) if aliased else _value_name(label, part)
            name = self._holder(label, part, rows) or self._new_value(wanted, label, part)
            self._in_text.add(name)
            pieces.append(f"{{{name}}}")
            label = ""
        return self._samples.delimiter.join(pieces)

    def _from_alias(self, field: str, alias: str) -> str:
        """Without rows, an alias such as `USER#<id>` is all that there is to go by."""
        if self._declared[field] != "S" or alias in ("", field):
            self._templated.remove(field)
            self._columns[field] = []
            return f"{{{field}}}"
        pieces = self._alias_parts(alias)
        for position in range(1, len(pieces), 2):
            name = re.sub(r"\W+", "", pieces[position]) or "id"
            self._in_text.add(name)
            if name not in self._columns:
                self._columns[name], self._unstored[name] = [], ""
            pieces[position] = f"{{{name}}}"
        return "".join(pieces)

    def _alias_parts(self, alias: str) -> list[str]:
        """Literal text and names in turn. Where no name is in brackets, labels are in upper case or are usual ones."""
        if _PLACEHOLDER.search(alias):
            return _PLACEHOLDER.split(alias)
        parts = [""]
        for piece in re.split(f"({re.escape(self._samples.delimiter)})", alias):
            if piece == piece.upper() or piece.lower() in USUAL_LABELS:
                parts[-1] += piece
            else:
                parts += [piece, ""]
        return parts

    def _holder(self, label: str, values: list[str], rows: Sequence[Row]) -> str | None:
        """The attribute, or value of another key, that has these values in these rows.

        Samples reuse their ids, so the `1` of `ORDER#1` is not taken for that of `USER#1`, nor for a quantity.
        """
        chosen = {id(row) for row in rows}
        is_chance = len(set(values)) == 1 and len(values[0]) < 3
        for name, column in self._columns.items():
            if label and self._unstored.get(name, "") not in ("", label):
                continue
            is_related = name in self._unstored or label.lower() in name.lower() or name.lower().endswith("id")
            if is_chance and not is_related:
                continue
            held = [value for row, value in zip(self._rows, column, strict=True) if id(row) in chosen]
            if held == values and name != self._samples.marker and not set(name) & set("{}") and self._is_uniform(name):
                return name
        return None

    def _new_value(self, wanted: str, label: str, values: list[str]) -> str:
        taken = self._columns.keys() | self._declared.keys()
        name = next(each for number in range(1, len(taken) + 2) if (each := _numbered(wanted, number)) not in taken)
        self._columns[name], self._unstored[name] = list(values), label
        return name

    def _tags(self, name: str) -> set[str]:
        return {tag for row in self._rows for tag in row.get(name, ())} or {self._declared.get(name, "S")}

    def _is_uniform(self, name: str) -> bool:
        return len(self._tags(name)) == 1

    def _attribute(self, name: str) -> str | dict[str, Any]:
        values = [value for value in self._columns[name] if value is not None]
        if name in self._unstored:
            return {"type": self._text_type(name, values), **self._shared_stem(name, values), "field": None}
        if name == self._samples.marker and len(set(values)) == 1:
            projections = [index.projection for index in self._table.global_secondary_indexes]
            # A const must be in every INCLUDE projection, and these are fixed.
            is_projected = all(
                each.projection_type != "INCLUDE" or name in each.non_key_attributes for each in projections
            )
            return {"const": values[0]} if is_projected else {"enum": values[:1]}
        kind = _TYPES.get(next(iter(self._tags(name))), "any") if self._is_uniform(name) else "any"
        always = all(name in row for row in self._rows) if self._rows else name in (*self._own_fields, *self._in_text)
        if kind == "string" and always and (stem := self._shared_stem(name, values)):
            return {"type": self._text_type(name, values), **stem}
        return ("" if always else "optional ") + (self._text_type(name, values) if kind == "string" else kind)

    def _shared_stem(self, name: str, values: list[str]) -> dict[str, str]:
        """A value that is a whole table key is told from other entities' keys only by how it starts: `ORD-17`."""
        is_whole_key = any(self._templates.get(field, f"{{{field}}}") == f"{{{name}}}" for field in self._own_fields)
        stems = {found[0] if (found := _STEM.match(value)) else "" for value in values}
        is_shared = is_whole_key and len(set(values)) > 1 and len(stems) == 1 and all(stems)
        return {"pattern": f"{stems.pop()}.*"} if is_shared else {}

    def _text_type(self, name: str, values: list[str]) -> str:
        in_key = name in self._in_text or any(key.attribute_name == name for key in self._table.keys)
        narrow = ("timestamp", "date", "ulid", "uuid", "email") if values else ()
        candidates = (*narrow, "id") if in_key else narrow
        return next((each for each in candidates if _all_fit(values, each, self._samples.delimiter)), "string")


def _all_fit(values: Sequence[str], type: str, delimiter: str) -> bool:
    try:
        return all(canonical(value, ValueType(type), delimiter) == value for value in values)
    except ValueError:
        return False


def _value_name(label: str, values: Sequence[str]) -> str:
    is_time = all(re.match(r"\d{4}-\d\d-\d\d", value) for value in values)
    stem = re.sub(r"\W+", "_", label.lower())
    return "_".join(filter(None, (stem, "time" if is_time else "id")))


def _numbered(name: str, number: int) -> str:
    return name if number == 1 else f"{name}_{number}"


def _names_in(template: str) -> list[str]:
    return list(dict.fromkeys(filter(None, re.findall(r"\{\{|\{([^{}]+)\}", template))))


def _pattern_name(by: Sequence[str]) -> str:
    return "by_" + "_and_".join(re.sub(r"\W+", "_", name) for name in by) if by else "all"
