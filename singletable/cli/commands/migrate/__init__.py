"""Take a migration through its steps, one deployment at a time."""
