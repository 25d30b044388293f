from singletable.advice.repack_preview import repack_preview
from singletable.base.errors import InputError
from singletable.cli.options import FormatOption, LockOption, SchemaArgument
from singletable.cli.outcome import Outcome
from singletable.cli.summaries import change_list, migration_json, step_list
from singletable.compiler import compile_plan
from singletable.project import Project


def run(schema: SchemaArgument, lock: LockOption = None, format: FormatOption = "text") -> Outcome:
    """Show how the schema differs from its lock, each change's risk, and the steps that `lock` would make."""
    project = Project.open(schema, lock)
    if project.lock is None:
        raise InputError(f"there is no lock at {project.lock_path} to compare with; `singletable lock` writes it")
    plan = compile_plan(project.declaration, project.lock)
    migration = None if plan.errors else plan.lock.migration
    repacked = None if plan.errors else repack_preview(plan)
    sections = [
        f"Changes against {project.lock_path}:\n{change_list(plan.changes)}"
        if plan.changes
        else f"No changes against {project.lock_path}."
    ]
    if migration:
        is_new = migration != project.lock.migration
        lead = "`singletable lock` would make these steps, one deployment each" if is_new else "Under way"
        sections.append(f"{lead}:\n{step_list(migration)}")
    elif plan.changes and not plan.errors:
        sections.append("`singletable lock` accepts them, with no migration.")
    if repacked:
        sections.append(str(repacked))
    data = {
        "changes": [change.to_json() for change in plan.changes],
        "migration": migration_json(migration),
        "repack": repacked
        and {name: getattr(repacked, name) for name in ("indexes_now", "indexes_after", "widened", "monthly_saving")},
    }
    return Outcome(plan.errors, "\n\n".join(sections), data=data)
