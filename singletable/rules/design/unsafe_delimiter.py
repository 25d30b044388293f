from singletable.base.findings import Findings, Rule
from singletable.base.wording import listed, quoted
from singletable.model.template import Slot
from singletable.rules.design.context import DESIGN, DesignContext
from singletable.rules.design.suggestions import is_exposed, separated

RULE = Rule(
    id="unsafe-delimiter",
    severity="warning",
    when="a value that may hold the delimiter is followed by more key text",
    why="Code that splits the key at the delimiter cuts such a value in two, and a later pattern that selects by it "
    "would leak. Where that happens today, `ambiguous-key` or `query-leak` says so as well.",
    remedy="Write `{name:escaped}`, or give the attribute a type that cannot hold the delimiter, such as `id`.",
    example="""
      entities:
        Contact:
          attributes: {book: id, name: string, id: ulid}
    -     key: {partition: "BOOK#{book}", sort: "CONTACT#{name}#{id}"}
    +     key: {partition: "BOOK#{book}", sort: "CONTACT#{name:escaped}#{id}"}
    """,
)


@DESIGN.register(RULE)
def check(context: DesignContext) -> Findings:
    for written in context.written:
        template = written.part.template
        exposed = [part.name for part in template.parts[:-1] if isinstance(part, Slot) and is_exposed(part, template)]
        if not exposed:
            continue
        retype = f"make {listed(exposed)} an `id`, if no value holds {quoted(template.delimiter)}"
        yield RULE.finding(
            f"{written.owner}'s {written.role} key cannot be split safely: "
            f"{listed(exposed)} may hold {quoted(template.delimiter)}, and more follows",
            at=[context.at(*written.path)],
            help=retype
            if context.layout.settings.library
            else f"write {quoted(separated(template).text)}, or {retype}",
            parties=[(written.owner,)],
        )
