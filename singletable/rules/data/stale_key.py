"""An index key that is not the one that the schema makes of the item's attributes."""

import shlex

from singletable.base.findings import Finding
from singletable.base.shared_rules import STALE_KEY
from singletable.base.wording import listed
from singletable.keys import Inspection
from singletable.rules.data.faulty_items import Cause, FaultyItems, register

RULE = STALE_KEY


def causes(inspection: Inspection) -> list[Cause]:
    return [inspection.stale_keys] if inspection.stale_keys else []


@register(RULE, causes)
def describe(items: FaultyItems) -> Finding:
    fault = f"stored and expected {listed(items.cause)} differ, so queries can miss them or find them wrongly"
    return items.finding(RULE, fault, f"run `{items.command}`")


def either_may_be_wrong(entity: str) -> str:
    return (
        "either the items or the schema may be wrong. If your application means to store this, correct the schema's "
        f"key or `when`; if not, run `singletable backfill --rewrite {shlex.quote(entity)}`"
    )
