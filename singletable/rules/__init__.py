"""One rule a file: its id, its reason and its check. The folders say what a rule looks at."""
