"""Facts about keys that the planner and the rules both need: who is in an index, what serves, what overlaps."""
