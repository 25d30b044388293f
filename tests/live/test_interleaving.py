"""Set SINGLETABLE_SEEDS for a longer search."""

import json
import os
import re
from collections import Counter
from itertools import pairwise

import pytest

from singletable.client import claims, steps, wire, writes
from singletable.generator.module import python_module
from singletable.live.run import run_migration
from singletable.project import Project
from tests.cli.running import singletable
from tests.client.modules import module_of
from tests.live.interleaving import Migration, Network, Scheduler, Writer, violations

SEEDS = range(int(os.environ.get("SINGLETABLE_SEEDS", "12")))


def schema(*, unique=True, folded=True):
    handle = {"type": "id", "case": "lower"} if folded else {"type": "id"}
    user = {
        "attributes": {
            "id": "id",
            "team": "id",
            "email": {"type": "email", "case": "lower"},
            "handle": handle | {"optional": True},
            "logins": {"type": "integer", "width": 4, "default": 0},
            "rev": "integer",
        },
        "version": "rev",
        "patterns": {"of_team": {"key": {"partition": "TEAM#{team}", "sort": "{email}#{logins}"}}},
    }
    entities = {
        "User": user | ({"unique": {"email": ["email"], "handle": ["handle"]}} if unique else {}),
        "Org": {"attributes": {"id": "id", "handle": handle}} | ({"unique": {"handle": ["handle"]}} if unique else {}),
        "Meter": {"attributes": {"id": "id", "total": "integer"}},
        "Account": {"attributes": {"id": "id", "total": "integer", "rev": "integer"}, "version": "rev"},
    }
    keys = {name: {"key": {"partition": f"{name.upper()}#{{id}}", "sort": "ITEM"}} for name in entities}
    return {"entities": {name: entity | keys[name] for name, entity in entities.items()}}


def history(folder, first):
    """The module and the lock of the first schema, and of each step from there to the usual one."""
    path, releases = folder / "shop.json", []

    def release(*command):
        assert (result := singletable(*command)).status == 0, result.words
        project = Project.open(path, None)
        releases.append((module_of(python_module(project.check().declaration, project.lock)), project.lock))

    for one in (first, schema()):
        path.write_text(json.dumps(one))
        release("lock", path)
    for _ in releases[-1][1].migration.steps[1:]:
        release("migrate", "next", path, "--unchecked")
    return releases


@pytest.fixture(scope="module")
def releases(tmp_path_factory):
    firsts = {"added": schema(unique=False), "folded": schema(folded=False)}
    return {name: history(tmp_path_factory.mktemp(name), first) for name, first in firsts.items()}


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr(steps.Pause, "seconds", lambda _: 0)


def begin(seed, module):
    scheduler = Scheduler(seed)
    db = module.Client("shop", client=scheduler.table)
    db.meter.create(module.Meter(id="hits", total=0))
    for id in "ab":
        db.account.create(module.Account(id=id, total=0))
    for id, email in (("1", "ann@x.io"), ("2", "bo@x.io")):
        db.user.create(module.User(id=id, team="a", email=email))
    return scheduler, Counter()


def writers(scheduler, module, ledger, count, operations=12):
    return [Writer(scheduler, module, ledger, is_async=bool(n % 2), operations=operations) for n in range(count)]


COUNTS = {"lost update", "repeated update"}
"""These can be judged only at the end: a write is applied before its writer hears of it."""


def contend(seed, releases):
    module, found = releases["added"][-1][0], set()
    scheduler, ledger = begin(seed, module)
    scheduler.run(writers(scheduler, module, ledger, 4), lambda: found.update(violations(scheduler, ledger) - COUNTS))
    return scheduler, found | violations(scheduler, ledger)


def deploy(scheduler, ledger, old, new, lock, record, found):
    """Old and new code write beside `migrate run`, whose operator deletes one of each pair of duplicates."""
    older = writers(scheduler, old, ledger, 2, operations=scheduler.random.randint(3, 20))
    migration = Migration(scheduler, lock, older, record)
    db, is_recorded = new.Client("shop", client=migration.table.client), []

    def operate():
        while run_migration(lock, migration, drain=1).last_pass != "clean":
            for pair in migration.duplicates:
                scheduler.events["duplicate"] += 1
                kind, id = re.findall(r'pk="(\w+)#(\w+)"', pair)[-1]
                getattr(db, kind.lower()).delete(id=id)
        is_recorded.append(True)

    def watch():
        if is_recorded or record:
            found.update(violations(scheduler, ledger) & {"duplicate", "missing claim"})

    scheduler.run([*older, *writers(scheduler, new, ledger, 2), operate], watch)
    return migration.record


def migrate(seed, releases):
    (scheduler, ledger), record, found = begin(seed, releases[0][0]), None, set()
    for (old, _), (new, lock) in pairwise(releases):
        record = deploy(scheduler, ledger, old, new, lock, record, found)
    return scheduler, found | violations(scheduler, ledger)


def add_unique(seed, releases):
    return migrate(seed, releases["added"][:2])


def fold_case(seed, releases):
    return migrate(seed, releases["folded"])


def search(story, releases, seeds=SEEDS):
    events, found = Counter(), {}
    for seed in seeds:
        scheduler, faults = story(seed, releases)
        events += scheduler.events
        found |= {seed: faults} if faults else {}
    return events, found


def test_contending_writers_keep_claims_counters_and_keys(releases):
    events, found = search(contend, releases)
    assert found == {}
    assert events.keys() >= {"lost", "UniqueError", "VersionError", "swap", "hand_over", "replace", "transfer", "count"}


@pytest.mark.parametrize("story", [add_unique, fold_case])
def test_a_migration_under_live_writers_ends_the_same_way(releases, story):
    events, found = search(story, releases)
    assert found == {}
    assert events.keys() >= {"duplicate", "claimed", "released", "UniqueError"}


@pytest.mark.parametrize("seed", SEEDS[:4])
def test_a_hot_counter_serves_every_writer_and_hands_out_each_value_once(releases, seed):
    module = releases["added"][-1][0]
    scheduler, unknown = begin(seed, module)[0], []

    def count():
        db = module.Client("shop", client=Network(scheduler))
        for _ in range(15):
            try:
                scheduler.handed.append(db.meter.update(id="hits", add={"total": 1}).total)
            except module.UnknownOutcomeError as error:
                unknown.append(error)

    scheduler.run([count] * 8, lambda: None)
    total = module.Client("shop", client=scheduler.table).meter.get(id="hits").total
    assert len(set(scheduler.handed)) == len(scheduler.handed) <= total <= 120
    assert len(unknown) <= 3 and len(scheduler.log) < 1.5 * 120


def test_a_seed_gives_the_same_order_again(releases):
    assert add_unique(1, releases)[0].log == add_unique(1, releases)[0].log != add_unique(2, releases)[0].log


def unconditional(kind, key, owners, **arguments):
    return writes.Action(kind, wire.wire_request(arguments))


BREAKS = {
    "claims-without-conditions": (contend, claims, "_if_owned", unconditional, "duplicate"),
    "writes-on-a-stale-read": (contend, writes.Write, "_as_seen", lambda *_: [], "orphaned claim"),
    "no-receipt": (contend, writes.Write, "_once", lambda *_: [], "repeated update"),
    "no-drain": (add_unique, Migration, "drain", lambda *_: None, "missing claim"),
}


@pytest.mark.parametrize(("story", "owner", "name", "broken", "expected"), BREAKS.values(), ids=BREAKS)
def test_the_search_finds_a_product_that_is_broken_on_purpose(
    releases, monkeypatch, story, owner, name, broken, expected
):
    monkeypatch.setattr(owner, name, broken)
    assert any(expected in story(seed, releases)[1] for seed in range(100))


@pytest.mark.parametrize(
    ("dropped", "expected"), [("rev", "lost update"), ("logins", "stale key")], ids=["version", "key-input"]
)
def test_the_search_finds_a_condition_that_is_left_out(releases, monkeypatch, dropped, expected):
    equals = writes.Expression.equals

    def always(self, field, value):
        condition = equals(self, field, value)
        return f"({condition} OR NOT {condition})" if field == dropped else condition

    monkeypatch.setattr(writes.Expression, "equals", always)
    assert any(expected in contend(seed, releases)[1] for seed in range(100))
