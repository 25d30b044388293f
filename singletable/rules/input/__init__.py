"""Rules about what was read: the schema and the models that it imports."""
