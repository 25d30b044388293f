from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from math import ceil
from typing import NamedTuple

from singletable.analysis.membership import Occupant
from singletable.analysis.overlaps import current_partition, narrowed, partition_shape, partition_templates
from singletable.analysis.times import is_current_period
from singletable.cost.load import KeyLoad, Load, has_numbers, states_writes, total
from singletable.findings import Finding, Location, Party
from singletable.model.layout import Key
from singletable.model.limits import PARTITION_READ_UNITS, PARTITION_WRITE_UNITS
from singletable.model.question import TABLE
from singletable.model.table import Index
from singletable.model.template import Template
from singletable.proof import count_keys
from singletable.rules.design.subject import Subject
from singletable.rules.rule import Rule
from singletable.schema.limits import SHARDS
from singletable.wording import counted, listed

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
    "to fall on the current one.",
    remedy="State the entity's `workload`, so that the real rate is checked. If that is too high, give a derived key "
    "`shards`, or put an attribute with many values in the partition.",
)


@dataclass(frozen=True)
class Use:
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


class Demand(NamedTuple):
    """Units a second of one kind, and how many a partition takes."""

    kind: str
    rate: float
    limit: int

    @property
    def partitions(self) -> int:
        return ceil(round(self.rate / self.limit, 9))


def check(subject: Subject) -> Iterator[Finding]:
    sharing: dict[tuple[object, ...], list[Use]] = {}
    for index in (None, *subject.layout.table.indexes):
        for occupant in subject.occupants[index.name if index else TABLE]:
            if use := _use(subject, index, occupant):
                entity = subject.declaration.entities[use.entity]
                if not states_writes(entity) and not (index and index.local):
                    yield from _few_values(subject, use)
                if has_numbers(entity):
                    sharing.setdefault(_partitions(use), []).append(use)
    for uses in sharing.values():
        yield from _over_limit(subject, uses)


def _use(subject: Subject, index: Index | None, occupant: Occupant) -> Use | None:
    known = not occupant.retired and occupant.entity in subject.declaration.entities
    return Use(occupant.entity, index, narrowed(occupant.key)) if known else None


def _partitions(use: Use) -> tuple[object, ...]:
    """Equal for keys that fill the same partitions. An LSI lies in the table's."""
    return TABLE if use.index and use.index.local else use.place, *partition_shape(use.key)


def _few_values(subject: Subject, use: Use) -> Iterator[Finding]:
    values = count_keys(use.partition, FEW_VALUES) if use.key.shards == 1 else None
    if values and count_keys(subject.layout.entities[use.entity].key.templates, 1) != 1:
        yield RULE.finding(
            f"{_named(subject, use)} puts its items in {_spread(use, values)}, which limits {use.entity} to"
            f" {values * PARTITION_WRITE_UNITS:,} write units a second",
            at=[_at(subject, use)],
            help=f"state `peak_writes` in {use.entity}'s `workload` to have its real rate checked, or "
            + ("give the pattern `shards`" if _takes_shards(subject, use) else "put more values in the partition"),
            parties=[_party(subject, use)],
        )


def _over_limit(subject: Subject, uses: list[Use]) -> Iterator[Finding]:
    loads = {use: _load(subject, use) for use in uses}
    load, periods = total(loads.values()), _periods(uses[0])
    cases: list[tuple[Callable[[Load], Demand], list[Template], str]] = (
        [(_writes, current_partition(uses[0].key), f" (the current {listed(periods)})")] if periods else []
    )
    for demand_of, partition, which in (*cases, (_demand, uses[0].partition, "")):
        demand = demand_of(load)
        needed = demand.partitions
        if needed > 1 and (values := count_keys(partition, min(needed - 1, MOST_COUNTED))):
            busy = [use for use in uses if loads[use].write_rate or loads[use].read_units]
            yield RULE.finding(
                f"{listed(list(dict.fromkeys(_named(subject, use) for use in busy)))} would be throttled:"
                f" {demand.rate:,.0f} {demand.kind} units a second fall on {_spread(busy[0], values)}{which},"
                f" and a partition takes {demand.limit:,}",
                severity="error",
                at=[_at(subject, use) for use in busy],
                help=_remedy(subject, busy, values, needed, demand_of),
                parties=[_party(subject, use) for use in busy],
            )
            return


def _periods(use: Use) -> list[str]:
    return [slot.name for template in use.partition for slot in template.slots if is_current_period(slot)]


def _remedy(subject: Subject, uses: list[Use], values: int, needed: int, demand_of: Callable[[Load], Demand]) -> str:
    parts = ceil(needed / values)
    if not all(_takes_shards(subject, use) for use in uses):
        return f"it needs at least {parts} shards: put an attribute with that many evenly used values in the partition"
    now = uses[0].key.shards
    # Every query goes to every shard, so the load grows with their number.
    for shards in range(ceil(needed * now / values), SHARDS + 1):
        load = total(_load(subject, replace(use, key=use.key._replace(shards=shards))) for use in uses)
        if demand_of(load).partitions <= values // now * shards:
            return f"it needs at least {shards} shards: set `shards: {shards}` on {listed(_readers(subject, uses))}"
    return (
        f"no number of shards up to {SHARDS:,} is enough, and every query reads them all: add to `by` an attribute"
        f" with at least {parts:,} evenly used values"
    )


def _writes(load: Load) -> Demand:
    return Demand("write", load.write_rate, PARTITION_WRITE_UNITS)


def _demand(load: Load) -> Demand:
    writes = _writes(load)
    reads = Demand("read", load.read_rate, PARTITION_READ_UNITS)
    return reads if reads.partitions > writes.partitions else writes


def _load(subject: Subject, use: Use) -> Load:
    questions = [read.question for read in subject.reads_of(use.entity, use.place)]
    source = KeyLoad(subject.declaration, use.entity, use.key, questions)
    return source.on_index(use.index.projection, local=use.index.local) if use.index else source.on_table()


def _spread(use: Use, values: int) -> str:
    return f"{counted(values, 'partition')} of {use.index.name if use.index else 'the table'}"


def _takes_shards(subject: Subject, use: Use) -> bool:
    return use.index is not None and not use.index.local and subject.is_derived(use.entity, use.place)


def _readers(subject: Subject, uses: list[Use]) -> list[str]:
    """Patterns keep sharing a key or a collection only while they agree on `shards`."""
    reads = [read for use in uses for read in subject.reads_of(use.entity, use.place)]
    members = [member for read in reads for name in read.question.collections for member in subject.collections[name]]
    return sorted({read.question.name for read in (*reads, *members)})


def _party(subject: Subject, use: Use) -> Party:
    """A waiver at the entity or the index would also hide their later keys."""
    entity, *patterns = subject.party(use.entity, use.place)
    return tuple(patterns) if use.index and patterns else (entity, *patterns)


def _named(subject: Subject, use: Use) -> str:
    return _party(subject, use)[0]


def _at(subject: Subject, use: Use) -> Location:
    return subject.at_key(use.entity, use.place, "partition")
