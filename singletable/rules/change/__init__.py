"""Rules about a schema beside its lock."""
