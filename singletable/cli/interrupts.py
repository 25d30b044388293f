"""Ends the process without a traceback after Ctrl-C, or where nobody reads its output any more."""

import atexit
import os
import signal
import sys
from collections.abc import Callable
from types import FrameType
from typing import NoReturn

INTERRUPTED = 130


def exit_quietly(command: Callable[[], int]) -> NoReturn:
    """Runs a command and exits with its status. The first Ctrl-C lets it tidy up, and the second does not wait."""
    interrupted = False

    def interrupt(_signal: int, frame: FrameType | None) -> None:
        nonlocal interrupted
        # An extension module that is interrupted while it loads may print the error itself.
        if interrupted or _is_importing(frame):
            _stop()
        interrupted = True
        # Python prints and then drops what is raised in a finalizer, and the command would go on.
        sys.unraisablehook = _stop
        raise KeyboardInterrupt

    # A shell starts a background job with the signal ignored, and so it stays.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, interrupt)
        # Python removes its handlers some time before the process ends.
        atexit.register(signal.signal, signal.SIGINT, signal.SIG_IGN)
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, "w", encoding="utf-8"))  # noqa: SIM115
    try:
        status = command()
    except BrokenPipeError:
        status = 2
    finally:
        _flush()
        # Whatever a library has made of the KeyboardInterrupt: another exception, another status, or nothing.
        if interrupted:
            _stop()
        interrupted = True
    sys.exit(status)


def _stop(*_: object) -> NoReturn:
    """Waits for no thread. Files are replaced in one step, and a backfill's checkpoint is always up to date."""
    os._exit(INTERRUPTED)


def _is_importing(frame: FrameType | None) -> bool:
    while frame and frame.f_code.co_filename != "<frozen importlib._bootstrap>":
        frame = frame.f_back
    return frame is not None


def _flush() -> None:
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            # Python would flush the rest at exit, and complain.
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
