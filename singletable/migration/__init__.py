"""How a schema differs from its lock, and the steps that take a live table from one to the other."""
