"""What `migrate run` and `migrate next` check before a migration may go on, besides the stored items."""
