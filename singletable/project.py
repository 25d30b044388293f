"""A schema together with its lock file."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from os import PathLike, fspath
from pathlib import Path
from typing import Literal

from singletable.base.errors import InputError
from singletable.base.findings import SchemaError
from singletable.base.wording import listed
from singletable.compiler import Adoption, Plan, compile_adoption, compile_plan
from singletable.loader import declare, read
from singletable.lock import read_lock, replace_lock
from singletable.lock.file import EditedLockError
from singletable.model.declaration import Declaration
from singletable.model.lock import FORMAT_VERSION, Lock
from singletable.rules.change.edited_lock import edited
from singletable.rules.change.stale_lock import stale
from singletable.rules.input.stale_output import behind
from singletable.schema import Schema

SchemaSource = Schema | str | PathLike[str]
LockChoice = str | PathLike[str] | Literal[False] | None
"""A path; None for NAME.lock.json beside the schema (a Python object: the file that defines it); False for none."""


@dataclass(frozen=True)
class Project:
    """A schema, its declaration, and the lock file that was read with it, if there is one."""

    schema: Schema
    declaration: Declaration
    lock_path: Path | None
    lock: Lock | None
    is_edited: bool = False

    @staticmethod
    def open(schema: SchemaSource, lock: LockChoice = None, *, verify: bool = True) -> "Project":
        """Without `verify` it takes a lock that was edited, for a caller that is to replace it."""
        source = "SCHEMA" if isinstance(schema, Schema) else fspath(schema)
        schema = schema if isinstance(schema, Schema) else read(schema)
        declaration = declare(schema)
        if lock is False:
            return Project(schema, declaration, None, None)
        path = _default_lock_path(schema, declaration.name) if lock is None else Path(lock)
        try:
            return Project(schema, declaration, path, read_lock(path) if path.exists() else None)
        except EditedLockError:
            if verify:
                raise SchemaError([edited(path, str(schema.path or source))]) from None
            return Project(schema, declaration, path, read_lock(path, verify=False), is_edited=True)

    def check(self) -> Plan:
        """The plan under the lock, if there is one, with `stale-lock` where the schema differs from it."""
        plan = compile_plan(self.declaration, self.lock)
        return plan.with_findings([stale(self.declaration, plan.changes)]) if plan.changes else plan

    @property
    def module_path(self) -> Path | None:
        """The typed client's module, if the schema generates one."""
        path = self.schema.generate and self.schema.generate.python
        home = self.schema.path or self.schema.defined_in
        return (home.parent if home else Path()) / path if path else None

    def check_with_outputs(self) -> Plan:
        """`check`, with `stale-output` where the lock is current and the generated module is not."""
        plan = self.check()
        if self.module_path and self.lock and not plan.changes and self.stale_module(self.lock):
            return plan.with_findings([behind(self.declaration, self.module_path)])
        return plan

    def stale_module(self, lock: Lock) -> str | None:
        """The text that the generated module must be given, if it has another."""
        if self.module_path is None:
            return None
        from singletable.generator.module import python_module
        from singletable.generator.output import is_current

        text = python_module(self.declaration, lock)
        return None if is_current(self.module_path, text) else text

    def _store(self, path: Path, lock: Lock) -> None:
        """Writes the lock and the generated module, or neither if that would replace someone's own file."""
        from singletable.generator.output import check_writable, write_module

        module, text = self.module_path, self.stale_module(lock)
        if module and text:
            check_writable(module)
        if lock != self.lock or self.is_edited:
            replace_lock(path, self.lock, lock)
        if module and text:
            write_module(module, text)

    def accept(
        self,
        *,
        reset: bool = False,
        repack: bool = False,
        allow_breaking: Collection[str] = (),
        adopt: Adoption | None = None,
        adopted_step: int = 0,
    ) -> Plan:
        """Writes the lock and module, unless the plan has errors. `adopted_step` is the adopted table's step tag."""
        if unknown := sorted(set(allow_breaking) - self.declaration.entities.keys()):
            raise InputError(f"--allow-breaking names {listed(unknown)}, but the schema has no such entity")
        if adopt and self.lock and not reset:
            raise InputError(f"{self.lock_path} exists; --adopt writes only a first lock, unless you add --reset")
        plan = compile_plan(
            self.declaration, None if reset else self.lock, repack=repack, allow_breaking=allow_breaking
        )
        if adopt:
            plan = compile_adoption(replace(plan, lock=plan.lock._replace(step=adopted_step)), adopt)
        elif reset and self.lock and not self.is_edited and not self.lock.migration and self.lock.layout == plan.layout:
            plan = replace(plan, lock=self.lock)  # Nothing moves, so its history still holds.
        plan = replace(plan, lock=plan.lock._replace(format_version=FORMAT_VERSION))
        if self.lock_path and not plan.errors:
            self._store(self.lock_path, plan.lock)
        return plan

    def advance(self) -> Lock:
        """Moves the lock to its migration's next step. The caller has checked the current one."""
        if not (self.lock_path and self.lock and self.lock.migration):
            raise InputError("no migration is under way")
        advanced = self.lock.advanced()
        self._store(self.lock_path, advanced)
        return advanced


def _default_lock_path(schema: Schema, name: str) -> Path:
    file = f"{name}.lock.json"
    if schema.path:
        return schema.path.parent / file
    module = schema.defined_in
    if module is None or module.parent.resolve() == Path.cwd().resolve():
        return Path(file)
    path = module.parent / file
    # Planning afresh beside a lock that was overlooked could move keys.
    if Path(file).exists() and not path.exists():
        raise InputError(
            f"{file} is in the working directory, but a Python schema's lock lies beside the file that defines it: "
            f"move it to {path}"
        )
    return path


def plan(schema: SchemaSource, *, lock: LockChoice = None) -> Plan:
    """Proves and plans a schema, under its lock if it has one. Writes nothing; raises SchemaError on any error."""
    return without_errors(Project.open(schema, lock).check())


def without_errors(plan: Plan) -> Plan:
    if plan.errors:
        raise SchemaError(plan.findings)
    return plan
