from singletable.base.findings import Findings, Rule
from singletable.rules.preflight.context import PREFLIGHT, PreflightContext
from singletable.rules.table_context import WHOLE_TABLE

RULE = Rule(
    "feature-disabled",
    "error",
    when="a Terraform plan or a Pulumi preview ends the table's stream, turns off its recovery or deletion "
    "protection, or deletes a replica",
    why="It shows as an update in place, and a setting that is merely left out is enough. A stream's consumers stop, "
    "recovery's history is discarded, and a replica's Region loses the table. Turning it on again brings none back.",
    remedy="State the setting as it is deployed. If the change is meant, waive it at `stream`, `recovery`, "
    "`deletion-protection` or `replicas`, and remove the waiver afterwards.",
)


@PREFLIGHT.register(RULE)
def check(context: PreflightContext) -> Findings:
    for loss in context.losses("feature"):
        assert loss.subject
        yield RULE.finding(
            f"deploying would {loss.action}",
            at=[loss.at],
            help=f"state the setting as it is deployed, or if this is meant, waive it at `{loss.subject}`",
            parties=[(loss.subject, *WHOLE_TABLE)],
        )
