"""Restates a locked layout in the schema's present names, so that a rename moves nothing."""

from collections.abc import Callable, Hashable, Mapping

from singletable.analysis.item_sets import in_clause_order
from singletable.changes.change import Change
from singletable.model.attribute import Condition
from singletable.model.declaration import Declaration, pattern_path
from singletable.model.layout import Key, Layout, Read, StoredEntity
from singletable.model.question import Question, WrittenPart
from singletable.model.template import Slot
from singletable.planner.keyring import table_key

Names = Mapping[str, str]


def follow_renames(locked: Layout, declaration: Declaration) -> tuple[Layout, list[Change]]:
    """An entity is known by its table key and attributes, an attribute by its field, a pattern by its question."""
    declared = declaration.entities
    entities = _pairs(
        {name: (entity.key, *entity.attributes.values()) for name, entity in locked.entities.items()},
        {name: (table_key(one, declaration.settings), *one.attributes.values()) for name, one in declared.items()},
    )
    changes = [Change(new, f"renamed from {old}", "safe", ("entities", new)) for old, new in entities.items()]
    stored, attributes = {}, {}
    for old_name, entity in locked.entities.items():
        name = entities.get(old_name, old_name)
        fields = {one.name: one.field for one in declared[name].attributes.values()} if name in declared else {}
        attributes[name] = _pairs({one.name: one.field for one in entity.attributes.values()}, fields)
        stored[name] = _renamed_entity(entity, name, attributes[name])
        changes += [
            Change(f"{name}.{new}", f"attribute renamed from {old}", "safe", ("entities", name, "attributes", new))
            for old, new in attributes[name].items()
        ]
    reads = {}
    for read in locked.reads.values():
        name = entities.get(read.question.entity, read.question.entity)
        read = _renamed_read(read, name, attributes[name])
        reads[read.question.name] = read
    questions = {question.name: question for entity in declared.values() for question in entity.questions}
    before = {name: read.question._replace(name="") for name, read in reads.items()}
    for old, new in _pairs(before, {name: one._replace(name="") for name, one in questions.items()}).items():
        reads[new] = reads.pop(old)._replace(question=questions[new])
        changes.append(Change(new, f"renamed from {old}; it keeps its key", "safe", pattern_path(questions[new])))
    return locked._replace(entities=dict(sorted(stored.items())), reads=dict(sorted(reads.items()))), changes


def _pairs(old: Mapping[str, Hashable], new: Mapping[str, Hashable]) -> dict[str, str]:
    """Each name that is gone, with the new name that has the same identity."""
    arrivals: dict[Hashable, list[str]] = {}
    for name, identity in new.items():
        if name not in old and identity is not None:
            arrivals.setdefault(identity, []).append(name)
    return {name: arrivals[one].pop(0) for name, one in old.items() if name not in new and arrivals.get(one)}


def _renamed_entity(entity: StoredEntity, name: str, names: Names) -> StoredEntity:
    if not names:
        return entity._replace(name=name)
    attributes = (one._replace(name=names.get(one.name, one.name)) for one in entity.attributes.values())
    return entity._replace(
        name=name,
        attributes={one.name: one for one in sorted(attributes, key=lambda one: one.name)},
        key=_renamed_key(entity.key, names),
        keys=tuple(_renamed_key(key, names) for key in entity.keys),
    )


def _renamed_read(read: Read, entity: str, names: Names) -> Read:
    old = read.question
    question = old._replace(entity=entity, name=entity + old.name.removeprefix(old.entity))
    if not names:
        return read._replace(question=question)
    return read._replace(question=_renamed_question(question, names), key=_renamed_key(read.key, names))


def _renamed_question(question: Question, names: Names) -> Question:
    def renamed(attributes: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(names.get(name, name) for name in attributes)

    def renamed_part(part: WrittenPart | None) -> WrittenPart | None:
        return part._replace(template=part.template.map_slots(_renaming(names))) if part else None

    key, returns = question.key, question.returns
    return question._replace(
        by=renamed(question.by),
        order=renamed(question.order),
        returns=tuple(sorted(renamed(returns))) if isinstance(returns, tuple) else returns,
        when=_renamed_clauses(question.when, names),
        filter=tuple(sorted(renamed(question.filter))),
        key=key._replace(partition=renamed_part(key.partition), sort=renamed_part(key.sort)) if key else None,
    )


def _renamed_key(key: Key, names: Names) -> Key:
    return key.map_slots(_renaming(names))._replace(when=_renamed_clauses(key.when, names))


def _renamed_clauses(when: tuple[Condition, ...], names: Names) -> tuple[Condition, ...]:
    return in_clause_order(clause._replace(attribute=names.get(clause.attribute, clause.attribute)) for clause in when)


def _renaming(names: Names) -> Callable[[Slot], Slot]:
    return lambda slot: slot._replace(name=names.get(slot.name, slot.name))
