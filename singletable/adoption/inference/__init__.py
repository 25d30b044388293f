"""Finds the entities, attributes and key templates that explain a sample of a table's items."""
