"""Everything that a report shows, arranged so that its templates only lay it out."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from singletable.advice.estimate import ON_OVERLOADING, WITHOUT_NUMBERS, Estimate
from singletable.advice.figures import Figures, by_count, by_entity, by_index
from singletable.advice.repack_preview import repack_preview
from singletable.analysis.item_sets import describe
from singletable.base.findings import Finding
from singletable.compiler import Plan
from singletable.migration.change import Change
from singletable.model.key_condition import collection_condition, key_condition
from singletable.model.layout import AccessPath, Key, Layout
from singletable.model.lock import Migration
from singletable.model.table import ALL, Index, KeyField
from singletable.output.terminal import tally
from singletable.pricing.tariff import money
from singletable.report.chart import Chart, chart_of
from singletable.report.partitions import IndexSample, Partition, SampleQuery
from singletable.report.samples import Item, sample_items

COLLISIONS = ("key-collision", "ambiguous-key", "partition-collision", "query-leak")


class NumberedFinding(NamedTuple):
    """A finding, and the number that links to it."""

    number: int
    finding: Finding


Place = str | tuple[str, str | None]
"""A pattern, or an entity's key as (entity, index)."""

Marks = dict[Place, list[NumberedFinding]]
"""The errors and warnings about each place."""


class Cell(NamedTuple):
    """An entity's key in one index."""

    key: Key
    notes: list[str]
    marks: Sequence[NumberedFinding]


class Query(NamedTuple):
    """A pattern or a collection."""

    name: str
    entities: list[str]
    description: str
    condition: str
    notes: list[str]
    trial: SampleQuery | None
    marks: Sequence[NumberedFinding] = ()


class Section(NamedTuple):
    """The table or one index."""

    name: str
    kind: str
    partition_fields: str
    sort_fields: str
    projects: str
    cells: dict[str, list[Cell]]
    queries: list[Query]
    partitions: list[Partition]


class Costs(NamedTuple):
    """The cost section."""

    dollars: str
    billing: str
    charge: str
    chart: Chart
    counts: Figures
    tables: list[Figures]
    assumptions: Sequence[str]
    explanation: str = ON_OVERLOADING


class Report(NamedTuple):
    """The content of a page. `entities` gives each its hue."""

    name: str
    entities: dict[str, int]
    patterns: int
    indexes: int
    tally: str
    findings: list[NumberedFinding]
    sections: list[Section]
    index_reason: str
    repacking: str
    costs: Costs | None
    migration: Migration | None
    changes: Sequence[Change]
    without_numbers: str = WITHOUT_NUMBERS


def report_of(plan: Plan, estimate: Estimate) -> Report:
    ranked = sorted(plan.findings, key=lambda finding: finding.rule not in COLLISIONS)
    findings = [NumberedFinding(number, finding) for number, finding in enumerate(ranked, 1)]
    marks, items = _marks(findings, plan.layout), sample_items(plan)
    repacked = repack_preview(plan) if plan.locked else None
    return Report(
        name=plan.name,
        # The golden angle keeps neighbours' hues far apart.
        entities={name: (250 + 137 * place) % 360 for place, name in enumerate(plan.layout.entities)},
        patterns=len(plan.layout.access_paths),
        indexes=len(plan.table.global_indexes),
        tally=tally(plan.findings),
        findings=findings,
        sections=[_section(plan, index, items, marks) for index in (None, *plan.table.indexes)],
        index_reason=plan.index_reason,
        repacking=str(repacked or ""),
        costs=_costs(estimate) if estimate.has_numbers else None,
        migration=plan.lock.migration,
        changes=plan.changes,
    )


def _marks(findings: Sequence[NumberedFinding], layout: Layout) -> Marks:
    marks: Marks = {}
    for numbered in findings:
        if numbered.finding.severity != "note":
            for place in dict.fromkeys(_places(numbered.finding, layout)):
                marks.setdefault(place, []).append(numbered)
    return marks


def _places(finding: Finding, layout: Layout) -> Iterator[Place]:
    """An entity that has no pattern in the finding is marked in the index where the other party meets it."""
    met = [layout.access_paths[name] for party in finding.parties for name in party if name in layout.access_paths]
    for party in finding.parties:
        if access := next((layout.access_paths[name] for name in party if name in layout.access_paths), None):
            yield access.pattern.name
            yield access.pattern.entity, access.index
        elif party[0] in layout.entities:
            yield party[0], met[0].index if met else None


def _section(plan: Plan, index: Index | None, items: dict[str, list[Item]], marks: Marks) -> Section:
    layout, name = plan.layout, index.name if index else None
    on_table = [(entity.name, entity.key) for entity in layout.entities.values()]
    members = plan.members.get(index.name, ()) if index else on_table
    sample = IndexSample(members, items, index.projection if index else ALL)
    reads = [access for access in layout.access_paths.values() if access.index == name]
    readers = {access.pattern.entity for access in reads}
    cells: dict[str, list[Cell]] = {}
    for entity, key in members:
        notes = [*_key_notes(key), *(["no pattern reads it here"] if index and entity not in readers else [])]
        cells.setdefault(entity, []).append(Cell(key, notes, marks.get((entity, name), ())))
    return Section(
        name=name or "Table",
        kind="" if index is None else "LSI" if index.local else "GSI",
        partition_fields=_fields(index.partition if index else layout.table.key_fields[:1]),
        sort_fields=_fields(index.sort if index else layout.table.key_fields[1:]),
        projects=str(index.projection) if index else "",
        cells=cells,
        queries=[*(_pattern(plan, access, sample, marks) for access in reads), *_collections(layout, name, sample)],
        partitions=sample.partitions,
    )


def _fields(fields: Sequence[KeyField]) -> str:
    return ", ".join(field.name if field.type == "S" else f"{field.name} ({field.type})" for field in fields)


def _key_notes(key: Key) -> Iterator[str]:
    if key.when:
        yield f"when {' and '.join(map(describe, key.when))}"
    if key.shards > 1:
        yield f"{key.shards} shards"


def _pattern(plan: Plan, access: AccessPath, sample: IndexSample, marks: Marks) -> Query:
    pattern = access.pattern
    entity = plan.declaration.entities.get(pattern.entity)
    usage = entity.usage.get(pattern.name) if entity else None
    condition = key_condition(access.key, pattern.by)
    filters = [*(map(describe, pattern.when) if access.index is None else ()), *pattern.filter]
    returns = pattern.returns if isinstance(pattern.returns, str) else ", ".join(pattern.returns)
    notes = [
        plan.reasons.get(pattern.name, ""),
        "" if pattern.query else "is never queried by itself",
        f"in order of {', '.join(pattern.order)}" if pattern.order else "",
        f"filter: {', '.join(filters)}" if filters else "",
        f"returns {returns}" if pattern.returns != "all" else "",
    ]
    return Query(
        pattern.name,
        [pattern.entity],
        (usage and usage.description) or "",
        str(condition),
        [note for note in notes if note],
        sample.trial(pattern.entity, access.key, condition),
        marks.get(pattern.name, ()),
    )


def _collections(layout: Layout, index: str | None, sample: IndexSample) -> Iterator[Query]:
    for name, members in layout.collections().items():
        if members[0].index == index:
            condition = collection_condition(name, members)
            entities = [member.pattern.entity for member in members]
            note = f"a collection of {', '.join(member.pattern.name for member in members)}"
            yield Query(
                name, entities, "", str(condition), [note], sample.trial(entities[0], members[0].key, condition)
            )


def _costs(estimate: Estimate) -> Costs:
    bill = estimate.bill
    return Costs(
        money(bill.dollars),
        bill.tariff.billing,
        money(estimate.index_charge),
        chart_of(estimate),
        by_count(estimate),
        [by_index(estimate), by_entity(estimate)],
        estimate.assumptions,
    )
