from singletable.base.rule import Findings, Rule
from singletable.model.lock import STEP_TAG
from singletable.rules.table_context import PREFLIGHT, WHOLE_TABLE, TableContext

RULE = Rule(
    "step-unknown",
    "warning",
    when="the lock has had a migration, and the source cannot show the table's tags",
    why=f"The tag `{STEP_TAG}` is the only record of the step that an environment has reached. Without it, a skipped "
    "step goes unseen.",
    remedy="Check the live table with `--table`, or a template or state that holds its tags.",
)


@PREFLIGHT.register(RULE)
def check(context: TableContext) -> Findings:
    observed, step = context.observed, context.lock.step
    if step and observed.step is None and not observed.unresolved_in("step"):
        yield RULE.finding(
            f"the source shows no tags, so it was not checked that the table has reached step {step - 1} or {step}",
            at=[observed.at],
            help="check the live table with --table",
            parties=[WHOLE_TABLE],
        )
