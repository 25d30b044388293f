"""The items that one pattern asks for, given its values: what DynamoDB can select, and what is left to check."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from singletable.keys.bounds import NOTHING, Range, Span, keeps_order, span_of
from singletable.keys.reading import Reader, Row
from singletable.keys.refusals import RefusedValueError
from singletable.keys.rendering import Part
from singletable.keys.values import converter
from singletable.model.attribute import Condition, Domain
from singletable.model.key_condition import key_condition
from singletable.model.layout import KeyPart, Read
from singletable.model.limits import SORT_KEY_BYTES
from singletable.model.template import Slot, fold


class Bounds(NamedTuple):
    start: object = None
    end: object = None
    prefix: object = None

    @property
    def given(self) -> bool:
        return any(bound is not None for bound in self)


class Filter(NamedTuple):
    field: str
    domain: Domain
    condition: Condition


class Selection:
    """`span` bounds the first sort field that the values leave open. DynamoDB can apply `filters`, but not `checks`."""

    def __init__(self, read: Read, reader: Reader, values: Mapping[str, Any], bounds: Bounds, delimiter: str) -> None:
        self.read, self.reader, self._entity = read, reader, reader.entity
        self.texts = {name: self._text(name, value, delimiter) for name, value in values.items()}
        self.condition = key_condition(read.key, [name for name in read.question.by if name in self.texts])
        self.filters: list[Filter] = []
        self.checks: list[Condition] = []
        self._range: tuple[str, Range] | None = None
        self.span = self._span(bounds)
        self._add_filters()

    def value(self, part: KeyPart, texts: Mapping[str, str] | None = None) -> Any:
        limit = self._entity.limits.get(part.field, SORT_KEY_BYTES)
        return Part(part, self._entity.stored, limit).value(self.texts if texts is None else texts)

    def passes_checks(self, row: Row) -> bool:
        if not self.checks and not self._range:
            return True
        names = [*(check.attribute for check in self.checks), *self._entity.deciding]
        reading = self.reader.read(row, names)
        texts = reading.key_texts | reading.texts
        if self._range and (text := texts.get(self._range[0])) is not None and not self._range[1].admits(text):
            return False
        return all(check.holds(texts.get(check.attribute)) for check in self.checks)

    def is_in_span(self, row: Row) -> bool:
        """Whether the pattern's own key condition takes a row that its collection's has found."""
        if any(
            row.get(part.field) != self.value(part) for part in self.condition.equal[len(self.read.key.partition) :]
        ):
            return False
        if self.condition.open is None:
            return True
        low, high, prefix = self.span
        key = sortable(row[self.condition.open.field])
        return (
            (prefix is None or key.startswith(prefix)) and (low is None or low <= key) and (high is None or key <= high)
        )

    def _text(self, name: str, value: object, delimiter: str) -> str:
        if name in self._entity.attributes:
            stored, text = self._entity.convert(name, value)
            if not text and not isinstance(stored, str | bytes):
                raise RefusedValueError(self._entity.name, name, "cannot be compared: it is not a scalar")
            return text
        # An attribute that a migration removes is still in the key that is being read.
        slot = next(slot for template in self.read.key.templates for slot in template.slots if slot.name == name)
        try:
            return converter(slot.domain, delimiter)(value)[1]
        except ValueError as error:
            raise RefusedValueError(self._entity.name, name, str(error)) from None

    def _add_filters(self) -> None:
        question = self.read.question
        keyed = {name for part in self.condition.parts for name in part.template.names}
        conditions = []
        pinned = set(self._entity.consts)
        for condition in question.when:
            if condition.attribute in self.texts:
                if not condition.holds(self.texts[condition.attribute]):
                    self.span = NOTHING
                if self.read.index is not None and len(condition.values or ()) == 1:
                    pinned.add(condition.attribute)
            elif self.read.index is None:
                conditions.append(condition)
        conditions += [
            Condition(name, values=(text,)) for name, text in self.texts.items() if name not in keyed | pinned
        ]
        for condition in conditions:
            _, domain, field, _ = self._entity.attributes[condition.attribute]
            # DynamoDB refuses a filter on a key of the index that is read.
            if field is None or field in self.read.key.fields:
                self.checks.append(condition)
            else:
                self.filters.append(Filter(field, domain, condition))

    def _span(self, bounds: Bounds) -> Span:
        question, prefix = self.read.question, self.condition.prefix
        whole = Span(prefix=self.value(prefix) if prefix else None)
        if not bounds.given:
            return whole
        part, position, slot = self._next_slot()
        if question.order and (part is None or slot is None or slot.name != question.order[0]):
            # The key fixes the attribute, so every row is in the range or none is.
            domain = self._entity.attributes[question.order[0]].domain
            self._range = question.order[0], self._wanted(Slot(question.order[0], domain), None, bounds)
            return whole
        is_designed = question.key or question.index or self.read.index is None
        if part is None or slot is None or not (question.order or (is_designed and keeps_order(slot, part))):
            raise ValueError(f"{question.name} has no `order`, so it takes no start, end or prefix")
        wanted = self._wanted(slot, part, bounds)
        if _may_let_others_in(slot, part, position, wanted):
            self._range = slot.name, wanted
        return span_of(wanted, part, position, self.texts, self._entity.limits.get(part.field, SORT_KEY_BYTES))

    def _next_slot(self) -> tuple[KeyPart | None, int, Slot | None]:
        if self.condition.open is None:
            return None, 0, None
        part, position = self.read.key.parts[len(self.condition.equal)], len(self.condition.open.template.parts)
        slot = part.template.parts[position]
        return part, position, slot if isinstance(slot, Slot) else None

    def _wanted(self, slot: Slot, part: KeyPart | None, bounds: Bounds) -> Range:
        case = part.template.case if part else None
        try:
            return Range(slot.domain, lambda text: fold(fold(text, slot.domain.case), case), *bounds)
        except ValueError as error:
            raise RefusedValueError(self._entity.name, slot.name, f"(as a bound) {error}") from None


def _may_let_others_in(slot: Slot, part: KeyPart, position: int, wanted: Range) -> bool:
    if part.type != "S":
        return False
    is_fixed_width = slot.domain.width is not None or slot.domain.type in ("timestamp", "date")
    return not is_fixed_width or (wanted.prefix is not None and position < len(part.template.parts) - 1)


def sortable(value: Any) -> Any:
    """A key value that compares as DynamoDB sorts it. Python orders text by code point, which is UTF-8's order."""
    return bytes(value) if hasattr(value, "__bytes__") else value
