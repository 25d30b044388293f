"""YAML as CloudFormation reads it: `!Ref x` is `{"Ref": "x"}`, and scalars stay the text that was typed."""

from collections import Counter
from functools import partial
from typing import Any

from yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from singletable.base.errors import InputError
from singletable.documents import document as documents
from singletable.documents import limits
from singletable.documents.nodes import PLAIN, entries, is_merge
from singletable.tables.reading.document import Document, DocumentPath, Span, written_twice


def yaml_document(text: str, file: str) -> Document:
    if len(text) > limits.FILE_BYTES:
        raise InputError(f"{file} is larger than the limit of {limits.FILE_BYTES >> 20} MB for YAML")
    root = documents.Document(text, file).root
    return Document(_data(root), file, partial(_span_of, root)) if root else Document(None, file)


def _data(node: Node) -> Any:
    function, value = _function(node), _untagged(node)
    return {function: value} if function else value


def _untagged(node: Node) -> Any:
    if isinstance(node, SequenceNode):
        return [_data(entry) for entry in node.value]
    if isinstance(node, MappingNode):
        counts = Counter(key.value for key, _ in node.value if isinstance(key, ScalarNode) and not is_merge(key))
        return {
            name: written_twice(name) if counts[name] > 1 else _data(value)
            for name, (_, value) in entries(node).items()
        }
    if node.tag == PLAIN and node.value in ("", "~", "null", "Null", "NULL"):
        return None
    return node.value.lower() if node.tag == PLAIN and node.value in ("True", "TRUE", "False", "FALSE") else node.value


def _function(node: Node) -> str | None:
    if not node.tag.startswith("!") or node.tag == "!":
        return None
    name: str = node.tag[1:]
    return name if name in ("Ref", "Condition") else f"Fn::{name}"


def _span_of(node: Node, path: DocumentPath) -> Span:
    marked = node
    for key in path:
        if key == _function(node):
            marked = node
        elif isinstance(node, MappingNode) and isinstance(key, str) and key in (members := entries(node)):
            marked, node = members[key]
        elif isinstance(node, SequenceNode) and isinstance(key, int) and key < len(node.value):
            marked = node = node.value[key]
        else:
            break
    start, end = marked.start_mark, marked.end_mark
    assert start and end
    return start.line + 1, start.column + 1, end.column - start.column if end.line == start.line else 1
