"""Follows a docs page as a reader would.

A fenced block with `title="shop.yaml"` is a file; a later block with that title replaces it. In `console` and `sh`
blocks, lines that start with `singletable` are run, and may end in `> FILE`. A command must exit with 0 unless it ends
in a comment such as `# exits 1`. In a `console` block the lines under a command must be in its output, in order and
apart from spacing; `...` stands for any text. A block marked `skip` is not run. Other commands are run only by a
`reader`, which takes a command's words and returns its output.
"""

import contextlib
import re
import shlex
import textwrap
from pathlib import Path
from typing import NamedTuple

from tests.cli.running import Result, singletable

ROOT = Path(__file__).parents[2]
_FENCED = re.compile(r"^( *)(`{3,})([^\n`]*)\n(.*?)^\1\2$", re.MULTILINE | re.DOTALL)


class Block(NamedTuple):
    language: str
    title: str | None
    text: str
    skip: bool = False


def blocks_of(page):
    """`page` is a path from the project's root: "docs/cli.md"."""
    found = []
    for _, _, info, text in _FENCED.findall((ROOT / page).read_text(encoding="utf-8")):
        language, *words = shlex.split(info) or [""]
        title = next((word.removeprefix("title=") for word in words if word.startswith("title=")), None)
        found.append(Block(language, title, textwrap.dedent(text), "skip" in words))
    return found


def write_files(blocks, folder):
    for block in blocks:
        if block.title:
            path = Path(folder, block.title)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(block.text, encoding="utf-8")


def run_commands(blocks, folder, reader=None):
    """Returns each command that was run, with its result."""
    runnable = [block for block in blocks if block.language in ("console", "sh") and not (block.skip or block.title)]
    with contextlib.chdir(folder):
        return [
            (command, _run(command, shown, reader))
            for block in runnable
            for command, shown in _commands(block)
            if reader or command.startswith("singletable ")
        ]


def follow(page, folder, reader=None):
    """Writes the page's files and runs its commands, in the page's order."""
    results = []
    for block in blocks_of(page):
        write_files([block], folder)
        results += run_commands([block], folder, reader)
    return results


def _commands(block):
    commands = []
    for line in block.text.replace("\\\n", " ").splitlines():
        if block.language == "sh" or line.startswith("$ "):
            commands.append((line.removeprefix("$ ").strip(), []))
        elif commands:
            commands[-1][1].append(line)
    return commands


def _run(command, shown, reader):
    program, *arguments = shlex.split(command, comments=True)
    target = None
    if arguments[-2:-1] == [">"]:
        *arguments, _, target = arguments
    result = singletable(*arguments) if program == "singletable" else Result(0, reader([program, *arguments]), "")
    status = re.search(r"#.*\bexits (\d+)", command)
    assert result.status == (int(status[1]) if status else 0), f"{command}\n{result.out}{result.err}"
    if target:
        Path(target).write_text(result.out, encoding="utf-8")
    position, output = 0, result.words
    for piece in (" ".join(piece.split()) for line in shown for piece in line.split("...")):
        position = output.find(piece, position)
        assert position >= 0, f"{command} does not print {piece!r} there:\n{result.out}{result.err}"
        position += len(piece)
    return result
