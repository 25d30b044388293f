"""A source file as plain data, with the line of any path in it."""

import json
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from singletable.base.errors import InputError
from singletable.base.findings import Location
from singletable.documents.document import collector_paused, read_text

DocumentPath = tuple[str | int, ...]
Span = tuple[int, int, int]
"""Line, column and length."""

# A state file describes a whole estate. CloudFormation takes templates of up to 1 MB.
MAX_BYTES = 256 * 2**20
_PUNCTUATION = re.compile(r"[\s,:]*")


class Unknown(NamedTuple):
    """Stands in a document for a value that cannot be told."""

    reason: str
    help: str | None = None


class Document(NamedTuple):
    """`span_of` finds a path, or its nearest ancestor that is written out."""

    data: Any
    file: str | None = None
    span_of: Callable[[DocumentPath], Span | None] = lambda path: None

    def locate(self, path: DocumentPath) -> Location:
        line, column, length = self.span_of(path) or (None, None, None)
        return Location(self.file, line, ".".join(map(str, path)), column, length)


def written_twice(key: str) -> Unknown:
    return Unknown(f"{key} is written twice", "remove one of them")


def read_document(path: Path) -> Document:
    if "\0" in str(path):
        raise InputError(f"{str(path)!a} cannot be a file's name")
    return parse_document(read_text(path, MAX_BYTES), str(path))


def parse_document(text: str, file: str) -> Document:
    if file.endswith(".json") or (text.lstrip().startswith(("{", "[")) and not file.endswith((".yaml", ".yml"))):
        return _json_document(text, file)
    from singletable.tables.reading.yaml_document import yaml_document

    return yaml_document(text, file)


def _json_document(text: str, file: str) -> Document:
    """States are large, so the C parser reads them, and a line is looked for only when it is asked for."""
    try:
        # Numbers stay text, as in YAML: all that is read of them is their spelling.
        with collector_paused():
            data = json.loads(text, object_pairs_hook=_mapping, parse_int=str, parse_float=str)
    except json.JSONDecodeError as error:
        raise InputError(f"{file}:{error.lineno}: this is not valid JSON: {error.msg}") from None
    except RecursionError:
        raise InputError(f"{file} is nested too deeply") from None
    return Document(data, file, _JsonSpans(text).span_of)


class _JsonSpans:
    """Finds paths in valid JSON."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._line_starts = [0, *(found.end() for found in re.finditer("\n", text))]
        self._members = cache(self._scan)

    def span_of(self, path: DocumentPath) -> Span:
        start = value = _skip(self._text, 0)
        end = start + 1
        for key in path:
            if self._text[value] not in "[{" or key not in self._members(value):
                break
            start, end, value = self._members(value)[key]
        line = bisect_right(self._line_starts, start)
        return line, start - self._line_starts[line - 1] + 1, end - start

    def _scan(self, start: int) -> dict[str | int, tuple[int, int, int]]:
        """For each member of a container: where its key starts and ends, and where its value starts."""
        text, decode = self._text, json.JSONDecoder(object_hook=len, parse_int=str).raw_decode
        found: dict[str | int, tuple[int, int, int]] = {}
        position = _skip(text, start + 1)
        while text[position] not in "]}":
            token, end = decode(text, position)
            if text[start] == "{":
                found[token] = (position, end, _skip(text, end))
                _, end = decode(text, _skip(text, end))
            else:
                found[len(found)] = (position, position + 1, position)
            position = _skip(text, end)
        return found


def _skip(text: str, position: int) -> int:
    match = _PUNCTUATION.match(text, position)
    return match.end() if match else position


def _mapping(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        counts = Counter(key for key, _ in pairs)
        mapping.update({key: written_twice(key) for key, count in counts.items() if count > 1})
    return mapping
