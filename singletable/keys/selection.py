"""Splits one pattern's query into a key condition, filters, and the checks that are left to the client."""

from collections.abc import Mapping, Sequence
from typing import Any

from singletable.keys.bounds import Bounds, ValueRange, bounded_slot, bucket_text
from singletable.keys.errors import InvalidValueError
from singletable.keys.expression import Clause
from singletable.keys.folding import FoldedCondition, Folding, effective_condition, foldings_in
from singletable.keys.item_reader import ItemReader, Row
from singletable.keys.key_range import NOTHING, KeyRange, is_exact, key_range_of
from singletable.keys.rendering import PreparedPart
from singletable.keys.sizes import size_of
from singletable.keys.ttl import epoch_seconds
from singletable.keys.values import converter, unwrapped
from singletable.model.attribute import Condition
from singletable.model.key_condition import bucketed, key_condition
from singletable.model.layout import AccessPath, KeyPart, names_in
from singletable.model.limits import PARTITION_KEY_BYTES, SORT_KEY_BYTES


class Selection:
    """The items that one pattern selects for a caller's values.

    `key_range` bounds the first sort field that the values leave open. `filters` are for a FilterExpression.
    """

    def __init__(self, access: AccessPath, reader: ItemReader, values: Mapping[str, Any], bounds: Bounds) -> None:
        self.access, self.entity, self._reader = access, reader.entity, reader
        self._buckets = bucketed(access.key, access.pattern.by)
        converted = {name: self._convert(name, value) for name, value in values.items() if value is not None}
        self.texts = {name: text for name, (_, text) in converted.items()}
        self.condition = key_condition(access.key, [name for name in access.pattern.by if name in values])
        if missing := set(names_in(access.key.partition)) - values.keys():
            raise ValueError(
                f"{access.pattern.name} cannot be queried: its `by` lacks {min(missing)}, which its key needs"
            )
        self._equal = [(part.field, self.value(part)) for part in self.condition.equal[len(access.key.partition) :]]
        self._room = self._room_left(access.key.sort[: len(self._equal)], SORT_KEY_BYTES)
        if len(access.key.partition) > 1:
            self._room_left(access.key.partition, PARTITION_KEY_BYTES)
        self.filters: list[Clause] = []
        self._checks: list[Condition | FoldedCondition] = []
        self._range: ValueRange | None = None
        """The range, if each row must be tested against it."""
        self.key_range = self._key_range(bounds)
        self._add_filters({name: stored for name, (stored, _) in converted.items()})

    @property
    def fingerprint(self) -> list[object]:
        """What distinguishes it from another selection that sends the same requests."""
        texts = {name: text for name, text in self.texts.items() if name not in self.entity.consts}
        wanted = self._range
        return [self.access.pattern.name, texts, wanted and [wanted.start, wanted.end, wanted.prefix]]

    def value(self, part: KeyPart, texts: Mapping[str, str] | None = None) -> Any:
        limit = self.entity.limits.get(part.field, SORT_KEY_BYTES)
        return PreparedPart(part, self.entity.stored, limit).value(self.texts if texts is None else texts)

    def passes_checks(self, row: Row) -> bool:
        """Whether a row passes the tests that neither a key condition nor a filter can make."""
        if not self._checks and not self._range:
            return True
        names = [*(check.attribute for check in self._checks), *self.access.key.names, *self.access.pattern.order]
        parsed = self._reader.read(row, {*names, *self.entity.table_key.names})
        texts = parsed.key_texts | parsed.texts
        if self._range:
            text = texts.get(self._range.slot.name)
            if self._range.slot.optional if text is None else not self._range.admits(text):
                return False
        return all(check.holds(texts.get(check.attribute)) for check in self._checks)

    def takes(self, row: Row) -> bool:
        """Whether a row of its entity, found by a collection's query, also matches this pattern."""
        if any(row.get(field) != value for field, value in self._equal):
            return False
        if self.condition.open and not self.key_range.holds(unwrapped(row[self.condition.open.field])):
            return False
        return all(clause.holds(row) for clause in self.filters) and self.passes_checks(row)

    def _room_left(self, parts: Sequence[KeyPart], limit: int) -> int:
        """The bytes that these parts leave of the limit, which the fields of a multi-attribute key share."""
        size = sum(size_of(self.value(part)) for part in parts)
        if size > limit:
            raise ValueError(
                f"{self.access.pattern.name} is given values for {', '.join(names_in(parts))} that are too long: "
                f"the key would be {size:,} bytes in all, and the limit is {limit:,}"
            )
        return limit - size

    def _convert(self, name: str, value: object) -> tuple[Any, str]:
        parts = key_condition(self.access.key, self.access.pattern.by).parts if name in self._buckets else ()
        buckets = [slot for part in parts for slot in part.template.slots if slot.name == name]
        if not buckets and name in self.entity.attributes:
            return self.entity.convert(name, value)
        try:
            if buckets:
                return value, bucket_text(value, buckets)
            # An attribute that a migration removes is still in the key that is being read.
            slot = next(slot for slot in self.access.key.slots if slot.name == name)
            return converter(slot.value_type, self.entity.delimiter)(value)
        except ValueError as error:
            raise InvalidValueError(self.entity.name, name, str(error)) from None

    def _add_filters(self, stored: Mapping[str, Any]) -> None:
        settled = {*self.entity.consts, *(name for part in self.condition.parts for name in part.template.names)}
        for condition in self.access.pattern.when:
            name = condition.attribute
            # A key that folds a given value holds its other spellings too, and `when` may tell those apart.
            folding = self._folding_in_key(name)
            if name in stored and name not in self._buckets:
                as_keyed = FoldedCondition(name, condition.values, folding) if folding and condition.values else None
                if not (as_keyed or effective_condition(condition, self.entity.stored)).holds(self.texts[name]):
                    self.key_range = NOTHING
                if self.access.index is not None and len(condition.values or ()) == 1:
                    settled.add(name)
            if self.access.index is None and (name not in stored or folding or name in self._buckets):
                if field := self._filtered_field(name):
                    self.filters.append(Clause.of(condition, field, self.entity.attributes[name].value_type))
                else:
                    self._checks.append(effective_condition(condition, self.entity.stored))
        for name in sorted(stored.keys() - settled):
            if field := self._filtered_field(name):
                self.filters.append(Clause(field, values=(stored[name],)))
            else:
                equality = Condition(name, values=(self.texts[name],))
                self._checks.append(effective_condition(equality, self.entity.stored))

    def _folding_in_key(self, name: str) -> Folding | None:
        """What the key condition loses of the attribute, if anything."""
        return next(filter(None, (foldings_in(part.template).get(name) for part in self.condition.parts)), None)

    def _filtered_field(self, name: str) -> str | None:
        """The field to filter on, if any. DynamoDB refuses a filter on a key of the index that is read."""
        field = self.entity.field_of.get(name)
        return None if field in self.access.key.fields else field

    def _key_range(self, bounds: Bounds) -> KeyRange:
        pattern, prefix = self.access.pattern, self.condition.prefix
        whole = KeyRange(prefix=self.value(prefix) if prefix else None)
        if not bounds.given:
            return whole
        bounded = bounded_slot(self.access, self.entity.stored, self.condition, for_prefix=bounds.prefix is not None)
        if bounded is None:
            if pattern.order:
                raise ValueError(f"{pattern.name} takes no bounds: {pattern.order[0]} is no longer an attribute")
            raise ValueError(f"{pattern.name} has no `order`, so it takes no start, end or prefix")
        slot, part, position = bounded
        is_ttl = self.entity.ttl is not None and self.entity.field_of.get(slot.name) == self.entity.ttl
        try:
            given = map(epoch_seconds, bounds) if is_ttl and slot.value_type.is_number else bounds
            wanted = ValueRange(bounded, *given)
            if part is None or not is_exact(wanted, part, position):
                self._range = wanted
            if part is None:  # The key fixes the attribute, so every row is in the range or none is.
                return whole
            limit = min(self._room, self.entity.limits.get(part.field, SORT_KEY_BYTES))
            return key_range_of(wanted, part, position, self.texts, limit, ordered=bool(pattern.order))
        except ValueError as error:
            raise InvalidValueError(self.entity.name, slot.name, f"(as a bound) {error}") from None
