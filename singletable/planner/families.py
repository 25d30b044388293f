"""Which questions collections tie together."""

from collections.abc import Iterable, Sequence
from itertools import combinations

from singletable.model.question import Question


def families(questions: Iterable[Question]) -> list[list[Question]]:
    """The questions that collections tie together, directly or through a shared member."""
    family_of: dict[str, list[Question]] = {}
    for question in questions:
        known = {id(family_of[name]): family_of[name] for name in question.collections if name in family_of}
        family, *others = known.values() if known else [[]]
        joining = [question, *(member for other in others for member in other)]
        family += joining
        family_of |= {name: family for member in joining for name in member.collections}
    distinct = {id(family): family for family in family_of.values()}.values()
    return sorted((sorted(family, key=lambda q: q.name) for family in distinct), key=lambda family: family[0].name)


def crossing(family: Sequence[Question]) -> tuple[str, str] | None:
    """Two collections that share an entity, while neither holds all of the other's."""
    members = members_of(family)
    for one, other in combinations(members, 2):
        are_nested = members[one] <= members[other] or members[other] <= members[one]
        if members[one] & members[other] and not are_nested:
            return one, other
    return None


def members_of(family: Sequence[Question]) -> dict[str, set[str]]:
    """Each collection's entities, the largest collection first."""
    members: dict[str, set[str]] = {}
    for question in family:
        for name in question.collections:
            members.setdefault(name, set()).add(question.entity)
    return dict(sorted(members.items(), key=lambda pair: (-len(pair[1]), pair[0])))
