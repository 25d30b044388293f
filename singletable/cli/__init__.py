"""The command line. A command is one module in `commands/`, whose `run` returns an `Outcome`."""

import os
import sys


def main() -> None:
    # Nothing that takes time to import stands above, where Ctrl-C could not be caught.
    try:
        from singletable.cli.interrupts import exit_quietly

        exit_quietly(_run)
    except KeyboardInterrupt:
        os._exit(130)


def _run() -> int:
    import gc

    # Importing and planning make many objects and almost no garbage. A Scan turns the collector on again.
    gc.disable()
    # Looking for pydantic's plugins reads the metadata of every installed package.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    from singletable.cli.app import run

    status = run(sys.argv[1:])
    gc.freeze()
    return status
