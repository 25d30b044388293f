"""The command line. A command is one module in `commands/`, whose `run` returns an `Outcome`."""

import gc
import sys


def main() -> None:
    # Importing and planning make many objects and almost no garbage, so collecting often is wasted time.
    gc.set_threshold(200_000)
    from singletable.cli.app import run

    status = run(sys.argv[1:])
    gc.freeze()
    sys.exit(status)
