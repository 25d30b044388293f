"""What a valid schema means."""

import pytest

from singletable.model.access_pattern import AccessPattern
from singletable.model.attribute import Attribute, Condition, ValueType
from singletable.model.declaration import Update, Usage, Waiver, Workload
from singletable.model.settings import DeclaredField, DeclaredIndex, Settings
from singletable.model.table import ALL, KEYS_ONLY, Projection
from tests.schema.reading import declared, order


def declared_pattern(folder, pattern, **others):
    return declared(folder, order(pattern=pattern, **others)).entities["Order"].patterns[0]


def fields(*names):
    return tuple(DeclaredField(name) for name in names)


def test_defaults(tmp_path):
    declaration = declared(tmp_path, order(pattern="{}"))
    assert (declaration.name, declaration.settings) == ("shop", Settings())
    assert (declaration.max_indexes, declaration.index_charge, declaration.waivers) == (20, 5, ())
    assert declaration.entities["Order"].patterns == (AccessPattern("Order.p", "Order"),)


def test_sections_with_nothing_under_them_are_empty(tmp_path):
    declaration = declared(tmp_path, order(top="table:\nwaivers:", entity="patterns:"))
    assert (declaration.settings, declaration.entities["Order"].patterns) == (Settings(), ())


@pytest.mark.parametrize(
    ("text", "value_type", "field", "optional"),
    [
        ("optional date", ValueType("date"), "a", True),
        ("{type: optional date}", ValueType("date"), "a", True),
        ("{type: email, case: lower, field: e, optional: yes}", ValueType("email", case="lower"), "e", True),
        ("{enum: [b, a, b]}", ValueType("string", enum=("a", "b")), "a", False),
        ("{const: Order}", ValueType("string", const="Order"), "a", False),
        ("{pattern: '[a-z]+', max_length: 9}", ValueType("string", pattern="[a-z]+", max_length=9), "a", False),
        ("{type: integer, width: 3, enum: [007, 10]}", ValueType("integer", enum=("10", "7"), width=3), "a", False),
        ("{type: number, enum: [1.10, -0.0, 1e3]}", ValueType("number", enum=("0", "1.1", "1000")), "a", False),
        ("{type: boolean, const: True}", ValueType("boolean", const="true"), "a", False),
    ],
)
def test_attributes(tmp_path, text, value_type, field, optional):
    entity = declared(tmp_path, order(attributes=f"a: {text}")).entities["Order"]
    assert entity.attributes["a"] == Attribute("a", value_type, field, optional)
    assert list(entity.attributes) == sorted(entity.attributes)


@pytest.mark.parametrize(
    "where", [{"key": '{partition: "{a}", sort: A}'}, {"pattern": '{key: {partition: "A#{a}", sort: "{at}"}}'}]
)
def test_a_value_may_live_only_in_a_key_that_every_item_has(tmp_path, where):
    entity = declared(tmp_path, order(attributes="a: {type: id, field: null}", **where)).entities["Order"]
    assert entity.attributes["a"].field is None


def test_key_parts(tmp_path):
    key = '{partition: {template: "{{U}}|{user:escaped}", case: lower, field: f}, sort: "{total}"}'
    partition, sort, *_ = declared_pattern(tmp_path, f"{{key: {key}}}", top="table: {delimiter: '|'}").key
    assert (partition.type, partition.field, partition.template.render({"user": "A|b"})) == ("S", "f", "{u}|a%7cb")
    assert (sort.type, sort.field) == ("N", None)


def test_null_is_no_sort_where_the_table_has_none(tmp_path):
    text = order(top="table: {sort_key: null}", key='{partition: "{id}", sort: null}')
    assert declared(tmp_path, text).entities["Order"].key.sort is None


@pytest.mark.parametrize(
    ("pattern", "by"),
    [
        ('{key: {partition: "{kind}#{user}#{at}#{user}", sort: A}}', ("user", "at")),
        ('{key: {partition: "{user}", sort: "{at}"}, by: []}', ()),
        ('{key: {sort: "{at}"}, index: lsi}', ("id",)),
        ('{key: {sort: "{at}"}, index: mixed}', ("user",)),
        ("{index: mixed}", ()),
        ('{key: {partition: "ORDER#{id}", sort: ORDER}, index: table}', ("id",)),
        ("{by: user}", ("user",)),
        ("{by: [blob], index: mixed}", ("blob",)),
    ],
)
def test_by(tmp_path, pattern, by):
    table = "table: {indexes: {lsi: {local: true}, mixed: {partition_key: user, sort_key: s}}}"
    assert declared_pattern(tmp_path, pattern, top=table, attributes="kind: {const: K}").by == by


def test_a_pattern_in_full(tmp_path):
    pattern = """{description: Why, by: [user], order: at, returns: [total, at, total], filter: paid, max_items: 9,
        when: {paid: true, total: [2.0, 10], note: {exists: false}, user: {exists: true}},
        index: by-user, collection: [b, a], shards: 4, dedicated: true, reads: 1_000, page: 20, share: .5}"""
    entity = declared(tmp_path, order(pattern=pattern)).entities["Order"]
    when = (Condition("note", exists=False), Condition("paid", values=("true",)), Condition("total", True, ("10", "2")))
    assert entity.patterns == (
        AccessPattern(
            "Order.p",
            "Order",
            ("user",),
            ("at",),
            ("at", "total"),
            when,
            ("paid",),
            None,
            "by-user",
            ("a", "b"),
            4,
            True,
        ),
    )
    assert entity.usage == {"Order.p": Usage("Why", 9, 1000, 20, 0.5)}


@pytest.mark.parametrize(("text", "returns"), [("keys", "keys"), ("total", ("total",)), ("[]", "keys"), ("all", "all")])
def test_returns(tmp_path, text, returns):
    assert declared_pattern(tmp_path, f"{{returns: {text}}}").returns == returns


@pytest.mark.parametrize("pin", ["gsi2", "by-team"])
def test_a_pin_may_name_a_new_index(tmp_path, pin):
    assert declared_pattern(tmp_path, f"{{index: {pin}}}", top="table: {indexes: {gsi1: , by-email: }}").index == pin


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", (fields("abcpk"), fields("abcsk"))),
        ("{partition_key: user}", (fields("user"), ())),
        ("{sort_key: at}", (fields("abcpk"), fields("at"))),
        ("{sort_key: null}", (fields("abcpk"), ())),
        ("{local: true}", (fields("pk"), fields("abcsk"), None, True)),
        ("{partition_key: [a, {field: b, type: number}]}", ((DeclaredField("a"), DeclaredField("b", "N")), ())),
        pytest.param("{partition_key: [a, b, c, d, e], projection: all}", (fields(*"abcde"), (), ALL), id="five parts"),
        ("{partition_key: a, projection: []}", (fields("a"), (), KEYS_ONLY)),
        ("{partition_key: a, projection: keys}", (fields("a"), (), KEYS_ONLY)),
        ("{partition_key: a, projection: [title, user, old]}", (fields("a"), (), Projection.of(["t", "user", "old"]))),
    ],
)
def test_declared_indexes(tmp_path, text, expected):
    schema = order(top=f"table: {{indexes: {{abc: {text}}}}}", attributes="title: {type: string, field: t}")
    assert declared(tmp_path, schema).settings.indexes == (DeclaredIndex("abc", *expected),)


@pytest.mark.parametrize("ttl", ["expires", "e"])
def test_table_options(tmp_path, ttl):
    table = f"""table: {{partition_key: PK, sort_key: {{field: SK, type: S}}, delimiter: /, overload: false,
        isolation: prefix, max_indexes: 25, index_charge: 0, ttl: {ttl}}}"""
    declaration = declared(tmp_path, order(top=table, attributes="expires: {type: integer, field: e}"))
    assert declaration.settings == Settings(DeclaredField("PK"), DeclaredField("SK", "S"), "/", False, "prefix", "e")
    assert (declaration.max_indexes, declaration.index_charge) == (25, 0)


def test_workload_and_waivers(tmp_path):
    workload = (
        "{items: 1e6, item_size: 900, creates: 3, deletes: 2, peak_writes: 7, updates: [{attributes: at, count: 4}]}"
    )
    waivers = "waivers: [{rule: invalid-schema, at: Order.p, reason: Why}]"
    text = order(entity=f"workload: {workload}", attributes="a: {type: map, size: 50}", top=waivers)
    declaration = declared(tmp_path, text)
    assert declaration.entities["Order"].workload == Workload(1e6, 900, 3, 2, (Update(("at",), 4),), 7)
    assert declaration.entities["Order"].sizes == {"a": 50}
    assert declaration.waivers == (Waiver("invalid-schema", ("Order.p",), "Why"),)


def test_collection_members_are_matched_by_name_before_position(tmp_path):
    patterns = "patterns: {a: {by: [user, at], collection: c}, b: {by: [at, user], collection: c}}"
    assert len(declared(tmp_path, order(entity=patterns)).entities["Order"].patterns) == 2
