"""Seeded random edits to a plain-data schema."""

import copy

from tests.support.schemas import random_entity, random_pattern


def edited(rng, schema):
    schema = copy.deepcopy(schema)
    for _ in range(rng.randint(1, 3)):
        name, entity = rng.choice(sorted(schema["entities"].items()))
        rng.choice(_EDITS)(rng, schema, name, entity)
    return schema


def _unpinned(rng, entity):
    """The name of a pattern that the planner places, or None."""
    free = [name for name, pattern in entity["patterns"].items() if "index" not in pattern]
    return rng.choice(free) if free else None


def _new_name(rng):
    return f"n{rng.randrange(10**6)}"


def _add_pattern(rng, schema, name, entity):
    entity["patterns"][_new_name(rng)] = random_pattern(rng, entity)


def _remove_pattern(rng, schema, name, entity):
    entity["patterns"].pop(_unpinned(rng, entity), None)


def _replace_pattern(rng, schema, name, entity):
    if own := _unpinned(rng, entity):
        entity["patterns"][own] = random_pattern(rng, entity)


def _rename_pattern(rng, schema, name, entity):
    if own := _unpinned(rng, entity):
        entity["patterns"][_new_name(rng)] = entity["patterns"].pop(own)


def _return_more(rng, schema, name, entity):
    if own := _unpinned(rng, entity):
        stored = [one for one, spec in entity["attributes"].items() if spec.get("field", one)]
        entity["patterns"][own]["returns"] = rng.choice(["all", stored[:3] or "all"])


def _drop_when(rng, schema, name, entity):
    if own := _unpinned(rng, entity):
        entity["patterns"][own].pop("when", None)


def _change_template(rng, schema, name, entity):
    for pattern in entity["patterns"].values():
        if "key" in pattern and "index" not in pattern:
            pattern["key"]["partition"] = "V2" + pattern["key"]["partition"]


def _toggle_dedicated(rng, schema, name, entity):
    if (own := _unpinned(rng, entity)) and "collection" not in entity["patterns"][own]:
        entity["patterns"][own]["dedicated"] = not entity["patterns"][own].get("dedicated")


def _pin(rng, schema, name, entity):
    if (own := _unpinned(rng, entity)) and "collection" not in entity["patterns"][own]:
        entity["patterns"][own]["index"] = _new_name(rng) + "x"


def _toggle_overload(rng, schema, name, entity):
    schema["table"]["overload"] = not schema["table"].get("overload", True)


def _add_entity(rng, schema, name, entity):
    new = f"N{rng.randrange(10**6):06}"
    schema["entities"][new] = random_entity(rng, new)


def _join_collection(rng, schema, name, entity):
    members = [one["patterns"]["member"] for one in schema["entities"].values() if "member" in one["patterns"]]
    like = next((one for one in members if "collection" in one), {"by": ["group"], "shards": 1})
    if like["by"][0] in entity["attributes"]:
        entity["patterns"]["member"] = {"by": like["by"], "shards": like["shards"], "collection": "everything"}


def _widen_type(rng, schema, name, entity):
    attributes = entity["attributes"]
    if "status" in attributes:
        attributes["status"]["enum"] = sorted({*attributes["status"]["enum"], "new#!"})
    if "code" in attributes and "{code}" not in str(entity):
        attributes["code"].pop("pattern", None)


_EDITS = [
    _add_pattern,
    _add_pattern,
    _remove_pattern,
    _replace_pattern,
    _rename_pattern,
    _return_more,
    _drop_when,
    _change_template,
    _toggle_dedicated,
    _pin,
    _toggle_overload,
    _add_entity,
    _join_collection,
    _widen_type,
]
