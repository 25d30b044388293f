from math import prod
from typing import NamedTuple

from singletable.analysis.item_sets import asked_by, held_by, item_set
from singletable.analysis.projections import unprojected
from singletable.analysis.serving import misfit
from singletable.base.findings import Findings, Rule
from singletable.base.wording import listed
from singletable.model.access_pattern import TABLE, AccessPattern
from singletable.model.attribute import Attribute
from singletable.model.key_condition import key_condition
from singletable.model.layout import Key, names_in
from singletable.model.table import ALL, Index
from singletable.pricing.load import KeyLoad, Load, items_a_read, query_units, writes_a_month
from singletable.pricing.tariff import Tariff, list_prices, money
from singletable.rules.design.context import DESIGN, DesignContext

LEAST_SAVING = 0.01
LARGE_PARTITION = 10_000
"""The items taken to share one value of an open-ended attribute, where the schema does not say."""
RULE = Rule(
    id="rare-index",
    severity="warning",
    when="a key costs more to write than reading its parent and filtering would",
    why="A key is paid for on every write, however seldom it is read. Its parent is another key of the entity whose "
    "partition the pattern also gives, and which holds all the items asked for. The rule needs the entity's `workload` "
    "and the `reads` of each pattern on the key. A `page` or `max_items` on the parent's own pattern says how large "
    f"its partitions are; without one they are taken to hold up to {LARGE_PARTITION:,} items.",
    remedy="Query the parent instead: keep in `by` what that key selects on, and move the rest to `filter`. "
    "Waive the warning where the longer read would be too slow.",
    example="""
      entities:
        Order:
          attributes: {id: id, user: id, coupon: id}
          key: {partition: "USER#{user}", sort: "ORDER#{id}"}
          workload: {items: 50000000, creates: 20000000}
          patterns:
            of_user: {by: [user], page: 20, reads: 1000000}
    -       with_coupon: {by: [user, coupon], reads: 100}
    +       with_coupon: {by: [user], filter: [coupon], max_items: 100, reads: 100}
    """,
)


class _ParentRead(NamedTuple):
    """A pattern served from a parent key instead, reading `items` each time."""

    read_units: float
    items: float
    place: str
    filtered: tuple[str, ...]


@DESIGN.register(RULE)
def check(context: DesignContext) -> Findings:
    for entity in context.declaration.entities.values():
        if entity.workload and writes_a_month(entity.workload):
            keys = {
                index: context.load_of(entity.name, index.name, reads[0].key)
                for index in context.layout.table.indexes
                if (reads := context.reads_of(entity.name, index.name))
            }
            table = context.load_of(entity.name, TABLE, context.layout.entities[entity.name].key)
            for index, source in keys.items():
                parents: dict[Index | None, KeyLoad] = {other: one for other, one in keys.items() if other != index}
                yield from _check_key(context, index, source, {None: table} | parents)


def _check_key(context: DesignContext, index: Index, source: KeyLoad, parents: dict[Index | None, KeyLoad]) -> Findings:
    parent_reads = []
    for pattern in source.patterns:
        found = [_parent_read(pattern, source, place, parent, parents[None].key) for place, parent in parents.items()]
        if not any(found):
            return
        parent_reads.append(min(filter(None, found)))
    tariff = Tariff(list_prices())
    writing = tariff.dollars(Load(write_units=source.on_index(index.projection).write_units))
    reading = tariff.dollars(Load(read_units=sum(read.read_units for read in parent_reads)))
    if writing >= reading + LEAST_SAVING:
        names = [pattern.name for pattern in source.patterns]
        yield RULE.finding(
            f"the key for {listed(names)} costs {money(writing)} a month to write, and reading its parent and"
            f" filtering would cost {money(reading)}",
            at=[context.at_pattern(pattern, "reads") for pattern in source.patterns],
            help="; ".join(map(_advice, names, parent_reads)),
            parties=[tuple(names)],
        )


def _parent_read(
    pattern: AccessPattern, own: KeyLoad, index: Index | None, parent: KeyLoad, table_key: Key
) -> _ParentRead | None:
    """None where `parent` is no parent of the pattern, or where the schema lacks the numbers."""
    entity, attributes = own.entity, own.entity.attributes
    reads, asked = entity.usage[pattern.name].reads, asked_by(pattern, attributes)
    fit = misfit(parent.key, pattern, attributes)
    holds_all = item_set(attributes, (*asked, *held_by(parent.key, attributes))) == asked
    if reads is None or pattern.collections or fit.ungiven or not holds_all:
        return None
    selected = set(names_in(key_condition(parent.key, pattern.by).parts))
    unselected = [name for name in pattern.by if name not in selected]
    filtered = tuple(dict.fromkeys([*unselected, *(clause.attribute for clause in fit.unasked)]))
    projection = index.projection if index else ALL
    wanted = pattern._replace(filter=(*pattern.filter, *filtered, *pattern.order))
    if unprojected(wanted, attributes, (table_key, parent.key), projection):
        return None

    found = own.share / parent.share if parent.share else 0
    for name in unselected:
        found *= _share_of_one_value(attributes[name])
    # In another order, or without a known share of matches, a page is found only by reading the parent through.
    least = items_a_read(entity, pattern) / found if found else items_a_read(entity, pattern)
    through = _parent_size(parent, selected)
    if not found or fit.misplaced_order:
        if through is None:
            return None
        least = max(least, through)
    units = query_units(least * parent.entry_bytes(projection), parent.key.shards)
    return _ParentRead(reads * units, least, index.name if index else "the table", filtered)


def _share_of_one_value(attribute: Attribute) -> float:
    """Zero where the type has no short list of values."""
    choices = attribute.value_type.choices
    return 1 / len(choices) if choices else 0


def _parent_size(parent: KeyLoad, selected: set[str]) -> float | None:
    """What the parent's own pattern says that it reads, or else the items in one of its partitions."""
    usages = [parent.entity.usage[one.name] for one in parent.patterns if set(one.by) <= selected]
    stated = [size for usage in usages for size in (usage.max_items, usage.page) if size is not None]
    if stated:
        return max(stated)
    items = parent.workload.items
    share = prod(_share_of_one_value(parent.entity.attributes[name]) for name in sorted(selected))
    if not share:
        return min(items or LARGE_PARTITION, LARGE_PARTITION)
    return items and items * parent.share * share


def _advice(name: str, read: _ParentRead) -> str:
    rest = f"filter on {listed(read.filtered)}" if read.filtered else "sort in the application"
    return f"let {name} read about {read.items:,.0f} items from {read.place} and {rest}"
