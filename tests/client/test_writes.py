import asyncio
import dataclasses
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import pytest
from botocore.exceptions import ClientError

from tests.client.modules import Awaited, module_of, source_of

NOON = datetime(2025, 1, 10, 12, tzinfo=UTC)


def user(shop, id="1", **values):
    return shop.User(**{"id": id, "team": "a", "email": f"secret{id}@example.com", **values})


def order(shop, number=1, **values):
    usual = {"id": "1", "store": "oslo", "status": "pending", "at": NOON, "total": Decimal(5)}
    return shop.Order(number=number, **usual | values)


def session(shop, token, days, **values):
    return shop.Session(token=token, user="1", expires=datetime.now(UTC) + timedelta(days=days), **values)


def claims(at):
    items = at.table.scan()["Items"]
    return {item["pk"]: item["singletable:owner"]["pk"] for item in items if "singletable:owner" in item}


def faults(at):
    items = [item for item in at.table.scan()["Items"] if "singletable:owner" not in item]
    return [problem for item in items for problem in at.keys.inspect(item).problems]


def test_an_item_comes_back_as_it_was_stored(at, shop):
    stored = at.db.order.create(order(shop, at=NOON.replace(microsecond=1999), flagged=date(2025, 1, 2), tags=["x"]))
    assert stored == at.db.order.get(id="1", number=1)
    assert (stored.at, type(stored.number)) == (NOON.replace(microsecond=1000), int)
    assert at.db.order.get(id="1", number=2) is None
    with pytest.raises(shop.AlreadyExistsError, match="Order already has an item with this id and number"):
        at.db.order.create(stored)


def test_writes_that_need_no_read_send_one_request(at, shop):
    at.db.order.put(order(shop))
    at.db.order.update(id="1", number=1, add={"total": Decimal("0.5")})
    assert at.db.order.update(id="1", number=1, set={"tags": ["x"]}).total == Decimal("5.5")
    at.db.order.delete(id="1", number=1)
    assert at.wire.calls == ["update_item"] * 3 + ["delete_item"]


def test_put_keeps_undeclared_attributes_and_drops_absent_ones_with_their_keys(at, shop):
    at.db.order.put(order(shop, flagged=date(2025, 1, 2)))
    key = at.keys.key("Order", {"id": "1", "number": 1})
    at.table.update_item(Key=key, UpdateExpression="SET newer = :v", ExpressionAttributeValues={":v": 1})
    at.db.order.put(order(shop))
    assert at.table.get_item(Key=key)["Item"] == at.keys.item("Order", vars(order(shop)) | {"newer": 1})


def test_update_never_creates_and_checks_what_is_expected(at, shop):
    with pytest.raises(shop.NotFoundError):
        at.db.order.update(id="1", number=1, set={"total": 1})
    at.db.order.create(order(shop))
    for write in (at.db.order.update, at.db.order.delete):
        with pytest.raises(shop.ConditionError, match=r"^Order.status is not what was expected$"):
            write(id="1", number=1, expect={"status": "paid"})
    at.db.order.delete(id="1", number=1, expect={"status": "pending", "flagged": None})
    at.db.order.delete(id="1", number=1)
    assert at.table.scan()["Items"] == []


def test_a_race_leaves_no_stale_key_and_loses_no_count(at, shop):
    at.db.user.create(user(shop))
    at.wire.before = lambda: at.other.user.update(id="1", set={"team": "b"}, add={"logins": 2})
    assert at.db.user.update(id="1", add={"logins": 1}).logins == 3
    assert [one.logins for one in at.db.user.query.busiest(team="b")] == [3]
    assert faults(at) == []


def test_a_version_fails_a_stale_put_also_after_a_delete_and_a_new_create(at, shop):
    first = at.db.user.create(user(shop))
    second = at.db.user.put(dataclasses.replace(first, name="Ann"))
    assert second.rev == first.rev + 1
    for stale in (first, user(shop)):
        with pytest.raises(shop.VersionError):
            at.db.user.put(stale)
    with pytest.raises(shop.VersionError):
        at.db.user.update(id="1", set={"name": "Bo"}, expect={"rev": first.rev})
    at.db.user.delete(id="1")
    with pytest.raises(shop.VersionError):
        at.db.user.put(second)
    at.db.user.create(user(shop))
    with pytest.raises(shop.VersionError):
        at.db.user.put(first)


def test_an_item_from_before_its_version_and_default_reads_as_having_them(at, shop):
    at.db.user.create(user(shop))
    at.table.update_item(
        Key={"pk": "USER#1", "sk": "USER"}, UpdateExpression="REMOVE rev, #v", ExpressionAttributeNames={"#v": "views"}
    )
    found = at.db.user.get(id="1")
    assert (found.rev, found.views) == (0, 0)
    assert at.db.user.update(id="1", add={"views": 1}, expect={"rev": 0, "views": 0}).views == 1
    with pytest.raises(shop.VersionError):
        at.db.user.put(found)


def test_claims_follow_their_values_across_entities(at, shop):
    ann = at.db.user.create(user(shop, handle="ann"))
    with pytest.raises(shop.UniqueError) as caught:
        at.db.org.create(shop.Org(id="o", handle="ann"))
    assert str(caught.value) == "Org.handle must be unique, and another item has that value"
    ann = at.db.user.put(dataclasses.replace(ann, email="SECRET1@example.com", handle="anna"))
    at.db.org.create(shop.Org(id="o", handle="ann"))
    changed = at.db.user.update(id="1", remove=["handle"], add={"views": 2})
    assert changed == at.db.user.get(id="1") == dataclasses.replace(ann, handle=None, views=2, rev=ann.rev + 1)
    assert claims(at) == {"UNIQUE#email#secret1@example.com": "USER#1", "UNIQUE#handle#ann": "ORG#o"}


def test_a_stale_rename_does_not_delete_the_claim_of_whoever_took_the_old_value(at, shop):
    at.db.org.create(shop.Org(id="1", handle="a"))

    def overtake():
        at.other.org.update(id="1", set={"handle": "b"})
        at.other.org.create(shop.Org(id="2", handle="a"))

    at.wire.before = overtake
    at.db.org.update(id="1", set={"handle": "c"})
    assert claims(at) == {"UNIQUE#handle#a": "ORG#2", "UNIQUE#handle#c": "ORG#1"}


@pytest.mark.parametrize("left", [None, {"id": "1", "handle": "z"}], ids=["gone", "other value"])
def test_a_lapsed_claim_is_taken_over_unless_its_owner_gets_the_value_back(at, shop, left):
    key = {"pk": "ORG#1", "sk": "ORG"}

    def lapse():
        at.other.org.put(shop.Org(id="1", handle="a"))
        at.table.put_item(Item=key | left) if left else at.table.delete_item(Key=key)

    lapse()
    at.wire.before = lambda: setattr(at.wire, "before", lambda: at.other.org.put(shop.Org(id="1", handle="a")))
    with pytest.raises(shop.UniqueError):
        at.db.org.create(shop.Org(id="2", handle="a"))
    lapse()
    at.db.org.create(shop.Org(id="2", handle="a"))
    assert claims(at) == {"UNIQUE#handle#a": "ORG#2"}


def test_a_duplicate_from_before_the_claims_can_go_without_the_others_claim(at, shop):
    at.db.org.create(shop.Org(id="1", handle="a"))
    at.table.put_item(Item={"pk": "ORG#2", "sk": "ORG", "id": "2", "handle": "a"})
    at.db.org.delete(id="2")
    assert claims(at) == {"UNIQUE#handle#a": "ORG#1"}


def test_a_value_that_lives_only_in_the_table_key_can_be_unique(connect):
    attributes = {"team": "id", "handle": {"type": "id", "field": None}}
    entity = {
        "attributes": attributes,
        "key": {"partition": "T#{team}", "sort": "H#{handle}"},
        "unique": {"h": "handle"},
    }
    module = module_of(source_of({"entities": {"T": entity}}))
    at = connect(module)
    at.db.t.put(module.T(team="1", handle="a"))
    with pytest.raises(module.UniqueError):
        at.db.t.create(module.T(team="2", handle="a"))
    at.db.t.delete(team="1", handle="a")
    assert at.table.scan()["Items"] == []


def test_an_expired_item_is_gone_for_every_call(at, shop):
    at.db.session.create(session(shop, "old", -1, device="phone"))
    assert at.db.session.get(token="old") is None
    assert at.db.session.get_many([{"token": "old"}]) == []
    with pytest.raises(shop.NotFoundError):
        at.db.session.update(token="old", set={"user": "2"})
    at.db.session.create(session(shop, "new", 1, device="phone"))
    with pytest.raises(shop.UniqueError, match=r"Session.user with device"):
        at.db.session.put(session(shop, "old", 1, device="phone"))
    assert [row.token for row in at.db.session.query.of_user(user="1")] == ["new"]
    at.db.session.create(session(shop, "old", 1))
    assert claims(at) == {"UNIQUE#device#1#phone": "SESSION#new"}


def test_a_write_that_the_sdk_sends_twice_counts_once(at, shop):
    at.wire.resend = True
    ann = at.db.user.create(user(shop))
    at.db.org.create(shop.Org(id="o", handle="o"))
    at.db.order.create(order(shop))
    at.db.user.put(ann)
    assert at.db.user.update(id="1", add={"views": 1}).views == 1
    assert at.db.user.update(id="1", add={"logins": 1}, set={"email": "b@b"}).logins == 1
    at.db.order.update(id="1", number=1, set={"status": "paid"}, expect={"status": "pending"})
    with at.db.transaction() as tx:
        tx.order.create(order(shop, 2))
        tx.user.update(id="1", add={"views": 1})
    at.db.order.delete(id="1", number=1, expect={"status": "paid"})
    found = at.db.user.get(id="1")
    assert (found.views, found.logins, found.rev) == (2, 1, ann.rev + 4)


def test_a_transaction_is_all_or_nothing_and_names_what_failed(at, shop):
    at.db.user.create(user(shop))
    with pytest.raises(shop.UniqueError, match=r"^operation 2 of 2, User.create, failed: User.email") as caught:  # noqa: SIM117
        with at.db.transaction() as tx:
            tx.order.create(order(shop))
            tx.user.create(user(shop, "2", email="secret1@example.com"))
    assert caught.value.operation == 1 and "secret" not in repr(caught.value)
    with pytest.raises(shop.NotFoundError, match=r"operation 1 of 2, Org.check"), at.db.transaction() as tx:
        tx.org.check(id="o")
        tx.order.create(order(shop))
    with pytest.raises(KeyError), at.db.transaction() as tx:
        tx.order.create(order(shop))
        raise KeyError
    with pytest.raises(RuntimeError, match="only inside"):
        tx.order.create(order(shop))
    with pytest.raises(ValueError, match="operations 1 and 2 are on the same Order"), at.db.transaction() as tx:
        tx.order.create(order(shop))
        tx.order.delete(id="1", number=1)
    assert at.db.order.get(id="1", number=1) is None


def test_a_transaction_swaps_unique_values_but_cannot_give_one_twice(at, shop):
    for id, handle in ("1a", "2b"):
        at.db.org.create(shop.Org(id=id, handle=handle))
    with at.db.transaction() as tx:
        tx.org.update(id="1", set={"handle": "b"})
        tx.org.update(id="2", set={"handle": "a"})
    with pytest.raises(shop.UniqueError), at.db.transaction() as tx:
        tx.org.update(id="1", set={"handle": "c"})
        tx.org.update(id="2", set={"handle": "c"})
    assert claims(at) == {"UNIQUE#handle#a": "ORG#2", "UNIQUE#handle#b": "ORG#1"}


def test_a_transaction_takes_over_a_claim_from_an_item_that_it_also_writes(at, shop):
    at.db.org.create(shop.Org(id="1", handle="a"))
    at.table.put_item(Item={"pk": "ORG#1", "sk": "ORG", "id": "1", "handle": "z"})
    with at.db.transaction() as tx:
        tx.org.check(id="1")
        tx.org.create(shop.Org(id="2", handle="a"))
    assert claims(at) == {"UNIQUE#handle#a": "ORG#2"}


def test_a_conflict_with_a_transaction_is_retried_and_other_errors_are_not(at, shop):
    def fail(code):
        raise ClientError({"Error": {"Code": code}}, "PutItem")

    at.wire.before = lambda: fail("TransactionConflictException")
    at.db.order.create(order(shop))
    at.wire.before = lambda: fail("AccessDeniedException")
    with pytest.raises(ClientError):
        at.db.order.delete(id="1", number=1)
    assert at.wire.calls == ["put_item", "put_item", "delete_item"]


def test_another_entitys_item_at_the_same_key_is_left_alone(connect):
    def entity(kind):
        attributes = {"id": "id", "kind": {"const": kind}, "n": "optional integer"}
        return {"attributes": attributes, "key": {"partition": "T#{id}", "sort": "T"}}

    waiver = {"rule": "key-collision", "at": ["A", "B"], "reason": "The ids are drawn from one counter."}
    module = module_of(source_of({"entities": {"A": entity("a"), "B": entity("b")}, "waivers": [waiver]}))
    at = connect(module)
    stored = at.db.b.create(module.B(id="1"))
    assert at.db.a.get(id="1") is None
    at.db.a.delete(id="1")
    with pytest.raises(module.NotFoundError):
        at.db.a.update(id="1", add={"n": 1})
    with pytest.raises(module.AlreadyExistsError):
        at.db.a.put(module.A(id="1"))
    assert at.db.b.get(id="1") == stored


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda db, m: db.user.create(user(m, email="secret")), "User.email is not an email"),
        (lambda db, m: db.user.update(id="1", set={"emial": "secret"}), "did you mean 'email'"),
        (lambda db, m: db.user.update(id="1", remove=["team"]), "User.team is required"),
        (lambda db, m: db.user.update(id="1", add={"name": 1}), "User.name is not a stored number"),
        (lambda db, m: db.user.update(id="1", add={"views": 0.5}), "User.views must be a whole number"),
        (lambda db, m: db.user.update(id="1", set={"rev": 5}), "User.rev is the version"),
        (lambda db, m: db.user.get(id="secret#"), "User.id holds the delimiter"),
        (lambda db, m: db.user.get_many([{"di": "secret"}]), "User's key has no attribute 'di'"),
        (lambda db, m: db.order.put(m.OrderQueueRow(id="1", number=1, total=1, flagged=None)), "takes a whole Order"),
    ],
    ids=["value", "name", "required", "add to text", "fraction", "version", "key", "key name", "row"],
)
def test_a_mistake_is_named_before_anything_is_sent(shop, call, message):
    with pytest.raises((ValueError, TypeError), match=message) as caught:
        call(shop.Client("absent"), shop)
    assert "secret" not in str(caught.value)


def test_a_delete_with_an_empty_expect_needs_its_item(at, shop):
    at.db.org.create(shop.Org(id="1", handle="a"))
    at.db.org.delete(id="1", expect={})
    with pytest.raises(shop.NotFoundError):
        at.db.org.delete(id="1", expect={})


def test_the_types_of_arguments_can_be_imported_and_called(at, shop):
    at.db.org.create(shop.Org(id="1", handle="a"))
    at.db.org.update(id="1", set=shop.OrgSet(handle="b"))
    assert at.db.org.get_many([shop.OrgKey(id="1")]) == [shop.Org(id="1", handle="b")]
    with pytest.raises(TypeError, match="a key of Org is a dict of id"):
        at.db.org.get_many(["1"])


def test_the_key_builder_refuses_to_go_around_a_claim_and_raises_the_version(at, shop):
    with pytest.raises(ValueError, match=r"Org.handle is unique"):
        at.keys.item("Org", {"id": "1", "handle": "a"})
    with pytest.raises(ValueError, match=r"User.handle is unique"):
        at.keys.update("User", {"id": "1"}, remove=["handle"])
    ann = at.db.user.create(user(shop))
    item = at.table.get_item(Key={"pk": "USER#1", "sk": "USER"})["Item"]
    counted = at.keys.update("User", item, add={"logins": 2, "views": 3}, expect={"name": None})
    at.table.update_item(**counted)
    assert at.db.user.get(id="1") == dataclasses.replace(ann, logins=2, views=3, rev=ann.rev + 1)
    for refused in (counted, at.keys.update("User", {"id": "1"}, set={"name": "Bo"}, expect={"views": 0})):
        with pytest.raises(ClientError, match="ConditionalCheckFailed"):
            at.table.update_item(**refused)
    assert faults(at) == []


def test_the_asynchronous_client_does_the_same(at, shop, low_level):
    async def use(db):
        ann = await db.user.create(user(shop))
        async with db.transaction() as tx:
            tx.order.put(order(shop))
            tx.user.update(id="1", add={"logins": 1})
        with pytest.raises(shop.VersionError):
            await db.user.put(ann)
        query = db.collections.account(id="1")
        assert [type(one) async for one in query] == [shop.Order, shop.User]
        assert (await query.count(), (await query.page(1)).items) == (2, [await query.first()])
        await db.user.delete(id="1")
        assert (await db.user.get(id="1"), await db.user.get_many([{"id": "1"}])) == (None, [])

    asyncio.run(use(shop.AsyncClient(at.table.name, client=Awaited(low_level))))


def test_a_client_says_what_it_needs(at, shop, low_level, monkeypatch):
    monkeypatch.delenv("SINGLETABLE_TABLE", raising=False)
    with pytest.raises(ValueError, match="SINGLETABLE_TABLE"):
        shop.Client()
    for wrong in (at.table, at.table.meta.client):
        with pytest.raises(TypeError, match="low-level"):
            shop.Client("t", client=wrong)
    with pytest.raises(TypeError, match="aiobotocore"):
        shop.AsyncClient("t", client=low_level)
    with pytest.raises(TypeError, match="an open client"):
        shop.AsyncClient("t", client=type("ClientCreatorContext", (), {})())
    monkeypatch.setenv("SINGLETABLE_TABLE", at.table.name)
    assert shop.Client().user.get(id="1") is None


def wide(connect, count, **more):
    attributes = {"id": "id", "rev": "integer"} | {f"a{n}": "optional integer" for n in range(count)}
    entity = {"attributes": attributes, "key": {"partition": "W#{id}", "sort": "W"}, **more}
    module = module_of(source_of({"entities": {"W": entity}}))
    return connect(module), module, module.W(id="1", rev=0, **{f"a{n}": n for n in range(count)})


@pytest.mark.parametrize(
    ("count", "more"), [(118, {}), (400, {}), (400, {"version": "rev"})], ids=["update", "whole", "versioned"]
)
def test_put_takes_hundreds_of_attributes_and_keeps_undeclared_ones(connect, count, more):
    at, _, item = wide(connect, count, **more)
    stored, key = at.db.w.put(item), {"pk": "W#1", "sk": "W"}
    at.table.update_item(Key=key, UpdateExpression="SET newer = :v", ExpressionAttributeValues={":v": 1})
    at.wire.resend = True
    assert at.db.w.put(dataclasses.replace(stored, a0=None, a1=5)) == at.db.w.get(id="1") != stored
    assert at.table.get_item(Key=key)["Item"]["newer"] == 1


def test_put_of_a_wide_item_keeps_what_newer_code_writes_meanwhile(connect):
    at, _, item = wide(connect, 200)
    at.db.w.put(item)
    newer = wide(connect, 201)[1].Client(at.table.name, client=at.wire._client)
    at.wire.before = lambda: newer.w.update(id="1", set={"a200": 7, "a1": 7})
    at.db.w.put(item)
    assert (newer.w.get(id="1").a200, newer.w.get(id="1").a1) == (7, 1)


def test_put_of_an_item_that_is_only_its_key_stores_only_that(connect):
    attributes = {"id": {"type": "id", "field": None}, "note": "optional string"}
    module = module_of(
        source_of({"entities": {"T": {"attributes": attributes, "key": {"partition": "T#{id}", "sort": "T"}}}})
    )
    at = connect(module)
    for note in (None, None, "x", None):
        at.db.t.put(module.T(id="1", note=note))
        assert at.table.scan()["Items"] == [{"pk": "T#1", "sk": "T"} | ({"note": note} if note else {})]
