from collections.abc import Callable
from dataclasses import dataclass, field, replace
from math import ceil
from typing import NamedTuple

from singletable.analysis.overlaps import current_partition, narrowed, partition_shape, partition_templates
from singletable.analysis.times import is_current_period, is_surely_current
from singletable.base.findings import Findings, Location, Party, Rule
from singletable.base.wording import counted, listed
from singletable.model.access_pattern import TABLE
from singletable.model.layout import Key
from singletable.model.limits import PARTITION_READ_UNITS, PARTITION_WRITE_UNITS
from singletable.model.table import Index
from singletable.model.template import Slot, Template
from singletable.pricing.load import Load, has_numbers, states_writes, total
from singletable.proof import count_keys
from singletable.rules.design.context import DESIGN, DesignContext, place_name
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

    context: DesignContext = field(compare=False)
    entity: str
    index: Index | None
    key: Key

    @property
    def place(self) -> str:
        return self.index.name if self.index else TABLE

    @property
    def party(self) -> Party:
        """A waiver at the entity or the index would also hide their later keys."""
        entity, *patterns = self.context.party(self.entity, self.place)
        return tuple(patterns) if self.index and patterns else (entity, *patterns)

    @property
    def at(self) -> Location:
        return self.context.at_key(self.entity, self.place, "partition")

    @property
    def takes_shards(self) -> bool:
        return self.index is not None and not self.index.local and self.context.is_derived(self.entity, self.place)

    @property
    def stated_items(self) -> float:
        workload = self.context.declaration.entities[self.entity].workload
        return (workload.items if workload else None) or 0

    def load(self) -> Load:
        source = self.context.load_of(self.entity, self.place, self.key)
        return source.on_index(self.index.projection, local=self.index.local) if self.index else source.on_table()

    def spread(self, values: int) -> str:
        return f"{counted(values, 'partition')} of {place_name(self.place)}"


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
            entity = context.declaration.entities.get(member.entity)
            if entity is None or member.retired:
                continue
            use = KeyUse(context, member.entity, index, narrowed(member.key))
            is_local = index is not None and index.local
            if not states_writes(entity) and not is_local:
                yield from _few_values(use)
            if has_numbers(entity):
                # An LSI lies in the table's partitions.
                sharing.setdefault((TABLE if is_local else use.place, partition_shape(use.key)), []).append(use)
    for uses in sharing.values():
        yield from _over_limit(uses)


def _few_values(use: KeyUse) -> Findings:
    values = count_keys(partition_templates(use.key), FEW_VALUES) if use.key.shards == 1 else None
    if values and count_keys(use.context.layout.entities[use.entity].key.templates, 1) != 1:
        yield RULE.finding(
            f"{use.party[0]} puts its items in {use.spread(values)}, which limits {use.entity} to"
            f" {values * PARTITION_WRITE_UNITS:,} write units a second",
            at=[use.at],
            help=f"state `peak_writes` in {use.entity}'s `workload` to have its real rate checked, or "
            + ("give the pattern `shards`" if use.takes_shards else "put more values in the partition"),
            parties=[use.party],
        )


def _over_limit(uses: list[KeyUse]) -> Findings:
    loads = {use: use.load() for use in uses}
    load, periods = total(loads.values()), current_periods(uses[0].key)
    busy = [use for use in uses if loads[use].write_rate or loads[use].read_units]
    cases = [_LoadCase(_demand, partition_templates(uses[0].key))]
    if periods:
        names = listed([slot.name for slot in periods])
        current = _LoadCase(_writes, current_partition(uses[0].key), f" (the current {names})")
        if all(is_surely_current(slot, use.entity) for use in busy for slot in current_periods(use.key)):
            cases.insert(0, current)
        else:
            cases.append(current._replace(assumption=f"{names} is a period of time and writes go to the current one"))
    items = [use.stated_items for use in busy]
    if all(items):
        cases.append(_LoadCase(_demand, None, " (one for each item)", "the same items are used again and again"))
    for demand_of, partition, which, assumption in cases:
        demand = demand_of(load)
        needed = demand.partitions
        most = min(needed - 1, MOST_COUNTED)
        values = most > 0 and (count_keys(partition, most) if partition else ceil(sum(items)))
        if values and values <= most:
            remedy = f"spread the load over at least {needed} items"
            if partition:
                remedy = _sharding(busy, values, needed, demand_of)
            yield RULE.finding(
                (f"if {assumption}, " if assumption else "")
                + f"{listed(list(dict.fromkeys(use.party[0] for use in busy)))} would be throttled:"
                f" {demand.rate:,.0f} {demand.kind} units a second fall on {busy[0].spread(values)}{which},"
                f" and a partition takes {demand.limit:,}",
                severity="warning" if assumption else "error",
                at=[use.at for use in busy],
                help=f"{remedy}; or waive this, if that assumption is wrong" if assumption else remedy,
                parties=[use.party for use in busy],
            )
            return


def current_periods(key: Key) -> list[Slot]:
    """The slots of the partition that hold a period of time, such as a day."""
    return [slot for part in key.partition for slot in part.template.slots if is_current_period(slot)]


def _sharding(uses: list[KeyUse], values: int, needed: int, demand_of: Callable[[Load], Throughput]) -> str:
    """Advice that spreads the load from `values` partitions over the `needed` ones."""
    parts = ceil(needed / values)
    if not all(use.takes_shards for use in uses):
        return f"it needs at least {parts} shards: put an attribute with that many evenly used values in the partition"
    now = uses[0].key.shards
    # Every query goes to every shard, so the load grows with their number.
    for shards in range(ceil(needed * now / values), SHARDS + 1):
        load = total(replace(use, key=use.key._replace(shards=shards)).load() for use in uses)
        if demand_of(load).partitions <= values // now * shards:
            return f"it needs at least {shards} shards: set `shards: {shards}` on {listed(_readers(uses))}"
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


def _readers(uses: list[KeyUse]) -> list[str]:
    """Patterns keep sharing a key or a collection only while they agree on `shards`."""
    names = set()
    for use in uses:
        for pattern in use.context.patterns_of(use.entity, use.place):
            names.add(pattern.name)
            names |= {member.pattern.name for one in pattern.collections for member in use.context.collections[one]}
    return sorted(names)
