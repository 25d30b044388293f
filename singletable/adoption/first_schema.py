"""Infers a schema from any number of items in bounded memory, and counts the items that it explains."""

import random
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NamedTuple

from singletable.adoption.draft import Draft, identifier, unused
from singletable.adoption.draft_repair import repair
from singletable.adoption.inference.clustering import find_clusters
from singletable.adoption.inference.columns import MAP_DEPTH
from singletable.adoption.inference.entity import EntityInference
from singletable.adoption.inference.segments import GENERIC_FIELD, find_delimiter
from singletable.base.errors import InputError
from singletable.base.wording import counted
from singletable.compiler import Plan
from singletable.documents.item_files import Item
from singletable.keys import Keys
from singletable.model.table import Table

_SAMPLE_ITEMS = 4000
_RARE_ITEMS = 2000
_EXAMPLES = 8
_ROUNDS = 3
_KEY_CHARS = 2048
_MAP_MEMBERS = 40
_MOST_ENTITIES = 200
# What marks the record, and the claim of a unique value.
_RESERVED = frozenset({"singletable:record", "singletable:owner"})


@dataclass
class Coverage:
    """The counts of items that each entity explains and that have each problem, with some of the latter."""

    total: int = 0
    explained: Counter[str] = field(default_factory=Counter)
    problems: Counter[str] = field(default_factory=Counter)
    examples: dict[str, list[Item]] = field(default_factory=dict)


class FirstSchema(NamedTuple):
    """A draft, with its plan if it has entities."""

    draft: Draft
    plan: Plan | None
    coverage: Coverage


def first_schema(table: Table, items: Iterable[Item]) -> FirstSchema:
    """Goes through `items` several times. Those that a draft does not explain join the sample for the next."""
    sample, total = _sample(_own(items))
    result = measured(infer(table, sample), items if total > len(sample) else sample)
    for _ in range(_ROUNDS - 1):
        if total <= len(sample) or not result.coverage.problems:
            break
        sample += islice((item for each in result.coverage.examples.values() for item in each), _RARE_ITEMS)
        again = measured(infer(table, sample), items)
        if again.coverage.explained.total() <= result.coverage.explained.total():
            break
        result = again
    return result


def infer(
    table: Table,
    items: Sequence[Item],
    *,
    default_name: str = "Item",
    entity_names: Sequence[str | None] = (),
    value_names: Mapping[str, Mapping[str, Sequence[str]]] | None = None,
) -> Draft:
    """A draft that explains the items.

    Where the source says so, `entity_names` has the entity of each item, and `value_names` has, by entity and table key
    field, what it calls the values in that field.
    """
    if items and any(field.type == "B" for field in table.key_fields):
        raise InputError("the table has a binary table key, which no template can describe")
    fields = {*table.field_names, *(f.name for f in table.attribute_definitions if GENERIC_FIELD.fullmatch(f.name))}
    delimiter = find_delimiter(key for item in items for field in fields if isinstance(key := item.get(field), str))
    draft = Draft(table, delimiter)
    clusters = find_clusters(items, table, delimiter, entity_names)
    for cluster in sorted(clusters, key=lambda cluster: -len(cluster.items))[:_MOST_ENTITIES]:
        name = unused(identifier(cluster.name) or default_name, [*draft.entities, "table"])
        EntityInference(cluster, table, delimiter, (value_names or {}).get(cluster.name, {})).add_to(draft, name)
    return draft


def measured(draft: Draft, items: Iterable[Item]) -> FirstSchema:
    """Repairs the draft, and counts the items that it then explains."""
    coverage = Coverage()
    if not draft.entities:
        return FirstSchema(draft, None, coverage)
    plan = repair(draft)
    keys = Keys(plan.layout)
    for item in _own(items):
        coverage.total += 1
        inspection = keys.inspect(item)
        if not (problems := inspection.problems):
            coverage.explained[str(inspection.entity)] += 1
        for problem in problems:
            coverage.problems[problem] += 1
            examples = coverage.examples.setdefault(problem, [])
            if len(examples) < (_EXAMPLES if inspection.entity else _RARE_ITEMS // 4):
                examples.append(_outline(item))
    for name, count in coverage.explained.items():
        draft.remarks["entities", name] = f"explains {counted(count, 'item')}"
    return FirstSchema(draft, plan, coverage)


def _own(items: Iterable[Item]) -> Iterator[Item]:
    return (item for item in items if _RESERVED.isdisjoint(item))


def _sample(items: Iterable[Item]) -> tuple[list[Item], int]:
    """An even sample, with the first few items that have each set of attributes, and the number of all."""
    chance = random.Random(0)
    even: list[Item] = []
    rare: list[Item] = []
    seen: Counter[int] = Counter()
    total = 0
    for total, item in enumerate(items, 1):
        if len(rare) < _RARE_ITEMS and seen[fields := hash(frozenset(item))] < _EXAMPLES:
            seen[fields] += 1
            rare.append(_outline(item))
        elif len(even) < _SAMPLE_ITEMS:
            even.append(_outline(item))
        elif (position := chance.randrange(total)) < _SAMPLE_ITEMS:
            even[position] = _outline(item)
    return rare + even, total


def _outline(value: Any, depth: int = 0) -> Any:
    """Without the bulk that no key could hold."""
    if isinstance(value, dict):
        members = islice(value.items(), None if not depth else _MAP_MEMBERS if depth < MAP_DEPTH else 0)
        return {name: _outline(member, depth + 1) for name, member in members}
    if isinstance(value, str | bytes):
        return value[:_KEY_CHARS]
    if isinstance(value, set):
        return set(islice(value, 1))
    return [] if isinstance(value, list) else value
