"""For an application's tests: a table made from the schema, and a watch that holds requests to it."""

from singletable.testing.tables import create_table
from singletable.testing.watching import Watch, watch

__all__ = ["Watch", "create_table", "watch"]
