"""Each write here is applied, then others overtake it, and then the SDK sends it again."""

import dataclasses
import time

import boto3
import pytest

from singletable.client.receipts import KEPT, MOST
from singletable.model.bookkeeping import RECEIPTS
from tests.client.modules import Intercepted
from tests.client.test_writes import faults, order, user
from tests.support.tables import create_table, dynalite

KEY = {"pk": "USER#1", "sk": "USER"}


@pytest.fixture
def ann(at, shop):
    stored = at.other.user.create(user(shop))
    at.wire.resend = True
    return stored


def view(db, times=1, counter="views"):
    return [getattr(db.user.update(id="1", add={counter: 1}), counter) for _ in range(times)]


@pytest.mark.parametrize("counter", ["views", "logins"], ids=["free", "in a key"])
@pytest.mark.parametrize(("earlier", "later"), [(0, 1), (MOST - 2, KEPT)], ids=["once", "across a trim"])
def test_an_add_counts_once_and_returns_its_own_value(at, ann, counter, earlier, later):
    values = view(at.other, earlier, counter)
    at.wire.after = lambda: values.extend(view(at.other, later, counter))
    own = view(at.db, 1, counter)
    assert own == [earlier + 1]
    assert sorted(values + own) == list(range(1, earlier + later + 2))
    assert getattr(at.db.user.get(id="1"), counter) == earlier + later + 1


def test_the_result_of_an_overtaken_update_cannot_be_put_over_the_later_one(at, shop, ann):
    at.wire.after = lambda: at.other.user.update(id="1", add={"views": 5}, set={"name": "Bo"})
    result = at.db.user.update(id="1", add={"views": 2}, set={"name": "Ann"})
    assert (result.views, result.name) == (2, "Ann")
    with pytest.raises(shop.VersionError):
        at.other.user.put(result)


def test_a_put_and_an_expectation_know_that_they_were_applied(at, ann):
    at.wire.after = lambda: at.other.user.put(at.other.user.get(id="1"))
    assert at.db.user.put(ann).rev == ann.rev + 1
    at.wire.after = lambda: at.other.user.update(id="1", set={"name": "Bo"}, expect={"name": "Ann"})
    assert at.db.user.update(id="1", set={"name": "Ann"}, expect={"name": None}).name == "Ann"
    assert at.db.user.get(id="1") == dataclasses.replace(ann, name="Bo", rev=ann.rev + 4)


def test_a_write_whose_receipt_is_forgotten_says_so_and_does_not_count_again(at, shop, ann):
    at.wire.after = lambda: view(at.other, MOST + 1)
    with pytest.raises(shop.UnknownOutcomeError, match="may or may not have been applied") as caught:
        view(at.db)
    assert (caught.value.was_applied, at.db.user.get(id="1").views) == (None, MOST + 2)


def test_a_value_that_a_write_without_a_receipt_hides_is_not_guessed(at, shop, ann):
    def by_hand():
        at.table.update_item(**at.keys.update("User", {"id": "1"}, add={"views": 10}))

    at.wire.after = by_hand
    assert view(at.db) == [1]
    assert view(at.other) == [12]
    at.wire.after = lambda: (by_hand(), view(at.other))
    with pytest.raises(shop.UnknownOutcomeError) as caught:
        view(at.db)
    assert (caught.value.was_applied, caught.value.attributes) == (True, ("views",))
    assert at.db.user.get(id="1").views == 24


def test_a_clock_that_is_behind_costs_only_a_request(at, shop, monkeypatch):
    at.other.user.create(user(shop))
    view(at.other, MOST + 1)
    monkeypatch.setattr(time, "time", lambda now=time.time: now() - 300)
    assert (view(at.db), at.wire.calls) == ([MOST + 2], ["update_item"] * 2)


def test_receipts_are_few_and_old_ones_go_sooner(at, shop, monkeypatch):
    at.other.user.create(user(shop))
    view(at.db, MOST + 1)
    assert (len(at.wire.calls), len(at.table.get_item(Key=KEY)["Item"][RECEIPTS])) == (MOST + 2, KEPT + 2)
    monkeypatch.setattr(time, "time", lambda now=time.time: now() + 3600)
    view(at.other)
    assert len(at.table.get_item(Key=KEY)["Item"][RECEIPTS]) == 2


def test_receipts_are_left_only_where_needed_and_are_no_values(at, shop, ann):
    at.db.order.put(order(shop))
    at.db.order.update(id="1", number=1, set={"total": 1})
    assert not [field for item in at.table.scan()["Items"] for field in item if field == RECEIPTS]
    before = at.keys.values(at.table.get_item(Key=KEY)["Item"])
    view(at.db)
    assert at.keys.values(at.table.get_item(Key=KEY)["Item"]).keys() == before.keys()
    assert faults(at) == []


def test_receipts_work_on_a_second_emulator(shop):
    with dynalite() as dynamodb:
        table = create_table(dynamodb, shop._SCHEMA.entities.layout)
        wire = Intercepted(boto3.client("dynamodb", endpoint_url=dynamodb.meta.client.meta.endpoint_url))
        db, wire.resend = shop.Client(table.name, client=wire), True
        db.order.put(order(shop, total=0))
        totals = [db.order.update(id="1", number=1, add={"total": 1}).total for _ in range(MOST + 2)]
    assert totals == list(range(1, MOST + 3))
