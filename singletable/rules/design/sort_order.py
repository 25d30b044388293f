from collections.abc import Iterator, Sequence

from singletable.analysis.overlaps import breaks_order
from singletable.analysis.serving import ordering
from singletable.findings import Finding
from singletable.model.layout import Read
from singletable.model.question import TABLE
from singletable.model.template import Slot
from singletable.rules.design import examples
from singletable.rules.design.repairs import separated
from singletable.rules.design.subject import Subject
from singletable.rules.design.unproven import undecided
from singletable.rules.rule import Rule
from singletable.wording import listed, quoted

RULE = Rule(
    id="sort-order",
    severity="error",
    when="a key's byte order is not the declared `order`",
    why='DynamoDB sorts text by its UTF-8 bytes. So "10" comes before "9", and with `{name}#` the name "a!" comes '
    'before "a". Pages come back in the wrong order, and ranges miss items.',
    remedy="Give an integer a `width`, write `{name:escaped}` where more of the key follows, or use a Number key or a "
    "multi-attribute index, which DynamoDB sorts by value.",
)


def check(subject: Subject) -> Iterator[Finding]:
    for refusal in subject.refusals:
        if refusal.rule == RULE.id:
            yield RULE.finding(refusal.message, at=[subject.at_pattern(refusal.question, "order")], help=refusal.help)
    for name, read in subject.layout.reads.items():
        misfit = subject.misfits[name]
        if read.question.order and not (misfit.ungiven or misfit.absent):
            yield from _disorder(subject, read, misfit.misplaced_order)


def _disorder(subject: Subject, read: Read, misplaced: bool) -> Iterator[Finding]:
    question, key = read.question, read.key
    order = ordering(question, subject.attributes(question.entity))
    verdict = breaks_order(key, question.by, order)
    if not misplaced and (verdict is None or verdict.safe):
        return
    at = [subject.at_key(question.entity, read.index or TABLE, "sort"), subject.at_pattern(question, "order")]
    message, parties = f"{question.name} does not come back in order of {listed(order)}", [(question.name,)]
    example = None
    if verdict and verdict.unsafe:
        example = (
            f"{examples.item(question.entity, verdict.left)} should come before "
            f"{examples.item(question.entity, verdict.right)}, but {examples.stored(key.sort, verdict.left)} "
            f"does not sort before {examples.stored(key.sort, verdict.right)}"
        )
    elif verdict and not misplaced:
        yield undecided(f"{question.name} comes back in order of {listed(order)}", verdict, at, parties)
        return
    help = f"put {listed(order)} right after the `by` attributes in the sort key" if misplaced else _remedy(read, order)
    yield RULE.finding(message, at=at, example=example, help=help, parties=parties)


def _remedy(read: Read, order: Sequence[str]) -> str:
    part = read.key.sort[0]
    multi = "use a multi-attribute index (table.indexes), which sorts by value"
    for slot in part.template.slots:
        if slot.name in order and slot.domain.is_unpadded_number:
            return f"make {slot.name} an integer with a `width`, or the whole sort key (a Number key); or {multi}"

    def escape_ordered(slot: Slot) -> Slot:
        return slot._replace(escaped=True) if slot.name in order and slot != part.template.parts[-1] else slot

    for template in (separated(part.template), separated(part.template).map_slots(escape_ordered)):
        verdict = breaks_order(read.key._replace(sort=(part._replace(template=template),)), read.question.by, order)
        if verdict and verdict.safe:
            return f"write {quoted(template.text)}"
    return f"end the key with {order[-1]}, unescaped; or {multi}"
