"""Edits with two readings are refused, and each way on that the refusal names works."""

import re

import pytest

from singletable.keys import Keys
from tests.migration.rollout import locks_of
from tests.support.sketch import planned, sound


def in_keys(first, second, third, type="id"):
    attributes = ", ".join(
        f"{name}: {{type: {type if name == first else 'id'}, field: null}}" for name in (first, second, third)
    )
    key = f'partition: "P#{{{first}}}", sort: "S#{{{second}}}#{{{third}}}"'
    return f"E: {{attributes: {{{attributes}}}, key: {{{key}}}}}"


def ticket(attributes, by=None):
    patterns = f"{{mine: {{by: [{by}]}}}}" if by else "{}"
    key = '{partition: "T#{id}", sort: T}'
    return f"E: {{attributes: {{id: ulid, {attributes}}}, key: {key}, patterns: {patterns}}}"


def fields(**stored):
    return ticket(", ".join(f"{name}: {{type: id, field: {field}}}" for name, field in stored.items()))


def entities(**prefixes):
    return "".join(
        f'{name}: {{attributes: {{id: id}}, key: {{partition: "{prefix}#{{id}}", sort: X}}}}\n'
        for name, prefix in prefixes.items()
    )


def through(first, *edits):
    lock = sound(first).lock
    for text in edits:
        lock = list(locks_of(sound(text, lock).lock))[-1]
    return lock


# Each is the locked schema, the edits that spell out a rename, and the edit that is refused.
RENAMES = {
    "key values swapped": [in_keys(*"abc"), in_keys(*"xbc"), in_keys(*"xac"), in_keys(*"bac")],
    "key values rotated": [in_keys(*"abc"), in_keys(*"abx"), in_keys(*"acx"), in_keys(*"bcx"), in_keys(*"bca")],
    "key values shifted": [in_keys(*"abc"), in_keys(*"axc"), in_keys(*"bxc")],
    "key value of another type": [in_keys(*"abc"), in_keys(*"xbc"), in_keys(*"xbc", type="email")],
    "fields swapped": [fields(a="f", b="g"), fields(x="f", b="g"), fields(x="f", a="g"), fields(b="f", a="g")],
    "field handed to a new name": [fields(a="f"), fields(b="f"), fields(b="f", a="g")],
    "field handed to a neighbour": [fields(a="f", b="g"), fields(a="f"), fields(b="f")],
    "entities swapped": [
        entities(A="P", B="Q"),
        entities(X="P", B="Q"),
        entities(X="P", A="Q"),
        entities(B="P", A="Q"),
    ],
    "entity name reused": [entities(A="P"), entities(Old="P"), entities(Old="P", A="Q")],
}
# Each is the locked schema, the edit that is refused, the rename, and the first of two edits for something new.
REPLACEMENTS = {
    "optional attribute": [
        ticket("agent: optional id", "agent"),
        ticket("owner: optional id", "owner"),
        ticket("owner: {type: id, optional: true, field: agent}", "owner"),
        ticket("agent: optional id, owner: optional id", "owner"),
    ],
    "attribute of another type in the same pattern": [
        ticket("agent: optional id", "agent"),
        ticket("owner: optional string", "owner"),
        ticket("owner: {type: string, optional: true, field: agent}", "owner"),
        ticket("agent: optional id, owner: optional string", "owner"),
    ],
    "attribute of a looser type in a renamed pattern": [
        ticket("agent: optional id", "agent"),
        ticket("owner: optional string", "owner").replace("mine", "ours"),
        ticket("owner: {type: string, optional: true, field: agent}", "owner").replace("mine", "ours"),
        ticket("agent: optional id, owner: optional string", "owner").replace("mine", "ours"),
    ],
    "attribute that only a new pattern uses": [
        ticket("agent: optional id"),
        ticket("owner: optional string", "owner"),
        ticket("owner: {type: string, optional: true, field: agent}", "owner"),
        ticket("agent: optional id, owner: optional string", "owner"),
    ],
    "entity with its key": [entities(A="P"), entities(B="Q"), entities(B="P"), entities(A="P", B="Q")],
}
REFUSED = {name: (one[0], one[-1]) for name, one in RENAMES.items()} | {
    name: (one[0], one[1]) for name, one in REPLACEMENTS.items()
}


@pytest.mark.parametrize(("before", "after"), REFUSED.values(), ids=REFUSED)
def test_it_is_refused_until_the_items_are_said_to_have_moved(before, after):
    lock = sound(before).lock
    refusals = [finding for finding in planned(after, lock).errors if "either" in finding.message]
    assert {finding.rule for finding in refusals} == {"breaking-change"}
    allowed = sound(after, lock, allow_breaking=re.findall(r"--allow-breaking (\w+)", refusals[0].help))
    assert not [change for change in allowed.changes if "renamed" in change.description]
    assert not sound(after, list(locks_of(allowed.lock))[-1]).changes


@pytest.mark.parametrize("edits", RENAMES.values(), ids=RENAMES)
def test_renaming_one_at_a_time_reaches_the_same_schema(edits):
    assert not sound(edits[-1], through(*edits)).changes


def test_names_that_are_swapped_one_at_a_time_move_nothing():
    lock = through(*RENAMES["key values swapped"])
    assert (lock.step, Keys(lock.layout).key("E", {"b": "1", "a": "2", "c": "3"})) == (0, {"pk": "P#1", "sk": "S#2#3"})


@pytest.mark.parametrize(("before", "after", "rename", "both"), REPLACEMENTS.values(), ids=REPLACEMENTS)
def test_a_replacement_can_be_written_as_a_rename_or_as_two_edits(before, after, rename, both):
    assert any("renamed from" in change.description for change in sound(rename, sound(before).lock).changes)
    assert not sound(after, through(before, both, after)).changes


def test_allowing_one_of_two_swapped_entities_is_not_enough():
    assert planned(entities(B="P", A="Q"), sound(entities(A="P", B="Q")).lock, allow_breaking=["A"]).errors


BARE = 'E: {attributes: {A: {type: id, field: null}, B: {type: id, field: null}}, key: {partition: "{A}", sort: "{B}"}}'
PLAIN = {
    "two key values": (in_keys(*"abc"), in_keys(*"zyc")),
    "two key values in like templates": (BARE, BARE.replace("A", "z").replace("B", "y")),
    "two attributes": (fields(a="f", b="g"), fields(z="f", y="g")),
    "two entities": (entities(A="P", B="Q"), entities(Z="P", Y="Q")),
    "like attributes that nothing uses": (ticket("fax: optional string"), ticket("bio: optional string")),
    "unlike attributes": (ticket("note: string"), ticket("tip: optional number")),
}


@pytest.mark.parametrize(("before", "after"), PLAIN.values(), ids=PLAIN)
def test_an_edit_with_one_reading_is_safe(before, after):
    assert {change.risk for change in sound(after, sound(before).lock).changes} == {"safe"}
