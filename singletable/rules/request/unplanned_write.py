from singletable.base.findings import Rule

UNPLANNED_WRITE = Rule(
    "unplanned-write",
    "error",
    when="a request writes an item that is no entity's, or lacks or misspells a key; or updates an attribute and not "
    "the keys made from it; or writes a unique value without its claim",
    why="The proofs cover only the items that the schema describes. Any other can overwrite one of them, be missed by "
    "its queries, or be found under values that it no longer has.",
    remedy="Correct the code, or the schema if the code is right. `Keys.item` and `Keys.update` build every key. Where "
    "a test writes such an item on purpose, waive the rule at its entity, or at `table` if it has none.",
)
