from singletable.base.findings import Rule

RULE = Rule(
    "empty-grant",
    "warning",
    when="a policy allows nothing yet, because all that it names waits for a migration",
    why="The client refuses a new pattern until its key is complete, and IAM refuses a policy without statements.",
    remedy="Attach the policy from the migration's switch on.",
)
