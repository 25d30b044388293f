"""`python -m benchmarks [NAME ...]` runs the named benchmarks, or all of them."""

import argparse
import subprocess
import sys
from pathlib import Path


def benchmark_names() -> list[str]:
    # By their text, so that running one benchmark does not import what the others need.
    files = sorted(Path(__file__).parent.glob("[!_]*.py"))
    return [file.stem for file in files if "\ndef main(" in file.read_text(encoding="utf-8")]


def run() -> None:
    known = benchmark_names()
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks", description="Runs benchmarks and prints their figures."
    )
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(known)}; the default is all")
    names = parser.parse_args().names or known
    if unknown := [name for name in names if name not in known]:
        parser.error(f"there is no benchmark {unknown[0]}; choose from {', '.join(known)}")
    for name in names:
        print(f"\n== {name} ==", flush=True)
        # A process of its own: a child's peak memory counts its parent's, which earlier benchmarks would have raised.
        subprocess.run([sys.executable, "-c", f"from benchmarks.{name} import main; main()"], check=True)


if __name__ == "__main__":
    run()
