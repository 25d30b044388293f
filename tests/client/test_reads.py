import base64
from datetime import date, timedelta
from decimal import Decimal

import pytest

from singletable.client import begins_with, between, ge, gt, le, lt, ne, one_of
from tests.client.modules import module_of, source_of
from tests.client.test_writes import NOON, order, user


def fill(at, shop, count):
    for n in range(count):
        status, flagged = "paid" if n % 2 else "pending", date(2025, 1, 1) + timedelta(days=n)
        values = vars(
            order(shop, n, at=NOON + timedelta(hours=6 * n), total=Decimal(n), status=status, flagged=flagged)
        )
        at.table.put_item(Item=at.keys.item("Order", values))


def numbers(rows):
    return [row.number for row in rows]


def test_bounds_and_comparisons(at, shop):
    fill(at, shop, 8)
    recent, of_user = at.db.order.query.recent, at.db.order.query.of_user
    assert numbers(of_user(id="1", after=2, before=5)) == [3, 4]
    assert numbers(of_user(id="1", start=2, before=5, descending=True, consistent=True)) == [4, 3, 2]
    assert numbers(recent(store="oslo", after=NOON, end=NOON + timedelta(hours=12))) == [1, 2]
    assert numbers(recent(store="oslo", after=date(2025, 1, 10), before=date(2025, 1, 12))) == [2, 3, 4, 5]
    assert numbers(recent(store="oslo", status="paid", total=gt(3))) == [5, 7]
    cases = [(ge(6), [6, 7]), (lt(1.5), [0, 1]), (le(1), [0, 1]), (between(2, 3), [2, 3]), (between(3, 2), [])]
    for comparison, expected in [*cases, (one_of(1, 4), [1, 4])]:
        assert numbers(recent(store="oslo", total=comparison)) == expected
    for comparison in (ne("paid"), begins_with("pe")):
        assert numbers(recent(store="oslo", status=comparison)) == [0, 2, 4, 6]
    with pytest.raises(ValueError, match="is given None for status"):
        recent(store="oslo", status=None)
    with pytest.raises(ValueError, match="either start or after"):
        recent(store="oslo", start=NOON, after=NOON)


def test_pages_merge_shards_and_give_rows_of_their_own_class(at, shop):
    fill(at, shop, 14)
    query, pages, cursor = at.db.order.query.queue(), [], None
    while not pages or cursor:
        rows, cursor = query.page(3, cursor)
        pages.append(numbers(rows))
    assert pages == [[0, 2, 4], [6, 8, 10], [12]]
    assert query.first() == shop.OrderQueueRow(id="1", number=0, flagged=date(2025, 1, 1), total=Decimal(0))
    assert query.count() == 7
    assert numbers(at.db.order.query.queue(descending=True, max_items=2)) == [12, 10]


def test_a_cursor_works_only_with_its_own_query(at, shop):
    fill(at, shop, 4)
    recent = at.db.order.query.recent
    query = recent(store="oslo", total=gt(0), max_items=2)
    assert numbers(query) == [1, 2]
    rest = recent(store="oslo", total=gt(0), cursor=query.cursor)
    assert (numbers(rest), rest.cursor) == ([3], None)
    with pytest.raises(ValueError, match="not one that this query gave"):
        recent(store="oslo", total=gt(1)).page(2, query.cursor)


def test_a_patterns_max_items_bounds_what_is_read(at, shop):
    fill(at, shop, 20)
    query = at.db.order.query.recent(store="oslo", total=gt(21))
    assert (query.count(), query.first()) == (0, None)
    fill(at, shop, 23)
    assert query.page(5).items == list(query) == []
    assert numbers(query.page(5, query.cursor).items) == [22]
    for ask in (query.count, query.first):
        with pytest.raises(shop.MaxItemsError):
            ask()


def test_get_many_splits_batches_and_retries_what_was_not_processed(at, shop, low_level):
    fill(at, shop, 3)

    sizes = []

    class Throttled:
        def batch_get_item(self, RequestItems):
            ((table, request),) = RequestItems.items()
            keys = request["Keys"]
            sizes.append(len(keys))
            response = low_level.batch_get_item(RequestItems={table: request | {"Keys": keys[:60]}})
            return response | {"UnprocessedKeys": {table: {"Keys": keys[60:]}} if keys[60:] else {}}

    keys = [{"id": "1", "number": n} for n in (*range(100, -1, -1), 2)]
    assert numbers(shop.Client(at.table.name, client=Throttled()).order.get_many(keys)) == [2, 1, 0]
    assert sizes == [100, 40, 1]


def test_a_broken_item_is_named_without_its_value(at, shop):
    at.table.put_item(Item=at.keys.item("Order", vars(order(shop))) | {"at": "secret"})
    with pytest.raises(shop.DecodeError, match=r"^Order.at is declared as timestamp") as caught:
        at.db.order.get(id="1", number=1)
    assert "secret" not in str(caught.value) and caught.value.__context__ is None


def test_a_stream_record_gives_the_old_and_new_entity(at, shop, low_level):
    ann = at.db.user.create(user(shop))
    items = {item["sk"]["S"][:4]: item for item in low_level.scan(TableName=at.table.name)["Items"]}
    old, renamed = items["USER"], items["USER"] | {"name": {"S": "Ann"}}

    def decode(**images):
        return at.db.decode({"dynamodb": images})

    assert (decode(NewImage=old), decode(OldImage=old)) == ((None, ann), (ann, None))
    assert decode(OldImage=old, NewImage=renamed).new.name == "Ann"
    assert decode(OldImage=old, NewImage=old | {"gsi9pk": {"S": "backfilled"}}) is None
    assert decode(NewImage=items["UNIQ"]) is decode(NewImage=at.keys.layout.typed_record_key) is None
    with pytest.raises(ValueError, match="NEW_AND_OLD_IMAGES"):
        decode(Keys={"pk": old["pk"], "sk": old["sk"]})
    for image in ("NewImage", "OldImage"):
        with pytest.raises(ValueError, match="NEW_AND_OLD_IMAGES"):
            at.db.decode({"eventName": "MODIFY", "dynamodb": {image: old}})


def test_lambdas_binaries_are_base_64():
    entity = {"attributes": {"id": "id", "data": "binary"}, "key": {"partition": "T#{id}", "sort": "T"}}
    module = module_of(source_of({"entities": {"T": entity}}))
    image = {"pk": {"S": "T#1"}, "sk": {"S": "T"}, "id": {"S": "1"}, "data": {"B": base64.b64encode(b"\xff").decode()}}
    assert module.Client("t").decode({"dynamodb": {"NewImage": image}}).new.data == b"\xff"


def test_an_exclusive_day_is_not_read_so_it_uses_none_of_max_items(at, shop):
    for number in range(25):
        at.db.order.create(order(shop, number, at=NOON + timedelta(days=number == 24)))
    assert at.db.order.query.recent(store="oslo", after=NOON.date()).first().number == 24
    assert at.db.order.query.recent(store="oslo", before=NOON.date()).count() == 0
    assert [one.number for one in at.db.order.query.of_user(id="1", after=-1, before=2)] == [0, 1]
    assert (
        at.db.order.query.of_user(id="1", before=0).count()
        == at.db.order.query.of_user(id="1", after=9999).count()
        == 0
    )
    with pytest.raises(TypeError, match=r"Order.recent takes no argument 'strat'"):
        at.db.order.query.recent(store="oslo", strat=NOON)
