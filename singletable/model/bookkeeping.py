"""The attributes that the client keeps on an entity's items for itself. Tables hold them, so they must never change."""

RECEIPTS = "singletable:writes"
"""A list of the latest writes that must not apply twice."""

TOTAL = "singletable:total:"
"""Before a counter's field: its value after the last add that left a receipt."""


def is_bookkeeping(field: str) -> bool:
    return field == RECEIPTS or field.startswith(TOTAL)
