from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from singletable.analysis.clashes import QueriedKey, clashes, pairs_of_one_entity
from singletable.analysis.overlaps import matches, partition_overlap
from singletable.analysis.serving import fits, is_exact, share_partition
from singletable.base.findings import Finding, Findings, Rule
from singletable.base.wording import counted, listed
from singletable.model.access_pattern import TABLE, AccessPattern
from singletable.model.key_condition import KeyCondition, collection_condition, key_condition
from singletable.model.layout import AccessPath, Key
from singletable.planner.indexes import key_types
from singletable.planner.packing.colouring import fewest_colours
from singletable.rules.design.context import DESIGN, DesignContext, place_name
from singletable.rules.design.counterexamples import part_text
from singletable.rules.design.suggestions import easier_first, own_prefix, separation

RULE = Rule(
    id="avoidable-index",
    severity="warning",
    when="another prefix or delimiter would save a key or a GSI",
    why="The planner never alters a key that you wrote. Where the table key would leak, it derives one more key, which "
    "every write pays for. Where two keys could overlap, it gives them separate GSIs.",
    remedy="Change the template as the finding says, if no items are stored under it yet. Otherwise waive it.",
    example="""
      entities:
        Order:
          attributes: {user: id, order: id}
          key: {partition: "USER#{user}", sort: "ORDER#{order}"}
          patterns: {of_user: {by: [user]}}
        Line:
          attributes: {user: id, order: id, line: id}
    -     key: {partition: "USER#{user}", sort: "ORDER#{order}#{line}"}
    +     key: {partition: "USER#{user}", sort: "LINE#{order}#{line}"}
    """,
)
Readers = Sequence[AccessPath]
"""The patterns that read one key."""


@DESIGN.register(RULE)
def check(context: DesignContext) -> Findings:
    layout = context.layout
    alike: dict[object, list[Readers]] = {}
    for index in layout.table.global_indexes:
        for entity in context.entities_in(index.name):
            reads = context.reads_of(entity, index.name)
            if reads and not any(access.pattern.dedicated for access in reads):
                yield from _avoidable_key(context, reads)
                alike.setdefault((key_types(reads[0].key), layout.entities[entity].owner), []).append(reads)
    if layout.settings.overload:
        for keys in alike.values():
            yield from _avoidable_indexes(context, keys)


def _avoidable_key(context: DesignContext, reads: Readers) -> Findings:
    """A derived key, whose patterns an existing key would serve, were it not for its text."""
    patterns = [access.pattern for access in reads]
    entity = context.layout.entities[patterns[0].entity]
    if any(pattern.key or pattern.index for pattern in patterns):
        return
    written = [
        (index.name, access.key)
        for index in context.layout.table.indexes
        for access in context.reads_of(entity.name, index.name)
        if access.pattern.key and not access.pattern.dedicated
    ]
    for place, key in ((TABLE, entity.key), *written):
        if not all(fits(key, one, entity.attributes) and _members_fit(context, one, place) for one in patterns):
            continue
        if blocker := next(filter(None, (_blocker(context, one, place, key) for one in patterns)), None):
            names = [pattern.name for pattern in patterns]
            yield RULE.finding(
                f"a key on {reads[0].index} is written for {listed(names)} only because {blocker.cause}",
                at=[context.at_key(blocker.entity, place, "sort"), context.at_pattern(patterns[0])],
                help=blocker.help,
                parties=[tuple(names)],
            )
            return


class _Blocker(NamedTuple):
    """The reason why an existing key cannot serve a pattern. `entity` is the one whose key is in the way."""

    entity: str
    cause: str
    help: str


def _on_table(context: DesignContext, collection: str) -> list[AccessPath]:
    """The collection's members, as they would be read from the table."""
    entities = context.layout.entities
    return [
        AccessPath(access.pattern, None, entities[access.pattern.entity].key)
        for access in context.collections[collection]
    ]


def _members_fit(context: DesignContext, pattern: AccessPattern, place: str) -> bool:
    """Whether the members of its collections could all be read there, which only the table is tried for."""
    if place != TABLE:
        return not pattern.collections
    return all(
        fits(member.key, member.pattern, context.attributes(member.pattern.entity))
        and share_partition(members[0], member)
        for members in (_on_table(context, name) for name in pattern.collections)
        for member in members
    )


def _blocker(context: DesignContext, pattern: AccessPattern, place: str, key: Key) -> _Blocker | None:
    entity = context.layout.entities[pattern.entity]
    where = place_name(place)
    condition = key_condition(key, pattern.by)
    if found := _matched_non_member(context, place, condition, {entity.name}):
        other, other_key = found
        help = own_prefix(other, other_key, ("sort",), lambda new: matches(condition, new).safe)
        if not condition.prefix:
            help = own_prefix(
                entity.name, key, ("sort",), lambda new: matches(key_condition(new, pattern.by), other_key).safe
            )
        return _Blocker(other, f"on {where} it would also return {other} items", help)
    for name in pattern.collections:
        members = _on_table(context, name)
        if members[0].pattern is not pattern:
            continue
        entities = {member.pattern.entity for member in members}
        if found := _matched_non_member(context, TABLE, collection_condition(name, members), entities):
            other, _ = found
            help = f"add {other} to the collection, or start only its members' sort keys with one common prefix"
            return _Blocker(other, f"on the table the collection {name} would also return {other} items", help)
    if is_exact(key, pattern, entity.attributes):
        return None
    if numbers := [name for name in pattern.order if entity.attributes[name].value_type.is_unpadded_number]:
        help = f"make {listed(numbers)} an integer with a `width`"
        return _Blocker(entity.name, f"its key on {where} sorts a number as text", help)
    help = separation(context, key, lambda new: is_exact(new, pattern, entity.attributes))
    return _Blocker(entity.name, f"a value in its key on {where} can run into the text that follows it", help)


def _matched_non_member(
    context: DesignContext, place: str, condition: KeyCondition, members: set[str]
) -> tuple[str, Key] | None:
    for member, key in context.key_sets[place].near(condition):
        if member.entity not in members and not matches(condition, key).safe:
            return member.entity, key
    return None


def _avoidable_indexes(context: DesignContext, keys: Sequence[Readers]) -> Findings:
    most_of_one_entity = max(Counter(reads[0].pattern.entity for reads in keys).values())
    if len({reads[0].index for reads in keys}) <= most_of_one_entity:
        return
    queried_keys = [_queried_key(context, reads) for reads in keys]
    apart = sorted(
        (one, other)
        for one, other in clashes(queried_keys, context.layout.settings.isolation)
        if keys[one][0].index != keys[other][0].index
        and not all(any(access.pattern.index for access in keys[at]) for at in (one, other))
    )
    if not apart or (saved := _gsis_needed(queried_keys, apart) - _gsis_needed(queried_keys, [])) <= 0:
        return
    reported: set[int] = set()
    for one, other in apart:
        if not _is_first_to_change(context, queried_keys[one], queried_keys[other]):
            one, other = other, one
        if one not in reported and other not in reported:
            reported.add(one)
            yield _kept_apart(context, keys[one], keys[other], saved)


def _is_first_to_change(context: DesignContext, one: QueriedKey, other: QueriedKey) -> bool:
    """Only a key that is written by hand can be given another prefix."""
    if not any(pattern.key for pattern in other.patterns):
        return True
    pair = [(one.entity, one.key), (other.entity, other.key)]
    return any(pattern.key for pattern in one.patterns) and easier_first(context, *pair) == pair


def _queried_key(context: DesignContext, reads: Readers) -> QueriedKey:
    entity = reads[0].pattern.entity
    return QueriedKey(entity, context.attributes(entity), reads[0].key, [access.pattern for access in reads])


def _gsis_needed(queried_keys: Sequence[QueriedKey], overlapping: Sequence[tuple[int, int]]) -> int:
    """The GSIs that the keys need. A collection's keys count as one, under the first of them."""
    first_of: dict[str, int] = {}
    nodes = [
        min([at, *(first_of.setdefault(name, at) for name in one.collections)]) for at, one in enumerate(queried_keys)
    ]
    conflicts: list[set[int]] = [set() for _ in queried_keys]
    for one, other in (*overlapping, *pairs_of_one_entity(queried_keys)):
        if nodes[one] != nodes[other]:
            conflicts[nodes[one]].add(nodes[other])
            conflicts[nodes[other]].add(nodes[one])
    return len(set(fewest_colours([frozenset(others) for others in conflicts])))


def _kept_apart(context: DesignContext, culprit: Readers, other: Readers, saved: int) -> Finding:
    ours, theirs = culprit[0], other[0]
    example = None
    if (verdict := partition_overlap(ours.key, theirs.key)).unsafe:
        example = f"both can have the partition {part_text(ours.key.partition[0], verdict.left)}"
    return RULE.finding(
        f"{ours.pattern.name} and {theirs.pattern.name} are on separate GSIs, since their partitions could overlap; "
        f"distinct prefixes would save {counted(saved, 'GSI')}",
        at=[context.at_key(access.pattern.entity, access.index or TABLE, "partition") for access in (ours, theirs)],
        example=example,
        help=own_prefix(
            ours.pattern.entity, ours.key, ("partition",), lambda new: partition_overlap(new, theirs.key).safe
        ),
        parties=[(*(access.pattern.name for access in reads), reads[0].pattern.entity) for reads in (culprit, other)],
    )
