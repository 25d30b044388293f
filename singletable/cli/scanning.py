"""Options and the progress bar of the commands that scan a live table."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from time import monotonic
from typing import Annotated

import typer

from singletable.base.wording import counted
from singletable.live.table import LiveTable
from singletable.live.tally import Progress, Tally

MOST_THREADS = 256
_LOG_SECONDS = 60
_RETAINED_HOURS = 455 * 24


def _usable_rate(rate: float | None) -> float | None:
    if rate is not None and not 0.01 <= rate <= 1e9:
        raise typer.BadParameter("it must be from 0.01 to 1000000000 items a second")
    return rate


LiveTableOption = Annotated[
    str, typer.Option("--table", metavar="NAME", help="The live table's name or ARN.", show_default=False)
]
EnvironmentsOption = Annotated[
    list[str] | None,
    typer.Option("--table", metavar="NAME", help="A live table's name or ARN, once for each environment."),
]
RateOption = Annotated[
    float | None,
    typer.Option("--rate", metavar="N", callback=_usable_rate, help="Go through at most N items a second."),
]
RewriteOption = Annotated[
    list[str] | None,
    typer.Option(
        "--rewrite",
        metavar="ENTITY",
        help="Also overwrite and remove this entity's stored keys where the schema gives others. Repeatable.",
    ),
]
SegmentsOption = Annotated[
    int,
    typer.Option(
        "--segments", metavar="N", min=1, max=MOST_THREADS, help="How many parts of the table are read at once."
    ),
]
ResumedSegmentsOption = Annotated[
    int | None,
    typer.Option(
        metavar="N", min=1, max=MOST_THREADS, help="Parts of the table to read at once: the checkpoint's, or 8."
    ),
]
WorkersOption = Annotated[
    int, typer.Option(metavar="N", min=1, max=MOST_THREADS, help="Writes to have under way at once.")
]
CheckpointOption = Annotated[
    Path | None, typer.Option(metavar="PATH", help="Where to keep the progress, if not beside the lock.")
]
AssumeOneRegionOption = Annotated[
    bool, typer.Option("--assume-one-region", help="For a global table: only this Region takes writes meanwhile.")
]
AssumeMigratedOption = Annotated[
    list[str] | None, typer.Option(metavar="ENTITY", help="Go on whatever this entity's items are like. Repeatable.")
]
AssumeIdleOption = Annotated[
    list[str] | None, typer.Option(metavar="INDEX", help="Do not ask CloudWatch whether this GSI is read.")
]
IdleHoursOption = Annotated[
    int,
    typer.Option(metavar="N", min=1, max=_RETAINED_HOURS, help="How long a GSI must have gone unread before its drop."),
]


@contextmanager
def scanning(table: LiveTable) -> Iterator[Progress]:
    """For the length of a Scan: collects garbage, and shows progress on standard error."""
    gc.enable()
    if not sys.stderr.isatty():
        yield _log_lines(table)
        return
    from rich import progress

    from singletable.cli.console import console_on

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TimeRemainingColumn(),
    )
    with progress.Progress(*columns, console=console_on(sys.stderr), transient=True) as bar:
        task = bar.add_task(_so_far(table, Tally()), total=table.approximate_items or None)
        yield lambda tally: bar.update(task, completed=tally.totals["read"], description=_so_far(table, tally))


def _log_lines(table: LiveTable) -> Progress:
    """A line now and then, since a pipeline may end a job that stays silent."""
    due = monotonic() + _LOG_SECONDS

    def log(tally: Tally) -> None:
        nonlocal due
        if monotonic() >= due:
            due = monotonic() + _LOG_SECONDS
            print(_so_far(table, tally), file=sys.stderr)

    return log


def _so_far(table: LiveTable, tally: Tally) -> str:
    repairs = f", {counted(tally.totals['written'], 'repair')}" if tally.totals["written"] else ""
    return f"{table.own_name}: {tally.totals['read']:,} read{repairs}"
