"""The key builder: writes, reads and queries items as a lock says. It loads the standard library only."""

from singletable.keys.builder import Keys
from singletable.keys.inspection import Inspection
from singletable.keys.query import Page, Query

__all__ = ["Inspection", "Keys", "Page", "Query"]
