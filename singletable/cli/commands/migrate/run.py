from collections.abc import Iterator
from typing import Annotated

import typer

from singletable.base.findings import errors_in
from singletable.base.wording import counted, listed
from singletable.cli.live_options import (
    AssumeIdleOption,
    AssumeMigratedOption,
    AssumeOneRegionOption,
    BackfillOptions,
    IdleHoursOption,
    LiveTableOption,
)
from singletable.cli.options import FormatOption, LockOption, SchemaArgument
from singletable.cli.outcome import Outcome
from singletable.cli.scanning import say, scanning
from singletable.cli.table_options import ConnectionOptions
from singletable.live.checkpoint import default_path
from singletable.live.claims import claims_summary
from singletable.live.gates import IDLE_HOURS, Gates
from singletable.live.migrator import Migrator
from singletable.live.preconditions import current_lock
from singletable.live.run import DRAIN_SECONDS, MOST_PASSES, RunResult, run_migration
from singletable.project import Project
from singletable.rules.gate import step_not_deployed

_WEEK = 7 * 24 * 3600


def run(
    schema: SchemaArgument,
    table: LiveTableOption,
    drain: Annotated[
        int, typer.Option(metavar="SECONDS", min=0, max=_WEEK, help="How long older code may go on writing.")
    ] = DRAIN_SECONDS,
    assume_migrated: AssumeMigratedOption = None,
    assume_idle: AssumeIdleOption = None,
    assume_one_region: AssumeOneRegionOption = False,
    idle_hours: IdleHoursOption = IDLE_HOURS,
    *,
    settings: BackfillOptions,
    connection: ConnectionOptions,
    lock: LockOption = None,
    format: FormatOption = "text",
) -> Outcome:
    """Bring a table and its record up to the lock. Run it after every deployment; it resumes if stopped."""
    project = Project.open(schema, lock)
    plan, in_force = current_lock(project)
    gates = Gates(plan, in_force, frozenset(assume_migrated or ()), frozenset(assume_idle or ()), idle_hours)
    live = settings.connect(table, connection)
    path = settings.checkpoint or default_path(live, project.lock_path, "run")
    migrator = Migrator(gates, live, path, settings.segments, settings.workers, drain, assume_one_region, say, scanning)
    result = run_migration(in_force, migrator, drain, gates.assume_migrated)
    work, totals = result.work, migrator.totals.totals
    if path and work.entities:
        path.unlink(missing_ok=True)
    findings = [finding for found in migrator.findings.values() for finding in found]
    findings += gates.assumptions(work.entities, work.idle)
    if result.last_pass == "repaired":
        findings.append(step_not_deployed.older_writers(live.own_name, MOST_PASSES))
    data = {
        "table": live.own_name,
        "revision": in_force.revision.id,
        **{name: totals[name] for name in ("passes", "read", "written")},
        **{name: totals[name] for name in ("claimed", "released") if totals[name]},
        "recorded": not errors_in(findings),
    }
    success = f"{live.own_name} is up to date with the lock."
    return Outcome(findings, "\n".join(_summary(result, migrator)), success, data)


def _summary(result: RunResult, migrator: Migrator) -> Iterator[str]:
    work, totals = result.work, migrator.totals.totals
    if not (work.entities or work.idle):
        yield "Nothing to do."
    if totals["passes"]:
        yield f"Made {counted(totals['written'], 'repair')}.{claims_summary(migrator.totals)}"
    if result.last_pass != "clean":
        yield f"Nothing of {listed(sorted(work.entities))} was recorded as done."
        return
    if work.backfills:
        yield f"Recorded as complete: the items of {listed(sorted(work.backfills))}."
    if work.cleans:
        yield f"Recorded as gone: what is retired of {listed(sorted(work.cleans))}."
    if work.idle and not migrator.findings["idle"]:
        yield f"Recorded as idle: {work.idle}."
