from collections.abc import Sequence

from singletable.analysis.overlaps import breaks_order
from singletable.analysis.serving import ordering
from singletable.base.findings import Findings, Rule
from singletable.base.wording import listed, quoted
from singletable.model.access_pattern import TABLE
from singletable.model.layout import AccessPath
from singletable.model.template import Slot
from singletable.rules.design.context import DESIGN, DesignContext
from singletable.rules.design.counterexamples import fields_text, item_text
from singletable.rules.design.suggestions import separated
from singletable.rules.design.unproven import undecided

RULE = Rule(
    id="sort-order",
    severity="error",
    when="a key's byte order is not the declared `order`",
    why='DynamoDB sorts text by its UTF-8 bytes. So "10" comes before "9", and with `{name}#` the name "a!" comes '
    'before "a". Pages come back in the wrong order, and ranges miss items.',
    remedy="Give an integer a `width`, write `{name:escaped}` where more of the key follows, or use a Number key or a "
    "multi-attribute index, which DynamoDB sorts by value.",
    example="""
      entities:
        Page:
    -     attributes: {book: id, number: integer}
    +     attributes: {book: id, number: {type: integer, width: 4}}
          key: {partition: "BOOK#{book}", sort: "PAGE#{number}"}
          patterns: {of_book: {by: [book], order: [number], index: table}}
    """,
)


@DESIGN.register(RULE)
def check(context: DesignContext) -> Findings:
    for refusal in context.refusals:
        if refusal.rule == RULE.id:
            yield RULE.finding(refusal.message, at=[context.at_pattern(refusal.pattern, "order")], help=refusal.help)
    for name, access in context.layout.access_paths.items():
        misfit = context.misfits[name]
        if access.pattern.order and not (misfit.ungiven or misfit.absent):
            yield from _disorder(context, access, misfit.misplaced_order)


def _disorder(context: DesignContext, access: AccessPath, misplaced: bool) -> Findings:
    pattern, key = access.pattern, access.key
    order = ordering(pattern, context.attributes(pattern.entity))
    verdict = breaks_order(key, pattern.by, order)
    if not misplaced and (verdict is None or verdict.safe):
        return
    at = [context.at_key(pattern.entity, access.index or TABLE, "sort"), context.at_pattern(pattern, "order")]
    message, parties = f"{pattern.name} does not come back in order of {listed(order)}", [(pattern.name,)]
    example = None
    if verdict and verdict.unsafe:
        example = (
            f"{item_text(pattern.entity, verdict.left)} should come before "
            f"{item_text(pattern.entity, verdict.right)}, but {fields_text(key.sort, verdict.left)} "
            f"does not sort before {fields_text(key.sort, verdict.right)}"
        )
    elif verdict and not misplaced:
        yield undecided(f"{pattern.name} comes back in order of {listed(order)}", verdict, at, parties)
        return
    help = (
        f"put {listed(order)} right after the `by` attributes in the sort key" if misplaced else _remedy(access, order)
    )
    yield RULE.finding(message, at=at, example=example, help=help, parties=parties)


def _remedy(access: AccessPath, order: Sequence[str]) -> str:
    part = access.key.sort[0]
    multi = "use a multi-attribute index (table.indexes), which sorts by value"
    for slot in part.template.slots:
        if slot.name in order and slot.modifier == "quoted":
            return f"quoting keeps no order: write {{{slot.name}:escaped}}, or remove `order`"
        if slot.name in order and slot.is_partial and slot.name not in part.template.whole_names:
            return f"a bucket does not order the times within it: write {{{slot.name}}}, or remove `order`"
        if slot.name in order and slot.value_type.is_unpadded_number:
            return f"make {slot.name} an integer with a `width`, or the whole sort key (a Number key); or {multi}"

    def escape_ordered(slot: Slot) -> Slot:
        return slot._replace(escaped=True) if slot.name in order and slot != part.template.parts[-1] else slot

    for template in (separated(part.template), separated(part.template).map_slots(escape_ordered)):
        verdict = breaks_order(access.key._replace(sort=(part._replace(template=template),)), access.pattern.by, order)
        if verdict and verdict.safe:
            return f"write {quoted(template.text)}"
    return f"end the key with {order[-1]}, unescaped; or {multi}"
