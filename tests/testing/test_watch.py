import inspect
import runpy
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import UTC, datetime

import boto3
import pytest
from boto3.dynamodb.conditions import Attr, Key
from botocore.exceptions import ClientError
from pynamodb.attributes import UnicodeAttribute
from pynamodb.models import Model

from singletable import SchemaError, plan
from singletable.testing import create_table, watch
from tests.client.modules import module_of, source_of

KEY = {"pk": "C#1", "sk": "ORDER#7"}
ORDER = KEY | {"customer": "1", "id": "7", "store": "a", "day": "2025-01-10", "status": "paid"}
ORDER |= {"gpk": "S#a", "gsk": "DAY#2025-01-10"}
STRAY = {"pk": "X#1", "sk": "X"}
TYPED_STRAY = {field: {"S": value} for field, value in STRAY.items()}
CUSTOMER, STORE = Key("pk").eq("C#1"), Key("gpk").eq("S#a")
WRITE, QUERY, LEAK, GAP = "unplanned-write", "unplanned-query", "query-leak", "projection-gap"


def findings(schema, send, **options):
    try:
        with watch(schema, **options), suppress(ClientError):
            send()
    except SchemaError as error:
        return error.findings
    return ()


def rules(schema, send, **options):
    return [finding.rule for finding in findings(schema, send, **options)]


def update(expression, **values):
    arguments = {"Key": KEY, "UpdateExpression": expression}
    if values:
        arguments["ExpressionAttributeValues"] = {f":{name}": value for name, value in values.items()}
    if "#" in expression:
        arguments["ExpressionAttributeNames"] = {word: word[1:] for word in expression.split() if word[0] == "#"}
    return "update_item", arguments


def query(condition, **more):
    return "query", {"KeyConditionExpression": condition, **more}


REQUESTS = {
    "a put": (None, ("put_item", {"Item": ORDER})),
    "a put of no entity": (WRITE, ("put_item", {"Item": STRAY})),
    "a misspelt index key": (WRITE, ("put_item", {"Item": ORDER | {"gpk": "STORE#a"}})),
    "a missing sparse key": (WRITE, ("put_item", {"Item": ORDER | {"status": "open"}})),
    "an update outside keys": (None, update("ADD #total :n", n=1)),
    "an update with its key": (None, update("set #store = :s, gpk = :k", s="b", k="S#b")),
    "an update without it": (WRITE, update("SET #store = :s", s="b")),
    "an update with the old key": (WRITE, update("SET #store = :s, gpk = :k", s="b", k="S#a")),
    "a computed value without its key": (WRITE, update("SET #day = if_not_exists(x, :d)", d="2025-01-01")),
    "leaving a sparse index": (None, update("SET #status = :s REMOVE opk", s="paid")),
    "staying in it": (WRITE, update("SET #status = :s", s="paid")),
    "entering it": (None, update("SET #status = :s, opk = :k", s="open", k="OPEN#1")),
    "not entering it": (WRITE, update("SET #status = :s", s="open")),
    "removing a key": (WRITE, update("REMOVE gsk")),
    "restating the id": (None, update("SET id = :i", i="7")),
    "changing the id": (WRITE, update("SET id = :i", i="8")),
    "an old-style update": (WRITE, ("update_item", {"Key": KEY, "AttributeUpdates": {"store": {"Value": "b"}}})),
    "a get": (None, ("get_item", {"Key": KEY})),
    "a misspelt get": (QUERY, ("get_item", {"Key": STRAY})),
    "a misspelt delete": (WRITE, ("delete_item", {"Key": STRAY})),
    "a scan": (None, ("scan", {})),
    "a pattern": (None, query(CUSTOMER & Key("sk").begins_with("ORDER#"))),
    "a prefix as a range": (None, query(CUSTOMER & Key("sk").between("ORDER#", "ORDER$"))),
    "one item": (None, query(CUSTOMER & Key("sk").eq("PROFILE"))),
    "a short prefix": (LEAK, query(CUSTOMER & Key("sk").begins_with("ORDER"))),
    "a shared partition": (LEAK, query(CUSTOMER)),
    "a range open to a neighbour": (LEAK, query(CUSTOMER & Key("sk").gt("ORDER#5"))),
    "a range open to nothing": (None, query(CUSTOMER & Key("sk").lt("ORDER#5"))),
    "a partition of its own": (None, query(STORE, IndexName="byStore")),
    "another prefix": (QUERY, query(CUSTOMER & Key("sk").begins_with("ORDERS#"))),
    "another partition": (QUERY, query(Key("pk").eq("CUSTOMER#1"))),
    "another index": (QUERY, query(STORE, IndexName="gone")),
    "a projected name": (None, query(STORE, IndexName="byStore", FilterExpression=Attr("total").is_in([1]))),
    "a filter on another": (GAP, query(STORE, IndexName="byStore", FilterExpression=Attr("status").eq("open"))),
    "returning another": (GAP, query(STORE, IndexName="byStore", ProjectionExpression="pk, note.a[0]")),
    "a malformed condition": ("unproven", query("pk = :missing")),
}


@pytest.mark.parametrize("name", REQUESTS)
def test_a_request(schema, dynamodb, name):
    rule, (method, arguments) = REQUESTS[name]
    send = getattr(dynamodb.Table("absent"), method)
    assert rules(schema, lambda: send(**arguments)) == ([rule] if rule else [])


def test_batches_transactions_and_statements(schema, table):
    client = boto3.client("dynamodb")

    def send():
        client.batch_write_item(RequestItems={"shop": [{"PutRequest": {"Item": TYPED_STRAY}}]})
        client.transact_write_items(TransactItems=[{"Put": {"TableName": table.table_arn, "Item": TYPED_STRAY}}])

    assert rules(schema, send, table="shop") == [WRITE, WRITE]
    assert rules(schema, lambda: client.batch_get_item(RequestItems={"shop": {"Keys": [TYPED_STRAY]}})) == [QUERY]
    for name, expected in (("shop", ["unproven"]), ("other", [])):
        assert rules(schema, lambda: client.execute_statement(Statement='SELECT * FROM "shop"'), table=name) == expected


def test_it_names_the_line_and_lets_the_request_through(schema, table):
    line = inspect.currentframe().f_lineno + 1
    (finding,) = findings(schema, lambda: [table.put_item(Item=STRAY) for _ in range(3)])
    assert str(finding.locations[0]) == f"{__file__}:{line}"
    assert table.scan()["Items"] == [STRAY]


def test_other_threads_and_pynamodb(schema, table):
    class Stray(Model):
        class Meta:
            table_name = "shop"

        pk = UnicodeAttribute(hash_key=True)
        sk = UnicodeAttribute(range_key=True)

    with ThreadPoolExecutor() as pool:
        assert rules(schema, lambda: pool.submit(table.put_item, Item=STRAY).result()) == [WRITE]
    assert rules(schema, Stray("X#1", "X").save) == [WRITE]
    assert rules(schema, lambda: list(Stray.query("C#1", Stray.sk.startswith("ORDER#")))) == []


def test_one_session_or_one_table(schema, table):
    session = boto3.Session()
    own = session.resource("dynamodb").Table("shop")
    assert rules(schema, lambda: own.put_item(Item=STRAY), session=session) == [WRITE]
    assert rules(schema, lambda: table.put_item(Item=STRAY), session=session) == []
    assert rules(schema, lambda: table.put_item(Item=STRAY), table="sh*") == [WRITE]
    assert rules(schema, lambda: table.put_item(Item=STRAY), table="other") == []


def test_a_table_with_other_key_fields_is_left_out(schema, table, dynamodb):
    sessions = dynamodb.Table("sessions")

    def send(last):
        table.put_item(Item=ORDER)
        for method, arguments in [("get_item", {"Key": {"token": "t"}}), query(Key("user").eq("u"), IndexName="own")]:
            with suppress(ClientError):
                getattr(sessions, method)(**arguments)
        table.put_item(Item=last)

    assert rules(schema, lambda: send(ORDER)) == []
    assert rules(schema, lambda: send({"id": "7"})) == [WRITE]
    assert rules(schema, lambda: sessions.put_item(Item={"PK": "C#1", "SK": "PROFILE"})) == [WRITE]
    assert rules(schema, lambda: sessions.put_item(Item={"token": "t"}), table="sessions") == [WRITE]


def test_a_table_made_with_another_key_is_left_out_but_not_in_silence(schema, dynamodb):
    with pytest.warns(UserWarning, match="Nothing was checked.*: locks"), watch(schema):
        dynamodb.create_table(
            TableName="locks",
            KeySchema=[{"AttributeName": "pk", "KeyType": "HASH"}],
            AttributeDefinitions=[{"AttributeName": "pk", "AttributeType": "S"}],
            BillingMode="PAY_PER_REQUEST",
        ).put_item(Item={"pk": "job"})


MEMBERS = """
table: {indexes: {all: {partition_key: gpk, projection: all}}}
entities:
  Member:
    attributes: {id: id, name: string, email: {type: email, case: lower, optional: true},
      club: optional id, seat: optional id}
    key: {partition: "M#{id}", sort: M}
    unique: {email: [email], seat: [club, seat]}
    patterns: {listed: {index: all, key: {partition: "L#{id}"}}}
"""
MEMBER = {"Key": {"pk": "M#1", "sk": "M"}}
ANN = MEMBER["Key"] | {"id": "1", "name": "Ann", "gpk": "L#1"}


def setting(condition=None, **values):
    arguments = MEMBER | {"UpdateExpression": "SET " + ", ".join(f"#{name} = :{name}" for name in values)}
    arguments["ExpressionAttributeNames"] = {f"#{name}": name for name in values}
    arguments["ExpressionAttributeValues"] = {f":{name}": value for name, value in values.items()}
    return "update_item", arguments | ({"ConditionExpression": condition} if condition else {})


MEMBER_WRITES = {
    "a plain update": (None, setting(name="Ann")),
    "an upsert": (None, setting(id="1", name="Ann", gpk="L#1")),
    "an upsert without a key": ("but without gpk", setting(id="1", name="Ann")),
    "a creation without a key": ("but without gpk", setting(Attr("pk").not_exists(), name="Ann")),
    "all of an item that exists": (None, setting(Attr("pk").exists(), id="1", name="Ann")),
    "a put of no unique value": (None, ("put_item", {"Item": ANN | {"club": "c"}})),
    "a put of one": ("email without the claim", ("put_item", {"Item": ANN | {"email": "a@b"}})),
    "an update of one": ("email without the claim", setting(Attr("email").eq("c@d"), email="a@b")),
    "an update of its case": (None, setting(Attr("email").eq("a@b"), email="A@b")),
    "an update of part of one": ("club and seat without the claim", setting(seat="4")),
}


@pytest.mark.parametrize("name", MEMBER_WRITES)
def test_a_write_that_creates_an_item_or_needs_a_claim(schema, dynamodb, name):
    schema.write_text(MEMBERS)
    words, (method, arguments) = MEMBER_WRITES[name]
    found = findings(schema, lambda: getattr(dynamodb.Table("absent"), method)(**arguments))
    assert [(one.rule, words in one.message) for one in found] == ([(WRITE, True)] if words else [])


def test_the_generated_client_takes_its_claims(schema, dynamodb):
    schema.write_text(MEMBERS)
    create_table(schema, dynamodb, "club")
    module = module_of(source_of(MEMBERS))
    members = module.Client("club").member
    with watch(schema):
        members.create(module.Member(id="1", name="Ann", email="a@b", club="c"))
        members.put(module.Member(id="1", name="Anne", email="a@b", club="c"))
        members.update(id="1", set={"email": "A@b", "seat": "4"})
        members.update(id="1", set={"email": "c@d", "seat": "5"})
        members.delete(id="1")


def test_an_error_inside_is_not_hidden(schema, table):
    with pytest.raises(KeyError) as raised, watch(schema):
        table.put_item(Item=STRAY)["absent"]
    assert WRITE in raised.value.__notes__[0]


def test_a_waiver_of_requests_is_not_stale(schema, table):
    schema.write_text(schema.read_text() + "waivers: [{rule: query-leak, at: [requests], reason: filtered}]")
    assert rules(schema, lambda: table.query(KeyConditionExpression=CUSTOMER)) == []
    assert "stale-waiver" not in [finding.rule for finding in plan(schema).findings]


def test_a_table_with_its_ttl(tmp_path, dynamodb):
    (tmp_path / "s.yaml").write_text(
        'table: {ttl: until}\nentities: {A: {attributes: {until: integer}, key: {partition: "A#{until}", sort: A}}}'
    )
    client = boto3.client("dynamodb")
    assert create_table(tmp_path / "s.yaml", client, "app")["TableStatus"] == "ACTIVE"
    assert client.describe_time_to_live(TableName="app")["TimeToLiveDescription"]["AttributeName"] == "until"


PYNAMODB = """
from pynamodb.attributes import *
from pynamodb.indexes import AllProjection, GlobalSecondaryIndex
from pynamodb.models import Model

class ByStore(GlobalSecondaryIndex):
    class Meta:
        index_name, projection = "byStore", AllProjection()
    gpk = UnicodeAttribute(hash_key=True)

class Order(Model):
    class Meta:
        table_name = "orders"
    pk = UnicodeAttribute(hash_key=True, attr_name="PK")
    gpk, id, store = UnicodeAttribute(), UnicodeAttribute(), UnicodeAttribute(attr_name="s")
    at, rev, by_store = UTCDateTimeAttribute(), VersionAttribute(), ByStore()
"""


def test_a_pynamodb_application_under_a_schema_of_its_own_classes(tmp_path, dynamodb):
    schema = tmp_path / "s.yaml"
    (tmp_path / "models.py").write_text(PYNAMODB)
    schema.write_text(
        "table: {indexes: {byStore: {partition_key: gpk, projection: all}}}\n"
        'entities: {Order: {model: "models.py:Order", key: {partition: "O#{id}"},'
        ' patterns: {of_store: {index: byStore, key: {partition: "S#{store}"}}}}}'
    )
    create_table(schema, dynamodb, "orders")
    model = runpy.run_path(str(tmp_path / "models.py"))["Order"]
    order = model("O#1", gpk="S#a", id="1", store="a", at=datetime.now(UTC))
    with watch(schema) as watched:
        order.save()
        order.update([model.store.set("b"), model.gpk.set("S#b")])
        assert len(list(model.by_store.query("S#b"))) == 1
    assert watched.unsent == []
    assert rules(schema, lambda: order.update([model.store.set("c")])) == [WRITE]
