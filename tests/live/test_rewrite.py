"""A stored key that differs from the schema's may be the right one."""

import json
from pathlib import Path

import pytest

from singletable.live.checkpoint import read_checkpoint, write_checkpoint
from singletable.live.scope import scope_of
from singletable.lock import read_lock
from tests.cli.running import singletable
from tests.live.shop import BY_COURIER, Shop, backfills, cleans, order

KEY = 'pk="CUSTOMER#c0", sk="ORDER#o0"'
OWN_KEYS = {
    "spelt otherwise": (
        {"gsi1pk": "STORE#North"},
        "stale-key",
        'gsi1pk: stored "STORE#North", expected "STORE#north"',
    ),
    "half, to stay out of the index": ({"gsi1sk": None}, "missing-key", 'gsi1sk: stored nothing, expected "ORDER#o0"'),
}


def put(shop, number=0, **fields):
    item = shop.keys.item("Order", order(number)) | fields
    item = {field: value for field, value in item.items() if value is not None}
    shop.table.put_item(Item=item)
    return item


def severities(result):
    return [(finding["rule"], finding["severity"]) for finding in result.json["findings"]]


@pytest.mark.parametrize(("fields", "rule", "contrast"), OWN_KEYS.values(), ids=OWN_KEYS)
def test_a_stored_key_is_shown_and_left_until_its_entity_is_named(shop, fields, rule, contrast):
    item = put(shop, **fields)
    for command in (["audit"], ["backfill", "--dry-run"], ["backfill"], ["backfill", "--rewrite", "Customer"]):
        result = shop.run(*command)
        (finding,) = result.json["findings"]
        assert (result.status, finding["rule"], finding["example"]) == (1, rule, f"{KEY}: {contrast}")
        assert "either the items or the schema may be wrong" in finding["help"] and "--rewrite Order" in finding["help"]
        assert shop.items() == [item]
    preview = singletable("backfill", shop.path, "--table", "shop", "--dry-run", "--rewrite", "Order")
    assert (preview.status, shop.items()) == (0, [item]) and contrast in preview.out
    assert shop.run("backfill", "--rewrite", "Customer", "--rewrite", "Order").status == 0
    assert shop.items() == [shop.keys.item("Order", order(0))]


def test_half_a_key_is_not_joined_to_a_half_that_is_spelt_otherwise(shop):
    item = put(shop, gsi1pk="S#north", gsi1sk=None)
    result = shop.run("backfill")
    assert (result.status, result.rules, shop.items()) == (1, ["missing-key", "stale-key"], [item])


def test_a_key_that_the_schema_would_remove_stays_and_others_are_added(tmp_path, monkeypatch, dynamodb):
    monkeypatch.chdir(tmp_path)
    member = {
        "attributes": {"id": "id", "club": "id", "nick": "optional id", "kind": {"const": "member"}},
        "key": {"partition": "M#{id}", "sort": "M"},
        "patterns": {
            "named": {"key": {"partition": "NAMES#{club}", "sort": "{nick}"}},
            "all": {"key": {"partition": "ALL#{club}", "sort": "{id}"}},
        },
    }
    shop = Shop(tmp_path, dynamodb, {"entities": {"Member": member}})
    partition, sort = shop.lock.layout.access_paths["Member.named"].key.fields
    own = {partition: "NAMES#c", sort: "-"}
    shop.table.put_item(Item={"pk": "M#1", "sk": "M", "id": "1", "club": "c", "kind": None, **own})
    result, expected = shop.run("backfill"), shop.keys.item("Member", {"id": "1", "club": "c"})
    assert (result.status, result.rules, shop.items()) == (1, ["stale-key"], [expected | own])
    assert (shop.run("backfill", "--rewrite", "Member").status, shop.items()) == (0, [expected])


def test_an_entity_that_is_not_there_is_refused(shop):
    result = shop.run("backfill", "--rewrite", "Ordr")
    assert result.status == 2 and "the lock has Customer and Order" in result.out


@pytest.mark.parametrize(("fields", "rule", "_"), OWN_KEYS.values(), ids=OWN_KEYS)
def test_a_migration_corrects_its_own_key_and_passes_over_the_others(shop, fields, rule, _):
    shop.patterns["of_courier"] = BY_COURIER
    shop.accept()
    shop.go_to(backfills)
    put(shop, gsi2pk="COURIER#gone", gsi2sk=None, **fields)
    held = shop.run("migrate next")
    assert [found["help"].partition(";")[0] for found in held.json["findings"] if found["severity"] == "error"] == [
        "run `singletable migrate run`"
    ] * 2
    result, after = shop.run("backfill"), shop.items()
    assert (result.status, result.rules, after) == (1, [rule], [put(shop, **fields)])
    passed = shop.run("migrate next")
    assert (passed.status, severities(passed)) == (0, [(rule, "warning")])


def test_an_adoptions_derived_key_does_not_replace_the_applications_own(shop):
    item = put(shop)
    Path("table.json").write_text(singletable("export", "create-table", shop.path).out)
    shop.lock_path.unlink()
    shop.patterns["of_store"] = {"by": ["courier"], "index": "gsi1"}
    shop.schema["table"] = {"indexes": {"gsi1": {"partition_key": "gsi1pk", "sort_key": "gsi1sk", "projection": "all"}}}
    shop.save()
    adopted = singletable("lock", shop.path, "--adopt", "table.json")
    assert adopted.status == 0, adopted.words
    shop.go_to(backfills)
    assert (shop.run("backfill").rules, shop.items()) == (["stale-key"], [item])
    held = shop.run("migrate next")
    assert held.status == 1 and "--rewrite Order" in held.out
    assert shop.run("backfill", "--rewrite", "Order").json["written"] == 1
    assert shop.run("migrate next").status == 0


def test_cleaning_removes_only_the_retired_key(shop):
    shop.patterns["of_courier"] = BY_COURIER
    shop.accept()
    shop.go_to(lambda migration: migration is None)
    item = put(shop, gsi1pk="STORE#North")
    del shop.patterns["of_courier"]
    shop.accept()
    shop.go_to(cleans)
    assert shop.run("backfill").rules == ["stale-key"]
    assert shop.items() == [{field: value for field, value in item.items() if not field.startswith("gsi2")}]


def test_rewrite_does_not_hurry_a_migration(shop):
    item = put(shop, gsi1pk="STORE#North")
    shop.add_two_indexes()
    shop.deploy()
    assert (shop.run("backfill", "--rewrite", "Order").json["left_for_later"], shop.items()) == (["Order"], [item])


def test_a_librarys_migration_is_about_the_keys_that_changed(tmp_path):
    def lock(**indexes):
        def key(number, attribute):
            fields = {"pk": [attribute], "sk": []}
            return {role: {"field": f"{number}{role}", "composite": names} for role, names in fields.items()}

        model = {
            "model": {"service": "shop", "entity": "order", "version": "1"},
            "attributes": {name: {"type": "string", "required": True} for name in ("id", "a", "b", "c")},
            "indexes": {"main": key("", "id")}
            | {name: {"index": name, **key(name, by)} for name, by in indexes.items()},
        }
        (tmp_path / "models.json").write_text(json.dumps([model]))
        result = singletable("lock", tmp_path / "shop.yaml")
        assert result.status == 0, result.words
        return read_lock(tmp_path / "shop.lock.json")

    (tmp_path / "shop.yaml").write_text("source: {electrodb: models.json}\n")
    lock(gsi1="a", gsi2="b", gsi3="c")
    fields = {field for _, field in scope_of(lock(gsi1="a", gsi2="c")).migrating}
    assert fields == {"gsi2pk", "gsi2sk", "__edb_e__", "__edb_v__"}


@pytest.mark.parametrize(
    ("earlier", "now", "resumes"),
    [
        pytest.param([], ["Order"], False, id="more is rewritten"),
        pytest.param(["Order"], [], True, id="less is rewritten"),
        pytest.param(["Order"], ["Order"], True, id="the same"),
        pytest.param(None, ["Order"], True, id="the first release rewrote everything"),
    ],
)
def test_a_run_resumes_only_past_items_that_had_all_that_it_would_do(shop, monkeypatch, earlier, now, resumes):
    def backfill(entities):
        return shop.run("backfill", "--checkpoint", "at.json", *[f"--rewrite={name}" for name in entities])

    with monkeypatch.context() as patch:
        patch.setattr(Path, "unlink", lambda *_, **__: None)
        backfill(earlier or [])
        if earlier is None:
            checkpoint = read_checkpoint(Path("at.json"))
            checkpoint.rewrite = None
            write_checkpoint(Path("at.json"), checkpoint)
        put(shop, gsi1pk="STORE#North")
        result = backfill(now)
    assert ("Resumed" in result.err, result.json["written"]) == (resumes, 0 if resumes else 1)
    assert read_checkpoint(Path("at.json")).rewrite == set(now)
