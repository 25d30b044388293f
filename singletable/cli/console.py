"""Lays text out with rich. Import it inside the function that needs it: rich is slow to load."""

import sys
from typing import TextIO

from rich import box
from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from singletable.output.terminal import visible


def console_on(stream: TextIO) -> Console:
    """Markup, emoji codes and highlighting are off, so that users' text stays text."""
    return Console(file=stream, markup=False, emoji=False, highlight=False)


def styled(text: str, style: str = "") -> Text:
    """Text that wraps, is never cut, and shows its control characters as escapes."""
    return Text(visible(text), style, overflow="fold")


def grid(*headings: str, numbers: int = 0) -> Table:
    """A table whose cells wrap rather than lose text. The last `numbers` columns are aligned right."""
    table = Table(box=box.ROUNDED, border_style="dim")
    for position, heading in enumerate(headings):
        is_number = position >= len(headings) - numbers
        table.add_column(styled(heading), overflow="fold", justify="right" if is_number else "left")
    return table


def rendered(*parts: RenderableType) -> str:
    """The parts one under another, as standard output should show them."""
    console = console_on(sys.stdout)
    with console.capture() as capture:
        for part in parts:
            console.print(part)
    return "\n".join(line.rstrip(" ") for line in capture.get().split("\n"))
