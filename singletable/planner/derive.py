"""Derives the fewest new keys for the patterns of one entity that no key serves yet."""

from collections.abc import Mapping, Sequence

from singletable.analysis.item_sets import asked_by
from singletable.analysis.projections import unprojected
from singletable.analysis.serving import given, ordering
from singletable.model.access_pattern import AccessPattern
from singletable.model.layout import Key, KeyPart, names_in
from singletable.model.template import Slot, Template
from singletable.planner.chains import KeyConstraints, KeyRequirement, fewest_chains
from singletable.planner.entity_keys import CandidateKey, EntityKeys, Refusal
from singletable.planner.indexes import UNPLACED, PlannedIndex
from singletable.planner.templates import TemplateBuilder, order_keeping, orders_as_text


def derive_keys(
    keys: EntityKeys, unserved: Mapping[AccessPattern, KeyConstraints | None], templates: TemplateBuilder
) -> list[CandidateKey]:
    """Assigns or refuses each pattern, and returns the keys that they got."""
    pins = [constraints.index for constraints in unserved.values() if constraints and constraints.index]
    found = [_requirement(q, unserved[q], pins, keys) for q in sorted(unserved, key=lambda q: q.name)]
    keys.refusals += [one for one in found if isinstance(one, Refusal)]
    derived = []
    for chain in fewest_chains([one for one in found if isinstance(one, KeyRequirement)]):
        constraints = next((one.constraints for one in chain if one.constraints), None)
        spare = None if constraints else _spare_locked_key(chain, keys)
        fixed = constraints or KeyConstraints()
        derived.append(spare or keys.add(_key(chain, fixed, keys, templates), fixed.index))
        for requirement in chain:
            keys.assign(requirement.pattern, derived[-1])
    return derived


def _requirement(
    pattern: AccessPattern, constraints: KeyConstraints | None, pins: Sequence[PlannedIndex], keys: EntityKeys
) -> KeyRequirement | Refusal:
    attributes, delimiter, fixed = keys.attributes, keys.delimiter, constraints or KeyConstraints()
    by, order = frozenset(given(pattern, attributes)), ordering(pattern, attributes)
    value_types = [attributes[name].value_type for name in order]
    order_comes_first = not fixed.sort_prefix and (not fixed.partition or by == set(names_in(fixed.partition)))
    number_key = len(order) == 1 and value_types[0].is_number and not value_types[0].width and order_comes_first
    if not number_key and fixed.sort is None:
        for name, value_type in zip(order, value_types, strict=True):
            keeps_order = orders_as_text if name == order[-1] else order_keeping
            if not keeps_order(value_type, delimiter):
                return _no_text_order(pattern, name, value_type.is_unpadded_number)
    ends_key = number_key or (bool(order) and order_keeping(value_types[-1], delimiter) is None)
    known = (keys.table.key, Key(()))
    barred = [pin for pin in pins if pin.projection and unprojected(pattern, attributes, known, pin.projection)]
    items = asked_by(pattern, attributes)
    tenant = keys.tenant_of(pattern)
    return KeyRequirement(pattern, by, order, items, constraints, ends_key, number_key, frozenset(barred), tenant)


def _no_text_order(pattern: AccessPattern, attribute: str, is_number: bool) -> Refusal:
    multi = "pin the pattern to a multi-attribute index on these attributes (table.indexes)"
    if is_number:
        cause, remedy = "as text, 10 sorts before 9", f"make {attribute} an integer with a `width`, or {multi}"
    else:
        cause, remedy = "escaping this delimiter changes it", f'use "#" as the delimiter, or {multi}'
    message = f"no text key can keep {pattern.name}'s order by {attribute}: {cause}"
    return Refusal(pattern, message, remedy, "sort-order")


def _spare_locked_key(chain: Sequence[KeyRequirement], keys: EntityKeys) -> CandidateKey | None:
    """When an entity's keys are derived afresh, a locked one that serves a whole chain spares a backfill."""
    for candidate in keys.secondary:
        is_spare = candidate.locked_index and not candidate.locked_index.named and not candidate.patterns
        if is_spare and all(keys.suits(candidate.key, one.pattern) for one in chain):
            return candidate
    return None


def _key(chain: Sequence[KeyRequirement], fixed: KeyConstraints, keys: EntityKeys, templates: TemplateBuilder) -> Key:
    entity, index = keys.entity, fixed.index or UNPLACED
    pattern = min((one.pattern for one in chain), key=lambda pattern: len(pattern.when))
    prefixes = sorted({prefix for one in chain for prefix in one.prefixes}, key=len)
    in_partition = next((one.partition for one in chain if one.partition is not None), prefixes[0])
    in_sort = list(dict.fromkeys(name for prefix in prefixes for name in sorted(prefix - in_partition)))

    partition, sort = fixed.partition, fixed.sort
    if partition is None:
        template = templates.partition(entity.name, in_partition, entity.attributes, pattern.shards)
        partition = (KeyPart(index.partition[0], "S", template),)
    if sort is None and any(one.number_key for one in chain):
        number = Slot(in_sort[0], entity.attributes[in_sort[0]].value_type)
        sort = (KeyPart(index.sort[0], "N", Template.of([number], None, keys.delimiter)),)
    elif sort is None:
        ordered = {name for one in chain for name in one.order}
        prefix = fixed.sort_prefix or templates.entity_prefix(entity.name)
        sort = (KeyPart(index.sort[0], "S", templates.sort(prefix, in_sort, entity.attributes, ordered)),)
    sharded = any(len(part.template.slots) > len(part.template.names) for part in partition)
    return Key(partition, sort, pattern.when, pattern.shards if sharded else 1)
