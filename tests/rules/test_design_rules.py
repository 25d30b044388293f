"""Each design rule on a schema that breaks it, and on the same schema mended."""

import json
import re

import pytest

from tests.support.sketch import only, planned, rules_of, sound


def entity(name, attributes, partition, sort, patterns="", extra=""):
    key = f"key: {{partition: {json.dumps(partition)}, sort: {json.dumps(sort)}}}"
    return f"{name}: {{attributes: {{{attributes}}}, {key}, patterns: {{{patterns}}}, {extra}}}\n"


def thing(attributes, patterns, name="Thing", extra=""):
    return entity(name, f"id: ulid, {attributes}", name.upper() + "#{id}", "X", patterns, extra)


def table(indexes):
    return f"table: {{indexes: {{{indexes}}}}}\n"


ORDER = entity("Order", "c: id, o: id", "C#{c}", "DOC#{o}")
INVOICE = entity("Invoice", "c: id, i: id", "C#{c}", "DOC#{i}")
LISTED = entity("Order", "c: id, o: ulid", "C#{c}", "ORDER#{o}", "p: {by: [c], index: table}")
LINE = entity("Line", "c: id, o: ulid, n: id", "C#{c}", "ORDER#{o}#LINE#{n}")
PINNED = 'p: {index: gsi1, key: {partition: "S#{s}", sort: "NAME#{id}"}}'
RIVALS = "".join(thing("s: id", PINNED.replace("NAME", name), name) for name in ("Job", "Task"))
NAMED = thing("name: string", 'p: {by: [name], key: {partition: ALL, sort: "{name}#{id}"}}')
SORTED = thing("org: id, name: id", 'p: {by: [org], order: [name], key: {partition: "O#{org}", sort: "{name}#{id}"}}')

# The rule, a schema that breaks it, and the template that the help's suggestion replaces.
SUGGESTED = [
    ("key-collision", ORDER + INVOICE, "DOC#{i}"),
    ("ambiguous-key", entity("Seat", "v: id, a: string, b: string", "V#{v}", "{a}#{b}"), "{a}#{b}"),
    ("ambiguous-key", entity("Seat", "v: id, a: id, b: id", "V#{v}", "{a}{b}"), "{a}{b}"),
    ("partition-collision", RIVALS, "S#{s}"),
    ("query-leak", LISTED + LINE, "ORDER#{o}#LINE#{n}"),
    ("query-leak", NAMED, "{name}#{id}"),
    ("sort-order", SORTED, "{name}#{id}"),
    ("unsafe-delimiter", NAMED, "{name}#{id}"),
    ("bare-key", RIVALS.replace("S#{s}", "{id}", 1), "{id}"),
    ("avoidable-index", RIVALS.replace("index: gsi1, ", ""), "S#{s}"),
    ("avoidable-index", LISTED.replace(", index: table", "") + LINE, "ORDER#{o}#LINE#{n}"),
    ("avoidable-index", entity("T", "o: id, n: string, i: id", "O#{o}", "T#{n}#{i}", "p: {by: [o, n]}"), "T#{n}#{i}"),
]


@pytest.mark.parametrize(("rule", "schema", "template"), SUGGESTED, ids=[f"{c[0]}:{c[2]}" for c in SUGGESTED])
def test_the_suggested_repair_passes(rule, schema, template):
    suggestion = re.search(r'"[^"]*"', only(planned(schema), rule).help)[0]
    assert rule not in rules_of(sound(schema.replace(json.dumps(template), suggestion, 1)))


TWO_KEYS = 'a: {index: gsi1, key: {partition: "A#{s}", sort: A}}, b: {index: gsi1, key: {partition: "B#{s}", sort: B}}'
BY_S = "p: {by: [s], index: main}"
MAIN = table("main: {partition_key: s}")
WIDE = ", ".join(f"f{number}" for number in range(21))

# The rule, a schema that breaks it, words of the message, and an edit that mends it.
MENDED = [
    ("partition-collision", RIVALS, "Job and Task", "index: gsi1", "index: gsi1, collection: work"),
    ("partition-collision", RIVALS, "Job and Task", "Job:", "table: {isolation: prefix}\nJob:"),
    ("partition-collision", MAIN + thing("s: id", BY_S) + thing("s: id ", "", "Other"), "Other", "s: id ", "t: id"),
    (
        "query-leak",
        table("main: {partition_key: s, sort_key: n}").replace("{indexes", "{isolation: prefix, indexes")
        + thing("s: id, n: number", BY_S)
        + thing("s: id, n: number ", "", "Other"),
        "Other",
        "n: number ",
        "m: number",
    ),
    (
        "query-leak",
        entity("T", "o: id, a: id, b: id", "O#{o}", "{a}#{b}", "p: {by: [o, b], index: table}"),
        "other `by` values",
        "[o, b]",
        "[o, a]",
    ),
    (
        "query-leak",
        (LISTED + entity("Note", "c: id", "C#{c}", "NOTE", "p: {by: [c], index: table}")).replace(
            "index: table", "index: table, collection: all"
        )
        + entity("Z", "c: id", "C#{c}", "Z", "q: {by: [c]}"),
        "the collection all",
        "q: {",
        "q: {collection: all, ",
    ),
    (
        "sort-order",
        entity("T", "o: id, n: integer", "O#{o}", "N#{n}", "p: {by: [o], order: [n], index: table}"),
        "order of n",
        "n: integer",
        "n: {type: integer, width: 4}",
    ),
    (
        "sort-order",
        entity("T", "o: id, a: date, b: date", "O#{o}", "{a}#{b}", "p: {by: [o], order: [b], index: table}"),
        "order of b",
        "[b]",
        "[a, b]",
    ),
    ("unserved-pattern", thing("s: id", "p: {by: [s], index: table}"), "needs id", "by: [s]", "by: [id]"),
    ("unserved-pattern", thing("s: id", "p: {by: [id, s], index: table}"), "lacks", ", index: table", ""),
    (
        "unserved-pattern",
        table("main: {partition_key: s, sort_key: t}") + thing("s: id, t: optional id", BY_S),
        "would miss items",
        "optional id",
        "id",
    ),
    (
        "unserved-pattern",
        MAIN + thing("s: id, t: boolean", BY_S.replace("{", "{when: {t: true}, ")),
        "does not ask for",
        "when: {t: true}",
        "filter: [t]",
    ),
    (
        "unserved-pattern",
        MAIN + thing("t: id", "p: {by: [t], index: main}") + thing("s: id", "", "Other"),
        "would find nothing",
        "t: id",
        "t: {type: id, field: s}",
    ),
    (
        "unserved-pattern",
        thing("s: id", 'p: {index: abc, key: {sort: "{s}"}}'),
        "no partition",
        "{sort",
        "{partition: A, sort",
    ),
    (
        "unserved-pattern",
        RIVALS.replace("index: gsi1", "collection: c").replace("S#", "Z#", 1),
        "collection c",
        "Z#",
        "S#",
    ),
    ("index-conflict", thing("s: id", TWO_KEYS), "two keys in gsi1", "b: {index: gsi1", "b: {index: gsi2"),
    ("index-conflict", thing("s: id, pk: id", ""), "field pk", "pk: id", "pk: {type: id, field: other}"),
    (
        "index-conflict",
        entity("A", "o: id, n: number", "A#{o}", "{n}") + entity("B", "o: id", "B#{o}", "B"),
        "would refuse B",
        '"{n}"',
        '"N#{n}"',
    ),
    (
        "index-conflict",
        MAIN + thing("s: id", BY_S) + thing("s: boolean", "", "Zed"),
        "type boolean",
        "s: boolean",
        "t: id",
    ),
    (
        "index-conflict",
        table("gsi1: {partition_key: P, sort_key: S}")
        + thing("s: id", 'p: {index: gsi1, key: {partition: "S#{s}", sort: {template: X, field: SS}}}'),
        "P and SS",
        "SS",
        "S",
    ),
    (
        "index-conflict",
        thing("s: id", PINNED, "A", "owner: a") + thing("s: id", PINNED.replace("S#", "T#"), "B", "owner: b"),
        "different owners",
        "owner: b",
        "owner: a",
    ),
    (
        "projection-gap",
        table("main: {partition_key: s, projection: keys}") + thing("s: id, t: id", BY_S),
        "id and t",
        "projection: keys",
        "projection: [id, t]",
    ),
    ("limit-exceeded", table("ab: {partition_key: s}") + thing("s: id", ""), "index name", "ab:", "abc:"),
    (
        "limit-exceeded",
        table(f"main: {{partition_key: s, projection: [{WIDE}]}}") + thing("s: id", ""),
        "21",
        ", f20",
        "",
    ),
    (
        "limit-exceeded",
        table(", ".join(f"wide{n}: {{projection: [{WIDE[:-5]}]}}" for n in range(6))) + thing("s: id", ""),
        "120",
        f"wide5: {{projection: [{WIDE[:-5]}]}}",
        "wide5: {projection: all}",
    ),
    (
        "limit-exceeded",
        table(", ".join(f"lsi{n}: {{local: true, sort_key: k{n}}}" for n in range(6))) + thing("s: id", ""),
        "6 LSIs",
        "lsi5: {local: true,",
        "lsi5: {partition_key: s,",
    ),
    (
        "limit-exceeded",
        table("main: {partition_key: [a, b, c, d, e]}") + thing("s: id", ""),
        "5 attributes",
        ", e]",
        "]",
    ),
    ("limit-exceeded", table("main: {partition_key: " + "é" * 128 + "}") + thing("s: id", ""), "256 bytes", "é}", "e}"),
    ("limit-exceeded", entity("T", "o: id, u: ulid", "O#{o}", "X" * 999 + "{u}"), "1,025 bytes", '"X', '"'),
    ("limit-exceeded", thing("s: id", "", extra="workload: {item_size: 409601}"), "409,601", "601", "600"),
    ("unpadded-number", entity("T", "o: id, n: integer", "O#{o}", "N#{n}"), "as text", '"N#', '"'),
    (
        "case-folding",
        "T: {attributes: {a: id, b: id}, key: {partition: {template: 'A#{a}', case: lower},"
        " sort: {template: '{b}', case: upper}}}",
        "T.a and T.b",
        ": id",
        ": uuid",
    ),
    ("filtered-read", thing("s: id", "p: {by: [id], filter: [s], max_items: 101}"), "101", "101", "100"),
    (
        "filtered-read",
        thing("s: boolean", "p: {by: [id], when: {s: true}, index: table}"),
        "any number",
        "index:",
        "max_items: 1, index:",
    ),
    (
        "wide-projection",
        thing("s: id", "p: {by: [s]}") + thing("s: id", "p: {by: [s], returns: keys}", "Big"),
        "Big (id, s)",
        "returns: keys",
        "returns: keys, dedicated: true",
    ),
]


@pytest.mark.parametrize(("rule", "schema", "words", "old", "new"), MENDED, ids=[f"{c[0]}:{c[2]}" for c in MENDED])
def test_a_rule_fires_and_is_quiet_once_mended(rule, schema, words, old, new):
    assert words in only(planned(schema), rule).message
    assert rule not in rules_of(planned(schema.replace(old, new)))


def test_a_collision_shows_both_items_and_their_key():
    finding = only(planned(ORDER + INVOICE), "key-collision")
    assert finding.message == "an Invoice can overwrite an Order"
    pattern = r'Order\(c="(\w+)", o="(\w+)"\) and Invoice\(c="\1", i="\2"\) are both stored at pk="C#\1", sk="DOC#\2"'
    assert re.fullmatch(pattern, finding.example)
    assert [at.path for at in finding.locations] == ["entities.Invoice.key.sort", "entities.Order.key.sort"]


def test_when_narrows_what_a_key_can_hold():
    schema = RIVALS.replace("s: id", "s: {enum: [a, b]}")
    assert rules_of(planned(schema)) == ["hot-partition", "partition-collision"]
    sound(schema.replace("index:", "when: {s: a}, index :", 1).replace("index:", "when: {s: b}, index:"))


def test_an_lsi_that_lacks_an_attribute_only_warns():
    lsi = table("main: {local: true, sort_key: s, projection: keys}")
    assert only(sound(lsi + thing("s: id", "p: {by: [id], index: main}")), "projection-gap").severity == "warning"


def test_what_cannot_be_decided_fails_and_can_be_waived():
    irregular = entity("A", r"a: {pattern: '(\w+)-\1'}", "K#{a}", "X") + entity("B", "b: id", "K#a{b}-b", "X")
    assert rules_of(planned(irregular), "error") == ["unproven"]
    sound(irregular + "waivers: [{rule: unproven, at: [A, B], reason: the halves are equal}]")


def test_a_waiver_must_name_every_party():
    waiver = "waivers: [{rule: key-collision, at: NAMES, reason: known}]"
    assert rules_of(sound(ORDER + INVOICE + waiver.replace("NAMES", "[Order, Invoice]"))) == []
    partial = planned(ORDER + INVOICE + waiver.replace("NAMES", "Order"))
    assert rules_of(partial) == ["key-collision", "stale-waiver"]
    assert "[Invoice, Order]" in only(partial, "stale-waiver").help
    third = planned(ORDER + INVOICE + INVOICE.replace("Invoice", "Quote") + waiver.replace("NAMES", "[Order, Invoice]"))
    assert ["Quote" in finding.message for finding in third.errors] == [True, True]


def test_what_dynamodb_would_refuse_cannot_be_waived():
    plan = planned(table("ab: {}") + thing("s: id", "") + "waivers: [{rule: limit-exceeded, at: ab, reason: please}]")
    assert rules_of(plan) == ["limit-exceeded", "stale-waiver"]


def test_a_conflict_that_would_lose_a_value_cannot_be_waived():
    waiver = "waivers: [{rule: index-conflict, at: Thing, reason: please}]"
    for schema in (thing("s: id", TWO_KEYS), thing("pk: id", ""), thing("a: id, b: {type: id, field: a}", "")):
        assert rules_of(planned(schema + waiver), "error") == ["index-conflict"]


def test_a_suggestion_replaces_a_separator_that_is_not_the_delimiter():
    assert '"{a}#{b}"' in only(planned(entity("T", "v: id, a: id, b: id", "V#{v}", "{a}-{b}")), "ambiguous-key").help


def test_a_waiver_for_a_rule_that_did_not_run_is_not_stale():
    assert rules_of(sound(ORDER + "waivers: [{rule: unused-index, at: old, reason: read by a script}]")) == []


@pytest.mark.parametrize(
    "options", ["indexes: {main: {partition_key: sk, sort_key: pk}}", "tenant: id"], ids=["inverted GSI", "tenant"]
)
def test_claims_on_other_fields_than_the_tables_leave_only_the_index_conflict(options):
    partition, sort = {"template": "A#{id}", "field": "aa"}, {"template": "A", "field": "bb"}
    astray = entity("A", "id: id, e: id", partition, sort, extra="unique: {e: [id, e]}")
    schema = f"table: {{partition_key: pk, sort_key: sk, {options}}}\n" + astray + entity("B", "id: id", "B#{id}", "B")
    assert rules_of(planned(schema), "error") == ["index-conflict"]
