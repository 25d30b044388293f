"""Runs the command line in this process, which is far quicker than a subprocess."""

import contextlib
import io
import json
from typing import NamedTuple

from singletable.cli.app import run


class Result(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def rules(self):
        """The rule of each finding, after `--format json`."""
        return [finding["rule"] for finding in self.json["findings"]]

    @property
    def words(self):
        """Both streams on one line, for phrases that may have been wrapped."""
        return " ".join(f"{self.out} {self.err}".split())


def singletable(*arguments, encoding="utf-8"):
    out, err = (io.TextIOWrapper(io.BytesIO(), encoding=encoding, write_through=True) for _ in range(2))
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        status = run([str(argument) for argument in arguments])
    return Result(status, *(stream.buffer.getvalue().decode("utf-8") for stream in (out, err)))
