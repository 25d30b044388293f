"""A plan, laid out for a person."""

import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from singletable.advice.repack_preview import repack_preview
from singletable.analysis.key_notes import all_of, key_notes
from singletable.base.grouping import grouped
from singletable.cli.console import Line, Listing, line, width_of
from singletable.cli.summaries import headline
from singletable.compiler import Plan
from singletable.model.key_condition import KeyCondition, collection_condition, key_condition
from singletable.model.layout import AccessPath, Key, KeyPart, Layout
from singletable.model.table import KeyField

if TYPE_CHECKING:
    from singletable.advice.overloading import Advice

_SLOT = re.compile(r"(\{[^{}]+\})")


def plan_text(plan: Plan, advice: "Advice | None") -> str:
    layout, table, out = plan.layout, plan.table, Listing()
    reads = grouped(layout.access_paths.values(), lambda access: access.index)
    on_table = [(entity.name, entity.key) for entity in layout.entities.values()]
    out.add(line(headline(plan), "bold"))
    _heading(out, "Table", f"expires items at {table.ttl}" if table.ttl else "")
    _keys(out, layout, table.key_fields[:1], table.key_fields[1:], on_table)
    _patterns(out, plan, reads.get(None, ()))
    for index in table.indexes:
        _heading(out, f"{index.kind} {index.name}", f"projects {index.projection}")
        _keys(out, layout, index.partition, index.sort, plan.members[index.name])
        _patterns(out, plan, reads.get(index.name, ()))
    _collections(out, plan)
    _remarks(out, plan, advice)
    return out.text()


def _heading(out: Listing, title: str, detail: str = "") -> None:
    out.add([])
    out.add(line(title, "bold magenta") + line(detail and f"  {detail}"))


def _keys(
    out: Listing,
    layout: Layout,
    partition: Sequence[KeyField],
    sort: Sequence[KeyField],
    members: Sequence[tuple[str, Key]],
) -> None:
    """Entity, partition and sort side by side where they fit, and else stacked, so that templates stay whole."""
    headings = ["Entity", *(", ".join(map(str, fields)) for fields in (partition, sort) if fields)]
    if not members:
        out.add(line(f"Keyed on {' / '.join(headings[1:])}. No entity is in it.", "dim"), 2)
        return
    rows = [[line(name, "bold"), _templates(key.partition), _templates(key.sort)] for name, key in members]
    notes = [list(key_notes(key, layout.entities[name].attributes)) for name, key in members]
    shared = [note for note in notes[0] if len(notes) > 1 and all(note in own for own in notes)]
    widths = [max(width_of(line(text)), *(width_of(row[at]) for row in rows)) for at, text in enumerate(headings)]
    last = max((at for at in range(len(widths)) if out.fits([*widths[:at], max(widths[at:])])), default=0)
    cells = [
        [*([one] for one in row[:last]), [*filter(None, row[last:]), *(line(n, "dim") for n in own if n not in shared)]]
        for row, own in zip(rows, notes, strict=True)
    ]
    out.add_table([*headings[:last], " / ".join(headings[last:])], cells, ruled=last < len(headings) - 1)
    if shared:
        out.add(line(f"all: {'; '.join(shared)}", "dim"), 2)


def _templates(parts: Sequence[KeyPart]) -> Line:
    return _with_slots(", ".join(part.template.text for part in parts))


def _with_slots(text: str) -> Line:
    return [segment for at, piece in enumerate(_SLOT.split(text)) for segment in line(piece, "cyan" if at % 2 else "")]


def _patterns(out: Listing, plan: Plan, reads: Iterable[AccessPath]) -> None:
    for access in reads:
        pattern = access.pattern
        entity = plan.declaration.entities.get(pattern.entity)
        usage = entity.usage.get(pattern.name) if entity else None
        notes = [plan.reasons.get(pattern.name, "")]
        if pattern.order:
            notes.append(f"in order of {', '.join(pattern.order)}")
        if pattern.when and access.index is None:
            notes.append(f"keeps items whose {all_of(pattern.when)}")
        if pattern.filter:
            notes.append(f"filters on {', '.join(pattern.filter)}")
        if not pattern.query:
            notes.append("is never queried by itself")
        if not access.ready:
            notes.append("cannot be queried until the migration has filled its key")
        description = " ".join(((usage and usage.description) or "").split())
        _query(out, pattern.name, description, key_condition(access.key, pattern.by), notes)


def _collections(out: Listing, plan: Plan) -> None:
    collections = plan.layout.collections()
    if collections:
        _heading(out, "Collections")
    for name, members in collections.items():
        names = ", ".join(member.pattern.name for member in members)
        _query(out, name, f"on {members[0].index or 'the table'}", collection_condition(name, members), [names])


def _query(out: Listing, name: str, description: str, condition: KeyCondition, notes: Iterable[str]) -> None:
    out.add(line(name, "bold") + line(description and f"  {description}", "italic"), 2)
    text = str(condition)
    for clause in [text] if width_of(line(text)) + 4 <= out.width else re.split(" (?=AND )", text):
        out.add(_with_slots(clause), 4)
    if note := "; ".join(filter(None, notes)):
        out.add(line(note, "dim"), 4)


def _remarks(out: Listing, plan: Plan, advice: "Advice | None") -> None:
    if plan.index_reason:
        _paragraph(out, "Why no fewer GSIs", plan.index_reason)
    if migration := plan.migration_under_way:
        title = f"Migration, step {migration.position} of {len(migration.steps)}"
        _paragraph(out, title, f"{migration.current.description}\n`singletable migrate status` says what to do.")
    if plan.proposed_migration:
        _paragraph(out, "Not locked yet", "The changes would take a migration. `singletable diff` lists its steps.")
    if repacked := repack_preview(plan):
        _paragraph(out, "Repacking", str(repacked))
    if advice:
        _paragraph(out, "Overloading", "\n".join([advice.summary, *map(str, advice.edits), advice.caveat]))


def _paragraph(out: Listing, title: str, text: str) -> None:
    _heading(out, title)
    for one in text.split("\n"):
        out.add(line(one), 2)
