"""Runs a project's own modules, with its own Node, to get the models that they export."""

import json
import os
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from singletable.errors import InputError
from singletable.importers.models import TITLES, Library

_TYPESCRIPT = (".ts", ".mts", ".cts", ".tsx")
_SECONDS = 120


def extract(library: Library, modules: Sequence[Path]) -> list[dict[str, Any]]:
    """ElectroDB's models or OneTable's schemas, each with its `table` where that is known."""
    paths = [module.resolve(strict=True) for module in modules]
    named = ", ".join(map(str, modules))
    tsx = _nearest(paths[0], "node_modules/tsx/dist/cli.mjs")
    node, global_tsx = _node(), shutil.which("tsx")
    result = _run([node, str(tsx)] if tsx else [global_tsx or node], library, paths, named)
    if "error" in result:
        needs_tsx = not (tsx or global_tsx) and any(path.suffix in _TYPESCRIPT for path in paths)
        hint = "; to load TypeScript, run `npm install --save-dev tsx`" if needs_tsx else ""
        raise InputError(f"{named} failed to load: {' '.join(result['error'].split())}{hint}")
    found: list[dict[str, Any]] = result["found"]
    if not found:
        wanted = "Entity or Service" if library == "electrodb" else "schema, Table or Model"
        raise InputError(f"{named} exports no {TITLES[library]} {wanted}")
    return found


def _run(command: list[str], library: Library, paths: Sequence[Path], named: str) -> dict[str, Any]:
    # tsx looks for tsconfig.json, and so for path aliases, only in the working directory.
    config = _nearest(paths[0], "tsconfig.json")
    environment = {**({"TSX_TSCONFIG_PATH": str(config)} if config else {}), **os.environ}
    with tempfile.TemporaryDirectory() as folder:
        output, log = Path(folder, "models.json"), Path(folder, "log")
        arguments = [*command, str(Path(__file__).with_name("extract.mjs")), library, str(output), *map(str, paths)]
        # A file, since a pipe would stay open for as long as any process that the module starts.
        with log.open("wb") as sink:
            process = subprocess.Popen(arguments, stdin=subprocess.DEVNULL, stdout=sink, stderr=sink, env=environment)
        try:
            status = process.wait(_SECONDS)
        except subprocess.TimeoutExpired:
            process.terminate()
            raise InputError(f"{named} did not finish loading in {_SECONDS} seconds") from None
        if not output.exists():
            said = " ".join(log.read_text(encoding="utf-8", errors="replace").split())[-400:]
            raise InputError(f"{named} ended Node with status {status} while loading{f': {said}' if said else ''}")
        result: dict[str, Any] = json.loads(output.read_text(encoding="utf-8"))
    return result


def _node() -> str:
    node = shutil.which("node")
    if node is None:
        raise InputError("`node` is not on PATH, and is needed to load a module; JSON models need no Node")
    return node


def _nearest(module: Path, name: str) -> Path | None:
    return next((folder / name for folder in module.parents if (folder / name).is_file()), None)
