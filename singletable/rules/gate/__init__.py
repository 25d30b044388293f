"""What `migrate next` checks before a migration may go on, besides the stored items."""
