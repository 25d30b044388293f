"""Facts about one type or one key."""

from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import product

from singletable.model.attribute import ValueType
from singletable.model.template import Slot, Template, fold
from singletable.proof.language import STEPS, Budget, OutOfSteps
from singletable.proof.language_facts import fewest_bytes, first_texts, lies_within
from singletable.proof.search import CaseVariants, any_text, search
from singletable.proof.slot_form import SlotForm, form_of
from singletable.proof.values import (
    FEW,
    admits,
    all_if_few,
    all_values,
    is_approximate,
    longest_value,
    samples,
    values_of,
)
from singletable.regex import is_slow


@lru_cache(maxsize=4096)
def includes(wide: ValueType, narrow: ValueType, delimiter: str) -> bool:
    """True only if every value of `narrow` is proved to be one of `wide`. A number is not its text."""
    if wide == narrow or wide.kind == "any":
        return True
    if wide.type != narrow.type and not (wide.stored_type and wide.stored_type == narrow.stored_type):
        return False
    if (listed := narrow.listed) is not None:
        return all(admits(wide, text, delimiter) for text in listed if admits(narrow, text, delimiter))
    if wide.pattern == narrow.pattern:
        wide = wide._replace(pattern=None)
    longest, allowed = longest_value(narrow), wide.max_length
    if longest is not None and allowed is not None and longest <= allowed:
        wide = wide._replace(max_length=None)
    with suppress(OutOfSteps):
        return not is_approximate(wide) and lies_within(values_of(narrow, delimiter), values_of(wide, delimiter))
    return False


@lru_cache(maxsize=4096)
def is_empty(value_type: ValueType, delimiter: str) -> bool:
    """True only if it is proved that no value meets all of the type's constraints."""
    with suppress(OutOfSteps):
        if any_text(values_of(value_type, delimiter), Budget()) is None:
            return True
    return is_approximate(value_type) and all_values(value_type, delimiter, FEW) == ()


@lru_cache(maxsize=4096)
def slow_text(value_type: ValueType, delimiter: str) -> str | None:
    """A plain text that the pattern is slow to match. A proof tries hundreds of such texts."""
    pattern = value_type.pattern
    with suppress(OutOfSteps):
        if pattern and is_approximate(value_type) and (found := any_text(values_of(value_type, delimiter), Budget())):
            return next((text for text in (found.value(0), found.value(0, 1)) if is_slow(pattern, text)), None)
    return None


@lru_cache(maxsize=4096)
def may_hold(value_type: ValueType, char: str, delimiter: str) -> bool:
    """Whether a value, folded and padded as its attribute says, may have this character. False is proved."""
    return _bare(value_type, delimiter).may_hold(char)


def may_split(slot: Slot, template: Template) -> bool:
    """Whether the slot's text may have the template's delimiter."""
    return form_of(slot, template).may_hold(template.delimiter)


@lru_cache(maxsize=4096)
def fixed_width(value_type: ValueType) -> bool:
    """Whether all values are proved to have the same number of characters in a key."""
    # No delimiter is given; a surrogate is in no value, so it rules none out.
    bounds = _bare(value_type, "\ud800").bounds
    return bounds.width is not None or (value_type.case is None and bounds.shortest == value_type.max_length)


def _bare(value_type: ValueType, delimiter: str) -> SlotForm:
    return form_of(Slot("", value_type), Template((), None, delimiter))


def shortest_bytes(template: Template) -> int:
    """No key is shorter than this in UTF-8."""
    return sum(
        len(fold(part, template.case).encode()) if isinstance(part, str) else _fewest_bytes(form_of(part, template))
        for part in template.parts
    )


@lru_cache(maxsize=4096)
def _fewest_bytes(form: SlotForm) -> int:
    with suppress(OutOfSteps):
        return fewest_bytes(form.language)
    return form.bounds.shortest


def count_keys(templates: Sequence[Template], limit: int) -> int | None:
    """How many different tuples the templates render, or None if that may be more than the limit."""
    forms: dict[str, dict[SlotForm, None]] = {}
    for template in templates:
        for slot in template.slots:
            forms.setdefault(slot.name, {})[form_of(slot, template)] = None
    options = []
    for used in forms.values():
        values = _distinguishable(tuple(used), limit)
        if values is None:
            return None
        options.append((*values, "") if all(form.slot.optional for form in used) else values)
    keys = set()
    with suppress(OutOfSteps):
        budget = Budget()
        for choice in product(*options):
            budget.spend(1)
            item = dict(zip(forms, choice, strict=True))
            keys.add(tuple([template.render(item) for template in templates]))
            if len(keys) > limit:
                return None
        return len(keys)
    return None


@lru_cache(maxsize=4096)
def _distinguishable(forms: tuple[SlotForm, ...], limit: int) -> tuple[str, ...] | None:
    """A value for each way in which an attribute can appear in a key."""
    first = forms[0]
    if (
        not first.slot.units
        and first.value_type == ValueType(first.value_type.type, case=first.value_type.case)
        and not first.value_type.choices
        and limit < STEPS
    ):
        return None
    with suppress(OutOfSteps):
        texts = first_texts(first.language, limit + 1)
        if len(texts) > limit and not is_approximate(first.value_type):
            return None
        values = all_if_few(first.value_type, first.delimiter, limit)
        if values is not None:
            return tuple({tuple([form.render(value) for form in forms]): value for value in values}.values())
        if len(forms) == 1 and len(texts) <= limit:
            budget = Budget()
            return tuple(filter(None, [first.value_of(text, budget) for text in texts if text]))
    return None


def folds(slot: Slot, template: Template) -> tuple[str, str] | None:
    """Two values that the template's case merges, and the attribute's own does not."""
    return _case_variants(form_of(slot, template)) if template.case and not slot.units else None


@lru_cache(maxsize=4096)
def _case_variants(form: SlotForm) -> tuple[str, str] | None:
    value_type, delimiter = form.value_type, form.delimiter
    values = all_if_few(value_type, delimiter)
    if values is None:
        # The attribute's own case leaves only such oddities as the long s to be merged.
        if value_type.case or form.case is None:
            return None
        values = tuple([text for word in samples(value_type, delimiter, 4) for text in (word, word.capitalize())])
        with suppress(OutOfSteps):
            language = values_of(value_type, delimiter)
            if witness := search([language], [language], CaseVariants(form.case), Budget()):
                values += (witness.value(0), witness.value(1))
    seen: dict[str, str] = {}
    for value in values:
        if admits(value_type, value, delimiter):
            first = seen.setdefault(form.render(value), value)
            differ = fold(first, value_type.case) != fold(value, value_type.case)
            if differ and form.folded(first) == form.folded(value):
                return first, value
    return None
