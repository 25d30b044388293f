from singletable.base.findings import Findings, Rule
from singletable.base.wording import listed
from singletable.model.table import Index
from singletable.rules.table_context import DRIFT, TableContext
from singletable.tables.observed import ObservedKey

RULE = Rule(
    "missing-index",
    "error",
    when="the plan has an index that the table lacks",
    why="Writes succeed, so nothing shows the fault until a query on that index fails.",
    remedy="Add the index. Where the table has its keys under another name, use that name in the schema instead: "
    "renaming an index drops and rebuilds it.",
)


@DRIFT.register(RULE)
def check(context: TableContext) -> Findings:
    for index in context.missing:
        readers = listed([access.pattern.name for access in context.readers(index.name)])
        consequence = f", so queries fail for {readers}" if readers else ", which the plan has"
        yield RULE.finding(
            f"the table has no {index.kind} {index.name}{consequence}",
            at=[
                context.observed.at.labelled(f"has no {index.name}"),
                *context.at_index(index.name, f"needs {index.name}"),
            ],
            help=_help(context, index),
            parties=[(index.name,)],
        )


def _help(context: TableContext, index: Index) -> str:
    key = ObservedKey.of(index)
    # An index that the plan does not use comes first: it is most likely the one that was meant.
    for other in (*context.extra, *context.present.values()):
        if other.key and not other.key.differs(key):
            return f"{other.name} has the same keys, {key}: use that name for {index.name} in the schema"
    if index.local:
        return f"an LSI can be made only with its table; for a table that exists, make {index.name} a GSI"
    return f"add a GSI {index.name} on {key} that projects {index.projection}"
