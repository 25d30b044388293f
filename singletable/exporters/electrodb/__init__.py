"""Typed ElectroDB entities that write a plan's keys."""
