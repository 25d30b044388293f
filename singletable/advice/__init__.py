"""What a design costs, and what would make it cheaper. Nothing here changes a plan."""
