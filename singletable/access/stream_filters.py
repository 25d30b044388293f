"""Lambda's filters for the changes to some entities. They look only at a record's keys, which a removal has too."""

import json
from collections.abc import Iterable, Sequence
from itertools import combinations
from typing import Any, Literal, NamedTuple

from singletable.access.needs import known_names, layouts_of
from singletable.analysis.membership import retired_table_keys
from singletable.analysis.wildcards import ANYTHING
from singletable.base.errors import InputError
from singletable.base.findings import Finding
from singletable.base.wording import listed
from singletable.compiler import Plan
from singletable.model.layout import Key, KeyPart
from singletable.model.table import Table
from singletable.model.template import Slot, Template, fold
from singletable.proof import overlap
from singletable.rules.access import widened_grant

MAX_FILTERS = 5
MAX_FILTER_LENGTH = 4096

_TEXT_LENGTHS = (MAX_FILTER_LENGTH, 64, 32, 16, 8, 4, 2, 1, 0)


class StreamFilters(NamedTuple):
    """Event patterns, of which a record must match one, and the warnings about them."""

    patterns: tuple[dict[str, Any], ...]
    findings: tuple[Finding, ...] = ()

    def criteria(self) -> dict[str, Any]:
        """Lambda's `FilterCriteria`."""
        return {"Filters": [{"Pattern": _text(pattern)} for pattern in self.patterns]}


class _Test(NamedTuple):
    """A test of one key field. An empty prefix passes every value."""

    operator: Literal["equals", "prefix", "suffix"]
    text: str

    def cut(self, length: int) -> "_Test":
        if len(self.text) <= length:
            return self
        if self.operator == "suffix" and length:
            return _Test("suffix", self.text[-length:])
        return _Test("prefix", self.text[:length])

    def may_pass(self, template: Template) -> bool:
        before: str | Slot = ANYTHING if self.operator == "suffix" else ""
        after: str | Slot = ANYTHING if self.operator == "prefix" else ""
        return not self.text or not overlap([Template.of([before, self.text, after])], [template]).safe


_ANY = _Test("prefix", "")
_Filter = tuple[frozenset[_Test], ...]
"""For each field of the table's key, the tests of which it must pass one."""


def stream_filters(plan: Plan, entities: str | Iterable[str]) -> StreamFilters:
    """Filters that take every change to the entities, and as little else as Lambda allows. Raises InputError."""
    layouts, table = layouts_of(plan.lock), plan.table
    names = known_names(entities, {name for one in layouts for name in one.entities}, "a stream filter", "entity")
    if not names:
        raise InputError("stream filters need at least one entity")
    stored = [layout.entities[name] for layout in layouts for name in names if name in layout.entities]
    keys = dict.fromkeys(key for entity in stored for key in (entity.key, *retired_table_keys(entity)))
    others = {name: entity.key for name, entity in plan.layout.entities.items() if name not in names}
    exact = [tuple(frozenset([_test_of(part, others.values())]) for part in key.parts) for key in keys]
    for length in _TEXT_LENGTHS:
        cut = [tuple(frozenset(test.cut(length) for test in tests) for tests in one) for one in exact]
        filters, is_exact = _merged(list(dict.fromkeys(cut)), table)
        if all(_fits(one, table) for one in filters):
            break
    patterns = tuple(_pattern(one, table) for one in filters)
    if is_exact and cut == exact:
        return StreamFilters(patterns)
    more = [name for name, key in others.items() if _takes(filters, key) and not _takes(exact, key)]
    what = (
        f"also take {listed(more, most=20)}" if more else "take other combinations of these keys, which no entity has"
    )
    message = f"to fit Lambda's {MAX_FILTERS} filters of {MAX_FILTER_LENGTH:,} characters, they are widened to {what}"
    return StreamFilters(patterns, (widened_grant.RULE.finding(message, help="`db.decode` says whose a record is"),))


def _test_of(part: KeyPart, others: Iterable[Key]) -> _Test:
    """A field takes only one operator, so of a prefix and a suffix it gets the one that fewer other entities pass."""
    template = part.template
    if not template.slots and part.type != "B":
        return _Test("equals", template.render({}))
    if part.type != "S":
        return _ANY
    prefix = _Test("prefix", _steady(template.parts[0], template))
    suffix = _Test("suffix", _steady(template.parts[-1], template))
    if not suffix.text:
        return prefix
    rivals = [theirs.template for key in others for theirs in key.parts if theirs.field == part.field]
    return min(prefix, suffix, key=lambda test: (sum(map(test.may_pass, rivals)), not test.text))


def _steady(part: str | Slot, template: Template) -> str:
    """A literal as it is stored. How a capital sigma is lower-cased depends on its neighbours, so that gives none."""
    if isinstance(part, Slot) or (template.case == "lower" and "\N{GREEK CAPITAL LETTER SIGMA}" in part):
        return ""
    return fold(part, template.case)


def _merged(filters: Sequence[_Filter], table: Table) -> tuple[list[_Filter], bool]:
    """At most MAX_FILTERS, and whether they take just the same. Those that differ in one field join without loss."""
    merged: list[_Filter] = []
    for one in filters:
        for position, other in enumerate(merged):
            differences = sum(ours != theirs for ours, theirs in zip(one, other, strict=True))
            if differences <= 1 and _fits(both := _union(one, other), table):
                merged[position] = both
                break
        else:
            merged.append(one)
    is_exact = len(merged) <= MAX_FILTERS
    while len(merged) > MAX_FILTERS:
        merged.sort(key=lambda one: sum(map(len, one)))
        # A field that passes anything would undo the other filter's test of it.
        pair = min(combinations(merged[: 2 * MAX_FILTERS], 2), key=lambda two: _open(two[0]) != _open(two[1]))
        merged = [*(one for one in merged if one not in pair), _union(*pair)]
    return merged, is_exact


def _open(one: _Filter) -> list[bool]:
    return [_ANY in tests for tests in one]


def _union(one: _Filter, other: _Filter) -> _Filter:
    both = (ours | theirs for ours, theirs in zip(one, other, strict=True))
    return tuple(frozenset([_ANY]) if _ANY in tests else tests for tests in both)


def _takes(filters: Iterable[_Filter], key: Key) -> bool:
    return any(
        all(any(test.may_pass(part.template) for test in tests) for tests, part in zip(one, key.parts, strict=True))
        for one in filters
    )


def _pattern(one: _Filter, table: Table) -> dict[str, Any]:
    keys: dict[str, Any] = {
        field.name: {field.type: [text if how == "equals" else {how: text} for how, text in sorted(tests)]}
        for field, tests in zip(table.key_fields, one, strict=True)
        if _ANY not in tests
    }
    return {"dynamodb": {"Keys": keys or {table.partition.name: {table.partition.type: [{"exists": True}]}}}}


def _fits(one: _Filter, table: Table) -> bool:
    return len(_text(_pattern(one, table))) <= MAX_FILTER_LENGTH


def _text(pattern: dict[str, Any]) -> str:
    return json.dumps(pattern, separators=(",", ":"))
