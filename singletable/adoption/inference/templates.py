"""Fits a template to the values of one key field, from left to right and in all of an entity's items at once."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from functools import partial
from itertools import pairwise
from os.path import commonprefix
from typing import NamedTuple
from urllib.parse import unquote

from singletable.adoption.draft import identifier
from singletable.adoption.inference.columns import Column
from singletable.adoption.inference.segments import STEM, is_conspicuous, is_word, segment_at
from singletable.adoption.inference.spellings import Spelling, spellings
from singletable.model.attribute import Case
from singletable.model.limits import NUMBER_DIGITS
from singletable.model.template import fold

# A real table has some stale keys. Up to this share of them is a fault to report, and no reason for another template.
_TOLERANCE = 0.1
_MOST_PARTS = 64
# A seed's "001" and "002" do not show that every id is a number.
_FEWEST_PADDED = 4
_DIGITS = re.compile(r"\d*")

Offsets = dict[int, int]
"""How far the key of each item has been read."""


class FittedSlot(NamedTuple):
    """A slot, with each spelling that fits as well as any. With `blank`, an absent value is written as nothing."""

    column: Column
    spellings: list[Spelling]
    is_new: bool = False
    blank: bool = False

    @property
    def spelling(self) -> Spelling:
        styles = self.column.styles
        fitting = [each for each in self.spellings if styles is None or each.style in styles]
        return min(fitting or self.spellings, key=lambda each: (each.case or "", each.width or 0))


class FittedTemplate(NamedTuple):
    """A template, and the number of items whose keys it does not give."""

    parts: list[str | FittedSlot]
    case: Case | None = None
    misses: int = 0

    @property
    def slots(self) -> list[FittedSlot]:
        return [part for part in self.parts if isinstance(part, FittedSlot)]

    @property
    def has_doubtful_literal(self) -> bool:
        """Whether a plain word follows a label, where a value that all the items share would look the same."""
        words = [part for part in self.parts if not isinstance(part, str) or identifier(part)]
        return any(
            isinstance(one, str) and isinstance(other, str) and other.isalnum() and not is_conspicuous(other)
            for one, other in pairwise(words)
        )

    @property
    def text(self) -> str:
        return "".join(map(_spelt, self.parts))


def _spelt(part: str | FittedSlot) -> str:
    if isinstance(part, str):
        return part.replace("{", "{{").replace("}", "}}")
    modifier = part.spelling.modifier
    return f"{{{part.column.name}{'?' * part.blank}{':' * bool(modifier)}{modifier}}}"


class KeyValues(NamedTuple):
    """A key field's text in each item that has it, by the item's position among `items`.

    `labels` are the literals of a table key, which are known by now, and None for an index's.
    """

    keys: Mapping[int, str]
    items: int
    is_number: bool
    labels: Sequence[str] | None
    id_labels: frozenset[str]


def fit(field: KeyValues, columns: Sequence[Column], delimiter: str) -> FittedTemplate:
    """Folds the whole key where that explains as much, since it leaves the attributes free for other keys."""
    best = _Fitter(field, columns, delimiter, None).fit()
    cases: tuple[Case, ...] = () if field.is_number else ("lower", "upper")
    for case in cases:
        is_folded = any(slot.spelling.case for slot in best.slots)
        if (is_folded or any(_cost(best))) and all(key == fold(key, case) for key in field.keys.values()):
            folded = _Fitter(field, columns, delimiter, case).fit()
            if _cost(folded) < _cost(best) or (is_folded and _cost(folded) == _cost(best)):
                best = folded
    return best


def _cost(found: FittedTemplate) -> tuple[int, int]:
    return sum(slot.is_new for slot in found.slots), found.misses


class _Fitter:
    def __init__(self, field: KeyValues, columns: Sequence[Column], delimiter: str, case: Case | None) -> None:
        self._field, self._keys, self._delimiter, self._case = field, field.keys, delimiter, case
        self._columns = [column for column in columns if column.fits_template]
        self._parts: list[str | FittedSlot] = []
        self._offsets = dict.fromkeys(field.keys, 0)
        self._label = ""

    def fit(self) -> FittedTemplate:
        prefix = ""
        while not all(offset == len(self._keys[row]) for row, offset in self._offsets.items()):
            if len(self._parts) > _MOST_PARTS or not self._step():
                return self._opaque(prefix)
            if len(self._offsets) == len(self._keys) and all(isinstance(part, str) for part in self._parts):
                prefix = "".join(map(str, self._parts))
        return FittedTemplate(self._parts, self._case, len(self._keys) - len(self._offsets))

    def _opaque(self, prefix: str) -> FittedTemplate:
        """All that follows the first literals is one value."""
        while any(key == prefix for key in self._keys.values()):
            prefix = prefix[:-1]
        self._label = identifier(prefix)
        return FittedTemplate([prefix, self._new({row: key[len(prefix) :] for row, key in self._keys.items()})])

    def _step(self) -> bool:
        """Reads the next literal or slot, and says whether any fits."""
        if self._field.is_number:
            return self._attribute("") or self._value(dict(self._keys))
        ahead = {row: at for row, at in self._offsets.items() if self._keys[row].startswith(self._delimiter, at)}
        if len(ahead) == len(self._offsets) or (self._follows_slot and self._is_most(len(ahead))):
            self._offsets = ahead
            return self._literal(self._delimiter)
        segments = {row: segment_at(self._keys[row], at, self._delimiter) for row, at in self._offsets.items()}
        text, count = Counter(segments.values()).most_common(1)[0]
        is_constant = count == len(segments)
        is_followed = all(at + len(segments[row]) < len(self._keys[row]) for row, at in self._offsets.items())
        is_prefix = not self._parts and is_followed and is_word(text)
        if is_prefix and not is_constant and self._is_most(count) and self._field.labels is None:
            if self._attribute(""):
                return True
            self._offsets = {row: at for row, at in self._offsets.items() if segments[row] == text}
            return self._literal(text)
        is_literal = is_constant and self._is_literal(text, is_followed)
        if is_literal and self._field.labels is not None:
            return self._literal(text)
        # Such a literal gives way only to an attribute that has other values in other items.
        is_firm = is_literal and (is_prefix or (is_conspicuous(text) and not self._label))
        if self._attribute("", lambda column: not is_firm or (len(column.distinct) > 1 and not is_prefix)):
            return True
        shared = commonprefix(list(segments.values()))[:40]  # noqa: RUF071 (text, not paths)
        for end in range(len(shared), 0, -1):
            is_joint = not shared[end - 1].isalnum() or (not is_constant and not shared[end:][:1].isalpha())
            if is_joint and _may_be_literal(shared[:end]) and not is_firm and self._attribute(shared[:end]):
                return True
        if is_literal:
            return self._literal(text)
        if self._follows_slot and shared and not shared[0].isalnum():
            return self._literal(shared[0])
        stem = STEM.match(shared + "?")
        if stem and not self._label and not is_constant and all(len(each) > stem.end() for each in segments.values()):
            return self._literal(stem[0])
        return self._value(segments)

    @property
    def _follows_slot(self) -> bool:
        return bool(self._parts) and isinstance(self._parts[-1], FittedSlot)

    def _is_most(self, count: int) -> bool:
        return count >= len(self._offsets) * (1 - _TOLERANCE) and count >= len(self._keys) * (1 - 2 * _TOLERANCE)

    def _is_literal(self, text: str, is_followed: bool) -> bool:
        if not any(map(str.isalnum, text)) or (self._follows_slot and _may_be_literal(text)):
            return True
        if self._field.labels is not None:
            return text in self._field.labels
        items = len(self._offsets)
        if not is_word(text):
            return text.isdigit() and len(text) < 3 and items >= 8
        if self._label in self._field.id_labels:
            return is_conspicuous(text) and len(text) > 2 and text.isalpha()
        if self._label:
            return items >= (2 if text.isalpha() else 8) or (is_conspicuous(text) and len(text) > 2)
        return items >= (2 if text.isalpha() else 3) or is_followed or is_conspicuous(text)

    def _literal(self, text: str) -> bool:
        self._parts.append(text)
        self._offsets = {row: offset + len(text) for row, offset in self._offsets.items()}
        self._label = identifier(text) or self._label
        return True

    def _attribute(self, prefix: str, is_allowed: Callable[[Column], bool] = lambda _: True) -> bool:
        """Reads the prefix and then the attribute that fits best, if any does."""
        offsets = {row: offset + len(prefix) for row, offset in self._offsets.items()}
        runs = (_DIGITS.match(self._keys[row], offset) for row, offset in offsets.items())
        digits = 0 if self._field.is_number else Counter(len(run[0]) for run in runs if run).most_common(1)[0][0]
        label = (identifier(prefix) or self._label).lower()
        found = []
        for column in filter(is_allowed, self._columns):
            if self._field.labels is not None and column.is_optional:
                continue
            for spelling in filter(partial(self._agrees, column), spellings(column, digits)):
                if not self._field.is_number or (column.kind == "number" and spelling == Spelling()):
                    ends = self._ends(column, spelling, offsets)
                    if ends and (rank := self._rank(column, spelling, offsets, ends, label)):
                        found.append((rank, column, spelling, ends))
        if not found:
            return False
        _, column, _, ends = max(found, key=lambda each: each[0])
        tied = [spelling for _, other, spelling, same in found if other is column and same == ends]
        if any(self._delimiter in text for text in column.distinct):
            tied.sort(key=lambda spelling: spelling.modifier != "escaped")
        if prefix:
            self._literal(prefix)
        return self._add_slot(FittedSlot(column, tied, blank=any(column.texts[row] is None for row in ends)), ends)

    def _agrees(self, column: Column, spelling: Spelling) -> bool:
        """An attribute has one `case` and one `width`, however often a key holds it."""
        earlier = (part for part in self._parts if isinstance(part, FittedSlot) and part.column is column)
        return all(any(each.style == spelling.style for each in slot.spellings) for slot in earlier)

    def _ends(self, column: Column, spelling: Spelling, offsets: Offsets) -> Offsets | None:
        ends, spare = {}, len(offsets) * _TOLERANCE
        for row, offset in offsets.items():
            key, text = self._keys[row], column.texts[row]
            spelt = "" if text is None else fold(spelling.render(column, text, self._delimiter), self._case)
            end = offset + len(spelt)
            is_cut = key[end : end + 1] not in ("", self._delimiter) and (
                not spelt or key[end].isalnum() or (spelling.is_time and key[end] in "-:.+") or self._field.is_number
            )
            if text != "" and key.startswith(spelt, offset) and not is_cut and not (self._case and spelling.case):
                ends[row] = end
            elif (spare := spare - 1) < 0:
                return None
        return ends if self._is_most(len(ends)) else None

    def _rank(self, column: Column, spelling: Spelling, starts: Offsets, ends: Offsets, label: str) -> tuple[int, ...]:
        """Empty where the match may well be chance: samples reuse small ids, and quantities are small too."""
        spelt = {self._keys[row][starts[row] : end] for row, end in ends.items()} - {""}
        after = {self._keys[row][end : end + 1] for row, end in ends.items()}
        is_whole = after <= {"", self._delimiter}
        name = column.name.lower()
        is_related = bool(label) and (label == column.label.lower() if not column.path else label in name)
        if not spelt or (not is_whole and len(after) > 1):
            return ()
        if len(spelt) == 1 and not is_related:
            if label and column.label:
                return ()
            if len(min(spelt)) < 3 and len(column.distinct) < 2 and column.path and not name.endswith("id"):
                return ()
        length = sum(ends.values())
        return is_whole, len(ends), length, not spelling.is_time, is_related, -len(column.path), not column.is_optional

    def _value(self, segments: dict[int, str]) -> bool:
        """Reads a value that no attribute has."""
        if len({self._offsets[row] + len(text) == len(self._keys[row]) for row, text in segments.items()}) > 1:
            segments = {row: self._keys[row][offset:] for row, offset in self._offsets.items()}
        if not all(segments.values()) or self._follows_slot:
            return False
        # The items that an earlier part did not fit have the value too.
        slot = self._new({row: segments.get(row) or min(segments.values()) for row in self._keys})
        self._columns.append(slot.column)
        return self._add_slot(slot, {row: self._offsets[row] + len(text) for row, text in segments.items()})

    def _new(self, texts: Mapping[int, str]) -> FittedSlot:
        def column_of(read: Callable[[str], object]) -> Column:
            values = [read(texts[row]) if row in texts else None for row in range(self._field.items)]
            return Column("", (), values, self._label)

        distinct = set(texts.values())
        if self._field.is_number:
            return FittedSlot(column_of(Decimal), [Spelling()], is_new=True)
        width = len(min(distinct))
        is_padded = 1 < width <= NUMBER_DIGITS and min(distinct)[0] == "0" and len(distinct) >= _FEWEST_PADDED
        if is_padded and all(re.fullmatch(f"[0-9]{{{width}}}", text) for text in distinct):
            return FittedSlot(column_of(Decimal), [Spelling(width=width)], is_new=True)
        if any("%" in text for text in distinct):
            decoded = column_of(unquote)
            for spelling in (Spelling("escaped"), Spelling("quoted")):
                if all(spelling.render(decoded, unquote(text), self._delimiter) == text for text in distinct):
                    return FittedSlot(decoded, [spelling], is_new=True)
        return FittedSlot(column_of(str), [Spelling()], is_new=True)

    def _add_slot(self, slot: FittedSlot, ends: Offsets) -> bool:
        self._parts.append(slot)
        self._offsets, self._label = ends, ""
        return True


def _may_be_literal(text: str) -> bool:
    bare = identifier(text)
    return not bare or ("@" not in text and is_word(bare))
