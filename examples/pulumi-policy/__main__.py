"""Holds the table named "app" to the SaaS schema, and every other table to the rules that need none."""

from pathlib import Path

from pulumi_policy import PolicyPack

from pulumi_singletable.policy import policies

SCHEMA = Path(__file__).resolve().parents[1] / "saas" / "saas.yaml"

PolicyPack("singletable", policies({"app": SCHEMA}))
