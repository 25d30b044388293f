"""The checksum, the earlier revisions, and format 1, whose fixtures are one migration as its release wrote it."""

import json
import subprocess
from pathlib import Path

import pytest

from singletable.keys import Keys
from singletable.lock import lock_text, read_lock
from tests.cli.running import singletable as cli

FIXTURES = Path(__file__).parent / "fixtures"
BEFORE = """
entities:
  Order:
    attributes: {id: id, store: id, status: {enum: [open, paid]}, at: timestamp}
    key: {partition: "ORDER#{id}", sort: ORDER}
    patterns:
      queue: {by: [store], order: [at]}
"""
AFTER = BEFORE.replace("[at]}", "[at], when: {status: open}}")
SCHEMA, LOCK = Path("s.yaml"), Path("s.lock.json")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def lock(text, *options):
    SCHEMA.write_text(text)
    done = cli("lock", SCHEMA, *options)
    assert done.status == 0, done.words
    return read_lock(LOCK)


def advance():
    assert cli("migrate", "next", SCHEMA, "--unchecked").status == 0
    return read_lock(LOCK)


def released(step):
    """0 is at rest before the migration, and 7 after it."""
    return FIXTURES / f"v1-step-{step}.lock.json"


def check_out(step):
    SCHEMA.write_text(AFTER if step else BEFORE)
    LOCK.write_bytes(released(step).read_bytes())


def git(*arguments):
    options = ["-c", "user.name=t", "-c", "user.email=t@example.com", "-c", "commit.gpgsign=false"]
    return subprocess.run(["git", *options, *arguments], capture_output=True, check=False).returncode


@pytest.mark.parametrize("step", range(8))
def test_a_format_1_lock_is_current_and_finishes_with_its_own_steps(step):
    check_out(step)
    assert (cli("check", SCHEMA).status, LOCK.read_bytes()) == (0, released(step).read_bytes())
    for later in range(step + 1, 8) if step else ():
        now, then = advance(), read_lock(released(later))
        assert (now.layout, now.migration, now.step, now.dropped) == (
            then.layout,
            then.migration,
            then.step,
            then.dropped,
        )
        assert (now.format_version, now.untagged_step) == (2, step)


@pytest.mark.parametrize("step", range(8))
def test_locking_upgrades_the_format_and_nothing_else(step):
    check_out(step)
    upgraded = lock(SCHEMA.read_text())
    assert upgraded == read_lock(released(step))._replace(format_version=2)
    assert lock_text(upgraded._replace(format_version=1)) == released(step).read_text()


@pytest.mark.parametrize("step", range(1, 7))
def test_a_format_1_migration_takes_an_edit_that_needs_no_work(step):
    check_out(step)
    fixed = lock(AFTER.replace("at: timestamp", "at: timestamp, note: optional string"))
    assert (fixed.migration.position, fixed.revision.id) == (step, read_lock(released(step)).revision.id)
    values = {"id": "1", "store": "s", "status": "open", "at": "2025-01-10T12:00:00.000Z", "note": "n"}
    assert Keys.load(LOCK).item("Order", values) == Keys.load(released(step)).item("Order", values)


def test_the_key_that_a_format_1_migration_backfills_counts_as_added():
    (entity,) = read_lock(released(1)).revision.entities.values()
    assert [entity.written[key] for key in entity.added] == ["gsi2pk/gsi2sk"]


def test_each_revision_adds_one_line_to_the_history_and_changes_none():
    def history():
        return [line.rstrip(",") for line in LOCK.read_text().splitlines() if '"patch"' in line]

    revisions = [lock(BEFORE).revision, lock(AFTER).revision]
    for _ in range(2):
        lines = history()
        revisions.append(advance().revision)
        assert history()[:-1] == lines
    assert advance().earlier == tuple(revisions[:-1])


def test_a_reset_keeps_the_history_only_if_nothing_moves():
    check_out(0)
    assert lock(BEFORE, "--reset").untagged_step == 0
    lock(AFTER)
    fresh = lock(AFTER, "--reset")
    assert (fresh.earlier, fresh.added, fresh.step, fresh.untagged_step) == ((), (), 0, None)


@pytest.mark.parametrize(
    "edit",
    [
        lambda document: document["entities"]["Order"]["key"]["sort"].update(sk="META"),
        lambda document: document.pop("checksum"),
        lambda document: document.update(format_version=1),
        lambda document: document.update(step=4),
    ],
    ids=["a key", "no checksum", "the version", "the step"],
)
def test_a_hand_edit_is_refused_by_all_but_a_reset(edit):
    locked = lock(BEFORE)
    document = json.loads(LOCK.read_text())
    edit(document)
    LOCK.write_text(text := json.dumps(document))
    for command in ("check", "lock", "diff"):
        done = cli(command, SCHEMA, "--format", "json")
        assert (done.status, done.rules, LOCK.read_text()) == (1, ["edited-lock"], text)
    assert lock(BEFORE, "--reset") == locked


def test_a_merge_of_two_locks_fails_until_one_is_restored():
    git("init", "-b", "main")
    lock(BEFORE)
    git("add", ".")
    git("commit", "-m", "base")
    git("checkout", "-b", "other")
    lock(BEFORE.replace("paid]", "paid, sent]"))
    git("commit", "-am", "other")
    git("checkout", "main")
    ours = lock(BEFORE + "      one: {by: [id]}\n")
    git("commit", "-am", "main")
    assert git("merge", "other") == 1
    git("merge", "--abort")
    assert git("merge", "--no-edit", "-X", "ours", "other") == 0
    assert cli("check", SCHEMA, "--format", "json").rules == ["edited-lock"]
    git("checkout", "HEAD~1", "--", LOCK)
    assert lock(SCHEMA.read_text()).revision == ours.revision
    assert cli("check", SCHEMA).status == 0
