"""Make a schema from entities that are defined elsewhere."""
