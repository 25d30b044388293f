"""One cost model, for the planner's objective, the rules and the `cost` command."""
