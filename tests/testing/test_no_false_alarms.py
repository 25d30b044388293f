import base64
import json
import random
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

import boto3
import pytest
import yaml

from singletable import SchemaError
from singletable.client.wire import wire_item, wire_request
from singletable.keys import Keys
from singletable.project import Project
from singletable.testing import create_table, watch
from singletable.testing.requests import CallChecker
from tests.client.modules import SHOP, module_of, source_of
from tests.importers.support import node
from tests.importers.test_corpus import AGREEING, imported
from tests.migration.rollout import locks_of
from tests.migration.test_random_edits import random_change as random_migration
from tests.support import oracle
from tests.support.items import random_change, random_item
from tests.support.planning import plan_of
from tests.support.schemas import random_schema, respelt


def findings_of(checker, operation, request):
    body = json.dumps(request, default=lambda data: base64.b64encode(data).decode())
    return [f"{finding}\n{body[:1500]}" for finding in checker.findings(operation, body)]


def requests_from_keys(rng, schema, keys):
    delimiter = keys.layout.settings.delimiter
    for name, entity in [*schema["entities"].items()] * 6:
        values = random_item(rng, entity, None, delimiter)
        try:
            item = keys.item(name, values)
        except ValueError:  # A migration's early steps may not take it yet.
            continue
        for field in item.keys() - {*values, *keys.layout.table.field_names}:
            if repair := keys.repair({other: value for other, value in item.items() if other != field}):
                yield "UpdateItem", wire_request(repair)
        yield "PutItem", {"Item": wire_item(item)}
        yield "GetItem", wire_request({"Key": keys.key(name, values)})
        sets, removes = random_change(rng, entity, oracle.names_in(entity["key"]), delimiter)
        with suppress(ValueError):
            yield "UpdateItem", wire_request(keys.update(name, item, set=sets, remove=removes))
        for path in keys.layout.access_paths.values():
            pattern = path.pattern
            if pattern.entity != name or not values.keys() >= set(pattern.by):
                continue
            other = random_item(rng, entity, None, delimiter)
            low, high = (one.get(pattern.order[0]) if pattern.order else None for one in (values, other))
            ranges = [{}, {"start": low}, {"end": low}, {"start": low, "end": high}, {"prefix": str(low)[:2]}]
            given = {one: values[one] for one in (*pattern.by, *pattern.filter) if one in values}
            for asked, bounds in ((a, b) for a in (pattern.name, *pattern.collections) for b in ranges):
                with suppress(ValueError):
                    yield from (("Query", wire_request(one)) for one in keys.query(asked, given, **bounds).requests)


def check_keys(rng, schema, layout):
    checker = CallChecker(layout, None)
    for operation, request in requests_from_keys(rng, schema, Keys(layout)):
        assert findings_of(checker, operation, request) == []
    assert checker.count


@pytest.mark.parametrize("seed", range(12))
def test_requests_from_keys(seed):
    rng = random.Random(seed)
    schema = random_schema(rng)
    for spelt in (schema, respelt(rng, schema, rng.choice("#|-/"))):
        with suppress(SchemaError):
            if not (planned := plan_of(spelt)).errors:
                check_keys(rng, spelt, planned.layout)


@pytest.mark.parametrize("seed", range(1, 5))
def test_requests_at_each_step_of_a_migration(seed):
    rng = random.Random(seed)
    _, schema, _, planned = random_migration(rng)
    while planned.errors or not planned.lock.migration:
        _, schema, _, planned = random_migration(rng)
    for lock in locks_of(planned.lock):
        check_keys(rng, schema, lock.layout)


@pytest.mark.parametrize("app", AGREEING)
def test_electrodbs_parameters(corpus, tmp_path, app):
    models, samples = (json.loads((corpus / f"electrodb/{app}{end}.json").read_text()) for end in ("", ".keys"))
    cases = [{"model": model, "item": each["samples"][0]["item"]} for model, each in zip(models, samples, strict=True)]
    checker = CallChecker(Project.open(imported(corpus, tmp_path, app)[0], False).check().layout, None)
    requests = node(Path(__file__).with_name("electrodb_params.cjs"), cases)
    assert {operation for operation, _ in requests} >= {"PutItem", "UpdateItem", "Query"}
    assert [text for operation, request in requests for text in findings_of(checker, operation, request)] == []


def test_the_typed_client_and_the_record(dynamodb):
    planned, shop = plan_of(yaml.safe_load(SHOP)), module_of(source_of(SHOP))
    table, db = create_table(planned, dynamodb, "shop"), shop.Client("shop", client=boto3.client("dynamodb"))
    with watch(planned) as watched:
        table.put_item(Item=planned.layout.record_key)
        db.user.put(db.user.create(shop.User(id="1", team="a", email="Ann@example.com")))
        db.user.update(id="1", set={"email": "bo@example.com", "handle": "bo"}, add={"logins": 1, "views": 1})
        db.order.create(shop.Order(id="1", number=1, store="a", status="pending", at=datetime.now(UTC), total=5))
        db.order.update(id="1", number=1, set={"status": "paid"})
        list(db.order.query.recent(store="a", after=datetime(2025, 1, 1, tzinfo=UTC)))
        list(db.order.query.queue())
        list(db.collections.account(id="1"))
        db.user.delete(id="1")
    assert {"Order.recent", "Order.queue", "User.busiest"}.intersection(watched.unsent) == {"User.busiest"}


SPELLINGS = """
entities:
  Parcel:
    attributes:
      {id: id, at: {type: timestamp, format: isoformat}, rank: {type: integer, width: 3}, to: map, to.town: string,
       street: optional id, label: string, seen: {type: timestamp, format: epoch}}
    key: {partition: "P#{id}", sort: P}
    patterns:
      of_month: {key: {partition: "MONTH#{at:%Y-%m}", sort: "{at}"}, order: [at]}
      of_town: {key: {partition: "TOWN#{to.town:quoted}", sort: "{rank:reversed}"}}
      of_street: {by: [id, street], key: {partition: "S#{id}", sort: "{street?}#{at:epoch}"}}
      of_label: {by: [label], order: [seen]}
"""


def test_modifiers_members_and_empty_text():
    keys, at = Keys(plan_of(yaml.safe_load(SPELLINGS)).layout), datetime(2025, 1, 10, tzinfo=UTC)
    values = {"id": "1", "at": at, "rank": 7, "to": {"town": "Ås"}, "street": "a", "label": "", "seen": at}
    item, checker = keys.item("Parcel", values), CallChecker(keys.layout, None)
    changes = [{"at": at.replace(month=2)}, {"rank": 8}, {"to": {"town": "a b"}}, {"to.town": "c"}, {"street": None}]
    updates = [keys.update("Parcel", item, set=change) for change in (*changes, {"seen": at.replace(day=2)})]
    queries = [
        keys.query("Parcel.of_month", {"at": at}, start=at),
        keys.query("Parcel.of_town", {"to.town": "Ås"}, start=3),
        keys.query("Parcel.of_street", {"id": "1", "street": None}),
        keys.query("Parcel.of_label", {"label": ""}, end=at),
    ]
    requests = [("UpdateItem", one) for one in updates] + [("Query", query.requests[0]) for query in queries]
    assert [text for operation, one in requests for text in findings_of(checker, operation, wire_request(one))] == []
    assert checker.queries.unsent == []
