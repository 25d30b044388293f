import json

import boto3
import pytest

from singletable.generator.module import python_module
from singletable.model.bookkeeping import OWNER
from singletable.project import Project
from tests.cli.running import singletable
from tests.client.modules import module_of
from tests.live.shop import Shop

USER = {
    "attributes": {"id": "id", "email": {"type": "email"}, "team": "id"},
    "key": {"partition": "USER#{id}", "sort": "USER"},
}
UNIQUE = {"email": ["email"]}


class Users(Shop):
    @property
    def user(self):
        return self.schema["entities"]["User"]

    def code(self):
        """The release that the lock is in now."""
        module = module_of(python_module(Project.open(self.path, None).check().declaration, self.lock))
        module.users = module.Client("shop", client=boto3.client("dynamodb")).user
        module.add = lambda id, email: module.users.create(module.User(id=id, email=email, team="t"))
        return module

    def migrate(self, *options):
        return self.run("migrate run", "--drain", 0, "--segments", 1, "--workers", 1, *options)

    def step(self):
        assert singletable("migrate", "next", self.path, "--unchecked").status == 0

    def finish(self):
        while self.lock.migration:
            for result in (self.run("preflight"), self.deploy() or self.migrate(), self.run("migrate next")):
                assert result.status == 0, result.words

    def claims(self):
        return {item["pk"]: item[OWNER]["pk"] for item in self.items() if OWNER in item}


@pytest.fixture
def users(tmp_path, monkeypatch, dynamodb):
    monkeypatch.chdir(tmp_path)

    def made(*emails, **more):
        shop = Users(tmp_path, dynamodb, {"entities": {"User": USER | more}})
        shop.deploy()
        shop.old = shop.code()
        for number, email in enumerate(emails):
            shop.old.add(str(number), email)
        return shop

    return made


def key(id):
    return {"pk": f"USER#{id}", "sk": "USER"}


def rules(result):
    return sorted(finding["rule"] for finding in result.json["findings"] if finding["severity"] != "note")


def faults(result):
    return {(fault["rule"], fault["entity"], *fault["examples"]) for fault in result.json["faults"]}


def test_adding_unique_lists_duplicates_by_their_keys_until_they_are_settled(users):
    shop = users("a@x.io", "b@x.io", "a@x.io")
    shop.user["unique"] = UNIQUE
    shop.save()
    assert rules(singletable("check", shop.path, "--format", "json")) == ["stale-lock"]
    assert "email becomes unique" in singletable("diff", shop.path).words
    shop.accept()
    shop.deploy()

    blocked = shop.migrate()
    [finding] = blocked.json["findings"]
    assert (blocked.status, finding["rule"]) == (1, "duplicate-value")
    assert finding["example"] == 'pk="USER#0", sk="USER" and pk="USER#2", sk="USER"'
    assert "a@x.io" not in blocked.words
    assert shop.run("migrate next").status == 1

    shop.code().users.update(id="0", set={"email": "c@x.io"})
    shop.finish()
    assert shop.claims() == {f"UNIQUE#email#{name}@x.io": f"USER#{id}" for id, name in enumerate("cba")}
    assert rules(shop.run("audit")) == []


def test_a_forgotten_environment_and_a_rollback_are_refused(users):
    shop = users("a@x.io")
    before = shop.lock_path.read_text()
    shop.user["unique"] = UNIQUE
    shop.accept()
    expand = shop.lock_path.read_text()
    shop.step()
    switch = shop.lock_path.read_text()
    assert rules(shop.run("preflight")) == ["backfill-missing"]

    shop.lock_path.write_text(expand)
    shop.deploy()
    assert shop.migrate().status == 0
    shop.lock_path.write_text(before)
    shop.deploy()
    shop.old.add("1", "b@x.io")
    shop.lock_path.write_text(expand)
    assert shop.run("preflight").status == 0
    shop.deploy()
    shop.lock_path.write_text(switch)
    assert rules(shop.run("preflight")) == ["backfill-missing"]


@pytest.mark.parametrize("edit", ["unique", "default"])
def test_run_at_rest_mends_a_table_from_before_the_migration(users, edit):
    shop = users("a@x.io")
    assert shop.migrate().status == 0
    backup = shop.items()
    if edit == "unique":
        shop.user["unique"] = UNIQUE
    else:
        shop.user["attributes"] = {**USER["attributes"], "plan": {"type": "id", "default": "free"}}
    shop.accept()
    shop.finish()
    shop.deploy()
    migrated = [item for item in shop.items() if "singletable:record" not in item]
    for item in shop.items():
        shop.table.delete_item(Key={"pk": item["pk"], "sk": item["sk"]})
    for item in backup:
        shop.table.put_item(Item=item)

    assert shop.migrate().status == 0
    assert [item for item in shop.items() if "singletable:record" not in item] == migrated
    assert shop.migrate().json["passes"] == 0


@pytest.mark.parametrize(
    ("change", "claim"),
    [
        ({"attributes": {**USER["attributes"], "email": {"type": "email", "case": "lower"}}}, "email#ann@x.io"),
        ({"unique": {"address": ["email"]}}, "address#Ann@x.io"),
        ({"unique": {"email": ["team", "email"]}}, "email#t#Ann@x.io"),
    ],
    ids=["case", "name", "attributes"],
)
def test_a_changed_unique_holds_at_every_step_and_leaves_only_its_new_claims(users, change, claim):
    shop = users("Ann@x.io", unique=UNIQUE)
    shop.user.update(change)
    shop.accept()
    assert len(shop.lock.migration.steps) == 3
    while shop.lock.migration:
        assert shop.run("preflight").status == 0
        shop.deploy()
        with pytest.raises((code := shop.code()).UniqueError):
            code.add("9", "Ann@x.io")
        assert shop.migrate().status == 0
        assert shop.run("migrate next").status == 0
    assert shop.claims() == {f"UNIQUE#{claim}": "USER#0"}


def test_folding_the_case_finds_values_that_become_equal(users):
    shop = users("Ann@x.io", "ann@x.io", unique=UNIQUE)
    shop.user["attributes"]["email"]["case"] = "lower"
    shop.accept()
    shop.deploy()
    assert rules(shop.migrate()) == ["duplicate-value"]


@pytest.mark.parametrize("how", ["removed", "removed-with-its-attribute", "backed-out"])
def test_claims_go_with_their_unique(users, how):
    shop = users("a@x.io", **({} if how == "backed-out" else {"unique": UNIQUE}))
    if how == "backed-out":
        shop.user["unique"] = UNIQUE
        shop.accept()
        shop.deploy()
        shop.migrate()
    assert shop.claims()
    del shop.user["unique"]
    if how == "removed-with-its-attribute":
        del shop.user["attributes"]["email"]
    shop.accept()
    shop.finish()
    assert shop.claims() == {}


def test_a_renamed_attribute_or_entity_keeps_its_claims(users):
    shop = users(unique=UNIQUE)
    revision = shop.lock.revision.id
    shop.user["attributes"]["address"] = {**shop.user["attributes"].pop("email"), "field": "email"}
    shop.user["unique"] = {"email": ["address"]}
    shop.accept()
    shop.schema["entities"] = {"Member": shop.user}
    shop.accept()
    assert (shop.lock.migration, shop.lock.revision.id) == (None, revision)


def test_an_edit_during_the_migration_keeps_the_claims_unsettled(users):
    shop = users("a@x.io")
    shop.user["unique"] = UNIQUE
    shop.accept()
    for edit in ({"note": "optional string"}, {"plan": {"type": "id", "default": "free"}}):
        shop.user["attributes"] |= edit
        shop.accept()
        assert [claim.unsettled for claim in shop.lock.layout.entities["User"].claims] == [True]
    shop.finish()
    assert shop.claims() == {"UNIQUE#email#a@x.io": "USER#0"}


@pytest.fixture
def damaged(users):
    shop = users("a@x.io", "b@x.io", "c@x.io", unique=UNIQUE)
    shop.table.delete_item(Key=key(0))
    for id, email in (("1", "d@x.io"), ("3", "c@x.io")):
        shop.table.put_item(Item={**key(id), "id": id, "email": email, "team": "t"})
    return shop


DUPLICATE = ("duplicate-value", "User", 'pk="USER#2", sk="USER" and pk="USER#3", sk="USER"')


def test_audit_reports_missing_orphaned_and_duplicate_claims_live_and_in_files(damaged, tmp_path):
    expected = {
        DUPLICATE,
        ("missing-claim", "User", 'pk="USER#1", sk="USER"'),
        *(("orphaned-claim", "User", f'pk="USER#{id}", sk="USER"') for id in "01"),
    }
    assert faults(damaged.run("audit")) == expected
    (path := tmp_path / "items.json").write_text(json.dumps(boto3.client("dynamodb").scan(TableName="shop")))
    assert faults(singletable("audit", damaged.path, "--items", path, "--format", "json")) == expected
    assert faults(singletable("audit", damaged.path, "--items", path, "--sample", 2, "--format", "json")) == set()


def test_backfill_mends_all_but_duplicates(damaged):
    before = damaged.items()
    assert damaged.run("backfill", "--dry-run").json["would_write"] == 3
    assert damaged.items() == before
    assert faults(damaged.run("backfill", "--workers", 1)) == {DUPLICATE}
    assert damaged.claims() == {"UNIQUE#email#c@x.io": "USER#2", "UNIQUE#email#d@x.io": "USER#1"}


def test_backfill_leaves_claims_that_newer_code_may_have_written(users):
    shop = users("a@x.io")
    shop.table.put_item(Item={"pk": "UNIQUE#email#a@x.io", "sk": "UNIQUE#email#a@x.io", OWNER: key(0)})
    assert (rules(shop.run("backfill")), len(shop.claims())) == (["orphaned-claim"], 1)
    assert (rules(shop.run("backfill", "--rewrite", "User")), shop.claims()) == ([], {})


def test_a_value_that_changes_under_the_backfill_is_never_claimed(users, hook):
    shop = users("a@x.io")
    shop.user["unique"] = UNIQUE
    shop.accept()
    shop.deploy()

    def rename(**_):
        shop.old.users.update(id="0", set={"email": "b@x.io"})

    hook("before-call.dynamodb.TransactWriteItems", rename)
    assert (shop.migrate().json["claimed"], shop.claims()) == (1, {"UNIQUE#email#b@x.io": "USER#0"})


def test_a_value_that_is_too_long_for_a_claim_is_listed(users):
    shop = users(attributes={**USER["attributes"], "email": "string"})
    shop.old.add("0", "x" * 1500)
    shop.user["unique"] = UNIQUE
    shop.accept()
    shop.deploy()
    assert (rules(result := shop.migrate()), result.status) == (["broken-promise"], 1)


def test_an_expired_item_gives_way_and_a_removed_entity_leaves_no_claims(users):
    shop = users("a@x.io", "a@x.io")
    shop.table.update_item(Key=key(0), AttributeUpdates={"expires": {"Value": 1_500_000_000}})
    shop.schema["table"], shop.user["unique"] = {"ttl": "expires"}, UNIQUE
    shop.schema["entities"]["Tag"] = {
        "attributes": {"id": "id", "expires": "integer"},
        "key": {"partition": "TAG#{id}", "sort": "TAG"},
    }
    shop.accept()
    shop.deploy()
    assert (shop.migrate().status, shop.claims()) == (0, {"UNIQUE#email#a@x.io": "USER#1"})
    while shop.lock.migration:
        shop.step()
    del shop.schema["entities"]["User"]
    shop.accept()
    for id in "01":
        shop.table.delete_item(Key=key(id))
    shop.step()
    shop.deploy()
    assert (shop.migrate().status, shop.claims()) == (0, {})


INVERTED = {"indexes": {"inverted": {"partition_key": "sk", "sort_key": "pk"}}}


@pytest.mark.parametrize(
    ("table", "other", "expected"),
    [
        ({}, {"key": {"partition": "TAG#{name}", "sort": "{name}"}}, []),
        ({}, {"key": {"partition": "UNIQUE#{name}", "sort": "UNIQUE#{name}"}}, ["key-collision"]),
        (
            {},
            {
                "key": {"partition": "UNIQUE#{name}", "sort": "{id}"},
                "patterns": {"p": {"by": ["name"], "index": "table"}},
            },
            ["query-leak"],
        ),
        (
            INVERTED,
            {
                "key": {"partition": "{id}", "sort": "UNIQUE#{name}"},
                "patterns": {"p": {"by": ["name"], "index": "inverted"}},
            },
            ["query-leak"],
        ),
    ],
    ids=["apart", "collision", "leak", "leak-in-an-inverted-index"],
)
def test_claims_are_in_the_proofs(tmp_path, table, other, expected):
    entities = {"User": USER | {"unique": UNIQUE}, "Tag": {"attributes": {"name": "string", "id": "ulid"}, **other}}
    (path := tmp_path / "shop.json").write_text(json.dumps({"table": table, "entities": entities}))
    findings = singletable("check", path, "--format", "json").json["findings"]
    assert [one["rule"] for one in findings if one["severity"] == "error" and "claim" in one["message"]] == expected


def test_claims_are_in_the_cost(tmp_path):
    def load(**more):
        workload = {
            "items": 1000,
            "item_size": 500,
            "creates": 100,
            "deletes": 10,
            "updates": [{"attributes": ["email"], "count": 1}],
        }
        (path := tmp_path / "shop.json").write_text(
            json.dumps({"entities": {"User": USER | {"workload": workload, **more}}})
        )
        result = singletable("cost", path, "--format", "json")
        assert result.status == 0, result.words
        return result.json["by_index"][0]

    plain, unique = load(), load(unique=UNIQUE)
    assert (plain["write_units"], unique["write_units"]) == (111, 2 * 111 + 2 * (100 + 10 + 2))
    assert unique["read_units"] == 11
