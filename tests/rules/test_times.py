"""Keys that rest on a time: one that alone tells items apart, and a partition that is one period."""

import json
import re

import pytest

from tests.support.sketch import only, planned, rules_of, sound


def entity(name, attributes, partition, sort, extra=""):
    key = f"key: {{partition: {json.dumps(partition)}, sort: {json.dumps(sort)}}}"
    return f"{name}: {{attributes: {{{attributes}}}, {key}, {extra}}}\n"


DOC = entity("Doc", "id: ulid", "DOC#{id}", "DOC")
ORDER = entity("Order", "user: id, order_id: ulid", "U#{user}", "ORDER#{order_id}")
ONLY_A_TIME = {
    "under a parent": entity("E", "user: uuid, at: timestamp", "U#{user}", "E#{at}"),
    "its own id is not in the key": entity("E", "id: ulid, user: id, at: timestamp", "U#{user}", "{at}"),
    "in the partition": entity("E", "at: timestamp", "E#{at}", "E"),
    "a kind after it": entity("E", "u: id, at: timestamp, k: {enum: [a, b]}", "U#{u}", "{at}#{k}"),
    "under a day": entity("E", "day: date, at: timestamp", "D#{day}", "{at}"),
    "an epoch number": entity("E", "u: id, createdAt: {type: integer, width: 13}", "U#{u}", "E#{createdAt}"),
    "text named for a time": entity("E", "u: id, timestamp: id", "U#{u}", "E#{timestamp}"),
    "a parent's `id`": DOC + entity("E", "id: ulid, at: timestamp", "DOC#{id}", "V#{at}"),
    "a parent's id in the sort key": ORDER
    + entity("E", "user: id, order_id: ulid, at: timestamp", "U#{user}", "ORDER#{order_id}#E#{at}"),
    "a labelled id of another's": entity("E", "t: id, user: uuid, at: timestamp", "T#{t}", "U#{user}#E#{at}"),
    "a labelled `id`": entity("E", "id: uuid, at: timestamp", "USER#{id}", "E#{at}"),
    "a shard": entity("E", "u: id, shard: {type: integer, width: 1}, at: timestamp", "U#{u}", "{shard}#{at}"),
    "the partition again": entity("E", "u: id, at: timestamp", "U#{u}", "E#{at}#{u}"),
    "its day after it": entity("E", "u: id, at: timestamp, day: date", "U#{u}", "E#{at}#{day}"),
    "a time of day": entity("E", "u: id, day: date, time: id", "U#{u}", "E#{day}#{time}"),
    **{
        name: entity("E", f"u: id, {name}: {{type: integer, width: 13}}", "U#{u}", f"E#{{{name}}}")
        for name in ("event_time", "createdTime", "created", "datetime", "occurred_on", "millis", "sent_ms")
    },
}
TOLD_APART = {
    "an abbreviated id": entity("Message", "msg_id: ulid, at: timestamp", "M#{msg_id}", "{at}"),
    "a labelled id of its own": entity("Event", "u: id, n: ulid, at: timestamp", "U#{u}", "EVT#{n}#{at}"),
    "a duration": entity("E", "u: id, response_time: {type: integer, width: 5}", "U#{u}", "E#{response_time}"),
    "an id after it": entity("E", "u: id, at: timestamp, n: id", "U#{u}", "{at}#{n}"),
    "a ulid before it": entity("E", "u: id, at: timestamp, ref: ulid", "U#{u}", "{ref}#{at}"),
    "its id in the partition": entity("E", "id: uuid, at: timestamp", "E#{id}", "{at}"),
    "an id named for it": entity("AuditEvent", "eventId: id, at: timestamp", "E#{eventId}", "{at}"),
    "a daily total": entity("E", "u: id, day: date", "U#{u}", "TOTAL#{day}"),
    "an hourly bucket": entity("E", "u: id, hour: timestamp", "U#{u}", "{hour}"),
    "a window": entity("E", "u: id, window_start: timestamp", "U#{u}", "{window_start}"),
    "a name that ends like `at`": entity("E", "u: id, seat: id", "U#{u}", "{seat}"),
    "a time in a GSI's key": entity(
        "E", "n: id, u: id, at: timestamp", "E#{n}", "E", "patterns: {p: {by: u, order: at}}"
    ),
}


@pytest.mark.parametrize("case", ONLY_A_TIME)
def test_a_time_alone_warns_until_it_is_mended_or_waived(case):
    schema = ONLY_A_TIME[case]
    finding = only(sound(schema), "time-only-key")
    assert (finding.severity, finding.parties) == ("warning", (("E",),))
    assert rules_of(sound(schema + "waivers: [{rule: time-only-key, at: E, reason: one a minute}]")) == []
    before, _, after = schema.rpartition("sort: ")
    mended = before + "sort: " + re.sub(r'"[^"]*"', re.search(r'"[^"]*"', finding.help)[0], after, count=1)
    if added := re.search(r"`(\w+: ulid)`", finding.help):
        mended = mended.replace("E: {attributes: {", f"E: {{attributes: {{{added[1]}, ")
    assert rules_of(sound(mended)) == []


@pytest.mark.parametrize("case", TOLD_APART)
def test_other_keys_with_a_time_are_left_alone(case):
    assert rules_of(sound(TOLD_APART[case])) == []


BUSY = "workload: {peak_writes: 5000, item_size: 500}"


@pytest.mark.parametrize(
    ("attributes", "partition", "spread"),
    [
        ("d: date", "D#{d}", "1 partition of the table (the current d)"),
        (r"bucket: {pattern: '\d{4}-\d{2}-\d{2}'}", "D#{bucket}", "1 partition of the table (the current bucket)"),
        (r"ym: {pattern: '\d{4}-\d{2}'}", "D#{ym}", "1 partition of the table (the current ym)"),
        ("phone: {pattern: '[0-9-]+'}", "P#{phone}", None),
        ("second: id", "P#{second}", None),
        (
            r"year_month: {pattern: '\d{4}-\d{2}'}",
            "M#{year_month}",
            "1 partition of the table (the current year_month)",
        ),
        ("d: date, k: {enum: [a, b]}", "D#{d}#{k}", "2 partitions of the table (the current d)"),
        ("d: date, k: {type: integer, width: 1}", "D#{d}#{k}", None),
        ("d: date, user: id", "D#{d}#{user}", None),
        ("birth_date: date", "B#{birth_date}", None),
        ("at: timestamp", "T#{at}", None),
        ("bucket: id", "B#{bucket}", None),
    ],
)
def test_writes_fall_on_the_current_period(attributes, partition, spread):
    plan = planned(entity("E", f"id: ulid, {attributes}", partition, "{id}", BUSY))
    expected = f"E would be throttled: 5,000 write units a second fall on {spread}, and a partition takes 1,000"
    assert [finding.message for finding in plan.findings] == ([expected] if spread else [])


def test_a_period_is_fine_at_a_rate_that_one_partition_takes_or_with_none_stated():
    for workload in ("", BUSY.replace("5000", "1000")):
        assert rules_of(sound(entity("E", "id: ulid, d: date", "D#{d}", "{id}", workload))) == []


def test_the_suggested_shards_relieve_a_gsi_that_is_keyed_on_the_day():
    schema = entity("E", "id: ulid, d: date", "E#{id}", "E", BUSY + ", patterns: {daily: {by: d}}")
    shards = re.search("`(shards: 5)`", only(planned(schema), "hot-partition").help)[1]
    assert rules_of(sound(schema.replace("by: d", f"by: d, {shards}"))) == []


GUESSED = ["hour: timestamp", "check_in: date", "expires_on: date", "model_year: integer", "second: integer"]
GUESSED += [f"{name}: id" for name in ("yyyymm", "period", "time_bucket", "hour_start", "day_key", "monthId", "dt")]


@pytest.mark.parametrize("attribute", GUESSED)
def test_a_guess_from_a_name_is_a_warning_that_says_so(attribute):
    name = attribute.partition(":")[0]
    finding = only(planned(entity("E", f"id: ulid, {attribute}", f"D#{{{name}}}", "{id}", BUSY)), "hot-partition")
    assert finding.severity == "warning"
    assert finding.message.startswith(f"if {name} is a period of time and writes go to the current one, E would")


@pytest.mark.parametrize(("items", "expected"), [(2, ["warning"]), (5, [])])
def test_few_items_are_few_partitions(items, expected):
    plan = planned(entity("E", "id: ulid", "C#{id}", "C", BUSY.replace("{", f"{{items: {items}, ")))
    assert [finding.severity for finding in plan.findings] == expected


@pytest.mark.parametrize(("field", "value", "warns"), [("null", "AB", True), ("null", "ab", False), ("c", "AB", False)])
def test_a_when_that_only_a_folded_key_can_answer(field, value, warns):
    attributes = f"id: ulid, city: id, c: {{type: id, case: lower, field: {field}}}"
    plan = planned(entity("E", attributes, "C#{c}", "{id}", f"patterns: {{p: {{by: city, when: {{c: {value}}}}}}}"))
    assert rules_of(plan) == ["case-folding"] * warns
