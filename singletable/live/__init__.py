"""Work on a deployed table's items: audit, backfill, and the gates between a migration's steps."""
