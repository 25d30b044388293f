"""`singletable export bulk-executor`."""

from singletable.cli.options import LockOption, SchemaArgument
from singletable.cli.outcome import Outcome
from singletable.errors import InputError
from singletable.exporters.bulk_executor import generator_module
from singletable.live.preconditions import current_lock, require_known_keys
from singletable.live.scope import scope_of
from singletable.project import Project


def run(schema: SchemaArgument, lock: LockOption = None) -> Outcome:
    """The backfill of the lock's current step, as a module for AWS's Bulk Executor on Glue."""
    plan, in_force = current_lock(Project.open(schema, lock))
    require_known_keys(plan, in_force.layout)
    if idle := scope_of(in_force).idle:
        raise InputError(f"there is nothing to do yet: {idle}")
    return Outcome(document=generator_module(in_force))
