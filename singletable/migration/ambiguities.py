"""Edits that read both as a rename and as a change to what is stored. A wrong guess loses data, so each is refused.

`--allow-breaking ENTITY` chooses the second reading, and then nothing is refused for that entity.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping

from singletable.base.wording import listed, quoted
from singletable.migration.change import Change
from singletable.model.access_pattern import AccessPattern
from singletable.model.attribute import Attribute, ValueType
from singletable.model.declaration import Declaration, DeclaredEntity
from singletable.model.layout import Layout, StoredEntity

_ONE_BY_ONE = "rename one at a time, each to a name that is not in use, and run `singletable lock` after each"


def reused_entity_names(pairs: Mapping[str, str], declared: Collection[str]) -> Iterator[Change]:
    entities = sorted({old if old in declared else new for old, new in pairs.items()})
    for old, new in pairs.items():
        description = f"it has the table key that {old} had: either names or keys have changed places"
        remedy = f"if only the names change, {_ONE_BY_ONE}; {_if_moved(*entities)}"
        yield Change(new, description, "breaking", ("entities", new, "key"), remedy, new)


def reused_attribute_name(entity: str, old: str, new: Attribute) -> Change:
    place = f"the field {new.field}" if new.field else "the place in the key"
    description = f"it has {place} that {old} had: either names or values have changed places"
    remedy = f"if only the names change, {_ONE_BY_ONE}; {_if_moved(entity)}"
    return _attribute_refusal(entity, new.name, description, remedy)


def retyped_key_value(entity: str, old: str, new: str) -> Change:
    description = f"it has the place in the key that {old} had, with another type: it is either {old} or another value"
    remedy = f"if it is {old}, rename it, run `singletable lock`, and then change its type; {_if_moved(entity)}"
    return _attribute_refusal(entity, new, description, remedy)


def replacements(locked: Layout, declaration: Declaration, moved: Collection[str]) -> Iterator[Change]:
    """A removal beside a similar addition that is stored elsewhere. `locked` is in the schema's current names."""
    gone = [one for name, one in locked.entities.items() if name not in declaration.entities]
    for name, declared in declaration.entities.items():
        if name in moved:
            continue
        if name in locked.entities:
            yield from _replaced_attributes(locked, declared)
        elif former := next((one for one in gone if _share_most(one.attributes, declared.attributes)), None):
            yield _replaced_entity(former, name)


def _replaced_entity(old: StoredEntity, name: str) -> Change:
    key = " / ".join(quoted(template.text) for template in old.key.templates)
    description = f"it is like {old.name}, which is gone, with another table key: it is either {old.name} or new"
    remedy = (
        f"if it is {old.name}, give it the table key {key}; if it is new, keep {old.name} and remove it in a later "
        f"edit; {_if_moved(name)}"
    )
    return Change(name, description, "breaking", ("entities", name, "key"), remedy, name)


def _replaced_attributes(locked: Layout, declared: DeclaredEntity) -> Iterator[Change]:
    entity = locked.entities[declared.name]
    gone, arrived = _only_in(entity.attributes, declared.attributes), _only_in(declared.attributes, entity.attributes)
    if not (gone and arrived):
        return
    substitutions = {
        pair
        for pattern in declared.patterns
        if pattern.name in locked.access_paths
        for pair in _substitutions(locked.access_paths[pattern.name].pattern, pattern)
    }
    were_used = {name for key in entity.keys for name in key.depends_on}.union(
        *(_used_by(one.pattern) for one in locked.access_paths.values() if one.pattern.entity == entity.name)
    )
    are_used = {name for pattern in declared.patterns for name in _used_by(pattern)}
    for new in arrived:
        uses = {old.name: (old.name in were_used) + (new.name in are_used) for old in gone}
        alike = [old for old in gone if _are_alike(old.value_type, new.value_type, uses[old.name])]
        likely = [old for old in gone if (old.name, new.name) in substitutions]
        doubtful = likely or [old for old in alike if uses[old.name]]
        if not (candidates := doubtful or alike):
            continue
        names = " or ".join(old.name for old in candidates)
        rename = "if it is a rename, give it " + " or ".join(f"`field: {old.field}`" for old in candidates)
        if doubtful:
            description = f"it arrives as {names} goes, and no stored item has it: it is either a rename or new"
            kept = listed([old.name for old in candidates])
            remedy = f"{rename}; if it is new, keep {kept} until a later edit; {_if_moved(declared.name)}"
            yield _attribute_refusal(declared.name, new.name, description, remedy)
        else:
            path = ("entities", declared.name, "attributes", new.name)
            yield Change(f"{declared.name}.{new.name}", f"it arrives as {names} goes; {rename}", "safe", path)


def _used_by(pattern: AccessPattern) -> set[str]:
    returned = () if isinstance(pattern.returns, str) else pattern.returns
    return {*returned, *(name for part in _names_by_role(pattern) for name in part)}


def _names_by_role(pattern: AccessPattern) -> tuple[Iterable[str], ...]:
    written = [name for part in (pattern.key.parts if pattern.key else ()) for name in part.template.names]
    return pattern.by, pattern.order, pattern.filter, [clause.attribute for clause in pattern.when], written


def _only_in(these: Mapping[str, Attribute], others: Mapping[str, Attribute]) -> list[Attribute]:
    """The stored attributes that have neither a name nor a field of the others."""
    fields = {one.field for one in others.values()}
    return [one for name, one in these.items() if one.field and name not in others and one.field not in fields]


def _substitutions(old: AccessPattern, new: AccessPattern) -> Iterator[tuple[str, str]]:
    """The attributes that play the same role in two versions of a pattern."""
    for before, after in zip(map(set, _names_by_role(old)), map(set, _names_by_role(new)), strict=True):
        yield from ((one, other) for one in before - after for other in after - before)


def _are_alike(one: ValueType, other: ValueType, uses: int) -> bool:
    """`uses` counts those of the two that keys or patterns use: a missed rename then leaves an index empty."""
    if uses == 2:
        return one.kind == other.kind or (one.is_document and other.is_document)
    if uses == 1 and all(side.is_text and side.definition.free and not side.choices for side in (one, other)):
        return True
    if one.type != other.type or (one.choices is None) != (other.choices is None):
        return False
    return one.choices is None or not set(one.choices).isdisjoint(other.choices or ())


def _share_most(these: Mapping[str, Attribute], others: Mapping[str, Attribute]) -> bool:
    ours, theirs = ({(name, one.value_type.type) for name, one in side.items()} for side in (these, others))
    return 2 * len(ours & theirs) > len(ours | theirs)


def _if_moved(*entities: str) -> str:
    options = " ".join(f"--allow-breaking {name}" for name in entities)
    return f"if what is stored is to change, move the items yourself, then run `singletable lock {options}`"


def _attribute_refusal(entity: str, name: str, description: str, remedy: str) -> Change:
    path = ("entities", entity, "attributes", name)
    return Change(f"{entity}.{name}", description, "breaking", path, remedy, entity)
