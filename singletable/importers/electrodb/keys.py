"""The text that ElectroDB puts in each key field."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from singletable.base.errors import InputError
from singletable.importers.electrodb.json_models import IndexJson, KeyJson, ModelJson
from singletable.model.access_pattern import WrittenPart
from singletable.model.attribute import Case, ValueType
from singletable.model.template import Slot, Template, fold

_PLACEHOLDER = re.compile(r"\$\{([^}]*)\}?")
_CASES: Mapping[str | None, Case | None] = {"none": None, "upper": "upper"}
_BIT = ValueType("integer", enum=("0", "1"))


class _Affixes(NamedTuple):
    """The text around a default key's attributes, and whether its field is a Number."""

    prefix: str
    postfix: str
    numeric: bool


class KeyWriter:
    """A builder of one model's key parts. Call it in the model's order: the first index to use a field defines it."""

    def __init__(self, spec: ModelJson, value_types: Mapping[str, ValueType]) -> None:
        self._spec = spec
        self._value_types = value_types
        self._affixes: dict[str, _Affixes] = {}

    def parts(self, index: IndexJson) -> tuple[WrittenPart, WrittenPart | None]:
        prefix, postfix = self._sort_affixes(index)
        partition = self._part(index.pk, self._partition_prefix(index), "", in_sort=False)
        return partition, self._part(index.sk, prefix, postfix, in_sort=True) if index.sk else None

    def collection_prefixes(self, index: IndexJson) -> dict[str, str]:
        """What the query of each of the index's collections sends to begins_with. It ends in no delimiter."""
        affixes = self._affixes.get(index.sk.field or "") if index.sk else None
        if index.sk is None or affixes is None:
            return {}
        if affixes.numeric or template_of(self._spec, index.sk):
            return dict.fromkeys(index.collection, "")
        paths = {name: _collection_path(index.collection[: at + 1]) for at, name in enumerate(index.collection)}
        is_clustered = index.type == "clustered"
        return {name: fold(affixes.prefix if is_clustered else path, case_of(index.sk)) for name, path in paths.items()}

    def _sort_affixes(self, index: IndexJson) -> tuple[str, str]:
        names = self._spec.model
        collection = _collection_path(index.collection)
        versioned = names.entity if self._spec.beta else f"{names.entity}_{names.version}"
        entity = f"#{versioned}" if collection else f"${versioned}"
        return (collection, entity) if index.type == "clustered" else (collection + entity, "")

    def _partition_prefix(self, index: IndexJson) -> str:
        names = self._spec.model
        prefix = f"${names.service}_{names.version}" if self._spec.beta else f"${names.service}"
        if index.sk is None:
            prefix += "".join(self._sort_affixes(index))
        return f"{prefix}_{index.scope}" if index.scope else prefix

    def _part(self, key: KeyJson, prefix: str, postfix: str, *, in_sort: bool) -> WrittenPart:
        if not key.field:
            raise InputError("a key has no field")
        names = composites(self._spec, key)
        affixes = self._affixes.setdefault(key.field, _Affixes(prefix, postfix, self._is_numeric(key)))
        if affixes.numeric and names:
            value_type = self._value_types[names[0]]
            slot = Slot(names[0], _BIT if value_type.kind == "boolean" else value_type)
            return WrittenPart(Template.of([slot]), "N", key.field)
        if template := template_of(self._spec, key):
            pieces = [self._slot(text) if odd % 2 else text for odd, text in enumerate(_PLACEHOLDER.split(template))]
        else:
            labelled = [piece for name in names for piece in (f"#{self._label(name, in_sort)}_", self._slot(name))]
            pieces = [affixes.prefix, *labelled, affixes.postfix]
        # Literals are folded here as well, so that plans and findings show them as they are stored.
        case = case_of(key)
        folded = [fold(piece, case) if isinstance(piece, str) and piece.isascii() else piece for piece in pieces]
        return WrittenPart(Template.of(folded, case), "S", key.field)

    def _is_numeric(self, key: KeyJson) -> bool:
        names = composites(self._spec, key)
        if key.cast == "number" and len(names) > 1:
            raise InputError(f'"{key.field}" is cast to a number, but has several composites')
        kind = self._spec.attributes[names[0]].type if len(names) == 1 else None
        if key.cast is None:
            return kind == "number" and template_of(self._spec, key) == f"${{{names[0]}}}"
        return key.cast == "number" and kind in ("number", "string", "boolean")

    def _label(self, name: str, in_sort: bool) -> str:
        """An empty label counts in a sort key, and not in a partition key."""
        label = self._spec.attributes[name].label
        return name if label is None or (not label and not in_sort) else label

    def _slot(self, name: str) -> Slot:
        padding = self._spec.attributes[name].padding
        pad = (padding.length, padding.char) if padding and padding.length > 0 and padding.char else None
        return Slot(name, self._value_types[name], pad=pad)


def template_of(spec: ModelJson, key: KeyJson) -> str | None:
    """None for a default key. A key whose field is its one attribute has that attribute for a template."""
    layout = key.layout
    if isinstance(layout, str):
        return layout or None
    stored = {attribute.field or name for name, attribute in spec.attributes.items()}
    return f"${{{key.field}}}" if layout == [key.field] and key.field in stored else None


def composites(spec: ModelJson, key: KeyJson | None) -> list[str]:
    if key is None:
        return []
    if key.layout is None:
        raise InputError(f'"{key.field}" has neither composite nor template')
    names = _PLACEHOLDER.findall(key.layout) if isinstance(key.layout, str) else key.layout
    for name in names:
        if name not in spec.attributes:
            raise InputError(f'a key uses "{name}", which is not an attribute')
    return names


def case_of(key: KeyJson) -> Case | None:
    return _CASES.get(key.casing, "lower")


def _collection_path(names: list[str]) -> str:
    return "$" + "#".join(names) if names else ""
