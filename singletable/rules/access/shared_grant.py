from singletable.base.findings import Rule

RULE = Rule(
    "shared-grant",
    "warning",
    when="a policy also reaches items that it was not asked for, because they share partitions with those that it was",
    why="IAM sees a request's partition and never its sort key, so it cannot part the entities of one partition.",
    remedy="Name the other entity in the grant too, give it partitions of its own, or waive the finding.",
)
