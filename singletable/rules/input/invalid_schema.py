"""The schema cannot be read, or contradicts itself. `singletable.schema` finds these while it loads."""

from singletable.base.shared_rules import INVALID_SCHEMA

RULE = INVALID_SCHEMA
