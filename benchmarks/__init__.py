"""Each module with a `main` is a benchmark that prints its figures."""
