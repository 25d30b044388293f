"""Whether a key serves an access pattern, leaving other entities aside."""

from typing import NamedTuple

from singletable.analysis.item_sets import Attributes, asked_by, held_by, in_clause_order, item_set
from singletable.analysis.overlaps import breaks_order, matches_other_values
from singletable.model.access_pattern import TABLE, AccessPattern
from singletable.model.attribute import Condition
from singletable.model.key_condition import bucketed, member_names, optional_names, rendering
from singletable.model.layout import AccessPath, Key, names_in
from singletable.model.template import Slot, Template


class Misfit(NamedTuple):
    """The ways in which a key's attributes and items fall short of a pattern. False when there are none."""

    ungiven: tuple[str, ...]
    """Partition attributes that `by` lacks."""
    absent: tuple[str, ...]
    """Attributes of `by` and `order` that the key lacks."""
    unreached: tuple[str, ...]
    """Attributes of `by` that stand behind one that is not given."""
    misplaced_order: bool
    unfolded: tuple[str, ...]
    """Attributes with a `case` that are themselves the key, and so stand in it as they were typed."""
    missed: tuple[Condition, ...]
    """The key's clauses that an item asked for need not meet."""
    unasked: tuple[Condition, ...]
    """The pattern's clauses that an item with the key need not meet."""

    def __bool__(self) -> bool:
        return any(self)


def given(pattern: AccessPattern, attributes: Attributes) -> tuple[str, ...]:
    """`by` without constants, which every key already spells out."""
    return tuple(name for name in pattern.by if attributes[name].value_type.const is None)


def ordering(pattern: AccessPattern, attributes: Attributes) -> tuple[str, ...]:
    """`order` without the attributes that all results share."""
    varying = [name for name in pattern.order if name not in pattern.by or _is_by_bucket(name, pattern, attributes)]
    return tuple([name for name in varying if attributes[name].value_type.const is None])


def _is_by_bucket(name: str, pattern: AccessPattern, attributes: Attributes) -> bool:
    """A time is in both `by` and `order` where `by` gives only its bucket."""
    exact = pattern.key.partition.template.whole_names if pattern.key and pattern.key.partition else ()
    return name not in exact and bool(attributes[name].value_type.definition.time)


def misfit(key: Key, pattern: AccessPattern, attributes: Attributes) -> Misfit:
    by, order, names = given(pattern, attributes), ordering(pattern, attributes), key.names
    partition, named = names_in(key.partition), (*by, *order)
    buckets, optional = bucketed(key, by), optional_names(key)

    def is_sent(slot: Slot) -> bool:
        return slot.name in by and (slot.name not in buckets or (slot.is_partial and slot.name not in partition))

    slots = [slot for part in key.sort for slot in part.template.slots if slot.name in names]
    varying = [slot for slot in slots if slot.name not in partition or slot.name in buckets]
    sort = list(dict.fromkeys((slot.name, is_sent(slot)) for slot in varying))
    reach = next((at for at, (_, is_given) in enumerate(sort) if not is_given), len(sort))
    free = tuple(name for name, is_given in sort if not is_given)
    # On the table, the pattern's `when` is a filter.
    held = item_set(attributes, pattern.when if pattern.index == TABLE else key.when, set(names) - optional)
    asked = asked_by(pattern, attributes) - {Condition(name) for name in optional}.difference(pattern.when)
    return Misfit(
        ungiven=tuple(name for name in partition if name not in by),
        absent=tuple(name for name in named if name not in names),
        unreached=tuple(name for name, is_given in sort[reach:] if is_given),
        misplaced_order=free[: len(order)] != order,
        unfolded=tuple(
            slot.name
            for slot in key.slots
            if slot.name in named and attributes[slot.name].value_type.case and not slot.value_type.case
        ),
        missed=in_clause_order(held - asked),
        unasked=in_clause_order(asked - held),
    )


def fits(key: Key, pattern: AccessPattern, attributes: Attributes) -> bool:
    # Most keys fail on their partition, which is the cheapest thing to look at.
    if any(name not in pattern.by for part in key.partition for name in part.template.names):
        return False
    # A bucket or a reversal changes what a query means, so only a pattern that chose the key may have it.
    if not (pattern.key or pattern.index) and any(
        slot.name in (*pattern.by, *pattern.order) and (slot.is_partial or slot.modifier == "reversed")
        for slot in key.slots
    ):
        return False
    return key.shards == pattern.shards and not misfit(key, pattern, attributes)


def is_exact(key: Key, pattern: AccessPattern, attributes: Attributes) -> bool:
    """Whether a key that fits is proved to return only the values asked for, and in order."""
    verdicts = matches_other_values(key, pattern.by), breaks_order(key, pattern.by, ordering(pattern, attributes))
    return all(verdict is None or verdict.safe for verdict in verdicts)


def fits_exactly(key: Key, pattern: AccessPattern, attributes: Attributes) -> bool:
    return fits(key, pattern, attributes) and is_exact(key, pattern, attributes)


def share_partition(first: AccessPath, member: AccessPath) -> bool:
    """Whether two members of a collection build the same partition value from the same `by` values."""
    names = member_names(first, member)
    ours = [rendering(part.template, {}) for part in first.key.partition]
    return ours == [rendering(part.template, names) for part in member.key.partition]


def stored_form(key: Key, attributes: Attributes) -> tuple[object, ...]:
    """Keys with equal forms put the same values on the same items, whatever fields they go into."""
    parts = tuple((part.type, rendering(part.template, {}), _escapes(part.template)) for part in key.parts)
    return len(key.partition), parts, held_by(key, attributes), key.shards


def _escapes(template: Template) -> str | None:
    return template.delimiter if any(slot.escaped for slot in template.slots) else None
