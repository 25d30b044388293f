"""A schema together with its lock file."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Literal

from singletable.base.errors import InputError
from singletable.base.findings import SchemaError
from singletable.base.wording import listed
from singletable.compiler import Adoption, Plan, compile_adoption, compile_plan
from singletable.loader import declare, read
from singletable.lock import read_lock, replace_lock
from singletable.model.declaration import Declaration
from singletable.model.lock import Lock
from singletable.rules.change.stale_lock import stale
from singletable.schema import Schema

SchemaSource = Schema | str | PathLike[str]
LockChoice = str | PathLike[str] | Literal[False] | None
"""A path; None for NAME.lock.json beside the schema (for a Python object, in the working directory); False for none."""


@dataclass(frozen=True)
class Project:
    """A schema, its declaration, and the lock file that was read with it, if there is one."""

    schema: Schema
    declaration: Declaration
    lock_path: Path | None
    lock: Lock | None

    @staticmethod
    def open(schema: SchemaSource, lock: LockChoice = None) -> "Project":
        schema = schema if isinstance(schema, Schema) else read(schema)
        declaration = declare(schema)
        if lock is False:
            return Project(schema, declaration, None, None)
        folder = schema.path.parent if schema.path else Path()
        path = folder / f"{declaration.name}.lock.json" if lock is None else Path(lock)
        return Project(schema, declaration, path, read_lock(path) if path.exists() else None)

    def check(self) -> Plan:
        """The plan under the lock, if there is one, with `stale-lock` where the schema differs from it."""
        plan = compile_plan(self.declaration, self.lock)
        return plan.with_findings([stale(self.declaration, plan.changes)]) if plan.changes else plan

    def accept(
        self,
        *,
        reset: bool = False,
        repack: bool = False,
        allow_breaking: Collection[str] = (),
        adopt: Adoption | None = None,
        adopted_step: int = 0,
    ) -> Plan:
        """Writes the lock, unless the plan has errors. `adopted_step` is the adopted table's step tag."""
        if unknown := sorted(set(allow_breaking) - self.declaration.entities.keys()):
            raise InputError(f"--allow-breaking names {listed(unknown)}, but the schema has no such entity")
        if adopt and self.lock and not reset:
            raise InputError(f"{self.lock_path} exists; --adopt writes only a first lock, unless you add --reset")
        plan = compile_plan(
            self.declaration, None if reset else self.lock, repack=repack, allow_breaking=allow_breaking
        )
        if adopt:
            plan = compile_adoption(replace(plan, lock=plan.lock._replace(step=adopted_step)), adopt)
        if self.lock_path and not plan.errors and plan.lock != self.lock:
            replace_lock(self.lock_path, self.lock, plan.lock)
        return plan

    def advance(self) -> Lock:
        """Moves the lock to its migration's next step. The caller has checked the current one."""
        if not (self.lock_path and self.lock and self.lock.migration):
            raise InputError("no migration is under way")
        advanced = self.lock.advanced()
        replace_lock(self.lock_path, self.lock, advanced)
        return advanced


def plan(schema: SchemaSource, *, lock: LockChoice = None) -> Plan:
    """Proves and plans a schema, under its lock if it has one. Writes nothing; raises SchemaError on any error."""
    result = Project.open(schema, lock).check()
    if result.errors:
        raise SchemaError(result.findings)
    return result
