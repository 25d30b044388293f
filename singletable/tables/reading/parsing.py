"""A template or a state file as plain data. Numbers stay the text that was typed: only their spelling is read."""

import json
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from singletable.base.errors import InputError
from singletable.documents.document import Document, collector_paused, read_text
from singletable.documents.nodes import FILE_BYTES, NULL_WORDS, PLAIN, entries, function_of, is_merge
from singletable.tables.reading.cursor import Located, Unknown

# A state file describes a whole estate. CloudFormation takes templates of up to 1 MB.
MAX_BYTES = 256 * 2**20


def read_document(path: Path) -> Located:
    if "\0" in str(path):
        raise InputError(f"{str(path)!a} cannot be a file's name")
    return parse_document(read_text(path, MAX_BYTES), str(path))


def parse_document(text: str, file: str) -> Located:
    if file.endswith(".json") or (text.lstrip().startswith(("{", "[")) and not file.endswith((".yaml", ".yml"))):
        return Located(_json_data(text, file), Document(text, file, lazy=True))
    if len(text) > FILE_BYTES:
        raise InputError(f"{file} is larger than the limit of {FILE_BYTES >> 20} MB for YAML")
    document = Document(text, file)
    return Located(document.root and _yaml_data(document.root), document)


def _json_data(text: str, file: str) -> Any:
    """States are large, so the C parser reads them."""
    try:
        with collector_paused():
            return json.loads(text, object_pairs_hook=_mapping, parse_int=str, parse_float=str)
    except json.JSONDecodeError as error:
        raise InputError(f"{file}:{error.lineno}: this is not valid JSON: {error.msg}") from None
    except RecursionError:
        raise InputError(f"{file} is nested too deeply") from None


def _mapping(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping = dict(pairs)
    return mapping if len(mapping) == len(pairs) else mapping | _duplicates(key for key, _ in pairs)


def _duplicates(keys: Iterable[str]) -> dict[str, Unknown]:
    repeated = [key for key, count in Counter(keys).items() if count > 1]
    return {key: Unknown(f"{key} is written twice", "remove one of them") for key in repeated}


def _yaml_data(node: Node) -> Any:
    """As CloudFormation reads it."""
    value = node.value
    if isinstance(node, SequenceNode):
        value = [_yaml_data(item) for item in node.value]
    elif isinstance(node, MappingNode):
        value = {name: _yaml_data(entry) for name, (_, entry) in entries(node).items()}
        value |= _duplicates(key.value for key, _ in node.value if isinstance(key, ScalarNode) and not is_merge(key))
    elif node.tag == PLAIN and value in ("", "~", *NULL_WORDS):
        value = None
    elif node.tag == PLAIN and value in ("True", "TRUE", "False", "FALSE"):
        value = value.lower()
    return {function: value} if (function := function_of(node)) else value
