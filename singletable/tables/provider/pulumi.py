"""Pulumi: `stack export`, `preview --json`, and the inputs that a program or a policy holds."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from singletable.tables.observed import ObservedTable
from singletable.tables.provider.plan import Change, read_changes
from singletable.tables.provider.resource import Kind, Resource, read_resources
from singletable.tables.reading.cursor import Cursor, Evaluator, Located, Unresolvable, known

TABLE = "aws:dynamodb/table:Table"
INDEX = "aws:dynamodb/globalSecondaryIndex:GlobalSecondaryIndex"
_KINDS: dict[str, Kind] = {
    TABLE: "table",
    INDEX: "index",
    "aws:dynamodb/tableReplica:TableReplica": "replica",
    "aws:dynamodb/kinesisStreamingDestination:KinesisStreamingDestination": "destination",
}

# The engine's stand-ins for an unknown string, boolean, number, list and mapping.
_UNKNOWNS = (
    "04da6b54-80e4-46f7-96ec-b56ff0331ba9",
    "1c4a061d-8072-4f0a-a4cb-0ff528b18fe7",
    "3eeb2bf0-c639-47a8-9e75-3b44932eb421",
    "6a19a0b0-7e62-4c92-b797-7f8e31da9cc2",
    "dd056dcd-154b-4c76-9bd3-c8f88648b5ff",
)
_SIGNATURE = "4dabf18193072939515e22adb298388d"
_REPLACEMENTS = ("replace", "create-replacement", "import-replacement")
# These clear away an old copy, which the steps of its replacement account for.
_CLEANUPS = ("delete-replaced", "discard-replaced", "remove-pending-replace")


class PulumiEvaluator(Evaluator):
    """An evaluator of the engine's unknown values and secrets."""

    def expand(self, branch: Located) -> list[Located]:
        value = branch.value
        if isinstance(value, str) and value in _UNKNOWNS:
            raise Unresolvable("it is known only after the update", branch.at)
        wrapped = isinstance(value, dict) and _SIGNATURE in value
        if wrapped and "value" in value:
            return self.expand(branch.child("value"))
        if wrapped and isinstance(value.get("plaintext"), str):
            try:
                return self.expand(branch._replace(value=json.loads(value["plaintext"])))
            except ValueError:
                raise branch.malformed("has a plaintext that is not JSON") from None
        if wrapped or value == "[secret]":
            raise Unresolvable("it is a secret", branch.at, "run pulumi with --show-secrets")
        return super().expand(branch)


def from_pulumi_inputs(props: Mapping[str, Any], *, name: str = "the table", protect: bool = False) -> ObservedTable:
    """`props` are as the engine has them: camelCase, with its stand-ins for unknown values."""
    return from_pulumi_resources([(TABLE, name, props, protect)])[0]


def from_pulumi_resources(
    resources: Iterable[tuple[str, str, Mapping[str, Any], bool]], uses: Mapping[str, Iterable[str]] | None = None
) -> list[ObservedTable]:
    """The tables among a stack's (type, name or URN, props, protect), joined by their separate GSIs.

    A GSI is matched by its table's name. While that is unknown, `uses` says which resources its `tableName` depends on.
    """
    found = []
    for type, id, props, protect in resources:
        if type in (TABLE, INDEX):
            values = PulumiEvaluator().cursor(Located.in_memory(dict(props), id.rpartition("::")[2]))
            used = tuple((uses or {}).get(id, ()))
            found.append(Resource(id, type, _KINDS[type], values, values.at, uses=used, kept=protect))
    return read_resources(found)


def from_export(deployment: Cursor) -> list[ObservedTable]:
    states = [state for state in deployment["resources"].items() if _is_ours(state) and not state["delete"].flag()]
    return _labelled(read_resources([_resource(state, deployed=True) for state in states]))


def from_preview(preview: Cursor) -> list[ObservedTable]:
    """A replacement is up to three steps with one URN."""
    changes: dict[str, Change] = {}
    for step in preview["steps"].items():
        if not (_is_ours(step["oldState"]) or _is_ours(step["newState"])):
            continue
        op, urn = step["op"].text(), step["urn"].text()
        if op not in _CLEANUPS and not (op == "delete" and step["oldState"]["delete"].flag()):
            change, earlier = _change(step, op, urn), changes.get(urn, Change(None, None))
            changes[urn] = change._replace(
                before=change.before or earlier.before, replaced=change.replaced or earlier.replaced
            )
    return _labelled(read_changes(list(changes.values())))


def _change(step: Cursor, op: str, urn: str) -> Change:
    old, new = step["oldState"], step["newState"]
    before = _resource(old, deployed=True)._replace(id=urn) if _is_ours(old) else None
    if op in ("delete", "discard") or not _is_ours(new):
        return Change(before, None, forgotten=op != "delete" or old["retainOnDelete"].flag() or old["external"].flag())
    read = new["external"].flag() or op == "refresh"
    after = _resource(new, deployed=read)._replace(id=urn)
    differing = [reason.text() for reason in step["diffReasons"].items()]
    replaced = op in _REPLACEMENTS and not (read or old["external"].flag())
    return Change(before, after, replaced, differing=differing or (() if op in ("same", "import") else None))


def _is_ours(state: Cursor) -> bool:
    return state["type"].text() in _KINDS


def _resource(state: Cursor, *, deployed: bool) -> Resource:
    """Outputs say what the provider found, and inputs only what the program asked for."""
    type, outputs = state["type"].text(), state["outputs"]
    shown = deployed and any(not outputs[name].surely_absent for name in ("hashKey", "indexName", "globalTableArn"))
    uses = known(lambda: tuple(urn.text() for urn in state["propertyDependencies"]["tableName"].items()))
    kept = state["protect"].flag() or state["retainOnDelete"].flag()
    values = outputs if shown else state["inputs"]
    urn = state["urn"]
    return Resource(urn.text(), type, _KINDS[type], values, urn.at, uses=uses or (), kept=kept, deployed=deployed)


def _labelled(tables: list[ObservedTable]) -> list[ObservedTable]:
    """By the resource's name, unless two have the same."""
    names = [table.label.split("::", 3)[-1] for table in tables]
    labels = [name if names.count(name) == 1 else table.label for name, table in zip(names, tables, strict=True)]
    return [
        replace(
            table, label=label, names=(table.label, name), before=table.before and replace(table.before, label=label)
        )
        for table, name, label in zip(tables, names, labels, strict=True)
    ]
