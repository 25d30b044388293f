"""Stored items beside the schema, as `audit`, `backfill` and `migrate next` find them."""
