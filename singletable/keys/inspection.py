"""Compares a stored item with the layout, for an audit, and repairs its keys, for a backfill."""

from collections.abc import Collection
from contextlib import suppress
from decimal import Decimal
from typing import Any, NamedTuple

from singletable.keys.errors import InvalidValueError
from singletable.keys.expression import Clause, Expression
from singletable.keys.item_reader import ItemReader, ParsedItem, Row
from singletable.keys.rendering import Item, PreparedKey, Texts
from singletable.keys.undeclared import undeclared_value
from singletable.keys.values import converter, default_of, text_check, text_of, unwrapped
from singletable.model.bookkeeping import is_bookkeeping


class Inspection(NamedTuple):
    """The faults of a stored item. `entity` is None for an unknown item, the record or a claim.

    `removed` is true only of an item that a removed entity could have written, since such items are to be deleted.

    `broken` holds (attribute, reason) pairs, and `missing_attributes` the required ones that it lacks. Either stops a
    repair, and then the keys are not judged. A broken TTL, named by `bad_ttl`, is the exception.
    The rest name stored fields. `missing_keys` includes consts and attributes that have a default.
    `stale_keys` have the wrong value or should be gone. `stray_keys` put the item into an index where its entity has no
    key; a repair leaves them, since they may be a newer deployment's.
    """

    entity: str | None
    removed: bool = False
    broken: tuple[tuple[str, str], ...] = ()
    missing_attributes: tuple[str, ...] = ()
    missing_keys: tuple[str, ...] = ()
    stale_keys: tuple[str, ...] = ()
    retired_keys: tuple[str, ...] = ()
    stray_keys: tuple[str, ...] = ()
    bad_ttl: str | None = None
    is_record: bool = False
    is_claim: bool = False

    @property
    def repairable(self) -> bool:
        """Whether `Keys.repair` has something to write."""
        return bool(self.missing_keys or self.stale_keys or self.retired_keys)

    @property
    def blocked(self) -> bool:
        """Whether a broken or missing attribute stops any repair."""
        return bool(self.missing_attributes) or any(name != self.bad_ttl for name, _ in self.broken)

    @property
    def problems(self) -> tuple[str, ...]:
        """A line for each, without any of the item's values, so that equal problems can be counted. Empty if clean."""
        if self.entity is None:
            return () if self.is_record or self.is_claim else ("matches no entity",)
        lines = [
            *(["is an entity that was removed"] if self.removed else []),
            *(f"{name} {reason}" for name, reason in self.broken),
            *(f"{name} is required but missing" for name in self.missing_attributes),
            *(f"{field} is missing" for field in self.missing_keys),
            *(f"{field} is stale" for field in self.stale_keys),
            *(f"{field} is a retired key" for field in self.retired_keys),
            *(f"{field} belongs to none of its keys" for field in self.stray_keys),
        ]
        return tuple(f"{self.entity}: {line}" for line in lines)


def _unchanged(expression: Expression, field: str, value: object) -> str:
    """The condition that a field is as it was. A document need only exist: its members are tested separately."""
    if isinstance(value, list | dict | set):
        return expression.clause(Clause(field))
    return expression.equals(field, value)


class Inspector:
    """A comparison of an item with an entity. `changes` has each wrong field's right value; None removes."""

    def __init__(self, reader: ItemReader, row: Row) -> None:
        self._reader, self._entity, self._row = reader, reader.entity, row
        self.changes: Item = {}
        self._defaults: Item = {
            one.field: default
            for one in reader.entity.defaulted
            if one.field and row.get(one.field) is None and (default := default_of(one)) is not None
        }
        self.inspection = self._inspect()
        if self._entity.stored.removed:
            is_leftover, self.changes = self._could_have_been_written(), {}
            self.inspection = Inspection(self._entity.name, removed=True) if is_leftover else Inspection(None)

    def repair(self, keep_retired: bool, leave: Collection[str]) -> dict[str, Any] | None:
        """Conditional on every field that the new keys were made from, and on every field that it changes."""
        entity, row = self._entity, self._row
        kept = {*leave, *(entity.retired_fields if keep_retired else ())}
        changes = {field: value for field, value in self.changes.items() if field not in kept}
        if not changes:
            return None
        depends_on = dict.fromkeys([*changes, *entity.markers])
        keys = [key for key in entity.keys if any(field in changes for field in key.key.fields)]
        maps = {}
        for name in sorted(set().union(*[key.needs for key in keys])):
            field = entity.field_of.get(name)
            if member := entity.members.get(name):
                maps[member.field] = row.get(member.field)
            else:
                depends_on.update(dict.fromkeys([field] if field else self._reader.fields_holding(name)))
        key = {field: row[field] for field in entity.stored.key.fields}
        expression = Expression()
        conditions = [_unchanged(expression, field, row.get(field)) for field in depends_on if field not in key]
        conditions += [expression.equals(field, value) for field, value in maps.items()]
        return expression.update(key, changes, conditions)

    def _could_have_been_written(self) -> bool:
        """Whether a removed entity could have written it: it may lack newer keys, but may contradict nothing."""
        entity, found = self._entity, self.inspection
        lacks = entity.always_stored.intersection(found.missing_attributes) or any(
            self._row.get(field) is None for field in entity.markers if entity.name_of[field] in entity.always_stored
        )
        # Earlier releases stored any number as the TTL.
        ttl = entity.ttl or ""
        is_excused = ttl not in entity.name_of or isinstance(self._row.get(ttl), int | Decimal)
        broken = [name for name, _ in found.broken if not (is_excused and name == entity.name_of.get(ttl, ttl))]
        has_key = self._reader.table_key(self._row, {}) is not None
        if not has_key or lacks or broken or set(found.stray_keys) - entity.former:
            return False
        if self._shows_its_entity():
            return all(self._reader.matches_index_key(field, self._row) for field in found.stale_keys)
        known = {*entity.name_of, *entity.key_fields, *entity.former, ttl}
        return not found.stale_keys and all(field in known or is_bookkeeping(field) for field in self._row)

    def _shows_its_entity(self) -> bool:
        """Whether it has a const, or required attributes that its neighbours in the partition need not share."""
        entity = self._entity
        stored = {name for field, name in entity.name_of.items() if name in entity.required and field in self._row}
        shared = {name for part in entity.stored.key.partition for name in part.template.names}
        return bool(stored - shared) or (bool(stored) and stored >= entity.table_key.names)

    def _inspect(self) -> Inspection:
        entity, row = self._entity, self._row
        parsed = self._reader.read({**row, **self._defaults} if self._defaults else row)
        broken = self._broken_in_table_key(parsed) | parsed.broken | self._broken_ttl()
        missing = sorted(entity.required.difference(parsed.texts, broken))
        bad_ttl = self._excused_ttl(parsed, broken)
        if broken.keys() <= {bad_ttl} and not missing:
            try:
                self.changes = self._differences(parsed)
            except InvalidValueError as error:
                broken[error.args[1]] = error.args[2]
                bad_ttl = None if bad_ttl == error.args[1] else bad_ttl
        retired = [field for field in self.changes if field in entity.retired_fields]
        return Inspection(
            entity.name,
            broken=tuple(sorted(broken.items())),
            missing_attributes=tuple(missing),
            missing_keys=tuple(field for field in self.changes if field not in row),
            stale_keys=tuple(field for field in self.changes if field in row and field not in retired),
            retired_keys=tuple(retired),
            stray_keys=self._stray_keys(),
            bad_ttl=bad_ttl,
        )

    def _excused_ttl(self, parsed: ParsedItem, broken: Collection[str]) -> str | None:
        """The TTL attribute, if it is broken and the keys can be built all the same. Adds its text to `parsed`."""
        entity, field = self._entity, self._entity.ttl or ""
        name = entity.name_of.get(field, field)
        if name not in broken or name in entity.table_key.names:
            return None
        if name not in entity.key_inputs:
            return name
        with suppress(ValueError):
            convert = converter(entity.attributes[name].value_type, entity.delimiter)
            parsed.texts[name] = convert(self._row.get(field))[1]
            return name
        return None

    def _broken_in_table_key(self, parsed: ParsedItem) -> dict[str, str]:
        entity, broken = self._entity, {}
        for name in entity.table_key.names.intersection(parsed.in_keys, entity.attributes):
            found = parsed.in_keys[name]
            if name in parsed.stored:
                if parsed.stored[name] != found.text:
                    broken[name] = "differs from its value in the table key"
            elif name in entity.key_only:
                fault = text_check(entity.attributes[name].value_type, entity.delimiter, folded=not found.lossless)
                if reason := fault(found.text):
                    broken[name] = reason
        return broken or self._misspelt_in_table_key(parsed)

    def _misspelt_in_table_key(self, parsed: ParsedItem) -> dict[str, str]:
        """Values that match their types may still not be folded, padded or escaped as `key` would have them."""
        for part in self._entity.table_key.parts:
            if part.names and parsed.texts.keys() >= set(part.template.required_names):
                text = part.template.render(parsed.texts)
                if text != text_of(self._row[part.field]) and part.type == "S":
                    return {part.names[0]: f"does not give the table key in {part.field}"}
        return {}

    def _broken_ttl(self) -> dict[str, str]:
        """Checks a TTL attribute that the entity does not declare."""
        entity = self._entity
        if entity.ttl and entity.ttl not in entity.name_of:
            try:
                undeclared_value(entity, entity.ttl, self._row.get(entity.ttl))
            except InvalidValueError as error:
                return {entity.ttl: error.args[2]}
        return {}

    def _differences(self, parsed: ParsedItem) -> Item:
        """The new value of each field that is not as it should be; None for one that should be gone."""
        entity, row, texts = self._entity, self._row, parsed.texts
        wanted = {field: row[field] for field in entity.stored.key.fields}
        for key in entity.keys:
            key.check_derivable(texts, parsed.foldings(entity.key_only), row)
            if key.holds(texts):
                key.write(texts, wanted)
        entity.check_index_values(wanted | {field: row.get(field) for field in entity.name_of})
        changes = {field: value for field, value in entity.markers.items() if row.get(field) is None} | self._defaults
        foreign = self._foreign_in_retired_fields()
        for field in (*entity.index_fields, *(field for field in entity.retired_fields if field not in foreign)):
            value = wanted.get(field)
            if (field in row) if value is None else (unwrapped(row.get(field)) != value):
                changes[field] = value
        for key in entity.keys:
            for field in self._left_to_the_library(key, texts, changes):
                del changes[field]
        for name in entity.key_only:
            holders = self._reader.fields_holding(name)
            is_kept = name in entity.in_table_key or any(changes.get(f, row.get(f)) is not None for f in holders)
            if name in texts and not is_kept:
                raise entity.would_lose(name)
        return changes

    def _left_to_the_library(self, key: PreparedKey, texts: Texts, changes: Item) -> list[str]:
        """The changes that would overrule the library that writes the items."""
        parts = [part for part in key.parts if part.field in changes and part.field in self._entity.index_fields]
        if key.key.opaque:
            return [part.field for part in parts if part.field not in self._row or changes[part.field] is None]
        if not self._entity.layout.settings.library or texts.keys() >= key.names:
            return []
        # When a value is removed, the library removes only the field that held it, and later counts on the other.
        whole = [part for part in key.parts if texts.keys() >= set(part.names)]
        if not any(self._row.get(part.field) == part.value(texts) for part in whole):
            return []
        return [part.field for part in parts if (part.field in self._row) == (part in whole)]

    def _foreign_in_retired_fields(self) -> list[str]:
        """The retired fields whose values no retired key gives. Other code wrote those, so a repair leaves them."""
        fields = [field for field in self._entity.retired_fields if field in self._row]
        return [field for field in fields if not self._reader.could_have_retired(field, self._row)]

    def _stray_keys(self) -> tuple[str, ...]:
        entity = self._entity
        own = entity.key_fields.union(entity.name_of)
        joined = [index for index in entity.layout.table.indexes if self._row.keys() >= set(index.field_names)]
        strays = dict.fromkeys(field for index in joined for field in index.field_names if field not in own)
        return (*strays, *self._foreign_in_retired_fields())
