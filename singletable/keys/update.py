"""update_item arguments that change attributes and keep every key right."""

from collections.abc import Container, Iterable, Mapping
from typing import Any, NamedTuple

from singletable.keys.catalogue import Catalogue
from singletable.keys.claims import claimed_names, refuse_claimed
from singletable.keys.entity import PreparedEntity
from singletable.keys.errors import InvalidValueError
from singletable.keys.expression import Expression, Increment
from singletable.keys.folding import foldings_in
from singletable.keys.identity import check_identity, identity_tests
from singletable.keys.inputs import ItemInput
from singletable.keys.members import member_changes
from singletable.keys.numbers import exact_sum, integer, number
from singletable.keys.rendering import Item, PreparedKey
from singletable.keys.undeclared import check_name, check_storable_name, undeclared_value
from singletable.keys.update_conditions import UpdateConditions
from singletable.keys.values import default_of, text_of
from singletable.model.attribute import ValueType
from singletable.model.template import Template


class Edit(NamedTuple):
    """The changes and conditions of an update, by attribute name."""

    set: Mapping[str, Any]
    remove: Iterable[str]
    add: Mapping[str, Any]
    expect: Mapping[str, Any]


class PlannedUpdate(NamedTuple):
    """An update's changes by field, and its conditions, whose placeholders are in `expression`."""

    key: Item
    changes: Item
    conditions: list[str]
    expression: Expression


def update_arguments(catalogue: Catalogue, name: str, item: Mapping[str, Any], edit: Edit) -> dict[str, Any]:
    update = plan_update(catalogue, name, item, edit)
    refuse_claimed(catalogue.entity(name), update.changes)
    return update.expression.update(update.key, update.changes, update.conditions)


def check_edit(entity: PreparedEntity, edit: Edit) -> None:
    """Raises what is wrong with the edit's changes, whatever the item holds."""
    if entity.stored.version in (*edit.set, *edit.add, *edit.remove):
        raise _edits_the_version(entity)
    sets = {name: value for name, value in edit.set.items() if name not in entity.members}
    stored = _changes(entity, sets, [name for name in edit.remove if name not in entity.members], ())[0]
    _amounts(entity, edit.add, stored)


def plan_update(catalogue: Catalogue, name: str, item: Mapping[str, Any], edit: Edit) -> PlannedUpdate:
    reader = catalogue.reader(catalogue.writable(name).name)
    entity, expected = reader.entity, expected_values(reader.entity, edit.expect)
    given = ItemInput(reader, item)
    # The condition vouches for what is expected, so a key may be made from it.
    known_names = {entity.name_of[field]: value for field, value in expected.items() if field in entity.name_of}
    given.named |= {own: value for own, value in known_names.items() if own not in entity.table_key.names}
    key = given.table_key()
    if any(text_of(given.row.get(field, value)) != text_of(value) for field, value in key.items()):
        raise ValueError(f"the item's table key is not the one that its values give as {entity.name}")
    tests = identity_tests(catalogue, entity, key)
    for test, other in tests.items():
        if test.is_failed_by(given.undeclared | given.row):
            raise ValueError(f"the item is not one of {entity.name}'s: {other} can have the same table key")
    sets, removes, edited_maps = member_changes(entity, given.row, edit.set, edit.remove)
    stored, texts = _changes(entity, sets, removes, given.undeclared.keys() - entity.limits.keys())
    increments, added_to = _additions(entity, _amounts(entity, edit.add, stored), given, stored, texts)
    check_identity(entity, tests, stored)
    row = _keys_implied(entity, given, key) | given.row | key
    assumed = UpdateConditions(reader, row, texts, edited_maps)
    _check_table_key_stays(entity, key, texts, assumed)
    fields = stored | _KeyChanges(entity, key, texts, assumed).fields()
    known = given.undeclared | row | fields
    after = {field: value for field, value in known.items() if value is not None and isinstance(field, str)}
    entity.check_index_values(after, {field for field, value in fields.items() if value is not None})
    entity.size_limit.check(after)
    expression = Expression()
    conditions = assumed.conditions(expression) + [test.condition(expression) for test in tests]
    conditions += [expression.equals(field, value) for field, value in (*expected.items(), *added_to.items())]
    changes = {field: value for field, value in fields.items() if field not in key} | increments
    if version := entity.field_of.get(entity.stored.version or ""):
        if version in changes:
            raise _edits_the_version(entity)
        changes[version] = Increment(1)
    return PlannedUpdate(key, changes, conditions, expression)


def _edits_the_version(entity: PreparedEntity) -> InvalidValueError:
    return InvalidValueError(entity.name, entity.stored.version, "is the version, which every update raises")


def expected_values(entity: PreparedEntity, expect: Mapping[str, Any]) -> Item:
    """By field, as they are stored. None expects an absence."""
    expected: Item = {}
    for passed, value in expect.items():
        name = entity.attribute_named(passed)
        if name is None:
            check_storable_name(entity, passed)
            check_name(entity, passed, expect)
            expected[passed] = undeclared_value(entity, passed, value)
        elif field := entity.field_of[name]:
            expected[field] = None if value is None else entity.convert(name, value)[0]
        elif member := entity.members.get(name):
            raise InvalidValueError(entity.name, name, f"is a member of a map: expect the whole of {member.map}")
        else:
            raise InvalidValueError(entity.name, name, "lives only inside keys, so no condition can test it")
    return expected


def _amounts(entity: PreparedEntity, adds: Mapping[str, Any], changed: Container[str]) -> Item:
    """What is to be added to each field."""
    amounts: Item = {}
    for passed, amount in adds.items():
        name = entity.attribute_named(passed) or passed
        field, value_type = passed, ValueType("number")
        if name in entity.attributes:
            field, value_type = entity.field_of[name] or "", entity.attributes[name].value_type
        else:
            check_storable_name(entity, passed)
            check_name(entity, passed, adds)
        try:
            if not field or not value_type.is_number or value_type.definition.time:
                raise ValueError("is not a stored number, so nothing can be added to it")
            if field in changed or field in amounts:
                raise ValueError("is changed twice in one update")
            amounts[field] = (integer if value_type.definition.whole else number)(amount)[0]
        except ValueError as error:
            raise InvalidValueError(entity.name, name, str(error)) from None
    return amounts


def _additions(
    entity: PreparedEntity, amounts: Item, given: ItemInput, stored: Item, texts: dict[str, str | None]
) -> tuple[dict[str, Increment], Item]:
    """The increments that DynamoDB can do itself, and the old values that the other sums are conditional on.

    Those other sums are worked out here, and written into `stored` and `texts`.
    """
    increments, added_to = {}, {}
    for field, amount in amounts.items():
        attribute = entity.attributes.get(entity.name_of.get(field, ""))
        start = (attribute and default_of(attribute)) or 0
        if field != entity.ttl and (attribute is None or _is_unconstrained(entity, attribute.name)):
            increments[field] = Increment(amount, start)
            continue
        name, old = entity.name_of.get(field, field), (given.row | given.undeclared).get(field)
        if old is None and name in entity.always_stored:
            raise InvalidValueError(entity.name, name, "is in a key or has constraints: to add, pass the whole item")
        if old is not None and attribute:
            old = entity.convert(name, old)[0]
        added_to[field], total = old, exact_sum(start if old is None else old, amount)
        if attribute:
            stored[field], texts[name] = entity.convert(name, total)
        else:
            stored[field] = undeclared_value(entity, name, total)
    return increments, added_to


def _is_unconstrained(entity: PreparedEntity, name: str) -> bool:
    """Whether the attribute may be any number, and no key depends on it."""
    value_type = entity.attributes[name].value_type
    return value_type == ValueType(value_type.type) and name not in entity.key_inputs | claimed_names(entity)


def _changes(
    entity: PreparedEntity, sets: Mapping[str, Any], removes: Iterable[str], known: Container[str]
) -> tuple[Item, dict[str, str | None]]:
    """The new values by field, and their texts by attribute. None removes."""
    stored: Item = {}
    texts: dict[str, str | None] = {}
    changes = [*sets.items(), *((name, None) for name in dict.fromkeys(removes))]
    for passed, value in changes:
        name = entity.attribute_named(passed)
        if name in texts or (name is None and passed in stored):
            raise InvalidValueError(entity.name, name or passed, "is changed twice in one update")
        if name is None:
            check_storable_name(entity, passed)
            # What the item already has is no misspelling, and what the schema has passed up may always go.
            if passed not in known and not (value is None and passed in entity.former):
                check_name(entity, passed, dict(changes))
            stored[passed] = undeclared_value(entity, passed, value)
            continue
        if value is None and (name in entity.required or name in entity.consts):
            raise InvalidValueError(entity.name, name, "is required, so it cannot be removed")
        new, texts[name] = (None, None) if value is None else entity.convert(name, value)
        if field := entity.field_of[name]:
            stored[field] = new
    return stored, texts


def _keys_implied(entity: PreparedEntity, given: ItemInput, key: Item) -> Item:
    """The keys that the item must have, if the caller names a value that lives only inside keys."""
    row = dict(key)
    exact = {name for part in entity.table_key.parts for name, lost in foldings_in(part.template).items() if not lost}
    if any(given.named.get(name) is not None for name in entity.key_only if name not in exact):
        named = {name: value for name, value in given.named.items() if value is not None and name in entity.key_inputs}
        texts = entity.consts | {name: entity.convert(name, value)[1] for name, value in named.items()}
        for index_key in entity.keys:
            if index_key.holds(texts):
                index_key.write(texts, row)
    return row


def _check_table_key_stays(
    entity: PreparedEntity, key: Item, changes: Mapping[str, str | None], assumed: UpdateConditions
) -> None:
    parsed = assumed.parsed
    in_keys = {name: text for name, text in parsed.key_texts.items() if name in parsed.in_table_key}
    before = {name: text for name, text in parsed.texts.items() if name not in entity.in_table_key} | in_keys
    after = {name: text for name, text in {**before, **changes}.items() if text is not None}
    for name in entity.stored.key.names:
        if name in changes and changes[name] != before.get(name) and entity.key(after) != key:
            reason = "is part of the table key, which cannot change: put a new item and delete this one"
            raise InvalidValueError(entity.name, name, reason)


class _KeyChanges:
    """The key fields that an update sets and removes."""

    def __init__(
        self, entity: PreparedEntity, key: Item, changes: Mapping[str, str | None], assumed: UpdateConditions
    ) -> None:
        self._entity, self._key, self._changes, self._assumed = entity, key, changes, assumed
        self._fields: Item = dict.fromkeys(entity.retired_fields)

    def fields(self) -> Item:
        touched = [key for key in self._entity.keys if not key.needs.isdisjoint(self._changes)]
        for key in touched:
            self._rewrite(key)
        for key in self._entity.keys:
            if key not in touched:
                self._keep_shared_fields(key)
        for name in self._entity.only_in_index_keys:
            self._keep(name)
        return self._fields

    def _holds(self, key: PreparedKey) -> bool:
        if not key.key.blank:
            return self._assumed.all_hold(key.conditions())
        return self._assumed.all_hold(key.when) and (not key.names or bool(self._texts(key.names)))

    def _texts(self, names: Iterable[str], template: Template | None = None) -> dict[str, str]:
        return {name: text for name in sorted(names) if (text := self._assumed.value(name, template)) is not None}

    def _rewrite(self, key: PreparedKey) -> None:
        """Sets or removes all of the key's fields, changed or not, since the item may be older than the key."""
        entity = self._entity
        own = [part for part in key.parts if part.field in entity.index_fields]
        # A library folds an attribute that is itself a key where it is stored.
        plain = [p for p in key.parts if p not in own and p.names and all(self._changes.get(n) for n in p.names)]
        if own and not self._holds(key):
            for part in own:
                self._fields.setdefault(part.field, None)
            return
        for part in own + plain:
            value = part.cut(key.with_shard(self._texts(part.names, part.template), self._key))
            if value is not None or part.field not in self._fields:
                self._fields[part.field] = value

    def _keep_shared_fields(self, key: PreparedKey) -> None:
        shared = [field for field in key.key.fields if self._is_removed(field)]
        if shared and self._holds(key):
            for field in shared:
                del self._fields[field]

    def _is_removed(self, field: str) -> bool:
        return field in self._fields and self._fields[field] is None

    def _keep(self, name: str) -> None:
        """Makes sure that a value that lives only inside keys is still in one afterwards."""
        entity = self._entity
        holders = [key for key in entity.keys if name in key.names]
        if any(self._fields.get(part.field) is not None for key in holders for part in key.parts if name in part.names):
            return
        found = self._assumed.parsed.in_keys.get(name)
        if found:
            at_risk = self._is_removed(found.field)
        else:
            # A retired key that the row does not show was copied by the backfill that came before it retired.
            keys = (*entity.stored.keys, *entity.stored.retired)
            parts = [part for key in keys for part in key.parts if name in part.template.names]
            at_risk = any(self._is_removed(part.field) and part.field in entity.index_fields for part in parts)
        if (at_risk or name in self._changes) and self._assumed.value(name) is not None:
            holder = next((key for key in holders if self._holds(key)), None)
            if holder is None:
                raise entity.would_lose(name)
            self._rewrite(holder)
