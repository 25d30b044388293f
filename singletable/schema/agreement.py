"""Checks what must hold between entities: one meaning for each name, and collections whose members agree."""

from collections.abc import Mapping

from singletable.model.attribute import Domain
from singletable.model.declaration import DeclaredEntity, pattern_path
from singletable.model.key_condition import matched_names
from singletable.model.question import Question
from singletable.schema.faults import Faults, quoted

_DECIDING = ("by", "key", "index", "shards", "collection")


def check_names(entities: Mapping[str, DeclaredEntity], faults: Faults) -> None:
    """Waivers and queries name entities, patterns and collections in one space."""
    patterns: dict[str, Question] = {}
    for question in _questions(entities):
        other = patterns.setdefault(question.name, question)
        if other is not question or question.name in entities:
            also = ("entities", question.name) if other is question else pattern_path(other)
            message = f"{quoted(question.name)} names a pattern of {question.entity}, and also something else"
            faults.add(pattern_path(question), message, "rename one of them without a dot", also=also)
    for question in _questions(entities):
        for name in question.collections:
            if name in patterns:
                message = f"the collection {quoted(name)} is named like a pattern, so a query could mean either"
                at = (*pattern_path(question), "collection")
                faults.add(at, message, "rename it", also=pattern_path(patterns[name]))


def check_collections(entities: Mapping[str, DeclaredEntity], faults: Faults) -> None:
    firsts: dict[str, Question] = {}
    for member in _questions(entities):
        if member.collections and not any(faults.is_doubtful((*pattern_path(member), field)) for field in _DECIDING):
            for name in member.collections:
                first = firsts.setdefault(name, member)
                if disagreement := _disagreement(first, member, entities):
                    field, how = disagreement
                    faults.add(
                        (*pattern_path(member), field),
                        f"{member.name} and {first.name} cannot share the partitions of the collection {name}: {how}",
                        "the members of a collection need the same `by` types and the same `shards`",
                        also=(*pattern_path(first), field),
                    )


def _disagreement(first: Question, member: Question, entities: Mapping[str, DeclaredEntity]) -> tuple[str, str] | None:
    if member.shards != first.shards:
        return "shards", f"they have {member.shards} and {first.shards} shards"
    if len(member.by) != len(first.by):
        return "by", f"they are asked by [{', '.join(member.by)}] and by [{', '.join(first.by)}]"
    for name, counterpart in matched_names(first.by, member.by):
        ours = entities[member.entity].attributes.get(name)
        theirs = entities[first.entity].attributes.get(counterpart)
        if ours and theirs and (one := _kind(ours.domain)) != (other := _kind(theirs.domain)):
            return "by", f"{member.entity}.{name} is {one}, and {first.entity}.{counterpart} is {other}"
    return None


def _kind(domain: Domain) -> str:
    width = f" of width {domain.width}" if domain.width else ""
    return domain.type + width + (f" in {domain.case} case" if domain.case else "")


def _questions(entities: Mapping[str, DeclaredEntity]) -> list[Question]:
    return [question for entity in entities.values() for question in entity.questions]
