"""From a declaration to a layout: reuse keys, derive the fewest new ones, pack them, project what is read."""

from singletable.planner.designer import Design, design, repacked

__all__ = ["Design", "design", "repacked"]
