"""From a declaration and its lock to a plan with findings. Nothing here reads or writes a file.

Most runs have nothing to plan or stage, and start-up is most of a small one, so the planner's stages and migration/
are imported where they are used.
"""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from singletable.analysis.membership import index_members
from singletable.base.findings import Finding, errors_in, in_order
from singletable.migration.change import Change, is_current
from singletable.model.declaration import Declaration
from singletable.model.key_condition import key_condition
from singletable.model.layout import AccessPath, Key, KeyPart, Layout
from singletable.model.lock import ADOPTION, Lock, Migration
from singletable.model.table import Table
from singletable.planner.reasons import index_reason, locked_index_reason, pattern_reasons
from singletable.rules.change.breaking_change import breaking
from singletable.rules.change.derived_on_adoption import unbacked
from singletable.rules.change.migration_in_progress import busy
from singletable.rules.design.context import DesignContext
from singletable.rules.review import review, review_step
from singletable.rules.waivers import apply_waivers

if TYPE_CHECKING:
    from singletable.migration.staging import State
    from singletable.migration.transition import Transition
    from singletable.planner.stages import Design

Adoption = Callable[["Plan"], tuple[Table, Iterable[Finding]]]
"""Gives the table that exists, and its drift from the plan."""


@dataclass(frozen=True)
class Plan:
    """A compiled schema: its `table`, its keys, and the `findings` of the rules.

    `lock` is the one in force or, where the schema has `changes` or no lock yet, the one that accepting it would write.
    `start` is the lock that it started from, or else the planner's design.
    """

    declaration: Declaration
    lock: Lock
    findings: tuple[Finding, ...]
    start: "Lock | Design"
    changes: tuple[Change, ...] = ()

    @property
    def name(self) -> str:
        return self.declaration.name

    @property
    def layout(self) -> Layout:
        """The current step's."""
        return self.lock.layout

    @property
    def table(self) -> Table:
        """The table at the current step: its key fields, and its indexes with their projections."""
        return self.layout.table

    @property
    def step(self) -> int:
        return self.lock.step

    @property
    def errors(self) -> tuple[Finding, ...]:
        return errors_in(self.findings)

    @property
    def locked(self) -> bool:
        return isinstance(self.start, Lock)

    @property
    def migration_under_way(self) -> Migration | None:
        """The lock file's, where `lock.migration` may be one that an edit only calls for."""
        return self.start.migration if isinstance(self.start, Lock) else None

    @property
    def proposed_migration(self) -> Migration | None:
        """The steps that accepting the schema would make, where they are not those under way."""
        steps = [one and one.steps for one in (self.lock.migration, self.migration_under_way)]
        return self.lock.migration if steps[0] != steps[1] else None

    @cached_property
    def fresh(self) -> "Design":
        """The design as it would be without a lock. Checking a locked schema does not need it."""
        from singletable.planner.stages import design

        return design(self.declaration) if isinstance(self.start, Lock) else self.start

    @cached_property
    def why_minimal(self) -> str | None:
        """Why the lock cannot be bettered, where that shows without a `fresh` design."""
        from singletable.planner.repack import why_minimal

        is_settled = self.locked and not self.changes and not self.lock.migration
        return why_minimal(self.declaration, self.layout) if is_settled else None

    @cached_property
    def index_reason(self) -> str:
        """Why there are no fewer GSIs."""
        if not self.locked:
            return self.fresh.reason
        if self.why_minimal:
            return self.why_minimal
        return locked_index_reason(self.layout, self.lock.target, self.fresh.layout, self.fresh.reason)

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

    def with_findings(self, more: Iterable[Finding]) -> "Plan":
        return replace(self, findings=in_order((*self.findings, *more)))

    def to_json(self) -> dict[str, Any]:
        """What `singletable plan --format json` prints."""
        migration, reads = self.lock.migration, self.layout.access_paths
        return {
            "table": self.table.to_create_table(),
            "patterns": {name: _access_path_json(access) for name, access in reads.items()},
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
        from singletable.planner.stages import design

        fresh = design(declaration)
        findings = review(DesignContext(declaration, fresh.layout, fresh.refusals, fresh.reason))
        return Plan(declaration, Lock(declaration.name, fresh.layout), in_order(findings), fresh)
    if not repack and is_current(declaration, lock.target):
        return _as_locked(declaration, lock)
    return _replanned(declaration, lock, repack, allow_breaking)


def compile_adoption(plan: Plan, adopt: Adoption) -> Plan:
    """The table is held to the keys that its items have. Derived keys, and GSIs for them, come by a migration."""
    from singletable.migration.adopted_keys import adoption, servable
    from singletable.migration.staging import stage

    existing, drift = adopt(plan)
    if (layout := servable(plan.layout, existing)) != plan.layout:
        _, drift = adopt(replace(plan, lock=plan.lock._replace(layout=layout)))
    plan = plan.with_findings(drift)
    if plan.errors:
        return plan
    declaration, transition = plan.declaration, adoption(plan.layout, existing)
    found = Lock(declaration.name, transition.old, plan.step, untagged_step=plan.step)
    lock, states = stage(transition, found._replace(layout=transition.new), (ADOPTION,))
    findings = _step_findings(declaration, transition, states)
    if waiting := [transition.new.access_paths[name].pattern for name in sorted(transition.waiting)]:
        findings.append(unbacked(declaration, waiting))
    standing, _ = apply_waivers(findings, declaration.waivers)
    return replace(plan, lock=lock.following(found)).with_findings(standing)


def _replanned(declaration: Declaration, lock: Lock, repack: bool, allow_breaking: Collection[str]) -> Plan:
    from singletable.migration.replanning import successor

    after = successor(lock, declaration, repack, allow_breaking)
    edit, planned, transition = after.edit, after.edit.planned, after.edit.transition
    findings = [breaking(declaration, change) for change in edit.refused]
    findings += _step_findings(declaration, transition, after.states)
    if after.obstacle and lock.migration:
        findings.append(busy(declaration, lock.migration, after.obstacle))
    context = DesignContext(declaration, transition.new, planned.refusals, planned.reason, settled=lock.target.entities)
    return Plan(declaration, after.lock, in_order(review(context, findings)), lock, edit.changes)


def _step_findings(declaration: Declaration, transition: "Transition", states: Iterable["State"]) -> list[Finding]:
    """What is wrong with a step of a migration, but not with the schema itself."""

    def reviewed(layout: Layout) -> list[Finding]:
        return review_step(DesignContext(declaration, layout, settled=transition.old.entities, in_transit=True))

    def identity(finding: Finding) -> object:
        parties = frozenset(party[0] for party in finding.parties)
        return finding.rule, parties or tuple(at.path for at in finding.locations)

    found: dict[object, Finding] = {}
    for when, layout in states:
        for finding in reviewed(layout):
            help = f"make the change in two edits, finishing one migration before the next; or {finding.help}"
            found.setdefault(identity(finding), replace(finding, message=f"{when}, {finding.message}", help=help))
    for finding in reviewed(transition.new) if found else ():
        found.pop(identity(finding), None)
    return list(found.values())


def _as_locked(declaration: Declaration, lock: Lock) -> Plan:
    """Nothing is planned, but everything is proved again: the waivers, or the rules, may have changed."""
    reason = index_reason(lock.layout, (), lock.layout)
    context = DesignContext(declaration, lock.target, index_reason=reason, settled=lock.target.entities)
    of_step = review_step(DesignContext(declaration, lock.layout, in_transit=True)) if lock.migration else ()
    return Plan(declaration, lock, in_order(review(context, of_step)), lock)


def _access_path_json(access: AccessPath) -> dict[str, Any]:
    def spelled(parts: tuple[KeyPart, ...]) -> str | None:
        return ", ".join(part.template.text for part in parts) or None

    key = {"partition": spelled(access.key.partition), "sort": spelled(access.key.sort)}
    return {"index": access.index, **key, **({} if access.ready else {"ready": False})}
