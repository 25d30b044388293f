"""Options of the commands that scan or repair a live table."""

from pathlib import Path
from typing import Annotated, NamedTuple

import typer

from singletable.base.aws import Connection
from singletable.cli.options import OptionGroup
from singletable.live.backfill import WORKERS
from singletable.live.table import LiveTable

_MOST_THREADS = 256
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
    int, typer.Option(metavar="N", min=1, max=_MOST_THREADS, help="How many parts of the table are read at once.")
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


class BackfillSettings(NamedTuple):
    """The options that say how fast a backfill goes, and where it keeps its progress."""

    rate: RateOption = None
    segments: Annotated[
        int | None,
        typer.Option(
            metavar="N", min=1, max=_MOST_THREADS, help="Parts of the table to read at once: the checkpoint's, or 8."
        ),
    ] = None
    workers: Annotated[
        int, typer.Option(metavar="N", min=1, max=_MOST_THREADS, help="Writes to have under way at once.")
    ] = WORKERS
    checkpoint: Annotated[
        Path | None, typer.Option(metavar="PATH", help="Where to keep the progress, if not beside the lock.")
    ] = None

    def connect(self, table: str, connection: Connection) -> LiveTable:
        return LiveTable(table, connection, rate=self.rate, connections=self.workers + (self.segments or _MOST_THREADS))


BackfillOptions = Annotated[BackfillSettings, OptionGroup(BackfillSettings)]
