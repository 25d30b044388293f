"""`singletable audit`."""

from typing import Annotated

import typer

from singletable.base.wording import counted, listed
from singletable.cli.options import CheckFormat, CheckFormatOption, LockOption, SchemaArgument, StrictOption
from singletable.cli.outcome import Outcome
from singletable.cli.scanning import LiveTableOption, RateOption, SegmentsOption, scanning
from singletable.cli.table_options import ConnectionOptions
from singletable.live.audit import audit
from singletable.live.faults import findings_of, groups_json
from singletable.live.preconditions import decided_by_library, require_same_key
from singletable.live.scan import SEGMENTS
from singletable.live.scope import scope_of
from singletable.live.table import LiveTable
from singletable.project import Project
from singletable.rules.waivers import apply_waivers


def run(
    schema: SchemaArgument,
    table: LiveTableOption,
    sample: Annotated[int | None, typer.Option(metavar="N", min=1, help="Read only N items.")] = None,
    rate: RateOption = None,
    segments: SegmentsOption = SEGMENTS,
    *,
    connection: ConnectionOptions,
    strict: StrictOption = False,
    lock: LockOption = None,
    format: CheckFormatOption = CheckFormat.text,
) -> Outcome:
    """Compare a live table's items with the schema. It writes nothing."""
    project = Project.open(schema, lock)
    plan = project.check()
    in_force = project.lock or plan.lock
    live = LiveTable(table, connection, rate=rate, connections=segments)
    require_same_key(in_force.layout.table, live.observe())
    scope = scope_of(in_force)
    with scanning(live) as progress:
        result = audit(live, scope, segments=segments, sample_size=sample, progress=progress)
    tally, complete = result.tally, result.complete
    found = (finding for _, finding in findings_of(tally, live.own_name, plan.declaration, scope))
    findings, _ = apply_waivers(found, plan.declaration.waivers)
    items = counted(tally.totals["read"], "item")
    lines = [
        f"Read all of {live.own_name}: {items}."
        if complete
        else f"Read a sample of {live.own_name}: {items}. It proves nothing of the rest."
    ]
    if opaque := decided_by_library(in_force.layout):
        lines.append(f"Not checked: whether items of {listed(opaque)} are in the indexes that a callback decides on.")
    data = {"table": live.own_name, "read": tally.totals["read"], "complete": complete, "faults": groups_json(tally)}
    success = "No errors." if complete else "No errors in the sample."
    return Outcome([*plan.errors, *findings], "\n".join(lines), success, data, strict=strict)
