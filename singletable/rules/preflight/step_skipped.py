from singletable.base.findings import Rule
from singletable.rules.preflight.context import decided_by_guard

RULE = Rule(
    "step-skipped",
    "error",
    when="the deployment stops writing a key, or drops a GSI, that the deployed code reads; or a table from before "
    "revisions were tagged is more than one step behind the lock, or ahead of it",
    why="Old and new code run side by side during a deployment, and the old code returns with a rollback. Its queries "
    "would miss what the new code writes.",
    remedy="Deploy the steps in between, in either direction, one at a time from the commits that hold them, with "
    "`singletable migrate run` after each.",
)

decided_by_guard(RULE)
