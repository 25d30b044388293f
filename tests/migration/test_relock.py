"""What `lock` makes of each kind of edit."""

import pytest

from singletable.advice.repack_preview import repack_preview
from singletable.keys import Keys
from tests.migration.rollout import locks_of
from tests.support.sketch import key_of, only, planned, projections, rules_of, sound

ULID = "01ARZ3NDEKTSV4RRFFQ69G5FAV"
SHOP = """
table: {}
Order:
  attributes: {id: ulid, store: id, buyer: id, note: string, status: {enum: [open, paid]}, at: timestamp}
  key: {partition: "ORDER#{id}", sort: ORDER}
  patterns:
    recent: {by: [store], order: [at], returns: [note]}
"""
USER = """
User:
  attributes: {id: ulid, email: email}
  key: {partition: "USER#{id}", sort: USER}
  patterns:
    by_email: {by: [email], returns: keys}
"""


def edit(before, after, **options):
    return planned(after, sound(before).lock, **options)


def steps(plan):
    assert not plan.errors, "\n".join(map(str, plan.errors))
    return [step.description for step in plan.lock.migration.steps] if plan.lock.migration else []


def risks(plan):
    return {change.subject: change.risk for change in plan.changes}


@pytest.mark.parametrize(
    "after",
    [
        SHOP.replace("recent:", "latest:"),
        SHOP.replace("recent:", "latest:").replace("[note]", "keys"),
        SHOP.replace("Order:", "Purchase:"),
        SHOP.replace("Order:", "Purchase:").replace("buyer: id", "buyer: id, tip: optional number"),
        SHOP.replace("store: id", "shop: {type: id, field: store}").replace("[store]", "[shop]"),
        SHOP + "    any: {by: [store], returns: keys}",
        SHOP + "    one: {by: [id]}",
        SHOP + USER,
        SHOP.replace("paid]", "paid, sent]"),
        SHOP.replace("store: id", "store: string"),
        SHOP.replace("buyer: id", "buyer: id, tip: optional number"),
        SHOP.replace("buyer: id, ", ""),
    ],
)
def test_a_safe_change_needs_no_step_and_moves_nothing(after):
    before = sound(SHOP)
    plan = planned(after, before.lock)
    assert (steps(plan), set(risks(plan).values()), plan.step, plan.table) == ([], {"safe"}, 0, before.table)
    assert (
        plan.layout.access_paths[min(plan.layout.access_paths, key=lambda name: name.endswith("one"))]
        .key.templates[0]
        .leading_literal
        == "ORDER_BY_STORE#"
    )


def test_descriptions_workloads_and_waivers_are_no_change():
    after = SHOP.replace("recent: {", "recent: {description: x, reads: 1000000, ") + "  workload: {creates: 9000000}"
    assert edit(SHOP, after).lock == sound(SHOP).lock


def test_a_new_pattern_is_refused_until_it_is_backfilled():
    plan = edit(SHOP, SHOP + "    of_buyer: {by: [buyer]}")
    assert steps(plan) == ["create gsi2; write the new keys of Order; backfill Order", "switch on Order.of_buyer"]
    assert risks(plan) == {"Order.of_buyer": "needs-backfill", "gsi2": "several-deployments"}
    locks = list(locks_of(plan.lock))
    assert [(lock.step, lock.layout.access_paths["Order.of_buyer"].ready) for lock in locks] == [
        (1, False), (2, True), (2, True),
    ]  # fmt: skip
    with pytest.raises(ValueError, match="of_buyer"):
        Keys(plan.layout).query("Order.of_buyer", {"buyer": "b"})


def test_a_new_entity_that_no_locked_projection_covers_gets_a_gsi_and_needs_no_backfill():
    plan = edit(SHOP, SHOP + USER.replace("keys", "all"))
    assert steps(plan) == ["create gsi2", "switch on User.by_email"]
    assert plan.layout.entities["User"].keys[0].fields == ("gsi2pk", "gsi2sk")
    done = planned(SHOP + USER.replace("keys", "all"), list(locks_of(plan.lock))[-1])
    assert (repack_preview(done).indexes_after, repack_preview(done).widened) == (1, ("Order.recent",))


def test_a_wider_projection_is_a_new_gsi_on_the_same_fields():
    plan = edit(SHOP + USER, SHOP.replace("[note]", "[note, buyer]") + USER)
    assert steps(plan) == ["create gsi2", "switch on Order.recent and User.by_email", "drop gsi1"]
    assert projections(plan) == {"gsi1": "INCLUDE note", "gsi2": "INCLUDE buyer, note"}
    assert plan.table.indexes[0].key_fields == plan.table.indexes[1].key_fields
    assert plan.layout.access_paths["Order.recent"].pattern.returns == ("note",)


def test_a_changed_when_moves_the_key_in_three_steps_and_its_gsi_name_is_not_used_again():
    after = SHOP.replace("recent: {", "recent: {when: {status: open}, ")
    plan = edit(SHOP, after)
    assert steps(plan) == [
        "create gsi2; write the new keys of Order; backfill Order",
        "switch on Order.recent",
        "stop writing the old keys of Order; drop gsi1; remove the old keys from the items",
    ]
    locks = list(locks_of(plan.lock))
    orders = [lock.layout.entities["Order"] for lock in locks]
    assert [(len(one.keys), len(one.retired)) for one in orders] == [(2, 0), (2, 0), (1, 1), (1, 0)]
    assert [lock.layout.access_paths["Order.recent"].index for lock in locks] == ["gsi1"] + ["gsi2"] * 3
    again = sound(SHOP, locks[-1])
    assert (again.step, again.lock.migration.current.creates) == (4, "gsi3")


def test_a_removed_pattern_is_unread_before_it_is_unwritten():
    assert steps(edit(SHOP + USER, SHOP + USER.partition("  patterns")[0])) == [
        "stop reading the old keys of User.by_email",
        "stop writing the old keys of User; remove the old keys from the items",
    ]


def test_a_removed_entity_stays_in_the_proofs_until_its_items_are_gone():
    assert steps(edit(SHOP + USER, SHOP))[-1] == "delete the remaining User items"
    heir = USER.replace("User", "Account").replace("{id}", "{account}").replace("id: ulid", "account: id")
    finding = only(edit(SHOP + USER, SHOP + heir), "key-collision")
    assert "step 1" in finding.message
    assert "two edits" in finding.help


@pytest.mark.parametrize(
    ("old", "new", "subject"),
    [
        ("note: string", "note: id", "Order.note"),
        ("open, paid", "open", "Order.status"),
        ("buyer: id", "buyer: id, x: id", "Order.x"),
    ],
)
def test_a_promise_that_stored_items_may_break_is_checked(old, new, subject):
    plan = edit(SHOP, SHOP.replace(old, new))
    assert (steps(plan), risks(plan)) == (
        ["enforce the new types of Order; backfill Order"],
        {subject: "needs-backfill"},
    )


def test_a_value_that_stored_items_may_still_have_cannot_go_to_a_neighbour():
    def schema(job, task):
        return "".join(
            f'{name}: {{attributes: {{id: ulid, s: {{enum: {values}}}}}, key: {{partition: "{name}#{{id}}", sort: X}},'
            f' patterns: {{p: {{key: {{partition: "S#{{s}}", sort: {name}}}}}}}}}\n'
            for name, values in (("Job", job), ("Task", task))
        )

    assert "step 1" in only(edit(schema("[a, b]", "[c]"), schema("[a]", "[b, c]")), "partition-collision").message
    assert key_of(edit(schema("[a]", "[c]"), schema("[a, c]", "[c]")), "Job.p")[0] == "gsi1"


def test_a_wider_type_that_spoils_a_key_waits_for_the_new_key():
    before = SHOP.replace("[store]", "[buyer, note]")
    locks = list(locks_of(edit(before, before.replace("buyer: id", "buyer: string")).lock))
    order = {"id": ULID, "store": "s", "buyer": "a#b", "note": "n", "status": "open", "at": "2025-01-10T12:00:00.000Z"}
    with pytest.raises(ValueError, match="buyer"):
        Keys(locks[1].layout).item("Order", order)
    assert "a%23b" in Keys(locks[2].layout).item("Order", order)["gsi2pk"]


def test_a_new_entity_that_leaks_into_a_locked_pattern_fails_instead_of_moving_it():
    before = """
Order: {attributes: {c: id, o: ulid}, key: {partition: "C#{c}", sort: "ORDER#{o}"}, patterns: {p: {by: [c]}}}
"""
    plan = edit(before, before + 'Line: {attributes: {c: id, o: ulid}, key: {partition: "C#{c}", sort: "ORDER#{o}#L"}}')
    assert (rules_of(plan, "error"), key_of(plan, "Order.p")[0]) == (["query-leak"], None)


def test_a_changed_table_key_is_breaking_until_the_items_were_moved():
    after = SHOP.replace("sort: ORDER", "sort: META")
    assert "--allow-breaking Order" in only(edit(SHOP, after), "breaking-change").help
    allowed = edit(SHOP, after, allow_breaking=["Order"])
    assert (steps(allowed), key_of(allowed, "Order.recent")) == ([], key_of(sound(SHOP), "Order.recent"))
    sharded = [text.replace("recent: {", "recent: {shards: 4, ") for text in (SHOP, after)]
    assert "backfill Order" in steps(edit(*sharded, allow_breaking=["Order"]))[0]


DECLARED = SHOP.replace("table: {}", "table: {indexes: {main: {projection: all}}}").replace(
    "recent: {", "recent: {index: main, "
)


@pytest.mark.parametrize(
    ("before", "after", "words"),
    [
        (SHOP, SHOP.replace("note: string", "note: {type: string, field: n}"), "--allow-breaking"),
        (SHOP, SHOP.replace("table: {}", "table: {partition_key: PK}"), "new table"),
        (SHOP, SHOP.replace("table: {}", "table: {delimiter: '|'}"), "new table"),
        (SHOP, SHOP.replace("table: {}", "table: {indexes: {lsi: {local: true, sort_key: at}}}"), "use a GSI"),
        (DECLARED, DECLARED.replace("projection: all", "projection: [note]"), "new name"),
        (DECLARED, DECLARED.replace("[store]", "[buyer]"), "remove the pin"),
        (DECLARED, DECLARED.replace("index: main", "index: main, when: {status: open}"), "remove the pin"),
    ],
    ids=["stored field", "table key", "delimiter", "new LSI", "declared projection", "pinned by", "pinned when"],
)
def test_what_cannot_be_staged_is_refused_with_a_way_on(before, after, words):
    plan = edit(before, after)
    assert any(words in finding.help for finding in plan.errors if finding.rule == "breaking-change")
    assert plan.changes[0].risk == "breaking"


def test_a_pinned_index_keeps_its_projection_and_the_way_on_needs_no_backfill():
    pinned = SHOP.replace("recent: {", "recent: {index: gsi1, ")
    wider = pinned.replace("[note]", "all")
    assert rules_of(edit(pinned, wider), "error") == ["projection-gap"]
    assert steps(edit(pinned, wider.replace("index: gsi1, ", ""))) == [
        "create gsi2",
        "switch on Order.recent",
        "drop gsi1",
    ]
    renamed = wider.replace("gsi1", "wide").replace(
        "{}", "{indexes: {wide: {partition_key: gsi1pk, sort_key: gsi1sk}}}"
    )
    assert steps(edit(pinned, renamed)) == ["create wide", "switch on Order.recent", "drop gsi1"]


@pytest.mark.parametrize(
    ("added", "warning"),
    [
        ("    p: {by: [note]}", "Order.note can then no longer be longer than about 2,034 bytes"),
        (
            '    p: {key: {partition: "N#{id}", sort: "{note}"}}',
            "Order.note can then no longer be empty or longer than about 1,024 bytes",
        ),
        ("    p: {by: [status], order: [at]}", None),
        ("    p: {by: [store], order: [id]}", None),
    ],
    ids=["derived", "written", "of a fixed size", "in a key already"],
)
def test_an_edit_that_makes_a_value_unstorable_says_so(added, warning):
    (change,) = [one for one in edit(SHOP, SHOP + added).changes if one.subject == "Order.p"]
    assert change.description.split("; ")[1:] == ([warning] if warning else [])


def test_a_step_must_fit_the_quota():
    tight = SHOP.replace("table: {}", "table: {max_indexes: 1}")
    assert "step 1" in only(edit(tight, tight.replace("[note]", "all")), "limit-exceeded").message


def test_a_repack_keeps_what_it_can_and_does_nothing_to_a_plan_that_is_best():
    apart = (SHOP + USER).replace("table: {}", "table: {overload: false}")
    lock = edit(apart, SHOP + USER).lock
    assert (lock.migration, len(lock.layout.table.indexes)) == (None, 2)
    plan = planned(SHOP + USER, lock, repack=True)
    assert steps(plan) == [
        "write the new keys of User; backfill User",
        "switch on User.by_email",
        "stop writing the old keys of User; drop gsi2; remove the old keys from the items",
    ]
    best = sound(SHOP + USER)
    assert planned(SHOP + USER, best.lock, repack=True).lock == best.lock
    assert repack_preview(planned(SHOP + USER, best.lock)) is None


def test_a_repack_merges_keys_that_were_added_one_by_one():
    one = SHOP.replace("order: [at], ", "")
    two = one + "    of_buyer: {by: [store, buyer], returns: keys}"
    lock = list(locks_of(edit(one, two).lock))[-1]
    assert len(lock.layout.entities["Order"].keys) == 2
    repacked = sound(two, lock, repack=True).lock.target
    assert (len(repacked.entities["Order"].keys), len(repacked.table.indexes)) == (1, 1)


def test_a_key_with_a_field_of_its_own_stays_when_another_index_on_that_field_is_declared():
    before = SHOP + '    own: {key: {partition: {template: "B#{buyer}", field: P}, sort: "{at}"}}'
    after = before.replace("table: {}", "table: {indexes: {aaa: {partition_key: P, sort_key: S}}}")
    locked = list(locks_of(edit(before, after).lock))[-1]
    assert key_of(sound(after + USER, locked), "Order.own") == key_of(sound(before), "Order.own")
