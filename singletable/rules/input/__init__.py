"""Rules about what was read: the schema and the models that it imports."""

from singletable.base.shared_rules import BLANK_KEY, INVALID_SCHEMA

__all__ = ["BLANK_KEY", "INVALID_SCHEMA"]
