"""An index key that is not the one that the schema makes of the item's attributes."""

import shlex

from singletable.base.findings import Finding
from singletable.base.rule import Rule
from singletable.base.wording import listed
from singletable.keys import Inspection
from singletable.rules.data.group import Cause, Group

RULE = Rule(
    "stale-key",
    "error",
    when="a stored index key is not the one that the item's attributes give; before a migration's backfill, a note; "
    "in `check`, an imported model lets an update leave such a key",
    why="Either may be wrong. If the item is, queries find it under its old values, or in a sparse index that it "
    "should have left. If the schema only approximates the application's keys, its proofs are about other keys, and "
    "rewriting the items would hide them from the application.",
    remedy="Compare the stored key with the expected one. Correct the schema, or run `singletable backfill --rewrite "
    "ENTITY`. If the fault returns, some writer changes attributes without `Keys.update`. For an imported model, "
    "change it as the finding says, or waive the pattern if your code sends no such update.",
)


def causes(inspection: Inspection) -> list[Cause]:
    return [inspection.stale_keys] if inspection.stale_keys else []


def describe(group: Group) -> Finding:
    fault = f"stored and expected {listed(group.cause)} differ, so queries can miss them or find them wrongly"
    return group.finding(RULE, fault, "run `singletable backfill`")


def either_may_be_wrong(entity: str) -> str:
    return (
        "either the items or the schema may be wrong. If your application means to store this, correct the schema's "
        f"key or `when`; if not, run `singletable backfill --rewrite {shlex.quote(entity)}`"
    )
