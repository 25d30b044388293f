"""Turns a schema file's nodes into plain data. Every scalar stays the text that was typed, until a model reads it."""

from dataclasses import replace
from typing import Any

from yaml.nodes import MappingNode, Node, ScalarNode

from singletable.model.declaration import SchemaPath
from singletable.schema.documents import Document
from singletable.schema.faults import Faults, dotted, quoted
from singletable.schema.nodes import NULL, PLAIN, UNTAGGED, is_merge, merged_nodes

NULL_WORDS = frozenset({"null", "Null", "NULL"})

_KNOWN_TAGS = frozenset({PLAIN, *UNTAGGED.values(), *(f"tag:yaml.org,2002:{t}" for t in ("int", "float", "bool"))})
_NOTHING = NULL_WORDS | {"", "~"}
_TEXT_FIELDS = frozenset({"const", "name", "partition", "sort", "template"})


def plain_data(document: Document, faults: Faults) -> Any:
    return None if document.root is None else _Reader(document, faults).value(document.root, ())


class _Reader:
    def __init__(self, document: Document, faults: Faults) -> None:
        self.document = document
        self.faults = faults

    def value(self, node: Node, path: SchemaPath) -> Any:
        if node.tag not in _KNOWN_TAGS:
            if node.tag != NULL:
                self._refuse(node, path, f"YAML reads {quoted(node.tag)} as a tag, and a schema has none", "quote it")
            return None
        if isinstance(node, ScalarNode):
            return None if node.tag == PLAIN and _is_nothing(node.value, path) else node.value
        if isinstance(node, MappingNode):
            return self._mapping(node, path)
        return [self.value(item, (*path, position)) for position, item in enumerate(node.value)]

    def _mapping(self, node: MappingNode, path: SchemaPath) -> dict[str, Any]:
        own: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        keys: dict[str, Node] = {}
        for key, value in node.value:
            name = key.value
            if not isinstance(name, str):
                self._refuse(key, path, f"a name in {dotted(path) or 'the schema'} is a list or a mapping", "quote it")
            elif is_merge(key):
                merged = self._merged(value, path) | merged
            else:
                if name in keys:
                    self._report_duplicate(keys[name], key, (*path, name))
                keys[name] = key
                own[name] = self.value(value, (*path, name))
        return merged | own if merged else own

    def _merged(self, value: Node, path: SchemaPath) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        for source in merged_nodes(value):
            if isinstance(source, MappingNode):
                merged = self._mapping(source, path) | merged
            else:
                self._refuse(source, path, "`<<` merges only mappings", "give it an alias, such as `<<: *common`")
        return merged

    def _report_duplicate(self, first: Node, again: Node, path: SchemaPath) -> None:
        places = [
            replace(self.document.span(node, dotted(path)), label=label)
            for node, label in ((again, "given again"), (first, "first given here"))
        ]
        message = f"duplicate key {quoted(again.value)} in {dotted(path[:-1]) or 'the schema'}: one would be lost"
        self.faults.add_at(places, message, "remove or rename one of them")

    def _refuse(self, node: Node, path: SchemaPath, message: str, help: str) -> None:
        if not self.faults.is_lost(path):
            self.faults.add_at([self.document.span(node, dotted(path))], message, help)
            self.faults.spoil(path)


def _is_nothing(text: str, path: SchemaPath) -> bool:
    """The word `null` is text in a list, a `when`, a template, a const and a name."""
    if text not in _NOTHING:
        return False
    if text not in NULL_WORDS or not path:
        return True
    return not (isinstance(path[-1], int) or path[-1] in _TEXT_FIELDS or path[-2:-1] == ("when",))
