from singletable.base.wording import counted
from singletable.cli.instructions import instructions, to_do_text
from singletable.cli.live_options import EnvironmentsOption
from singletable.cli.options import FormatOption, LockOption, SchemaArgument
from singletable.cli.outcome import Outcome
from singletable.cli.summaries import migration_json, step_list
from singletable.cli.table_options import ConnectionOptions
from singletable.live.gates import Gates
from singletable.live.table import LiveTable
from singletable.live.work import work_for
from singletable.project import Project


def run(
    schema: SchemaArgument,
    table: EnvironmentsOption = None,
    *,
    connection: ConnectionOptions,
    lock: LockOption = None,
    format: FormatOption = "text",
) -> Outcome:
    """Say what to do now, and how many deployments remain. With --table, also whether that table has the step."""
    project = Project.open(schema, lock)
    plan, in_force = project.check(), project.lock
    if in_force is None or in_force.migration is None:
        text = (
            "No migration is under way." if in_force else f"There is no lock at {project.lock_path}, so no migration."
        )
        return Outcome(plan.errors, text, data={"migration": None, "deployments_left": 0, "to_do": []})
    migration = in_force.migration
    left = len(migration.steps) - migration.position + 1
    heading = (
        f"{in_force.name} is at step {migration.position} of {len(migration.steps)}: "
        f"{counted(left, 'deployment')} to go, this one included."
    )
    to_do = list(instructions(in_force, migration, schema, lock))
    gates = Gates(plan, in_force)
    # A plan with errors is not the lock's, so no table can be held against it.
    tables = {name: _standing(gates, LiveTable(name, connection)) for name in (() if plan.errors else table or ())}
    standings = "\n".join(f"{name}: {line}." for name, lines in tables.items() for line in lines)
    sections = [heading, step_list(migration), standings, to_do_text(to_do)]
    data = {"migration": migration_json(migration), "deployments_left": left, "to_do": to_do, "tables": tables}
    return Outcome(plan.errors, "\n\n".join(filter(None, sections)), data=data)


def _standing(gates: Gates, table: LiveTable) -> list[str]:
    """A table that is behind is news here, and no error."""
    if behind := [finding.message for finding in gates.deployment(table)]:
        return behind
    work = work_for(gates.lock, table.read_record(gates.lock.layout))
    return ["this step is deployed", f"`migrate run` {'has work left' if work.entities or work.idle else 'is done'}"]
