"""Typed ElectroDB entities that write a plan's keys."""

from singletable.exporters.electrodb.module import typescript

__all__ = ["typescript"]
