from collections.abc import Iterator, Sequence

from singletable.analysis.item_sets import describe
from singletable.analysis.membership import stored_fields
from singletable.analysis.serving import share_partition
from singletable.findings import Finding
from singletable.model.attribute import Condition
from singletable.model.layout import Read
from singletable.rules.design.subject import Subject
from singletable.rules.rule import Rule
from singletable.wording import listed

RULE = Rule(
    id="unserved-pattern",
    severity="error",
    when="the given `key` or `index` lacks what the question needs, or would miss items",
    why="One Query needs every attribute of the partition, and can use only attributes that are in the key. An item "
    "that lacks an optional attribute of the key is not in the index at all.",
    remedy="Change the key or the question so that they agree, or leave out `key` and `index`: the planner then "
    "derives a key that serves.",
)
_OR_DERIVE = "or leave out `key` and `index`, so that the planner derives a key"


def check(subject: Subject) -> Iterator[Finding]:
    for refusal in subject.refusals:
        if refusal.rule == RULE.id:
            yield RULE.finding(refusal.message, at=[subject.at_pattern(refusal.question)], help=refusal.help)
    for read in subject.layout.reads.values():
        question = read.question
        if ungiven := subject.misfits[question.name].ungiven:
            yield RULE.finding(
                f"{question.name} cannot be queried: the partition of {_place(read)} needs {listed(ungiven)}",
                at=[subject.at_pattern(question, "by")],
                help=f"add {listed(ungiven)} to `by`, {_OR_DERIVE}",
            )
            continue
        for consequence, help in _shortfalls(subject, read):
            at = [subject.at_pattern(question, "key" if question.key else "index")]
            yield RULE.finding(f"{question.name} {consequence}", at=at, help=help, parties=[(question.name,)])
    for name, reads in subject.collections.items():
        yield from _scattered(subject, name, reads)


def _shortfalls(subject: Subject, read: Read) -> Iterator[tuple[str, str]]:
    question, misfit = read.question, subject.misfits[read.question.name]
    entity = subject.layout.entities[question.entity]
    if misfit.absent:
        names = listed(misfit.absent)
        yield (
            f"cannot select or sort by {names}, which its key in {_place(read)} lacks",
            f"put {names} in the key or in `filter`, {_OR_DERIVE}",
        )
        return
    if misfit.unfolded:
        yield (
            f"would miss items: {_place(read)} is keyed on {listed(misfit.unfolded)} as stored, "
            "which `case` does not fold",
            f"remove `case` and store the value folded, {_OR_DERIVE}",
        )
    if misfit.missed:
        clauses = listed([describe(clause) for clause in misfit.missed])
        yield (
            f"would miss items: {_place(read)} holds only those whose {clauses}",
            f"say so with `when`, or make the attribute required, {_OR_DERIVE}",
        )
    if unasked := _unenforced_when(subject, read) or misfit.unasked:
        clauses = listed([describe(clause) for clause in unasked])
        yield (
            f"would return items that it does not ask for: {_place(read)} holds more than those whose {clauses}",
            f"use `filter` instead of `when`, {_OR_DERIVE}",
        )
    if read.key.shards != question.shards:
        yield f"asks for {question.shards} shards, but its key has {read.key.shards}", f"change `shards`, {_OR_DERIVE}"
    if unstored := [name for name in question.filtered if entity.attributes[name].field is None]:
        yield f"cannot filter on {listed(unstored)}, which lives only inside keys", "remove its `field: null`"


def _unenforced_when(subject: Subject, read: Read) -> tuple[Condition, ...]:
    """A key's `when` keeps no item out where all its fields are stored anyway."""
    if not read.key.when:
        return ()
    stored = stored_fields(subject.layout.entities[read.question.entity], subject.layout.settings.delimiter)
    return read.key.when if all(map(stored.outlives_keys, read.key.fields)) else ()


def _scattered(subject: Subject, name: str, reads: Sequence[Read]) -> Iterator[Finding]:
    first = reads[0]
    for read in reads[1:]:
        if read.index != first.index:
            cause, help = f"is in {_place(read)}, and {first.question.name} in {_place(first)}", "pin them alike"
        elif not share_partition(first, read):
            cause, help = f"has another partition than {first.question.name}", "give them one partition template"
        else:
            continue
        yield RULE.finding(
            f"the collection {name} would miss items: {read.question.name} {cause}",
            at=[subject.at_pattern(one.question, "collection") for one in (read, first)],
            help=f"{help}, {_OR_DERIVE}",
            parties=[(first.question.name,), (read.question.name,)],
        )


def _place(read: Read) -> str:
    return read.index or "the table"
