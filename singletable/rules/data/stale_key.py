"""An index key that is not the one that the schema makes of the item's attributes."""

import shlex

from singletable.base.findings import Finding
from singletable.base.shared_rules import STALE_KEY
from singletable.base.wording import listed
from singletable.rules.data.faulty_items import FaultyItems, register

RULE = STALE_KEY


@register(RULE, causes=lambda item: [item.stale_keys] if item.stale_keys else [])
def describe(items: FaultyItems) -> Finding:
    fault = f"stored and expected {listed(items.cause)} differ, so queries can miss them or find them wrongly"
    return items.finding(RULE, fault, f"run `{items.command}`")


def either_may_be_wrong(entity: str) -> str:
    return (
        "either the items or the schema may be wrong. If your application means to store this, correct the schema's "
        f"key or `when`; if not, run `singletable backfill --rewrite {shlex.quote(entity)}`"
    )
