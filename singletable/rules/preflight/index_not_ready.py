from singletable.base.findings import Finding, Findings, Rule
from singletable.base.wording import listed
from singletable.rules.preflight.context import PREFLIGHT, PreflightContext
from singletable.tables.observed import ObservedIndex

RULE = Rule(
    "index-not-ready",
    "error",
    when="a GSI is not yet ACTIVE and full, and the deployment changes GSIs; or, where the table's revision is not "
    "known, the deployment reads a GSI that is not ready or that it only creates",
    why="Queries fail until a new GSI is ACTIVE, and CloudFormation does not wait for that. DynamoDB builds or drops "
    "one GSI of a table at a time.",
    remedy="Wait until the index is ACTIVE. Create a GSI in one deployment and read it in a later one, as the steps "
    "that `singletable lock` writes do.",
)


@PREFLIGHT.register(RULE)
def check(context: PreflightContext) -> Findings:
    for index in context.observed.indexes:
        if not index.ready and (consequence := _consequence(context, index)):
            yield RULE.finding(
                f"{index.name} is {index.state}, so {consequence}",
                at=[index.at.labelled(f"is {index.state}"), *context.at_index(index.name, "the planned index")],
                help=f"wait until {index.name} is {'gone' if index.state == 'DELETING' else 'ACTIVE'}",
                parties=[] if context.created or context.dropped else [(index.name,)],
            )
    for name in () if context.verdict.deployed else context.created:
        if readers := _readers(context, name):
            yield _read_at_once(context, name, readers)


def _consequence(context: PreflightContext, index: ObservedIndex) -> str | None:
    """A fix to the application need not wait hours for a GSI to fill. The guard judges reads, where it can."""
    # An UPDATING index is changing its capacity, and answers queries.
    if not context.verdict.deployed and index.state != "UPDATING" and (readers := _readers(context, index.name)):
        return f"queries can fail for {readers}"
    if changes := context.created + context.dropped:
        return f"the deployment cannot change {', '.join(changes)}"
    return None


def _read_at_once(context: PreflightContext, name: str, readers: str) -> Finding:
    """Without migrations there is no earlier step to deploy, and the one creation is a deployment that works."""
    staged = context.plan.lock.step > 0
    return RULE.finding(
        f"this deployment only starts to build {name}, so until it is ACTIVE queries fail for {readers}",
        at=[*context.at_index(name, f"needs {name}"), context.observed.at.labelled(f"has no {name} yet")],
        help=f"deploy the step that creates {name} first"
        if staged
        else "release its readers once it is ACTIVE and stored items have its keys; a migration keeps that order",
        parties=[(name,)],
        severity=None if staged else "warning",
    )


def _readers(context: PreflightContext, index: str) -> str:
    return listed([access.pattern.name for access in context.readers(index) if access.ready])
