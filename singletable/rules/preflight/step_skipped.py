from singletable.base.rule import Findings, Rule
from singletable.rules.table_context import PREFLIGHT, TableContext, labelled

RULE = Rule(
    "step-skipped",
    "error",
    when="the table is more than one migration step behind the lock, or ahead of it",
    why="Only code from neighbouring steps is safe together. Most steps leave the table's shape alone, so a "
    "deployment that skips one succeeds, and then reads keys that were never written. An older lock writes items "
    "without the keys that newer code reads.",
    remedy="Deploy each step to this environment in turn, from the commits that hold them. Where the table is ahead, "
    "merge the branch that was deployed; undo a migration with a new one, not with an old lock.",
)


@PREFLIGHT.register(RULE)
def check(context: TableContext) -> Findings:
    deployed, step = context.observed.step, context.lock.step
    if deployed is None or deployed in (step - 1, step):
        return
    at = [labelled(context.observed.at, f"is at step {deployed}")]
    if deployed > step:
        yield RULE.finding(
            f"the table is at step {deployed}, ahead of the lock's step {step}: deploying would undo a migration",
            at=at,
            help=f"merge the lock that was deployed, with step {deployed} or later; to go back, migrate again",
        )
    else:
        skipped = f"step {deployed + 1}" if step - deployed == 2 else f"steps {deployed + 1} to {step - 1}"
        yield RULE.finding(
            f"the table is at step {deployed} and the lock at step {step}: deploying would skip {skipped}",
            at=at,
            help=f"deploy the commit whose lock has step {deployed + 1} to this environment first",
        )
