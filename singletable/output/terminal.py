"""Findings as a compiler prints them, with their source lines. It needs no rich, which keeps `check` quick."""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import TextIO

from singletable.base.findings import Finding, Location
from singletable.base.grouping import grouped
from singletable.base.wording import counted

_STYLES = {"error": "1;31", "warning": "1;33", "note": "1;36", "margin": "1;34", "strong": "1"}
# Controls, line separators, the marks that reorder text, and lone surrogates.
_UNSEEN = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
# What stands before a line's last column: a gap, and perhaps its number in a list.
_COLUMN = re.compile(r" {2,}(?:\d+\. )?")
_LONGEST_LINE = 160
_CONTEXT = 40

Paint = Callable[[str, str], str]


def visible(text: str, *, lines: bool = False) -> str:
    """Text that cannot steer a terminal. With `lines`, it keeps its line breaks."""
    return _UNSEEN.sub(lambda found: found[0] if lines and found[0] == "\n" else ascii(found[0])[1:-1], text)


def fitted(text: str, stream: TextIO) -> str:
    """Visible text, broken between words for a terminal. A pipe gets whole lines, and so does a command to copy."""
    text = visible(text, lines=True)
    if not stream.isatty():
        return text
    import shutil
    import textwrap

    width, lines = shutil.get_terminal_size().columns, []
    for line in text.split("\n"):
        if line.lstrip().startswith("singletable "):
            lines.append(line)
            continue
        hanging = " " * min(max((gap.end() for gap in _COLUMN.finditer(line)), default=0), width // 2)
        lines.append(
            textwrap.fill(line, width, subsequent_indent=hanging, break_long_words=False, break_on_hyphens=False)
        )
    return "\n".join(lines)


def wants_colour(stream: TextIO) -> bool:
    if os.environ.get("NO_COLOR"):
        return False
    return bool(os.environ.get("FORCE_COLOR")) or (stream.isatty() and os.environ.get("TERM") != "dumb")


def tally(findings: Iterable[Finding]) -> str:
    """As in "2 errors, 1 warning"."""
    counts = Counter[str](finding.severity for finding in findings)
    return ", ".join(counted(counts[level], level) for level in ("error", "warning", "note") if counts[level])


def findings_text(findings: Iterable[Finding], *, colour: bool = False) -> str:
    def paint(text: str, style: str) -> str:
        return f"\x1b[{_STYLES[style]}m{text}\x1b[0m" if colour else text

    source = cache(_source_lines)
    return "\n\n".join("\n".join(_finding_lines(finding, source, paint)) for finding in findings)


def _finding_lines(finding: Finding, source: Callable[[str], list[str]], paint: Paint) -> Iterable[str]:
    margin = " " * max([2, *(len(str(at.line)) for at in finding.locations if at.line)])
    heading = paint(f"{finding.severity}[{finding.rule}]", finding.severity)
    yield heading + paint(": " + visible(finding.message, lines=True).replace("\n", "\n  "), "strong")
    for file, places in grouped(dict.fromkeys(finding.locations), lambda at: at.file).items():
        lines = source(file) if file and any(at.line for at in places) else []
        quoted = [at for at in places if at.line and at.line <= len(lines)]
        if quoted:
            yield f"{margin}{paint('-->', 'margin')} {visible(str(quoted[0]))}"
            yield from _excerpt(finding, quoted, lines, margin, paint)
        yield from (f"{margin}{paint('-->', 'margin')} {_named(at)}" for at in places if at not in quoted)
    for name, text in (("example", finding.example), ("help", finding.help)):
        if text:
            hanging = "\n" + " " * len(f"{margin} = {name}: ")
            lead = f"{margin} {paint('=', 'margin')} {paint(name, 'strong')}: "
            yield lead + visible(text, lines=True).replace("\n", hanging)


def _named(at: Location) -> str:
    details = [at.path if at.file else None, at.label]
    return visible(" ".join([str(at), *(f"({detail})" for detail in details if detail)]))


def _excerpt(finding: Finding, places: Sequence[Location], lines: list[str], margin: str, paint: Paint) -> list[str]:
    bar = paint(f"{margin} |", "margin")
    rows, previous = [bar], None
    for at in sorted(places, key=lambda at: (at.line, at.column or 0)):
        before, marked, after = _split(lines[(at.line or 1) - 1], at)
        row = paint(f"{at.line:>{len(margin)}} |", "margin") + f" {before}{marked}{after}".rstrip()
        if row != previous:
            rows.append(row)
        previous = row
        mark, style = ("^", finding.severity) if at == finding.locations[0] else ("-", "margin")
        underline = f"{mark * max(1, _width(marked))} {visible(at.label or '')}".rstrip()
        rows.append(f"{bar} {' ' * _width(before)}{paint(underline, style)}")
    return [*rows, bar]


def _split(line: str, at: Location) -> tuple[str, str, str]:
    """The text before, in and after the place. A very long line, as in minified JSON, is cut around it."""
    start = at.column - 1 if at.column else len(line) - len(line.lstrip())
    end = start + at.length if at.length else len(line.rstrip())
    before, marked, after = line[:start], line[start:end], line[end:]
    if len(line) > _LONGEST_LINE:
        if len(before) > _CONTEXT:
            before = "..." + before[-_CONTEXT:]
        if len(marked) > _LONGEST_LINE:
            marked, after = marked[:_LONGEST_LINE], "..."
        elif len(after) > _CONTEXT:
            after = after[:_CONTEXT] + "..."
    before, marked, after = (visible(text.replace("\t", "    ")) for text in (before, marked, after))
    return before, marked, after


def _width(text: str) -> int:
    """In terminal cells."""
    if text.isascii():
        return len(text)
    spacing = (char for char in text if unicodedata.category(char) not in ("Mn", "Me", "Cf"))
    return sum(2 if unicodedata.east_asian_width(char) in ("W", "F") else 1 for char in spacing)


def _source_lines(file: str) -> list[str]:
    """Nothing where the file cannot be read a second time, as with a pipe."""
    from singletable.documents.document import read_text

    try:
        return read_text(Path(file)).split("\n") if Path(file).is_file() else []
    except (OSError, ValueError):
        return []
