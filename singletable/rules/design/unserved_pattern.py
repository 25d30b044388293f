from collections.abc import Iterator, Sequence

from singletable.analysis.item_sets import describe
from singletable.analysis.membership import stored_fields
from singletable.analysis.serving import share_partition
from singletable.base.findings import Findings
from singletable.base.shared_rules import UNSERVED_PATTERN as RULE
from singletable.base.wording import listed
from singletable.model.attribute import Condition
from singletable.model.layout import AccessPath
from singletable.rules.design.context import DESIGN, DesignContext, place_name

_OR_DERIVE = "or leave out `key` and `index`, so that the planner derives a key"


@DESIGN.register(RULE)
def check(context: DesignContext) -> Findings:
    for refusal in context.refusals:
        if refusal.rule == RULE.id:
            yield RULE.finding(refusal.message, at=[context.at_pattern(refusal.pattern)], help=refusal.help)
    for access in context.layout.access_paths.values():
        pattern, place = access.pattern, place_name(access.index)
        if not pattern.query and not pattern.collections:
            continue
        if ungiven := context.misfits[pattern.name].ungiven:
            yield RULE.finding(
                f"{pattern.name} cannot be queried: the partition of {place} needs {listed(ungiven)}",
                at=[context.at_pattern(pattern, "by")],
                help=f"add {listed(ungiven)} to `by`, {_OR_DERIVE}",
            )
            continue
        for consequence, help in _shortfalls(context, access):
            at = [context.at_pattern(pattern, "key" if pattern.key else "index")]
            yield RULE.finding(f"{pattern.name} {consequence}", at=at, help=help, parties=[(pattern.name,)])
    for name, reads in context.collections.items():
        yield from _scattered(context, name, reads)


def _shortfalls(context: DesignContext, access: AccessPath) -> Iterator[tuple[str, str]]:
    pattern, misfit = access.pattern, context.misfits[access.pattern.name]
    entity, place = context.layout.entities[pattern.entity], place_name(access.index)
    if misfit.absent:
        names = listed(misfit.absent)
        yield (
            f"cannot select or sort by {names}, which its key in {place} lacks",
            f"put {names} in the key or in `filter`, {_OR_DERIVE}",
        )
        return
    if misfit.unfolded:
        yield (
            f"would miss items: {place} is keyed on {listed(misfit.unfolded)} as stored, which `case` does not fold",
            f"remove `case` and store the value folded, {_OR_DERIVE}",
        )
    if misfit.missed:
        clauses = listed([describe(clause) for clause in misfit.missed])
        yield (
            f"would miss items: {place} holds only those whose {clauses}",
            f"say so with `when`, or make the attribute required, {_OR_DERIVE}",
        )
    if unasked := _unenforced_when(context, access) or misfit.unasked:
        clauses = listed([describe(clause) for clause in unasked])
        yield (
            f"would return items that it does not ask for: {place} holds more than those whose {clauses}",
            f"use `filter` instead of `when`, {_OR_DERIVE}",
        )
    if access.key.shards != pattern.shards:
        yield f"asks for {pattern.shards} shards, but its key has {access.key.shards}", f"change `shards`, {_OR_DERIVE}"
    if unstored := [name for name in pattern.filtered if entity.attributes[name].holding_field is None]:
        yield f"cannot filter on {listed(unstored)}, which lives only inside keys", "remove its `field: null`"


def _unenforced_when(context: DesignContext, access: AccessPath) -> tuple[Condition, ...]:
    """A key's `when` keeps no item out where all its fields are stored anyway."""
    if not access.key.when:
        return ()
    stored = stored_fields(context.layout.entities[access.pattern.entity], context.layout.settings.delimiter)
    return access.key.when if all(map(stored.outlives_keys, access.key.fields)) else ()


def _scattered(context: DesignContext, name: str, reads: Sequence[AccessPath]) -> Findings:
    first = reads[0]
    for access in reads[1:]:
        if access.index != first.index:
            cause = f"is in {place_name(access.index)}, and {first.pattern.name} in {place_name(first.index)}"
            help = "pin them alike"
        elif not share_partition(first, access):
            cause, help = f"has another partition than {first.pattern.name}", "give them one partition template"
        else:
            continue
        yield RULE.finding(
            f"the collection {name} would miss items: {access.pattern.name} {cause}",
            at=[context.at_pattern(one.pattern, "collection") for one in (access, first)],
            help=f"{help}, {_OR_DERIVE}",
            parties=[(first.pattern.name,), (access.pattern.name,)],
        )
