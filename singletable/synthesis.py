"""What CDK and Pulumi share: when a first lock is written, how a table is checked, and what a role is given."""

import os
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from typing import Any

from singletable.access import Policy
from singletable.base.errors import InputError
from singletable.base.findings import Finding, SchemaError
from singletable.base.wording import listed
from singletable.compiler import Plan
from singletable.project import LockChoice, Project, SchemaSource, without_errors
from singletable.rules.change.missing_lock import missing
from singletable.rules.drift import ttl_mismatch
from singletable.rules.table_checks import drift
from singletable.tables.observed import ObservedTable

PIPELINE_VARIABLES = ("CI", "CODEBUILD_CI", "CODEBUILD_BUILD_ID", "TF_BUILD")
"""Any of these shows a pipeline. CodeBuild and Azure Pipelines do not set `CI`."""

_DECRYPT_CHARACTERS = 260


def plan_for_synthesis(schema: SchemaSource, lock: LockChoice = None) -> tuple[Plan, str | None]:
    """The plan of a table that is built from the schema. Where this wrote the first lock, also a notice to show."""
    project = _open(schema, lock)
    if project.lock_path is None or project.lock:
        return without_errors(project.check_with_outputs()), None
    return without_errors(project.accept()), (
        f"singletable wrote {project.lock_path}, taking the table to be new. Commit that file. If the table exists "
        "already, delete the file and run `singletable lock SCHEMA --adopt SOURCE` instead."
    )


def differences(plan: Plan, observed: ObservedTable, *, own_ttl: bool) -> tuple[Finding, ...]:
    """Drift on a table that is built from the plan. Even a harmless difference may replace it or rebuild an index.

    `own_ttl`: the user set the TTL among the table's arguments, which a schema that never had one allows.
    """
    found = (finding for finding in drift(plan, observed) if not (own_ttl and finding.rule == ttl_mismatch.RULE.id))
    return tuple(replace(finding, severity="error") for finding in found)


def plan_for_enforcement(schema: SchemaSource, lock: LockChoice = None) -> Plan:
    """The plan that a team's own table is held to. That table may be full of items, so no first lock is written."""
    project = _open(schema, lock)
    plan = without_errors(project.check_with_outputs())
    if project.lock_path is None or project.lock:
        return plan
    unlocked = replace(
        missing(project.lock_path),
        severity="warning",
        message=f"{project.lock_path.name} does not exist, so the table is checked against keys that may still move",
        help="run `singletable lock SCHEMA --adopt SOURCE` if the table is deployed, or `singletable lock SCHEMA` if "
        "it is new, and commit the file",
    )
    return plan.with_findings([unlocked])


def refuse_planned(given: Mapping[str, Any], planned: Iterable[str]) -> None:
    if names := [name for name in planned if given.get(name) is not None]:
        raise TypeError(
            f"the schema decides {listed(names)}: leave that out and state it under `table:` in the schema, "
            "or define the table yourself and check it with enforce_schema"
        )


def check_index_options(plan: Plan, options: Mapping[str, Mapping[str, Any]], allowed: Collection[str]) -> None:
    """A GSI that a later step of the migration creates may have its options already."""
    names = sorted({index.name for layout in plan.lock.layouts for index in layout.table.global_indexes})
    for name, settings in options.items():
        if name not in names:
            raise InputError(
                f"index_options names {name!r}, which is no GSI of the plan; it has {listed(names) or 'none'}"
            )
        if refused := sorted(set(settings).difference(allowed)):
            raise InputError(
                f"index_options cannot set {listed(refused)} on {name}; it takes {listed(sorted(allowed))}"
            )


def decrypt_statement(key_arn: str) -> dict[str, Any]:
    """What reading or writing a table needs of its customer's key. IAM matches no alias as a resource."""
    account, is_alias, alias = key_arn.partition(":alias/")
    conditions: dict[str, Any] = {"StringLike": {"kms:ViaService": "dynamodb.*"}}
    if is_alias:
        conditions["ForAnyValue:StringEquals"] = {"kms:ResourceAliases": f"alias/{alias}"}
    resource = f"{account}:key/*" if is_alias else key_arn
    return {"Effect": "Allow", "Action": ["kms:Decrypt"], "Resource": resource, "Condition": conditions}


def statements_of(policy: Policy, table_arn: str, key_arn: str | None) -> list[dict[str, Any]]:
    statements = [statement.to_json(table_arn) for statement in policy.statements]
    return [*statements, decrypt_statement(key_arn)] if statements and key_arn else statements


def room_for_items(limit: int, *, has_key: bool) -> int:
    """The characters of a policy that are left once the statement for a customer's key is in it."""
    return limit - _DECRYPT_CHARACTERS if has_key else limit


def no_replica(table: str, region: str) -> InputError:
    return InputError(f"{table} has no replica in {region}: add one, or run the function in a Region that has one")


def _open(schema: SchemaSource, lock: LockChoice) -> Project:
    project = Project.open(schema, lock)
    if project.lock_path and project.lock is None and any(map(os.environ.get, PIPELINE_VARIABLES)):
        raise SchemaError((*project.check().findings, missing(project.lock_path)))
    return project
