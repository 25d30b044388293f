"""Takes back what a draft assumes about queries, wherever the proofs find fault with it.

Items show keys, and not how they are read. So a draft starts with every query that its keys suggest, and an error that
rests on one of those is no fault of the table's.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import permutations
from typing import Any

from singletable.adoption.draft import Draft, identifier, unused
from singletable.adoption.inference.segments import literal_pattern, none_of
from singletable.base.findings import Finding, SchemaError
from singletable.compiler import Plan, compile_plan
from singletable.loader import declare, from_document

_ROUNDS = 8


def repair(draft: Draft) -> Plan:
    """Raises SchemaError if the draft is no valid schema."""
    plan = _plan(draft)
    try:
        plan = _plan(draft) if _add_collections(draft, plan) else plan
    except SchemaError:
        # A collection's members use the same names for different values.
        for _, _, pattern in _patterns(draft):
            pattern.pop("collection", None)
    for _round in range(_ROUNDS):
        mended: set[str] = set()
        for error in (each for finding in plan.errors for each in finding.pairs or [finding]):
            _mend(draft, error, mended)
        if not mended:
            break
        plan = _plan(draft)
    return plan


def _plan(draft: Draft) -> Plan:
    return compile_plan(declare(from_document(draft.document)))


def _patterns(draft: Draft) -> Iterator[tuple[str, str, dict[str, Any]]]:
    for entity, spec in draft.entities.items():
        yield from ((entity, name, pattern) for name, pattern in spec["patterns"].items())


def _add_collections(draft: Draft, plan: Plan) -> bool:
    """Entities whose partitions are spelt alike share them on purpose."""
    alike: dict[tuple[object, ...], dict[str, dict[str, Any]]] = defaultdict(dict)
    for entity, name, pattern in _patterns(draft):
        if access := plan.layout.access_paths.get(f"{entity}.{name}"):
            template = access.key.partition[0].template
            types = tuple(
                (pattern["by"].index(slot.name), slot.value_type._replace(pattern=None))
                for slot in template.slots
                if slot.name in pattern["by"]
            )
            shape = re.sub(r"\{[^{}:]*", "{", template.text)
            if len(access.key.partition) == 1 and set(pattern["by"]) == set(template.names):
                alike[pattern["index"], shape, types].setdefault(entity, pattern)
    taken: list[str] = []
    for (index, spelling, _), members in alike.items():
        if len(members) > 1:
            label = identifier(str(spelling).partition("{")[0]).lower() or identifier(str(index))
            taken.append(unused(f"{label}_items", taken))
            for pattern in members.values():
                pattern["collection"] = taken[-1]
    return bool(taken)


def _mend(draft: Draft, error: Finding, mended: set[str]) -> None:
    """Makes one change for the error, unless this round has made one to its subject already."""
    subject = next((party[0] for party in error.parties if party), None)
    if subject in mended:
        return
    if error.rule == "partition-collision":
        if "isolation" not in draft.options:
            draft.options["isolation"] = "prefix"
            reason = "entities share the partitions of a GSI, so readers send the sort prefix"
            draft.guesses["table", "isolation"] = reason
            mended.add("table")
    elif error.rule == "key-collision":
        entities = sorted({name for party in error.parties for name in party} & draft.entities.keys())
        for one, other in permutations(entities, 2):
            if _narrow(draft, one, other):
                mended.add("table")
    elif subject and (members := [one for _, _, one in _patterns(draft) if one.get("collection") == subject]):
        mended.add(subject)
        for pattern in members:
            del pattern["collection"]
    else:
        _mend_pattern(draft, error, subject, mended)


def _mend_pattern(draft: Draft, error: Finding, subject: str | None, mended: set[str]) -> None:
    """An error without a subject is about the first pattern that it points into."""
    for entity, name, pattern in _patterns(draft):
        qualified, path = f"{entity}.{name}", f"entities.{entity}.patterns.{name}."
        if qualified == subject or (not subject and any(f"{at.path}.".startswith(path) for at in error.locations)):
            if qualified not in mended and _weaken(pattern, error):
                mended.add(qualified)
                if "query" in pattern:
                    reason = f"a query for {entity} alone would be the error {error.rule}"
                    draft.guesses["entities", entity, "patterns", name, "query"] = reason
            return


def _narrow(draft: Draft, entity: str, other: str) -> bool:
    """Keeps a value of the entity from being the literal that the other has in its place."""
    attributes = draft.entities[entity]["attributes"]
    for keys in zip(draft.entities[entity]["key"].values(), draft.entities[other]["key"].values(), strict=True):
        segments = [(key if isinstance(key, str) else key["template"]).split(draft.delimiter) for key in keys]
        for own, literal in zip(*segments, strict=False):
            name, start = own[1:-1], literal.partition("{")[0]
            if own != f"{{{name}}}" or name not in draft.narrowings.get(entity, {}) or not start:
                continue
            spec = {"type": attributes[name]} if isinstance(attributes[name], str) else attributes[name]
            excluded = draft.excluded.setdefault((entity, name), set())
            excluded.add(start)
            fitting = [one for one in draft.narrowings[entity][name] if not any(re.match(one, e) for e in excluded)]
            pattern = fitting[0] if fitting else _not_starting(excluded)
            attributes[name] = spec | {"pattern": pattern}
            draft.guesses["entities", entity, "attributes", name] = "its pattern tells its keys from another entity's"
            return pattern != spec.get("pattern")
    return False


def _not_starting(texts: set[str]) -> str:
    """Without a lookahead, which the proofs pass over."""
    firsts = sorted({text[0] for text in texts})
    choices = [none_of("".join(firsts)) + ".*"]
    for char in firsts:
        if "" not in (rests := {text[1:] for text in texts if text[0] == char}):
            choices.append(f"{literal_pattern(char)}({_not_starting(rests)})?")
    return "|".join(choices)


def _weaken(pattern: dict[str, Any], error: Finding) -> bool:
    if error.rule != "query-leak" and pattern.get("order"):
        pattern["order"].pop()
        if not pattern["order"]:
            del pattern["order"]
    elif error.rule != "query-leak" and "collection" in pattern:
        del pattern["collection"]
    elif "query" not in pattern:
        pattern["query"] = False
        pattern.pop("order", None)
    else:
        return False
    return True
