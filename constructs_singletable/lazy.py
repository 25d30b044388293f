"""Values of an L1 resource that are worked out at synthesis, after escape hatches and Aspects have run."""

from collections.abc import Callable
from typing import Any

import jsii
from aws_cdk import CfnDeletionPolicy, CfnResource, IAnyProducer, IResolvable, IResolveContext, Lazy


@jsii.implements(IAnyProducer)
class _Producer:
    def __init__(self, compute: Callable[[IResolveContext], Any]) -> None:
        self._compute = compute

    def produce(self, context: IResolveContext) -> Any:
        return self._compute(context)


def lazy(compute: Callable[[IResolveContext], Any]) -> IResolvable:
    """Uncached, since references to other stacks resolve differently before and after CDK has wired them up."""
    return Lazy.uncached_any(_Producer(compute))


def is_retained(resource: CfnResource) -> bool:
    """Asked late, this also hears `apply_removal_policy` and `RemovalPolicies.of(scope).destroy()`."""
    return resource.cfn_options.deletion_policy != CfnDeletionPolicy.DELETE
