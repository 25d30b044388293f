"""The Serverless Framework: its `resources` are a template, with `${...}` variables that are resolved first."""

import re
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

from singletable.base.errors import InputError
from singletable.tables.cloudformation.intrinsics import Parameters, TemplateEvaluator, computed
from singletable.tables.cloudformation.template import Stack
from singletable.tables.reading.cursor import Cursor, Located, Unknown, Unresolvable, known
from singletable.tables.reading.parsing import read_document

# Not `${AWS::Region}` or `${Table.Arn}`, which are Fn::Sub's.
_VARIABLE = re.compile(r"\$\{\s*(?=[a-z]\w*(?:\(|:(?!:)))")
_SOURCE = re.compile(r"(\w+)(?:\((.*)\))?(?::(.*))?", re.DOTALL)
_SECTIONS = ("Parameters", "Conditions", "Mappings", "Resources")


def serverless_stack(service: Located, parameters: Parameters) -> Stack:
    new_evaluator = partial(_ServiceEvaluator, service, cache(read_document))
    resources = new_evaluator(service, parameters).service["resources"]
    listed = known(lambda: isinstance(resources.branches[0].value, list))
    fragments = resources.items() if listed else [resources]
    template: dict[str, dict[str, Any]] = {section: {} for section in _SECTIONS}
    for section, written in (*zip(_SECTIONS, _SECTIONS, strict=True), ("Resources", "extensions")):
        for fragment in fragments:
            for name, entry in (known(partial(_entries, fragment[written])) or {}).items():
                earlier = template[section].get(name)
                if earlier and section == "Resources":
                    entry = _extended(resources, earlier, entry)
                template[section][name] = entry
    return Stack(service._replace(value=template), parameters, new_evaluator)


def _entries(mapping: Cursor) -> dict[str, Located]:
    return {name: mapping.branches[0].child(name) for name in mapping.members()}


def _extended(resources: Cursor, resource: Located, extension: Located) -> Located:
    """Each property of the extension replaces the resource's own."""
    try:
        base, more = resources.evaluator.cursor(resource), resources.evaluator.cursor(extension)
        properties = _entries(base["Properties"]) | _entries(more["Properties"])
        return resource._replace(value={**_entries(base), **_entries(more), "Properties": properties})
    except Unresolvable as error:
        # The type stays, so that a table is still found, and reported as unresolved.
        kept = known(lambda: _entries(resources.evaluator.cursor(resource))) or {}
        return resource._replace(
            value={**kept, "Properties": extension._replace(value=Unknown(error.reason, error.help))}
        )


class _ServiceEvaluator(TemplateEvaluator):
    """An evaluator of variables. `opt:`, `env:` and `param:` values are parameters, with or without that prefix."""

    def __init__(
        self, service: Located, read: Callable[[Path], Located], template: Located, parameters: Parameters
    ) -> None:
        super().__init__(template, parameters)
        self.service = self.cursor(service)
        self._folder = Path(service.document.file or "").parent
        self._read = read

    def evaluate(self, branch: Located) -> list[Located]:
        text = branch.value
        if not isinstance(text, str) or not (start := _VARIABLE.search(text)):
            return super().evaluate(branch)
        alternatives, end = _alternatives(text, start.end(), branch)
        found = self._first_of(alternatives, branch)
        if (start.start(), end) == (0, len(text)):
            return [one._replace(undecided=branch.undecided or one.undecided) for one in found.branches]
        joined = text[: start.start()] + found.text() + self.cursor(branch._replace(value=text[end:])).text()
        return super().evaluate(*computed(branch, joined))

    def _first_of(self, alternatives: list[str], where: Located) -> Cursor:
        passed_over: list[str] = []
        for alternative in alternatives:
            found = self._alternative(alternative, where)
            if not found.absent:
                self.assumed |= dict.fromkeys(passed_over, known(found.text) or "")
                return found
            if alternative.startswith(("opt:", "env:")):
                passed_over.append(alternative)
        name = alternatives[0]
        settable = name.startswith(("opt:", "env:", "param:"))
        raise Unresolvable(
            f"it depends on ${{{name}}}", where.at, f"pass --parameter {name}=VALUE" if settable else None
        )

    def _alternative(self, text: str, where: Located) -> Cursor:
        def literal(value: str | None) -> Cursor:
            return self.cursor(where._replace(value=value))

        if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"":
            return literal(text[1:-1])
        if text.startswith("${") or re.fullmatch(r"true|false|-?[0-9.]+", text):
            return literal(text)
        match = _SOURCE.fullmatch(literal(text).text())
        source, argument, address = match.groups("") if match else ("", "", "")
        if source == "self":
            found = _follow(self.service, address)
            return literal("dev") if address == "provider.stage" and found.absent else found
        if source == "file" and argument.strip("'\" ").endswith((".yml", ".yaml", ".json")):
            return _follow(self._file(argument.strip("'\" "), where), address)
        if (source, address) == ("sls", "stage"):
            return literal("${opt:stage, self:provider.stage}")
        if source in ("opt", "env", "param"):
            given = self.parameters.get(f"{source}:{address}", self.parameters.get(address))
            if source == "param" and given is None:
                return next((found for found in self._params(address, where) if not found.absent), literal(None))
            return given if isinstance(given, Cursor) else literal(given)
        raise Unresolvable(f"it depends on ${{{text}}}, which only a deployment resolves", where.at)

    def _params(self, name: str, where: Located) -> Iterator[Cursor]:
        for stage in (self._alternative("sls:stage", where).text(), "default"):
            yield self.service["stages"][stage]["params"][name]
            yield self.service["params"][stage][name]

    def _file(self, name: str, where: Located) -> Cursor:
        try:
            return self.cursor(self._read(self._folder / name))
        except InputError as error:
            raise Unresolvable(str(error), where.at) from None


def _follow(cursor: Cursor, address: str) -> Cursor:
    for key in filter(None, address.strip().split(".")):
        if isinstance(cursor.branches[0].value, list) and re.fullmatch(r"[0-9]{1,9}", key):
            entries = cursor.items()
            cursor = entries[int(key)] if int(key) < len(entries) else cursor[key]
        else:
            cursor = cursor[key]
    return cursor


def _alternatives(text: str, start: int, where: Located) -> tuple[list[str], int]:
    """A variable's comma-separated sources, and where it ends. Sources may hold variables and quoted text."""
    alternatives, depth = [], 0
    for token in re.compile(r"""'[^']*'|"[^"]*"|[{},]""").finditer(text, start):
        if depth == 0 and token[0] in (",", "}"):
            alternatives.append(text[start : token.start()].strip())
            start = token.end()
            if token[0] == "}":
                return alternatives, start
        depth += (token[0] == "{") - (token[0] == "}")
    raise where.malformed('has a "${" that is never closed')
