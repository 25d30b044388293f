"""From a declaration and its lock to a plan with findings. Nothing here reads or writes a file."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from singletable.analysis.membership import index_members
from singletable.base.findings import Finding, errors_in, in_order
from singletable.migration.change import Change
from singletable.migration.staleness import is_current
from singletable.model.declaration import Declaration
from singletable.model.key_condition import key_condition
from singletable.model.layout import AccessPath, Key, KeyPart, Layout
from singletable.model.lock import Lock
from singletable.model.table import Table
from singletable.planner import design
from singletable.planner.reasons import index_reason, pattern_reasons
from singletable.rules.change.migration_in_progress import busy
from singletable.rules.design.context import DesignContext
from singletable.rules.review import review, review_step


@dataclass(frozen=True)
class Plan:
    """A schema's table, keys and findings.

    `lock` is the one in force or, where the schema has `changes` or no lock yet, the one that accepting it would write.
    `locked` says whether the plan started from a lock.
    """

    declaration: Declaration
    lock: Lock
    findings: tuple[Finding, ...]
    index_reason: str
    changes: tuple[Change, ...] = ()
    locked: bool = False

    @property
    def name(self) -> str:
        return self.declaration.name

    @property
    def layout(self) -> Layout:
        """The current step's."""
        return self.lock.layout

    @property
    def table(self) -> Table:
        return self.layout.table

    @property
    def step(self) -> int:
        return self.lock.step

    @property
    def errors(self) -> tuple[Finding, ...]:
        return errors_in(self.findings)

    @cached_property
    def reasons(self) -> Mapping[str, str]:
        """Why each pattern is where it is."""
        return pattern_reasons(self.layout)

    @cached_property
    def members(self) -> Mapping[str, tuple[tuple[str, Key], ...]]:
        """The entities and keys in each index, including those that are there only because they carry its fields."""
        found = index_members(self.layout)
        return {
            index.name: tuple((one.entity, one.key) for one in found[index.name] if not one.retired)
            for index in self.table.indexes
        }

    def to_json(self) -> dict[str, Any]:
        migration, reads = self.lock.migration, self.layout.access_paths
        return {
            "table": self.table.to_create_table(),
            "patterns": {name: _read_json(access) for name, access in reads.items()},
            "migration": {"step": migration.position, "steps": len(migration.steps)} if migration else None,
            "conditions": {name: str(key_condition(access.key, access.pattern.by)) for name, access in reads.items()},
            "reasons": dict(self.reasons),
            "index_reason": self.index_reason,
            "findings": [finding.to_json() for finding in self.findings],
        }


def compile_plan(
    declaration: Declaration, lock: Lock | None = None, *, repack: bool = False, allow_breaking: Collection[str] = ()
) -> Plan:
    if lock is None:
        fresh = design(declaration)
        findings = review(DesignContext(declaration, fresh.layout, fresh.refusals, fresh.reason))
        return Plan(declaration, Lock(declaration.name, fresh.layout), in_order(findings), fresh.reason)
    if not repack and is_current(declaration, lock.target):
        return _as_locked(declaration, lock)
    # Loaded only here, since most runs have no change to stage and start-up is most of a small one.
    from singletable.migration.migration import relock

    result = relock(declaration, lock, repack=repack, allow_breaking=allow_breaking)
    planned = result.design
    context = DesignContext(declaration, planned.layout, planned.refusals, planned.reason, settled=lock.target.entities)
    if lock.migration:
        findings = review(context, [busy(declaration, lock.migration)])
        return Plan(declaration, lock, in_order(findings), planned.reason, result.changes, locked=True)
    findings = review(context, result.findings)
    return Plan(declaration, result.lock, in_order(findings), planned.reason, result.changes, locked=True)


def _as_locked(declaration: Declaration, lock: Lock) -> Plan:
    """Nothing is planned, but everything is proved again: the waivers, or the rules, may have changed."""
    reason = index_reason(lock.layout, (), lock.layout)
    context = DesignContext(declaration, lock.target, index_reason=reason, settled=lock.target.entities)
    findings = review(
        context, review_step(DesignContext(declaration, lock.layout, in_transit=True)) if lock.migration else ()
    )
    return Plan(declaration, lock, in_order(findings), reason, locked=True)


def _read_json(access: AccessPath) -> dict[str, Any]:
    def spelled(parts: tuple[KeyPart, ...]) -> str | None:
        return ", ".join(part.template.text for part in parts) or None

    key = {"partition": spelled(access.key.partition), "sort": spelled(access.key.sort)} if access.index else {}
    return {"index": access.index, **key, **({} if access.ready else {"ready": False})}
