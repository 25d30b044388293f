"""A plan, laid out for a person."""

import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from rich.cells import cell_len
from rich.console import RenderableType
from rich.padding import Padding
from rich.text import Text

from singletable.advice.repack_preview import repack_preview
from singletable.analysis.item_sets import describe
from singletable.cli.console import console_on, grid, rendered, styled
from singletable.cli.wording import headline
from singletable.compiler import Plan
from singletable.model.attribute import Attribute, Condition
from singletable.model.key_condition import KeyCondition, collection_condition, key_condition
from singletable.model.layout import AccessPath, Key, KeyPart, Layout
from singletable.model.table import KeyField
from singletable.planner.grouping import grouped

if TYPE_CHECKING:
    from singletable.advice.overloading import Advice


def plan_text(plan: Plan, advice: "Advice | None") -> str:
    layout, table = plan.layout, plan.table
    reads = grouped(layout.access_paths.values(), lambda access: access.index)
    on_table = [(entity.name, entity.key) for entity in layout.entities.values()]
    parts: list[RenderableType] = [styled(headline(plan), "bold")]
    parts += _heading("Table", f"expires items at {table.ttl}" if table.ttl else "")
    parts.append(_keys(layout, table.key_fields[:1], table.key_fields[1:], on_table))
    parts += _patterns(plan, reads.get(None, ()))
    for index in table.indexes:
        parts += _heading(f"{'LSI' if index.local else 'GSI'} {index.name}", f"projects {index.projection}")
        parts.append(_keys(layout, index.partition, index.sort, plan.members[index.name]))
        parts += _patterns(plan, reads.get(index.name, ()))
    return rendered(*parts, *_collections(plan), *_remarks(plan, advice))


def _heading(title: str, detail: str = "") -> list[RenderableType]:
    return ["", Text("  ", overflow="fold").join([styled(title, "bold magenta"), styled(detail)])]


def _keys(
    layout: Layout, partition: Sequence[KeyField], sort: Sequence[KeyField], members: Sequence[tuple[str, Key]]
) -> RenderableType:
    """Entity, partition and sort side by side where they fit, and else stacked, so that templates stay whole."""
    headings = ["Entity", *(", ".join(map(_field, fields)) for fields in (partition, sort) if fields)]
    if not members:
        return _indented(styled(f"Keyed on {' / '.join(headings[1:])}. No entity is in it.", "dim"), 2)
    rows = [[styled(name, "bold"), _templates(key.partition), _templates(key.sort)] for name, key in members]
    notes = [list(_notes(key, layout.entities[name].attributes)) for name, key in members]
    shared = [note for note in notes[0] if len(notes) > 1 and all(note in own for own in notes)]
    widths = [max(cell_len(text), *(row[at].cell_len for row in rows)) for at, text in enumerate(headings)]
    last = _last_column(widths)
    table = grid(*headings[:last], " / ".join(headings[last:]))
    table.show_lines = last < len(headings) - 1
    table.caption, table.caption_justify = styled(f"  all: {'; '.join(shared)}", "dim") if shared else None, "left"
    for row, own in zip(rows, notes, strict=True):
        table.add_row(*row[:last], _lines([*row[last:], *(styled(n, "dim") for n in own if n not in shared)]))
    return table


def _last_column(widths: Sequence[int]) -> int:
    """The latest column into which the rest can be stacked within the terminal. Each costs 3 cells of border."""
    fitting = (
        last for last in range(len(widths)) if sum(widths[:last]) + max(widths[last:]) + 3 * (last + 1) < _width()
    )
    return max(fitting, default=0)


def _width() -> int:
    return console_on(sys.stdout).width


def _field(field: KeyField) -> str:
    return field.name if field.type == "S" else f"{field.name} ({field.type})"


def _templates(parts: Sequence[KeyPart]) -> Text:
    text = styled(", ".join(part.template.text for part in parts))
    text.highlight_regex(r"\{[^{}]+\}", "cyan")
    return text


def _notes(key: Key, attributes: Mapping[str, Attribute]) -> Iterator[str]:
    sparse = {
        name: Condition(name)
        for template in key.templates
        for name in template.required_names
        if name in attributes and attributes[name].optional
    }
    if conditions := sparse | {clause.attribute: clause for clause in key.when}:
        yield f"when {_when(conditions.values())}"
    if key.opaque:
        yield "when a callback says so"
    if key.shards > 1:
        yield f"{key.shards} shards"
    for case in sorted({template.case for template in key.templates if template.case}):
        yield f"{case} case"


def _when(conditions: Iterable[Condition]) -> str:
    return " and ".join(map(describe, conditions))


def _patterns(plan: Plan, reads: Iterable[AccessPath]) -> Iterator[RenderableType]:
    for access in reads:
        pattern = access.pattern
        entity = plan.declaration.entities.get(pattern.entity)
        usage = entity.usage.get(pattern.name) if entity else None
        notes = [plan.reasons.get(pattern.name, "")]
        if pattern.order:
            notes.append(f"in order of {', '.join(pattern.order)}")
        if pattern.when and access.index is None:
            notes.append(f"keeps items whose {_when(pattern.when)}")
        if pattern.filter:
            notes.append(f"filters on {', '.join(pattern.filter)}")
        if not pattern.query:
            notes.append("is never queried by itself")
        if not access.ready:
            notes.append("cannot be queried until the migration has filled its key")
        description = " ".join(((usage and usage.description) or "").split())
        yield from _query(pattern.name, description, key_condition(access.key, pattern.by), notes)


def _collections(plan: Plan) -> Iterator[RenderableType]:
    collections = plan.layout.collections()
    if collections:
        yield from _heading("Collections")
    for name, members in collections.items():
        names = ", ".join(member.pattern.name for member in members)
        yield from _query(name, f"on {members[0].index or 'the table'}", collection_condition(name, members), [names])


def _query(name: str, description: str, condition: KeyCondition, notes: Iterable[str]) -> Iterator[RenderableType]:
    yield _indented(Text("  ", overflow="fold").join([styled(name, "bold"), styled(description, "italic")]), 2)
    clauses = styled(str(condition))
    if clauses.cell_len + 4 > _width():
        clauses.plain = clauses.plain.replace(" AND ", "\nAND ")
    clauses.highlight_regex(r"\{[^{}]+\}", "cyan")
    yield _indented(clauses, 4)
    if note := "; ".join(filter(None, notes)):
        yield _indented(styled(note, "dim"), 4)


def _remarks(plan: Plan, advice: "Advice | None") -> Iterator[RenderableType]:
    if plan.index_reason:
        yield from _paragraph("Why no fewer GSIs", plan.index_reason)
    if migration := plan.lock.migration:
        title = f"Migration, step {migration.position} of {len(migration.steps)}"
        yield from _paragraph(title, f"{migration.current.description}\n`singletable migrate status` says what to do.")
    if plan.locked and (repacked := repack_preview(plan)):
        yield from _paragraph("Repacking", str(repacked))
    if advice:
        yield from _paragraph("Overloading", "\n".join([advice.summary, *map(str, advice.edits), advice.caveat]))


def _paragraph(title: str, text: str) -> Iterator[RenderableType]:
    yield from _heading(title)
    yield from (_indented(styled(line), 2) for line in text.split("\n"))


def _lines(texts: Iterable[Text]) -> Text:
    return Text("\n", overflow="fold").join(text for text in texts if text)


def _indented(text: Text, cells: int) -> RenderableType:
    return Padding(text, (0, 0, 0, cells), expand=False)
