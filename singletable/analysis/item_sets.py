"""Which of an entity's items a key holds or a pattern asks for, in a form that can be compared."""

from collections.abc import Iterable, Mapping

from singletable.model.access_pattern import AccessPattern
from singletable.model.attribute import Attribute, Condition
from singletable.model.key_condition import optional_names
from singletable.model.layout import Key

Attributes = Mapping[str, Attribute]
ItemSet = frozenset[Condition]
"""The clauses that an item must meet, without those that every item meets."""


def item_set(attributes: Attributes, when: Iterable[Condition], present: Iterable[str] = ()) -> ItemSet:
    clauses = {name: Condition(name) for name in present if name not in attributes or attributes[name].optional}
    for clause in when:
        known = clauses.get(clause.attribute)
        if known and known.values is not None and clause.exists:
            clause = clause._replace(values=tuple(value for value in known.values if clause.holds(value)))
        clauses[clause.attribute] = clause
    simplified = (_simplified(clause, attributes.get(clause.attribute)) for clause in clauses.values())
    return frozenset(clause for clause in simplified if clause)


def held_by(key: Key, attributes: Attributes) -> ItemSet:
    return item_set(attributes, key.when, set(key.names) - optional_names(key))


def asked_by(pattern: AccessPattern, attributes: Attributes) -> ItemSet:
    parts = pattern.key.parts if pattern.key else ()
    written = [name for part in parts for name in part.template.required_names]
    return item_set(attributes, pattern.when, (*pattern.by, *pattern.order, *written))


def in_clause_order(clauses: Iterable[Condition]) -> tuple[Condition, ...]:
    return tuple(sorted(clauses, key=lambda clause: (clause.attribute, clause.exists, clause.values or ())))


def describe(clause: Condition) -> str:
    if clause.values is not None:
        return f"{clause.attribute} is {' or '.join(clause.values)}"
    return f"{clause.attribute} is {'set' if clause.exists else 'absent'}"


def _simplified(clause: Condition, attribute: Attribute | None) -> Condition | None:
    if attribute is None or not clause.exists:
        return clause
    every = attribute.value_type.choices
    if clause.values is not None and (every is None or not set(every) <= set(clause.values)):
        return clause
    return Condition(clause.attribute) if attribute.optional else None
