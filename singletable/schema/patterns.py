"""Resolves a pattern as it is written into an AccessPattern."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import Literal

from singletable.model.access_pattern import TABLE, AccessPattern, WrittenKey
from singletable.model.attribute import Attribute, Condition
from singletable.model.declaration import SchemaPath
from singletable.model.settings import DeclaredIndex
from singletable.schema.attributes import checked_value
from singletable.schema.errors import quoted
from singletable.schema.models import Exists, Key, Pattern
from singletable.schema.scalars import as_tuple
from singletable.schema.symbols import SymbolTable
from singletable.schema.written_keys import written_key

_NEARLY_THE_SAME = 0.85


class PatternResolver:
    """The resolver of one pattern."""

    def __init__(self, name: str, given: Pattern, symbols: SymbolTable, table_key: WrittenKey) -> None:
        self._given, self._symbols, self._table_key = given, symbols, table_key
        self._errors, self._settings = symbols.errors, symbols.settings
        self._name, self._path = f"{symbols.entity}.{name}", (*symbols.path, "patterns", name)
        self._index = self._pinned_index(given.index) if given.index else None

    def resolve(self) -> AccessPattern:
        given, symbols = self._given, self._symbols
        key = self._key(given.key) if given.key else None
        by = self._partition_names(key) if given.by is None else as_tuple(given.by)
        order = as_tuple(given.order)
        exact = [name for name in by if name not in order or not self._is_bucketed(name, key)]
        self._check_key_attributes(() if given.by is None else exact, order)
        if given.shards > 1 and (key or given.index == TABLE):
            reason = "a key written by hand" if key else "the table key"
            problem = f"has shards, but the planner shards only keys that it derives, never {reason}"
            self._report(("shards",), problem, f"remove `shards`, or `{'key' if key else 'index'}`")
        if not (given.query or given.key or given.collection or given.index):
            problem = "has `query: false`, but no key to state and no collection to be read through"
            self._report(("query",), problem, "add `key`, `index` or `collection`, or remove the pattern")
        when = _conditions(given.when, _keyed((*by, *order), key), symbols, (*self._path, "when")) if given.when else ()
        return AccessPattern(
            name=self._name,
            entity=symbols.entity,
            by=by,
            order=order,
            returns=self._returns(given.returns),
            when=tuple(when),
            filter=symbols.sorted_names(given.filter, (*self._path, "filter")),
            key=key,
            index=given.index,
            collections=tuple(sorted(set(as_tuple(given.collection)))),
            shards=given.shards,
            dedicated=given.dedicated,
            query=given.query,
        )

    def _report(self, below: SchemaPath, problem: str, help: str) -> None:
        self._errors.add(self._path + below, f"{self._name} {problem}", help)

    def _pinned_index(self, pin: str) -> DeclaredIndex | None:
        """The declared index of that name. The planner creates any other, unless the name looks like a typo."""
        declared = {index.name: index for index in self._settings.indexes}
        if pin in declared or pin == TABLE or re.fullmatch("gsi[0-9]+", pin):
            return declared.get(pin)
        meant = self._errors.nearest(pin, [*declared, TABLE], _NEARLY_THE_SAME)
        if meant and not self._errors.touches_invalid(("table", "indexes", pin)):
            problem = f"is pinned to {quoted(pin)}, which is not declared and would become a new GSI"
            help = f"did you mean {quoted(meant)}? If not, declare {quoted(pin)} under table.indexes"
            self._report(("index",), problem, help)
        return None

    def _key(self, given: Key) -> WrittenKey:
        errors, pin = self._errors, self._given.index
        at, table_key_at = (*self._path, "key"), (*self._symbols.path, "key")
        has_sort = bool(self._index.sort) if self._index else pin != TABLE or self._settings.sort_key is not None
        key = written_key(given, self._symbols, at, has_sort=has_sort)
        if errors.touches_invalid(at) or errors.is_invalid((*self._path, "index")):
            return key
        if key.partition is None and pin is None:
            help = "add `partition`, or pin the pattern with `index` to one whose partition the entity writes already"
            errors.add(at, f"{self._name}'s key has no partition", help)
        elif pin == TABLE and not self._is_table_key(key) and not errors.touches_invalid(table_key_at):
            message = f"{self._name} is pinned to the table, but its key is not {self._symbols.entity}'s table key"
            errors.add(at, message, "remove `key`, or `index: table`", also=table_key_at)
        return key

    def _is_table_key(self, key: WrittenKey) -> bool:
        pairs = ((key.partition, self._table_key.partition), (key.sort, self._table_key.sort))
        return all(part is None or (own is not None and part.template == own.template) for part, own in pairs)

    def _partition_names(self, key: WrittenKey | None) -> tuple[str, ...]:
        """The attributes of the key's partition. One that is left out is what the entity writes in that field."""
        if key is None:
            return ()
        if key.partition:
            return key.partition.template.names
        on_table = (self._settings.partition_key,) if self._given.index == TABLE else ()
        fields = self._index.partition if self._index else on_table
        return tuple(dict.fromkeys(name for field in fields for name in self._names_stored_in(field.name)))

    def _names_stored_in(self, field: str) -> tuple[str, ...]:
        table_fields = (self._settings.partition_key, self._settings.sort_key)
        for declared, part in zip(table_fields, (self._table_key.partition, self._table_key.sort), strict=True):
            if declared and part and declared.name == field:
                return part.template.names
        attributes = self._symbols.attributes.values()
        return tuple(found.name for found in attributes if found.field == field and found.value_type.const is None)

    def _is_bucketed(self, name: str, key: WrittenKey | None) -> bool:
        """Whether `by` gives only a bucket of the attribute, so that the results can still be ordered by it."""
        parts = key.parts if key else ()
        if self._given.index and not (key and key.partition):
            parts = self._table_key.parts + parts
        return next((slot.is_partial for part in parts for slot in part.template.slots if slot.name == name), False)

    def _check_key_attributes(self, by: Sequence[str], order: Sequence[str]) -> None:
        seen: dict[str, str] = {}
        for role, names in (("by", by), ("order", order)):
            for position, name in enumerate(names):
                if name in seen:
                    where = f"twice in `{role}`" if seen[name] == role else "in both `by` and `order`"
                    self._report((role, position), f"has {name} {where}", "name it once")
                    continue
                seen[name] = role
                attribute = self._symbols.find(name, (*self._path, role, position))
                if attribute is None or attribute.value_type.fits_template:
                    continue
                is_binary = attribute.value_type.kind == "binary"
                if not is_binary or self._index is None:
                    problem = f"has {name} in `{role}`, but no template can hold its type, {attribute.value_type.type}"
                    help = "pin the pattern to a declared index on it" if is_binary else "use `filter` for it"
                    self._report((role, position), problem, help)

    def _returns(self, given: str | Sequence[str]) -> Literal["all", "keys"] | tuple[str, ...]:
        if given == "all":
            return "all"
        if given == "keys":
            return "keys"
        at = (*self._path, "returns")
        if isinstance(given, str) and given not in self._symbols.attributes:
            meant = self._errors.nearest(given.lower().removesuffix("_only"), ("all", "keys"))
            if meant and not self._errors.touches_invalid(self._symbols.path_of(given)):
                message = f"`returns` is all, keys or a list of attributes, not {quoted(given)}"
                self._errors.add(at, message, f"did you mean {quoted(meant)}?")
                return "all"
        return self._symbols.sorted_names(given, at) or "keys"


def _keyed(asked: Sequence[str], key: WrittenKey | None) -> set[str]:
    """The attributes without which an item has no key for the pattern."""
    templates = [part.template for part in key.parts] if key else []
    unwritten = set(asked).difference(*(template.names for template in templates))
    return unwritten.union(*(template.required_names for template in templates))


def _conditions(
    when: Mapping[str, object], keyed: Collection[str], symbols: SymbolTable, path: SchemaPath
) -> list[Condition]:
    """`keyed` holds the attributes that the pattern's key needs. A clause that always holds is dropped."""
    found = []
    for name in sorted(when):
        at, given = (*path, name), when[name]
        attribute = symbols.find(name, at, in_name=True)
        if attribute is None:
            continue
        if not isinstance(given, Exists):
            texts = [given] if isinstance(given, str) or not isinstance(given, Sequence) else given
            found.append(Condition(name, values=_values(attribute, [str(text) for text in texts], symbols, at)))
        elif not given.exists:
            _check_may_be_absent(attribute, keyed, symbols, at)
            found.append(Condition(name, exists=False))
        elif attribute.optional:
            found.append(Condition(name))
    return found


def _check_may_be_absent(attribute: Attribute, keyed: Collection[str], symbols: SymbolTable, at: SchemaPath) -> None:
    subject = f"`when` asks for items without {symbols.entity}.{attribute.name}"
    if not attribute.optional:
        help = f"make {attribute.name} optional, or remove the clause"
        symbols.errors.add(at, f"{subject}, but every item has it", help, also=symbols.path_of(attribute.name))
    elif attribute.name in keyed:
        help = f"take {attribute.name} out of `by`, `order` and `key`, or remove the clause"
        symbols.errors.add(at, f"{subject}, but the pattern's key needs it, so no item would match", help)


def _values(attribute: Attribute, texts: list[str], symbols: SymbolTable, at: SchemaPath) -> tuple[str, ...]:
    name, value_type = attribute.name, attribute.value_type
    if not texts:
        symbols.errors.add(at, f"`when` lists no value of {symbols.entity}.{name}, so no item would match")
    if not value_type.fits_template:
        problem = f"is of type {value_type.type}, whose values `when` cannot compare"
        symbols.report(name, problem, "only {exists: true} and {exists: false} apply to it", at)
        return ()
    values = set()
    for position, text in enumerate(texts):
        value = checked_value(name, value_type, text, symbols, (*at, position))
        if value and value_type.listed and value not in value_type.listed:
            help = symbols.errors.suggest(value, value_type.listed)
            symbols.report(name, f"can never be {quoted(value)}: that is not among its values", help, (*at, position))
        values.add(value)
    return tuple(sorted(filter(None, values)))
