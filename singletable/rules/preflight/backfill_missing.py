from singletable.base.findings import Rule
from singletable.rules.preflight.context import decided_by_guard

RULE = Rule(
    "backfill-missing",
    "error",
    when="the deployment reads a key that is not complete on this table, or starts to read an index that is not "
    "ACTIVE; a warning where a table without a record is read by a key that a migration added",
    why="A query returns only the items that carry its key, and says nothing of the others. A backfill in one "
    "environment does nothing for the next, and a rollback or a restored backup undoes one.",
    remedy="Deploy the step that only writes the key, run `singletable migrate run` on this table from that commit, "
    "and deploy again. After a restore, run it from the commit that is deployed.",
)

decided_by_guard(RULE)
