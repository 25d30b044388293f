"""What YAML and JSON trees have in common: tags, merge keys, and limits that keep a mistake from taking gigabytes."""

from typing import Any

from yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

FILE_BYTES = 16 * 1024 * 1024
NESTING = 64
VALUES = 1_000_000
"""Keys, scalars, lists and mappings in a file, with its aliases expanded."""

PLAIN = "?"
"""The tag of a YAML scalar without quotes or a tag, and of a JSON number or boolean: its reader decides its type."""

TEXT = "tag:yaml.org,2002:str"
NULL = "tag:yaml.org,2002:null"
NULL_WORDS = ("null", "Null", "NULL")
UNTAGGED: dict[type[Node], str] = {
    ScalarNode: TEXT,
    SequenceNode: "tag:yaml.org,2002:seq",
    MappingNode: "tag:yaml.org,2002:map",
}

NESTED_TOO_DEEP = f"the file nests deeper than the limit of {NESTING} levels"
TOO_MANY_VALUES = f"the file holds more than the limit of {VALUES:,} values"


class NodeError(Exception):
    """An error in a tree, at a PyYAML mark."""

    def __init__(self, reason: str, mark: Any) -> None:
        super().__init__(reason)
        self.reason = reason
        self.mark = mark


def check_limits(depth: int, count: int, mark: Any) -> None:
    if count > VALUES:
        raise NodeError(TOO_MANY_VALUES, mark)
    if depth > NESTING:
        raise NodeError(NESTED_TOO_DEEP, mark)


def is_merge(key: Node) -> bool:
    return key.value == "<<" and key.tag == PLAIN


def function_of(node: Node) -> str | None:
    """The CloudFormation function that a node's tag is short for: `!Sub x` means `{"Fn::Sub": x}`."""
    if not node.tag.startswith("!") or node.tag == "!":
        return None
    name: str = node.tag[1:]
    return name if name in ("Ref", "Condition") else f"Fn::{name}"


def merged_nodes(value: Node) -> list[Node]:
    """What a merge key names, the one that wins first."""
    return list(value.value) if isinstance(value, SequenceNode) else [value]


def children_of(node: Node) -> list[Node]:
    """A list's items, or a mapping's keys and values in turn."""
    return [child for pair in node.value for child in pair] if isinstance(node, MappingNode) else list(node.value)


def entries(node: Node | None) -> dict[str, tuple[Node, Node]]:
    """A mapping's scalar keys and their values by name, with merge keys applied. Any other node has none."""
    if not isinstance(node, MappingNode):
        return {}
    own: dict[str, tuple[Node, Node]] = {}
    sources: list[Node] = []
    for key, value in node.value:
        if is_merge(key):
            sources += merged_nodes(value)
        elif isinstance(key, ScalarNode):
            own[key.value] = key, value
    for source in sources:
        for name, entry in entries(source).items():
            own.setdefault(name, entry)
    return own
