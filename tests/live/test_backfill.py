import io
import itertools
import json
import os
import signal
import subprocess
import sys
import time
from decimal import Decimal
from pathlib import Path
from types import SimpleNamespace

import boto3
import pytest
from botocore.awsrequest import AWSResponse
from botocore.exceptions import ReadTimeoutError

from singletable.cli import scanning
from singletable.live import backfill, checkpoint, pace
from singletable.live.checkpoint import read_checkpoint
from singletable.live.pace import Retries
from singletable.live.scope import next_drop
from tests.cli.running import singletable
from tests.live.shop import BY_COURIER, Shop, backfills, cleans, key_of, order

UNINDEXED = ("gsi1pk", "gsi1sk")
BEFORE_UPDATE = "before-send.dynamodb.UpdateItem"


class Terminal(io.StringIO):
    def isatty(self):
        return True


def refusal(code, message="refused", status=400):
    body = json.dumps({"__type": code, "message": message}).encode() if code else b"<html>Bad gateway</html>"
    return AWSResponse("", status, {}, SimpleNamespace(stream=lambda: [body]))


def once(action):
    """A handler that acts just before the first request only."""
    calls = itertools.count()

    def handler(**_):
        if next(calls) == 0:
            action()

    return handler


def assert_clean(shop, items):
    audit = shop.run("audit")
    assert (audit.status, audit.json["faults"], audit.json["read"]) == (0, [], items)


@pytest.fixture
def short_pauses(monkeypatch):
    monkeypatch.setattr(pace, "_LONGEST_PAUSE", 0.002)


def test_with_rewrite_it_adds_missing_keys_corrects_stale_ones_and_writes_nothing_else(shop):
    shop.put_orders(6, without=UNINDEXED)
    shop.table.put_item(Item=shop.keys.item("Order", order(0)) | {"store": "south", "extra": {"kept": [1]}})
    shop.table.put_item(Item=shop.keys.item("Order", order(1)))
    result = shop.run("backfill", "--rewrite", "Order")
    assert (result.status, result.json["read"], result.json["written"]) == (0, 6, 5)
    assert shop.stored(0) == shop.keys.item("Order", order(0, store="south")) | {"extra": {"kept": [1]}}
    assert shop.items()[1:] == [shop.keys.item("Order", order(number)) for number in range(1, 6)]
    assert shop.run("backfill").json["written"] == 0
    assert sorted(path.name for path in Path().iterdir()) == ["shop.json", "shop.lock.json"]


def test_progress_is_a_bar_on_a_terminal_and_lines_elsewhere(shop, monkeypatch):
    monkeypatch.setattr(scanning, "_LOG_SECONDS", 0)
    shop.put_orders(3, without=UNINDEXED)
    assert shop.run("backfill", "--dry-run").err.endswith("shop: 3 read, 3 repairs\n")
    monkeypatch.setattr(scanning, "sys", SimpleNamespace(stderr=(terminal := Terminal())))
    monkeypatch.setenv("TERM", "xterm")
    assert shop.run("backfill").json["written"] == 3
    assert "shop: 3 read, 3 repairs" in terminal.getvalue() and "━" in terminal.getvalue()


def test_a_dry_run_writes_nothing_and_prices_the_table_and_its_index(shop):
    shop.put_orders(3, without=UNINDEXED)
    shop.table.put_item(Item=shop.keys.item("Order", order(3, note="x" * 1500)) | {"store": "south"})
    before = shop.items()
    data = shop.run("backfill", "--dry-run", "--rewrite", "Order").json
    # Three small items enter the index (1 + 1), and one of 2 KB moves within it (2 + 2 + 2).
    assert (data["written"], data["would_write"], data["write_units"]) == (0, 4, 12)
    assert data["usd"] == pytest.approx((12 * 0.625 + data["read_units"] * 0.125) / 1e6)
    assert "would repair 3" in singletable("backfill", shop.path, "--table", "shop", "--dry-run").out
    assert shop.items() == before


def test_an_item_deleted_after_it_was_read_is_not_revived(shop, hook):
    shop.put_orders(1, without=UNINDEXED)
    hook(BEFORE_UPDATE, once(lambda: shop.table.delete_item(Key=key_of(0))))
    result = shop.run("backfill")
    assert (result.status, result.json["deleted"], result.json["written"], shop.items()) == (0, 1, 0, [])


def test_a_newer_key_is_not_overwritten(shop, hook):
    shop.put_orders(1, without=UNINDEXED)
    newer = shop.keys.item("Order", order(0, store="south"))
    hook(BEFORE_UPDATE, once(lambda: shop.table.put_item(Item=newer)))
    result = shop.run("backfill")
    assert (result.json["changed"], result.json["written"], shop.items()) == (1, 0, [newer])


def set_store(shop, store):
    expression = {"ExpressionAttributeNames": {"#s": "store"}, "ExpressionAttributeValues": {":s": store}}
    shop.table.update_item(Key=key_of(0), UpdateExpression="SET #s = :s", **expression)


def test_an_item_that_changed_is_read_again_and_repaired(shop, hook):
    shop.put_orders(1, without=UNINDEXED)
    hook(BEFORE_UPDATE, once(lambda: set_store(shop, "south")))
    result = shop.run("backfill")
    assert (result.json["changed"], result.json["written"], shop.stored(0)["gsi1pk"]) == (1, 1, "STORE#south")


def test_an_item_that_never_holds_still_is_reported(shop, hook, short_pauses):
    shop.put_orders(1, without=UNINDEXED)
    stores = itertools.count()
    hook(BEFORE_UPDATE, lambda **_: set_store(shop, f"s{next(stores)}"))
    result = shop.run("backfill")
    assert (result.status, result.rules) == (1, ["failed-repair"])
    assert "gsi1pk" not in shop.stored(0)


def test_items_that_cannot_be_repaired_are_reported_and_the_rest_are_done(shop, hook):
    shop.put_orders(4, without=UNINDEXED)
    shop.table.put_item(Item=key_of(0) | order(0, store="a#b"))
    shop.table.put_item(Item=key_of(1) | {"customer_id": "c1", "order_id": "o1", "courier": "ann"})
    shop.table.put_item(Item={"pk": "OTHER", "sk": "1"})
    too_large = refusal("ValidationException", "Item size to update has exceeded the maximum allowed size")
    hook(BEFORE_UPDATE, lambda request, **_: too_large if b"ORDER#o2" in request.body else None)
    result = shop.run("backfill")
    assert (result.status, result.json["written"]) == (1, 1)
    assert [(found["rule"], found["severity"], found["example"]) for found in result.json["findings"]] == [
        ("broken-promise", "error", 'pk="CUSTOMER#c0", sk="ORDER#o0"'),
        ("failed-repair", "error", 'pk="CUSTOMER#c2", sk="ORDER#o2"'),
        ("missing-attribute", "error", 'pk="CUSTOMER#c1", sk="ORDER#o1"'),
        ("unknown-item", "warning", 'pk="OTHER", sk="1"'),
    ]


def timeout():
    raise ReadTimeoutError(endpoint_url="loopback")


@pytest.mark.parametrize(
    "trouble",
    [
        lambda: refusal("ProvisionedThroughputExceededException"),
        lambda: refusal("ThrottlingException"),
        lambda: refusal("InternalServerError", status=500),
        lambda: refusal(None, status=502),
        timeout,
    ],
)
def test_trouble_with_any_request_is_waited_out(shop, hook, short_pauses, trouble):
    shop.put_orders(8, without=UNINDEXED)
    calls = itertools.count()
    hook("before-send.dynamodb", lambda **_: trouble() if next(calls) % 5 else None)
    result = shop.run("backfill", "--segments", 1, "--workers", 1)
    assert (result.status, result.json["written"]) == (0, 8)
    assert next(calls) > 5 * 8
    calls = itertools.repeat(0)
    assert_clean(shop, 8)


def test_a_request_waits_for_as_long_as_others_get_through(short_pauses):
    retries, request = Retries(pace.Pace()), {"context": {}}
    throttled = SimpleNamespace(status_code=400), {"Error": {"Code": "ThrottlingException"}}
    for attempt in range(1, 100):
        retries.after_attempt((SimpleNamespace(status_code=200), {}), 1, {"context": {}})
        assert retries.after_attempt(throttled, attempt, request) == 0
    assert [retries.after_attempt(throttled, 5000, request) for _ in range(19)] == [0] * 18 + [None]


def test_a_table_that_takes_no_write_ends_the_run_and_says_how_to_go_on(shop, hook, short_pauses):
    shop.put_orders(2, without=UNINDEXED)
    hook(BEFORE_UPDATE, lambda **_: refusal("ThrottlingException"))
    result = shop.run("backfill")
    assert result.status == 2 and "ThrottlingException" in result.out and "the same command goes on" in result.out


def test_a_run_that_stops_inside_a_page_resumes_there_from_any_folder(shop, hook, monkeypatch):
    monkeypatch.setattr(backfill, "_BATCH", 4)
    shop.put_orders(12, without=UNINDEXED)
    calls, counts = itertools.count(), []
    hook(BEFORE_UPDATE, lambda **_: refusal("AccessDeniedException") if next(calls) == 9 else None)
    assert shop.run("backfill", "--segments", 1, "--workers", 1).status == 2
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    hook("after-call.dynamodb.Scan", lambda parsed, **_: counts.append(parsed["Count"]))
    assert (shop.run("backfill").json["read"], counts) == (12, [4])
    assert_clean(shop, 12)


@pytest.mark.parametrize("has_state_folder", [True, False])
def test_a_read_only_project_is_no_obstacle(shop, hook, monkeypatch, has_state_folder):
    state, seen = shop.path.parent / "state", []
    monkeypatch.setenv("XDG_STATE_HOME", str(state if has_state_folder else shop.path))

    def temporary_file(dir):
        # Permissions would not stop root.
        if dir == shop.path.parent:
            raise PermissionError
        return io.BytesIO()

    monkeypatch.setattr(checkpoint, "TemporaryFile", temporary_file)
    shop.put_orders(1, without=UNINDEXED)
    hook(BEFORE_UPDATE, lambda **_: seen.extend(path.parent for path in shop.path.parent.rglob("*backfill*.json")))
    result = shop.run("backfill")
    assert (result.status, result.json["written"]) == (0, 1)
    assert seen == ([state / "singletable"] if has_state_folder else [])
    assert ("No folder could take a checkpoint" in result.err) != has_state_folder


def test_the_checkpoint_never_passes_an_item_whose_write_failed(shop, hook):
    shop.put_orders(30, without=UNINDEXED)
    calls = itertools.count()
    hook(BEFORE_UPDATE, lambda **_: refusal("AccessDeniedException") if next(calls) == 20 else None)
    stopped = shop.run("backfill", "--segments", 2, "--rate", 200, "--checkpoint", "at.json")
    assert stopped.status == 2
    assert "AccessDeniedException" in stopped.out and "goes on from at.json" in stopped.out
    assert shop.run("audit").status == 1
    assert shop.run("backfill", "--checkpoint", "at.json").json["read"] == 30
    assert_clean(shop, 30)


@pytest.mark.parametrize(("how", "status"), [(signal.SIGKILL, -signal.SIGKILL), (signal.SIGINT, 130)])
def test_a_killed_backfill_resumes_and_ends_with_a_clean_audit(shop, hook, how, status):
    shop.put_orders(60, without=UNINDEXED)
    path = Path("at.json")
    command = ["backfill", str(shop.path), "--table", "shop", "--checkpoint", str(path)]
    # A shell's background job ignores SIGINT, and its children would inherit that.
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    process = subprocess.Popen([sys.executable, "-m", "singletable", *command, "--rate", "16"], stderr=subprocess.PIPE)
    signal.signal(signal.SIGINT, handler)
    with process:
        while process.poll() is None and not (path.exists() and read_checkpoint(path).tally.totals["read"] >= 10):
            time.sleep(0.02)
        process.send_signal(how)
        complaint = process.communicate()[1].decode()
    assert process.returncode == status
    assert complaint == ("error: interrupted; the same command goes on from at.json\n" if status == 130 else "")
    done, counts = read_checkpoint(path).tally.totals["read"], []
    assert 10 <= done <= sum("gsi1pk" in item for item in shop.items()) < 60
    hook("after-call.dynamodb.Scan", lambda parsed, **_: counts.append(parsed["Count"]))
    resumed = singletable(*command)
    assert (resumed.status, sum(counts), path.exists()) == (0, 60 - done, False)
    assert f"Resumed from at.json, after {done} items." in resumed.err
    assert_clean(shop, 60)


def stopped_at_the_end(shop, monkeypatch):
    """Leaves a checkpoint that says that everything is done."""
    with monkeypatch.context() as patch:
        patch.setattr(Path, "unlink", lambda *_, **__: None)
        shop.run("backfill", "--checkpoint", "at.json")
    assert read_checkpoint(Path("at.json")).positions == {}


@pytest.mark.parametrize("other", ["table", "lock", "number of segments"])
def test_a_checkpoint_of_something_else_is_not_trusted(shop, monkeypatch, other):
    stopped_at_the_end(shop, monkeypatch)
    if other == "table":
        shop.table.delete()
        shop.table = shop.create("shop")
    if other == "lock":
        shop.schema["entities"]["Order"]["attributes"]["gift"] = "optional boolean"
        shop.accept()
    shop.put_orders(3, without=UNINDEXED)
    options = ["--segments", 3] if other == "number of segments" else []
    result = singletable("backfill", shop.path, "--table", "shop", "--checkpoint", "at.json", *options)
    assert f"at.json was for another {other}" in result.err
    assert_clean(shop, 3)


def test_a_forgotten_checkpoint_does_not_hide_items(shop, monkeypatch):
    stopped_at_the_end(shop, monkeypatch)
    os.utime("at.json", (0, time.time() - 8 * 24 * 3600))
    shop.put_orders(3, without=UNINDEXED)
    assert "over a week old" in shop.run("backfill", "--checkpoint", "at.json").err
    assert_clean(shop, 3)


def test_a_file_that_is_no_checkpoint_is_left_as_it_is(shop):
    before = shop.lock_path.read_bytes()
    result = shop.run("backfill", "--checkpoint", shop.lock_path)
    assert (result.status, shop.lock_path.read_bytes()) == (2, before)


def test_a_checkpoint_that_cannot_be_written_stops_the_run_before_any_write(shop):
    shop.put_orders(1, without=UNINDEXED)
    assert shop.run("backfill", "--checkpoint", "nowhere/at.json").status == 2
    assert "gsi1pk" not in shop.stored(0)


def test_number_keys_and_numbers_past_boto3s_range(tmp_path, monkeypatch, dynamodb):
    monkeypatch.chdir(tmp_path)
    reading = {
        "attributes": {"at": "number", "site": "id"},
        "key": {"partition": "{at}"},
        "patterns": {"of_site": {"key": {"partition": "SITE#{site}", "sort": "{at}"}}},
    }
    shop = Shop(tmp_path, dynamodb, {"table": {"sort_key": None}, "entities": {"Reading": reading}})
    client = boto3.client("dynamodb")
    for at in ("1.5", "-2", "3"):
        item = {"pk": {"N": at}, "at": {"N": at}, "site": {"S": "a"}, "mass": {"N": "1" + "0" * 40}}
        client.put_item(TableName="shop", Item=item)
    assert shop.run("backfill").json["written"] == 3
    stored = client.scan(TableName="shop")["Items"]
    assert sorted(Decimal(item["gsi1sk"]["N"]) for item in stored) == [-2, Decimal("1.5"), 3]


def test_new_keys_wait_until_every_writer_writes_them(shop):
    shop.put_orders(2)
    shop.add_two_indexes()
    shop.deploy()
    before, early = shop.items(), singletable("backfill", shop.path, "--table", "shop")
    assert (early.status, shop.items()) == (0, before)
    assert "the items of Order" in early.err and "an older one would erase" in early.err
    assert [(found["rule"], found["severity"]) for found in shop.run("audit").json["findings"]] == [
        ("missing-key", "note")
    ]
    shop.go_to(backfills)
    assert shop.run("audit").status == 1
    assert shop.run("backfill").json["written"] == 2
    assert_clean(shop, 2)


def test_what_audit_asks_of_backfill_it_does_at_any_step(shop):
    shop.put_orders(2, without=UNINDEXED)
    shop.schema["entities"]["Customer"]["patterns"] = {name: {"by": ["name"], "dedicated": True} for name in "ab"}
    shop.accept()
    shop.deploy()
    assert shop.run("audit").json["findings"][0]["help"].endswith("run `singletable backfill`")
    result = shop.run("backfill").json
    assert (result["written"], result["left_for_later"]) == (2, ["Customer"])
    assert_clean(shop, 2)


def test_audit_says_when_a_repair_has_to_wait(shop):
    shop.put_orders(1, without=UNINDEXED)
    shop.add_two_indexes()
    shop.deploy()
    (finding,) = shop.run("audit").json["findings"]
    assert finding["severity"] == "error" and "at the step that backfills Order" in finding["help"]


def test_retired_keys_stay_until_the_step_that_cleans(shop):
    shop.put_orders(2)
    shop.patterns["of_store"]["key"]["partition"] = "SHOP#{store}"
    shop.accept()
    shop.go_to(next_drop)
    assert not cleans(shop.lock.migration)
    assert shop.run("backfill").json["written"] == 2
    assert {"STORE#north", "SHOP#north"} <= set(shop.stored(0).values())
    shop.go_to(cleans)
    assert shop.run("backfill").json["written"] == 2
    assert shop.stored(0) == shop.keys.item("Order", order(0))
    assert "STORE#north" not in shop.stored(0).values()


@pytest.mark.parametrize(("offset", "words"), [(-1, "behind"), (1, "ahead of")])
def test_a_table_at_another_step_is_refused(shop, offset, words):
    shop.put_orders(1)
    shop.add_two_indexes()
    shop.go_to(backfills)
    shop.tag(shop.lock.step + offset)
    before, result = shop.items(), shop.run("backfill")
    assert (result.status, result.rules, shop.items()) == (1, ["step-not-deployed"], before)
    assert words in result.out


def test_an_untagged_table_that_lacks_an_earlier_steps_index_keeps_its_old_keys(shop):
    shop.put_orders(1)
    shop.patterns["of_store"]["key"]["partition"] = "SHOP#{store}"
    shop.accept()
    while not cleans(shop.lock.migration):
        singletable("migrate", "next", shop.path, "--unchecked")
    shop.untag()
    before, result = shop.items(), shop.run("backfill")
    assert (result.status, result.rules, shop.items()) == (1, ["step-not-deployed"], before)


def test_a_stale_or_missing_lock_is_refused(shop):
    shop.put_orders(1, without=UNINDEXED)
    shop.patterns["of_courier"] = BY_COURIER
    shop.save()
    stale = shop.run("backfill")
    assert (stale.status, stale.rules) == (1, ["stale-lock"])
    shop.lock_path.unlink()
    missing = shop.run("backfill")
    assert missing.status == 2 and "there is no lock" in missing.out
    assert "gsi1pk" not in shop.stored(0)


@pytest.mark.parametrize("command", ["backfill", "audit"])
def test_another_table_or_none_is_refused(shop, command):
    shop.dynamodb.create_table(
        TableName="other",
        BillingMode="PAY_PER_REQUEST",
        KeySchema=[{"AttributeName": "id", "KeyType": "HASH"}],
        AttributeDefinitions=[{"AttributeName": "id", "AttributeType": "S"}],
    )
    other, absent = shop.run(command, table="other"), shop.run(command, table="absent")
    assert other.status == 2 and "it is another table" in other.out
    assert absent.status == 2 and "does not exist" in absent.out


def test_a_global_table_is_refused_unless_one_region_takes_the_writes(shop, hook):
    shop.put_orders(1, without=UNINDEXED)
    replicas = {"Replicas": [{"RegionName": "eu-west-1"}]}
    hook("after-call.dynamodb.DescribeTable", lambda parsed, **_: parsed["Table"].update(replicas))
    assert shop.run("backfill").status == 2
    assert shop.run("backfill", "--dry-run").json["write_units"] == 4
    assert shop.run("backfill", "--assume-one-region").json["written"] == 1


def test_keys_that_a_librarys_callback_decides_on_are_refused(tmp_path):
    def part(field, *composite):
        return {"field": field, "composite": list(composite)}

    model = {
        "model": {"service": "shop", "entity": "order", "version": "1"},
        "attributes": {"id": {"type": "string", "required": True}, "store": {"type": "string", "required": True}},
        "indexes": {
            "main": {"pk": part("pk", "id"), "sk": part("sk")},
            "open": {"index": "gsi1", "condition": "<function>", "pk": part("gsi1pk", "store"), "sk": part("gsi1sk")},
        },
    }
    (tmp_path / "models.json").write_text(json.dumps([model]))
    (tmp_path / "shop.yaml").write_text("source: {electrodb: models.json}\n")
    singletable("check", tmp_path / "shop.yaml", "--baseline")
    locked = singletable("lock", tmp_path / "shop.yaml")
    assert locked.status == 0, locked.words
    for command in (["backfill", "--table", "shop"], ["export", "bulk-executor"]):
        result = singletable(*command, tmp_path / "shop.yaml")
        assert result.status == 2 and "a callback decides" in result.err
