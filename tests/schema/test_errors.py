"""Each mistake gives one finding, which says what is wrong and underlines it."""

import pytest

from tests.schema.reading import declared, errors, marked, only_error, order

INDEX = "table: {indexes: {by-email: {partition_key: email}}}"
BACKTRACKING = "'" + "()?" * 12 + "[a-z]+" + "".join(f"\\{n}" for n in range(1, 13)) + "\\B'"


def collection(first, second, attributes="user: id"):
    return f"""
entities:
  Review:
    attributes: {{id: ulid, user: id}}
    key: {{partition: "REVIEW#{{id}}", sort: REVIEW}}
    patterns: {{p: {{collection: inbox, {first}}}}}
  Task:
    attributes: {{id: ulid, {attributes}}}
    key: {{partition: "TASK#{{id}}", sort: TASK}}
    patterns: {{p: {{collection: inbox, {second}}}}}
"""


# The schema, the text that is underlined, and what the message or the help must say.
SHAPE = [
    (order(top="tabel: {}"), "tabel", 'unknown field "tabel"', 'did you mean "table"?'),
    (order(top="common: {}"), "common", "starts with x-"),
    (order(pattern="{bye: [user]}"), "bye", 'did you mean "by"?'),
    (order(pattern="{zzz: 1}"), "zzz", "use by, collection,"),
    (order(key='{partiton: "O#{id}", sort: O}'), "partiton", 'did you mean "partition"?'),
    (order(key="{partition: {templat: A}, sort: O}"), "templat", 'did you mean "template"?'),
    (order(key="{partition: {case: lower}, sort: O}"), "partition", "has no template"),
    (order(key='"ORDER#{id}"'), '"ORDER#{id}"', "must be a mapping", "its fields are partition, sort"),
    (order(key="{partition: '', sort: O}"), "''", "is empty"),
    (order(attributes="a: {typ: id}"), "typ", 'did you mean "type"?'),
    (order(attributes="a: [id]"), "[id]", "must be text or a mapping, but it is a list"),
    (order(attributes="a: "), "a", "must be text or a mapping, but it is empty"),
    (order(attributes="a: {type: id, case: lowr}"), "lowr", "must be lower or upper", 'did you mean "lower"?'),
    (order(attributes="a: {type: id, optional: maybe}"), "maybe", "must be true or false"),
    (order(attributes="a: {enum: red}"), "red", "must be a list"),
    (order(attributes="a: {enum: [red, [b]]}"), "[b]", "must be a single value"),
    (order(attributes="a: {pattern: [A-Z]}"), "[A-Z]", "quote text that starts with ["),
    (order(attributes="'': id"), "''", "a name in `attributes` of Order is empty"),
    (order(pattern="{by: {user: 1}}"), "by", "must be text or a list, but it is a mapping"),
    (order(pattern="{by: [user, [at]]}"), "[at]", "the 2nd item of `by` of Order.p must be text"),
    (order(pattern="{by: [user], shards: many}"), "many", 'must be a whole number, but it is "many"'),
    (order(pattern="{by: [user], shards: 0}"), "0", "must be at least 1"),
    (order(pattern="{by: [user], shards: 1001}"), "1001", "must be at most 1,000"),
    (order(pattern="{share: 1.5}"), "1.5", "must be at most 1"),
    (order(pattern="{reads: nan}"), "nan", "must be a number"),
    (order(pattern="{when: {note: {exist: false}}}"), "exist", 'did you mean "exists"?'),
    (
        order(pattern="{when: {user: [a, {b: c}]}}"),
        "{b: c}",
        "the 2nd item of `when.user` of Order.p must be a single value",
    ),
    (order(pattern="{when: [paid]}"), "[paid]", "must be a mapping"),
    (order(top="table: {isolation: prefx}"), "prefx", 'did you mean "prefix"?'),
    (order(top="table: {sort_key: {field: s, type: Q}}"), "Q", "must be S, N, B, string, number or binary"),
    (order(top="table: {indexes: {abc: {sort_key: [a, {type: N}]}}}"), "{type: N}", "has no field"),
    (order(entity="workload: {updates: [{attributes: [total]}]}"), "{attributes: [total]}", "has no count"),
    (order(entity="workload: {updates: [3]}"), "3", "must be a mapping"),
    (order(entity="workload: {items: -1}"), "-1", "must be at least 0"),
    ("entities: [Order]", "[Order]", "`entities` must be a mapping"),
    ("name: shop", "name: shop", "has no entities"),
    ("- a", "- a", "the schema must be a mapping, but it is a list"),
]
ATTRIBUTES = [
    (order(attributes="a: uild"), "uild", 'Order.a has the unknown type "uild"', "did you mean"),
    (order(attributes="a: optional datetime"), "optional datetime", 'did you mean "optional timestamp"?'),
    (order(attributes="a: {type: int}"), "int", 'did you mean "integer"?'),
    (order(attributes="a: {type: ulid, max_length: 5}"), "5", "every ulid is longer than its max_length of 5"),
    (order(attributes="a: {pattern: 'a{9}', max_length: 5}"), "5", "its pattern needs more than its max_length"),
    (order(attributes="a: {type: id, pattern: 'a#b'}"), "'a#b'", "no id matches", "never holds the delimiter"),
    (order(attributes="a: {type: integer, width: 3, pattern: '00[0-9]'}"), "'00[0-9]'", "before it is padded"),
    (order(attributes="a: {type: uuid, pattern: '[A-F-]+'}"), "'[A-F-]+'", "Order.a can have no value"),
    (order(attributes="a: {pattern: '/^[a-z]+$/'}"), "'/^[a-z]+$/'", "no string matches its pattern"),
    (order(attributes="a: {pattern: '(?=a)b+'}"), "'(?=a)b+'", "no string matches its pattern"),
    (order(attributes=f"a: {{pattern: {BACKTRACKING}}}"), BACKTRACKING, "too many steps to match even"),
    (order(attributes="a: {optional: true}"), "a", "Order.a has no type"),
    (order(attributes="$shard: id"), "$shard", "named $shard"),
    (order(attributes="'a{b}': id"), "'a{b}'", "named a{b}", 'field: "a{b}"'),
    (order(attributes="'a:escaped': id"), "'a:escaped'", "named a:escaped"),
    (order(attributes="a: {enum: []}"), "[]", "empty enum"),
    (order(attributes="a: {enum: [x, '']}"), "''", "is empty"),
    (order(attributes="a: {type: integer, enum: [1, 1.5]}"), "1.5", "must be a whole number"),
    (order(attributes="a: {type: integer, width: 2, enum: [1, 100]}"), "100", "does not fit its width"),
    (order(attributes="a: {type: integer, width: 2, const: -1}"), "-1", "does not fit its width"),
    (order(attributes="a: {type: number, enum: [x]}"), "x", "is not a number"),
    (order(attributes="a: {type: boolean, const: 2}"), "2", "is not true or false"),
    (order(attributes="a: {type: id, enum: [a#b]}"), "a#b", "holds the delimiter"),
    (order(attributes="a: {type: ulid, const: abc}"), "abc", "ULID in upper case"),
    (order(attributes="a: {type: date, const: 2025-02-30}"), "2025-02-30", "is not a real date"),
    (order(attributes="a: {type: email, const: bob}"), "bob", "is not an email"),
    (order(attributes="a: {enum: [ab, abc], max_length: 2}"), "abc", "max_length of 2"),
    (order(attributes="a: {enum: [ab, a1], pattern: '[a-z]+'}"), "a1", "does not match its pattern"),
    (order(attributes="a: {enum: [x], const: y}"), "y", "which its enum lacks"),
    (order(attributes="a: {const: x, optional: true}"), "a", "cannot be optional"),
    (order(attributes="a: {pattern: '(a'}"), "'(a'", "pattern that cannot be used"),
    (order(attributes="a: {type: number, width: 3}"), "3", "only an integer"),
    (order(attributes="a: {type: map, enum: [x]}"), "[x]", "takes no enum"),
    (order(attributes="a: {type: id, field: null}"), "null", "its value would be lost"),
    (
        order(attributes="a: {type: id, field: null}", pattern='{key: {partition: "A#{a}", sort: "{note}"}}'),
        "null",
        "no key that every item has",
    ),
]
KEYS = [
    (order(key='{partition: "O#{usr}", sort: O}'), '"O#{usr}"', 'Order has no attribute "usr"', 'mean "user"?'),
    (order(key='{partition: "O#{id", sort: O}'), '"O#{id"', "is malformed", "unmatched"),
    (order(key='{partition: "O#{}", sort: O}'), '"O#{}"', "names no attribute"),
    (order(key='{partition: "{user:lower}", sort: O}'), '"{user:lower}"', "{user:escaped}"),
    (order(key='{partition: {template: "{usr}"}, sort: O}'), '"{usr}"', 'no attribute "usr"'),
    (order(key='{partition: "O#{blob}", sort: O}'), '"O#{blob}"', "cannot stand in a template"),
    (order(key='{partition: O, sort: "N#{note}"}'), '"N#{note}"', "optional attribute note"),
    (order(key='{partition: "O#{id}"}'), "key", "has no sort, but the table has the sort key sk"),
    (order(key="{sort: O}"), "key", "has no partition"),
    (order(top="table: {sort_key: null}"), "ORDER", "the table has no sort key"),
    ("entities: {Order: {attributes: {id: id}}}", "Order", "Order has no key"),
]
PATTERNS = [
    (order(pattern="{by: [user, usr]}"), "usr", 'no attribute "usr"'),
    (order(pattern="{order: att}"), "att", 'did you mean "at"?'),
    (order(pattern="{returns: [totl]}"), "totl", 'did you mean "total"?'),
    (order(pattern="{returns: KEYS_ONLY}"), "KEYS_ONLY", 'did you mean "keys"?'),
    (order(pattern="{filter: [payd]}"), "payd", 'did you mean "paid"?'),
    (order(pattern="{by: [user, user]}"), "user", "twice in `by`"),
    (order(pattern="{by: [user], order: [user]}"), "user", "in both `by` and `order`"),
    (order(pattern="{by: [blob]}"), "blob", "pin the pattern to a declared index"),
    (order(attributes="a: list", pattern="{order: [a], index: by-email}", top=INDEX), "a", "no template can hold"),
    (order(pattern="{shards: 4, key: {partition: A, sort: B}}"), "4", "never a key written by hand"),
    (order(pattern="{shards: 4, index: table}"), "4", "never the table key"),
    (order(pattern="{index: table, key: {partition: A, sort: B}}"), "key", "is not Order's table key"),
    (order(pattern="{key: {sort: B}}"), "key", "has no partition"),
    (order(pattern="{index: by_email}", top=INDEX), "by_email", 'did you mean "by-email"?'),
    (order(pattern="{index: Table}"), "Table", 'did you mean "table"?'),
    (order(pattern="{when: {payd: true}}"), "payd", 'did you mean "paid"?'),
    (order(pattern="{when: {paid: maybe}}"), "maybe", "is not true or false"),
    (order(attributes="s: {enum: [open, held]}", pattern="{when: {s: [held, opn]}}"), "opn", 'mean "open"?'),
    (order(pattern="{when: {user: []}}"), "[]", "lists no value"),
    (order(pattern="{when: {blob: x}}"), "x", "cannot compare"),
    (order(pattern="{when: {user: {exists: false}}}"), "user", "every item has it"),
    (order(pattern="{order: [note], when: {note: {exists: false}}}"), "note", "no item would match"),
    (order(pattern="{collection: Order.p}"), "Order.p", "named like a pattern"),
    (order(entity="workload: {updates: [{attributes: [totl], count: 1}]}"), "totl", 'mean "total"?'),
    (collection("by: [user]", "by: [user]", "user: ulid"), "[user]", "Task.user is ulid, and Review.user is id"),
    (collection("by: [user]", "by: [u]", "u: {type: id, case: lower}"), "[u]", "id in lower case"),
    (collection("by: [user]", "by: [user, id]"), "[user, id]", "by [user, id] and by [user]"),
    (collection("by: [user]", "by: [user], shards: 2"), "2", "2 and 1 shards"),
    (
        "entities:\n  A: {key: &k {partition: A, sort: A}, patterns: {b.c: {}}}\n  A.b: {key: *k, patterns: {c: {}}}",
        "c",
        '"A.b.c" names a pattern',
    ),
    ("entities:\n  A: {key: &k {partition: A, sort: A}, patterns: {b: {}}}\n  A.b: {key: *k}", "b", '"A.b" names'),
]
TABLE = [
    (order(top="table: {delimiter: '::'}"), "'::'", "is not one character"),
    *((order(top=f"table: {{delimiter: '{char}'}}"), f"'{char}'", "a letter, a digit") for char in "x7%{é"),
    (order(top="table: {partition_key: k, sort_key: k}"), "k", 'are both "k"'),
    (order(top="table: {ttl: totl}"), "totl", "no entity has", 'did you mean "total"?'),
    (order(top="table: {ttl: at}"), "timestamp", "would never expire"),
    (order(top="table: {indexes: {table: {}}}"), "table", 'cannot be named "table"'),
    (order(top="table: {indexes: {abc: {partition_key: []}}}"), "[]", "empty partition_key"),
    (order(top="table: {indexes: {abc: {partition_key: a, sort_key: a}}}"), "abc", "one field twice"),
    (order(top="table: {indexes: {lsi: {local: true, partition_key: x}}}"), "x", "the table's partition key, pk"),
    (order(top="table: {indexes: {lsi: {local: true, sort_key: null}}}"), "null", "has no sort key"),
    (order(top="table: {sort_key: ~, indexes: {lsi: {local: yes}}}", key="{partition: A}"), "yes", "cannot have"),
    (order(top="name: ../shop"), "../shop", "cannot name its lock file"),
    (order(top="name: '..'"), "'..'", "cannot name its lock file"),
    (order(top="waivers: [{rule: invalid-shema, at: Order, reason: r}]"), "invalid-shema", 'mean "invalid-schema"'),
    (order(top="waivers: [{rule: invalid-schema, at: Order, reason: ' '}]"), "' '", "has no reason"),
    (order(top="waivers: [{rule: invalid-schema, at: [], reason: r}]"), "[]", "names no party"),
    (
        order(top="waivers:\n- {rule: invalid-schema, at: A}"),
        "{rule: invalid-schema, at: A}",
        "the 1st waiver has no reason",
    ),
    ("source: {}", "source", "must name one file"),
    ("source: {electrodb: a, onetable: b}", "source", "must name one file"),
    ("source: {electro: a}\nentities: {A: {}}", "electro", 'did you mean "electrodb"?'),
]
CASES = SHAPE + ATTRIBUTES + KEYS + PATTERNS + TABLE


@pytest.mark.parametrize("case", CASES, ids=[case[2] for case in CASES])
def test_one_mistake_is_one_finding(tmp_path, case):
    text, underlined, *phrases = case
    finding = only_error(tmp_path, text)
    for phrase in phrases:
        assert phrase in str(finding)
    assert finding.locations[0].file == str(tmp_path / "shop.yaml")
    assert marked(text, finding.locations[0]) == underlined


def test_errors_of_every_kind_come_at_once(tmp_path):
    text = """\
    table: {isolation: none, ttl: expires}
    entities:
      Broken: 7
      Order:
        attributes: {id: ulid, kind: strng, n: {type: integer, width: wide}, id: ulid}
        key: {partition: ORDER#{id}, sort: "{kind}#{n}#{missing}"}
        patterns:
          first: {by: [id], shards: lots, order: [nope]}
          second: {by: [[id], absent]}
      User:
        atributes: {id: ulid}
        key: {partition: "USER#{id}"}
    waivers:
      - {rule: no-such, at: Order}
      - {rule: nor-this, at: Order, reason: why not}
    """
    found = {(finding.locations[0].line, marked(text, finding.locations[0])) for finding in errors(tmp_path, text)}
    assert found == {
        (1, "none"),
        (3, "7"),
        (5, "strng"),
        (5, "wide"),
        (5, "id"),
        (6, "ORDER#{id}"),
        (6, '"{kind}#{n}#{missing}"'),
        (8, "lots"),
        (8, "nope"),
        (9, "[id]"),
        (9, "absent"),
        (11, "atributes"),
        (12, "key"),
        (14, "no-such"),
        (14, "{rule: no-such, at: Order}"),
        (15, "nor-this"),
    }


def test_an_unknown_ttl_is_not_hidden_by_an_error_in_a_key(tmp_path):
    text = order(top="table: {ttl: expires}", key='{partition: "{usr}", sort: A}')
    assert {marked(text, finding.locations[0]) for finding in errors(tmp_path, text)} == {"expires", '"{usr}"'}


def test_every_unknown_attribute_of_a_template_is_named(tmp_path):
    found = errors(tmp_path, order(key='{partition: "{usr}#{idd}", sort: A}'))
    assert [finding.message for finding in found] == ['Order has no attribute "idd"', 'Order has no attribute "usr"']


def test_a_broken_attribute_is_not_reported_again_where_it_is_used(tmp_path):
    text = order(attributes="a: nmber", key='{partition: "{a}", sort: A}', pattern="{by: a}", top="table: {ttl: a}")
    assert "unknown type" in only_error(tmp_path, text).message


def test_an_attribute_with_an_error_of_its_own_is_still_suggested(tmp_path):
    found = errors(tmp_path, order(attributes="email: text", pattern="{by: emial}"))
    assert {finding.help for finding in found} == {'did you mean "email"?', 'did you mean "string"?'}


def unique_times(first, second):
    return f"""
entities:
  Booking:
    attributes: {{id: ulid, at: {first}}}
    key: {{partition: "BOOKING#{{id}}", sort: BOOKING}}
    unique: {{slot: [at]}}
  Hold:
    attributes: {{id: ulid, at: {second}}}
    key: {{partition: "HOLD#{{id}}", sort: HOLD}}
    unique: {{slot: [at]}}
"""


@pytest.mark.parametrize(("first", "second"), [("seconds", "epoch"), ("epoch", "epoch_millis"), ("millis", "micros")])
def test_entities_that_share_a_unique_time_must_agree_on_its_format(tmp_path, first, second):
    text = unique_times(f"{{type: timestamp, format: {first}}}", f"{{type: timestamp, format: {second}}}")
    finding = only_error(tmp_path, text)
    assert finding.message == (
        'Hold and Booking cannot share the unique value "slot": '
        f"it is [timestamp in the format {second}] in one, and [timestamp in the format {first}] in the other"
    )
    assert "`format`" in finding.help
    assert [at.path for at in finding.locations] == ["entities.Hold.unique.slot", "entities.Booking.unique.slot"]


@pytest.mark.parametrize(("first", "format"), [("timestamp", "millis"), ("{type: timestamp, format: epoch}", "epoch")])
def test_times_of_one_format_may_share_a_unique_name(tmp_path, first, format):
    declaration = declared(tmp_path, unique_times(first, f"{{type: timestamp, format: {format}}}"))
    assert [entity.unique for entity in declaration.entities.values()] == [{"slot": ("at",)}] * 2
