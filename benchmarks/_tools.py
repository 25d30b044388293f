"""What benchmarks share: timing on a busy machine, and environments for what the project does not depend on."""

import shutil
import subprocess
import sys
import time
import timeit
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).parents[1]
TOOLS = ROOT / ".tools"
ROUNDS = 15


def least(*measures: Callable[[], float], rounds: int = ROUNDS) -> list[float]:
    """Taken in turns, so that a busy machine slows all alike."""
    taken = [[measure() for measure in measures] for _ in range(rounds)]
    return [min(column) for column in zip(*taken, strict=True)]


def seconds_per_call(call: Callable[[], object], calls: int = 500) -> float:
    return timeit.timeit(call, number=calls, timer=time.process_time) / calls


def cold_seconds(statement: str) -> float:
    """CPU seconds in a new interpreter, after its own start."""
    program = f"import time; start = time.process_time(); {statement}; print(time.process_time() - start)"
    return float(subprocess.run([sys.executable, "-c", program], cwd=ROOT, capture_output=True, check=True).stdout)


def environment(name: str, *requirements: str) -> Path:
    """The interpreter of an environment that has just these."""
    uv, folder = shutil.which("uv") or TOOLS / "bin" / "uv", TOOLS / name
    subprocess.run([uv, "venv", "--quiet", "--allow-existing", "--python", sys.executable, folder], check=True)
    subprocess.run([uv, "pip", "install", "--quiet", "--python", folder, *requirements], check=True)
    return folder / "bin" / "python"
