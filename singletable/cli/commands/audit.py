import gc
from functools import cache
from itertools import islice
from typing import Annotated

import typer

from singletable.base.errors import InputError
from singletable.base.wording import counted, listed
from singletable.cli.live_options import RateOption, SegmentsOption
from singletable.cli.options import CheckFormatOption, LockOption, SchemaArgument, StrictOption
from singletable.cli.outcome import Outcome
from singletable.cli.scanning import scanning
from singletable.cli.table_options import ConnectionOptions, ItemsOption, TableOption
from singletable.documents.item_files import ItemFiles
from singletable.live.audit import audit, audit_items
from singletable.live.faults import findings_of, groups_json
from singletable.live.preconditions import decided_by_library, require_same_key
from singletable.live.scan import SEGMENTS
from singletable.live.scope import scope_of
from singletable.live.table import LiveTable
from singletable.project import Project
from singletable.rules.waivers import apply_waivers


def run(
    schema: SchemaArgument,
    table: TableOption = None,
    items: ItemsOption = None,
    sample: Annotated[int | None, typer.Option(metavar="N", min=1, help="Read only N items.")] = None,
    rate: RateOption = None,
    segments: SegmentsOption = SEGMENTS,
    *,
    connection: ConnectionOptions,
    strict: StrictOption = False,
    lock: LockOption = None,
    format: CheckFormatOption = "text",
) -> Outcome:
    """Compare a table's items, live or in files, with the schema. It writes nothing."""
    if (table is None) == (items is None):
        raise InputError("give either --table NAME or --items PATH")
    project = Project.open(schema, lock)
    plan = project.check()
    in_force = project.lock or plan.lock
    scope = scope_of(in_force)
    if items:
        gc.enable()
        files = ItemFiles(items, in_force.layout.table)
        stream = iter(files)
        is_whole = cache(lambda: next(stream, None) is None and not files.partial)
        name, tally, complete = str(items), audit_items(islice(stream, sample), scope, is_whole), is_whole()
        if not tally.totals["read"]:
            raise InputError(f"{items} holds no items, so nothing was checked")
    else:
        live = LiveTable(str(table), connection, rate=rate, connections=segments)
        require_same_key(in_force.layout.table, live.observe())
        with scanning(live) as progress:
            tally, complete = audit(live, scope, segments=segments, sample_size=sample, progress=progress)
        name = live.own_name
    found = (finding for _, finding in findings_of(tally, name, plan.declaration, scope))
    findings, _ = apply_waivers(found, plan.declaration.waivers)
    read = counted(tally.totals["read"], "item")
    if complete:
        text, success = f"Read all of {name}: {read}.", "No errors."
    else:
        text, success = f"Read a sample of {name}: {read}. It proves nothing of the rest.", "No errors in the sample."
    if opaque := decided_by_library(in_force.layout):
        text += f"\nNot checked: whether items of {listed(opaque)} are in the indexes that a callback decides on."
    data = {"table": name, "read": tally.totals["read"], "complete": complete, "faults": groups_json(tally)}
    return Outcome([*plan.errors, *findings], text, success, data, strict=strict)
