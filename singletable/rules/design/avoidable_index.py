from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations

from singletable.analysis.clashes import Tenant, clashes
from singletable.analysis.overlaps import matches, partition_overlap
from singletable.analysis.serving import fits, is_exact
from singletable.findings import Finding
from singletable.model.key_condition import key_condition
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
    """A derived key, all of whose questions the table key would answer but for its text."""
    questions = [read.question for read in reads]
    entity = subject.layout.entities[questions[0].entity]
    if any(q.key or q.index or q.collections or not fits(entity.key, q, entity.attributes) for q in questions):
        return
    obstacles = [obstacle for question in questions if (obstacle := _obstacle(subject, question))]
    if obstacles:
        names = [question.name for question in questions]
        culprit, cause, help = obstacles[0]
        yield RULE.finding(
            f"{listed(names)} costs a key on {reads[0].index} only because {cause}",
            at=[subject.at_key(culprit, TABLE, "sort"), subject.at_pattern(questions[0])],
            help=help,
            parties=[tuple(names)],
        )


def _obstacle(subject: Subject, question: Question) -> tuple[str, str, str] | None:
    """The entity whose table key is in the way, why, and what to write instead."""
    entity = subject.layout.entities[question.entity]
    condition = key_condition(entity.key, question.by)
    for occupant, key in subject.crowds[TABLE].near(condition):
        if occupant.entity != entity.name and not matches(condition, key).safe:
            help = _clearing(question, entity.key, occupant.entity, key)
            return occupant.entity, f"on the table it would also return {occupant.entity} items", help
    if is_exact(entity.key, question, entity.attributes):
        return None
    if numbers := [name for name in question.order if entity.attributes[name].domain.is_unpadded_number]:
        return entity.name, "the table key sorts a number as text", f"make {listed(numbers)} an integer with a `width`"
    help = separation(subject, entity.key, lambda new: is_exact(new, question, entity.attributes))
    return entity.name, "a value in the table key can run into the text that follows it", help


def _clearing(question: Question, key: Key, other: str, other_key: Key) -> str:
    condition = key_condition(key, question.by)
    if condition.prefix:
        return own_prefix(other, other_key, ("sort",), lambda new: matches(condition, new).safe)
    return own_prefix(
        question.entity, key, ("sort",), lambda new: matches(key_condition(new, question.by), other_key).safe
    )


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
    for pair in apart:
        one, other = sorted(pair, key=lambda at: not any(question.key for question in tenants[at].questions))
        both_written = any(question.key for question in tenants[other].questions)
        if both_written and not to_mend_first(subject, *((tenants[at].entity, tenants[at].key) for at in (one, other))):
            one, other = other, one
        if not reported.intersection(pair):
            reported.add(one)
            yield _kept_apart(subject, keys[one], keys[other], saved)


def _tenant(subject: Subject, reads: Sharers) -> Tenant:
    entity = reads[0].question.entity
    return Tenant(entity, subject.attributes(entity), reads[0].key, [read.question for read in reads])


def _fewest(tenants: Sequence[Tenant], overlapping: Sequence[tuple[int, int]]) -> int:
    """The GSIs that the keys need. A collection's keys count as one, under the first of them."""
    first_of: dict[str, int] = {}
    nodes = [min([at, *(first_of.setdefault(name, at) for name in one.collections)]) for at, one in enumerate(tenants)]
    of_entity: dict[str, list[int]] = {}
    for at, tenant in enumerate(tenants):
        of_entity.setdefault(tenant.entity, []).append(at)
    conflicts: list[set[int]] = [set() for _ in tenants]
    for one, other in (*overlapping, *(pair for same in of_entity.values() for pair in combinations(same, 2))):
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
