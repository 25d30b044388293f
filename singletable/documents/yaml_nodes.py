"""YAML as PyYAML's nodes, within the limits."""

from typing import Any

from yaml._yaml import CParser
from yaml.nodes import Node, ScalarNode

from singletable.documents.nodes import PLAIN, TOO_MANY_VALUES, UNTAGGED, VALUES, NodeError, check_limits, children_of


class _Composer(CParser):
    """libyaml's composer, with limits. It recurses on the C stack, so its hooks for each node stop it in time."""

    def __init__(self, text: str) -> None:
        super().__init__(text)
        self.depth = 0
        self.count = 0

    def descend_resolver(self, parent: Node | None, index: object) -> None:
        self.depth += 1
        self.count += 1
        check_limits(self.depth, self.count, parent and parent.start_mark)

    def ascend_resolver(self) -> None:
        self.depth -= 1

    def resolve(self, kind: type[Node], value: str | None, implicit: Any) -> str:
        return PLAIN if kind is ScalarNode and implicit[0] else UNTAGGED[kind]


def compose_yaml(text: str) -> Node | None:
    root = _Composer(text).get_single_node()
    if root is not None and "&" in text and "*" in text:
        _measure(root, 1, {})
    return root


def _measure(node: Node, depth: int, known: dict[Node, tuple[int, int] | None]) -> tuple[int, int]:
    """The size and height of a node with its aliases expanded, without expanding them."""
    if isinstance(node, ScalarNode):
        return 1, 1
    if node not in known:
        known[node] = None
        measures = [_measure(child, depth + 1, known) for child in children_of(node)]
        known[node] = 1 + sum(size for size, _ in measures), 1 + max((height for _, height in measures), default=0)
    measure = known[node]
    if measure is None:
        raise NodeError("an alias refers to the value that holds it", node.start_mark)
    size, height = measure
    if size > VALUES:
        raise NodeError(f"with its aliases expanded, {TOO_MANY_VALUES}", node.start_mark)
    check_limits(depth + height - 1, size, node.start_mark)
    return measure
