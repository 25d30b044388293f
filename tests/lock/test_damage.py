import json
import os
import random
import stat

import pytest

from singletable.base.errors import InputError
from singletable.lock import file, lock_text, read_layout, read_lock, write_lock
from tests.lock.samples import SAMPLES

PLANNED, MIGRATING = lock_text(SAMPLES["planned"]), lock_text(SAMPLES["migrating"])


@pytest.fixture
def path(tmp_path):
    return tmp_path / "shop.lock.json"


DAMAGE = {
    "it is empty": "",
    "truncated at line": PLANNED[:700],
    "merge conflict markers at line 3": PLANNED.replace('  "name"', '<<<<<<< HEAD\n  "name"', 1),
    "newer lock format 3.*upgrade": '{"format_version": 3, "anything": []}',
    "not a singletable lock": '{"entities": {}}',
    "no valid format_version": "[1]",
    "not valid JSON at line 3": PLANNED.replace('"shop",', "shop,"),
    "nested too deeply": "[" * 100_000,
    "'total' stands twice": PLANNED.replace('"total": "number"', '"total": "number", "total": "id"'),
    "unknown member 'ownr'": PLANNED.replace('"owner"', '"ownr"'),
    "'shards' of a key must be a whole number": PLANNED.replace('"shards": 4', '"shards": 4000000000'),
    "entity 'Order', there is no attribute 'gone'": PLANNED.replace("ORDER#{id}", "ORDER#{gone}"),
    "is malformed": PLANNED.replace("ORDER#{id}", "ORDER#{id"),
    "pattern 'Order.queue', there is no index 'gsi9'": PLANNED.replace('"index": "gsi1"', '"index": "gsi9"'),
    "there is no entity 'Gone'": PLANNED.replace("Order.queue", "Gone.queue"),
    "has no key on 'gsi2'": PLANNED.replace('{"gsi2pk"', '{"other"'),
    "fields are not the table's": PLANNED.replace('{"pk"', '{"PK"'),
    "index 'local' has no partition": lock_text(SAMPLES["imported"]).replace('"partition": "PK"', '"partition": []', 1),
    "position 9 is not one of its 5 steps": MIGRATING.replace('"position": 2', '"position": 9'),
    "needs 3 layouts ahead": MIGRATING.replace('"position": 2', '"position": 3'),
    r"\(after step 2\).*no index 'gsi4'": MIGRATING.replace('{"index": "gsi3"}', '{"index": "gsi4"}'),
}


@pytest.mark.parametrize("cause", DAMAGE)
def test_damage_is_named_and_the_file_is_left_alone(cause, path):
    path.write_text(DAMAGE[cause], encoding="utf-8")
    with pytest.raises(InputError, match=cause) as raised:
        read_lock(path)
    assert str(path) in str(raised.value)
    assert "\n" not in str(raised.value)
    assert path.read_text(encoding="utf-8") == DAMAGE[cause]


def test_a_cut_anywhere_is_called_truncation(path):
    for length in range(1, len(PLANNED) - 1, 7):
        path.write_text(PLANNED[:length], encoding="utf-8")
        with pytest.raises(InputError, match="truncated"):
            read_lock(path)


def test_unreadable_files(path, monkeypatch):
    with pytest.raises(InputError, match="No such file"):
        read_lock(path)
    path.write_text(PLANNED, encoding="utf-16", newline="\r\n")
    assert read_lock(path) == SAMPLES["planned"]
    path.write_bytes(b'{"name": "caf\xe9"}')
    with pytest.raises(InputError, match="not UTF-8"):
        read_lock(path)
    path.write_text(PLANNED, encoding="utf-8")
    monkeypatch.setattr(file, "MAX_BYTES", 100)
    with pytest.raises(InputError, match="larger than the limit"):
        read_lock(path)


def test_a_layout_reports_damage_on_first_use(path):
    path.write_text(PLANNED.replace("ORDER#{id}", "ORDER#{gone}"), encoding="utf-8")
    with pytest.raises(InputError, match="no attribute 'gone'"):
        read_layout(path).entities["Order"]


ODD = [None, True, False, 0, -1, 1, 2**70, 1.5, "", "x", "{", "{x}", "{$shard}", "a\nb", "\ud800", [], [[]], [None], {}]


def places(value):
    for name in list(value) if isinstance(value, dict) else range(len(value)):
        yield value, name
        if isinstance(value[name], dict | list):
            yield from places(value[name])


def mutated(rng, text):
    document = json.loads(text)
    everywhere = list(places(document))
    (holder, name), (other, other_name) = rng.choice(everywhere), rng.choice(everywhere)
    replacement = json.loads(json.dumps(rng.choice([rng.choice(ODD), other[other_name]])))
    action = rng.randrange(4)
    if action == 0:
        del holder[name]
    else:
        holder[str(other_name) if action == 1 and isinstance(holder, dict) else name] = replacement
    return json.dumps(document)


def opens_or_is_refused(seeds, path):
    texts, opened = [lock_text(lock) for lock in SAMPLES.values()], 0
    for seed in seeds:
        rng = random.Random(seed)
        path.write_text(mutated(rng, rng.choice(texts)), encoding="utf-8")
        try:
            lock = read_lock(path, verify=False)
        except InputError as error:
            assert "\n" not in str(error), seed
            continue
        opened += 1
        path.write_text(lock_text(lock), encoding="utf-8", errors="backslashreplace")
        assert read_lock(path) == lock, seed
    return opened


def test_a_mutated_lock_round_trips_or_is_refused(path):
    assert 50 < opens_or_is_refused(range(1000), path) < 500


def test_writing_keeps_permissions_and_follows_a_symlink(path, tmp_path):
    path.write_text("old")
    path.chmod(0o640)
    link = tmp_path / "link.json"
    link.symlink_to(path)
    write_lock(link, SAMPLES["planned"])
    assert link.is_symlink()
    assert path.read_text(encoding="utf-8") == PLANNED
    assert stat.S_IMODE(path.stat().st_mode) == 0o640


def test_a_failed_write_leaves_the_old_lock_and_no_litter(path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    path.write_text("old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(InputError, match="No space left"):
        write_lock(path, SAMPLES["planned"])
    assert [(found, found.read_text()) for found in path.parent.iterdir()] == [(path, "old")]


def test_a_lock_that_would_not_open_is_not_written(path):
    lock = SAMPLES["planned"]
    with pytest.raises(InputError, match="no entity 'Order'"):
        write_lock(path, lock._replace(layout=lock.layout._replace(entities={})))
    assert not path.exists()
