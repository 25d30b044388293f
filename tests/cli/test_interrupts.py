"""The process sends Ctrl-C to itself, so that it arrives at a known moment."""

import os
import subprocess
import sys
import textwrap

import pytest

PROGRAM = """
import os, signal, sys, threading, time
# A shell's background job ignores the signal, and its children inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
def ctrl_c():
    signal.raise_signal(signal.SIGINT)
{}
from singletable.cli import main
main()
"""
AT_IMPORT = "sys.addaudithook(lambda event, details: event == 'import' and details[0] == {!r} and ctrl_c())"
COMMAND = "import singletable.cli.app\ndef run(_):\n{}\nsingletable.cli.app.run = run"


def command(body):
    return COMMAND.format(textwrap.indent(body, "    "))


MOMENTS = {
    "before the handler is there": AT_IMPORT.format("singletable.cli.interrupts"),
    "while the command line loads": AT_IMPORT.format("typer"),
    "while a command loads": AT_IMPORT.format("singletable.project"),
    "outside a command": command("ctrl_c()"),
    "turned into another error": command("try: ctrl_c()\nfinally: raise RuntimeError"),
    "swallowed": command("try: ctrl_c()\nexcept BaseException: return 0"),
    "in a finalizer": command("class Thing:\n  def __del__(self): ctrl_c()\nThing()\ntime.sleep(600)"),
    "with a thread that hangs": command("threading.Thread(target=time.sleep, args=[600]).start()\nctrl_c()"),
    "twice": command("try: ctrl_c()\nfinally:\n  try: ctrl_c()\n  finally: time.sleep(600)"),
}


@pytest.mark.parametrize("moment", MOMENTS)
def test_ctrl_c_exits_with_130_and_no_traceback(moment):
    program = PROGRAM.format(MOMENTS[moment])
    done = subprocess.run([sys.executable, "-c", program, "check", "--help"], capture_output=True, timeout=60)
    assert (done.returncode, done.stderr) == (130, b"")


@pytest.mark.parametrize(("arguments", "status"), [(["--version"], 1), (["explain", "stale-key"], 0), (["chek"], 2)])
def test_nobody_reads_either_stream(arguments, status):
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run([sys.executable, "-m", "singletable", *arguments], stdout=writing, stderr=writing)
    os.close(writing)
    assert done.returncode == status


def test_standard_output_is_closed():
    line = ["sh", "-c", '"$0" -m singletable explain stale-key >&-', sys.executable]
    done = subprocess.run(line, capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
