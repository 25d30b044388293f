"""A few items of each entity, chosen to show shared partitions, sort order and sparse keys."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from singletable.compiler import Plan
from singletable.keys.rendering import shard_of
from singletable.model.attribute import Condition
from singletable.model.layout import Key, StoredEntity, names_in
from singletable.model.template import SHARD
from singletable.proof import sample


@dataclass(frozen=True)
class SampleItem:
    """A sample item. `values` are canonical texts, by attribute."""

    entity: StoredEntity
    values: dict[str, str]

    @cached_property
    def table_key(self) -> tuple[str, ...]:
        return self.rendered(self.entity.key)

    def has(self, key: Key) -> bool:
        is_whole = len(self.values) == len(self.entity.attributes)
        needed = (name for part in key.parts for name in part.template.required_names)
        return (is_whole or all(name in self.values for name in needed)) and self.meets(key.when)

    def meets(self, when: Iterable[Condition]) -> bool:
        return not when or all(clause.holds(self.values.get(clause.attribute)) for clause in when)

    def rendered(self, key: Key) -> tuple[str, ...]:
        texts = self.values | {SHARD: str(shard_of(self.table_key, key.shards))} if key.shards > 1 else self.values
        return tuple(template.render(texts) for template in key.templates)


def sample_items(plan: Plan) -> dict[str, list[SampleItem]]:
    keys: dict[str, list[Key]] = {name: [entity.key] for name, entity in plan.layout.entities.items()}
    for members in plan.members.values():
        for name, key in members:
            keys[name].append(key)
    for access in plan.layout.access_paths.values():
        if access.index is None and access.pattern.when:
            keys[access.pattern.entity].append(access.key._replace(when=access.pattern.when))
    values = _Values(plan)
    return {name: _items(entity, keys[name], values) for name, entity in plan.layout.entities.items()}


class _Values:
    """Sample values: different for each attribute, except those that put entities in one partition."""

    def __init__(self, plan: Plan) -> None:
        self._delimiter = plan.layout.settings.delimiter
        self._alias: dict[tuple[str, str], str] = {}
        self._numbers: dict[tuple[str, str], int] = {}
        self._counts = Counter[str]()
        on_table = [(name, entity.key) for name, entity in plan.layout.entities.items()]
        for members in (on_table, *plan.members.values()):
            first: dict[object, list[str]] = {}
            for entity, key in members:
                parts = [piece for part in key.partition for piece in part.template.parts]
                names = [self._name(entity, piece.name) for piece in parts if not isinstance(piece, str)]
                shape = tuple(piece if isinstance(piece, str) else piece.value_type for piece in parts)
                for name, shared in zip(names, first.setdefault(shape, names), strict=True):
                    self._alias.setdefault((entity, name), shared)

    def of(self, entity: StoredEntity, name: str, variant: int) -> str:
        value_type = entity.attributes[name].value_type
        if not value_type.fits_template:
            return f"({value_type.type})"
        if value_type.enum:
            return value_type.enum[variant % len(value_type.enum)]
        identity = (self._name(entity.name, name), value_type.type)
        if identity not in self._numbers:
            self._numbers[identity] = self._counts[value_type.type]
            self._counts[value_type.type] += 2
        return sample(value_type, self._delimiter, self._numbers[identity] + variant)

    def _name(self, entity: str, attribute: str) -> str:
        return self._alias.get((entity, attribute), attribute)


def _items(entity: StoredEntity, keys: list[Key], values: _Values) -> list[SampleItem]:
    """Items with the same table key are one item, so an entity with a constant key has only one."""
    items: dict[tuple[str, ...], SampleItem] = {}
    lacking = keys
    for item in _candidates(entity, keys, values):
        if item.table_key not in items and (len(items) < 2 or any(map(item.has, lacking))):
            items[item.table_key] = item
            lacking = [key for key in lacking if not item.has(key)]
        if len(items) > 1 and not lacking:
            break
    return list(items.values())


def _candidates(entity: StoredEntity, keys: list[Key], values: _Values) -> Iterator[SampleItem]:
    """A full item, one without optional attributes, and then one made to be in each key.

    They share a partition wherever a sort key would tell them apart.
    """
    ordered = [key for key in keys if names_in(key.sort)]
    shared = {name for key in ordered for name in names_in(key.partition)}
    identity = entity.key.names
    own = [name for name in identity if name not in shared] or identity[-1:]

    def item(variant: int, key: Key | None) -> SampleItem:
        texts = {
            name: values.of(entity, name, variant if name in own or name not in shared else 0)
            for name, attribute in entity.attributes.items()
            if key or not attribute.optional
        }
        for clause in key.when if key else ():
            if not clause.exists:
                texts.pop(clause.attribute, None)
            elif clause.values:
                texts[clause.attribute] = clause.values[0]
        return SampleItem(entity, texts)

    yield item(0, entity.key)
    yield item(1, None)
    for variant, key in enumerate(keys[1:], 2):
        yield item(variant, key)
