"""Checks queries: which pattern or collection a key condition is, and whether it can match more than that."""

from collections.abc import Iterator, Mapping
from enum import Enum, auto
from os.path import commonprefix
from typing import NamedTuple

from singletable.base.findings import Findings
from singletable.base.grouping import grouped
from singletable.base.wording import listed, quoted
from singletable.keys.values import text_of
from singletable.model.key_condition import KeyCondition, collection_condition, key_condition
from singletable.model.layout import AccessPath, KeyPart, Layout, StoredEntity
from singletable.model.libraries import library_named
from singletable.model.template import Slot, Template
from singletable.rules.request import PROJECTION_GAP, QUERY_LEAK
from singletable.rules.request.unplanned_query import UNPLANNED_QUERY
from singletable.testing.expressions import Comparison
from singletable.testing.spelling import leading_text, spells, starts_with

Comparisons = Mapping[str, Comparison]
"""A request's key condition, by field."""


class _Planned(NamedTuple):
    """A pattern's or a collection's query."""

    name: str
    condition: KeyCondition
    members: list[AccessPath]


class _Fit(Enum):
    """How a key condition relates to a planned one: it matches no more, it can match more, or it is another query."""

    WITHIN = auto()
    WIDER = auto()
    OTHER = auto()


class QueryChecker:
    """A checker of one layout's queries. `sent` gathers the patterns and collections that it has seen."""

    def __init__(self, layout: Layout) -> None:
        self._layout, self.sent = layout, set[str]()
        self._planned = [
            _Planned(name, key_condition(path.key, path.pattern.by), [path])
            for name, path in layout.access_paths.items()
            if path.ready and path.pattern.query
        ]
        for name, paths in layout.collections().items():
            if members := [path for path in paths if path.ready]:
                self._planned.append(_Planned(name, collection_condition(name, members), members))
        self._on_index = grouped(self._planned, lambda planned: planned.members[0].index)

    @property
    def unsent(self) -> list[str]:
        return [planned.name for planned in self._planned if planned.name not in self.sent]

    def query(self, index: str | None, asked: Comparisons) -> Findings:
        on_index = self._on_index.get(index, [])
        fits = grouped(on_index, lambda planned: self._fit(planned, asked))
        if within := fits.get(_Fit.WITHIN):
            # A narrow query also lies within the wider ones, but it is no test of them.
            most = max(map(_narrowness, within))
            self.sent.update(planned.name for planned in within if _narrowness(planned) == most)
            return
        if index is None and self._is_one_item(asked):
            return
        example, where = _shown(asked), index or "table"
        if wider := fits.get(_Fit.WIDER):
            nearest = max(wider, key=lambda planned: _nearness(planned, asked))
            yield QUERY_LEAK.finding(
                f"a query can match more than {nearest.name}",
                example=example,
                help=f"send {nearest.condition}, or declare the wider pattern or collection",
                parties=[(nearest.name, *(member.pattern.entity for member in nearest.members), where)],
            )
            return
        known = "".join(f"\n      {one.name}: {one.condition}" for one in on_index[:8])
        yield UNPLANNED_QUERY.finding(
            f"a query of {index or 'the table'} matches no pattern or collection",
            example=example,
            help=f"correct it, or declare its pattern{known}",
            parties=[(where,)],
        )

    def get(self, key: Mapping[str, object]) -> None:
        """A get counts for a pattern that gives the whole table key."""
        for name, condition, _ in self._on_index.get(None, []):
            if condition.open is None and all(spells(part, key.get(part.field)) for part in condition.equal):
                self.sent.add(name)

    def projection(self, name: str | None, fields: set[str], wants_all: bool) -> Findings:
        table = self._layout.table
        index = table.index_named(name)
        # An LSI fetches what it lacks from the table.
        if index is None or index.local or index.projection.type == "ALL":
            return
        lacking = sorted(fields - table.projected_fields(index))
        if lacking or wants_all:
            yield PROJECTION_GAP.finding(
                f"a request names {listed(lacking) if lacking else 'all attributes'}, which {index.name} lacks",
                help="add what it reads to the pattern's `returns` or `filter`",
                parties=[(index.name,)],
            )

    def _fit(self, planned: _Planned, asked: Comparisons) -> _Fit:
        condition, key = planned.condition, planned.members[0].key
        if not asked.keys() <= set(key.fields):
            return _Fit.OTHER
        for position, part in enumerate(condition.equal):
            comparison = asked.get(part.field)
            if comparison and comparison.operator == "=":
                if not spells(part, comparison.values[0]):
                    return _Fit.OTHER
            elif position < len(key.partition):
                return _Fit.OTHER
            else:
                fit = self._loose_fit(planned, part, asked, is_whole=True)
                is_last = not any(later.template.slots for later in condition.parts[position + 1 :])
                return _Fit.WIDER if fit is _Fit.WITHIN and not is_last else fit
        if condition.open is None:
            return _Fit.WITHIN
        comparison, known = asked.get(condition.open.field), condition.open.template
        position = len(condition.equal)
        wholes = [member.key.parts[position] for member in planned.members if position < len(member.key.parts)]
        if comparison and comparison.operator == "=":
            return _Fit.WITHIN if any(spells(whole, comparison.values[0]) for whole in wholes) else _Fit.OTHER
        start = _shared_start(comparison)
        if not starts_with(known, start):
            return self._loose_fit(planned, condition.open, asked, is_whole=False)
        if len(wholes) > 1 and comparison and comparison.operator == "begins_with":
            # A longer prefix than the collection's singles out members, so it must reach past a whole literal.
            is_own = spells(condition.open, comparison.values[0])
            if not is_own and not any(start.startswith(leading_text(whole.template)) for whole in wholes):
                return _Fit.OTHER
        return _Fit.WITHIN

    def _loose_fit(self, planned: _Planned, part: KeyPart, asked: Comparisons, is_whole: bool) -> _Fit:
        """For a condition that does not hold the sort key to `part`, which is the whole of it or its prefix."""
        comparison, template = asked.get(part.field), part.template
        texts = [text_of(value) or "" for value in comparison.values] if comparison else []
        is_prefix = comparison is not None and comparison.operator == "begins_with"
        reaches = any(starts_with(template, text) for text in texts)
        if reaches and library_named(self._layout.settings.library).filters_rows:
            return _Fit.WITHIN
        if not _may_hold(comparison, part):
            return _Fit.OTHER
        if is_prefix:
            is_closed = is_whole and spells(part, texts[0]) and _has_fixed_end(template)
            if is_whole and not template.slots and len(texts[0]) > len(leading_text(template)):
                return _Fit.OTHER
        else:
            is_closed = not template.slots
        return _Fit.WITHIN if is_closed and not self._has_neighbours(planned, asked) else _Fit.WIDER

    def _has_neighbours(self, planned: _Planned, asked: Comparisons) -> bool:
        """Whether another entity's items can meet the condition."""
        members, fields = {path.pattern.entity for path in planned.members}, planned.members[0].key.fields
        return any(
            all(any(_may_hold(asked.get(field), part) for part in _parts_in(entity, field)) for field in fields)
            for entity in self._layout.entities.values()
            if entity.name not in members
        )

    def _is_one_item(self, asked: Comparisons) -> bool:
        if asked.keys() != set(self._layout.table.field_names) or any(one.operator != "=" for one in asked.values()):
            return False
        keys = (entity.key for entity in self._layout.entities.values())
        return any(all(spells(part, asked[part.field].values[0]) for part in key.parts) for key in keys)


def _nearness(planned: _Planned, asked: Comparisons) -> int:
    last = planned.condition.parts[-1]
    return len(commonprefix([leading_text(last.template), _shared_start(asked.get(last.field))]))  # noqa: RUF071


def _narrowness(planned: _Planned) -> tuple[int, int]:
    parts = [part for one in planned.condition.parts for part in one.template.parts]
    return len(parts), sum(len(part) for part in parts if isinstance(part, str))


def _parts_in(entity: StoredEntity, field: str) -> Iterator[KeyPart]:
    """What the entity can have in a field: a key, or a plain attribute."""
    for key in (entity.key, *entity.keys, *entity.retired):
        yield from (part for part in key.parts if part.field == field)
    for one in (*entity.attributes.values(), *entity.former):
        if one.field == field and (stored_type := one.value_type.stored_type):
            yield KeyPart(field, stored_type, Template.of([Slot(one.name, one.value_type._replace(width=None))]))


def _may_hold(comparison: Comparison | None, part: KeyPart) -> bool:
    """Whether some key of the template may meet the comparison. A range is judged by the leading literal alone."""
    if comparison is None:
        return True
    if comparison.operator == "=":
        return spells(part, comparison.values[0])
    if part.type != "S":
        return True
    literal = leading_text(part.template)
    low, high = (str(comparison.values[end])[: len(literal)] for end in (0, -1))
    if comparison.operator == "begins_with":
        return literal.startswith(low)
    return (comparison.operator[0] == "<" or low <= literal) and (comparison.operator[0] == ">" or literal <= high)


def _has_fixed_end(template: Template) -> bool:
    """Whether no key of it is the start of another."""
    last = template.parts[-1]
    return isinstance(last, str) or bool(last.value_type.width or last.value_type.definition.mask or last.units)


def _shared_start(comparison: Comparison | None) -> str:
    """The text that every key which meets the comparison starts with."""
    if comparison is None or comparison.operator[0] in "<>":
        return ""
    low, high = (text_of(comparison.values[end]) or "" for end in (0, -1))
    start = commonprefix([low, high])  # noqa: RUF071 (these are keys, not paths)
    # From "ORDER#" to "ORDER$" is a usual way to write a prefix as a range.
    is_successor = len(high) == len(start) + 1 <= len(low) and ord(high[-1]) == ord(low[len(start)]) + 1
    return low[: len(high)] if is_successor else start


def _shown(asked: Comparisons) -> str:
    clauses = []
    for field, (operator, values) in asked.items():
        shown = " AND ".join(quoted(value[:200]) if isinstance(value, str) else str(value) for value in values)
        clauses.append(f"begins_with({field}, {shown})" if operator == "begins_with" else f"{field} {operator} {shown}")
    return " AND ".join(clauses)
