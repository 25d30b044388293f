from collections.abc import Sequence

from singletable.base.findings import Finding, Rule
from singletable.base.wording import listed
from singletable.model.access_pattern import AccessPattern
from singletable.model.declaration import Declaration, pattern_path

RULE = Rule(
    id="derived-on-adoption",
    severity="warning",
    when="a table that exists is adopted, and a pattern waits for a migration because the planner derived its key",
    why="Stored items lack a derived key, so the pattern would miss them. The first lock therefore starts a migration "
    "that writes the key, backfills it and only then lets the pattern be queried.",
    remedy="Follow `singletable migrate status`. If the items have a key for the pattern already, write it out as the "
    "pattern's `key` instead, and adopt again with `--reset`. For an empty table, `singletable lock --reset`.",
)


def unbacked(declaration: Declaration, patterns: Sequence[AccessPattern]) -> Finding:
    return RULE.finding(
        f"stored items lack the derived keys of {listed([pattern.name for pattern in patterns])}, "
        "which cannot be queried until a migration has backfilled them",
        at=[declaration.locate(pattern_path(pattern)) for pattern in patterns[:3]],
        help="follow `singletable migrate status`; or write out the `key` that the items have, and adopt again with "
        "`--reset`; or, if the table has no items yet, run `singletable lock --reset`",
    )
