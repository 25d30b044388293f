from singletable.base.findings import Rule

UNPLANNED_QUERY = Rule(
    "unplanned-query",
    "error",
    when="a request reads by a key or a condition that matches no entity, pattern or collection",
    why="A misspelt key finds nothing, and DynamoDB reports no error. A query that the schema does not know has no "
    "proof, and a migration may drop the index that it reads.",
    remedy="Correct the key, or declare the pattern. To accept it, waive the rule at the index, or at `table`.",
)
