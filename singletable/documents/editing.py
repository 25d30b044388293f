"""Edits a YAML or JSON schema in place, so that its comments, order and spelling stay as they are."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, cast

import yaml

from singletable.base.errors import InputError
from singletable.base.files import write_atomically

_LINE = 72


@dataclass(slots=True)
class _Node:
    """A mapping's `children` are its keys and values in turn. An alias is a leaf, so nothing is ever expanded."""

    kind: str
    start: int
    end: int
    column: int
    text: str = ""
    flow: bool = False
    children: list["_Node"] = field(default_factory=list)

    def get(self, key: str) -> "_Node | None":
        pairs = zip(self.children[::2], self.children[1::2], strict=True)
        return next((value for name, value in pairs if name.text == key), None)

    @property
    def is_null(self) -> bool:
        return self.kind == "plain" and self.text in ("", "~", "null")


def _decoded(data: bytes) -> str:
    """Unlike `read_text`, this keeps the file's line endings, and a UTF-8 byte order mark."""
    return data.decode(json.detect_encoding(data).removesuffix("-sig"))


class SchemaText:
    def __init__(self, path: Path, text: str | None = None) -> None:
        """`text` is for a file that does not exist yet."""
        self.path = path
        self.text = self._saved = _decoded(path.read_bytes()) if text is None else text
        self._newline = "\r\n" if "\r\n" in self.text else "\n"
        self._is_json = path.suffix.lower() == ".json"

    def append(self, key: str, items: Sequence[Any]) -> None:
        """Adds to the list under a top-level key."""
        node = self._root().get(key)
        if node is None or node.is_null or (node.kind == "list" and not node.children):
            self.set((key,), list(items))
        elif node.kind != "list":
            raise self._refusal(key)
        elif node.flow:
            self._extend_flow(node, [self._inline(item) for item in items])
        else:
            self._extend_block(node, node.column, block_yaml(list(items)))

    def set(self, path: Sequence[str], value: Any) -> None:
        """Gives the entry at `path` this value, and makes the mappings above it where they are missing."""
        parent, steps = self._root(), list(path)
        while len(steps) > 1 and (child := parent.get(steps[0])) and child.kind == "mapping" and child.children:
            parent, steps = child, steps[1:]
        old = parent.get(steps[0])
        # An alias or a merge key could bring in entries that a new value would hide.
        if (old and old.kind == "alias") or (old is None and parent.get("<<")):
            raise self._refusal(".".join(path))
        for step in reversed(steps[1:]):
            value = {step: value}
        if old is not None:
            self._replace(parent, old, value)
        elif parent.flow:
            self._extend_flow(parent, [f"{self._inline(steps[0])}: {self._spread(parent, value)}"])
        else:
            self._extend_block(parent, parent.children[0].column, block_yaml({steps[0]: value}))

    def save(self) -> bool:
        """Whether there was anything to write."""
        if self.text == self._saved:
            return False
        self._root()
        self.path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(self.path, self.text)
        return True

    def _replace(self, parent: _Node, old: _Node, value: Any) -> None:
        key = parent.children[parent.children.index(old) - 1]
        start = self.text.index(":", key.end) + 1
        if parent.flow or _fits_a_line(value):
            self._splice(start, old.end, " " + self._spread(parent, value))
            return
        self._extend_block(old, key.column + 2, block_yaml(value))
        self._splice(start, old.end, "")

    def _extend_flow(self, node: _Node, entries: Sequence[str]) -> None:
        last = node.children[-2 if node.kind == "mapping" else -1] if node.children else None
        own_lines = last is not None and "\n" in self.text[node.start : last.start]
        gap = self._newline + " " * last.column if last and own_lines else " "
        at = node.children[-1].end if node.children else node.end - 1
        added = "".join(f",{gap}{entry}" for entry in entries)
        self._splice(at, at, added if node.children else added.removeprefix(", "))

    def _extend_block(self, node: _Node, indent: int, lines: Sequence[str]) -> None:
        at = self.text.find("\n", node.end - 1) + 1 or len(self.text)
        start = "" if self.text[:at].endswith("\n") else self._newline
        self._splice(at, at, start + "".join(" " * indent + line + self._newline for line in lines))

    def _splice(self, start: int, end: int, text: str) -> None:
        self.text = self.text[:start] + text + self.text[end:]

    def _inline(self, value: Any) -> str:
        return json.dumps(value, ensure_ascii=False) if self._is_json else inline_yaml(value)

    def _spread(self, parent: _Node, value: Any) -> str:
        """In JSON, a list gets a line for each item."""
        if not (self._is_json and isinstance(value, list) and parent.children):
            return self._inline(value)
        gap = self._newline + " " * parent.children[0].column
        return "[" + ",".join(f"{gap}  {self._inline(item)}" for item in value) + f"{gap}]"

    def _root(self) -> _Node:
        try:
            # JSON may be indented with tabs. Spaces keep every position.
            root = _tree(self.text.replace("\t", " "))
        except yaml.YAMLError as error:
            raise InputError(f"{self.path} cannot be edited: {' '.join(str(error).split())}") from None
        if root is None or root.kind != "mapping":
            raise InputError(f"{self.path} is not a schema: it holds no mapping")
        return root

    def _refusal(self, entry: str) -> InputError:
        return InputError(f"{self.path}: cannot edit `{entry}`, which an alias or merge key may supply; write it out")


def inline_yaml(value: Any) -> str:
    """On one line, and safe inside braces."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{inline_yaml(key)}: {inline_yaml(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(inline_yaml, value)) + "]"
    plain = yaml.safe_dump([value], default_flow_style=True, allow_unicode=True, width=float("inf"))[1:-2]
    if isinstance(value, str) and (plain != value or not value.isprintable()):
        return yaml.safe_dump(value, default_style='"', allow_unicode=True, width=float("inf")).rstrip("\n")
    return plain


def block_yaml(value: dict[str, Any] | list[Any]) -> list[str]:
    """Lines for a list or a mapping."""
    if isinstance(value, list):
        return [f"- {inline_yaml(item)}" for item in value]
    lines = []
    for key, each in value.items():
        if _fits_a_line(each):
            lines.append(f"{inline_yaml(key)}: {inline_yaml(each)}")
        else:
            lines += [f"{inline_yaml(key)}:", *(f"  {line}" for line in block_yaml(each))]
    return lines


def _fits_a_line(value: Any) -> bool:
    if not isinstance(value, dict | list) or not value:
        return True
    inner = value.values() if isinstance(value, dict) else value
    return not any(isinstance(each, dict) for each in inner) and len(inline_yaml(value)) <= _LINE


def _tree(text: str) -> _Node | None:
    open_nodes = [_Node("list", 0, 0, 0)]
    for event in yaml.parse(text, yaml.SafeLoader):
        start, end = cast(yaml.Mark, event.start_mark), cast(yaml.Mark, event.end_mark)
        if isinstance(event, yaml.CollectionEndEvent):
            node = open_nodes.pop()
            node.end = end.index if node.flow else node.children[-1].end
        elif isinstance(event, yaml.CollectionStartEvent):
            kind = "mapping" if isinstance(event, yaml.MappingStartEvent) else "list"
            node = _Node(kind, start.index, end.index, end.column, flow=bool(event.flow_style))
            # A list that is not indented under its key starts with its first dash.
            node.column -= text[end.index - 1 : end.index] == "-"
            open_nodes[-1].children.append(node)
            open_nodes.append(node)
        elif isinstance(event, yaml.ScalarEvent):
            kind = "quoted" if event.style else "plain"
            open_nodes[-1].children.append(_Node(kind, start.index, end.index, start.column, event.value))
        elif isinstance(event, yaml.AliasEvent):
            open_nodes[-1].children.append(_Node("alias", start.index, end.index, start.column))
    return next(iter(open_nodes[0].children), None)
