"""From an item's inspection to faults, and from counted faults to findings."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from types import ModuleType
from typing import Any

from singletable.findings import Finding
from singletable.keys import Inspection
from singletable.live.scope import Scope
from singletable.live.tally import Fault, Tally
from singletable.model.declaration import Declaration
from singletable.rules.catalogue import modules_of
from singletable.rules.data.group import Group


def faults_of(inspection: Inspection) -> list[Fault]:
    if inspection.entity is not None and inspection == Inspection(inspection.entity):
        return []
    return [
        Fault(rule, inspection.entity or "", cause)
        for rule, module in _rules().items()
        if hasattr(module, "causes")
        for cause in module.causes(inspection)
    ]


def findings_of(tally: Tally, table: str, declaration: Declaration, scope: Scope) -> Iterator[tuple[Fault, Finding]]:
    for fault, items in tally.faults.items():
        group = Group(table, fault.entity, fault.cause, items, tally.examples[fault], declaration.locate)
        finding = _rules()[fault.rule].describe(group)
        if scope.expects(fault):
            finding = replace(finding, severity="note", help="nothing yet: a later step of the migration deals with it")
        elif scope.defers(fault):
            finding = replace(finding, help=f"run `singletable backfill` at the step that backfills {fault.entity}")
        yield fault, finding


def groups_json(tally: Tally) -> list[dict[str, Any]]:
    return [
        {**fault._asdict(), "entity": fault.entity or None, "items": items, "examples": tally.examples[fault]}
        for fault, items in sorted(tally.faults.items())
    ]


@cache
def _rules() -> dict[str, ModuleType]:
    return {module.RULE.id: module for module in modules_of("data")}
