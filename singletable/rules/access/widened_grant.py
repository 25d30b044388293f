from singletable.base.findings import Rule

RULE = Rule(
    "widened-grant",
    "warning",
    when="a policy or a stream filter was widened to fit AWS's limits",
    why="A role's inline policies have 10,240 characters, and Lambda takes five filters of 4,096. The finding says "
    "what is let through now. A policy is never widened across tenants.",
    remedy="Split the work between several functions, each with fewer patterns or entities.",
)
