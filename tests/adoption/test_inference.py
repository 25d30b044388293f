import re
from datetime import UTC, datetime, timedelta
from urllib.parse import quote
from uuid import UUID

import pytest

from singletable.model.template import escape
from tests.support.adoption_trial import trial

GSI = {"GSI1": ("GSI1PK", "GSI1SK")}
TOWNS = ["Ås", "New York", "Oslo", "A#B", "Rio"]


def at(n):
    return datetime(2025, 1, 1, tzinfo=UTC) + timedelta(days=n * 11, seconds=n * 4001, microseconds=n % 2 * 1234)


def uuid(n):
    return str(UUID(int=(n + 1) * 0x9E3779B97F4A7C15F39CC0605CEDC835 % 2**128))


def index_key(entity):
    return next(pattern for pattern in entity["patterns"].values() if pattern["index"] != "table")


def spelt(name, stored, key, template, type):
    return pytest.param(stored, key, template, type, id=name)


def stamp(format):
    return {"type": "timestamp", "format": format}


@pytest.mark.parametrize(
    ("stored", "key", "template", "type"),
    [
        spelt("folded", lambda n: f"Ann{n}", str.lower, "X#{v}", {"type": "id", "case": "lower"}),
        spelt("padded", lambda n: n, "{:06}".format, "X#{v}", {"type": "integer", "width": 6}),
        spelt("reversed", lambda n: n, lambda v: 9999 - v, "X#{v:reversed}", {"type": "integer", "width": 4}),
        spelt("quoted", lambda n: TOWNS[n % 5], quote, "X#{v:quoted}", "string"),
        spelt("escaped", lambda n: TOWNS[n % 5], lambda v: escape(v, "#"), "X#{v:escaped}", "string"),
        spelt("member", lambda n: {"town": f"t{n}", "zip": "1"}, lambda v: v["town"], "X#{v.town}", "map"),
        spelt("month", lambda n: at(n).isoformat(), lambda v: v[:7], "X#{v:%Y-%m}", stamp("isoformat")),
        spelt("day", lambda n: f"{at(n):%FT%T}Z", lambda v: v[:10], "X#{v:%Y-%m-%d}", stamp("seconds")),
        spelt("pynamodb", lambda n: f"{at(n):%FT%T.%f%z}", str, "X#{v}", stamp("pynamodb")),
        spelt(
            "epoch",
            lambda n: f"{at(n):%FT%T.%f}Z",
            lambda v: int(datetime.fromisoformat(v).timestamp()),
            "X#{v:epoch}",
            stamp("micros"),
        ),
        spelt(
            "bucket of an epoch",
            lambda n: int(at(n).timestamp()),
            lambda v: f"{datetime.fromtimestamp(v, UTC):%Y%m}",
            "X#{v:%Y%m}",
            stamp("epoch"),
        ),
        spelt("ksuid", lambda n: f"2a{n:025}", str, "X#{v}", "ksuid"),
        spelt("joined", lambda n: f"k{n}", "no_{}".format, "X#no_{v}", "id"),
        spelt("blank", lambda n: f"k{n}" if n % 3 else None, lambda v: v or "", "X#{v?}", "optional id"),
    ],
)
def test_a_value_is_found_however_a_key_spells_it(app, stored, key, template, type):
    app.describe(**GSI)
    (entity,) = app.adopt(
        lambda n: [{"PK": f"A#{uuid(n)}", "SK": "A", "v": stored(n), "GSI1PK": f"X#{key(stored(n))}", "GSI1SK": "A"}]
    ).values()
    assert (index_key(entity)["key"]["partition"], entity["attributes"]["v"]) == (template, type)


def shape(name, make, *keys):
    return pytest.param(make, sorted(keys), id=name)


@pytest.mark.parametrize(
    ("make", "keys"),
    [
        shape(
            "values only in keys",
            lambda n: [(f"USER#{TOWNS[2] * (n % 3)}u{n}", "PROFILE"), (f"USER#u{n}", f"POST#{uuid(n)}")],
            "USER#{user_id} PROFILE",
            "USER#{user_id} POST#{post_id}",
        ),
        shape("constants", lambda n: [(f"APP#shop#CART#c{n}", "STATE#v1")], "APP#shop#CART#{cart_id} STATE#v1"),
        shape(
            "nested",
            lambda n: [(f"O#{n}", f"BOX#{n}1"), (f"O#{n}", f"BOX#{n}1#ITEM#{n}2"), (f"O#{n}", f"BOX#{n}1#LOCK")],
            "O#{o_id} BOX#{box_id}",
            "O#{o_id} BOX#{box_id}#ITEM#{item_id}",
            "O#{o_id} BOX#{box_id}#LOCK",
        ),
        shape("colons", lambda n: [(f"room:r{n}", f"msg:{at(n):%FT%T}Z:{n}")], "room:{room_id} msg:{msg_at}:{id}"),
        shape("bars", lambda n: [(f"ROOM|r{n}", "#META")], "ROOM|{room_id} #META"),
        shape("hyphens", lambda n: [(f"ROOM-{uuid(n)}", "INFO")], "ROOM-{room_id} INFO"),
        shape("paths", lambda n: [(f"D#{n}", "PATH" + f"#d{n}" * (1 + n % 3))], "D#{d_id} PATH#{path_id}"),
        shape(
            "lower case",
            lambda n: [(f"u#{n}", f"follower#{n}1"), (f"u#{n}", f"following#{n}2")],
            "u#{u_id} follower#{follower_id}",
            "u#{u_id} following#{following_id}",
        ),
        shape("tenants", lambda n: [(f"{['acme', 'bolt', 'core'][n % 3]}#{n}", "DOC")], "{id}#{id_2} DOC"),
        shape(
            "lower-case partitions",
            lambda n: [(f"user#{n}", "DOC"), (f"guest#{n}", "DOC")],
            "user#{user_id} DOC",
            "guest#{guest_id} DOC",
        ),
        shape("codes", lambda n: [(f"C#{n}", f"{['NY', 'TX'][n % 2]}#{n}1")], "C#{c_id} {id}#{id_2}"),
        shape("states", lambda n: [(f"C#{['NO', 'SE', 'DK'][n % 3]}", f"S#{n}")], "C#{c_id} S#{s_id}"),
        shape("a singleton", lambda n: [("CONFIG", "CONFIG"), (f"U#{n}", "U")][n > 0 :], "CONFIG CONFIG", "U#{u_id} U"),
    ],
)
def test_entities_are_told_apart_by_the_shape_of_their_keys(app, make, keys):
    entities = app.adopt(lambda n: [{"PK": partition, "SK": sort} for partition, sort in make(n)])
    assert sorted(" ".join(entity["key"].values()) for entity in entities.values()) == keys


def test_entities_of_one_sort_key_are_named_for_their_partitions(app):
    entities = app.adopt(lambda n: [{"PK": f"{kind}#{n}", "SK": f"LINE#{n}1"} for kind in ("CART", "ORDER")])
    assert list(entities) == ["CartLine", "OrderLine"]


def test_classes_that_key_on_their_names_and_are_listed_by_them(app):
    app.describe(kinds=("gsitype", "PK"))
    kinds = ["HeatPump", "WaterMeter"]
    entities = app.adopt(lambda n: [{"PK": f"{kind}#{uuid(n)}", "SK": "v0", "gsitype": kind} for kind in kinds])
    assert {name: one["attributes"]["gsitype"]["const"] for name, one in entities.items()} == {k: k for k in kinds}
    assert "query: false" not in app.text


def test_versions_of_which_only_the_latest_is_listed(app):
    app.describe(kinds=("gsitype", "PK"))

    def make(n):
        yield {"PK": f"Meter#m{n}", "SK": "Meter", "gsitype": "Meter"}
        yield {"PK": f"Doc#d{n}", "SK": "v0", "gsitype": "Doc"}
        yield {"PK": f"Doc#d{n}", "SK": f"v{n + 1}"}

    assert list(app.adopt(make, count=1)) == ["Doc", "Meter"]
    assert "query: false" not in app.text


def test_one_number_at_two_widths(app):
    entities = app.adopt(lambda n: [{"PK": "LOG", "SK": f"AT#{n:010}#{n:06}", "n": n}])
    assert entities["At"]["key"]["sort"] == "AT#{n}#{id}"


def test_one_padded_id_does_not_make_ids_numbers(app):
    app.adopt(lambda n: [{"PK": f"USER#x{n}" if n else "USER#001", "SK": "PROFILE"}], count=1)


@pytest.mark.parametrize(
    ("count", "states", "doubt"),
    [(5, 2, "the sample has only 5 items"), (40, 1, "all in the sample have the same done"), (40, 2, None)],
)
def test_it_says_where_a_key_may_be_sparse(app, count, states, doubt):
    app.describe(**GSI)
    keys = {"SK": "TASK", "GSI1SK": "TASK"}
    app.adopt(lambda n: [keys | {"PK": f"T#{n}", "GSI1PK": f"TODO#{n}", "done": n % states == 1}], count)
    assert re.findall("have this key, but (.*); if it is sparse", app.text) == ([doubt] if doubt else [])


def test_a_marker_names_its_entity_and_a_category_does_not(app):
    entities = app.adopt(
        lambda n: [
            {"PK": f"C#{n}", "SK": "C", "entity_type": "customer", "name": f"Secret{n % 2}"},
            {"PK": f"C#{n}", "SK": f"V#{n}9", "entity_type": "vehicle", "type": ["car", "bike"][n % 2]},
        ]
    )
    assert {name: entity["attributes"]["entity_type"] for name, entity in entities.items()} == {
        name: {"const": name} for name in ("customer", "vehicle")
    }
    assert [word for word in ("Secret", "bike") if word in app.text] == []


def test_a_value_that_every_item_shares_stays_out_of_the_file(app):
    app.adopt(lambda n: [{"PK": "ORG#acme", "SK": f"U#{n}", "org": "acme", "ann@example.com": 1, "plan": "gold"}])
    assert [word for word in ("acme", "example", "gold") if word in app.text] == []


@pytest.mark.parametrize(
    ("literal", "value", "pattern"),
    [
        pytest.param("PROFILE", "{}7", r"\d.*", id="digits"),
        pytest.param("BOX#META", "BOX#k{}x", "[^A-Z].*", id="after a label"),
        pytest.param("top", "t{}x", "[^t].*|t([^o].*|o([^p].*)?)?", id="alike"),
    ],
)
def test_an_id_is_narrowed_to_tell_it_from_a_literal(app, literal, value, pattern):
    entities = app.adopt(
        lambda n: [{"PK": f"U#{n}", "SK": literal, "a": 1}, {"PK": f"U#{n}", "SK": value.format(n), "b": 1}]
    )
    specs = (spec for entity in entities.values() for spec in entity["attributes"].values())
    assert [spec["pattern"] for spec in specs if isinstance(spec, dict) and "pattern" in spec] == [pattern]


@pytest.mark.parametrize(
    ("is_in", "when"),
    [
        pytest.param(lambda item: item["state"] != "done", {"state": ["held", "open"]}, id="values"),
        pytest.param(lambda item: "closed" not in item, {"closed": {"exists": False}}, id="absence"),
        pytest.param(
            lambda item: item["hot"] and item["state"] == "open", {"hot": [True], "state": ["open"]}, id="two"
        ),
        pytest.param(lambda item: item["size"] % 7 < 3, None, id="unexplained"),
    ],
)
def test_a_sparse_key_gets_its_condition(app, is_in, when):
    def make(n):
        item = {"PK": f"T#t{n}", "SK": "T", "id": f"t{n}", "state": ["open", "held", "done"][n % 3], "size": n}
        item |= {"hot": n % 2 == 0, **({"closed": "x"} if n % 5 == 0 else {})}
        return [item | ({"GSI1PK": "QUEUE", "GSI1SK": f"T#t{n}"} if is_in(item) else {})]

    app.describe(**GSI)
    assert index_key(app.adopt(make, 90)["T"]).get("when") == when
    assert "# guess: " in app.text


def test_every_kind_of_index_gets_a_pattern(app):
    app.describe(numbers=["score"], local="LSI1SK", inverted=("SK", "PK"), plain=("game", "score"), **GSI)

    def make(n):
        keys = {"LSI1SK": f"AT#{at(n):%F}", "GSI1PK": f"ALL#{n % 4}", "GSI1SK": f"g{n % 9}"}
        return [
            {"PK": f"P#p{n}", "SK": f"GAME#g{n % 9}", "game": f"g{n % 9}", "score": n * 3, "day": f"{at(n):%F}", **keys}
        ]

    patterns = app.adopt(make)["Game"]["patterns"].values()
    assert {pattern["index"]: (pattern["by"], pattern["order"]) for pattern in patterns} == {
        "table": (["p_id"], ["game"]),
        "inverted": (["game"], ["p_id"]),
        "plain": (["game"], ["score"]),
        "local": (["p_id"], ["day"]),
        "GSI1": (["shard"], ["game"]),
    }


def test_values_that_another_character_separates_stay_apart(app):
    entities = app.adopt(lambda n: [{"PK": f"U#{n}", "SK": f"order_k{n}x_{n % 7}", "code": f"k{n}x"}])
    assert entities["Order"]["key"]["sort"] == "order_{code}_{id}"
    assert entities["Order"]["attributes"]["code"] == {"type": "id", "pattern": "[^_]+"}


def test_a_table_keyed_on_its_own_attributes(app):
    app.describe(key=("year", "title"), numbers=["year"])
    entities = app.adopt(lambda n: [{"year": 1990 + n % 9, "title": f"Film {n}"}])
    assert entities["Item"]["key"] == {"partition": "{year}", "sort": "{title}"}


def test_a_few_stale_keys_are_reported_and_do_not_change_the_template(app):
    app.describe(**GSI)
    items = [{"PK": f"A#{n}", "SK": "A", "team": f"t{n}", "GSI1PK": f"T#t{n}", "GSI1SK": "A"} for n in range(60)]
    items[7]["team"] = "moved"
    app.save([*items, {"PK": "x", "SK": "x", "singletable:record": "1"}])
    result = app.init().json
    assert (result["read"], result["entities"]) == (60, {"A": 59})
    assert result["unexplained"] == [{"problem": "A: GSI1PK is stale", "items": 1, "example": 'PK="A#7", SK="A"'}]


def test_a_rare_entity_is_found_among_more_items_than_the_sample_holds(app, monkeypatch):
    monkeypatch.setattr("singletable.adoption.first_schema._SAMPLE_ITEMS", 20)
    app.save([{"PK": f"A#{n}", "SK": "SETTINGS" if n == 777 else f"B#{n}1"} for n in range(1500)])
    assert sorted(app.init().json["entities"].values()) == [1, 1499]


@pytest.mark.parametrize("seed", range(4))
def test_a_sample_of_a_random_schema_explains_other_items(seed):
    plan, result, problems = trial(seed)
    assert (len(result.draft.entities), result.plan.errors, problems) == (len(plan.layout.entities), (), {})
