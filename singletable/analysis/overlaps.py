"""Applies the proofs to keys: can two be equal, can a condition match one, does one keep an order."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import product
from typing import Generic, TypeVar

from singletable.analysis.item_sets import Attributes
from singletable.analysis.times import is_current_period
from singletable.model.key_condition import KeyCondition, bucketed, key_condition
from singletable.model.layout import Key, names_in
from singletable.model.template import Slot, Template
from singletable.proof import KeyTrie, Verdict, misorder, overlap

T = TypeVar("T")


def narrowed(key: Key) -> Key:
    """The key with each slot cut down to the values that its `when` lets in."""
    allowed = {one.attribute: one.values for one in key.when if one.values is not None and one.attribute in key.names}
    if not allowed:
        return key

    def narrow(slot: Slot) -> Slot:
        if slot.name not in allowed:
            return slot
        return slot._replace(value_type=slot.value_type._replace(enum=allowed[slot.name]))

    return key.map_slots(narrow)


def forms(key: Key, attributes: Attributes) -> list[Key]:
    """Every shape in which the key can be stored: a `blank` one may be cut at any optional value."""
    key = narrowed(key)
    if not key.blank:
        return [key]
    choices = []
    for part in key.parts:
        names = part.template.names
        cuts = [part.template.up_to(names[:at]) for at, name in enumerate(names) if attributes[name].optional]
        choices.append([part, *(part._replace(template=cut) for cut in cuts if cut.parts)])
    split = len(key.partition)
    return [key._replace(partition=parts[:split], sort=parts[split:]) for parts in product(*choices)]


# A key that is pasted into many entities needs the same proof many times.
@lru_cache(maxsize=4096)
def key_overlap(one: Key, other: Key) -> Verdict:
    return overlap(one.templates, other.templates)


@lru_cache(maxsize=4096)
def partition_overlap(one: Key, other: Key) -> Verdict:
    return overlap(partition_templates(one), partition_templates(other))


@lru_cache(maxsize=4096)
def matches(condition: KeyCondition, key: Key, differ: tuple[str, ...] = ()) -> Verdict:
    sent = [part.template for part in condition.parts]
    return overlap(sent, key.templates[: len(sent)], prefix=condition.prefix is not None, differ=differ, by_bucket=True)


def matches_other_values(key: Key, by: Sequence[str]) -> Verdict | None:
    """Can the key condition match this entity's items with other `by` values? None where it gives no values."""
    key = narrowed(key)
    condition = key_condition(key, by)
    sent = tuple(dict.fromkeys(names_in(condition.parts)))
    return matches(condition, key, differ=sent) if sent else None


def breaks_order(key: Key, by: Sequence[str], order: Sequence[str]) -> Verdict | None:
    """Can text in the sort key disagree with `order`? None where DynamoDB orders the values themselves."""
    if not order or len(key.sort) != 1 or key.sort[0].type != "S":
        return None
    template = narrowed(key).sort[0].template
    names = bucketed(key, by)
    sent = key_condition(key, by).parts if names else ()
    buckets = [slot for part in sent for slot in part.template.slots if slot.name in names]
    return misorder(template, [name for name in template.names if name in by and name not in names], order, buckets)


class KeySet(Generic[T]):
    """Keys that lie in one index, each with an owner, searchable without comparing every pair."""

    def __init__(self, members: Iterable[tuple[T, Key]]) -> None:
        self.members = list(members)

    def equal_pairs(self, *, partitions_only: bool = False) -> Iterator[tuple[tuple[T, Key], tuple[T, Key]]]:
        """The pairs of members, earlier first, whose keys (or partitions) might be equal."""
        for later, member in enumerate(self.members):
            found = self._trie.candidates(partition_templates(member[1]) if partitions_only else member[1].templates)
            yield from ((self.members[earlier], member) for earlier in found if earlier < later)

    def near(self, condition: KeyCondition) -> list[tuple[T, Key]]:
        """The members that the condition might match."""
        if not self.members:
            return []
        sent = [part.template for part in condition.parts]
        if condition.open and not condition.prefix:
            sent.append(condition.open.template)
        found = self._trie.candidates(sent, prefix=condition.open is not None)
        return [self.members[at] for at in found if len(self.members[at][1].parts) >= len(sent)]

    @cached_property
    def _trie(self) -> KeyTrie[int]:
        return KeyTrie((key.templates, position) for position, (_, key) in enumerate(self.members))


def partition_templates(key: Key) -> list[Template]:
    return [part.template for part in key.partition]


def current_partition(key: Key) -> list[Template]:
    """The partition while one period of time lasts: a day or the like stands still in it."""
    return [
        template._replace(parts=tuple("0" if _is_period(part) else part for part in template.parts))
        for template in partition_templates(key)
    ]


def partition_shape(key: Key) -> tuple[object, ...]:
    """Equal for keys that fill the same partitions."""
    parts = (part for template in partition_templates(key) for part in template.parts)
    return tuple(part if isinstance(part, str) else (part.value_type, _is_period(part)) for part in parts)


def _is_period(part: str | Slot) -> bool:
    return isinstance(part, Slot) and is_current_period(part)
