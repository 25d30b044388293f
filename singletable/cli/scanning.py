"""What a command shows on standard error while it scans a live table."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from time import monotonic

from singletable.base.wording import counted
from singletable.live.table import LiveTable
from singletable.live.tally import Progress, Tally
from singletable.output.terminal import visible

_LOG_SECONDS = 60


def say(line: str) -> None:
    print(visible(line), file=sys.stderr, flush=True)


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
            say(_so_far(table, tally))

    return log


def _so_far(table: LiveTable, tally: Tally) -> str:
    repairs = f", {counted(tally.totals['written'], 'repair')}" if tally.totals["written"] else ""
    return f"{table.own_name}: {tally.totals['read']:,} read{repairs}"
