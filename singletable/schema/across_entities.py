"""Checks what entities must agree on: their names, and the collections and unique values that they share."""

from collections.abc import Mapping

from singletable.model.access_pattern import AccessPattern
from singletable.model.attribute import ValueType
from singletable.model.declaration import Declaration, DeclaredEntity, pattern_path
from singletable.model.key_condition import matched_names
from singletable.schema.errors import ErrorCollector, quoted

_DECIDE_A_PARTITION = ("by", "key", "index", "shards", "collection")


def check_names(declaration: Declaration, errors: ErrorCollector) -> None:
    """Waivers and queries name entities, patterns and collections in one space."""
    patterns: dict[str, AccessPattern] = {}
    for pattern in declaration.patterns:
        other = patterns.setdefault(pattern.name, pattern)
        if other is not pattern or pattern.name in declaration.entities:
            also = ("entities", pattern.name) if other is pattern else pattern_path(other)
            message = f"{quoted(pattern.name)} names a pattern of {pattern.entity}, and also something else"
            errors.add(pattern_path(pattern), message, "rename one of them without a dot", also=also)
    for pattern in declaration.patterns:
        for name in pattern.collections:
            if name in patterns:
                message = f"the collection {quoted(name)} is named like a pattern, so a query could mean either"
                at = (*pattern_path(pattern), "collection")
                errors.add(at, message, "rename it", also=pattern_path(patterns[name]))


def check_collections(declaration: Declaration, errors: ErrorCollector) -> None:
    firsts: dict[str, AccessPattern] = {}
    for member in (pattern for pattern in declaration.patterns if pattern.collections):
        path = pattern_path(member)
        if any(errors.touches_invalid((*path, field)) for field in _DECIDE_A_PARTITION):
            continue
        for name in member.collections:
            first = firsts.setdefault(name, member)
            if disagreement := _disagreement(first, member, declaration.entities):
                field, how = disagreement
                message = f"{member.name} and {first.name} cannot share the partitions of the collection {name}: {how}"
                help = "the members of a collection need the same `by` types and the same `shards`"
                errors.add((*path, field), message, help, also=(*pattern_path(first), field))


def _disagreement(
    first: AccessPattern, member: AccessPattern, entities: Mapping[str, DeclaredEntity]
) -> tuple[str, str] | None:
    if member.shards != first.shards:
        return "shards", f"they have {member.shards} and {first.shards} shards"
    if len(member.by) != len(first.by):
        return "by", f"they are asked by [{', '.join(member.by)}] and by [{', '.join(first.by)}]"
    for name, counterpart in matched_names(first.by, member.by):
        ours = entities[member.entity].attributes.get(name)
        theirs = entities[first.entity].attributes.get(counterpart)
        if ours and theirs and (one := _described(ours.value_type)) != (other := _described(theirs.value_type)):
            return "by", f"{member.entity}.{name} is {one}, and {first.entity}.{counterpart} is {other}"
    return None


def check_unique_values(declaration: Declaration, errors: ErrorCollector) -> None:
    """Entities that share a name must spell equal values alike, or each would claim a key of its own."""
    firsts: dict[str, tuple[DeclaredEntity, list[str]]] = {}
    for entity in declaration.entities.values():
        for name, names in entity.unique.items():
            if not entity.attributes.keys() >= set(names):
                continue
            forms = [_form(entity.attributes[attribute].value_type) for attribute in names]
            first, theirs = firsts.setdefault(name, (entity, forms))
            is_shuffled = set(names) == set(first.unique[name]) and names != first.unique[name]
            if forms != theirs or is_shuffled:
                own, other = (names, first.unique[name]) if is_shuffled else (forms, theirs)
                errors.add(
                    ("entities", entity.name, "unique", name),
                    f"{entity.name} and {first.name} cannot share the unique value {quoted(name)}: "
                    f"it is [{', '.join(own)}] in one, and [{', '.join(other)}] in the other",
                    "list attributes of the same types, `case` and `format` in the same order, or use two names",
                    also=("entities", first.name, "unique", name),
                )


def _form(value_type: ValueType) -> str:
    """Types of one kind are spelt alike in a claim's key, except for times: each format has a spelling of its own."""
    time = value_type.definition.time
    if time == "instant":
        return _described(value_type, f"{value_type.type} in the format {value_type.format or 'millis'}")
    return _described(value_type, value_type.type if time else value_type.kind)


def _described(value_type: ValueType, name: str | None = None) -> str:
    width = f" of width {value_type.width}" if value_type.width else ""
    return (name or value_type.type) + width + (f" in {value_type.case} case" if value_type.case else "")
