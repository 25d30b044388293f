"""Reads a YAML or JSON file into PyYAML's nodes, within limits, and finds where a path stands in it.

Scalars stay text. A tag that the file spells out is kept (`!Ref`); an untagged plain scalar has the tag `PLAIN`.
"""

import gc
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property, partial
from io import BytesIO, TextIOWrapper
from json import JSONDecodeError, detect_encoding
from pathlib import Path
from typing import Any

import yaml
from yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from singletable.base.errors import InputError
from singletable.base.files import read_limited
from singletable.base.findings import Location
from singletable.documents.json_nodes import compose_json, scan_json
from singletable.documents.nodes import FILE_BYTES, NodeError, entries, function_of
from singletable.documents.yaml_nodes import compose_yaml


class DocumentError(InputError):
    """The error for a file that is malformed or past a limit."""

    def __init__(self, reason: str, location: Location) -> None:
        super().__init__(f"{location}: {reason}")
        self.reason = reason
        self.location = location


def read_text(path: Path, most_bytes: int = FILE_BYTES) -> str:
    data = read_limited(path, most_bytes, str(path))
    try:
        # As `json.loads` reads bytes, which covers YAML's encodings too. Findings need the text, to quote its lines.
        return TextIOWrapper(BytesIO(data), detect_encoding(data)).read()
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8") from None


class Document:
    """A YAML or JSON file as a tree of nodes with positions.

    `root` is None for an empty file. It has no cycle and nests within the limit, so a walk over it may recurse.
    `lazy` is for large JSON that is known to be valid: only the nodes that `locate_key` passes through are built.
    """

    def __init__(self, text: str, file: str | None, *, json: bool = False, lazy: bool = False) -> None:
        self.text = text
        self.file = file
        self._lazy = lazy
        self._members: dict[Node, Mapping[Any, tuple[Node | None, Node]]] = {}
        compose = partial(scan_json, shallow=True) if lazy else compose_json if json else compose_yaml
        try:
            with collector_paused():
                self.root = compose(text)
        except JSONDecodeError as error:
            at = Location(file, error.lineno, "", error.colno, 1)
            raise DocumentError(f"this is not valid JSON: {_json_problem(error)}", at) from None
        except yaml.MarkedYAMLError as error:
            raise self._malformed_yaml(error) from None
        except yaml.reader.ReaderError as error:
            line = text.encode()[: error.position].count(b"\n") + 1
            raise DocumentError(f"this is not valid YAML: {error.reason}", Location(file, line, "")) from None
        except NodeError as error:
            raise DocumentError(error.reason, self._at(error.mark)) from None

    @cached_property
    def lines(self) -> list[str]:
        """As YAML counts them."""
        return re.split("[\n\x85\u2028\u2029]", self.text)

    def locate(self, path: Sequence[str | int], *, name: bool = False) -> Location:
        """Where the path stands, or its nearest ancestor. With `name`, its key is meant and not its value."""
        key, node, exact = self._find(path)
        dotted = ".".join(map(str, path))
        if node is None:
            return Location(self.file, 1, dotted)
        if key is not None and (name or not exact or not _is_short_value(node)):
            node = key
        return self.span(node, dotted)

    def locate_key(self, path: Sequence[str | int]) -> Location:
        """The key at the path or at its nearest ancestor. Unlike `locate`, it never splits the text into lines."""
        key, node, _ = self._find(path)
        dotted, marked = ".".join(map(str, path)), key or node
        if marked is None:
            return Location(self.file, None, dotted)
        start, end = marked.start_mark, marked.end_mark
        is_short = end.line == start.line and (key is not None or not self._lazy)
        return Location(
            self.file, start.line + 1, dotted, start.column + 1, end.column - start.column if is_short else 1
        )

    def _find(self, path: Sequence[str | int]) -> tuple[Node | None, Node | None, bool]:
        """The key and value at the path or at its nearest ancestor, and whether that is the path itself."""
        key, node = None, self.root
        for step in path:
            if node and step == function_of(node):
                key = None
            elif isinstance(node, MappingNode | SequenceNode) and step in (children := self._members_of(node)):
                key, node = children[step]
            else:
                # One name may stand for a list of one.
                return key, node, isinstance(node, ScalarNode)
        return key, node, True

    def span(self, node: Node, path: str) -> Location:
        start, end = node.start_mark, node.end_mark
        stop = end.column if end.line == start.line else len(self.lines[start.line])
        return Location(self.file, start.line + 1, path, start.column + 1, max(1, stop - start.column))

    def _members_of(self, node: Node) -> Mapping[Any, tuple[Node | None, Node]]:
        if node not in self._members:
            built = scan_json(self.text, node, shallow=True) if self._lazy and not node.value else node
            if isinstance(built, MappingNode):
                self._members[node] = entries(built)
            else:
                self._members[node] = {position: (None, item) for position, item in enumerate(built.value)}
        return self._members[node]

    def _malformed_yaml(self, error: yaml.MarkedYAMLError) -> DocumentError:
        at = self._at(error.problem_mark)
        line = at.line or 1
        if self.lines[line - 1].lstrip(" ").startswith("\t"):
            reason = "this line is indented with a tab; use spaces"
        elif pasted := next((near for near in (line, line - 1) if near and "\xa0" in self.lines[near - 1]), None):
            reason = f"{error.problem}; line {pasted} has a no-break space, which is no space to YAML"
        elif "escape character" in (error.problem or ""):
            reason = "between double quotes a backslash starts an escape, and this is none; use single quotes"
        elif error.context and error.context_mark and error.context_mark.line + 1 != line:
            reason = f"{error.context} that starts on line {error.context_mark.line + 1}, {error.problem}"
        else:
            reason = ", ".join(filter(None, (error.context, error.problem)))
        return DocumentError(f"this is not valid YAML: {reason}", at)

    def _at(self, mark: Any) -> Location:
        if mark is None:
            return Location(self.file, None, "")
        return Location(self.file, min(mark.line + 1, len(self.lines)), "", mark.column + 1, 1)


@contextmanager
def collector_paused() -> Iterator[None]:
    """A large file makes many objects and no garbage, and the collector would spend half of the time on them."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _json_problem(error: JSONDecodeError) -> str:
    found = error.doc[error.pos : error.pos + 1]
    if found == "/":
        return "it allows no comments"
    if found in ("]", "}") and error.doc[: error.pos].rstrip().endswith(","):
        return f"it allows no comma before {found}"
    return error.msg.removesuffix(" at")


def _is_short_value(node: Node) -> bool:
    if isinstance(node, ScalarNode):
        return bool(node.value or node.style)
    return isinstance(node, SequenceNode) and node.start_mark.line == node.end_mark.line
