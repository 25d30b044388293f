"""Sample items as they lie in one index, and which of them a key condition reads."""

from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from typing import NamedTuple

from singletable.model.attribute import Condition
from singletable.model.key_condition import KeyCondition
from singletable.model.layout import Key, KeyPart
from singletable.model.table import ALL, Projection
from singletable.model.template import SHARD, Template
from singletable.report.samples import SampleItem


class Row(NamedTuple):
    """A sample item in an index, where `number` counts. `fields` are those projected that the keys do not show."""

    number: int
    item: SampleItem
    sort: tuple[str, ...]
    fields: tuple[tuple[str, str], ...]

    @property
    def entity(self) -> str:
        return self.item.entity.name


class Partition(NamedTuple):
    """The rows that share a partition key."""

    value: tuple[str, ...]
    rows: list[Row]


class SampleQuery(NamedTuple):
    """A query with the values of `item`: each shard's key condition, the rows that they read in the order that they
    come, and those of them that the pattern's `when` then filters out."""

    item: SampleItem
    conditions: tuple[str, ...]
    rows: tuple[int, ...]
    dropped: tuple[int, ...]


class IndexSample:
    """The sample items of one index, by partition."""

    def __init__(
        self, members: Iterable[tuple[str, Key]], items: Mapping[str, Sequence[SampleItem]], projection: Projection
    ) -> None:
        self._items = items
        held = [(item, key, item.rendered(key)) for name, key in members for item in items[name] if item.has(key)]
        self._partitions: dict[tuple[str, ...], Partition] = {}
        for number, (item, key, texts) in enumerate(sorted(held, key=lambda one: _position(one[1].parts, one[2]))):
            value, sort = texts[: len(key.partition)], texts[len(key.partition) :]
            row = Row(number, item, sort, _fields(item, key, projection))
            self._partitions.setdefault(value, Partition(value, [])).rows.append(row)
        self.partitions = list(self._partitions.values())

    def query(
        self, entity: str, key: Key, condition: KeyCondition, when: Sequence[Condition] = ()
    ) -> SampleQuery | None:
        held = [item for item in self._items[entity] if item.has(key)]
        if not held:
            return None
        item = next((item for item in held if item.meets(when)), held[0])
        sent = [_filled(condition, item.values | {SHARD: str(shard)}) for shard in range(key.shards)]
        rows = [row for one in sent for row in self._read(one, len(key.partition))]
        if key.shards > 1:
            rows.sort(key=lambda row: _position(key.sort, row.sort))
        return SampleQuery(
            item,
            tuple(map(str, sent)),
            tuple([row.number for row in rows]),
            tuple([row.number for row in rows if not row.item.meets(when)]),
        )

    def _read(self, condition: KeyCondition, split: int) -> list[Row]:
        """The condition holds only literals, of which the first `split` name the partition."""
        equal = tuple([part.template.leading_literal for part in condition.equal])
        prefix, fixed = condition.prefix, equal[split:]
        partition = self._partitions.get(equal[:split])
        return [
            row
            for row in (partition.rows if partition else ())
            if row.sort[: len(fixed)] == fixed
            and (not prefix or row.sort[len(fixed)].startswith(prefix.template.leading_literal))
        ]


def _filled(condition: KeyCondition, texts: Mapping[str, str]) -> KeyCondition:
    def literal(part: KeyPart) -> KeyPart:
        return KeyPart(part.field, part.type, Template.of([part.template.render(texts)]))

    return KeyCondition(tuple(map(literal, condition.equal)), condition.prefix and literal(condition.prefix))


def _position(parts: Sequence[KeyPart], texts: Sequence[str]) -> list[tuple[Decimal | int, str]]:
    """DynamoDB's order: numbers by value, and text by UTF-8 bytes, which is the order of code points."""
    return [
        (Decimal(text), "") if part.type == "N" and _is_number(text) else (0, text)
        for part, text in zip(parts, texts, strict=True)
    ]


def _is_number(text: str) -> bool:
    return text.removeprefix("-").replace(".", "", 1).isdecimal()


def _fields(item: SampleItem, key: Key, projection: Projection) -> tuple[tuple[str, str], ...]:
    table_key = item.entity.key
    always = dict(zip(table_key.fields, item.table_key, strict=True))
    shown = {*key.names, *table_key.names}
    projected = {
        attribute.field: item.values[name]
        for name, attribute in item.entity.attributes.items()
        if attribute.field
        and name in item.values
        and name not in shown
        and (projection == ALL or attribute.field in projection.fields)
    }
    return tuple([(field, text) for field, text in (always | projected).items() if field not in key.fields])
