"""Questions about keys that the planner and the rules both ask: who is in an index, what serves, what overlaps."""
