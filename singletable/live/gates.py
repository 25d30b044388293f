"""Checks a migration's current step on one table."""

from collections.abc import Collection, Iterator, Set
from dataclasses import dataclass, replace

from singletable.base.errors import InputError
from singletable.base.findings import Finding, errors_in
from singletable.base.wording import counted, listed
from singletable.compiler import Plan
from singletable.live.audit import audit
from singletable.live.faults import BACKFILL, findings_of
from singletable.live.preconditions import decided_by_library
from singletable.live.run import DRAIN_SECONDS
from singletable.live.scan import SEGMENTS
from singletable.live.scope import KEY_FAULTS, BackfillScope, next_drop, scope_of
from singletable.live.table import LiveTable
from singletable.live.tally import Fault, Progress, Tally
from singletable.live.work import proven_entities, work_for
from singletable.model.lock import Lock
from singletable.rules.data import (
    broken_promise,
    duplicate_value,
    failed_repair,
    leftover_item,
    missing_attribute,
    missing_claim,
    orphaned_claim,
    retired_key,
    stray_key,
    unknown_item,
)
from singletable.rules.drift import missing_index, ttl_mismatch
from singletable.rules.gate import index_in_use, step_not_deployed, unchecked_gate
from singletable.rules.table_checks import drift

IDLE_HOURS = 24
# An item with a broken or missing value is not judged further, so it may have any of the other faults too.
_UNJUDGED = frozenset({broken_promise.RULE.id, missing_attribute.RULE.id, failed_repair.RULE.id})
_NOT_CLEANED = _UNJUDGED | {retired_key.RULE.id, leftover_item.RULE.id}
_SUSPECT = frozenset({unknown_item.RULE.id, stray_key.RULE.id, missing_claim.RULE.id, duplicate_value.RULE.id})


@dataclass(frozen=True)
class Gates:
    """The checks of a migration's step.

    `assume_migrated` names entities, and `assume_idle` indexes, whose checks the user takes upon themselves.
    """

    plan: Plan
    lock: Lock
    assume_migrated: frozenset[str] = frozenset()
    assume_idle: frozenset[str] = frozenset()
    idle_hours: int = IDLE_HOURS
    segments: int = SEGMENTS

    def assumptions(self, entities: Collection[str], index: str | None) -> Iterator[Finding]:
        """A warning for each option that bears on these."""
        for name in sorted(self.assume_migrated.intersection(entities)):
            yield unchecked_gate.RULE.finding(f"the items of {name} were not checked, because of --assume-migrated")
        if index in self.assume_idle:
            yield unchecked_gate.RULE.finding(f"reads of {index} were not checked, because of --assume-idle")

    def check(self, table: LiveTable, progress: Progress) -> tuple[list[Finding], list[str]]:
        """The findings, and a line for each gate that was passed. A wrong table is not worth the price of a Scan."""
        migration, findings = self.lock.migration, list(self.deployment(table))
        if migration is None or errors_in(findings):
            return findings, []
        lines, is_tagged = ["its indexes are this step's, and ACTIVE"], not findings
        if (index := next_drop(migration)) and index not in self.assume_idle:
            findings += (reads := list(self.reads(table, index)))
            lines += [] if reads else [f"{index} had no reads in the last {counted(self.idle_hours, 'hour')}"]
        step = migration.current
        if not (step.backfills or step.cleans):
            return findings, lines
        record = table.read_record(self.lock.layout)
        entities = {*step.backfills, *step.cleans} - self.assume_migrated
        # After a shorter drain than the default, the user may well be counting on this Scan.
        if entities and is_tagged and entities <= proven_entities(self.lock, record, DRAIN_SECONDS):
            lines.append(f"its record says that the items of {listed(sorted(entities))} are as this step needs them")
        elif entities:
            found, read = self._items(table, entities.intersection(step.backfills), entities & {*step.cleans}, progress)
            findings += found
            verdict = f"those of {listed(sorted(entities))} are as this step needs them"
            lines += [] if errors_in(found) else [f"of {counted(read, 'item')} read, {verdict}"]
        if work_for(self.lock, record).incomplete_keys:
            lines.append("its record lacks the new keys, so the next step is refused there until `migrate run` has run")
        return findings, lines

    def deployment(self, table: LiveTable) -> Iterator[Finding]:
        """What the table's description shows, which takes no Scan."""
        observed = table.observe()
        yield from step_not_deployed.check_tag(self.lock, observed)
        yield from unchecked_gate.check_tag(self.lock, observed)
        yield from step_not_deployed.check_indexes(self.lock, observed)
        # No step rests on the TTL, and an index that is still to be dropped has had its finding.
        indexes = tuple(index for index in observed.indexes if self._is_expected(index.name))
        unresolved = tuple(each for each in observed.unresolved if each.part not in ("TTL", "step"))
        for finding in errors_in(drift(self.plan, replace(observed, indexes=indexes, unresolved=unresolved))):
            if finding.rule == missing_index.RULE.id:
                yield replace(finding, help="deploy each step up to this one to that environment")
            elif finding.rule != ttl_mismatch.RULE.id:
                yield finding

    def _is_expected(self, index: str) -> bool:
        return index not in self.lock.dropped or self.lock.layout.table.index_named(index) is not None

    def reads(self, table: LiveTable, index: str) -> Iterator[Finding]:
        for region in (table.client.meta.region_name, *table.other_regions):
            place = f"{table.own_name} in {region}"
            try:
                reads = table.index_reads(index, region, self.idle_hours)
            except InputError as error:
                yield index_in_use.unanswered(index, place, str(error))
            else:
                yield from index_in_use.check(index, place, self.idle_hours, reads)

    def _items(
        self, table: LiveTable, backfills: set[str], cleans: set[str], progress: Progress
    ) -> tuple[list[Finding], int]:
        for name in sorted(backfills.intersection(decided_by_library(self.lock.layout))):
            raise InputError(
                f"a callback decides which indexes the items of {name} are in, so they cannot be checked; "
                f"once they have all been written again, pass --assume-migrated {name}"
            )
        scope = scope_of(self.lock)
        tally = audit(table, scope, segments=self.segments, progress=progress).tally
        return self.judge(tally, table, scope, backfills, cleans, BACKFILL), tally.totals["read"]

    def judge(
        self, tally: Tally, table: LiveTable, scope: BackfillScope, backfills: Set[str], cleans: Set[str], command: str
    ) -> list[Finding]:
        """Waivers do not count here: one written for old items would hide every later unfinished backfill."""
        findings = []
        for fault, finding in findings_of(tally, table.own_name, self.plan.declaration, scope, command):
            holds_back = _holds_back(fault, scope, backfills, cleans)
            if holds_back and fault.entity not in self.assume_migrated:
                way_through = f"to go on with them as they are, pass --assume-migrated {fault.entity}"
                severity = "error" if fault.rule == orphaned_claim.RULE.id else finding.severity
                findings.append(replace(finding, severity=severity, help=f"{finding.help}; {way_through}"))
            elif (
                holds_back
                or fault.rule in _SUSPECT
                or (fault.entity in {*backfills, *cleans} and fault.rule in KEY_FAULTS)
            ):
                findings.append(replace(finding, severity="warning"))
        return findings


def _holds_back(fault: Fault, scope: BackfillScope, backfills: Collection[str], cleans: Collection[str]) -> bool:
    """An entity's other keys do not: the only way on would be to rewrite them."""
    if fault.rule == duplicate_value.RULE.id:
        return fault.entity in scope.claiming
    if fault.rule == orphaned_claim.RULE.id:
        # Items that expire keep leaving claims behind.
        return fault.entity in cleans and fault.cause != orphaned_claim.GONE
    return (fault.entity in backfills and (fault.rule in _UNJUDGED or scope.is_migrating(fault))) or (
        fault.entity in cleans and fault.rule in _NOT_CLEANED
    )
