from singletable.base.findings import Rule
from singletable.rules.preflight.context import decided_by_guard

RULE = Rule(
    "step-unknown",
    "warning",
    when="the source is a file, and the answer rests on the table's record or on tags that the file does not show",
    why="Only the table itself says which keys its items hold. Without that, a wrong lock or a missing backfill goes "
    "unseen.",
    remedy="Check the live table as well, with `--table`.",
)

decided_by_guard(RULE)
