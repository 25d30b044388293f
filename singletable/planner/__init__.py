"""From a declaration to a layout. `stages.py` has the stages in order."""

from singletable.planner.stages import Design, design, repacked

__all__ = ["Design", "design", "repacked"]
