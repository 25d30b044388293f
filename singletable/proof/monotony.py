"""Whether a slot's text, on its own, sorts as its values do, and values that may show that it does not."""

from contextlib import suppress
from functools import lru_cache

from singletable.model.attribute import NUMERIC_TYPES, Domain
from singletable.model.template import Slot, Template
from singletable.proof.budget import Budget, OutOfSteps
from singletable.proof.form import Form, form_of
from singletable.proof.goals import Parting
from singletable.proof.samples import samples
from singletable.proof.search import any_text, search
from singletable.proof.survey import first_texts, lies_within
from singletable.proof.values import admits, values_of
from singletable.regex.chars import WORD, between, chars_of, common, holds, union, without

_BELOW_OR_CASED = without(union([WORD, chars_of("-")]), chars_of("_"))
_SKIPPED_BY_SIGMA = union([chars_of("'.:^`"), between("\x80", "\U0010ffff")])
_FREE_TEXT = ("id", "string", "email")


@lru_cache(maxsize=4096)
def is_monotone(form: Form) -> bool:
    """True only if it is proved that a lesser value has a lesser text."""
    plain = form.changed(pad=form.slot.pad, escaped=False)
    try:
        if form.slot.escaped and ((form.case and form.delimiter.isalpha()) or _escape_inversion(plain)):
            return False
        return _digits_line_up(plain) if form.domain.type in NUMERIC_TYPES else _pads_evenly(plain)
    except OutOfSteps:
        return False


def escape_inversion(form: Form) -> tuple[str, str] | None:
    """Two values that escaping turns round. Raises OutOfSteps."""
    return _escape_inversion(form.changed(pad=form.slot.pad, escaped=False)) if form.slot.escaped else None


def _escape_inversion(plain: Form) -> tuple[str, str] | None:
    # A delimiter above `%` is written with one, and so drops below the characters between them.
    if plain.delimiter <= "&" or not plain.may_hold(plain.delimiter):
        return None
    overtaken = between("&", chr(ord(plain.delimiter) - 1))
    witness = search([plain.language], [plain.language], Parting(overtaken, chars_of(plain.delimiter)), Budget())
    return witness and (witness.value(0), witness.value(1))


def _pads_evenly(plain: Form) -> bool:
    if not plain.slot.pad:
        return True
    # Before the template's case, which can change a length.
    bare = form_of(Slot("", plain.domain), Template((), None, plain.delimiter)).outline
    return bare.shortest >= plain.slot.pad[0] or (bare.width is not None and bare.alphabet[-1] <= 0x10000)


def _digits_line_up(plain: Form) -> bool:
    """No number is negative, and all have their point in one place."""
    filler = plain.slot.pad[1] if plain.slot.pad else "0"
    if not _pads_evenly(plain) and (len(filler) > 1 or filler > "0" or filler in "-."):
        return False
    if _pads_evenly(plain):
        plain, filler = plain.changed(pad=None, escaped=False), "0"
    witness = any_text(plain.language, Budget())
    if witness is None:
        return True
    digits = len(witness.texts(0, 1)[0].partition(".")[0])
    aligned = Domain("string", pattern=rf"[\x{ord(filler):02x}0-9]{{{digits}}}(\.[0-9]+)?")
    return lies_within(plain.language, values_of(aligned, plain.delimiter))


@lru_cache(maxsize=4096)
def is_single(form: Form) -> bool:
    with suppress(OutOfSteps):
        return len(first_texts(form.language, 2)) < 2
    return False


@lru_cache(maxsize=1024)
def probes(form: Form) -> tuple[str, ...]:
    domain, delimiter = form.domain, form.delimiter
    if domain.type in NUMERIC_TYPES:
        whole = [text for size in range(1, 39) for text in ("9" * size, "1" + "0" * size, "2" * size, "1" * size)]
        texts = [sign + text for text in [*whole, "0.5", "1.5", "9.5", "10.5"] for sign in ("", "-")]
    else:
        texts = [char * size for size in (1, 2, 3, 4, 8) for char in "ab19AB"] + ["z", "~", "!", "a!", "a@b", "b@bb"]
    with suppress(OutOfSteps):
        texts += first_texts(values_of(domain, delimiter, True), 128)
    return (*samples(domain, delimiter, 4), *(text for text in texts if admits(domain, text, delimiter)))


def sigma_hazard(head: Template, form: Form) -> bool:
    """Whether the value can decide if a capital sigma before it is lower-cased as a final one, which sorts first."""
    last = head.parts[-1] if head.parts else None
    if last is None or (isinstance(last, str) and last.isascii() and not holds(_SKIPPED_BY_SIGMA, last[-1])):
        return False
    if form.domain.type not in _FREE_TEXT or not without(form.outline.alphabet, _BELOW_OR_CASED):
        return False
    text = "".join(part if isinstance(part, str) else _worst_ending(part, head) for part in head.parts)
    return (f"a{text}a").lower()[:-1] != (f"a{text}1").lower()[:-1]


def _worst_ending(slot: Slot, head: Template) -> str:
    alphabet = form_of(slot, head._replace(case=None)).outline.alphabet
    if holds(alphabet, "Σ"):
        return "aΣ"
    return "" if slot.domain.type in _FREE_TEXT and common(alphabet, _SKIPPED_BY_SIGMA) else "a"
