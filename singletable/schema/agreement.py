"""Checks what must hold between entities: one meaning for each name, and collections whose members agree."""

from collections.abc import Mapping

from singletable.model.access_pattern import AccessPattern
from singletable.model.attribute import ValueType
from singletable.model.declaration import DeclaredEntity, pattern_path
from singletable.model.key_condition import matched_names
from singletable.schema.errors import ErrorCollector, quoted

_DECIDING = ("by", "key", "index", "shards", "collection")


def check_names(entities: Mapping[str, DeclaredEntity], errors: ErrorCollector) -> None:
    """Waivers and queries name entities, patterns and collections in one space."""
    patterns: dict[str, AccessPattern] = {}
    for pattern in _patterns(entities):
        other = patterns.setdefault(pattern.name, pattern)
        if other is not pattern or pattern.name in entities:
            also = ("entities", pattern.name) if other is pattern else pattern_path(other)
            message = f"{quoted(pattern.name)} names a pattern of {pattern.entity}, and also something else"
            errors.add(pattern_path(pattern), message, "rename one of them without a dot", also=also)
    for pattern in _patterns(entities):
        for name in pattern.collections:
            if name in patterns:
                message = f"the collection {quoted(name)} is named like a pattern, so a query could mean either"
                at = (*pattern_path(pattern), "collection")
                errors.add(at, message, "rename it", also=pattern_path(patterns[name]))


def check_collections(entities: Mapping[str, DeclaredEntity], errors: ErrorCollector) -> None:
    firsts: dict[str, AccessPattern] = {}
    for member in _patterns(entities):
        if member.collections and not any(
            errors.touches_invalid((*pattern_path(member), field)) for field in _DECIDING
        ):
            for name in member.collections:
                first = firsts.setdefault(name, member)
                if disagreement := _disagreement(first, member, entities):
                    field, how = disagreement
                    errors.add(
                        (*pattern_path(member), field),
                        f"{member.name} and {first.name} cannot share the partitions of the collection {name}: {how}",
                        "the members of a collection need the same `by` types and the same `shards`",
                        also=(*pattern_path(first), field),
                    )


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
        if ours and theirs and (one := _kind(ours.value_type)) != (other := _kind(theirs.value_type)):
            return "by", f"{member.entity}.{name} is {one}, and {first.entity}.{counterpart} is {other}"
    return None


def _patterns(entities: Mapping[str, DeclaredEntity]) -> list[AccessPattern]:
    return [pattern for entity in entities.values() for pattern in entity.patterns]


def _kind(value_type: ValueType) -> str:
    width = f" of width {value_type.width}" if value_type.width else ""
    return value_type.type + width + (f" in {value_type.case} case" if value_type.case else "")
