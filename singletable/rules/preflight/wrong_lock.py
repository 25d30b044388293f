from singletable.base.findings import Rule
from singletable.rules.preflight.context import decided_by_guard

RULE = Rule(
    "wrong-lock",
    "error",
    when="the lock does not know the revision that the table is at, or gives an entity another table key than its "
    "items have",
    why="A lock that was lost, reset or made on another branch can plan other keys than the stored items have. Every "
    "request then succeeds, and finds nothing.",
    remedy="Restore or merge the lock that was deployed, and run `singletable lock`. If the table was restored, is "
    "deployed without tags or is to be rolled back, run `singletable migrate run` from the commit that is deployed: "
    "its record then says where the table is.",
)

decided_by_guard(RULE)
