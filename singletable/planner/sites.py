"""The indexes that keys can go to: declared, pinned, locked, or made by the planner."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import count

from singletable.model.attribute import KeyType
from singletable.model.declaration import Declaration
from singletable.model.layout import Key, Layout
from singletable.model.question import TABLE, DeclaredField
from singletable.model.table import KeyField, Projection

_KEY_LIKE = re.compile(r"^gsi|[ps]k\d*$", re.IGNORECASE)

Shape = tuple[tuple[KeyType, ...], tuple[KeyType, ...]]


@dataclass(eq=False)
class Site:
    """`projection` is None while the planner is free to choose it.

    A `named` site is one that the schema declares or pins, so the planner never replaces it.
    """

    name: str
    partition: tuple[str, ...]
    sort: tuple[str, ...]
    projection: Projection | None = None
    local: bool = False
    declared: bool = False
    named: bool = False

    @property
    def fields(self) -> tuple[str, ...]:
        return self.partition + self.sort

    def holding(self, key: Key) -> Key:
        """The key, in this site's fields."""
        return key._replace(
            partition=tuple(p._replace(field=f) for p, f in zip(key.partition, self.partition, strict=True)),
            sort=tuple(part._replace(field=field) for part, field in zip(key.sort, self.sort, strict=True)),
        )


def shape_of(key: Key) -> Shape:
    return tuple(part.type for part in key.partition), tuple(part.type for part in key.sort)


class Sites:
    def __init__(self, declaration: Declaration, locked: Layout | None, dropped: Iterable[str]) -> None:
        settings = declaration.settings
        table_fields = [field for field in (settings.partition_key, settings.sort_key) if field]
        self.table = Site(TABLE, _names(table_fields[:1]), _names(table_fields[1:]), named=True)
        self.types: dict[str, KeyType] = {}
        self.locked_indexes = locked.table.indexes if locked else ()
        self._sites: dict[str, Site] = {}
        self._attribute_types = {
            attribute.field: attribute.domain.stored_type
            for entity in reversed(list(declaration.entities.values()))
            for attribute in entity.attributes.values()
        }
        self._pins = {question.index for question in declaration.questions if question.index}
        self._spent_names = {*dropped, *self._pins}
        written = [part for question in declaration.questions if question.key for part in question.key.parts]
        self._spent_fields = {*self.table.fields, *(part.field for part in written if part.field)}
        if locked:
            self._add_locked(locked)
        for index in settings.indexes:
            before = self._sites.get(index.name)
            projection = index.projection or (before.projection if before else None)
            partition, sort = _names(index.partition), _names(index.sort)
            self._add(Site(index.name, partition, sort, projection, index.local, declared=True, named=True))
        for field in (*table_fields, *(field for index in settings.indexes for field in index.partition + index.sort)):
            if field.type:
                self.types[field.name] = field.type

    def __iter__(self) -> Iterator[Site]:
        return iter(list(self._sites.values()))

    def named(self, name: str) -> Site | None:
        return self.table if name == TABLE else self._sites.get(name)

    def is_attribute(self, field: str) -> bool:
        return field in self._attribute_types

    def type_of(self, field: str) -> KeyType:
        return self.types.get(field) or self._attribute_types.get(field) or "S"

    def create(self, name: str | None, partition: str | None, sort: str | None, *, sorted_: bool) -> Site:
        """A new GSI. What is not given follows from its name, which is the first free gsiN."""
        name = name or self._free_name()
        fields = (sort or f"{name}sk",) if sorted_ else ()
        return self._add(Site(name, (partition or f"{name}pk",), fields, named=name in self._pins))

    def replace(self, site: Site) -> None:
        """Makes the site a new GSI on the same fields, whose projection is planned afresh."""
        del self._sites[site.name]
        site.name, site.projection = self._free_name(), None
        self._add(site)

    def accepts(self, site: Site, shape: Shape) -> bool:
        if (len(site.partition), len(site.sort)) != (len(shape[0]), len(shape[1])):
            return False
        return all(self.types.get(field, t) == t for field, t in zip(site.fields, shape[0] + shape[1], strict=True))

    def overloadable(self, in_use: Collection[Site | None]) -> list[Site]:
        """The GSIs whose fields serve nothing else, so that any key can be written into them.

        A declared one that holds no key yet may be on attributes that the schema does not know, unless its fields
        are named like keys.
        """
        uses = Counter(field for site in (self.table, *self) for field in site.fields)
        return [
            site
            for site in self
            if all(uses[field] == 1 and not self.is_attribute(field) for field in site.fields)
            and (site in in_use or not site.declared or all(map(_KEY_LIKE.search, site.fields)))
        ]

    def note_types(self, key: Key) -> None:
        """The first key in a field decides its type, unless the schema or the lock has."""
        for part in key.parts:
            self.types.setdefault(part.field, part.type)

    def _add_locked(self, locked: Layout) -> None:
        table_fields = locked.table.field_names
        for index in locked.table.indexes:
            partition, sort = _names(index.partition), _names(index.sort)
            pinned = index.name in self._pins
            self._add(Site(index.name, partition, sort, index.projection, index.local, named=pinned))
            self.types |= {field.name: field.type for field in index.key_fields if field.name not in table_fields}

    def _add(self, site: Site) -> Site:
        self._sites[site.name] = site
        self._spent_names.add(site.name)
        self._spent_fields.update(site.fields)
        return site

    def _free_name(self) -> str:
        def is_free(name: str) -> bool:
            fields = (f"{name}pk", f"{name}sk")
            return name not in self._spent_names and not any(
                field in self._spent_fields or self.is_attribute(field) for field in fields
            )

        return next(filter(is_free, (f"gsi{number}" for number in count(1))))


def _names(fields: Iterable[DeclaredField | KeyField]) -> tuple[str, ...]:
    return tuple(field.name for field in fields)
