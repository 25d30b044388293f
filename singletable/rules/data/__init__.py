"""Stored items beside the schema, as `audit`, `backfill` and `migrate next` find them.

Each module has `causes(inspection)`, by which items are grouped, and `describe(group)` for a group's finding.
"""
