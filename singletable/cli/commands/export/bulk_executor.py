from singletable.cli.live_options import RewriteOption
from singletable.cli.options import ExportFormatOption, LockOption, SchemaArgument
from singletable.cli.outcome import Outcome
from singletable.exporters.bulk_executor import generator_module
from singletable.live.preconditions import current_lock, require_known_keys
from singletable.live.scope import left_for_later, scope_of
from singletable.project import Project


def run(
    schema: SchemaArgument,
    rewrite: RewriteOption = None,
    lock: LockOption = None,
    format: ExportFormatOption = "raw",
) -> Outcome:
    """The backfill of the lock's current step, as a module for AWS's Bulk Executor on Glue."""
    plan, in_force = current_lock(Project.open(schema, lock))
    require_known_keys(plan, in_force.layout, in_force.layout.entities)
    scope = scope_of(in_force, rewrite or ())
    return Outcome(document=generator_module(in_force, scope.rewrite), success="\n".join(left_for_later(scope)))
