"""`singletable migrate status`."""

from singletable.cli.instructions import command_tail, instructions, to_do_text
from singletable.cli.options import Format, FormatOption, LockOption, SchemaArgument
from singletable.cli.outcome import Outcome
from singletable.cli.wording import migration_json, step_list
from singletable.project import Project
from singletable.wording import counted


def run(schema: SchemaArgument, lock: LockOption = None, format: FormatOption = Format.text) -> Outcome:
    """Say what to do now, and how many deployments remain. It reads only the lock."""
    project = Project.open(schema, lock)
    errors, in_force = project.check().errors, project.lock
    if in_force is None or in_force.migration is None:
        text = (
            "No migration is under way." if in_force else f"There is no lock at {project.lock_path}, so no migration."
        )
        return Outcome(errors, text, data={"migration": None, "deployments_left": 0, "to_do": []})
    migration, tail = in_force.migration, command_tail(schema, lock)
    left = len(migration.steps) - migration.position + 1
    heading = (
        f"{in_force.name} is at step {migration.position} of {len(migration.steps)}: "
        f"{counted(left, 'deployment')} to go, this one included."
    )
    data = {
        "migration": migration_json(migration),
        "deployments_left": left,
        "to_do": list(instructions(in_force, migration, tail)),
    }
    return Outcome(
        errors, "\n\n".join([heading, step_list(migration), to_do_text(in_force, migration, tail)]), data=data
    )
