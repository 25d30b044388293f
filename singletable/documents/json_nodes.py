"""JSON as PyYAML's nodes. libyaml cannot stand in: it refuses tabs, long keys and escaped surrogate pairs."""

import json
import re
from typing import Any, NamedTuple

from yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from singletable.documents.nodes import NESTED_TOO_DEEP, NULL, PLAIN, TEXT, UNTAGGED, NodeError, check_limits

_TOKEN = re.compile(r'"[^"\\]*+(?:\\.[^"\\]*+)*+"|[\[\]{}\n]|[^\s\[\]{},:"]+')
_SKIPPER = json.JSONDecoder(object_hook=len, parse_int=str)
_SURROGATE = re.compile("[\ud800-\udfff]")


class _Mark(NamedTuple):
    """A position in the text, as PyYAML's marks have it."""

    offset: int
    line: int
    column: int


def compose_json(text: str) -> Node:
    """Raises JSONDecodeError or NodeError."""
    try:
        # The standard parser judges the syntax, so the scan may trust it.
        json.loads(text, parse_int=str, parse_float=str)
    except RecursionError:
        raise NodeError(NESTED_TOO_DEEP, None) from None
    return scan_json(text)


def scan_json(text: str, within: Node | None = None, *, shallow: bool = False) -> Node:
    """The root of valid JSON, or the list or mapping `within` it.

    With `shallow`, the C parser skips the lists and mappings inside that one. They stay empty, and no limit applies.
    """
    first: Any = within.start_mark if within else _Mark(0, 0, 0)
    position, line, line_start = first.offset, first.line, first.offset - first.column
    open_nodes: list[Node] = []
    count = 0
    while token := _TOKEN.search(text, position):
        word, position = token[0], token.end()
        if word == "\n":
            line, line_start = line + 1, position
            continue
        start = _Mark(token.start(), line, token.start() - line_start)
        end = _Mark(position, line, position - line_start)
        if word in "]}":
            node = open_nodes.pop()
            node.end_mark = end
            if isinstance(node, MappingNode):
                node.value = list(zip(node.value[::2], node.value[1::2], strict=True))
        else:
            count += 1
            node = _node(word, start, end)
            if not shallow:
                check_limits(len(open_nodes) + 1, count, start)
                if "\\" in word and _SURROGATE.search(node.value):
                    raise NodeError("this text holds half of a surrogate pair, which is no character", start)
            if open_nodes:
                open_nodes[-1].value.append(node)
            if word in "[{" and shallow and open_nodes:
                _, position = _SKIPPER.raw_decode(text, start.offset)
                line += text.count("\n", start.offset, position)
                line_start = text.rfind("\n", start.offset, position) + 1 or line_start
            elif word in "[{":
                open_nodes.append(node)
        if not open_nodes:
            break
    return node


def _node(word: str, start: Any, end: Any) -> Node:
    if word[0] == '"':
        return ScalarNode(TEXT, json.loads(word) if "\\" in word else word[1:-1], start, end, '"')
    if word in "[{":
        kind = SequenceNode if word == "[" else MappingNode
        return kind(UNTAGGED[kind], [], start, end)
    return ScalarNode(NULL if word == "null" else PLAIN, word, start, end)
