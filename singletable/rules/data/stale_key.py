"""An index key that no longer follows from the item's attributes."""

from singletable.findings import Finding
from singletable.keys import Inspection
from singletable.rules.data.group import Cause, Group
from singletable.rules.rule import Rule
from singletable.wording import listed

RULE = Rule(
    "stale-key",
    "error",
    when="a stored index key is not the one that the item's attributes give; before a migration's backfill, a note",
    why="Queries find the item under its old values and miss it under its new ones, or find it in a sparse index that"
    " it should have left.",
    remedy="Run `singletable backfill`. If the fault returns, some writer changes attributes without `Keys.update`.",
)


def causes(inspection: Inspection) -> list[Cause]:
    return [inspection.stale_keys] if inspection.stale_keys else []


def describe(group: Group) -> Finding:
    fault = f"outdated {listed(group.cause)}, so queries find them in the wrong place"
    return group.finding(RULE, fault, "run `singletable backfill`")
