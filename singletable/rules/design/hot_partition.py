from collections.abc import Callable
from dataclasses import dataclass, replace
from math import ceil
from typing import NamedTuple

from singletable.analysis.membership import IndexMember
from singletable.analysis.overlaps import current_partition, narrowed, partition_shape, partition_templates
from singletable.analysis.times import is_current_period, is_surely_current
from singletable.base.findings import Location, Party
from singletable.base.rule import Findings, Rule
from singletable.base.wording import counted, listed
from singletable.model.access_pattern import TABLE
from singletable.model.layout import Key
from singletable.model.limits import PARTITION_READ_UNITS, PARTITION_WRITE_UNITS
from singletable.model.table import Index
from singletable.model.template import Slot, Template
from singletable.pricing.load import Load, has_numbers, states_writes, total
from singletable.proof import count_keys
from singletable.rules.design.context import DESIGN, DesignContext
from singletable.schema.limits import SHARDS

FEW_VALUES = 10
MOST_COUNTED = 10_000
RULE = Rule(
    id="hot-partition",
    severity="warning",
    when=f"a partition key has {FEW_VALUES} values or fewer and no shards; with a workload, an error when its rate "
    "passes a partition's limit, and silent otherwise",
    why=f"One partition takes {PARTITION_WRITE_UNITS:,} write units and {PARTITION_READ_UNITS:,} read units a second, "
    "however much capacity the table has. A GSI that is throttled throttles writes to the table too. Rates are taken "
    "to be spread evenly over the key's values, so a skewed key is hotter than is reported. Where the "
    "partition holds a period of time (a `date`, or an attribute named like `month` or `hour`), all writes are taken "
    "to fall on the current one. That is only a warning where a name is all that shows a period, or the name may mean "
    "another time than now, as `check_in` does; and where the stated `items` are too few to spread the rate.",
    remedy="State the entity's `workload`, so that the real rate is checked. If that is too high, give a derived key "
    "`shards`, or put an attribute with many values in the partition.",
    example="""
      entities:
        Job:
          attributes: {id: id, state: {enum: [waiting, done]}}
          key: {partition: "JOB#{id}", sort: JOB}
    -     patterns: {in_state: {by: [state]}}
    +     patterns: {in_state: {by: [state], shards: 8}}
    """,
)


@dataclass(frozen=True)
class KeyUse:
    """An entity's key in an index, or on the table where `index` is None."""

    entity: str
    index: Index | None
    key: Key

    @property
    def place(self) -> str:
        return self.index.name if self.index else TABLE

    @property
    def partition(self) -> list[Template]:
        return partition_templates(self.key)


class Throughput(NamedTuple):
    """The throughput of one kind: units a second, and how many a partition takes."""

    kind: str
    rate: float
    limit: int

    @property
    def partitions(self) -> int:
        return ceil(round(self.rate / self.limit, 9))


class _LoadCase(NamedTuple):
    """A way in which load can gather: on a partition's values or, without one, on the stated number of items."""

    demand_of: Callable[[Load], Throughput]
    partition: list[Template] | None
    which: str = ""
    assumption: str = ""


@DESIGN.register(RULE)
def check(context: DesignContext) -> Findings:
    sharing: dict[tuple[object, ...], list[KeyUse]] = {}
    for index in (None, *context.layout.table.indexes):
        for member in context.members[index.name if index else TABLE]:
            if use := _use(context, index, member):
                entity = context.declaration.entities[use.entity]
                if not states_writes(entity) and not (index and index.local):
                    yield from _few_values(context, use)
                if has_numbers(entity):
                    sharing.setdefault(_partitions(use), []).append(use)
    for uses in sharing.values():
        yield from _over_limit(context, uses)


def _use(context: DesignContext, index: Index | None, member: IndexMember) -> KeyUse | None:
    known = not member.retired and member.entity in context.declaration.entities
    return KeyUse(member.entity, index, narrowed(member.key)) if known else None


def _partitions(use: KeyUse) -> tuple[object, ...]:
    """Equal for keys that fill the same partitions. An LSI lies in the table's."""
    return TABLE if use.index and use.index.local else use.place, *partition_shape(use.key)


def _few_values(context: DesignContext, use: KeyUse) -> Findings:
    values = count_keys(use.partition, FEW_VALUES) if use.key.shards == 1 else None
    if values and count_keys(context.layout.entities[use.entity].key.templates, 1) != 1:
        yield RULE.finding(
            f"{_named(context, use)} puts its items in {_spread(use, values)}, which limits {use.entity} to"
            f" {values * PARTITION_WRITE_UNITS:,} write units a second",
            at=[_at(context, use)],
            help=f"state `peak_writes` in {use.entity}'s `workload` to have its real rate checked, or "
            + ("give the pattern `shards`" if _takes_shards(context, use) else "put more values in the partition"),
            parties=[_party(context, use)],
        )


def _over_limit(context: DesignContext, uses: list[KeyUse]) -> Findings:
    loads = {use: _load(context, use) for use in uses}
    load, periods = total(loads.values()), current_periods(uses[0].key)
    busy = [use for use in uses if loads[use].write_rate or loads[use].read_units]
    cases = [_LoadCase(_demand, uses[0].partition)]
    if periods:
        names = listed([slot.name for slot in periods])
        current = _LoadCase(_writes, current_partition(uses[0].key), f" (the current {names})")
        if all(is_surely_current(slot, use.entity) for use in busy for slot in current_periods(use.key)):
            cases.insert(0, current)
        else:
            cases.append(current._replace(assumption=f"{names} is a period of time and writes go to the current one"))
    items = [_items(context, use) for use in busy]
    if all(items):
        cases.append(_LoadCase(_demand, None, " (one for each item)", "the same items are used again and again"))
    for demand_of, partition, which, assumption in cases:
        demand = demand_of(load)
        needed = demand.partitions
        most = min(needed - 1, MOST_COUNTED)
        values = most > 0 and (count_keys(partition, most) if partition else ceil(sum(items)))
        if values and values <= most:
            yield RULE.finding(
                (f"if {assumption}, " if assumption else "")
                + f"{listed(list(dict.fromkeys(_named(context, use) for use in busy)))} would be throttled:"
                f" {demand.rate:,.0f} {demand.kind} units a second fall on {_spread(busy[0], values)}{which},"
                f" and a partition takes {demand.limit:,}",
                severity="warning" if assumption else "error",
                at=[_at(context, use) for use in busy],
                help=(
                    _remedy(context, busy, values, needed, demand_of)
                    if partition
                    else f"spread the load over at least {needed} items"
                )
                + ("; or waive this, if that assumption is wrong" if assumption else ""),
                parties=[_party(context, use) for use in busy],
            )
            return


def current_periods(key: Key) -> list[Slot]:
    """The slots of the partition that hold a period of time, such as a day."""
    return [slot for part in key.partition for slot in part.template.slots if is_current_period(slot)]


def _items(context: DesignContext, use: KeyUse) -> float:
    workload = context.declaration.entities[use.entity].workload
    return (workload.items if workload else None) or 0


def _remedy(
    context: DesignContext, uses: list[KeyUse], values: int, needed: int, demand_of: Callable[[Load], Throughput]
) -> str:
    parts = ceil(needed / values)
    if not all(_takes_shards(context, use) for use in uses):
        return f"it needs at least {parts} shards: put an attribute with that many evenly used values in the partition"
    now = uses[0].key.shards
    # Every query goes to every shard, so the load grows with their number.
    for shards in range(ceil(needed * now / values), SHARDS + 1):
        load = total(_load(context, replace(use, key=use.key._replace(shards=shards))) for use in uses)
        if demand_of(load).partitions <= values // now * shards:
            return f"it needs at least {shards} shards: set `shards: {shards}` on {listed(_readers(context, uses))}"
    return (
        f"no number of shards up to {SHARDS:,} is enough, and every query reads them all: add to `by` an attribute"
        f" with at least {parts:,} evenly used values"
    )


def _writes(load: Load) -> Throughput:
    return Throughput("write", load.write_rate, PARTITION_WRITE_UNITS)


def _demand(load: Load) -> Throughput:
    writes = _writes(load)
    reads = Throughput("read", load.read_rate, PARTITION_READ_UNITS)
    return reads if reads.partitions > writes.partitions else writes


def _load(context: DesignContext, use: KeyUse) -> Load:
    source = context.load_of(use.entity, use.place, use.key)
    return source.on_index(use.index.projection, local=use.index.local) if use.index else source.on_table()


def _spread(use: KeyUse, values: int) -> str:
    return f"{counted(values, 'partition')} of {use.index.name if use.index else 'the table'}"


def _takes_shards(context: DesignContext, use: KeyUse) -> bool:
    return use.index is not None and not use.index.local and context.is_derived(use.entity, use.place)


def _readers(context: DesignContext, uses: list[KeyUse]) -> list[str]:
    """Patterns keep sharing a key or a collection only while they agree on `shards`."""
    reads = [access for use in uses for access in context.reads_of(use.entity, use.place)]
    members = [
        member for access in reads for name in access.pattern.collections for member in context.collections[name]
    ]
    return sorted({access.pattern.name for access in (*reads, *members)})


def _party(context: DesignContext, use: KeyUse) -> Party:
    """A waiver at the entity or the index would also hide their later keys."""
    entity, *patterns = context.party(use.entity, use.place)
    return tuple(patterns) if use.index and patterns else (entity, *patterns)


def _named(context: DesignContext, use: KeyUse) -> str:
    return _party(context, use)[0]


def _at(context: DesignContext, use: KeyUse) -> Location:
    return context.at_key(use.entity, use.place, "partition")
