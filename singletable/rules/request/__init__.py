"""An application's requests beside the schema, as `watch` and `pytest --singletable` see them."""

from singletable.base.shared_rules import UNPROVEN
from singletable.rules.design.projection_gap import RULE as PROJECTION_GAP
from singletable.rules.design.query_leak import RULE as QUERY_LEAK

__all__ = ["PROJECTION_GAP", "QUERY_LEAK", "UNPROVEN"]
