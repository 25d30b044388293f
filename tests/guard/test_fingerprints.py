"""Tables store fingerprints: a safe edit must keep them, and a respelling must move them."""

import json
from pathlib import Path

import pytest
import yaml

from singletable.compiler import compile_plan
from singletable.loader import declare, from_document
from singletable.lock import read_lock
from singletable.model.lock_summary import summarize
from singletable.model.revision import LockSummary

SCHEMA = """
entities:
  Order:
    attributes:
      id: ulid
      store: id
      status: {enum: [open, paid]}
      rank: {type: integer, width: 4}
      at: timestamp
      town: optional id
    key: {partition: "ORDER#{id}", sort: ORDER}
    patterns:
      of_store: {by: [store], order: [at]}
      ranked: {key: {partition: "S#{store}", sort: "R#{rank}#{town}#{at}"}, when: {status: open}}
"""


def lock_of(*edits, before=None):
    text = SCHEMA
    for old, new in edits:
        assert old in text
        text = text.replace(old, new)
    plan = compile_plan(declare(from_document(yaml.safe_load(text))), before)
    assert plan.errors == ()
    return plan.lock


def keys_of(lock):
    [entity] = lock.revision.entities.values()
    return entity.table_key, set(entity.written)


def test_fingerprints_never_change():
    """A failure here means that every deployed table would refuse the next release."""
    lock = lock_of()
    assert keys_of(lock) == ("238a2fef5d9b", {"d1bce6e52fb4", "2ddcac4b3928"})
    assert lock.revision.id == "87f2cd769f-ec5ff178-3ff121"


SAFE = {
    "entity renamed": [("  Order:", "  Purchase:")],
    "pattern renamed": [("of_store:", "in_store:")],
    "attribute renamed": [
        ("store: id", "shop: {type: id, field: store}"),
        ("[store]", "[shop]"),
        ("{store}", "{shop}"),
    ],
    "table key's attribute renamed": [("id: ulid", "ref: {type: ulid, field: id}"), ("{id}", "{ref}")],
    "enum widened": [("[open, paid]", "[open, paid, lost]")],
    "enum becomes text": [("{enum: [open, paid]}", "id")],
    "table key's type widened": [("id: ulid", "id: id")],
    "optional attribute added": [("at: timestamp", "at: timestamp\n      note: optional string")],
    "pattern on the table added": [("    patterns:", "    patterns:\n      one: {by: [id]}")],
    "pattern on a key that exists": [("    patterns:", "    patterns:\n      all_of_store: {by: [store]}")],
    "when as a list": [("status: open}", "status: [open]}")],
}


@pytest.mark.parametrize("edit", SAFE)
def test_a_safe_edit_keeps_the_revision(edit):
    before = lock_of()
    after = lock_of(*SAFE[edit], before=before)
    assert after.layout != before.layout or edit == "when as a list"
    assert (after.migration, keys_of(after), after.revision.id) == (None, keys_of(before), before.revision.id)


BREAKING = ("stored in another field", "time format", "table key")
RESPELT = {
    "literal": ('"S#', '"STORE#'),
    "order of values": ("{rank}#{town}", "{town}#{rank}"),
    "another attribute": ("S#{store}", "S#{id}"),
    "stored in another field": ("store: id", "store: {type: id, field: shop}"),
    "width": ("width: 4", "width: 5"),
    "case": ("town: optional id", "town: {type: id, optional: true, case: lower}"),
    "escaped": ("{town}", "{town:escaped}"),
    "optional slot": ("{town}", "{town?}"),
    "quoted": ("{town}", "{town:quoted}"),
    "reversed": ("{rank}", "{rank:reversed}"),
    "bucket": ("#{at}", "#{at:%Y-%m}"),
    "time format": ("at: timestamp", "at: {type: timestamp, format: seconds}"),
    "when": ("status: open}", "status: paid}"),
    "no when": (", when: {status: open}", ""),
    "table key": ("sort: ORDER", "sort: META"),
}


@pytest.mark.parametrize("edit", RESPELT)
def test_a_respelling_moves_the_fingerprint(edit):
    before, after = (one.revision.entities["Order"].reads["ranked"] for one in (lock_of(), lock_of(RESPELT[edit])))
    assert before.index_name == after.index_name and len(after.keys) == 1 and before.keys != after.keys


@pytest.mark.parametrize("edit", [name for name in RESPELT if name not in BREAKING])
def test_the_lock_and_the_guard_agree_on_what_needs_a_backfill(edit):
    before = lock_of()
    expand = lock_of(RESPELT[edit], before=before)
    old, new = (one.revision.entities["Order"] for one in (before, expand))
    assert new.read_keys == old.read_keys
    assert new.written.keys() - old.written.keys() == set(new.added) != set()


def test_a_summary_survives_json():
    summary = summarize(lock_of(RESPELT["literal"], before=lock_of()))._replace(record_key={"pk": {"B": b"\xff#"}})
    assert LockSummary.from_json(json.loads(json.dumps(summary.to_json()))) == summary


@pytest.mark.parametrize("path", sorted(Path(__file__).parents[2].glob("examples/*/*.lock.json")), ids=lambda p: p.name)
def test_a_committed_lock_still_has_the_revision_that_it_states(path):
    assert read_lock(path).revision.id == json.loads(path.read_text())["revision"]
