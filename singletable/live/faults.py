"""From an item's inspection to faults, and from counted faults to findings."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from singletable.base.findings import Finding
from singletable.keys import Inspection, Keys
from singletable.keys.rendering import Item
from singletable.live.item_text import contrast_text, key_text
from singletable.live.scope import KEY_FAULTS, BackfillScope
from singletable.live.tally import Fault, Tally
from singletable.model.declaration import Declaration
from singletable.rules.data import duplicate_value, retired_key, stale_key
from singletable.rules.data.faulty_items import FaultyItems, item_checks

BACKFILL = "singletable backfill"
MIGRATE_RUN = "singletable migrate run"


def faults_of(inspection: Inspection) -> list[Fault]:
    if (
        inspection.is_record
        or inspection.is_claim
        or (inspection.entity and inspection == Inspection(inspection.entity))
    ):
        return []
    return [
        Fault(rule, inspection.entity or "", cause)
        for rule, check in item_checks().items()
        for cause in check.causes(inspection)
    ]


def split_by_purpose(faults: list[Fault], scope: BackfillScope) -> Iterator[Fault]:
    """Parts a migration's keys from an entity's others, since the advice and the gates differ for them."""
    for fault in faults:
        if fault.rule not in KEY_FAULTS or not scope.is_migrating(fault):
            yield fault
            continue
        new = tuple(field for field in fault.cause if (fault.entity, field) in scope.purpose)
        others = tuple(field for field in fault.cause if field not in new)
        yield from (fault._replace(cause=cause) for cause in (new, others) if cause)


def example_of(fault: Fault, item: Item, keys: Keys, scope: BackfillScope) -> str:
    """The table key and, where the item has some of the key, what is stored against what the schema gives."""
    if fault.rule == stale_key.RULE.id or scope.needs_rewrite(fault):
        return comparison(item, keys, fault.cause)
    return key_text(item, keys.layout.table.field_names)


def comparison(item: Item, keys: Keys, fields: tuple[str, ...]) -> str:
    return f"{key_text(item, keys.layout.table.field_names)}: {contrast_text(item, keys.differences(item), fields)}"


def findings_of(
    tally: Tally, table: str, declaration: Declaration, scope: BackfillScope, command: str = BACKFILL
) -> Iterator[tuple[Fault, Finding]]:
    """`command` is the one that the findings advise for a repair."""
    unsettled = {fault.entity for fault in tally.faults if scope.needs_rewrite(fault)}
    for fault, items in tally.faults.items():
        is_new_claim = fault.rule == duplicate_value.RULE.id and fault.entity in scope.claiming
        repair = MIGRATE_RUN if is_new_claim else command
        faulty = FaultyItems(table, fault.entity, fault.cause, items, tally.examples[fault], declaration.locate, repair)
        finding = item_checks()[fault.rule].describe(faulty)
        if scope.expects(fault):
            finding = replace(finding, severity="note", help="nothing yet: a later step of the migration deals with it")
        elif scope.needs_rewrite(fault):
            when = f" at the step that backfills {fault.entity}" if scope.defers(fault) else ""
            finding = replace(finding, help=stale_key.either_may_be_wrong(fault.entity) + when)
        elif scope.defers(fault):
            finding = replace(finding, help=f"run `{MIGRATE_RUN}` at the step that backfills {fault.entity}")
        elif scope.is_migrating(fault):
            finding = replace(finding, help=f"run `{MIGRATE_RUN}`")
        elif fault.rule == retired_key.RULE.id and fault.entity in unsettled:
            advice = f"run `{command}`; if they stay, first settle the other keys of {fault.entity}"
            finding = replace(finding, help=advice)
        yield fault, finding


def groups_json(tally: Tally) -> list[dict[str, Any]]:
    return [
        {**fault._asdict(), "entity": fault.entity or None, "items": items, "examples": tally.examples[fault]}
        for fault, items in sorted(tally.faults.items())
    ]
