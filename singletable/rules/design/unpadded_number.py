from singletable.base.findings import Findings, Rule
from singletable.base.wording import listed
from singletable.rules.design.context import DESIGN, DesignContext

RULE = Rule(
    id="unpadded-number",
    severity="warning",
    when="a number without `width` stands inside a text sort key",
    why="As text, 10 sorts before 9. No pattern may rely on that order yet, but a stored key is hard to change when "
    "one does. Where a pattern declares the order, `sort-order` fails it.",
    remedy="Make the attribute an `integer` with a `width`, or make it the whole sort key, which is then a Number.",
    example="""
      entities:
        Page:
    -     attributes: {book: id, number: integer}
    +     attributes: {book: id, number: {type: integer, width: 4}}
          key: {partition: "BOOK#{book}", sort: "PAGE#{number}"}
    """,
)


@DESIGN.register(RULE)
def check(context: DesignContext) -> Findings:
    for written in context.written:
        if written.role != "sort" or written.part.type != "S":
            continue
        slots = written.part.template.slots
        if names := [slot.name for slot in slots if slot.value_type.is_unpadded_number and not slot.pad]:
            yield RULE.finding(
                f"{written.owner}'s sort key orders {listed(names)} as text, where 10 comes before 9",
                at=[context.at(*written.path)],
                help=f"give {listed(names)} padding"
                if context.layout.settings.library
                else f"make {listed(names)} an integer with a `width`, which holds no fraction and nothing below zero",
                parties=[(written.owner,)],
            )
