"""The key builder: writes, reads and queries items as a lock says. It loads the standard library only."""

from typing import TYPE_CHECKING, Any

from singletable.keys.builder import Keys

if TYPE_CHECKING:
    from singletable.keys.inspection import Inspection
    from singletable.keys.query import Page, Query

__all__ = ["Inspection", "Keys", "Page", "Query"]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from importlib import import_module  # Here, to keep cold starts short.

    return getattr(import_module(f"{__name__}.{'inspection' if name == 'Inspection' else 'query'}"), name)
