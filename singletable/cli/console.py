"""Lays text out with rich. Import it inside the function that needs it: rich is slow to load."""

import sys
from collections.abc import Sequence
from typing import TextIO

from rich import box
from rich.cells import cell_len
from rich.console import Console, RenderableType
from rich.segment import Segment, Segments
from rich.style import Style
from rich.table import Table
from rich.text import Text

from singletable.output.terminal import visible

Line = list[Segment]

_BORDER = 3
"""The cells that a column takes besides its text."""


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


def line(text: str, style: str = "") -> Line:
    """Control characters are shown as escapes."""
    return [Segment(visible(text), Style.parse(style) if style else None)] if text else []


def width_of(segments: Line) -> int:
    return cell_len("".join([segment.text for segment in segments]))


class Listing:
    """Output that may be long, built line by line within the terminal's width.

    rich lays out each part by itself, which takes seconds for thousands, so it only wraps the lines that do not fit.
    """

    def __init__(self) -> None:
        self._console = console_on(sys.stdout)
        self.width = self._console.width
        self._segments: list[Segment] = []

    def add(self, segments: Line, indent: int = 0) -> None:
        for part in self._wrapped(segments, self.width - indent):
            self._segments += [Segment(" " * indent), *part, Segment.line()]

    def fits(self, widths: Sequence[int]) -> bool:
        """Whether a table with such columns does."""
        return sum(widths) + _BORDER * len(widths) < self.width

    def add_table(self, headings: Sequence[str], rows: Sequence[Sequence[Sequence[Line]]], *, ruled: bool) -> None:
        """A cell is its lines. Only the last column is narrowed to fit."""
        rows = [[[line(heading, "bold")] for heading in headings], *rows]
        widths = [max(width_of(one) for row in rows for one in row[at]) for at in range(len(headings))]
        widths[-1] = max(1, min(widths[-1], self.width - 1 - sum(widths[:-1]) - _BORDER * len(widths)))
        frame, padded = box.ROUNDED.substitute(self._console.options), [width + 2 for width in widths]
        edge = line(frame.mid_left, "dim")
        self.add(line(frame.get_top(padded), "dim"))
        for number, row in enumerate(rows):
            if number == 1 or (number and ruled):
                self.add(line(frame.get_row(padded, "row" if number > 1 else "head"), "dim"))
            cells = [
                [part for one in cell for part in self._wrapped(one, width)]
                for cell, width in zip(row, widths, strict=True)
            ]
            for at in range(max(map(len, cells))):
                for cell, width in zip(cells, widths, strict=True):
                    part = cell[at] if at < len(cell) else []
                    self._segments += [*edge, Segment(" "), *part, Segment(" " * (width + 1 - width_of(part)))]
                self._segments += [*edge, Segment.line()]
        self.add(line(frame.get_bottom(padded), "dim"))

    def text(self) -> str:
        return rendered(Segments(self._segments))

    def _wrapped(self, segments: Line, width: int) -> list[Line]:
        if width_of(segments) <= width:
            return [segments]
        text = Text.assemble(*((segment.text, segment.style or "") for segment in segments))
        return [list(part.render(self._console)) for part in text.wrap(self._console, max(1, width), overflow="fold")]
