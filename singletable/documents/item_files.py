"""Reads a table's items from files: the output of a Scan, JSON Lines, or an export to S3."""

import gzip
import re
import zlib
from base64 import b64decode
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from decimal import Decimal
from io import TextIOWrapper
from json import detect_encoding
from pathlib import Path
from typing import Any

from singletable.base.errors import InputError
from singletable.base.wording import counted, listed
from singletable.documents.json_stream import JsonStream, TooLong
from singletable.model.table import Table

Item = dict[str, Any]

_WHOLE_PAGE_CHARS = 2**20
_PAGE_START = re.compile(r'\{\s*"Items"')
_SUFFIXES = (".json", ".jsonl", ".ndjson", ".gz")
_PYTHON_TYPES = {"S": str, "N": Decimal, "B": bytes}


class ItemFiles:
    """The items in a file or a folder, read anew by each iteration.

    After one, `partial` tells whether the files themselves say that the table has more.
    """

    def __init__(self, path: Path, table: Table) -> None:
        self._path, self._key_fields = path, table.key_fields
        self.partial = False

    def __iter__(self) -> Iterator[Item]:
        for file, expected in _data_files(self._path):
            found = 0
            with _opened(file) as stream:
                if file == self._path and not stream.peek():
                    raise InputError(f"{file} is empty; did the command that wrote it fail?")
                for place, record in self._records(stream):
                    found += 1
                    if (item := self._item(record, place)) is not None:
                        yield item
            if expected not in (None, found):
                raise InputError(f"{file} has {counted(found, 'item')}, but the export's manifest says {expected}")

    def _records(self, stream: JsonStream) -> Iterator[tuple[str, Any]]:
        while first := stream.peek():
            if first != "[":
                yield from self._page_or_record(stream)
                continue
            for _ in stream.entries("[", "]"):
                yield from self._page_or_record(stream)

    def _page_or_record(self, stream: JsonStream) -> Iterator[tuple[str, Any]]:
        place = stream.place()
        if stream.is_at(_PAGE_START):
            yield from self._members(stream, place)
            return
        try:
            record = stream.value(_WHOLE_PAGE_CHARS)
        except TooLong:
            yield from self._members(stream, place)
            return
        if self._is_page(record):
            self._end_page(record)
            yield from ((f"{place}, item {number}", each) for number, each in enumerate(record["Items"], 1))
        else:
            yield place, record

    def _members(self, stream: JsonStream, place: str) -> Iterator[tuple[str, Any]]:
        """An object, a member at a time. Its `Items` are a page's if they have the table key."""
        record: dict[str, Any] = {}
        for _ in stream.entries("{", "}"):
            name = str(stream.value())
            stream.expect(":")
            if name != "Items" or stream.peek() != "[" or self._has_key(record):
                record[name] = stream.value()
                continue
            record[name] = []
            for _ in stream.entries("[", "]"):
                at, each = stream.place(), stream.value()
                if not record[name] and (self._has_key(each) or _is_typed_item(each)):
                    yield at, each
                else:
                    record[name].append(each)
        if self._is_page(record):
            self._end_page(record)
            yield from ((place, each) for each in record["Items"])
        else:
            yield place, record

    def _has_key(self, record: Any) -> bool:
        return isinstance(record, dict) and self._key_fields[0].name in record

    def _is_page(self, record: Any) -> bool:
        return isinstance(record, dict) and isinstance(record.get("Items"), list) and not self._has_key(record)

    def _end_page(self, page: dict[str, Any]) -> None:
        is_filtered = page.get("Count", 0) != page.get("ScannedCount", page.get("Count", 0))
        self.partial = bool(page.get("LastEvaluatedKey") or page.get("NextToken") or is_filtered)

    def _item(self, record: Any, place: str) -> Item | None:
        """None for a deletion in an incremental export."""
        if isinstance(record, dict) and not self._has_key(record):
            if "Keys" in record:
                self.partial = True
                if "NewImage" not in record:
                    return None
            record = record.get("NewImage", record.get("Item", record))
        if not isinstance(record, dict):
            raise InputError(f"{place}: expected an item, which is a JSON object")
        if isinstance(record.get(self._key_fields[0].name), dict):
            record = from_typed_json(record, place)
        for name, type in self._key_fields:
            if not isinstance(record.get(name), _PYTHON_TYPES[type]):
                cause = f"is not of type {type}" if name in record else "is missing"
                raise InputError(f"{place}: the table key {name} {cause}. Is this a whole item of this table?")
            if record[name] in ("", b""):
                raise InputError(f"{place}: the table key {name} is empty, which DynamoDB does not allow")
        return dict(record)


def from_typed_json(item: dict[str, Any], place: str) -> Item:
    """Plain values for DynamoDB's own JSON, as in {"PK": {"S": "USER#1"}}.

    The client trusts what DynamoDB sends. A file may hold anything, so this checks each value.
    """
    plain = {}
    for name, value in item.items():
        try:
            plain[name] = _plain(value)
        except (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError):
            raise InputError(f'{place}: {name} is not a typed value, such as {{"S": "text"}} or {{"N": "1"}}') from None
    return plain


def _number(text: str) -> Decimal:
    if not (number := Decimal(text)).is_finite():
        raise ValueError(text)
    return number


_READERS: dict[str, tuple[type | tuple[type, ...], Callable[[Any], Any]]] = {
    "S": (str, str),
    "N": ((str, int, Decimal), _number),
    "B": (str, b64decode),
    "BOOL": (bool, bool),
    "NULL": (object, lambda _: None),
    "M": (dict, lambda members: {name: _plain(value) for name, value in members.items()}),
    "L": (list, lambda values: [_plain(value) for value in values]),
    "SS": (list, set),
    "NS": (list, lambda numbers: set(map(_number, numbers))),
    "BS": (list, lambda values: set(map(b64decode, values))),
}


def _plain(value: Any) -> Any:
    ((tag, content),) = value.items()
    expected, read = _READERS[tag]
    if not isinstance(content, expected):
        raise TypeError(tag)
    return read(content)


def _is_typed_item(record: Any) -> bool:
    values = record.values() if isinstance(record, dict) else ()
    return bool(values) and all(isinstance(each, dict) and each.keys() <= _READERS.keys() for each in values)


@contextmanager
def _opened(path: Path) -> Iterator[JsonStream]:
    with path.open("rb") as raw:
        data: Any = gzip.GzipFile(fileobj=raw) if path.suffix.lower() == ".gz" else raw
        try:
            with TextIOWrapper(data, detect_encoding(data.peek(4)[:4])) as text:
                yield JsonStream(text, str(path))
        except UnicodeDecodeError:
            raise InputError(f"{path} is not UTF-8 text; save it as UTF-8") from None
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise InputError(f"{path} is damaged, and cannot be unzipped: {error}") from None


def _data_files(path: Path) -> list[tuple[Path, int | None]]:
    """Each file, with the number of items that an export's manifest gives it."""
    if path.name in ("manifest-files.json", "manifest-summary.json"):
        path = path.parent
    if not path.is_dir():
        return [(path, None)]
    manifests = sorted(path.rglob("manifest-files.json"))
    if len(manifests) > 1:
        raise InputError(f"{path} holds several exports; name one of {listed([str(m.parent) for m in manifests])}")
    if manifests:
        files = list(_listed_in(manifests[0]))
    else:
        found = (file for file in sorted(path.rglob("[!.]*")) if file.suffix.lower() in _SUFFIXES and file.is_file())
        files = [(file, None) for file in found if file.name != "manifest-summary.json"]
        if not files:
            raise InputError(f"{path} holds no export, and no file that ends in {listed(_SUFFIXES)}")
    if any(file.name.endswith(".ion.gz") for file, _ in files):
        raise InputError(f"{path} is an export in Amazon Ion; export the table as DynamoDB JSON")
    return files


def _listed_in(manifest: Path) -> Iterator[tuple[Path, int | None]]:
    # Incremental exports share one folder of data, beside their own.
    folders = (manifest.parent / "data", manifest.resolve().parent.parent / "data")
    with _opened(manifest) as stream:
        while stream.peek():
            place, entry = stream.place(), stream.value()
            if not isinstance(entry, dict) or not isinstance(entry.get("dataFileS3Key"), str):
                raise InputError(f"{place}: expected an entry with a dataFileS3Key")
            name = entry["dataFileS3Key"].rpartition("/")[2]
            places = (folder / each for folder in folders for each in (name, name.removesuffix(".gz")))
            if (file := next(filter(Path.is_file, places), None)) is None:
                raise InputError(f"{place}: the export's file data/{name} is missing; download the whole export")
            yield file, entry.get("itemCount")
