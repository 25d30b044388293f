"""Builds the Query of a pattern or a collection."""

from collections.abc import Callable, Mapping
from os.path import commonprefix
from typing import Any

from singletable.keys.bounds import Bounds
from singletable.keys.catalogue import Catalogue
from singletable.keys.errors import unknown_name
from singletable.keys.expression import Clause, Expression
from singletable.keys.item_reader import Row
from singletable.keys.key_range import KeyRange
from singletable.keys.query import Query
from singletable.keys.selection import Selection
from singletable.model.key_condition import KeyCondition, collection_condition, member_names, optional_names
from singletable.model.layout import AccessPath
from singletable.model.table import ALL, Projection
from singletable.model.template import SHARD


class QueryBuilder:
    """A builder of the Query for one call of `Keys.query`."""

    def __init__(self, catalogue: Catalogue, bounds: Bounds, descending: bool) -> None:
        if bounds.prefix is not None and (bounds.start is not None or bounds.end is not None):
            raise ValueError("give either prefix, or start and end")
        self._catalogue, self._layout, self._bounds, self._descending = catalogue, catalogue.layout, bounds, descending

    def query(self, name: str, values: Mapping[str, Any]) -> Query:
        if not isinstance(values, Mapping):
            raise ValueError(f"{name} takes its values as a mapping by attribute name, not {type(values).__name__}")
        if name in self._layout.access_paths:
            return self._of_pattern(_ready(name, [self._layout.access_paths[name]])[0], values)
        collections = self._catalogue.collections
        if name not in collections:
            raise unknown_name("there is no pattern or collection", name, [*self._layout.access_paths, *collections])
        return self._of_collection(name, _ready(name, collections[name]), values)

    def _of_pattern(self, access: AccessPath, values: Mapping[str, Any]) -> Query:
        pattern = access.pattern
        if not pattern.query:
            instead = f"query its collection {pattern.collections[0]}" if pattern.collections else "scan its index"
            raise ValueError(f"{pattern.name} has `query: false`, so no query of it was proved: {instead}")
        consts = self._catalogue.entity(pattern.entity).consts
        _check_names(pattern.name, access, values, set(pattern.by).difference(consts), [*pattern.filter, *consts])
        selection = self._select(access, values)

        def keeps(row: Row, entity: str | None) -> bool:
            if pattern.drops_other_members and (entity or self._catalogue.recognizer.entity_of(row)) != pattern.entity:
                return False
            return selection.passes_checks(row)

        return self._query([selection], selection.condition, selection.key_range, selection.filters, keeps)

    def _of_collection(self, name: str, members: list[AccessPath], values: Mapping[str, Any]) -> Query:
        first = members[0]
        condition = collection_condition(name, members)
        renamings = [member_names(first, member) for member in members]
        needed = {attribute for part in condition.parts for attribute in part.template.names}
        for member, names in zip(members, renamings, strict=True):
            consts = self._catalogue.entity(member.pattern.entity).consts
            needed.update(common for own, common in names.items() if own not in consts)
        values = _in_common_names(name, values, renamings)
        filters = set(first.pattern.filter).intersection(*[member.pattern.filter for member in members])
        _check_names(name, first, values, needed, [*first.pattern.by, *filters])
        selections = []
        for member, names in zip(members, renamings, strict=True):
            own = {attribute: values[common] for attribute, common in names.items() if common in values}
            selections.append(self._select(member, {f: values[f] for f in filters if f in values} | own))
        shared = [found for found in selections[0].filters if all(found in other.filters for other in selections)]
        wanted = [selection for selection in selections if not selection.key_range.is_empty]

        def keeps(row: Row, entity: str | None) -> bool:
            entity = entity or self._catalogue.recognizer.entity_of(row)
            return any(selection.entity.name == entity and selection.takes(row) for selection in wanted)

        have_one_open_field = condition.open and all(len(one.condition.equal) == len(condition.equal) for one in wanted)
        if not wanted:
            key_range = selections[0].key_range
        elif self._bounds.given and have_one_open_field:
            key_range = _covering([selection.key_range for selection in wanted])
        else:
            key_range = KeyRange(prefix=selections[0].value(condition.prefix) if condition.prefix else None)
        return self._query(selections, condition, key_range, shared, keeps)

    def _select(self, access: AccessPath, values: Mapping[str, Any]) -> Selection:
        return Selection(access, self._catalogue.reader(access.pattern.entity), values, self._bounds)

    def _query(
        self,
        selections: list[Selection],
        condition: KeyCondition,
        key_range: KeyRange,
        filters: list[Clause],
        keeps: Callable[[Row, str | None], bool],
    ) -> Query:
        first, table = selections[0], self._layout.table
        fetches = any(map(self._must_fetch, selections))
        requests = []
        for shard in range(0 if key_range.is_empty else first.access.key.shards):
            expression, texts = Expression(), {**first.texts, SHARD: str(shard)}
            clauses = [expression.equals(part.field, first.value(part, texts)) for part in condition.equal]
            if condition.open:
                clauses += _range_clause(expression, condition.open.field, key_range)
            requests.append(
                expression.request(
                    IndexName=first.access.index,
                    KeyConditionExpression=" AND ".join(clauses),
                    FilterExpression=" AND ".join([expression.clause(clause) for clause in filters]),
                    Select="ALL_ATTRIBUTES" if fetches else None,
                    ScanIndexForward=False if self._descending else None,
                )
            )
        layout, fingerprint = self._layout, [selection.fingerprint for selection in selections]
        field, value = next(iter(layout.record_key.items()))

        def is_wanted(row: Row, entity: str | None) -> bool:
            return (row.get(field) != value or not layout.is_record(row)) and keeps(row, entity)

        return Query(requests, table, table.index_named(first.access.index), self._descending, is_wanted, fingerprint)

    def _must_fetch(self, selection: Selection) -> bool:
        """Whether an LSI lacks something that the pattern reads, which DynamoDB then fetches from the table."""
        pattern, table, entity = selection.access.pattern, self._layout.table, selection.entity
        index = table.index_named(selection.access.index)
        if index is None or not index.local:
            return False
        names = [*pattern.filter, *(pattern.returns if isinstance(pattern.returns, tuple) else ())]
        fields = [field for name in names if (field := entity.field_of.get(name))]
        need = ALL if pattern.returns == "all" else Projection.of(fields)
        return not index.projection.covers(need.without(table.field_names + index.field_names))


def _ready(name: str, paths: list[AccessPath]) -> list[AccessPath]:
    if ready := [access for access in paths if access.ready]:
        return ready
    raise ValueError(
        f"{name} cannot be queried yet: it would miss items until its migration reaches it. "
        "`singletable migrate status` says what to do next; then deploy with the new lock"
    )


def _in_common_names(name: str, values: Mapping[str, Any], renamings: list[dict[str, str]]) -> dict[str, Any]:
    """The values under the first member's names. A caller may use any member's names for its `by`."""
    mixed = {own: common for names in reversed(renamings) for own, common in names.items()}
    aliases = mixed | next((names for names in renamings if names.keys() <= values.keys()), {})
    renamed: dict[str, Any] = {}
    for attribute, value in values.items():
        common = aliases.get(attribute, attribute)
        if renamed.setdefault(common, value) is not value and renamed[common] != value:
            same = sorted(other for other in values if aliases.get(other, other) == common)
            raise ValueError(f"{name} is given different values for {' and '.join(same)}, which are one attribute")
    return renamed


def _check_names(name: str, access: AccessPath, values: Mapping[str, Any], needed: set[str], others: list[str]) -> None:
    for attribute in values:
        if attribute not in needed and attribute not in others:
            raise unknown_name(f"{name} has no parameter", attribute, [*needed, *others])
    unset = {attribute for attribute, value in values.items() if value is None}
    if unset:
        # Where the key writes an absent value as nothing, None is a value: it asks for the items without one.
        unset -= optional_names(access.key).intersection(access.pattern.by)
    if missing := needed.difference(values.keys() - unset):
        raise ValueError(f"{name} lacks a value for {', '.join(sorted(missing))}")
    if unset:
        raise ValueError(f"{name} is given None for {', '.join(sorted(unset))}: give a value, or leave the name out")


def _covering(key_ranges: list[KeyRange]) -> KeyRange:
    """The least key range that covers them all."""
    lows, highs, prefixes = zip(*key_ranges, strict=True)
    if None not in prefixes:
        return KeyRange(prefix=commonprefix(prefixes) or None)  # noqa: RUF071 (these are keys, not paths)
    return KeyRange(None if None in lows else min(lows), None if None in highs else max(highs))


def _range_clause(expression: Expression, field: str, key_range: KeyRange) -> list[str]:
    low, high, prefix = (None if bound is None else expression.value(bound) for bound in key_range)
    if prefix:
        return [f"begins_with({expression.name(field)}, {prefix})"]
    if low and high:
        return [f"{expression.name(field)} BETWEEN {low} AND {high}"]
    if low or high:
        return [f"{expression.name(field)} {'>=' if low else '<='} {low or high}"]
    return []
