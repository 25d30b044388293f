"""Terraform and OpenTofu: a state file, and `show -json` of a state or a plan."""

import json
import re
from collections.abc import Iterator
from typing import Any

from singletable.base.errors import InputError
from singletable.tables.observed import ObservedTable
from singletable.tables.provider.plan import Change, read_changes
from singletable.tables.provider.resource import Kind, Resource, read_resources
from singletable.tables.reading.cursor import Cursor, Unknown, known

_TABLE = "aws_dynamodb_table"
_KINDS: dict[str, Kind] = {
    _TABLE: "table",
    "aws_dynamodb_global_secondary_index": "index",
    "aws_dynamodb_table_replica": "replica",
    "aws_dynamodb_kinesis_streaming_destination": "destination",
}
_AFTER_APPLY = Unknown("it is known only after apply", "check the state, or the live table, after the apply")
_INSTANCE_KEY = re.compile(r'\[(?:[0-9]+|"(?:[^"\\]|\\.)*")\]')


def from_state(state: Cursor) -> list[ObservedTable]:
    if state["version"].text() != "4":
        raise InputError(
            f"{state.at.file} is a state of version {state['version'].text()}; give `terraform show -json`"
        )
    resources = []
    for resource in filter(_is_ours, state["resources"].items()):
        address = ".".join(filter(None, (resource[part].text() for part in ("module", "type", "name"))))
        for instance in resource["instances"].items():
            if instance["deposed"].absent:
                resources.append(_resource(resource, address + _subscript(instance), instance["attributes"]))
    return read_resources(resources)


def from_shown_values(values: Cursor, *, deployed: bool) -> list[ObservedTable]:
    return read_resources([resource._replace(deployed=deployed) for resource in _in_module(values["root_module"])])


def from_plan(plan: Cursor) -> list[ObservedTable]:
    changes = [change for change in plan["resource_changes"].items() if _is_ours(change) and change["deposed"].absent]
    tables = [change["address"].required() for change in changes if change["type"].text() == _TABLE]
    return read_changes([_change(plan, entry, tables) for entry in changes])


def _change(plan: Cursor, entry: Cursor, tables: list[str]) -> Change:
    address, change = entry["address"].required(), entry["change"]
    actions = {action.text() for action in change["actions"].items()}
    before = None if change["before"].absent else _resource(entry, address, change["before"])
    if change["after"].absent:
        return Change(before, None, forgotten="forget" in actions)
    written = change["after"].branches[0]
    values = written._replace(value=_marked(written.value, change["after_unknown"].branches[0].value))
    uses = known(lambda: _referred(plan, entry, tables)) or ()
    after = _resource(entry, address, plan.evaluator.cursor(values))._replace(uses=uses, deployed=actions == {"no-op"})
    return Change(before, after, replaced=bool(before) and "create" in actions and len(actions) > 1)


def _is_ours(resource: Cursor) -> bool:
    return resource["mode"].text() != "data" and resource["type"].text() in _KINDS


def _resource(resource: Cursor, address: str, values: Cursor) -> Resource:
    type, name = resource["type"].text(), resource["name"].text()
    return Resource(address, type, _KINDS[type], values, values.at, (name, f"{type}.{name}"), deployed=True)


def _subscript(instance: Cursor) -> str:
    key = instance["index_key"].text()
    if instance["index_key"].absent:
        return ""
    return f"[{key}]" if key.isdecimal() else f"[{json.dumps(key, ensure_ascii=False)}]"


def _in_module(module: Cursor) -> Iterator[Resource]:
    for resource in filter(_is_ours, module["resources"].items()):
        if resource["deposed_key"].absent:
            yield _resource(resource, resource["address"].required(), resource["values"])
    for child in module["child_modules"].items():
        yield from _in_module(child)


def _marked(value: Any, unknown: Any) -> Any:
    """`after` leaves unknown values out, or null. `after_unknown` has the same shape, and true in their place."""
    if unknown is True:
        return _AFTER_APPLY
    if isinstance(unknown, dict) and isinstance(value, dict):
        return value | {key: _marked(value.get(key), inner) for key, inner in unknown.items()}
    if isinstance(unknown, list) and isinstance(value, list):
        padded = value + [None] * (len(unknown) - len(value))
        return [_marked(*pair) for pair in zip(padded, unknown, strict=False)] + padded[len(unknown) :]
    return value


def _referred(plan: Cursor, change: Cursor, tables: list[str]) -> tuple[str, ...]:
    """The one table that a GSI's `table_name` is written to refer to."""
    module, prefix = plan["configuration"]["root_module"], change["module_address"].text()
    for name in _INSTANCE_KEY.sub("", prefix).split(".")[1::2]:
        module = module["module_calls"][name]["module"]
    own = f"{change['type'].text()}.{change['name'].text()}"
    references = {
        ".".join(filter(None, (prefix, reference.text())))
        for resource in module["resources"].items()
        if resource["address"].text() == own
        for reference in resource["expressions"]["table_name"]["references"].items()
    }
    referred = [table for table in tables if table in references]
    return tuple(referred) if len(referred) == 1 else ()
