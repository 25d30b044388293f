"""Everything that a report shows, arranged so that its templates only lay it out."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from singletable.advice.alternatives import is_large
from singletable.advice.estimate import ON_OVERLOADING, WITHOUT_NUMBERS, estimate
from singletable.advice.figures import Figures, by_count, by_entity, by_index
from singletable.advice.repack_preview import repack_preview
from singletable.analysis.key_notes import all_of, key_notes
from singletable.base.wording import counted
from singletable.compiler import Plan
from singletable.model.key_condition import collection_condition, key_condition
from singletable.model.layout import AccessPath, Key, KeyPart, Layout
from singletable.model.table import ALL, Index
from singletable.output.terminal import tally
from singletable.pricing.load import has_numbers
from singletable.pricing.tariff import Tariff, money
from singletable.report.attributes import AttributeRow, attribute_rows
from singletable.report.chart import Bar, bars_of
from singletable.report.marks import Mark, Marks, Waived, marks_by_place, standing, waived
from singletable.report.partitions import IndexSample, Partition, SampleQuery
from singletable.report.samples import SampleItem, sample_items

SEARCHED_BRIEFLY = (
    "This design has so many keys that plans with fewer GSIs than the planner would choose were searched only briefly,"
    " and those with more are left out. The cost command searches them all."
)


class Cell(NamedTuple):
    """An entity's key in one index."""

    key: Key
    notes: list[str]
    marks: Sequence[Mark]


class Entity(NamedTuple):
    """An entity's attributes, and the partition key of the claim item for each of its unique values."""

    number: int
    hue: int
    attributes: list[AttributeRow]
    claims: dict[str, Sequence[KeyPart]]


class Query(NamedTuple):
    """A pattern or a collection. One that is never sent has no `condition`. Only the HTML runs the `trial`."""

    name: str
    entities: list[str]
    description: str
    condition: str
    notes: list[str]
    trial: Callable[[], SampleQuery | None] | None
    marks: Sequence[Mark]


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
    bars: list[Bar]
    counts: Figures
    tables: list[Figures]
    assumptions: Sequence[str]
    explanation: str


class Report(NamedTuple):
    """The content of a page, besides the plan's own members."""

    plan: Plan
    entities: dict[str, Entity]
    tally: str
    findings: list[Mark]
    waivers: list[Waived]
    sections: list[Section]
    repacking: str
    costs: Costs | None
    keys_as_of: str
    without_numbers: str = WITHOUT_NUMBERS


def report_of(plan: Plan, tariff: Tariff) -> Report:
    layout, findings, waivers = plan.layout, standing(plan), waived(plan)
    marks, items = marks_by_place(findings, waivers, layout), sample_items(plan)
    tallies = [tally(plan.findings), counted(len(waivers), "waiver") if waivers else ""]
    return Report(
        plan=plan,
        entities=_entities(layout),
        tally=", ".join(filter(None, tallies)),
        findings=findings,
        waivers=waivers,
        sections=[_section(plan, index, items, marks) for index in (None, *plan.table.indexes)],
        repacking=str(repack_preview(plan) or ""),
        costs=_costs(plan, tariff),
        keys_as_of=_keys_as_of(plan),
    )


def _entities(layout: Layout) -> dict[str, Entity]:
    return {
        name: Entity(
            number,
            # The golden angle keeps neighbours' hues far apart.
            hue=(250 + 137 * number) % 360,
            attributes=attribute_rows(entity, layout.table.ttl),
            claims={claim.name: claim.key.partition for claim in entity.claims},
        )
        for number, (name, entity) in enumerate(layout.entities.items())
    }


def _keys_as_of(plan: Plan) -> str:
    step = f"at step {plan.lock.migration.position}" if plan.lock.migration else ""
    return " ".join(filter(None, ["as they would be once the changes are locked" if plan.changes else "", step]))


def _section(plan: Plan, index: Index | None, items: dict[str, list[SampleItem]], marks: Marks) -> Section:
    layout, name = plan.layout, index.name if index else None
    on_table = [(entity.name, entity.key) for entity in layout.entities.values()]
    members: Sequence[tuple[str, Key]] = plan.members[index.name] if index else on_table
    sample = IndexSample(members, items, index.projection if index else ALL)
    reads = [access for access in layout.access_paths.values() if access.index == name]
    readers = {access.pattern.entity for access in reads}
    cells: dict[str, list[Cell]] = {}
    for entity, key in members:
        notes = list(key_notes(key, layout.entities[entity].attributes))
        notes += ["no pattern reads it here"] if index and entity not in readers else []
        notes += ["the migration removes it"] if layout.entities[entity].removed else []
        cells.setdefault(entity, []).append(Cell(key, notes, marks.get((entity, name), ())))
    return Section(
        name=name or "Table",
        kind=index.kind if index else "",
        partition_fields=", ".join(map(str, index.partition if index else layout.table.key_fields[:1])),
        sort_fields=", ".join(map(str, index.sort if index else layout.table.key_fields[1:])),
        projects=str(index.projection) if index else "",
        cells=cells,
        queries=[
            *(_pattern(plan, access, sample, marks) for access in reads),
            *_collections(layout, name, sample, marks),
        ],
        partitions=sample.partitions,
    )


def _pattern(plan: Plan, access: AccessPath, sample: IndexSample, marks: Marks) -> Query:
    pattern = access.pattern
    entity = plan.declaration.entities.get(pattern.entity)
    usage = entity.usage.get(pattern.name) if entity else None
    condition = key_condition(access.key, pattern.by)
    when = pattern.when if access.index is None else ()
    filters = [*([all_of(when)] if when else []), *pattern.filter]
    returns = pattern.returns if isinstance(pattern.returns, str) else ", ".join(pattern.returns)
    other_way = f"read through {', '.join(pattern.collections)}" if pattern.collections else "scanned"
    notes = [
        plan.reasons.get(pattern.name, ""),
        "" if pattern.query else f"never queried by itself, only {other_way}",
        f"one request for each of {access.key.shards} shards" if pattern.query and access.key.shards > 1 else "",
        f"in order of {', '.join(pattern.order)}" if pattern.order else "",
        f"filter: {', '.join(filters)}" if filters else "",
        f"returns {returns}" if pattern.returns != "all" else "",
    ]
    return Query(
        pattern.name,
        [pattern.entity],
        (usage and usage.description) or "",
        str(condition) if pattern.query else "",
        [note for note in notes if note],
        partial(sample.query, pattern.entity, access.key, condition, when) if pattern.query and access.ready else None,
        marks.get(pattern.name, ()),
    )


def _collections(layout: Layout, index: str | None, sample: IndexSample, marks: Marks) -> Iterator[Query]:
    for name, every in layout.collections().items():
        members = [member for member in every if member.ready] or every
        first = members[0]
        if first.index == index:
            condition = collection_condition(name, members)
            entities = [member.pattern.entity for member in members]
            note = f"a collection of {', '.join(member.pattern.name for member in members)}"
            trial = partial(sample.query, entities[0], first.key, condition) if first.ready else None
            yield Query(name, entities, "", str(condition), [note], trial, marks.get(name, ()))


def _costs(plan: Plan, tariff: Tariff) -> Costs | None:
    if not any(map(has_numbers, plan.declaration.entities.values())):
        return None
    brief = is_large(plan.fresh)
    estimated = estimate(plan, tariff, brief=brief)
    if not estimated.has_numbers:
        return None
    return Costs(
        money(estimated.bill.dollars),
        tariff.billing,
        money(estimated.index_charge),
        bars_of(estimated),
        by_count(estimated),
        [by_index(estimated), by_entity(estimated)],
        estimated.assumptions,
        f"{SEARCHED_BRIEFLY} {ON_OVERLOADING}" if brief else ON_OVERLOADING,
    )
