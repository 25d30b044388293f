"""The fixtures are locks as released versions wrote them. They must open for ever: add files, never edit these."""

import json
from pathlib import Path

import pytest

from singletable.lock import entity_format, lock_format, lock_text, read_layout, read_lock, write_lock
from singletable.lock.codec import Record
from tests.lock.samples import SAMPLES

FIXTURES = Path(__file__).parent / "fixtures"


def fixture(name):
    return FIXTURES / f"v1-{name}.lock.json"


@pytest.mark.parametrize("name", SAMPLES)
def test_format_1_opens_with_the_same_meaning(name):
    lock = read_lock(fixture(name))
    assert (lock.format_version, lock.untagged_step) == (1, lock.step)
    assert lock._replace(format_version=2, untagged_step=None, added=()) == SAMPLES[name]
    assert read_layout(fixture(name)) == SAMPLES[name].layout


@pytest.mark.parametrize("name", SAMPLES)
def test_the_text_does_not_change(name):
    assert lock_text(read_lock(fixture(name))) == fixture(name).read_text(encoding="utf-8")


def test_every_step_of_a_migration_round_trips(tmp_path):
    lock, path = SAMPLES["migrating"], tmp_path / "shop.lock.json"
    for _ in range(4):
        lock = lock.advanced()
        write_lock(path, lock)
        assert read_lock(path) == lock
    assert lock.migration is None


@pytest.mark.parametrize("name", SAMPLES)
def test_a_formatter_changes_nothing(name, tmp_path):
    text = json.dumps(json.loads(lock_text(SAMPLES[name])), sort_keys=True, indent="\t")
    path = tmp_path / "a folder with spaces.json"
    path.write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    assert read_lock(path) == SAMPLES[name]


def test_the_order_of_entries_does_not_show():
    lock = SAMPLES["migrating"]
    backwards = {name: dict(reversed(getattr(lock.layout, name).items())) for name in ("entities", "access_paths")}
    assert lock_text(lock._replace(layout=lock.layout._replace(**backwards))) == lock_text(lock)


def test_every_field_of_a_record_has_a_member():
    """A field that has a default and no member would be dropped from the lock without an error."""
    converted_by_the_caller = {
        "AccessPattern": {"name", "entity"},
        "Attribute": {"name", "value_type", "field"},
        "KeyPart": {"field", "template"},
        "Layout": {"entities", "access_paths"},
        "Lock": {"layout", "migration", "earlier", "format_version", "previous"},
        "Migration": {"ahead", "origin"},
        "Slot": {"name", "value_type", "escaped"},
        "StoredEntity": {"name", "attributes"},
        "WrittenPart": {"template"},
    }
    formats = [one for one in (vars(entity_format) | vars(lock_format)).values() if isinstance(one, Record)]
    without_member = {
        one.record.__name__: set(one.record._fields) - {field for field, _, _ in one.fields.values()} for one in formats
    }
    assert {name: fields for name, fields in without_member.items() if fields} == converted_by_the_caller
