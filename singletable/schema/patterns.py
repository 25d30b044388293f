"""Resolves a pattern as it is written into an AccessPattern."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import Literal

from singletable.model.access_pattern import TABLE, AccessPattern, DeclaredIndex, Settings, WrittenKey
from singletable.model.attribute import Attribute, Condition
from singletable.model.declaration import SchemaPath
from singletable.schema.attributes import Scope
from singletable.schema.errors import quoted
from singletable.schema.models import Exists, Key, Pattern
from singletable.schema.scalars import as_tuple
from singletable.schema.written_keys import written_key

_NEARLY_THE_SAME = 0.85


class PatternResolver:
    """The resolver of one entity's patterns."""

    def __init__(self, scope: Scope, table_key: WrittenKey, settings: Settings) -> None:
        self.scope = scope
        self.errors = scope.errors
        self.table_key = table_key
        self.settings = settings

    def pattern(self, name: str, given: Pattern) -> AccessPattern:
        scope = self.scope
        path, subject = (*scope.path, "patterns", name), f"{scope.entity}.{name}"
        index = self._pinned_index(subject, given.index, path) if given.index else None
        key = self._key(subject, given.key, given.index, index, path) if given.key else None
        by = self._partition_names(key, given.index, index) if given.by is None else as_tuple(given.by)
        order = as_tuple(given.order)
        exact = [name for name in by if name not in order or not self._is_bucketed(name, key, given.index)]
        self._check_key_attributes(subject, () if given.by is None else exact, order, index, path)
        if given.shards > 1 and (key or given.index == TABLE):
            reason = "a key written by hand" if key else "the table key"
            message = f"{subject} has shards, but the planner shards only keys that it derives, never {reason}"
            self.errors.add((*path, "shards"), message, f"remove `shards`, or `{'key' if key else 'index'}`")
        if not (given.query or given.key or given.collection or given.index):
            message = f"{subject} has `query: false`, but no key to state and no collection to be read through"
            self.errors.add((*path, "query"), message, "add `key`, `index` or `collection`, or remove the pattern")
        when = _conditions(given.when, _keyed((*by, *order), key), scope, (*path, "when")) if given.when else ()
        return AccessPattern(
            name=subject,
            entity=scope.entity,
            by=by,
            order=order,
            returns=self._returns(given.returns, (*path, "returns")),
            when=tuple(when),
            filter=self._sorted_names(given.filter, (*path, "filter")),
            key=key,
            index=given.index,
            collections=tuple(sorted(set(as_tuple(given.collection)))),
            shards=given.shards,
            dedicated=given.dedicated,
            query=given.query,
        )

    def _is_bucketed(self, name: str, key: WrittenKey | None, pin: str | None) -> bool:
        """Whether `by` gives only a bucket of the attribute, so that the results can still be ordered by it."""
        parts = [*(self.table_key.parts if pin and not (key and key.partition) else ()), *(key.parts if key else ())]
        return next((slot.is_partial for part in parts for slot in part.template.slots if slot.name == name), False)

    def _pinned_index(self, subject: str, pin: str, path: SchemaPath) -> DeclaredIndex | None:
        """The declared index of that name. The planner creates any other, unless the name looks like a typo."""
        declared = {index.name: index for index in self.settings.indexes}
        if pin in declared or pin == TABLE or re.fullmatch("gsi[0-9]+", pin):
            return declared.get(pin)
        meant = self.errors.nearest(pin, [*declared, TABLE], _NEARLY_THE_SAME)
        if meant and not self.errors.touches_invalid(("table", "indexes", pin)):
            message = f"{subject} is pinned to {quoted(pin)}, which is not declared and would become a new GSI"
            help = f"did you mean {quoted(meant)}? If not, declare {quoted(pin)} under table.indexes"
            self.errors.add((*path, "index"), message, help)
        return None

    def _key(
        self, subject: str, given: Key, pin: str | None, index: DeclaredIndex | None, path: SchemaPath
    ) -> WrittenKey:
        at = (*path, "key")
        has_sort = bool(index.sort) if index else pin != TABLE or self.settings.sort_key is not None
        key = written_key(given, self.scope, at, has_sort=has_sort)
        if self.errors.touches_invalid(at) or self.errors.is_invalid((*path, "index")):
            return key
        if key.partition is None and pin is None:
            help = "add `partition`, or pin the pattern with `index` to one whose partition the entity writes already"
            self.errors.add(at, f"{subject}'s key has no partition", help)
        elif (
            pin == TABLE and not self._is_table_key(key) and not self.errors.touches_invalid((*self.scope.path, "key"))
        ):
            message = f"{subject} is pinned to the table, but its key is not {self.scope.entity}'s table key"
            self.errors.add(at, message, "remove `key`, or `index: table`", also=(*self.scope.path, "key"))
        return key

    def _is_table_key(self, key: WrittenKey) -> bool:
        pairs = ((key.partition, self.table_key.partition), (key.sort, self.table_key.sort))
        return all(part is None or (own is not None and part.template == own.template) for part, own in pairs)

    def _partition_names(self, key: WrittenKey | None, pin: str | None, index: DeclaredIndex | None) -> tuple[str, ...]:
        """The attributes of the key's partition. One that is left out is what the entity writes in that field."""
        if key is None:
            return ()
        if key.partition:
            return key.partition.template.names
        fields = index.partition if index else (self.settings.partition_key,) if pin == TABLE else ()
        return tuple(dict.fromkeys(name for field in fields for name in self._names_stored_in(field.name)))

    def _names_stored_in(self, field: str) -> tuple[str, ...]:
        table_fields = (self.settings.partition_key, self.settings.sort_key)
        for declared, part in zip(table_fields, (self.table_key.partition, self.table_key.sort), strict=True):
            if declared and part and declared.name == field:
                return part.template.names
        attributes = self.scope.attributes.values()
        return tuple(found.name for found in attributes if found.field == field and found.value_type.const is None)

    def _check_key_attributes(
        self, subject: str, by: Sequence[str], order: Sequence[str], index: DeclaredIndex | None, path: SchemaPath
    ) -> None:
        seen: dict[str, str] = {}
        for role, names in (("by", by), ("order", order)):
            for position, name in enumerate(names):
                at = (*path, role, position)
                if name in seen:
                    where = f"twice in `{role}`" if seen[name] == role else "in both `by` and `order`"
                    self.errors.add(at, f"{subject} has {name} {where}", "name it once")
                    continue
                seen[name] = role
                attribute = self.scope.find(name, at)
                if attribute is None or attribute.value_type.fits_template:
                    continue
                type, is_binary = attribute.value_type.type, attribute.value_type.kind == "binary"
                if not is_binary or index is None:
                    help = "pin the pattern to a declared index on it" if is_binary else "use `filter` for it"
                    self.errors.add(
                        at, f"{subject} has {name} in `{role}`, but no template can hold its type, {type}", help
                    )

    def _returns(self, given: str | Sequence[str], at: SchemaPath) -> Literal["all", "keys"] | tuple[str, ...]:
        if given == "all":
            return "all"
        if given == "keys":
            return "keys"
        if isinstance(given, str) and given not in self.scope.attributes:
            meant = self.errors.nearest(given.lower().removesuffix("_only"), ("all", "keys"))
            if meant and not self.errors.touches_invalid(self.scope.path_of(given)):
                message = f"`returns` is all, keys or a list of attributes, not {quoted(given)}"
                self.errors.add(at, message, f"did you mean {quoted(meant)}?")
                return "all"
        return self._sorted_names(given, at) or "keys"

    def _sorted_names(self, given: str | Sequence[str], at: SchemaPath) -> tuple[str, ...]:
        return tuple(sorted({found.name for found in self.scope.find_all(as_tuple(given), at)})) if given else ()


def _keyed(asked: Sequence[str], key: WrittenKey | None) -> set[str]:
    """The attributes without which an item has no key for the pattern."""
    templates = [part.template for part in key.parts] if key else []
    unwritten = set(asked).difference(*(template.names for template in templates))
    return unwritten.union(*(template.required_names for template in templates))


def _conditions(when: Mapping[str, object], keyed: Collection[str], scope: Scope, path: SchemaPath) -> list[Condition]:
    """`keyed` holds the attributes in the pattern's `by`, `order` and `key`. A clause that always holds is dropped."""
    found = []
    for name in sorted(when):
        at, given = (*path, name), when[name]
        attribute = scope.find(name, at, in_name=True)
        if attribute is None:
            continue
        if not isinstance(given, Exists):
            texts = [given] if isinstance(given, str) or not isinstance(given, Sequence) else given
            found.append(Condition(name, values=_values(attribute, [str(text) for text in texts], scope, at)))
        elif not given.exists:
            _check_may_be_absent(attribute, keyed, scope, at)
            found.append(Condition(name, exists=False))
        elif attribute.optional:
            found.append(Condition(name))
    return found


def _check_may_be_absent(attribute: Attribute, keyed: Collection[str], scope: Scope, at: SchemaPath) -> None:
    subject = f"`when` asks for items without {scope.entity}.{attribute.name}"
    if not attribute.optional:
        help = f"make {attribute.name} optional, or remove the clause"
        scope.errors.add(at, f"{subject}, but every item has it", help, also=scope.path_of(attribute.name))
    elif attribute.name in keyed:
        help = f"take {attribute.name} out of `by`, `order` and `key`, or remove the clause"
        scope.errors.add(at, f"{subject}, but the pattern's key needs it, so no item would match", help)


def _values(attribute: Attribute, texts: list[str], scope: Scope, at: SchemaPath) -> tuple[str, ...]:
    name, value_type = attribute.name, attribute.value_type
    subject = f"{scope.entity}.{name}"
    if not texts:
        scope.errors.add(at, f"`when` lists no value of {subject}, so no item would match")
    if not value_type.fits_template:
        message = f"{subject} is of type {value_type.type}, whose values `when` cannot compare"
        scope.errors.add(at, message, "only {exists: true} and {exists: false} apply to it")
        return ()
    allowed = value_type.enum if value_type.const is None else (value_type.const,)
    values = set()
    for position, text in enumerate(texts):
        value = scope.value(name, value_type, text, (*at, position))
        if value and allowed and value not in allowed:
            message = f"{subject} can never be {quoted(value)}: that is not among its values"
            scope.errors.add((*at, position), message, scope.errors.suggest(value, allowed))
        values.add(value)
    return tuple(sorted(filter(None, values)))
