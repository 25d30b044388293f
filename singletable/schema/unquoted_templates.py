"""Finds templates that YAML misreads for want of quotes.

`{a}#{b}` is a mapping to YAML, `#META` is nothing, `A #{b}` is cut short, and `{sort: A#{b}}` does not parse.
"""

import re
from collections.abc import Iterator

from yaml.nodes import MappingNode, Node, ScalarNode

from singletable.base.findings import Location
from singletable.base.wording import quoted
from singletable.documents.document import Document
from singletable.documents.nodes import PLAIN, TEXT, entries
from singletable.model.declaration import SchemaPath
from singletable.schema import limits
from singletable.schema.errors import ErrorCollector, dotted

_SLOT = r"\{[^\n{},:]+(?::(?:escaped|quoted|reversed|epoch|%[^\s{},]+)\??)*\}"
_TEMPLATE = re.compile(rf"(?:\{{\{{[^\n{{}}]*\}}\}}|{_SLOT}|[^\s{{}},]|,(?!\s|\w+: )| (?=[^\s#}}]|#\S))++")
_AFTER_FIELD = re.compile(r"([{,] *)?\b(?:partition|sort|template): +(?=[^\s\"'])")
_BREAKS_THE_PARSER = re.compile(rf"[@%`]|!\S*$|(?![&!*]\S+ |#).*?{_SLOT}")
_CUT_OFF = re.compile(rf" #[^\s#]+\s*$| +#\S*?{_SLOT}| # {_SLOT}\S*\s*$")
_COLON = re.compile(r"\s*:\s*")
_COMMENT = re.compile(r"#(?: |$)")


def blank_unquoted_templates(text: str) -> str:
    """For a file that does not parse: the same text, with those templates blanked so that the rest can be read."""
    pieces, kept, scanned = [], 0, 0
    while field := _AFTER_FIELD.search(text, scanned):
        template = _TEMPLATE.match(text, field.end(), field.end() + limits.TEMPLATE_CHARACTERS)
        scanned = (template or field).end()
        if template is None or _COMMENT.match(template[0]):
            continue
        # Between braces, a comment also takes the closing one.
        if _BREAKS_THE_PARSER.match(template[0]) or (field[1] and "#" in template[0]):
            pieces += [text[kept : template.start()], "~".ljust(len(template[0]))]
            kept = scanned
    return "".join([*pieces, text[kept:]])


def report_unquoted_templates(document: Document, errors: ErrorCollector) -> None:
    """`document.lines` must be the file as it was typed."""
    for path, key, node in _templates(document.root):
        if node.tag == TEXT or not _is_misread(node, document):
            continue
        line = document.lines[key.end_mark.line]
        colon = _COLON.match(line, key.end_mark.column)
        typed = _TEMPLATE.match(line, colon.end(), colon.end() + limits.TEMPLATE_CHARACTERS) if colon else None
        if typed is None or typed[0] == "~" or _COMMENT.match(typed[0]):
            continue
        at = Location(document.file, key.end_mark.line + 1, dotted(path), typed.start() + 1, len(typed[0]))
        message = f"quote this template: without quotes, YAML does not read {typed[0]} as text"
        errors.add_at([at], message, f"write {key.value}: {quoted(typed[0])}")
        errors.mark_invalid(path)


def _is_misread(node: Node, document: Document) -> bool:
    if isinstance(node, MappingNode):
        return _is_slot(node)
    if not isinstance(node, ScalarNode) or node.tag != PLAIN or node.value in ("", "~"):
        return True
    end = node.end_mark
    return bool(_CUT_OFF.match(document.lines[end.line], end.column, end.column + limits.TEMPLATE_CHARACTERS))


def _is_slot(node: Node) -> bool:
    """`{id}` is a mapping of `id` to nothing."""
    is_braced = isinstance(node, MappingNode) and node.flow_style and node.value
    return bool(is_braced) and all(value.value == "" for _, value in node.value)


def _templates(root: Node | None) -> Iterator[tuple[SchemaPath, Node, Node]]:
    for entity, (_, body) in entries(_child(root, "entities")).items():
        fields = {name: value for name, (_, value) in entries(body).items()}
        yield from _parts(fields.get("key"), ("entities", entity, "key"))
        for pattern, (_, stated) in entries(fields.get("patterns")).items():
            yield from _parts(_child(stated, "key"), ("entities", entity, "patterns", pattern, "key"))


def _parts(key: Node | None, path: SchemaPath) -> Iterator[tuple[SchemaPath, Node, Node]]:
    for role, (name, part) in entries(key).items():
        if role in ("partition", "sort"):
            inner = None if _is_slot(part) else entries(part).get("template")
            yield ((*path, role, "template"), *inner) if inner else ((*path, role), name, part)


def _child(node: Node | None, name: str) -> Node | None:
    return entries(node).get(name, (None, None))[1]
