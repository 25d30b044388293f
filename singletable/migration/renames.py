"""Restates a locked layout in the schema's current names, so that a rename moves nothing."""

from collections import Counter
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from typing import NamedTuple

from singletable.analysis.item_sets import Attributes, in_clause_order
from singletable.analysis.serving import stored_form
from singletable.analysis.stored_keys import table_key
from singletable.base.grouping import grouped
from singletable.migration.ambiguities import (
    replacements,
    retyped_key_value,
    reused_attribute_name,
    reused_entity_names,
)
from singletable.migration.change import Change
from singletable.model.access_pattern import AccessPattern, WrittenPart
from singletable.model.attribute import Condition
from singletable.model.declaration import Declaration, DeclaredEntity, pattern_path
from singletable.model.layout import AccessPath, Key, Layout, StoredEntity
from singletable.model.lock import Step
from singletable.model.template import Slot, Template

Names = Mapping[str, str]


class Renames(NamedTuple):
    """New names by old ones. `attributes` and `patterns` go by their entities' new names."""

    entities: Names
    attributes: Mapping[str, Names]
    patterns: Names

    def applied(self, layout: Layout) -> Layout:
        stored = {}
        for old, entity in layout.entities.items():
            name = self.entities.get(old, old)
            stored[name] = _renamed_entity(entity, name, self.attributes.get(name, {}))
        kept, renamed = {}, {}
        for access in layout.access_paths.values():
            entity_name = self.entities.get(access.pattern.entity, access.pattern.entity)
            access = _renamed_access_path(access, entity_name, self.attributes.get(entity_name, {}))
            if new := self.patterns.get(access.pattern.name):
                renamed[new] = access._replace(pattern=access.pattern._replace(name=new))
            else:
                kept[access.pattern.name] = access
        return layout._replace(
            entities=dict(sorted(stored.items())), access_paths=dict(sorted((kept | renamed).items()))
        )

    def applied_to_step(self, step: Step) -> Step:
        def renamed(names: tuple[str, ...]) -> tuple[str, ...]:
            return tuple(sorted(self.entities.get(name, name) for name in names))

        def cause(subject: str) -> str:
            entity, dot, own = subject.partition(".")
            entity = self.entities.get(entity, entity)
            return self.patterns.get(entity + dot + own) or entity + dot + self.attributes.get(entity, {}).get(own, own)

        causes = tuple(map(cause, step.causes))
        return step._replace(backfills=renamed(step.backfills), cleans=renamed(step.cleans), causes=causes)

    def clash_in(self, layout: Layout) -> str | None:
        """A new name that a step of a migration has for something else, beside the old one."""
        pairs = [(self.entities, layout.entities.keys())]
        for old, entity in layout.entities.items():
            pairs.append((self.attributes.get(self.entities.get(old, old), {}), entity.attributes.keys()))
        return next((new for names, used in pairs for old, new in names.items() if old in used and new in used), None)


def follow_renames(locked: Layout, declaration: Declaration, moved: Collection[str]) -> tuple[Renames, list[Change]]:
    """An entity is known by its table key, an attribute by where it is stored, a pattern by its definition.

    What may or may not be a rename is not followed. It is a breaking change, unless its entity's items were `moved`.
    """
    renames, changes = _follow_entities(locked, declaration, moved)
    declared = {pattern.name: pattern for pattern in declaration.patterns}
    patterns = _pairs(
        {name: access.pattern._replace(name="") for name, access in renames.applied(locked).access_paths.items()},
        {name: pattern._replace(name="") for name, pattern in declared.items()},
    )
    renames = renames._replace(patterns=patterns)
    refused = {change.entity for change in changes if change.entity}
    for old, new in patterns.items():
        changes.append(Change(new, f"renamed from {old}; it keeps its key", "safe", pattern_path(declared[new])))
    return renames, [*changes, *replacements(renames.applied(locked), declaration, {*moved, *refused})]


def _follow_entities(locked: Layout, declaration: Declaration, moved: Collection[str]) -> tuple[Renames, list[Change]]:
    declared = declaration.entities
    entities, ambiguous = _plain_and_ambiguous(
        {name: stored_form(entity.key, {}) for name, entity in locked.entities.items()},
        {name: stored_form(table_key(one, declaration.settings), {}) for name, one in declared.items()},
    )
    changes = [Change(new, f"renamed from {old}", "safe", ("entities", new)) for old, new in entities.items()]
    unsettled = {old: new for old, new in ambiguous.items() if (old if old in declared else new) not in moved}
    changes += reused_entity_names(unsettled, declared)
    attributes: dict[str, Names] = {}
    for old_name, entity in locked.entities.items():
        name = entities.get(old_name, old_name)
        if name in declared and name not in (*unsettled, *unsettled.values()):
            attributes[name], refusals = _attribute_names(entity, declared[name])
            changes += () if name in moved else refusals
            changes += [
                Change(f"{name}.{new}", f"attribute renamed from {old}", "safe", ("entities", name, "attributes", new))
                for old, new in attributes[name].items()
            ]
    return Renames(entities, attributes, {}), changes


def _attribute_names(stored: StoredEntity, declared: DeclaredEntity) -> tuple[Names, list[Change]]:
    """The plain renames, and a refusal of each ambiguous one."""
    old, new = stored.attributes, declared.attributes
    written = [part.template for pattern in declared.patterns if pattern.key for part in pattern.key.parts]
    plain, ambiguous = _plain_and_ambiguous(
        _storage(old, stored.key.templates, [template for key in stored.keys for template in key.templates]),
        _storage(new, [part.template for part in declared.key.parts], written),
    )
    # Without a `field` to identify it, only its type says that a value is still the same one.
    retyped = {
        was: now for was, now in plain.items() if not old[was].field and old[was].value_type != new[now].value_type
    }
    refusals = [reused_attribute_name(declared.name, was, new[now]) for was, now in ambiguous.items()]
    refusals += [retyped_key_value(declared.name, was, now) for was, now in retyped.items()]
    return {was: now for was, now in plain.items() if was not in retyped}, refusals


def _plain_and_ambiguous(old: Mapping[str, Hashable], new: Mapping[str, Hashable]) -> tuple[Names, Names]:
    """A rename is plain where the old name is gone, the new one was free, and no other has the same claim."""
    pairs = _matches(old, new)
    leaving = Counter(identity for name, identity in old.items() if new.get(name) != identity)
    arriving = Counter(identity for name, identity in new.items() if old.get(name) != identity)
    plain = {
        was: now
        for was, now in pairs.items()
        if was not in new and now not in old and leaving[old[was]] == arriving[old[was]] == 1
    }
    return plain, {was: now for was, now in pairs.items() if was not in plain}


def _matches(old: Mapping[str, Hashable], new: Mapping[str, Hashable]) -> dict[str, str]:
    """Each old name whose identity now goes by another."""
    arrivals = grouped((name for name in new if old.get(name) != new[name]), lambda name: new[name])
    return {name: arrivals[one].pop(0) for name, one in old.items() if new.get(name) != one and arrivals.get(one)}


def _pairs(old: Mapping[str, Hashable], new: Mapping[str, Hashable]) -> dict[str, str]:
    """For patterns, which return the same items on either reading. A name is free once its old pattern has another."""
    pairs = _matches(old, new)
    while blocked := [name for name, taken in pairs.items() if taken in old and taken not in pairs]:
        pairs = {name: taken for name, taken in pairs.items() if name not in blocked}
    return pairs


def _storage(attributes: Attributes, table_key: Sequence[Template], others: Sequence[Template]) -> dict[str, Hashable]:
    """Each attribute's field or, where it lives only in keys, its place in the first template that holds it."""

    def place(name: str) -> Hashable:
        shapes = (
            (role, *(part if isinstance(part, str) else part.name == name for part in template.parts))
            for role, template in (*enumerate(table_key), *((None, other) for other in others))
            if name in template.names
        )
        return next(shapes, (name,))

    return {name: attribute.field or attribute.path or place(name) for name, attribute in attributes.items()}


def _renamed_entity(entity: StoredEntity, name: str, names: Names) -> StoredEntity:
    if not names:
        return entity._replace(name=name)
    attributes = (one._replace(name=names.get(one.name, one.name)) for one in entity.attributes.values())
    return entity._replace(
        name=name,
        attributes={one.name: one for one in sorted(attributes, key=lambda one: one.name)},
        key=_renamed_key(entity.key, names),
        keys=tuple(_renamed_key(key, names) for key in entity.keys),
        retired=tuple(_renamed_key(key, names) for key in entity.retired),
        claims=tuple(claim._replace(key=_renamed_key(claim.key, names)) for claim in entity.claims),
        unsettled=tuple(sorted(names.get(one, one) for one in entity.unsettled)),
    )


def _renamed_access_path(access: AccessPath, entity: str, names: Names) -> AccessPath:
    old = access.pattern
    pattern = old._replace(entity=entity, name=entity + old.name.removeprefix(old.entity))
    if not names:
        return access._replace(pattern=pattern)
    return access._replace(pattern=_renamed_pattern(pattern, names), key=_renamed_key(access.key, names))


def _renamed_pattern(pattern: AccessPattern, names: Names) -> AccessPattern:
    def renamed(attributes: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(names.get(name, name) for name in attributes)

    def renamed_part(part: WrittenPart | None) -> WrittenPart | None:
        return part._replace(template=part.template.map_slots(_renaming(names))) if part else None

    key, returns = pattern.key, pattern.returns
    return pattern._replace(
        by=renamed(pattern.by),
        order=renamed(pattern.order),
        returns=tuple(sorted(renamed(returns))) if isinstance(returns, tuple) else returns,
        when=_renamed_clauses(pattern.when, names),
        filter=tuple(sorted(renamed(pattern.filter))),
        key=key._replace(partition=renamed_part(key.partition), sort=renamed_part(key.sort)) if key else None,
    )


def _renamed_key(key: Key, names: Names) -> Key:
    return key.map_slots(_renaming(names))._replace(when=_renamed_clauses(key.when, names))


def _renamed_clauses(when: tuple[Condition, ...], names: Names) -> tuple[Condition, ...]:
    return in_clause_order(clause._replace(attribute=names.get(clause.attribute, clause.attribute)) for clause in when)


def _renaming(names: Names) -> Callable[[Slot], Slot]:
    return lambda slot: slot._replace(name=names.get(slot.name, slot.name))
