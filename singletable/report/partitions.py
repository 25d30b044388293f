"""Sample items as they lie in one index, and which of them a key condition reads."""

from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from typing import NamedTuple

from singletable.model.key_condition import KeyCondition
from singletable.model.layout import Key
from singletable.model.table import ALL, Projection
from singletable.model.template import Template
from singletable.report.samples import Item


class Row(NamedTuple):
    """A sample item in an index, where `number` counts. `fields` are those projected that the keys do not show."""

    number: int
    entity: str
    sort: tuple[str, ...]
    fields: tuple[tuple[str, str], ...]


class Partition(NamedTuple):
    """The rows that share a partition key."""

    value: tuple[str, ...]
    rows: list[Row]


class SampleQuery(NamedTuple):
    """A key condition with a sample item's values, and the rows that it reads."""

    condition: str
    rows: tuple[int, ...]


class IndexSample:
    """The sample items of one index, by partition."""

    def __init__(
        self, members: Iterable[tuple[str, Key]], items: Mapping[str, Sequence[Item]], projection: Projection
    ) -> None:
        self._items = items
        held = [(item, key, item.rendered(key)) for name, key in members for item in items[name] if item.has(key)]
        self._partitions: dict[tuple[str, ...], Partition] = {}
        for number, (item, key, texts) in enumerate(sorted(held, key=lambda one: _position(one[1], one[2]))):
            value, sort = texts[: len(key.partition)], texts[len(key.partition) :]
            row = Row(number, item.entity.name, sort, _fields(item, key, projection))
            self._partitions.setdefault(value, Partition(value, [])).rows.append(row)

    @property
    def partitions(self) -> list[Partition]:
        return list(self._partitions.values())

    def trial(self, entity: str, key: Key, condition: KeyCondition) -> SampleQuery | None:
        item = next((item for item in self._items[entity] if item.has(key)), None)
        if item is None:
            return None
        texts = item.texts(key)
        parts = [part._replace(template=Template.of([part.template.render(texts)])) for part in condition.parts]
        sent = tuple(part.template.leading_literal for part in parts)
        equal, split = len(condition.equal), len(key.partition)
        partition = self._partitions.get(sent[:split])
        rows = [
            row.number
            for row in (partition.rows if partition else ())
            if row.sort[: equal - split] == sent[split:equal]
            and (not condition.prefix or row.sort[equal - split].startswith(sent[equal]))
        ]
        return SampleQuery(
            str(KeyCondition(tuple(parts[:equal]), parts[equal] if condition.prefix else None)), tuple(rows)
        )


def _position(key: Key, texts: Sequence[str]) -> list[tuple[Decimal, str]]:
    """DynamoDB's order: numbers by value, and text by UTF-8 bytes, which is the order of code points."""
    return [
        (Decimal(text), "") if part.type == "N" and _is_number(text) else (Decimal(0), text)
        for part, text in zip(key.parts, texts, strict=True)
    ]


def _is_number(text: str) -> bool:
    return text.removeprefix("-").replace(".", "", 1).isdecimal()


def _fields(item: Item, key: Key, projection: Projection) -> tuple[tuple[str, str], ...]:
    table_key = item.entity.key
    always = dict(zip(table_key.fields, item.rendered(table_key), strict=True))
    shown = {*key.names, *table_key.names}
    projected = {
        attribute.field: item.values[name]
        for name, attribute in item.entity.attributes.items()
        if attribute.field
        and name in item.values
        and name not in shown
        and (projection == ALL or attribute.field in projection.fields)
    }
    return tuple((field, text) for field, text in (always | projected).items() if field not in key.fields)
