from typing import Annotated

import typer

from singletable.base.errors import InputError
from singletable.base.findings import errors_in
from singletable.cli.instructions import instructions, to_do_text
from singletable.cli.live_options import (
    AssumeIdleOption,
    AssumeMigratedOption,
    EnvironmentsOption,
    IdleHoursOption,
    RateOption,
    SegmentsOption,
)
from singletable.cli.options import FormatOption, LockOption, SchemaArgument
from singletable.cli.outcome import Outcome
from singletable.cli.scanning import scanning
from singletable.cli.summaries import migration_json
from singletable.cli.table_options import ConnectionOptions
from singletable.live.gates import IDLE_HOURS, Gates
from singletable.live.preconditions import current_lock
from singletable.live.scan import SEGMENTS
from singletable.live.scope import next_drop
from singletable.live.table import LiveTable
from singletable.project import Project
from singletable.rules.gate import unchecked_gate


def run(
    schema: SchemaArgument,
    table: EnvironmentsOption = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Check the step, and leave the lock alone.")] = False,
    assume_migrated: AssumeMigratedOption = None,
    assume_idle: AssumeIdleOption = None,
    idle_hours: IdleHoursOption = IDLE_HOURS,
    unchecked: Annotated[bool, typer.Option("--unchecked", help="Go on without any check.")] = False,
    rate: RateOption = None,
    segments: SegmentsOption = SEGMENTS,
    *,
    connection: ConnectionOptions,
    lock: LockOption = None,
    format: FormatOption = "text",
) -> Outcome:
    """Check the current step on each environment's table, and then move the lock to the next step."""
    project = Project.open(schema, lock)
    plan, in_force = current_lock(project)
    migration = in_force.migration
    if migration is None:
        return Outcome(success="No migration is under way.", data={"advanced": False, "migration": None})
    if not (table or unchecked):
        raise InputError("give --table NAME, once for each environment, or --unchecked to skip every check")
    assumed = frozenset(assume_migrated or ()), frozenset(assume_idle or ())
    gates = Gates(plan, in_force, *assumed, idle_hours, segments)
    entities, index = {*migration.current.backfills, *migration.current.cleans}, next_drop(migration)
    # An option that is left in a script must not open a later gate unnoticed, nor a typo pass for one.
    for name in sorted(gates.assume_migrated - entities):
        raise InputError(f"--assume-migrated {name}: this step does not check items of that entity")
    for name in sorted(gates.assume_idle - {index}):
        raise InputError(f"--assume-idle {name}: the next step does not drop that index")
    step = f"step {migration.position} of {len(migration.steps)}"
    findings, lines = list(gates.assumptions(entities, index)), []
    if unchecked:
        findings.append(unchecked_gate.RULE.finding(f"nothing of {step} was checked, because of --unchecked"))
    names = dict.fromkeys(() if unchecked else table or ())
    for live in [LiveTable(name, connection, rate=rate, connections=segments) for name in names]:
        with scanning(live) as progress:
            found, passed = gates.check(live, progress)
        findings += found
        lines += [f"{live.name}: {line}." for line in passed]
    if errors_in(findings) or dry_run:
        lines.append(f"The lock stays at {step}.")
        return Outcome(findings, "\n".join(lines), data={"advanced": False, "migration": migration_json(migration)})
    # A Scan can take hours, and what it checked is the lock that was read before it.
    if Project.open(schema, lock).lock != in_force:
        raise InputError(f"{project.lock_path} changed while the step was being checked; run the command again")
    after = project.advance()
    data = {"advanced": True, "migration": migration_json(after.migration)}
    success = "The migration is finished. Commit the lock."
    if rest := after.migration:
        heading = f"The lock is now at step {rest.position} of {len(rest.steps)}: {rest.current.description}"
        success = f"{heading}\n\n{to_do_text(instructions(after, rest, schema, lock))}"
    return Outcome(findings, "\n".join(lines), success, data)
