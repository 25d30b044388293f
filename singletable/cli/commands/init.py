import gc
import pickle
import tempfile
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import IO, Annotated

import typer

from singletable.adoption.draft import require_new
from singletable.adoption.first_schema import first_schema
from singletable.base.errors import InputError
from singletable.cli.importing import described
from singletable.cli.options import FormatOption, OutputOption
from singletable.cli.outcome import Outcome
from singletable.cli.table_options import (
    ConnectionOptions,
    ItemsOption,
    ParameterOption,
    ResourceOption,
    SourceArgument,
    TableChoice,
    TableOption,
)
from singletable.documents.item_files import Item, ItemFiles
from singletable.live import scan
from singletable.live.table import LiveTable

_LIVE_SAMPLE = 10_000


def run(
    source: SourceArgument = None,
    *,
    output: OutputOption,
    items: ItemsOption = None,
    table: TableOption = None,
    sample: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Read only N items. For --table, the default is 10,000.")
    ] = None,
    resource: ResourceOption = None,
    parameter: ParameterOption = None,
    connection: ConnectionOptions,
    format: FormatOption = "text",
) -> Outcome:
    """Write a first schema from a table's definition and its items."""
    require_new(output)
    if sample and not (items or table):
        raise InputError("--sample needs items to read: give --items PATH or --table NAME")
    definition = TableChoice(source, table, resource, parameter, connection).observe().table
    gc.enable()
    is_sample = False
    with tempfile.TemporaryFile() as file:
        kept = _Spool(file)
        rows: Iterable[Item] = kept
        files = ItemFiles(items, definition) if items else None
        if files and items and not sample and (items.is_file() or items.is_dir()):
            rows = files
        elif files:
            stream = iter(files)
            kept.extend(islice(stream, sample))
            is_sample = next(stream, None) is not None
        elif table:
            live = LiveTable(table, connection)
            is_sample = not scan.sample(live, sample or _LIVE_SAMPLE, lambda _, page: kept.extend(page.items))
        result = first_schema(definition, rows)
    result.draft.write(output)
    outcome = described(result, output)
    lines = [f"Wrote {output}.", str(outcome.text)]
    if not result.draft.entities:
        lines[1] = "It has `table:` alone, as there were no items. Add the entities, or run again with --items PATH."
        return outcome._replace(text="\n".join(lines))
    if is_sample or (files and files.partial):
        lines.append("These items are a part of the table. `singletable audit` tests the schema on the rest.")
    success = f"Next: `singletable lock {output} {f'--adopt {source}' if source else f'--table {table}'}`."
    if outcome.findings:
        success = f"Next: `singletable check {output}`."
    return outcome._replace(text="\n".join(lines), success=success)


class _Spool:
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
