"""What CDK and Pulumi share: when a first lock is written, and how a table is checked against its plan."""

import os
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from typing import Any

from singletable.base.errors import InputError
from singletable.base.findings import Finding, SchemaError, errors_in
from singletable.base.wording import listed
from singletable.compiler import Plan
from singletable.project import LockChoice, Project, SchemaSource
from singletable.rules.change import derived_on_adoption
from singletable.rules.change.missing_lock import missing
from singletable.rules.drift import ttl_mismatch
from singletable.rules.table_checks import drift
from singletable.tables.observed import KEYS_AND_INDEXES, ObservedTable


def plan_for_synthesis(schema: SchemaSource, lock: LockChoice = None) -> tuple[Plan, str | None]:
    """The plan of a table that is built from the schema. Where this wrote the first lock, also a notice to show."""
    project = _open(schema, lock)
    if not _lacks_lock(project):
        return _without_errors(project.check()), None
    return _without_errors(project.accept()), (
        f"singletable wrote {project.lock_path}, taking the table to be new. Commit that file. If the table exists "
        "already, delete the file and run `singletable lock SCHEMA --adopt SOURCE` instead."
    )


def differences(plan: Plan, observed: ObservedTable, *, own_ttl: bool) -> tuple[Finding, ...]:
    """Drift on a table that is built from the plan. Even a harmless difference may replace it or rebuild an index.

    `own_ttl`: the user set the TTL among the table's arguments, which a schema that never had one allows.
    """
    found = (finding for finding in drift(plan, observed) if not (own_ttl and finding.rule == ttl_mismatch.RULE.id))
    return tuple(replace(finding, severity="error") for finding in found)


class Enforcement:
    """A check of a team's own table against a schema.

    Such a table may be full of items, so its first lock is written only once the table has been seen to fit.
    """

    def __init__(self, schema: SchemaSource, lock: LockChoice = None) -> None:
        self._project = _open(schema, lock)
        self.plan = _without_errors(self._project.check())

    def review(self, observed: ObservedTable) -> tuple[tuple[Finding, ...], str | None]:
        """The table's drift. Where this wrote the first lock, also a notice to show."""
        if _lacks_lock(self._project):
            # Another table of this program may have written it since.
            self._project = Project.open(self._project.schema, self._project.lock_path)
            self.plan = self._project.check()
        findings = self.plan.errors + drift(self.plan, observed)
        if errors_in(findings) or observed.unresolved_in(*KEYS_AND_INDEXES) or not _lacks_lock(self._project):
            return findings, None
        adopted = self._project.accept(adopt=lambda plan: (observed.table, drift(plan, observed)))
        if adopted.errors:
            return findings + adopted.errors, None
        waiting = tuple(finding for finding in adopted.findings if finding.rule == derived_on_adoption.RULE.id)
        notice = f"singletable wrote {self._project.lock_path}, since the table fits it. Commit that file."
        if adopted.lock.migration:
            notice += (
                " It starts a migration, since stored items lack the derived keys: see `singletable migrate status`. "
                "If the table has no items yet, run `singletable lock SCHEMA --reset` instead."
            )
        return findings + waiting, notice


def refuse_planned(given: Mapping[str, Any], planned: Iterable[str]) -> None:
    if names := [name for name in planned if given.get(name) is not None]:
        raise TypeError(
            f"the schema decides {listed(names)}: leave that out and state it under `table:` in the schema, "
            "or define the table yourself and check it with enforce_schema"
        )


def check_index_options(plan: Plan, options: Mapping[str, Mapping[str, Any]], allowed: Collection[str]) -> None:
    """A GSI that a later step of the migration creates may have its options already."""
    layouts = (plan.layout, *(plan.lock.migration.ahead if plan.lock.migration else ()))
    names = sorted({index.name for layout in layouts for index in layout.table.global_indexes})
    for name, settings in options.items():
        if name not in names:
            raise InputError(
                f"index_options names {name!r}, which is no GSI of the plan; it has {listed(names) or 'none'}"
            )
        if refused := sorted(set(settings).difference(allowed)):
            raise InputError(
                f"index_options cannot set {listed(refused)} on {name}; it takes {listed(sorted(allowed))}"
            )


def _open(schema: SchemaSource, lock: LockChoice) -> Project:
    project = Project.open(schema, lock)
    if project.lock_path and project.lock is None and os.environ.get("CI"):
        raise SchemaError((*project.check().findings, missing(project.lock_path)))
    return project


def _lacks_lock(project: Project) -> bool:
    return project.lock_path is not None and project.lock is None


def _without_errors(plan: Plan) -> Plan:
    if plan.errors:
        raise SchemaError(plan.findings)
    return plan
