from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from singletable.base.findings import Finding, SchemaError
from singletable.base.wording import counted, listed
from singletable.cli.live_options import AssumeOneRegionOption, BackfillOptions, LiveTableOption, RewriteOption
from singletable.cli.options import FormatOption, LockOption, SchemaArgument
from singletable.cli.outcome import Outcome
from singletable.cli.scanning import say, scanning
from singletable.cli.table_options import ConnectionOptions
from singletable.compiler import Plan
from singletable.live.backfill import Backfill
from singletable.live.checkpoint import default_path, digest, starting_point
from singletable.live.claims import claims_summary
from singletable.live.faults import findings_of, groups_json
from singletable.live.preconditions import current_lock, require_known_keys, require_one_writer_region, require_same_key
from singletable.live.scope import KEY_FAULTS, BackfillScope, left_for_later, scope_of
from singletable.live.table import LiveTable
from singletable.live.tally import Tally
from singletable.lock import lock_text
from singletable.model.lock import Lock
from singletable.pricing.tariff import Prices, list_prices, read_prices
from singletable.project import Project
from singletable.rules.data import missing_claim, missing_key, retired_key, stale_key
from singletable.rules.gate import step_not_deployed, unchecked_gate
from singletable.rules.waivers import apply_waivers

_VERBS = {
    missing_key.RULE.id: "add",
    stale_key.RULE.id: "overwrite or remove",
    retired_key.RULE.id: "remove the retired",
    missing_claim.RULE.id: "claim",
}
_NO_CHECKPOINT = "No folder could take a checkpoint, so a run that stops starts again; --checkpoint names a place."


def run(
    schema: SchemaArgument,
    table: LiveTableOption,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Write nothing; count the writes and price them.")] = False,
    rewrite: RewriteOption = None,
    *,
    settings: BackfillOptions,
    prices: Annotated[Path | None, typer.Option(metavar="PATH", help="A JSON file of prices for --dry-run.")] = None,
    assume_one_region: AssumeOneRegionOption = False,
    connection: ConnectionOptions,
    lock: LockOption = None,
    format: FormatOption = "text",
) -> Outcome:
    """Add missing keys to a live table's items, or price that. It records nothing: a migration needs `migrate run`."""
    project = Project.open(schema, lock)
    plan, in_force = current_lock(project)
    require_known_keys(plan, in_force.layout, in_force.layout.entities)
    scope = scope_of(in_force, rewrite or ())
    price_list = read_prices(prices) if prices else list_prices()
    live = settings.connect(table, connection)
    warnings = _admitted(live, in_force)
    require_one_writer_region(live, assume_one_region or dry_run)
    path = None if dry_run else settings.checkpoint or default_path(live, project.lock_path)
    start, notice = starting_point(path, live, _digests(in_force), settings.segments, scope.rewrite)
    # Before the Scan, which may take hours that the user would rather not spend.
    for line in filter(None, [notice, *left_for_later(scope), "" if path or dry_run else _NO_CHECKPOINT]):
        say(line)
    backfill = Backfill(live, scope, dry_run=dry_run)
    with scanning(live) as progress:
        backfill.run(start, path, settings.workers, progress)
    if path:
        path.unlink(missing_ok=True)
    tally, data = start.tally, _data(live, start.tally)
    if dry_run:
        data |= _price(tally, price_list, regions=1 + len(live.other_regions))
        data["repairs"] = groups_json(backfill.planned)
        text = "\n".join([_estimate(data, price_list), *_planned(backfill.planned, scope)])
    else:
        text = _summary(data) + claims_summary(tally)
    data["left_for_later"] = sorted(scope.waiting | scope.lingering)
    return Outcome([*warnings, *_remaining(tally, live, plan, scope)], text, data=data)


def _admitted(live: LiveTable, lock: Lock) -> list[Finding]:
    observed = live.observe()
    require_same_key(lock.layout.table, observed)
    refusals = [*step_not_deployed.check_tag(lock, observed), *step_not_deployed.check_earlier_steps(lock, observed)]
    if refusals:
        raise SchemaError(refusals)
    return list(unchecked_gate.check_tag(lock, observed))


def _digests(lock: Lock) -> list[str]:
    """A checkpoint of an earlier release has the digest of the lock's text in that release's format."""
    return [digest(text) for text in (lock_text(lock), lock_text(lock._replace(format_version=1)))]


def _remaining(tally: Tally, live: LiveTable, plan: Plan, scope: BackfillScope) -> list[Finding]:
    """An item of no entity was never the backfill's to repair."""
    findings = (
        finding if fault.entity else replace(finding, severity="warning")
        for fault, finding in findings_of(tally, live.own_name, plan.declaration, scope)
    )
    return apply_waivers(findings, plan.declaration.waivers)[0]


def _data(live: LiveTable, tally: Tally) -> dict[str, Any]:
    totals = {name: tally.totals[name] for name in ("read", "written", "changed", "deleted")}
    totals |= {name: tally.totals[name] for name in ("claimed", "released") if tally.totals[name]}
    return {"table": live.own_name, **totals, "faults": groups_json(tally)}


def _price(tally: Tally, prices: Prices, regions: int) -> dict[str, Any]:
    reads, writes = tally.totals["read_units"], tally.totals["write_units"] * regions
    usd = (reads * prices.million_reads + writes * prices.million_writes) / 1e6
    repairs = [name for name in ("written", "claimed", "released") if tally.totals[name]]
    return {
        **dict.fromkeys(repairs, 0),
        "would_write": sum(tally.totals[name] for name in repairs),
        "read_units": reads,
        "write_units": writes,
        "usd": usd,
    }


def _summary(data: dict[str, Any]) -> str:
    text = f"Read {counted(data['read'], 'item')} of {data['table']} and repaired {data['written']:,}."
    if data["changed"] or data["deleted"]:
        text += f" Meanwhile {data['changed']:,} changed and were read again, and {data['deleted']:,} were deleted."
    return text


def _planned(planned: Tally, scope: BackfillScope) -> Iterator[str]:
    for fault, items in sorted(planned.faults.items()):
        action = f"{_VERBS[fault.rule]} {listed(fault.cause)}" if fault.rule in _VERBS else "delete an orphaned claim"
        yield f"\n{counted(items, f'{fault.entity} item'.lstrip())}: would {action}"
        yield from (f"  {example}" for example in planned.examples[fault])
    if any(fault.rule in KEY_FAULTS and (scope.adopts or not scope.is_migrating(fault)) for fault in planned.faults):
        yield (
            "\nEither the items or the schema may be wrong. If your application means to store these items as they "
            "are, correct the schema's key or `when` instead."
        )


def _estimate(data: dict[str, Any], prices: Prices) -> str:
    dollars = f"about ${data['usd']:,.2f}" if data["usd"] >= 0.01 else "under $0.01"
    return (
        f"Dry run: read {counted(data['read'], 'item')} of {data['table']}, and would repair {data['would_write']:,}.\n"
        f"That takes {counted(data['read_units'], 'read unit')} and {counted(data['write_units'], 'write unit')}, "
        f"indexes included: {dollars} on demand ({prices})."
    )
