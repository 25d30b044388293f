"""A slot as the proofs see it: the texts that it can put into a key, whatever its name."""

from contextlib import suppress
from functools import cached_property, lru_cache

from singletable.model.attribute import Case, ValueType
from singletable.model.modifiers import modifier_named, unquote
from singletable.model.template import Slot, Template, fold
from singletable.proof.language import Budget, Language, Words
from singletable.proof.language_facts import TextBounds, bounds_of
from singletable.proof.search import Equal, search
from singletable.proof.spelling import Modified, OrEmpty, Padded, Respelling, Respelt, blurred
from singletable.proof.values import admits, longest_value, values_of
from singletable.regex.chars import holds


class SlotForm:
    """The texts of a slot. Get one from `form_of`, so that equal forms are one object and share their work."""

    def __init__(self, slot: Slot, case: Case | None, delimiter: str, blur: bool) -> None:
        self.slot, self.case, self.delimiter, self.blur = slot, case, delimiter, blur
        self.value_type = slot.value_type
        self._shaping = (slot.value_type.width, slot.pad, delimiter if slot.escaped else None, slot.modifier)
        self._folding = (slot.value_type.case, case)
        self._held: dict[str, bool] = {}

    @cached_property
    def language(self) -> Language:
        if self.slot.optional:
            return OrEmpty(_form(self.slot._replace(optional=False), self.case, self.delimiter, self.blur).language)
        if self.slot.units:
            return _form(bucket_as_text(self.slot), self.case, self.delimiter, self.blur).language
        value_type = self.value_type
        if self.slot.modifier and value_type.listed:
            return Words(*[self.render(text) for text in value_type.listed if admits(value_type, text, self.delimiter)])
        language = values_of(value_type, self.delimiter)
        if value_type.case:
            language = Respelt(language, Respelling(value_type.case))
        if value_type.width is not None:
            language = Padded(language, value_type.width, "0", overflows=False)
        if self.slot.modifier:
            language = Modified(language, self.slot.modifier, value_type)
        if self.slot.pad:
            length, filler = self.slot.pad
            longest = value_type.width or longest_value(value_type)
            bounded = value_type.is_number and longest is not None and longest <= length
            language = Padded(language, length, filler, overflows=not bounded)
        blur = self.blur and (value_type.definition.free or self.slot.pad is not None)
        last = Respelling(self.case, self.delimiter if self.slot.escaped else None, blur)
        return language if last == Respelling(None) else Respelt(language, last)

    @cached_property
    def bounds(self) -> TextBounds:
        return bounds_of(self.language)

    @cached_property
    def is_faithful(self) -> bool:
        """Whether values with the same text count as equal. Padding gives `7` and `07` the same text."""
        if self.slot.pad is None or self.pads_evenly:
            return True
        filler = self.slot.pad[1]
        if self.value_type.is_number and filler == "0":
            return True
        return not any(map(self.unescaped(padded=False).may_hold, blurred(fold(filler, self.case))))

    @cached_property
    def pads_evenly(self) -> bool:
        """Whether every value is given the same padding, if any."""
        if self.slot.pad is None:
            return True
        # Before the template's case, which can change a length.
        bare = _form(self.slot._replace(escaped=False, pad=None), None, self.delimiter, False).bounds
        return bare.shortest >= self.slot.pad[0] or (bare.width is not None and bare.alphabet[-1] <= 0x10000)

    def unescaped(self, *, padded: bool = True) -> "SlotForm":
        slot = self.slot._replace(escaped=False, pad=self.slot.pad if padded else None)
        return _form(slot, self.case, self.delimiter, self.blur)

    def may_hold(self, char: str) -> bool:
        if char not in self._held:
            self._held[char] = self._may_hold(char)
        return self._held[char]

    def _may_hold(self, char: str) -> bool:
        # Folding neither makes nor removes ASCII punctuation, and Unicode's case tables are slow to build.
        if any(self._folding) and char.isascii() and not char.isalnum() and not self.slot.pad:
            unfolded = self.slot._replace(value_type=self.value_type._replace(case=None))
            return _form(unfolded, None, self.delimiter, False).may_hold(char)
        return holds(self.bounds.alphabet, char)

    def render(self, value: str) -> str:
        text = fold(self.slot.render(value, self.delimiter), self.case)
        return blurred(text) if self.blur else text

    def folded(self, value: str) -> str:
        return fold(fold(value, self.value_type.case), self.case)

    def value_of(self, text: str, budget: Budget) -> str | None:
        """A value that has this text. Of a quoted text or a bucket, there may be one that it does not find."""
        if self.slot.modifier:
            with suppress(ValueError):
                value = modifier_named(self.slot.modifier).read(
                    unquote(text) if self.slot.escaped else text, self.value_type
                )
                if admits(self.value_type, value, self.delimiter) and self.render(value) == text:
                    return value
            if self.value_type.listed or self.slot.units:
                return next((value for value in self.value_type.listed or () if self.render(value) == text), None)
        if admits(self.value_type, text, self.delimiter) and self.render(text) == text:
            return text
        witness = search([self.language], [Words(text)], Equal(), budget)
        return witness.value(0) if witness else None

    def spells_like(self, other: "SlotForm") -> bool:
        """Whether a value has the same text in both."""
        return self._shaping == other._shaping and self._folding == other._folding

    def agrees_with(self, other: "SlotForm") -> bool:
        """Whether a value in this form and one in the other count as equal when their texts are."""
        if self.slot.pad:
            return self.spells_like(other) and self.value_type == other.value_type and self.is_faithful
        cases = {*self._folding, *other._folding} - {None}
        alike = self._folding == other._folding or len(cases) == 1
        return alike and self._shaping == other._shaping

    def decides(self, other: "SlotForm") -> bool:
        """Whether a value's text in this form fixes its text in the other."""
        if not self.is_faithful or self.slot.modifier == "quoted" or self.value_type.case != other.value_type.case:
            return False
        # An escaped letter and a pad's length both tell apart values that the template's case merges.
        caseless = (
            not other.slot.pad
            and other.slot.modifier != "quoted"
            and not (other.slot.escaped and other.delimiter.isalpha())
        )
        return self.case is None or (self.case == other.case and caseless)


def bucket_as_text(slot: Slot) -> Slot:
    """A bucket as an attribute of its own, whose values are its texts."""
    modifier, listed = modifier_named(slot.modifier), slot.value_type.listed
    texts = listed and tuple(sorted({modifier.write(text, slot.value_type) for text in listed}))
    value_type = ValueType("string", enum=texts, pattern=modifier.pattern)
    return slot._replace(name=f"{slot.name}{{{slot.modifier}}}", value_type=value_type, modifier="")


@lru_cache(maxsize=8192)
def _form(slot: Slot, case: Case | None, delimiter: str, blur: bool) -> SlotForm:
    return SlotForm(slot if slot.pad and slot.pad[1] else slot._replace(pad=None), case, delimiter, blur)


@lru_cache(maxsize=8192)
def _form_without_name(slot: Slot, case: Case | None, delimiter: str, blur: bool) -> SlotForm:
    return _form(slot.renamed(""), case, delimiter, blur)


def form_of(slot: Slot, template: Template, *, blur: bool = False) -> SlotForm:
    return _form_without_name(slot, template.case, template.delimiter, blur)
