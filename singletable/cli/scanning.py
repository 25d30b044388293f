"""Options and the progress bar of the commands that scan a live table."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

import typer

from singletable.live.audit import Progress
from singletable.live.table import LiveTable

MOST_THREADS = 256


def _finite(rate: float | None) -> float | None:
    if rate is not None and not 0.01 <= rate <= 1e9:
        raise typer.BadParameter("it must be from 0.01 to 1000000000 items a second")
    return rate


LiveTableOption = Annotated[
    str, typer.Option("--table", metavar="NAME", help="The live table's name or ARN.", show_default=False)
]
RateOption = Annotated[
    float | None,
    typer.Option("--rate", metavar="N", callback=_finite, help="Read, and so write, at most N items a second."),
]
SegmentsOption = Annotated[
    int, typer.Option("--segments", min=1, max=MOST_THREADS, help="How many parts of the table are read at once.")
]


@contextmanager
def scanning(table: LiveTable) -> Iterator[Progress]:
    """For the length of a Scan: collects garbage, and shows a progress bar if standard error is a terminal."""
    gc.enable()
    if not sys.stderr.isatty():
        yield lambda _: None
        return
    from rich import progress

    from singletable.cli.console import console_on

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TextColumn("{task.completed:,} read{task.fields[written]}"),
        progress.TimeRemainingColumn(),
    )
    with progress.Progress(*columns, console=console_on(sys.stderr), transient=True) as bar:
        task = bar.add_task(table.own_name, total=table.approximate_items or None, written="")
        yield lambda tally: bar.update(
            task,
            completed=tally.totals["read"],
            written=f", {tally.totals['written']:,} repaired" if tally.totals["written"] else "",
        )
