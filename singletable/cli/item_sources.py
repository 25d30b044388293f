"""Where `init` and `audit` get a table's items."""

import pickle
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Annotated

import typer

from singletable.documents.item_files import Item

ItemsOption = Annotated[
    Path | None,
    typer.Option(
        "--items",
        metavar="PATH",
        help="The output of `aws dynamodb scan`, JSON Lines, or the folder of an export to S3.",
    ),
]


class Spool:
    """Items from a source that can be read only once, kept in a private temporary file to be read again."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._count = file, 0

    def extend(self, items: Iterable[Item]) -> None:
        for item in items:
            pickle.dump(item, self._file)
            self._count += 1

    def __iter__(self) -> Iterator[Item]:
        self._file.seek(0)
        return (pickle.load(self._file) for _ in range(self._count))


@contextmanager
def spool() -> Iterator[Spool]:
    with tempfile.TemporaryFile() as file:
        yield Spool(file)
