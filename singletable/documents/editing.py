"""Edits a YAML or JSON schema in place, so that its comments, order and spelling stay as they are."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml
from yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from singletable.base.errors import InputError
from singletable.base.files import write_atomically
from singletable.documents.nodes import NULL, children_of

_LINE = 72
_ALIAS = "*"


class _WrittenComposer(yaml.SafeLoader):
    """PyYAML's composer for the text as it is written: an alias is a leaf, and a block spans only its entries."""

    def compose_node(self, parent: Node | None, index: Node | int | None) -> Node:
        event: Any = self.peek_event()  # type: ignore[no-untyped-call]
        if self.check_event(yaml.AliasEvent):
            self.get_event()  # type: ignore[no-untyped-call]
            return ScalarNode(_ALIAS, "", event.start_mark, event.end_mark)
        node = super().compose_node(parent, index)
        if isinstance(node, MappingNode | SequenceNode) and not node.flow_style:
            node.start_mark, node.end_mark = event.end_mark, children_of(node)[-1].end_mark
        return node


def _get(mapping: Node, key: str) -> Node | None:
    return next((value for name, value in mapping.value if name.value == key), None)


class SchemaText:
    """The text of a schema file, with the edits that are not saved yet."""

    def __init__(self, path: Path, text: str | None = None) -> None:
        """`text` is for a file that does not exist yet."""
        self.path = path
        if text is None:
            # Unlike `read_text`, this keeps the file's line endings, and a UTF-8 byte order mark.
            data = path.read_bytes()
            text = data.decode(json.detect_encoding(data).removesuffix("-sig"))
        self.text = self._saved = text
        self._newline = "\r\n" if "\r\n" in self.text else "\n"
        self._is_json = path.suffix.lower() == ".json"

    def append(self, key: str, items: Sequence[Any]) -> None:
        """Adds to the list under a top-level key."""
        node = _get(self._root(), key)
        if node is None or node.tag == NULL or (isinstance(node, SequenceNode) and not node.value):
            self.set((key,), list(items))
        elif not isinstance(node, SequenceNode):
            raise self._refusal(key)
        elif node.flow_style:
            self._extend_flow(node, [self._inline(item) for item in items])
        else:
            # A list that is not indented under its key starts after its first dash.
            start = node.start_mark
            self._extend_block(node, start.column - (self.text[start.index - 1] == "-"), block_yaml(list(items)))

    def set(self, path: Sequence[str], value: Any) -> None:
        """Gives the entry at `path` this value, and makes the mappings above it where they are missing."""
        parent, steps = self._root(), list(path)
        while len(steps) > 1 and isinstance(child := _get(parent, steps[0]), MappingNode) and child.value:
            parent, steps = child, steps[1:]
        old = _get(parent, steps[0])
        # An alias or a merge key could bring in entries that a new value would hide.
        if (old and old.tag == _ALIAS) or (old is None and _get(parent, "<<")):
            raise self._refusal(".".join(path))
        for step in reversed(steps[1:]):
            value = {step: value}
        if old is not None:
            self._replace(parent, old, value)
        elif parent.flow_style:
            self._extend_flow(parent, [f"{self._inline(steps[0])}: {self._spread(parent, value)}"])
        else:
            self._extend_block(parent, children_of(parent)[0].start_mark.column, block_yaml({steps[0]: value}))

    def save(self) -> bool:
        """Whether there was anything to write."""
        if self.text == self._saved:
            return False
        self._root()
        self.path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(self.path, self.text)
        return True

    def _replace(self, parent: MappingNode, old: Node, value: Any) -> None:
        key = next(name for name, entry in parent.value if entry is old)
        start = self.text.index(":", key.end_mark.index) + 1
        if parent.flow_style or _fits_a_line(value):
            self._splice(start, old.end_mark.index, " " + self._spread(parent, value))
            return
        self._extend_block(old, key.start_mark.column + 2, block_yaml(value))
        self._splice(start, old.end_mark.index, "")

    def _extend_flow(self, node: Node, entries: Sequence[str]) -> None:
        children, gap = children_of(node), " "
        if children:
            last = children[-2 if isinstance(node, MappingNode) else -1].start_mark
            if "\n" in self.text[node.start_mark.index : last.index]:
                gap = self._newline + " " * last.column
        at = children[-1].end_mark.index if children else node.end_mark.index - 1
        added = "".join(f",{gap}{entry}" for entry in entries)
        self._splice(at, at, added if children else added.removeprefix(", "))

    def _extend_block(self, node: Node, indent: int, lines: Sequence[str]) -> None:
        at = self.text.find("\n", node.end_mark.index - 1) + 1 or len(self.text)
        start = "" if self.text[:at].endswith("\n") else self._newline
        self._splice(at, at, start + "".join(" " * indent + line + self._newline for line in lines))

    def _splice(self, start: int, end: int, text: str) -> None:
        self.text = self.text[:start] + text + self.text[end:]

    def _inline(self, value: Any) -> str:
        return json.dumps(value, ensure_ascii=False) if self._is_json else inline_yaml(value)

    def _spread(self, parent: MappingNode, value: Any) -> str:
        """In JSON, a list gets a line for each item."""
        if not (self._is_json and isinstance(value, list) and parent.value):
            return self._inline(value)
        gap = self._newline + " " * children_of(parent)[0].start_mark.column
        return "[" + ",".join(f"{gap}  {self._inline(item)}" for item in value) + f"{gap}]"

    def _root(self) -> MappingNode:
        try:
            # JSON may be indented with tabs. Spaces keep every position.
            root = yaml.compose(self.text.replace("\t", " "), _WrittenComposer)
        except yaml.YAMLError as error:
            raise InputError(f"{self.path} cannot be edited: {' '.join(str(error).split())}") from None
        if not isinstance(root, MappingNode):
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
