from collections.abc import Sequence
from dataclasses import dataclass

from singletable.analysis.overlaps import matches, matches_other_values, narrowed
from singletable.base.findings import Findings, Party, Rule
from singletable.base.wording import listed
from singletable.model.access_pattern import TABLE
from singletable.model.declaration import SchemaPath, pattern_path
from singletable.model.key_condition import KeyCondition, collection_condition, key_condition
from singletable.model.layout import AccessPath, Key
from singletable.model.libraries import library_named
from singletable.proof import Verdict, sample
from singletable.rules.design.context import DESIGN, DesignContext, last_role
from singletable.rules.design.counterexamples import Values, condition_text, fields_text, item_text, values_text
from singletable.rules.design.reserved_items import MOVE_THE_RECORD, can_match_record
from singletable.rules.design.suggestions import own_prefix, separation
from singletable.rules.design.unproven import undecided

RULE = Rule(
    id="query-leak",
    severity="error",
    when="a key condition can match another entity, a claim, the record, or this entity's items with other `by` values",
    why='`begins_with(sk, "ORDER#")` also matches `ORDER#42#LINE#1`, and a search for "Acme#" also finds "Acme#Corp". '
    "The reader gets, and pays for, items that it did not ask for. A collection's own query may return any of its "
    "members, but each member's pattern is still a query for that entity alone.",
    remedy="Give the other entity a prefix of its own, end each prefix with the delimiter, and escape values that may "
    "hold it. Without a pin, the planner gives the pattern a key that does not leak.",
    example="""
      entities:
        Order:
          attributes: {user: id, order: id}
          key: {partition: "USER#{user}", sort: "ORDER#{order}"}
          patterns: {of_user: {by: [user], index: table}}
        Line:
          attributes: {user: id, order: id, line: id}
    -     key: {partition: "USER#{user}", sort: "ORDER#{order}#{line}"}
    +     key: {partition: "USER#{user}", sort: "LINE#{order}#{line}"}
    """,
)


@dataclass(frozen=True)
class _Query:
    """A pattern's or a collection's key condition, with the entities that it may return."""

    name: str
    index: str
    condition: KeyCondition
    members: set[str]
    path: SchemaPath
    party: Party


@DESIGN.register(RULE, guards_steps=True)
def check(context: DesignContext) -> Findings:
    collections = context.collections
    for name, access in context.layout.access_paths.items():
        if context.misfits[name].ungiven or not access.ready:
            continue
        pattern = access.pattern
        members = {pattern.entity}
        if pattern.drops_other_members:
            members |= {member.pattern.entity for one in pattern.collections for member in collections[one]}
        condition = key_condition(narrowed(access.key), pattern.by)
        query = _Query(name, access.index or TABLE, condition, members, pattern_path(pattern), (name, pattern.entity))
        if pattern.query:
            yield from _other_entities(context, query)
        # A collection's query selects each member by that member's own values.
        if pattern.query or pattern.collections:
            yield from _other_values(context, access, condition)
    for name, reads in collections.items():
        if ready := [access for access in reads if access.ready and not context.misfits[access.pattern.name].ungiven]:
            yield from _other_entities(context, _collection_query(context, name, ready))


def _collection_query(context: DesignContext, name: str, reads: Sequence[AccessPath]) -> _Query:
    members = {access.pattern.entity for access in reads}
    members |= {entity.name for entity in context.layout.entities.values() if name in entity.passing}
    first = reads[0]
    condition = collection_condition(name, reads)
    path = (*pattern_path(first.pattern), "collection")
    party = (name, *(access.pattern.name for access in reads))
    return _Query(f"the collection {name}", first.index or TABLE, condition, members, path, party)


def _matched_record(context: DesignContext, query: _Query) -> Findings:
    key = context.record_keys[query.index]
    if key is None or not can_match_record(context.layout, (part.template for part in query.condition.parts)):
        return
    message, at = f"{query.name} can also match the table's record", [context.at(*query.path)]
    if (verdict := matches(query.condition, key)).unsafe:
        example = f"{condition_text(query.condition, verdict.left)} matches {fields_text(key.parts, {})}"
        yield RULE.finding(message, at=at, example=example, help=MOVE_THE_RECORD, parties=[query.party])
    elif not verdict.safe:
        yield undecided(message, verdict, at, [query.party])


def _matched_claims(context: DesignContext, query: _Query) -> Findings:
    for claim, key in context.claim_sets[query.index].near(query.condition):
        message, parties = f"{query.name} can also match a {claim}", [query.party, (claim.entity,)]
        at = [context.at(*query.path), context.at("entities", claim.entity, "unique", label="also matches")]
        if (verdict := matches(query.condition, key)).unsafe:
            stored = fields_text(key.parts[: len(query.condition.parts)], verdict.right)
            example = f"{condition_text(query.condition, verdict.left)} matches the claim at {stored}"
            help = "start the key that it reads with a literal other than UNIQUE, or narrow the type of its first value"
            yield RULE.finding(message, at=at, example=example, help=help, parties=parties)
        elif not verdict.safe:
            yield undecided(message, verdict, at, parties)


def _other_entities(context: DesignContext, query: _Query) -> Findings:
    yield from _matched_record(context, query)
    yield from _matched_claims(context, query)
    reported: set[str] = set()
    for member, key in context.key_sets[query.index].near(query.condition):
        other = member.entity
        if other in query.members or other in reported or (verdict := matches(query.condition, key)).safe:
            continue
        reported.add(other)
        at = [context.at(*query.path), context.at_key(other, query.index, last_role(key), "also matches")]
        parties = [query.party, context.party(other, query.index)]
        # ElectroDB filters other entities' rows out, but only after DynamoDB has read them and counted them in a page.
        verb = "read, and pay for," if library_named(context.layout.settings.library).filters_rows else "return"
        if not verdict.unsafe:
            yield undecided(f"{query.name} can match {other} items", verdict, at, parties)
            continue
        yield RULE.finding(
            f"{query.name} can also {verb} {other} items",
            at=at,
            example=f"{condition_text(query.condition, verdict.left)} matches {item_text(other, verdict.right)}, "
            f"stored at {fields_text(key.parts[: len(query.condition.parts)], verdict.right)}",
            help=_remedy(context, query, other, key),
            parties=parties,
        )


def _remedy(context: DesignContext, query: _Query, other: str, key: Key) -> str:
    if context.layout.settings.library:
        return (
            f"in the source, give {other}'s key a start that this query's prefix cannot have, by renaming it or its "
            "collection or by a template; or put both in one collection"
        )
    prefix = query.condition.prefix
    unpin = "remove the pin, so that the planner derives a key"
    if context.is_derived(other, query.index):
        return f"start the sort key of {query.name} with a literal of its own, or leave its `key` to the planner too"
    if not context.is_written(other, query.index):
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


def _other_values(context: DesignContext, access: AccessPath, condition: KeyCondition) -> Findings:
    pattern, key = access.pattern, narrowed(access.key)
    unreached = context.misfits[pattern.name].unreached
    verdict = matches_other_values(key, pattern.by)
    if not unreached and _is_safe(verdict):
        return
    at = [context.at_key(pattern.entity, access.index or TABLE, last_role(key))]
    if not pattern.key:
        at.append(context.at_pattern(pattern, "by"))
    message, parties = f"{pattern.name} can return {pattern.entity} items with other `by` values", [(pattern.name,)]
    if unreached or verdict is None:
        asked, found = _differing_samples(key, pattern.by, unreached, context.layout.settings.delimiter)
        blocker = next(name for name in key.names if name not in pattern.by)
        help = f"{listed(unreached)} stands behind {blocker} in the key: move it in front, or add {blocker} to `by`"
    elif verdict.unsafe:
        asked, found = verdict.left, verdict.right
        help = separation(context, key, lambda new: _is_safe(matches_other_values(new, pattern.by)))
    else:
        yield undecided(message, verdict, at, parties)
        return
    yield RULE.finding(
        message,
        at=at,
        example=f"a query for {values_text(asked)} sends {condition_text(condition, asked)}, which matches "
        f"{item_text(pattern.entity, found)}",
        help=help,
        parties=parties,
    )


def _is_safe(verdict: Verdict | None) -> bool:
    return verdict is None or verdict.safe


def _differing_samples(key: Key, by: Sequence[str], differing: Sequence[str], delimiter: str) -> tuple[Values, Values]:
    """Values to ask for, and those of an item that has others in `differing` only."""
    value_types = {slot.name: slot.value_type for slot in key.slots}
    asked = {
        name: sample(value_types[name], delimiter, 1 if name in differing else 0) for name in value_types if name in by
    }
    return asked, {name: sample(value_type, delimiter) for name, value_type in value_types.items()}
