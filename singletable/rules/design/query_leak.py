from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from singletable.analysis.overlaps import matches, matches_other_values, narrowed
from singletable.findings import Finding, Party
from singletable.model.declaration import SchemaPath, pattern_path
from singletable.model.key_condition import KeyCondition, collection_condition, key_condition
from singletable.model.layout import Key, Read
from singletable.model.question import TABLE
from singletable.proof import Verdict, sample
from singletable.rules.design import examples
from singletable.rules.design.repairs import own_prefix, separation
from singletable.rules.design.subject import Subject
from singletable.rules.design.unproven import undecided
from singletable.rules.rule import Rule
from singletable.wording import listed

RULE = Rule(
    id="query-leak",
    severity="error",
    when="a key condition can match another entity, or this entity's items with other `by` values",
    why='`begins_with(sk, "ORDER#")` also matches `ORDER#42#LINE#1`, and a search for "Acme#" also finds "Acme#Corp". '
    "The reader gets, and pays for, items that it did not ask for. A collection's own query may return any of its "
    "members, but each member's pattern is still a query for that entity alone.",
    remedy="Give the other entity a prefix of its own, end each prefix with the delimiter, and escape values that may "
    "hold it. Without a pin, the planner gives the pattern a key that does not leak.",
)
GUARDS_STEPS = True


@dataclass(frozen=True)
class _Query:
    name: str
    index: str
    condition: KeyCondition
    members: set[str]
    path: SchemaPath
    party: Party


def check(subject: Subject) -> Iterator[Finding]:
    collections = subject.collections
    for name, read in subject.layout.reads.items():
        if subject.misfits[name].ungiven or not read.ready:
            continue
        question = read.question
        members = {question.entity}
        if question.drops_mates:
            members |= {mate.question.entity for one in question.collections for mate in collections[one]}
        condition = key_condition(narrowed(read.key), question.by)
        query = _Query(name, read.index or TABLE, condition, members, pattern_path(question), (name, question.entity))
        yield from _other_entities(subject, query)
        yield from _other_values(subject, read, condition)
    for name, reads in collections.items():
        if ready := [read for read in reads if read.ready and not subject.misfits[read.question.name].ungiven]:
            yield from _other_entities(subject, _collection_query(subject, name, ready))


def _collection_query(subject: Subject, name: str, reads: Sequence[Read]) -> _Query:
    members = {read.question.entity for read in reads}
    members |= {entity.name for entity in subject.layout.entities.values() if name in entity.passing}
    first = reads[0]
    condition = collection_condition(name, reads)
    path = (*pattern_path(first.question), "collection")
    party = (name, *(read.question.name for read in reads))
    return _Query(f"the collection {name}", first.index or TABLE, condition, members, path, party)


def _other_entities(subject: Subject, query: _Query) -> Iterator[Finding]:
    reported: set[str] = set()
    for occupant, key in subject.crowds[query.index].near(query.condition):
        other = occupant.entity
        if other in query.members or other in reported or (verdict := matches(query.condition, key)).safe:
            continue
        reported.add(other)
        at = [
            subject.at(*query.path),
            subject.at_key(other, query.index, "sort" if key.sort else "partition", "also matches"),
        ]
        parties = [query.party, subject.party(other, query.index)]
        # ElectroDB filters other entities' rows out, but only after DynamoDB has read them and counted them in a page.
        verb = "read, and pay for," if subject.layout.settings.library == "electrodb" else "return"
        if not verdict.unsafe:
            yield undecided(f"{query.name} can match {other} items", verdict, at, parties)
            continue
        yield RULE.finding(
            f"{query.name} can also {verb} {other} items",
            at=at,
            example=f"{examples.sent(query.condition, verdict.left)} matches {examples.item(other, verdict.right)}, "
            f"stored at {examples.stored(key.parts[: len(query.condition.parts)], verdict.right)}",
            help=_way_out(subject, query, other, key),
            parties=parties,
        )


def _way_out(subject: Subject, query: _Query, other: str, key: Key) -> str:
    if subject.layout.settings.library:
        return (
            f"in the source, give {other}'s key a start that this query's prefix cannot have, by renaming it or its "
            "collection or by a template; or put both in one collection"
        )
    prefix = query.condition.prefix
    unpin = "remove the pin, so that the planner derives a key"
    if subject.is_derived(other, query.index):
        return f"start the sort key of {query.name} with a literal of its own, or leave its `key` to the planner too"
    if not subject.is_written(other, query.index):
        fields = listed(key.fields)
        return f"{other} is in {query.index} because it has {fields}: store that under another `field`, or {unpin}"
    if prefix is None:
        has_text_sort = query.condition.open is not None and query.condition.open.type == "S"
        start = f"start the sort key of {query.name} with a literal, or " if has_text_sort else ""
        return f"only the partition selects its items: {start}give {other} another partition; or {unpin}"
    advice = own_prefix(other, key, ("sort", "partition"), lambda new: matches(query.condition, new).safe)
    if isinstance(end := prefix.template.parts[-1], str) and end[-1].isalnum():
        advice = f"end the prefix with the delimiter; or {advice}"
    return advice


def _other_values(subject: Subject, read: Read, condition: KeyCondition) -> Iterator[Finding]:
    question, key = read.question, narrowed(read.key)
    unreached = subject.misfits[question.name].unreached
    verdict = matches_other_values(key, question.by)
    if not unreached and _is_safe(verdict):
        return
    at = [subject.at_key(question.entity, read.index or TABLE, "sort" if key.sort else "partition")]
    if not question.key:
        at.append(subject.at_pattern(question, "by"))
    message, parties = f"{question.name} can return {question.entity} items with other `by` values", [(question.name,)]
    if unreached or verdict is None:
        asked, found = _differing_samples(key, question.by, unreached, subject.layout.settings.delimiter)
        blocker = next(name for name in key.names if name not in question.by)
        help = f"{listed(unreached)} stands behind {blocker} in the key: move it in front, or add {blocker} to `by`"
    elif verdict.unsafe:
        asked, found = verdict.left, verdict.right
        help = separation(subject, key, lambda new: _is_safe(matches_other_values(new, question.by)))
    else:
        yield undecided(message, verdict, at, parties)
        return
    yield RULE.finding(
        message,
        at=at,
        example=f"a query for {examples.values(asked)} sends {examples.sent(condition, asked)}, which matches "
        f"{examples.item(question.entity, found)}",
        help=help,
        parties=parties,
    )


def _is_safe(verdict: Verdict | None) -> bool:
    return verdict is None or verdict.safe


def _differing_samples(
    key: Key, by: Sequence[str], differing: Sequence[str], delimiter: str
) -> tuple[examples.Values, examples.Values]:
    """Values to ask for, and those of an item that has others in `differing` only."""
    domains = {slot.name: slot.domain for template in key.templates for slot in template.slots}
    asked = {name: sample(domains[name], delimiter, 1 if name in differing else 0) for name in domains if name in by}
    return asked, {name: sample(domain, delimiter) for name, domain in domains.items()}
