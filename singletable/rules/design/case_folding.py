from collections.abc import Iterator

from singletable.findings import Finding
from singletable.proof import folds
from singletable.rules.design.subject import Subject
from singletable.rules.rule import Rule
from singletable.wording import listed, quoted

RULE = Rule(
    id="case-folding",
    severity="warning",
    when="a key part's `case` merges distinct values (one finding for a schema)",
    why='Under a key\'s `case`, the ids "aB" and "Ab" give one key: in a table key, one item overwrites the other. The '
    "other rules compare after folding, and take such values as equal.",
    remedy="Where that is meant, as for an email, put `case` on the attribute. Otherwise remove it from the key, or "
    "give the attribute a type whose values have one case, such as `ulid` or `uuid`.",
)


def check(subject: Subject) -> Iterator[Finding]:
    merges = [
        (written, slot.name, pair)
        for written in subject.written
        if written.part.template.case
        for slot in written.part.template.slots
        if (pair := folds(slot, written.part.template))
    ]
    if not merges:
        return
    first, name, (one, other) = merges[0]
    attributes = sorted({f"{written.entity}.{name}" for written, name, _ in merges})
    yield RULE.finding(
        f"keys cannot tell apart values of {listed(attributes)} that differ only in case",
        at=[subject.at(*first.path)],
        example=f"{first.entity}'s {name}={quoted(one)} and {name}={quoted(other)} give one {first.role} key",
        help="where that is meant, put `case` on the attribute; else narrow its type, or keep the "
        "key's case as it is typed",
        parties=sorted({tuple(dict.fromkeys((written.entity, written.owner))) for written, _, _ in merges}),
    )
