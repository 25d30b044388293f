"""Turns a schema file's nodes into plain data. Every scalar stays the text that was typed, until a model reads it."""

import re
from typing import Any

from yaml.nodes import MappingNode, Node, ScalarNode

from singletable.documents.document import Document
from singletable.documents.nodes import NULL, NULL_WORDS, PLAIN, UNTAGGED, entries, is_merge, merged_nodes
from singletable.model.declaration import SchemaPath
from singletable.schema.errors import ErrorCollector, dotted, quoted, spoken

_KNOWN_TAGS = frozenset({PLAIN, *UNTAGGED.values(), *(f"tag:yaml.org,2002:{t}" for t in ("int", "float", "bool"))})
_NOTHING = frozenset({"", "~", *NULL_WORDS})
_TEXT_FIELDS = frozenset({"const", "name", "partition", "sort", "template"})
_NAMING_FIELDS = frozenset({"const", "delimiter", "field", "pattern", "partition_key", "sort_key"})
_EXACT_FIELDS = frozenset({"const", "partition", "pattern", "sort", "template"})
_VALUE_AS_COMMENT = re.compile(r" *(#\S+|#$)")
_IN_TYPOGRAPHIC_QUOTES = re.compile("[\u2018-\u201e].*[\u2018-\u201e]")


def plain_data(document: Document, errors: ErrorCollector) -> Any:
    return None if document.root is None else _Reader(document, errors).value(document.root, ())


class _Reader:
    """A walk over a document's nodes that reports what YAML would misread."""

    def __init__(self, document: Document, errors: ErrorCollector) -> None:
        self.document = document
        self.errors = errors

    def value(self, node: Node, path: SchemaPath) -> Any:
        if node.tag not in _KNOWN_TAGS:
            if node.tag != NULL:
                self._refuse(node, path, f"YAML reads {quoted(node.tag)} as a tag, and a schema has none", "quote it")
            return None
        if isinstance(node, ScalarNode):
            if path and path[-1] in _EXACT_FIELDS and (misread := _misreading(node, path[-1])):
                problem, help = misread
                self._refuse(node, path, f"{spoken(path)} {problem}", help)
                return None
            if node.value not in _NOTHING or node.tag != PLAIN:
                return node.value
            if not node.value and path and path[-1] in _NAMING_FIELDS:
                self._check_not_a_comment(node, path)
            return node.value if node.value in NULL_WORDS and _keeps_null_as_text(path) else None
        if isinstance(node, MappingNode):
            return self._mapping(node, path)
        return [self.value(item, (*path, position)) for position, item in enumerate(node.value)]

    def _mapping(self, node: MappingNode, path: SchemaPath) -> dict[str, Any]:
        found = entries(node)
        if len(found) != len(node.value) or "<<" in [key.value for key, _ in node.value]:
            self._check_keys(node, path)
        return {name: self.value(value, (*path, name)) for name, (_, value) in found.items()}

    def _check_keys(self, node: MappingNode, path: SchemaPath) -> None:
        seen: dict[str, Node] = {}
        for key, value in node.value:
            if not isinstance(key, ScalarNode):
                self._refuse(key, path, f"a name in {spoken(path) or 'the schema'} is a list or a mapping", "quote it")
            elif is_merge(key):
                self._check_merge(value, path)
            elif key.value in seen:
                self._report_duplicate(seen[key.value], key, (*path, key.value))
            else:
                seen[key.value] = key

    def _check_merge(self, value: Node, path: SchemaPath) -> None:
        for source in merged_nodes(value):
            if isinstance(source, MappingNode):
                self._check_keys(source, path)
            else:
                self._refuse(source, path, "`<<` merges only mappings", "give it an alias, such as `<<: *common`")

    def _check_not_a_comment(self, node: Node, path: SchemaPath) -> None:
        """`field: #id` would silently mean no field."""
        line = self.document.lines[node.start_mark.line]
        if comment := _VALUE_AS_COMMENT.match(line, node.start_mark.column):
            message = f"quote this value: without quotes, YAML reads {comment[1]} as a comment"
            self._refuse(node, path, message, f"write {path[-1]}: {quoted(comment[1])}")

    def _report_duplicate(self, first: Node, again: Node, path: SchemaPath) -> None:
        places = [
            self.document.span(node, dotted(path)).labelled(label)
            for node, label in ((again, "given again"), (first, "first given here"))
        ]
        message = f"duplicate key {quoted(again.value)} in {spoken(path[:-1]) or 'the schema'}: one would be lost"
        self.errors.add_at(places, message, "remove or rename one of them")

    def _refuse(self, node: Node, path: SchemaPath, message: str, help: str) -> None:
        if not self.errors.is_invalid(path):
            self.errors.add_at([self.document.span(node, dotted(path))], message, help)
            self.errors.mark_invalid(path)


def _misreading(node: ScalarNode, field: str | int) -> tuple[str, str] | None:
    """What YAML would silently make part of every key, or of a pattern, and the way to avoid it."""
    text = node.value
    if node.style in ("|", ">") and text.endswith("\n") and not (field == "pattern" and re.match(r"\(\?\w*x", text)):
        return "ends in a line break", f"write {node.style}- instead of {node.style}, or quote it on one line"
    if node.tag == PLAIN and _IN_TYPOGRAPHIC_QUOTES.fullmatch(text):
        return "is in typographic quotes, which YAML keeps as part of it", "use straight quotes"
    if field == "pattern" and node.style == '"' and "\b" in text:
        return "holds a backspace, which is what \\b means between double quotes", "use single quotes"
    return None


def _keeps_null_as_text(path: SchemaPath) -> bool:
    """In a list, a template, a const and a name. Alone in a `when`, it would be taken to mean "absent"."""
    return bool(path) and (isinstance(path[-1], int) or (path[-1] in _TEXT_FIELDS and path[-2:-1] != ("when",)))
