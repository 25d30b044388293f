"""What a team has to do at a migration's current step."""

import shlex
from collections.abc import Iterable, Iterator
from pathlib import Path

from singletable.base.wording import listed
from singletable.live.scope import next_drop
from singletable.model.lock import Lock, Migration


def instructions(lock: Lock, migration: Migration, schema: str, lock_option: Path | None) -> Iterator[str]:
    """The commands in them repeat the `schema` and `--lock` of this one."""
    tail = shlex.join([schema, *(["--lock", str(lock_option)] if lock_option else []), "--table", "NAME"])
    step = migration.current
    effect = f" It creates {step.creates}." if step.creates else f" It drops {step.drops}." if step.drops else ""
    yield f"Commit the lock. Deploy it to every environment: the table, and all code that uses it.{effect}"
    removed = [name for name in step.cleans if name in lock.layout.entities and lock.layout.entities[name].removed]
    retiring = [name for name in step.cleans if name not in removed]
    if removed:
        yield f"Delete the items of {listed(removed)} yourself: those for which `keys.inspect(item).removed` is true."
    if index := next_drop(migration):
        yield f"Let {index} go unread for a day: the next step drops it."
    aims = [
        step.creates and f"wait for {step.creates}",
        step.backfills and f"backfill the items of {listed(step.backfills)}",
        retiring and f"remove the old keys of {listed(retiring)}",
        index and f"check that {index} is idle",
    ]
    aim = listed([one for one in aims if isinstance(one, str) and one] or ["record the step"])
    yield f"In each environment, {aim}: singletable migrate run {tail}"
    yield f"Check the step and go on, with one --table for each environment: singletable migrate next {tail}"


def to_do_text(to_do: Iterable[str]) -> str:
    lines = (f"  {number}. {line}" for number, line in enumerate(to_do, 1))
    return "\n".join(["To do now:", *(line.replace(": singletable ", ":\n       singletable ") for line in lines)])
