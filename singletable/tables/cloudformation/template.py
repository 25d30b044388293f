"""Finds the tables of a template and of its nested stacks."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import Any

from singletable.base.errors import InputError
from singletable.tables.cloudformation.intrinsics import Parameters, TemplateEvaluator
from singletable.tables.cloudformation.resource import TABLE_TYPES, read_resource
from singletable.tables.observed import ObservedTable
from singletable.tables.reading.cursor import Cursor, Evaluator, Located, known
from singletable.tables.reading.parsing import read_document

MAX_STACKS = 2500
MAX_NESTING = 20
_STACK_TYPES = {"AWS::CloudFormation::Stack": "TemplateURL", "AWS::Serverless::Application": "Location"}


def from_cloudformation(template: dict[str, Any], *, every_table: bool = False) -> list[ObservedTable]:
    """The tables of one template, each labelled with its logical id. An odd table raises nothing: it is unresolved.

    With `every_table`, a table is read whatever its Condition.
    """
    return Stack(Located.in_memory(template), {}).own_tables(every_table)


@dataclass(frozen=True)
class Stack:
    """A template with its parameters. `trail` and `conditions` are those of the nested stacks that lead to it."""

    template: Located
    parameters: Parameters
    new_evaluator: Callable[[Located, Parameters], TemplateEvaluator] = TemplateEvaluator
    trail: tuple[str, ...] = ()
    conditions: list[Cursor] = field(default_factory=list)

    def own_tables(self, every_table: bool = False) -> list[ObservedTable]:
        tables = []
        for logical_id, resource in self._resources(TABLE_TYPES):
            conditions = [] if every_table else [*self.conditions, resource["Condition"]]
            if table := read_resource(logical_id, resource, conditions):
                tables.append(replace(table, label="/".join((*self.trail, logical_id))))
        return tables

    def with_nested(self, find: Callable[["Stack", Cursor], Path | None]) -> list["Stack"]:
        """`find` gives the file of a nested stack's template, where there is one."""
        stacks, read = [self], cache(read_document)
        for stack in stacks:
            for logical_id, resource in stack._resources(tuple(_STACK_TYPES)):
                if path := find(stack, resource):
                    stacks.append(stack._nested(logical_id, resource, read(path)))
            if len(stacks) > MAX_STACKS or len(stack.trail) > MAX_NESTING:
                raise InputError(f"{stack.template.document.file}: its nested stacks include each other")
        return stacks

    def declared_parameters(self) -> dict[str, Cursor]:
        return known(self.new_evaluator(self.template, self.parameters).template["Parameters"].members) or {}

    def _nested(self, logical_id: str, resource: Cursor, template: Located) -> "Stack":
        passed = resource["Properties"]["Parameters"]
        nested = Stack(template, {})
        parameters: dict[str, str | Cursor] = {name: self.parameters[name] for name in self.parameters if "::" in name}
        parameters |= {name: passed[name] for name in nested.declared_parameters() if not passed[name].surely_absent}
        conditions = [*self.conditions, resource["Condition"]]
        return replace(nested, parameters=parameters, trail=(*self.trail, logical_id), conditions=conditions)

    def _resources(self, types: Sequence[str]) -> Iterator[tuple[str, Cursor]]:
        """Each with an evaluator of its own, which then knows the defaults that this resource relies on."""
        written = Evaluator().cursor(self.template)["Resources"]
        for logical_id in sorted(known(written.members) or ()):
            evaluator = self.new_evaluator(self.template, self.parameters)
            resource = evaluator.cursor(written.branches[0].child(logical_id))
            if known(resource["Type"].text) in types:
                yield logical_id, resource


def local_template(stack: Stack, resource: Cursor) -> Path | None:
    """Before `sam build` or `cloudformation package`, a nested stack names a file."""
    location = known(resource["Properties"][_STACK_TYPES[resource["Type"].text()]].text)
    if not location or "://" in location:
        return None
    path = Path(stack.template.document.file or "").parent / location
    return path if path.is_file() else None


def check_parameters(stacks: Sequence[Stack], given: Mapping[str, str]) -> None:
    """A misspelt name or value would leave a default in force, or a condition false, without a word."""
    declared = [pair for stack in stacks for pair in stack.declared_parameters().items()]
    for name, value in given.items():
        same = [parameter for other, parameter in declared if other == name]
        if not same and not name.startswith("AWS::"):
            near = get_close_matches(name, [other for other, _ in declared], 1)
            raise InputError(f"the source has no parameter {name}" + (f"; did you mean {near[0]}?" if near else ""))
        choices = [_allowed(parameter) for parameter in same]
        if choices and all(allowed and value not in allowed for allowed in choices):
            raise InputError(f'the parameter {name} cannot be "{value}"; it allows {", ".join(choices[0])}')


def _allowed(parameter: Cursor) -> list[str]:
    def read() -> list[str]:
        plain = parameter["Type"].text() in ("String", "Number")
        return [value.text() for value in parameter["AllowedValues"].items()] if plain else []

    return known(read) or []
