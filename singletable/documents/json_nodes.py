"""JSON as PyYAML's nodes. libyaml cannot stand in: it refuses tabs, long keys and escaped surrogate pairs."""

import json
import re
from typing import Any, NamedTuple

from yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from singletable.documents import limits
from singletable.documents.nodes import NESTED_TOO_DEEP, NULL, PLAIN, TEXT, TOO_MANY_VALUES, UNTAGGED, NodeError

_TOKEN = re.compile(r'"[^"\\]*+(?:\\.[^"\\]*+)*+"|[\[\]{}\n]|[^\s\[\]{},:"]+')
_SURROGATE = re.compile("[\ud800-\udfff]")


class _Mark(NamedTuple):
    line: int
    column: int


def compose_json(text: str) -> Node:
    """Raises JSONDecodeError or NodeError."""
    try:
        # The standard parser judges the syntax, so the scan below may trust it.
        json.loads(text, parse_int=str, parse_float=str)
    except RecursionError:
        raise NodeError(NESTED_TOO_DEEP, None) from None
    open_nodes: list[Node] = [SequenceNode("", [])]
    line = line_start = count = 0
    for token in _TOKEN.finditer(text):
        word = token[0]
        if word == "\n":
            line, line_start = line + 1, token.end()
            continue
        start = _Mark(line, token.start() - line_start)
        if word in "]}":
            _close(open_nodes.pop(), start)
            continue
        count += 1
        if len(open_nodes) > limits.NESTING or count > limits.VALUES:
            raise NodeError(TOO_MANY_VALUES if count > limits.VALUES else NESTED_TOO_DEEP, start)
        node = _node(word, start, _Mark(line, token.end() - line_start))
        open_nodes[-1].value.append(node)
        if word in "[{":
            open_nodes.append(node)
    root: Node = open_nodes[0].value[0]
    return root


def _node(word: str, start: Any, end: Any) -> Node:
    if word[0] == '"':
        return ScalarNode(TEXT, _unescaped(word, start) if "\\" in word else word[1:-1], start, end, '"')
    if word in "[{":
        kind = SequenceNode if word == "[" else MappingNode
        return kind(UNTAGGED[kind], [], start, end)
    return ScalarNode(NULL if word == "null" else PLAIN, word, start, end)


def _unescaped(word: str, start: _Mark) -> str:
    text: str = json.loads(word)
    if _SURROGATE.search(text):
        raise NodeError("this text holds half of a surrogate pair, which is no character", start)
    return text


def _close(node: Node, bracket: _Mark) -> None:
    node.end_mark = _Mark(bracket.line, bracket.column + 1)
    if isinstance(node, MappingNode):
        node.value = list(zip(node.value[::2], node.value[1::2], strict=True))
