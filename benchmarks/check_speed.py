"""A whole `singletable check` process against a whole `python app.py` that synthesizes the same table by hand,
and the commands that show a locked design against `check`."""

import compileall
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import singletable
from benchmarks.schemas import FAMILIES, Family, as_yaml, realistic_schema

TARGETS = {10: 0.10, 100: 0.15, 1000: 0.65}
"""By number of entities: the most that a check may take, as a multiple of the baseline."""

VIEWS = {
    "plan": ["plan"],
    "diff": ["diff"],
    "HTML report": ["report", "-o", "report.html"],
    "Markdown report": ["report", "-o", "report.md"],
}
MOST_CHECKS = 2
"""The most that each of VIEWS may take with a lock, as a multiple of `check`."""

MOST_MEGABYTES = 500
MOST_GROWTH = 15
ROUNDS = 5

_CLI = str(Path(sys.executable).with_name("singletable"))
_OFFLINE = {
    "AWS_ENDPOINT_URL": "http://127.0.0.1:9",
    "AWS_ACCESS_KEY_ID": "benchmark",
    "AWS_SECRET_ACCESS_KEY": "benchmark",
    "AWS_DEFAULT_REGION": "us-east-1",
    "AWS_EC2_METADATA_DISABLED": "true",
    "CDK_DISABLE_CLI_TELEMETRY": "true",
    "CDK_DISABLE_VERSION_CHECK": "true",
    "JSII_SILENCE_WARNING_DEPRECATED_NODE_VERSION": "true",
}
_KEY_TYPES = {"S": "STRING", "N": "NUMBER", "B": "BINARY"}
_APP = """\
from aws_cdk import App, Stack, aws_dynamodb as db

app = App(outdir="cdk.out")
table = db.TableV2(Stack(app, "Stack"), "Table", {keys})
{indexes}
app.synth()
"""


class Run(NamedTuple):
    seconds: float
    megabytes: float


class Result(NamedTuple):
    """Each run has the median time and the greatest memory of its rounds."""

    indexes: int
    baseline: Run
    checks: dict[str, Run]
    views: dict[str, Run]


def main() -> None:
    compileall.compile_dir(Path(singletable.__file__).parent, quiet=1)
    print(f"Whole processes, the median of {ROUNDS} rounds. The ratio is check / baseline.\n")
    print("family    entities  GSIs  lock     baseline    check  ratio  target  peak MB")
    for family in FAMILIES:
        results = {}
        for entities in TARGETS:
            with tempfile.TemporaryDirectory() as folder:
                results[entities] = _measure(family, entities, Path(folder))
            _print_rows(family, entities, results[entities])
        _print_growth(results)
        _print_views(max(results), results[max(results)])


def _measure(family: Family, entities: int, folder: Path) -> Result:
    text = as_yaml(realistic_schema(entities, family))
    for name in ("without", "with"):
        (folder / f"{name}.yaml").write_text(text, encoding="utf-8")
    _run([_CLI, "lock", "with.yaml"], folder)
    _run([_CLI, "export", "create-table", "with.yaml"], folder)
    table = json.loads((folder / "output").read_text(encoding="utf-8"))
    (folder / "app.py").write_text(_app_by_hand(table), encoding="utf-8")
    commands = {
        "baseline": [sys.executable, "app.py"],
        "without": [_CLI, "check", "without.yaml"],
        "with": [_CLI, "check", "with.yaml"],
    }
    if entities == max(TARGETS):
        commands |= {name: [_CLI, *words, "with.yaml"] for name, words in VIEWS.items()}
    # The commands take turns, so that other load on the machine falls on all alike. The first round warms the caches.
    _, *rounds = [{name: _run(command, folder) for name, command in commands.items()} for _ in range(ROUNDS + 1)]
    runs = {name: _summary([round[name] for round in rounds]) for name in commands}
    views = {name: runs.pop(name) for name in VIEWS if name in runs}
    return Result(len(table["GlobalSecondaryIndexes"]), runs.pop("baseline"), runs, views)


def _run(command: list[str], folder: Path) -> Run:
    """Leaves what the command printed in the file `output`. A command that fails ends the benchmark."""
    with (folder / "output").open("wb") as output, (folder / "errors").open("wb") as errors:
        start = time.perf_counter()
        process = subprocess.Popen(command, cwd=folder, env=os.environ | _OFFLINE, stdout=output, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        printed = "".join((folder / name).read_text(encoding="utf-8") for name in ("output", "errors"))
        raise SystemExit(f"{' '.join(command)} failed:\n{printed[-2000:]}")
    return Run(seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))


def _summary(runs: list[Run]) -> Run:
    return Run(statistics.median(run.seconds for run in runs), max(run.megabytes for run in runs))


def _app_by_hand(table: dict[str, Any]) -> str:
    types = {field["AttributeName"]: _KEY_TYPES[field["AttributeType"]] for field in table["AttributeDefinitions"]}

    def attribute(key: dict[str, str]) -> str:
        return f"db.Attribute(name={key['AttributeName']!r}, type=db.AttributeType.{types[key['AttributeName']]})"

    def keys(owner: dict[str, Any]) -> str:
        return "partition_key={}, sort_key={}".format(*map(attribute, owner["KeySchema"]))

    indexes = [
        f"table.add_global_secondary_index(index_name={index['IndexName']!r}, {keys(index)}, "
        f"projection_type=db.ProjectionType.{index['Projection']['ProjectionType']}, "
        f"non_key_attributes={index['Projection'].get('NonKeyAttributes')!r})"
        for index in table["GlobalSecondaryIndexes"]
    ]
    return _APP.format(keys=keys(table), indexes="\n".join(indexes))


def _print_rows(family: Family, entities: int, result: Result) -> None:
    for lock, run in result.checks.items():
        ratio = run.seconds / result.baseline.seconds
        missed = "" if ratio <= TARGETS[entities] and run.megabytes < MOST_MEGABYTES else "  MISSED"
        print(
            f"{family:9} {entities:8,} {result.indexes:5}  {lock:8} {result.baseline.seconds:6.2f} s"
            f" {run.seconds:6.2f} s {ratio:6.3f} {TARGETS[entities]:7.2f} {run.megabytes:8.0f}{missed}",
            flush=True,
        )


def _print_views(entities: int, result: Result) -> None:
    ratios = {name: run.seconds / result.checks["with"].seconds for name, run in result.views.items()}
    figures = ", ".join(f"{name} {ratio:.2f}x" for name, ratio in ratios.items())
    missed = "" if max(ratios.values()) <= MOST_CHECKS else "  MISSED"
    print(f"  against check, with a lock on {entities:,} entities (at most {MOST_CHECKS}x): {figures}{missed}")


def _print_growth(results: dict[int, Result]) -> None:
    for (few, smaller), (many, larger) in pairwise(results.items()):
        growth = {lock: run.seconds / smaller.checks[lock].seconds for lock, run in larger.checks.items()}
        figures = ", ".join(f"{times:.1f}x {lock} a lock" for lock, times in growth.items())
        missed = "" if max(growth.values()) <= MOST_GROWTH else "  MISSED"
        print(f"  time from {few:,} to {many:,} entities (at most {MOST_GROWTH}x): {figures}{missed}")
