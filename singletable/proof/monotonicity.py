"""Whether a slot's text, on its own, sorts as its values do, and values that may show that it does not."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache

from singletable.model.attribute import ValueType
from singletable.model.template import Slot, Template
from singletable.proof.language import Budget, OutOfSteps
from singletable.proof.language_facts import first_texts, lies_within
from singletable.proof.search import FirstDifference, any_text, search
from singletable.proof.slot_form import SlotForm, form_of
from singletable.proof.values import admits, samples, values_of
from singletable.regex.chars import WORD, between, chars_of, common, holds, union, without

_BELOW_OR_CASED = without(union([WORD, chars_of("-")]), chars_of("_"))
_SKIPPED_BY_SIGMA = union([chars_of("'.:^`"), between("\x80", "\U0010ffff")])


@lru_cache(maxsize=4096)
def is_monotone(form: SlotForm) -> bool:
    """True only if it is proved that a lesser value has a lesser text or, if it is reversed, a greater one."""
    plain = form.unescaped()
    try:
        if form.slot.units or (form.slot.modifier == "quoted" and plain.may_hold("%")):
            return False
        if (form.slot.escaped and form.case and form.delimiter.isalpha()) or _escape_inversion(form):
            return False
        return _digits_line_up(plain) if form.value_type.is_number else plain.pads_evenly
    except OutOfSteps:
        return False


def _escape_inversion(form: SlotForm) -> tuple[str, str] | None:
    """Two values that escaping turns round. Raises OutOfSteps."""
    plain = form.unescaped()
    # A delimiter above `%` is written with one, and so drops below the characters between them.
    if not form.slot.escaped or plain.delimiter <= "&" or not plain.may_hold(plain.delimiter):
        return None
    overtaken = between("&", chr(ord(plain.delimiter) - 1))
    goal = FirstDifference(overtaken, chars_of(plain.delimiter))
    witness = search([plain.language], [plain.language], goal, Budget())
    return witness and (witness.value(0), witness.value(1))


def _digits_line_up(plain: SlotForm) -> bool:
    """No number is negative, and all have their point in one place."""
    filler = "0"
    if plain.slot.pad is None or plain.pads_evenly:
        plain = plain.unescaped(padded=False)
    else:
        filler = plain.slot.pad[1]
        if len(filler) > 1 or filler > "0" or filler in "-.":
            return False
    witness = any_text(plain.language, Budget())
    if witness is None:
        return True
    digits = len(witness.texts(0, 1)[0].partition(".")[0])
    aligned = ValueType("string", pattern=rf"[\x{ord(filler):02x}0-9]{{{digits}}}(\.[0-9]+)?")
    return lies_within(plain.language, values_of(aligned, plain.delimiter))


@lru_cache(maxsize=4096)
def is_single(form: SlotForm) -> bool:
    with suppress(OutOfSteps):
        return len(first_texts(form.language, 2)) < 2
    return False


def probes(form: SlotForm) -> Iterator[tuple[str, ...]]:
    """Groups of values, those that would make the plainest example first. Raises OutOfSteps."""
    value_type, delimiter = form.value_type, form.delimiter
    for texts in _groups(form):
        yield tuple([text for text in texts if admits(value_type, text, delimiter)])


def _groups(form: SlotForm) -> Iterator[Sequence[str]]:
    numeric = form.value_type.is_number
    yield samples(form.value_type, form.delimiter, 4)
    if numeric:
        yield [text for size in range(1, 38) for text in ("9" * size, "1" + "0" * size)]
        yield ["-2", "-1"]
    yield _escape_inversion(form) or ()
    shortest = first_texts(values_of(form.value_type, form.delimiter), 128)
    if numeric:
        whole = [digit * size for size in range(1, 39) for digit in "129"]
        yield shortest + [sign + text for text in (*whole, "0.5", "1.5", "9.5", "10.5") for sign in ("", "-")]
    else:
        runs = [char * size for size in (1, 2, 3, 4, 8) for char in "ab19AB"]
        longer = [text + char for text in shortest[:1] + shortest[-1:] for char in f"a !~{form.delimiter}"]
        yield shortest + runs + longer


def sigma_hazard(head: Template, form: SlotForm) -> bool:
    """Whether the value can decide if a capital sigma before it is lower-cased as a final one, which sorts first."""
    last = head.parts[-1] if head.parts else None
    if last is None or (isinstance(last, str) and last.isascii() and not holds(_SKIPPED_BY_SIGMA, last[-1])):
        return False
    if not form.value_type.definition.free or not without(form.bounds.alphabet, _BELOW_OR_CASED):
        return False
    text = "".join(part if isinstance(part, str) else _worst_ending(part, head) for part in head.parts)
    return (f"a{text}a").lower()[:-1] != (f"a{text}1").lower()[:-1]


def _worst_ending(slot: Slot, head: Template) -> str:
    alphabet = form_of(slot, head._replace(case=None)).bounds.alphabet
    if holds(alphabet, "Σ"):
        return "aΣ"
    return "" if slot.value_type.definition.free and common(alphabet, _SKIPPED_BY_SIGMA) else "a"
