"""A plan, its changes and its migration in brief, as several commands print them."""

from collections.abc import Sequence
from typing import Any

from singletable.base.wording import counted
from singletable.compiler import Plan
from singletable.migration.change import Change
from singletable.model.lock import Migration


def headline(plan: Plan) -> str:
    counts = (
        counted(len(plan.declaration.entities), "entity", "entities"),
        counted(len(plan.declaration.patterns), "pattern"),
        counted(len(plan.table.global_indexes), "GSI"),
    )
    return f"{plan.name}: {', '.join(counts)}"


def step_list(migration: Migration) -> str:
    """The steps, one a line, with the current one marked."""
    width = len(str(len(migration.steps)))
    marks = dict.fromkeys(range(1, migration.position), "done") | {migration.position: "now"}
    return "\n".join(
        f"{marks.get(number, ''):>6}  {number:>{width}}. {step.description}"
        for number, step in enumerate(migration.steps, 1)
    )


def change_list(changes: Sequence[Change]) -> str:
    width = max(len(change.risk) for change in changes)
    return "\n".join(
        f"  {change.risk.replace('-', ' '):<{width}}  {change.subject}: {change.description}" for change in changes
    )


def migration_json(migration: Migration | None) -> dict[str, Any] | None:
    if migration is None:
        return None
    details = [step._asdict() for step in migration.steps]
    return {"step": migration.position, "steps": len(migration.steps), "details": details}
