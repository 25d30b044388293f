"""Values of an L1 resource, and checks, that are worked out at synthesis, after escape hatches and Aspects have run."""

from collections.abc import Callable
from typing import Any

import jsii
from aws_cdk import CfnDeletionPolicy, CfnResource, IAnyProducer, IResolvable, IResolveContext, Lazy
from constructs import IConstruct, IValidation


@jsii.implements(IAnyProducer)
class _Producer:
    def __init__(self, compute: Callable[[IResolveContext], Any]) -> None:
        self._compute = compute

    def produce(self, context: IResolveContext) -> Any:
        return self._compute(context)


def lazy(compute: Callable[[IResolveContext], Any]) -> IResolvable:
    """Uncached, since references to other stacks resolve differently before and after CDK has wired them up."""
    return Lazy.uncached_any(_Producer(compute))


@jsii.implements(IValidation)
class _Validation:
    """An object of its own, since an older CDK refuses a construct that has a `validate` method."""

    def __init__(self, errors: Callable[[], list[str]]) -> None:
        self._errors = errors

    def validate(self) -> list[str]:
        return self._errors()


def validate_with(scope: IConstruct, errors: Callable[[], list[str]]) -> None:
    scope.node.add_validation(_Validation(errors))


def is_retained(resource: CfnResource) -> bool:
    """Asked late, this also hears `apply_removal_policy` and `RemovalPolicies.of(scope).destroy()`."""
    return resource.cfn_options.deletion_policy != CfnDeletionPolicy.DELETE
