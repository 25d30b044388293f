import boto3
import pytest

from singletable.base.aws import Connection
from singletable.guard.record import amend_record, read_record
from singletable.live import pace
from singletable.live.checkpoint import Checkpoint, digest, write_checkpoint
from singletable.live.run import MOST_PASSES
from singletable.live.scope import next_drop
from singletable.live.table import LiveTable
from singletable.lock import lock_text
from tests.cli.running import singletable
from tests.live.shop import BY_COURIER, cleans, key_of, order


@pytest.fixture
def waits(monkeypatch):
    """Stands in for the clock: `waits.seconds` adds up, and `waits.then` is called at each wait."""

    class Waits:
        seconds = 0
        then = staticmethod(lambda: None)

    def wait(_, seconds):
        Waits.seconds += int(seconds)
        Waits.then()

    monkeypatch.setattr(pace.Pace, "wait", wait)
    return Waits


@pytest.fixture
def expanded(shop):
    """Three old orders, under the first step of a new pattern. `old` is the code of the step before."""
    shop.put_orders(3)
    shop.old, shop.old_revision = shop.keys, shop.lock.revision
    shop.patterns["of_courier"] = BY_COURIER
    shop.accept()
    shop.deploy()
    return shop


@pytest.fixture
def switched(shop):
    """At the switch of a changed key."""
    shop.put_orders(2)
    shop.patterns["of_store"]["key"]["partition"] = "SHOP#{store}"
    shop.accept()
    shop.deploy()
    assert run(shop).status == 0
    shop.go_to(next_drop)
    return shop


def run(shop, *options, drain=0):
    return shop.run("migrate run", "--drain", drain, "--segments", 1, *options)


def record_of(shop):
    return read_record(client_of(shop), "shop", shop.lock.layout.typed_record_key)


def client_of(shop):
    return boto3.client("dynamodb", shop.table.meta.client.meta.region_name)


def is_recorded(shop):
    return set(record_of(shop).complete["Order"]) == set(shop.lock.revision.entities["Order"].written)


def delivered(shop):
    return len(shop.keys.query("Order.of_courier", {"courier": "ann"}).run(shop.table))


def write_as_old_code(shop, number):
    shop.table.put_item(Item=shop.old.item("Order", order(number)))


def test_it_backfills_drains_and_records_and_then_has_nothing_to_do(expanded, waits):
    first = expanded.run("migrate run").json
    assert (first["written"], first["passes"], waits.seconds, is_recorded(expanded)) == (3, 2, 900, True)
    before, second = record_of(expanded), expanded.run("migrate run").json
    assert (second["passes"], waits.seconds, record_of(expanded)) == (0, 900, before)
    expanded.go_to(lambda migration: migration is None)
    assert delivered(expanded) == 3
    audit = expanded.run("audit", "--strict")
    assert (audit.status, expanded.run("backfill").json["read"]) == (0, 3)


def test_at_rest_it_makes_no_pass_and_leaves_the_applications_keys(shop, waits):
    shop.put_orders(1, without=("gsi1pk", "gsi1sk"))
    assert (shop.run("migrate run").json["passes"], waits.seconds) == (0, 0)
    assert "gsi1pk" not in shop.stored(0)


@pytest.mark.parametrize("has_unknown", [True, False])
def test_only_the_first_run_looks_for_unknown_items(shop, hook, has_unknown):
    shop.put_orders(1)
    if has_unknown:
        shop.table.put_item(Item={"pk": "GONE#1", "sk": "GONE"})
    assert (run(shop).status, record_of(shop).has_unknown_items) == (0, has_unknown)
    scans = []
    hook("before-call.dynamodb.Scan", lambda **_: scans.append(None))
    assert (run(shop).status, scans, record_of(shop).has_unknown_items) == (0, [], has_unknown)


def test_the_search_for_unknown_items_ends_with_the_first(shop, hook):
    for number in range(5):
        shop.table.put_item(Item={"pk": f"GONE#{number}", "sk": "GONE"})
    scans = []
    hook("provide-client-params.dynamodb.Scan", lambda params, **_: scans.append(params.update(Limit=1)))
    assert (run(shop).status, record_of(shop).has_unknown_items, len(scans)) == (0, True, 1)


def test_a_backfill_writes_only_the_new_key(expanded):
    expanded.table.put_item(Item=key_of(0) | order(0))
    expanded.table.put_item(Item=expanded.stored(1) | {"gsi1pk": "STORE#North"})
    result = run(expanded)
    assert (result.status, sorted(result.rules)) == (0, ["missing-key", "stale-key"])
    assert ("gsi1pk" in expanded.stored(0), expanded.stored(1)["gsi1pk"]) == (False, "STORE#North")
    assert expanded.stored(0)["gsi2pk"] == expanded.stored(1)["gsi2pk"] == "COURIER#ann"


def test_a_repair_after_the_drain_starts_it_again(expanded, waits):
    late = [7]
    waits.then = lambda: late and write_as_old_code(expanded, late.pop())
    result = run(expanded, drain=5).json
    assert (result["written"], result["passes"], waits.seconds, is_recorded(expanded)) == (4, 3, 10, True)


def test_old_code_that_never_stops_is_reported(expanded, waits):
    waits.then = lambda: write_as_old_code(expanded, 7)
    result = run(expanded, drain=1)
    assert (result.status, result.rules, waits.seconds) == (1, ["step-not-deployed"], MOST_PASSES)
    assert not is_recorded(expanded)


def test_an_item_that_cannot_be_mended_is_listed_at_once(expanded, waits):
    expanded.table.put_item(Item=key_of(7) | order(7, courier="a#b"))
    result = run(expanded, drain=5)
    assert (result.status, result.rules, waits.seconds, is_recorded(expanded)) == (1, ["broken-promise"], 0, False)
    assert "ORDER#o7" in result.out
    write_as_old_code(expanded, 8)
    assumed = run(expanded, "--assume-migrated", "Order", "--assume-idle", "gsi9")
    assert (assumed.status, sorted(assumed.rules)) == (0, ["broken-promise", "unchecked-gate"])
    assert is_recorded(expanded) and "gsi2pk" in expanded.stored(8)


def test_a_rollback_and_redeployment_during_a_pass_voids_the_pass(expanded, hook):
    scans = []

    def after_the_clean_scan(**_):
        scans.append(None)
        if len(scans) == 3:  # The first looks for unknown items.
            key = expanded.lock.layout.typed_record_key
            amend_record(client_of(expanded), "shop", key, lambda record: record.withdrawn(expanded.old_revision))
            write_as_old_code(expanded, 7)

    hook("after-call.dynamodb.Scan", after_the_clean_scan)
    assert (run(expanded).status, is_recorded(expanded), "gsi2pk" in expanded.stored(7)) == (0, True, True)


def test_a_rollback_during_the_drain_stops_it(expanded, waits):
    tags = [{"Key": "singletable:revision", "Value": expanded.old_revision.id}]
    waits.then = lambda: client_of(expanded).tag_resource(ResourceArn=expanded.table.table_arn, Tags=tags)
    assert (run(expanded, drain=5).rules, is_recorded(expanded)) == (["step-not-deployed"], False)


def test_another_run_may_finish_meanwhile(expanded, waits):
    others = []
    waits.then = lambda: others.append(run(expanded).status)
    assert (run(expanded, drain=5).status, others, is_recorded(expanded)) == (0, [0], True)


def test_an_interrupted_run_goes_on_in_the_pass_that_it_was_in(expanded, waits, hook):
    scans = []

    def interrupt(**_):
        scans.append(None)
        if len(scans) == 3:  # The first looks for unknown items.
            raise KeyboardInterrupt

    hook("before-call.dynamodb.Scan", interrupt)
    assert (run(expanded, drain=5).status, is_recorded(expanded)) == (130, False)
    assert (run(expanded, drain=5).json["passes"], waits.seconds, is_recorded(expanded)) == (1, 5, True)
    assert not list(expanded.path.parent.glob(".singletable-*"))


def test_it_waits_for_the_index_in_a_replica(expanded, waits, monkeypatch):
    replica = LiveTable("shop", Connection())
    states = [{"gsi1": "ACTIVE", "gsi2": "ACTIVE"}, {"gsi1": "ACTIVE", "gsi2": "BACKFILLING"}, {"gsi1": "ACTIVE"}]
    replica.index_states = states.pop
    monkeypatch.setattr(LiveTable, "replicas", lambda _: [replica])
    result = run(expanded)
    assert (result.status, states, waits.seconds) == (0, [], 20) and "gsi2 is absent" in result.err


def test_it_mends_a_restored_table_after_the_migration(expanded):
    expanded.go_to(lambda migration: migration is None)
    expanded.untag()
    assert delivered(expanded) == 0
    assert (run(expanded).status, delivered(expanded), is_recorded(expanded)) == (0, 3, True)


def test_a_fresh_table_at_a_later_revision_needs_no_drain(expanded, waits):
    expanded.go_to(lambda migration: migration is None)
    expanded.create("fresh")
    assert (expanded.run("migrate run", table="fresh").status, waits.seconds) == (0, 0)


def test_it_writes_defaults_and_the_keys_made_from_them(shop):
    shop.put_orders(2)
    shop.table.put_item(Item=shop.stored(1) | {"state": "held"})
    shop.schema["entities"]["Order"]["attributes"]["state"] = {"type": "id", "default": "open"}
    shop.patterns["in_state"] = {"by": ["state"]}
    shop.accept()
    shop.deploy()
    assert run(shop).status == 0
    assert [shop.stored(n) for n in (0, 1)] == [
        shop.keys.item("Order", order(n, state=state)) for n, state in enumerate(("open", "held"))
    ]


def test_the_idle_gate_is_recorded_either_way(switched):
    assert (run(switched).rules, record_of(switched).idle) == (["index-in-use"], {"gsi1": False})
    assert (run(switched, "--assume-idle", "gsi1").status, record_of(switched).idle) == (0, {"gsi1": True})
    assert (run(switched).status, switched.stored(0)["gsi1pk"]) == (0, "STORE#north")


def test_old_keys_go_only_after_the_drain(switched, waits):
    switched.go_to(cleans)
    seen = []
    waits.then = lambda: seen.append("gsi1pk" in switched.stored(0))
    assert (run(switched, drain=5).status, seen) == (0, [True])
    assert switched.stored(0) == switched.keys.item("Order", order(0))
    assert run(switched).json["passes"] == 0


def test_a_rollback_from_contract_earns_the_old_key_again(switched):
    at_switch = switched.lock_path.read_bytes()
    switched.go_to(cleans)
    switched.table.put_item(Item=switched.stored(0) | {"gsi1pk": "STORE#before"})
    switched.table.put_item(Item=switched.keys.item("Order", order(1)))
    key, contract = switched.lock.layout.typed_record_key, switched.lock.revision
    amend_record(client_of(switched), "shop", key, lambda record: record.withdrawn(contract))
    switched.lock_path.write_bytes(at_switch)
    switched.deploy()
    assert (run(switched, "--assume-idle", "gsi1").status, is_recorded(switched)) == (0, True)
    assert [switched.stored(number)["gsi1pk"] for number in (0, 1)] == ["STORE#north"] * 2


def test_a_checkpoint_of_the_first_release_resumes(expanded):
    path, text = expanded.path.with_name("at.json"), lock_text(expanded.lock._replace(format_version=1))
    write_checkpoint(path, Checkpoint(LiveTable("shop", Connection()).identity, digest(text), 1, {0: key_of(0)}))
    result = expanded.run("backfill", "--checkpoint", path)
    assert "Resumed from" in result.err and "gsi2pk" not in expanded.stored(0)


@pytest.mark.parametrize("is_tagged", [True, False], ids=["tagged", "untagged"])
def test_a_lock_that_is_ahead_of_the_table_removes_nothing(switched, is_tagged):
    singletable("migrate", "next", switched.path, "--unchecked")
    if not is_tagged:
        switched.untag()
    before, result = switched.items(), run(switched)
    assert (result.status, set(result.rules), switched.items()) == (1, {"step-not-deployed"}, before)


@pytest.mark.parametrize(("drain", "is_spared"), [(900, True), (0, False)])
def test_the_record_spares_the_gates_scan_after_a_full_drain(expanded, waits, hook, drain, is_spared):
    run(expanded, drain=drain)
    scans = []
    hook("before-call.dynamodb.Scan", lambda **_: scans.append(None))
    assert (expanded.run("migrate next").status, not scans) == (0, is_spared)


def test_another_item_at_the_records_key_is_left_alone(shop):
    item = shop.lock.layout.record_key | {"mine": "yes"}
    shop.table.put_item(Item=item)
    result = run(shop)
    assert (result.status, shop.items()) == (2, [item]) and "is not singletable's record" in result.out
