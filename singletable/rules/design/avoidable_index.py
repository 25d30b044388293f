from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from singletable.analysis.clashes import Tenant, clashes, pairs_of_one_entity
from singletable.analysis.overlaps import matches, partition_overlap
from singletable.analysis.serving import fits, is_exact, share_partition
from singletable.findings import Finding
from singletable.model.key_condition import KeyCondition, collection_condition, key_condition
from singletable.model.layout import Key, Read
from singletable.model.question import TABLE, Question
from singletable.planner.packing import fewest_colours
from singletable.planner.sites import shape_of
from singletable.rules.design import examples
from singletable.rules.design.repairs import own_prefix, separation, to_mend_first
from singletable.rules.design.subject import Subject
from singletable.rules.rule import Rule
from singletable.wording import counted, listed

RULE = Rule(
    id="avoidable-index",
    severity="warning",
    when="another prefix or delimiter would save a key or a GSI",
    why="The planner never alters a key that you wrote. Where the table key would leak, it derives one more key, which "
    "every write pays for. Where two keys could overlap, it gives them separate GSIs.",
    remedy="Change the template as the finding says, if no items are stored under it yet. Otherwise waive it.",
)
Sharers = Sequence[Read]
"""The patterns that read one key."""


def check(subject: Subject) -> Iterator[Finding]:
    layout = subject.layout
    kinds: dict[object, list[Sharers]] = {}
    for index in layout.table.global_indexes:
        for entity in dict.fromkeys(occupant.entity for occupant in subject.occupants[index.name]):
            reads = subject.reads_of(entity, index.name)
            if reads and not any(read.question.dedicated for read in reads):
                yield from _spare_key(subject, reads)
                kinds.setdefault((shape_of(reads[0].key), layout.entities[entity].owner), []).append(reads)
    if layout.settings.overload:
        for keys in kinds.values():
            yield from _spare_index(subject, keys)


def _spare_key(subject: Subject, reads: Sharers) -> Iterator[Finding]:
    """A derived key, all of whose questions a key that is there anyway would answer but for its text."""
    questions = [read.question for read in reads]
    entity = subject.layout.entities[questions[0].entity]
    if any(question.key or question.index for question in questions):
        return
    written = [
        (index.name, read.key)
        for index in subject.layout.table.indexes
        for read in subject.reads_of(entity.name, index.name)
        if read.question.key and not read.question.dedicated
    ]
    for place, key in ((TABLE, entity.key), *written):
        if not all(fits(key, q, entity.attributes) and _mates_fit(subject, q, place) for q in questions):
            continue
        if obstacle := next(filter(None, (_obstacle(subject, q, place, key) for q in questions)), None):
            names = [question.name for question in questions]
            yield RULE.finding(
                f"a key on {reads[0].index} is written for {listed(names)} only because {obstacle.cause}",
                at=[subject.at_key(obstacle.entity, place, "sort"), subject.at_pattern(questions[0])],
                help=obstacle.help,
                parties=[tuple(names)],
            )
            return


class _Obstacle(NamedTuple):
    """`entity` is the one whose key is in the way."""

    entity: str
    cause: str
    help: str


def _on_table(subject: Subject, collection: str) -> list[Read]:
    """The collection's members, as they would be read from the table."""
    entities = subject.layout.entities
    return [Read(read.question, None, entities[read.question.entity].key) for read in subject.collections[collection]]


def _mates_fit(subject: Subject, question: Question, place: str) -> bool:
    """Whether the members of its collections could all be read there, which only the table is tried for."""
    if place != TABLE:
        return not question.collections
    return all(
        fits(mate.key, mate.question, subject.attributes(mate.question.entity)) and share_partition(mates[0], mate)
        for mates in (_on_table(subject, name) for name in question.collections)
        for mate in mates
    )


def _obstacle(subject: Subject, question: Question, place: str, key: Key) -> _Obstacle | None:
    entity = subject.layout.entities[question.entity]
    where = "the table" if place == TABLE else place
    condition = key_condition(key, question.by)
    if stranger := _stranger(subject, place, condition, {entity.name}):
        other, other_key = stranger
        help = own_prefix(other, other_key, ("sort",), lambda new: matches(condition, new).safe)
        if not condition.prefix:
            help = own_prefix(
                entity.name, key, ("sort",), lambda new: matches(key_condition(new, question.by), other_key).safe
            )
        return _Obstacle(other, f"on {where} it would also return {other} items", help)
    for name in question.collections:
        mates = _on_table(subject, name)
        if mates[0].question is not question:
            continue
        members = {mate.question.entity for mate in mates}
        if stranger := _stranger(subject, TABLE, collection_condition(name, mates), members):
            other, _ = stranger
            help = f"add {other} to the collection, or start only its members' sort keys with one common prefix"
            return _Obstacle(other, f"on the table the collection {name} would also return {other} items", help)
    if is_exact(key, question, entity.attributes):
        return None
    if numbers := [name for name in question.order if entity.attributes[name].domain.is_unpadded_number]:
        help = f"make {listed(numbers)} an integer with a `width`"
        return _Obstacle(entity.name, f"its key on {where} sorts a number as text", help)
    help = separation(subject, key, lambda new: is_exact(new, question, entity.attributes))
    return _Obstacle(entity.name, f"a value in its key on {where} can run into the text that follows it", help)


def _stranger(subject: Subject, place: str, condition: KeyCondition, members: set[str]) -> tuple[str, Key] | None:
    for occupant, key in subject.crowds[place].near(condition):
        if occupant.entity not in members and not matches(condition, key).safe:
            return occupant.entity, key
    return None


def _spare_index(subject: Subject, keys: Sequence[Sharers]) -> Iterator[Finding]:
    most_of_one_entity = max(Counter(reads[0].question.entity for reads in keys).values())
    if len({reads[0].index for reads in keys}) <= most_of_one_entity:
        return
    tenants = [_tenant(subject, reads) for reads in keys]
    apart = sorted(
        (one, other)
        for one, other in clashes(tenants, subject.layout.settings.isolation)
        if keys[one][0].index != keys[other][0].index
        and not all(any(read.question.index for read in keys[at]) for at in (one, other))
    )
    if not apart or (saved := _fewest(tenants, apart) - _fewest(tenants, [])) <= 0:
        return
    reported: set[int] = set()
    for one, other in apart:
        if not _is_first_to_change(subject, tenants[one], tenants[other]):
            one, other = other, one
        if one not in reported and other not in reported:
            reported.add(one)
            yield _kept_apart(subject, keys[one], keys[other], saved)


def _is_first_to_change(subject: Subject, one: Tenant, other: Tenant) -> bool:
    """Only a key that is written by hand can be given another prefix."""
    if not any(question.key for question in other.questions):
        return True
    is_written = any(question.key for question in one.questions)
    return is_written and to_mend_first(subject, (one.entity, one.key), (other.entity, other.key))


def _tenant(subject: Subject, reads: Sharers) -> Tenant:
    entity = reads[0].question.entity
    return Tenant(entity, subject.attributes(entity), reads[0].key, [read.question for read in reads])


def _fewest(tenants: Sequence[Tenant], overlapping: Sequence[tuple[int, int]]) -> int:
    """The GSIs that the keys need. A collection's keys count as one, under the first of them."""
    first_of: dict[str, int] = {}
    nodes = [min([at, *(first_of.setdefault(name, at) for name in one.collections)]) for at, one in enumerate(tenants)]
    conflicts: list[set[int]] = [set() for _ in tenants]
    for one, other in (*overlapping, *pairs_of_one_entity(tenants)):
        if nodes[one] != nodes[other]:
            conflicts[nodes[one]].add(nodes[other])
            conflicts[nodes[other]].add(nodes[one])
    return len(set(fewest_colours([frozenset(others) for others in conflicts])))


def _kept_apart(subject: Subject, culprit: Sharers, other: Sharers, saved: int) -> Finding:
    ours, theirs = culprit[0], other[0]
    verdict = partition_overlap(ours.key, theirs.key)
    return RULE.finding(
        f"{ours.question.name} and {theirs.question.name} are on separate GSIs, since their partitions could overlap; "
        f"distinct prefixes would save {counted(saved, 'GSI')}",
        at=[subject.at_key(read.question.entity, read.index or TABLE, "partition") for read in (ours, theirs)],
        example=f"both can have the partition {examples.key_text(ours.key.partition[0], verdict.left)}"
        if verdict.unsafe
        else None,
        help=own_prefix(
            ours.question.entity, ours.key, ("partition",), lambda new: partition_overlap(new, theirs.key).safe
        ),
        parties=[(*(read.question.name for read in reads), reads[0].question.entity) for reads in (culprit, other)],
    )
