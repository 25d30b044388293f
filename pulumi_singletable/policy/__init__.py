"""Policies for a Pulumi policy pack: the rules of the cdk-nag pack, and drift, on the inputs after transforms."""

from importlib.util import find_spec

if not find_spec("pulumi_policy"):
    raise ModuleNotFoundError("pulumi_singletable.policy needs pulumi-policy: install 'singletable[policy]'")

from pulumi_singletable.policy.pack import policies

__all__ = ["policies"]
