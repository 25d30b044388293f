import random
from datetime import UTC, date, datetime

import pytest

from singletable.keys import Keys
from singletable.keys.bounds import BoundedSlot, ValueRange
from singletable.keys.key_range import key_range_of
from singletable.model.attribute import ValueType
from singletable.model.layout import KeyPart
from singletable.model.template import Slot, Template
from tests.keys.building import NOON, entity, keys_for, with_entity, with_read, written
from tests.support.items import TEXTS
from tests.support.tables import create_table, dynalite
from tests.support.trial import Counting


def filled(dynamodb, keys, **items):
    table = create_table(dynamodb, keys.layout)
    with table.batch_writer() as batch:
        for name, values in items.items():
            for number, own in enumerate(values):
                batch.put_item(Item=keys.item(name, {"id": str(number), **own}))
    return table


def column(rows, name):
    return [row[name] for row in rows]


def test_ranges_stay_among_the_entitys_own_keys(dynamodb):
    names = ["a", "a b", "a#", "ab", "b", "\U0010ffff" * 3]
    keys = keys_for(
        Before=entity({}, "P", "L#{id}"),
        T=entity({"name": "string"}, "P", "M#{name:escaped}#{id}", all={"order": ["name"]}),
        After=entity({}, "P", "N#{id}"),
    )
    table = filled(dynamodb, keys, Before=[{}], T=[{"name": name} for name in names], After=[{}])
    for bounds, expected in [
        ({"start": "a#"}, names[2:]),
        ({"end": "a"}, ["a"]),
        ({"start": "a b", "end": "ab"}, names[1:4]),
        ({"prefix": "a "}, ["a b"]),
        ({"prefix": ""}, names),
        ({"end": "z" * 5000}, names[:-1]),
    ]:
        counting = Counting(table)
        assert column(keys.query("T.all", **bounds).run(counting), "name") == expected
        assert counting.scanned == len(expected)
    for nothing in ({"start": "b", "end": "a"}, {"end": ""}, {"prefix": "a" * 5000}):
        assert keys.query("T.all", **nothing).requests == []


@pytest.mark.parametrize("escaped", [True, False])
@pytest.mark.parametrize("after", ["", "#", "~"])
@pytest.mark.parametrize("case", [None, "lower"])
def test_bounds_lose_no_value_even_where_the_key_is_out_of_order(escaped, after, case):
    rng, slot = random.Random(0), Slot("v", ValueType("string"), escaped)
    template = Template.of(["P#", slot, after, *([Slot("w", ValueType("id"))] if after else [])], case)
    part = KeyPart("sk", "S", template)
    for _ in range(60):
        bounds = rng.choice([(rng.choice([*TEXTS, None]), rng.choice(TEXTS), None), (None, None, rng.choice(TEXTS))])
        wanted = ValueRange(BoundedSlot(slot, part, 1), *bounds)
        span = key_range_of(wanted, part, 1, {}, 32)
        assert span.is_empty or all(len(bound.encode()) <= 32 for bound in span if bound)
        for text in TEXTS:
            key = template.render({"v": text, "w": "\U0010ffff\U0010ffff"})
            inside = not span.is_empty and (
                key.startswith(span.prefix) if span.prefix else span.low <= key <= span.high
            )
            assert inside or not wanted.admits(text), (bounds, text)
            if not after or (escaped and after == "#"):
                assert inside == wanted.admits(text), (bounds, text)


@pytest.mark.parametrize("before", ["", "P"])
def test_a_start_that_is_too_long_for_a_key_lets_no_lower_key_in(before):
    slot, letters = Slot("v", ValueType("string")), ["", "a", "b", "\x7f", "é", "\ud7ff", "\ue000", "\U0010ffff"]
    texts = sorted({a + b + c for a in letters[1:] for b in letters for c in letters})
    part = KeyPart("sk", "S", Template.of([before, slot]))
    for start in texts:
        span = key_range_of(ValueRange(BoundedSlot(slot, part, len(before)), start, None), part, len(before), {}, 4)
        assert span.is_empty or len(span.low.encode()) <= 4
        for text in (text for text in texts if len((before + text).encode()) <= 4):
            assert (not span.is_empty and span.holds(before + text)) == (text >= start)


def test_a_written_key_takes_a_range_on_its_next_attribute(dynamodb):
    keys = keys_for(T=entity({"name": "string"}, all=written("ALL", "{name}#{id}")))
    table = filled(dynamodb, keys, T=[{"name": name} for name in ("a", "a!", "a#0", "b")])
    assert column(keys.query("T.all", start="a!", end="a!").run(table), "name") == ["a!"]
    assert column(keys.query("T.all", prefix="a#").run(table), "name") == ["a#0"]


def test_bounds_on_a_timestamp(dynamodb):
    keys = keys_for(T=entity({"at": "timestamp"}, all={"order": ["at"]}))
    moment = datetime(2025, 1, 10, 12, 0, 0, 456, UTC)
    times = ["2025-01-09T23:59:59.999Z", NOON, "2025-01-10T23:59:59.999Z", "2025-01-11T00:00:00.000Z"]
    table = filled(dynamodb, keys, T=[{"at": moment if at == NOON else at} for at in times])
    for bounds, expected in [
        ({"start": moment, "end": moment}, [NOON]),
        ({"start": "2025-01-10T13:00:00+01:00", "end": "2025-01-10T12:00:00Z"}, [NOON]),
        ({"start": date(2025, 1, 10), "end": "2025-01-10"}, times[1:3]),
        ({"prefix": "2025-01-1"}, times[1:]),
    ]:
        assert column(keys.query("T.all", **bounds).run(table), "at") == expected
    with pytest.raises(ValueError, match=r"T\.at .*naive"):
        keys.query("T.all", start=datetime(2025, 1, 10))


@pytest.fixture(scope="module")
def jobs():
    attributes = {"n": "integer", "state": {"enum": ["due", "done"]}, "kind": {"const": "job"}, "a.size": "integer"}
    due = {"by": ["state"], "order": ["n"], "shards": 3, "filter": ["a.size"], "max_items": 9}
    return keys_for(Job=entity(attributes, due=due, unordered={"by": ["n"]}))


@pytest.mark.parametrize("descending", [False, True])
def test_shards_are_merged_and_a_cursor_resumes_across_them(dynamodb, jobs, descending):
    table = filled(dynamodb, jobs, Job=[{"n": n, "state": "due", "a.size": n % 2} for n in range(-6, 14)])
    values = {"state": "due", "kind": "job", "a.size": 1}
    query = jobs.query("Job.due", values, start=-3.5, descending=descending)
    expected = sorted(range(-3, 14, 2), reverse=descending)
    assert len(query.requests) == 3
    assert column(query.run(table), "n") == expected
    first = query.page(table, 4)
    again = jobs.query("Job.due", values, start=-3.5, descending=descending)
    second = again.page(table, 2, first.cursor)
    assert column([*first.items, *second.items, *again.run(table, cursor=second.cursor)], "n") == expected
    assert again.page(table, 50, second.cursor).cursor is None
    for cursor in (jobs.query("Job.due", {"state": "due"}).page(table, 1).cursor, "", "é", first.cursor[:-9], "MQ"):
        with pytest.raises(ValueError, match="cursor is not one that this query gave"):
            query.page(table, 1, cursor)


def test_iterate_reads_no_more_than_it_must(dynamodb, jobs):
    counting = Counting(filled(dynamodb, jobs, Job=[{"n": 1, "state": "due", "a.size": 0}] * 9))
    rows = jobs.query("Job.unordered", {"n": 1}).iterate(counting, limit=2)
    assert counting.scanned == 0
    assert len(list(rows)) == counting.scanned == 2


def test_run_gives_a_list(dynamodb, jobs):
    table = filled(dynamodb, jobs, Job=[{"n": 1, "state": "due", "a.size": 0}])
    assert jobs.query("Job.due", {"state": "due"}).run(table) == table.scan()["Items"]
    assert jobs.query("Job.due", {"state": "done"}).run(table) == []


@pytest.mark.parametrize(
    ("name", "values", "bounds", "message"),
    [
        ("Job.dew", {}, {}, "did you mean 'Job.due'"),
        ("Job.due", {}, {}, "Job.due lacks a value for state"),
        ("Job.due", {"state": "due", "n": 1}, {}, "has no parameter 'n'"),
        ("Job.due", {"state": "lost"}, {}, "Job.state is not in its enum"),
        ("Job.due", {"state": "due"}, {"prefix": "1"}, "has no prefix"),
        ("Job.due", {"state": "due"}, {"prefix": "1", "start": 1}, "either prefix"),
        ("Job.unordered", {"n": 1}, {"start": 1}, "has no `order`"),
    ],
)
def test_refusals(jobs, name, values, bounds, message):
    with pytest.raises(ValueError, match=message):
        jobs.query(name, values, **bounds)


def test_a_pattern_that_waits_for_its_backfill_is_refused(jobs):
    with pytest.raises(ValueError, match=r"cannot be queried yet.*migrate status"):
        with_read(jobs, "Job.due", ready=False).query("Job.due", {"state": "due"})


@pytest.fixture(scope="module")
def inbox():
    def member(name, by):
        pattern = {"by": [by], "order": ["at"], "collection": "inbox"}
        return entity({by: "id", "at": "timestamp"}, f"{name}#{{id}}", mine=pattern)

    return keys_for(Review=member("REVIEW", "reviewer"), Task=member("TASK", "assignee"))


def test_a_collection_gives_its_ready_members_only(dynamodb, inbox):
    later = "2026-01-01T00:00:00.000Z"
    tasks = [{"assignee": "ann", "at": NOON}, {"assignee": "ann", "at": later}, {"assignee": "bob", "at": NOON}]
    table = filled(dynamodb, inbox, Review=[{"reviewer": "ann", "at": NOON}], Task=tasks)

    def found(keys, name="reviewer", **bounds):
        return sorted(column(keys.query("inbox", {name: "ann"}, **bounds).run(table), "pk"))

    assert found(inbox) == found(inbox, "assignee") == ["REVIEW#0", "TASK#0", "TASK#1"]
    assert found(inbox, end=NOON) == ["REVIEW#0", "TASK#0"]
    assert found(with_read(inbox, "Task.mine", ready=False)) == ["REVIEW#0"]
    layout = inbox.layout
    behind = layout._replace(
        entities={"Review": layout.entities["Review"]}, access_paths={"r": layout.access_paths["Review.mine"]}
    )
    assert found(Keys(behind)) == ["REVIEW#0"]


def test_a_pattern_that_drops_its_mates(dynamodb):
    keys = keys_for(A=entity({}, "A#{id}", all=written("ALL", "{id}")), B=entity({}, "B#{id}"))
    read = keys.layout.access_paths["A.all"]
    keys = with_entity(keys, "B", keys=(read.key,))
    table = filled(dynamodb, keys, A=[{}], B=[{}])
    keys = with_read(keys, "A.all", pattern=read.pattern._replace(drops_other_members=True))
    assert column(keys.query("A.all").run(table), "pk") == ["A#0"]


def test_what_moto_cannot_show():
    indexes = {
        "local": {"local": True, "sort_key": "lsi", "projection": "keys"},
        "bytes": {"partition_key": "team", "sort_key": "hash"},
    }
    patterns = {
        "wide": {"order": ["team"], "index": "local", "key": {"sort": "{team}"}, "returns": ["hash"]},
        "by_hash": {"by": ["team"], "order": ["hash"], "index": "bytes"},
    }
    keys = keys_for({"indexes": indexes}, T=entity({"team": "id", "hash": "binary"}, "P", "{id}", **patterns))
    hashes = [b"\x00", b"\x7f", b"\x7f\xff", b"\x80"]
    with dynalite() as dynamodb:
        table = filled(dynamodb, keys, T=[{"team": "t", "hash": value} for value in hashes])
        assert sorted(map(bytes, column(keys.query("T.wide").run(table, consistent=True), "hash"))) == hashes
        assert column(keys.query("T.by_hash", {"team": "t"}, prefix=b"\x7f").run(table), "hash") == hashes[1:3]
        query = keys.query("T.by_hash", {"team": "t"}, start=b"\x7f")
        page = query.page(table, 1)
        assert column([*page.items, *query.run(table, cursor=page.cursor)], "hash") == hashes[1:]
        assert keys.inspect(page.items[0]).problems == ()
        assert keys.parse(page.items[0]) == ("T", {"id": "1", "team": "t", "hash": b"\x7f"})


def test_filters_on_a_document_and_on_the_sort_key(dynamodb):
    attributes = {"data": "any", "state": {"enum": ["on", "off"]}}
    patterns = {"like": {"filter": ["data"], "max_items": 9}, "on": {"index": "table", "when": {"state": ["on"]}}}
    keys = keys_for({"sort_key": "state"}, T=entity(attributes, "P", "{state}", **patterns))
    table = filled(dynamodb, keys, T=[{"data": "x", "state": "off"}, {"data": {"a": 1}, "state": "on"}])
    assert [column(keys.query("T.like", {"data": data}).run(table), "id") for data in ("x", {"a": 1})] == [["0"], ["1"]]
    assert column(keys.query("T.on").run(table), "id") == ["1"]


@pytest.mark.parametrize(("edit", "message"), [({"by": ()}, "`by` lacks state"), ({"order": ("x",)}, "x is no longer")])
def test_a_pattern_that_its_key_does_not_serve_is_refused(jobs, edit, message):
    pattern = jobs.layout.access_paths["Job.due"].pattern._replace(**edit)
    with pytest.raises(ValueError, match=message):
        with_read(jobs, "Job.due", pattern=pattern).query("Job.due", dict.fromkeys(pattern.by, "due"), start=1)


def test_a_datetime_bounds_the_ttl_attribute(dynamodb):
    keys = keys_for({"ttl": "expires"}, T=entity({"expires": "integer"}, all={"order": ["expires"]}))
    table = filled(dynamodb, keys, T=[{"expires": 1_900_000_000}, {"expires": 1_900_000_001}])
    assert column(keys.query("T.all", start=datetime.fromtimestamp(1_900_000_001, UTC)).run(table), "id") == ["1"]
