"""From a declaration to a layout. `stages.py` has the stages in order."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from singletable.planner.stages import Design, design, repacked

__all__ = ["Design", "design", "repacked"]


def __getattr__(name: str) -> Any:
    # Lazy, because the rules borrow from this folder, and checking a locked schema plans nothing.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.stages"), name)
