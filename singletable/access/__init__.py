"""IAM policies and stream filters, made from a plan."""

from singletable.access.policy import INLINE_POLICY_LIMIT, Policy, policy
from singletable.access.statements import Statement
from singletable.access.stream_filters import StreamFilters, stream_filters

__all__ = ["INLINE_POLICY_LIMIT", "Policy", "Statement", "StreamFilters", "policy", "stream_filters"]
