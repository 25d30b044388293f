"""Runs a project's own modules, with its own Node, to get the models that they construct or export."""

import json
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import BaseModel, Field

from singletable.base.errors import InputError
from singletable.base.wording import listed
from singletable.importers.importer import importer_for, unread_help
from singletable.model.libraries import LIBRARIES

_TYPESCRIPT = (".ts", ".mts", ".cts", ".tsx")
_SECONDS = 120
_ATTEMPTS = 20
_CYCLE = re.compile(r"before initialization|of undefined|is not a (function|constructor)|extends value undefined")
# Node prints an uncaught error between a line of its source and its stack, either of which can be very long.
_THROWN = re.compile(r"^\w*Error\b.*(?=\n\s+at )", re.MULTILINE)
_MISSING_VALUE = re.compile(r"(?<![a-z])(undefined|NaN)(?![a-z])")
_NOT_KEY_TEXT = ("table", "type", "enum", "validate", "samples", "conditionReads")
_SST_RESOURCE = "SST_RESOURCE_"
_SST_PROPERTIES = ("name", "stage", "value", "arn", "url", "id")
# What SST says about a missing binding, and the variables that supply it: version 3, and then version 2.
_SST_ERRORS = {
    r"SST links are active": [_SST_RESOURCE + "App"],
    r'"(\w+)" is not linked': [_SST_RESOURCE + r"\1"],
    r"Cannot access bound resources": ["SST_APP", "SST_STAGE"],
    r"Cannot use Table\.(\w+)": [r"SST_Table_tableName_\1"],
    r"Cannot use Bucket\.(\w+)": [r"SST_Bucket_bucketName_\1"],
    r"Cannot use Queue\.(\w+)": [r"SST_Queue_queueUrl_\1"],
    r"Cannot use Config\.(\w+)": [r"SST_Parameter_value_\1"],
}


class Extraction(NamedTuple):
    """The models that a project's modules gave, each with its `table` where that is known.

    `empty` are the given modules that had none, and `unread` the loaded files with a construction that never ran.
    `unset` are the variables that the project's code read and did not find, or that got a placeholder.
    """

    found: list[dict[str, Any]]
    empty: list[Path]
    unread: list[Path]
    unset: list[str]


class _Run(BaseModel):
    """The report of extract.mjs. `found` is None if `module` failed to load, with an `error` or by ending Node.

    `stack` has the project's files in that error's stack, innermost first.
    """

    module: Path
    found: list[dict[str, Any]] | None = None
    empty: list[Path] = []
    unread: list[Path] = []
    error: str | None = None
    factory_error: str | None = Field(default=None, alias="factoryError")
    stack: list[Path] = []
    unset: list[str] = []
    unset_anywhere: list[str] = Field(default=[], alias="unsetAnywhere")
    status: int
    log: str

    @property
    def models_text(self) -> str:
        """Without the tables' names, which are in no key."""
        return json.dumps([{**each, "table": None} for each in self.found or ()])


def extract(library: str, modules: Sequence[Path]) -> Extraction:
    loader = _Loader(library, modules)
    run = loader.load()
    if not run.found:
        wanted = importer_for(library).exports
        hint = f"; {unread_help(library)}" if run.unread else ""
        raise InputError(f"{', '.join(map(str, modules))} exports no {LIBRARIES[library].title} {wanted}{hint}")
    if culprits := loader.placeholders_in_models(run):
        raise InputError(
            f"the models depend on {listed(culprits)}, which the environment lacks, so their keys are unknown:"
            " import again with the values that the application has"
        )
    if broken := next(filter(_MISSING_VALUE.search, _texts(run.found)), None):
        cause = (
            f"set {listed(sorted(set(run.unset)))}" if run.unset else "look for an unset variable or an import cycle"
        )
        raise InputError(f'the models have the text "{broken}", so a value was missing as they loaded: {cause}')
    empty = [loader.given[path] for path in run.empty]
    return Extraction(run.found, empty, sorted(run.unread), sorted({*run.unset, *loader.placeholders}))


def _texts(data: Any) -> Iterator[str]:
    """Every text in the models that can be part of a key."""
    if isinstance(data, str):
        yield data
    elif isinstance(data, dict):
        yield from _texts([value for name, value in data.items() if name not in _NOT_KEY_TEXT])
    elif isinstance(data, list):
        for each in data:
            yield from _texts(each)


class _Loader:
    """A module loader that tries again while a placeholder or another way into an import cycle may help."""

    def __init__(self, library: str, modules: Sequence[Path]) -> None:
        self.given = {module.resolve(strict=True): module for module in modules}
        self.placeholders: list[str] = []
        self._library = library
        self._first: list[Path] = []
        start = next(iter(self.given))
        tsx = _nearest(start, "node_modules/tsx/dist/cli.mjs")
        node, global_tsx = shutil.which("node"), shutil.which("tsx")
        if node is None:
            raise InputError("`node` is not on PATH, and is needed to load a module; JSON models need no Node")
        self._command = [node, str(tsx)] if tsx else [global_tsx or node]
        self._has_tsx = bool(tsx or global_tsx)
        # tsx looks for tsconfig.json, and so for path aliases, only in the working directory.
        config = _nearest(start, "tsconfig.json")
        self._environment = {**({"TSX_TSCONFIG_PATH": str(config)} if config else {}), **os.environ}

    def load(self) -> _Run:
        for _ in range(_ATTEMPTS):
            run = self._run(_placeholder)
            if (run.found is not None and not run.factory_error) or not self._try_another_way(run):
                break
        if run.found is None:
            raise InputError(self._failure(run))
        return run

    def placeholders_in_models(self, run: _Run) -> list[str]:
        """The variables whose placeholders left a trace in the models, whole or in any other form."""
        text = run.models_text
        if whole := [name for name in self.placeholders if _placeholder(name).lower() in text.lower()]:
            return whole
        if self.placeholders and self._run(_other_placeholder).models_text != text:
            return self.placeholders
        return []

    def _try_another_way(self, run: _Run) -> bool:
        said = run.error or run.factory_error or ""
        # The file that used a value too early is evaluated last if the cycle is entered there.
        entries = [file for file in run.stack if file not in (run.module, *self._first) and file.is_file()]
        if _CYCLE.search(said) and entries:
            self._first.insert(0, entries[0])
            return True
        names = _needed_variables(f"{said} {run.log}", run.unset, run.unset_anywhere)
        new = [name for name in names if name not in self.placeholders and name not in self._environment]
        self.placeholders += new
        return bool(new)

    def _failure(self, run: _Run) -> str:
        module = self.given[run.module]
        tried = f"; placeholders for {listed(self.placeholders)} did not help" if self.placeholders else ""
        if run.error is None:
            thrown = _THROWN.findall(run.log)
            said = thrown[-1][:400] if thrown else " ".join(run.log.split())[-400:]
            return f"{module} ended Node with status {run.status} while loading{f': {said}' if said else ''}{tried}"
        message = f"{module} failed to load: {' '.join(run.error.split())}"
        if run.stack and run.stack[0] != run.module:
            message += f" (in {os.path.relpath(run.stack[0])})"
        if "before initialization" in run.error:
            message += "; if that is an import cycle, give first the module by which the application enters it"
        if not self._has_tsx and module.suffix in _TYPESCRIPT:
            message += "; to load TypeScript, run `npm install --save-dev tsx`"
        return message + tried

    def _run(self, placeholder: Callable[[str], str]) -> _Run:
        modules = list(self.given)
        placeholders = {name: _variable_value(name, placeholder(name)) for name in self.placeholders}
        asked = {"library": self._library, "modules": modules, "first": self._first, "offline": bool(placeholders)}
        with tempfile.TemporaryDirectory() as folder:
            request, output, log = Path(folder, "request.json"), Path(folder, "models.json"), Path(folder, "log")
            request.write_text(json.dumps(asked, default=str), encoding="utf-8")
            arguments = [*self._command, str(Path(__file__).with_name("extract.mjs")), str(request), str(output)]
            environment = {**self._environment, **placeholders}
            # A file, since a pipe would stay open for as long as any process that the module starts.
            with log.open("wb") as sink:
                process = subprocess.Popen(
                    arguments, stdin=subprocess.DEVNULL, stdout=sink, stderr=sink, env=environment
                )
            try:
                status = process.wait(_SECONDS)
            except subprocess.TimeoutExpired:
                named = ", ".join(map(str, self.given.values()))
                raise InputError(f"{named} did not finish loading in {_SECONDS} seconds") from None
            finally:
                process.terminate()
            result = json.loads(output.read_bytes()) if output.exists() else {"module": modules[0]}
            return _Run(**result, status=status, log=log.read_text(encoding="utf-8", errors="replace"))


def _nearest(module: Path, name: str) -> Path | None:
    return next((folder / name for folder in module.parents if (folder / name).is_file()), None)


def _needed_variables(said: str, unset: Sequence[str], unset_anywhere: Sequence[str]) -> list[str]:
    """The variables that a failure names, or else the last that the project's own code found unset.

    No other gets a placeholder: it might have a default, or switch something on.
    """
    for pattern, names in _SST_ERRORS.items():
        if match := re.search(pattern, said):
            return [match.expand(name) for name in names]
    return sorted(set(re.findall(r"\w+", said)) & {name for name in unset_anywhere if name.isupper()}) or [*unset[-1:]]


def _placeholder(name: str) -> str:
    """Stands in for an environment variable or SST binding that a module needs in order to load."""
    return f"unset-{name}"


def _other_placeholder(name: str) -> str:
    """Differs from `_placeholder` however it is cut, folded or parsed."""
    return "7"


def _variable_value(name: str, text: str) -> str:
    return json.dumps(dict.fromkeys(_SST_PROPERTIES, text)) if name.startswith(_SST_RESOURCE) else text
