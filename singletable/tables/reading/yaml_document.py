"""YAML as CloudFormation reads it: `!Ref x` is `{"Ref": "x"}`, and scalars stay the text that was typed."""

from typing import Any

import yaml

from singletable.errors import InputError
from singletable.tables.reading.document import Document, DocumentPath, Span, written_twice

MAX_CHARACTERS = 8 * 2**20
MAX_DEPTH = 100
MAX_MERGED = 1_000_000

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_CORE = "tag:yaml.org,2002:"


def yaml_document(text: str, file: str) -> Document:
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"{file} is larger than {MAX_CHARACTERS >> 20} MB, the most YAML that is read")
    try:
        _refuse_deep_nesting(text, file)
        root = yaml.compose(text, _LOADER)
        builder = _Builder(file)
        data = builder.data(root) if root else None
    except yaml.MarkedYAMLError as error:
        line = f":{error.problem_mark.line + 1}" if error.problem_mark else ""
        problem = " ".join(filter(None, (error.context, error.problem)))
        raise InputError(f"{file}{line}: not valid YAML: {problem}") from None
    except (yaml.YAMLError, UnicodeError):
        raise InputError(f"{file}: not valid YAML: it holds a character that is not text") from None
    except RecursionError:
        raise InputError(f"{file} has an alias that contains itself") from None
    return Document(data, file, lambda path: builder.span_of(root, path) if root else None)


def _refuse_deep_nesting(text: str, file: str) -> None:
    """libyaml's composer recurses in C, where too deep a document ends the process."""
    depth = 0
    for event in yaml.parse(text, _LOADER):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_DEPTH:
            raise InputError(f"{file} is nested more than {MAX_DEPTH} deep")


class _Builder:
    """An alias shares its anchor's data, so that aliases of aliases take no room."""

    def __init__(self, file: str) -> None:
        self._file = file
        self._built: dict[yaml.Node, Any] = {}
        self._members: dict[yaml.Node, dict[str, tuple[yaml.Node, yaml.Node]]] = {}
        self._merged = 0

    def data(self, node: yaml.Node) -> Any:
        if node not in self._built:
            function, value = _function(node), self._untagged(node)
            self._built[node] = {function: value} if function else value
        return self._built[node]

    def span_of(self, node: yaml.Node, path: DocumentPath) -> Span:
        marked = node
        for key in path:
            if key == _function(node):
                continue
            if isinstance(node, yaml.MappingNode) and isinstance(key, str) and key in self._members_of(node):
                marked, node = self._members_of(node)[key]
            elif isinstance(node, yaml.SequenceNode) and isinstance(key, int) and key < len(node.value):
                marked = node = node.value[key]
            else:
                break
        start, end = marked.start_mark, marked.end_mark
        return start.line + 1, start.column + 1, end.column - start.column if end.line == start.line else 1

    def _untagged(self, node: yaml.Node) -> Any:
        if isinstance(node, yaml.SequenceNode):
            return [self.data(entry) for entry in node.value]
        if isinstance(node, yaml.MappingNode):
            mapping = {name: self.data(value) for name, (_, value) in self._members_of(node).items()}
            seen: set[str] = set()
            for name in (key.value for key, _ in node.value if isinstance(key, yaml.ScalarNode)):
                if name in seen and name in mapping:
                    mapping[name] = written_twice(name)
                seen.add(name)
            return mapping
        if node.tag == _CORE + "null":
            return None
        return node.value.lower() if node.tag == _CORE + "bool" and len(node.value) > 3 else node.value

    def _members_of(self, node: yaml.Node) -> dict[str, tuple[yaml.Node, yaml.Node]]:
        if node not in self._members:
            own = {key.value: (key, value) for key, value in node.value if isinstance(key, yaml.ScalarNode)}
            merged: dict[str, tuple[yaml.Node, yaml.Node]] = {}
            for value in (value for key, value in node.value if key.tag == _CORE + "merge"):
                own.pop("<<", None)
                for source in reversed(value.value) if isinstance(value, yaml.SequenceNode) else [value]:
                    merged.update(self._merging(source))
            self._members[node] = merged | own
        return self._members[node]

    def _merging(self, source: yaml.Node) -> dict[str, tuple[yaml.Node, yaml.Node]]:
        if not isinstance(source, yaml.MappingNode):
            raise InputError(f"{self._file}:{source.start_mark.line + 1}: `<<` can merge only a mapping")
        members = self._members_of(source)
        self._merged += len(members)
        if self._merged > MAX_MERGED:
            raise InputError(f"{self._file} merges more than {MAX_MERGED:,} keys with `<<`")
        return members


def _function(node: yaml.Node) -> str | None:
    if not node.tag.startswith("!") or node.tag == "!":
        return None
    name: str = node.tag[1:]
    return name if name in ("Ref", "Condition") else f"Fn::{name}"
