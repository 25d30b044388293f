from singletable.base.findings import Findings, Rule
from singletable.model.lock_summary import summarize
from singletable.rules.preflight.context import PREFLIGHT, PreflightContext

RULE = Rule(
    "unplanned-index-drop",
    "error",
    when="the table has a GSI that the plan lacks, and no migration retired it; or a Terraform plan or a Pulumi "
    "preview drops one that the plan has",
    why="Deploying the plan can drop it at once, although nothing has checked that it has no readers. Building it "
    "again takes as long as it took the first time.",
    remedy="Declare it in `table.indexes`. To be rid of it, remove it from there afterwards: `singletable lock` then "
    "plans the drop, and `migrate run` checks that it is idle.",
)


@PREFLIGHT.register(RULE)
def check(context: PreflightContext) -> Findings:
    deployed, known = context.verdict.deployed, summarize(context.plan.lock)
    # The guard judges the loss of a GSI that the deployed revision's own patterns brought, as in a rollback.
    judged = deployed.indexes.keys() - deployed.external if deployed else set()
    for name in context.dropped:
        if name not in judged and name not in known.retired:
            yield RULE.finding(
                f"deploying would drop {name}, which no migration has retired",
                at=[context.present[name].at.labelled("is not in the plan")],
                help=f"declare {name} in `table.indexes` to keep it, delete it if a rollback left it behind, or waive "
                "this if nothing reads it",
                parties=[(name,)],
            )
    for loss in context.losses("dropped index"):
        if (index := loss.subject) and context.plan.table.index_named(index):
            yield RULE.finding(
                f"deploying would {loss.action}, which the schema still needs",
                at=[loss.at.labelled("is dropped"), *context.at_index(index, f"needs {index}")],
                help=f"keep {index} in the table's definition",
            )
