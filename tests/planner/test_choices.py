import pytest

from tests.support.sketch import key_of, only, planned, projections, rules_of, sound


def order(patterns, attributes="", table=""):
    return f"""
table: {{{table}}}
Order:
  attributes: {{id: ulid, store: id, name: string, at: timestamp, total: number, {attributes}}}
  key: {{partition: "ORDER#{{id}}", sort: ORDER}}
  patterns: {{{patterns}}}
"""


USER = """
User:
  attributes: {id: ulid, email: email, store: id}
  key: {partition: "USER#{id}", sort: USER}
  patterns: {by_email: {by: [email], returns: keys}}
"""


def test_a_chain_shares_one_key_and_the_plan_says_so():
    plan = sound(order("a: {by: [store]}, b: {by: [name, store], order: [at]}, one: {by: [id]}"))
    assert key_of(plan, "Order.a") == ("gsi1", "ORDER_BY_STORE#{store}", "ORDER#{name:escaped}#{at}")
    assert plan.reasons == {
        "Order.a": "has a derived key",
        "Order.b": "shares Order.a's key",
        "Order.one": "served by the table key",
    }


def test_a_question_rides_on_a_hand_written_key_and_widens_its_projection():
    written = 'w: {key: {partition: "S#{store}", sort: "{at}"}, returns: keys}'
    plan = sound(order(written + ", r: {by: [store], order: [at], returns: [name], filter: [total], max_items: 9}"))
    assert plan.reasons["Order.r"] == "shares Order.w's key"
    assert projections(plan) == {"gsi1": "INCLUDE name, total"}


def test_a_constant_partition_serves_only_questions_without_by():
    plan = sound(order("all: {order: [store]}, of_store: {by: [store]}"))
    assert key_of(plan, "Order.all")[1:] == ("ORDER_LIST#", "ORDER#{store}")
    assert len(plan.table.indexes) == 2


def test_a_number_as_the_only_sort_attribute_is_a_number_key_on_a_gsi_of_its_own():
    plan = sound(order("top: {by: [store], order: [total]}") + USER)
    assert key_of(plan, "Order.top")[2] == "{total}"
    assert [index.sort[0].type for index in plan.table.indexes] == ["N", "S"]
    assert "a Number sort key" in plan.index_reason


def test_an_order_that_no_text_can_keep_points_to_width_and_multi_attribute_indexes():
    finding = only(planned(order("top: {by: [store], order: [total, at]}")), "sort-order")
    assert "`width`" in finding.help
    assert "multi-attribute" in finding.help
    indexes = "indexes: {top: {partition_key: store, sort_key: [total, at]}}"
    plan = sound(order("top: {by: [store], order: [total, at]}", table=indexes))
    assert key_of(plan, "Order.top") == ("top", "{store}", "{total}", "{at}")
    assert plan.layout.entities["Order"].keys == ()


def test_under_another_delimiter_free_text_in_an_order_ends_the_key():
    patterns = "a: {by: [store], order: [name]}, b: {by: [store, name], order: [at]}"
    assert len(sound(order(patterns)).table.indexes) == 1
    assert len(sound(order(patterns, table='delimiter: "|"')).table.indexes) == 2


def test_a_derived_token_avoids_what_a_written_key_starts_with():
    rival = USER.replace("{by: [email], returns: keys}", '{key: {partition: "ORDER_BY_STORE#{store}", sort: U}}')
    plan = sound(order("a: {by: [store]}") + rival)
    assert key_of(plan, "Order.a")[:2] == ("gsi1", "ORDER_BY_STORE2#{store}")
    plan = sound(order("a: {by: [store]}") + rival.replace("ORDER_BY_STORE#{store}", "ORDER{email}"))
    assert len(plan.table.indexes) == 1
    plan = sound(order("a: {by: [store]}") + rival.replace("ORDER_BY_STORE#{store}", "{store}#{email}"))
    assert key_of(plan, "Order.a")[:2] == ("gsi1", "#ORDER_BY_STORE#{store}")


def test_dedicated_and_overload_false_give_keys_their_own_gsis():
    assert len(sound(order("a: {by: [store]}") + USER).table.indexes) == 1
    assert len(sound(order("a: {by: [store]}", table="overload: false") + USER).table.indexes) == 2
    assert len(sound(order("a: {by: [store], dedicated: true}, b: {by: [store]}") + USER).table.indexes) == 2
    assert len(sound(order("a: {by: [id], dedicated: true}")).table.indexes) == 1


def test_a_free_key_joins_a_declared_gsi_only_where_the_projection_covers_it():
    table = "indexes: {GSI1: {partition_key: PK1, sort_key: SK1, projection: keys}}"
    plan = sound(order("a: {by: [store]}", table=table) + USER)
    assert (key_of(plan, "User.by_email")[0], key_of(plan, "Order.a")[0]) == ("GSI1", "gsi1")


def test_nothing_is_written_into_an_index_on_plain_attributes():
    plan = sound(order("a: {by: [store]}", table="indexes: {by-mail: {partition_key: email, sort_key: id}}") + USER)
    assert (key_of(plan, "User.by_email")[0], key_of(plan, "Order.a")[0]) == ("by-mail", "gsi1")


def test_an_index_on_the_stored_value_does_not_serve_a_lookup_that_folds_case():
    schema = "table: {indexes: {by-mail: {partition_key: email}}}" + USER.replace(
        ": email,", ": {type: email, case: lower},"
    )
    assert key_of(sound(schema), "User.by_email")[0] == "gsi1"
    assert (
        "does not fold"
        in only(planned(schema.replace("[email],", "[email], index: by-mail,")), "unserved-pattern").message
    )


def test_a_declared_index_that_nothing_reads_is_left_alone_and_takes_its_attributes_types():
    table = "indexes: {other: {partition_key: state, sort_key: task}, totals: {partition_key: name, sort_key: total}}"
    plan = sound(order("a: {by: [store]}", table=table))
    assert key_of(plan, "Order.a")[0] == "gsi1"
    assert plan.table.index_named("totals").sort[0].type == "N"


def test_generated_names_avoid_attributes():
    assert projections(sound(order("a: {by: [store]}", "gsi1pk: string"))) == {"gsi2": "ALL"}


def test_a_pin_without_a_key_gets_one_derived_for_that_index():
    plan = sound(order("a: {by: [store], index: main}, b: {by: [store, at]}"))
    assert key_of(plan, "Order.b") == ("main", "ORDER_BY_STORE#{store}", "ORDER#{at}")
    assert plan.layout.access_paths["Order.a"].key.fields == ("mainpk", "mainsk")


def test_an_lsi_takes_the_table_partition_and_a_written_or_derived_sort_key():
    table = "indexes: {recent: {local: true, sort_key: lsi}}"
    for key, sort in (('key: {sort: "AT#{at}"},', "AT#{at}"), ("", "ORDER#{at}")):
        plan = sound(order(f"a: {{by: [id], order: [at], {key} index: recent}}", table=table))
        assert key_of(plan, "Order.a") == ("recent", "ORDER#{id}", sort)
        assert [index.name for index in plan.table.local_indexes] == ["recent"]


def test_an_inverted_index_serves_without_any_new_field():
    plan = sound("""
table: {indexes: {inverted: {partition_key: sk, sort_key: pk}}}
Member:
  attributes: {team: id, user: id}
  key: {partition: "TEAM#{team}", sort: "USER#{user}"}
  patterns: {teams: {by: [user]}}
""")
    assert key_of(plan, "Member.teams") == ("inverted", "USER#{user}", "TEAM#{team}")
    assert plan.layout.entities["Member"].keys == ()


def test_a_marker_is_in_every_include_that_holds_its_entity_and_in_no_keys_only():
    marked = USER.replace("store: id}", "store: id, kind: {const: user}}")
    assert projections(sound(order("a: {by: [store], returns: [name]}") + marked)) == {"gsi1": "INCLUDE kind, name"}
    assert projections(sound(order("a: {by: [store], returns: keys}") + marked)) == {"gsi1": "KEYS_ONLY"}


def test_include_turns_into_all_at_either_limit():
    names = [f"a{number}" for number in range(21)]
    attributes = ", ".join(f"{name}: id" for name in names)
    assert projections(sound(order(f"a: {{by: [store], returns: {names}}}", attributes))) == {"gsi1": "ALL"}
    six = ", ".join(f"p{n}: {{by: [a{n}], returns: {names[:20]}}}" for n in range(6))
    assert (
        sorted(len(index.projection.fields) for index in sound(order(six, attributes)).table.indexes) == [0] + [20] * 5
    )


def test_nested_collections_get_prefixes_that_keep_the_inner_one_to_itself():
    entities = {"A": "[all, inner]", "B": "[all, inner]", "C": "all"}
    plan = sound(
        "".join(
            f'{name}: {{attributes: {{id: ulid, {name}_org: id}}, key: {{partition: "{name}#{{id}}", sort: X}},'
            f" patterns: {{p: {{by: [{name}_org], collection: {collections}}}}}}}\n"
            for name, collections in entities.items()
        )
    )
    assert key_of(plan, "B.p") == ("gsi1", "ALL_BY_A_ORG#{B_org}", "ALL#INNER#B#")
    assert key_of(plan, "C.p") == ("gsi1", "ALL_BY_A_ORG#{C_org}", "ALL#C#")


def test_a_collection_stays_on_the_table_unless_a_stranger_is_in_its_range():
    def schema(*names):
        return "".join(
            f'{name}: {{attributes: {{org: id, id: ulid}}, key: {{partition: "ORG#{{org}}", sort: "{name}#{{id}}"}},'
            f" patterns: {{p: {{by: [org]{', collection: both' * (name != 'C')}}}}}}}\n"
            for name in names
        )

    assert sound(schema("A", "B")).table.indexes == ()
    plan = sound(schema("A", "B", "C"))
    assert [key_of(plan, f"{name}.p")[0] for name in "ABC"] == ["gsi1", "gsi1", None]


def test_a_derived_member_takes_the_partition_of_a_hand_written_one():
    member = USER.replace("by_email: {by: [email], returns: keys}", "p: {by: [store], collection: shop}")
    plan = sound(order('p: {key: {partition: "SHOP#{store}", sort: "O#{id}"}, collection: shop}') + member)
    assert key_of(plan, "User.p") == ("gsi1", "SHOP#{store}", "USER#")


def test_too_many_gsis_names_the_keys_that_force_them():
    plan = planned(order("a: {by: [store]}, b: {by: [name]}, c: {by: [at]}", table="max_indexes: 2") + USER)
    assert rules_of(plan, "error") == ["limit-exceeded"]
    assert "Order.a, Order.b and Order.c" in only(plan, "limit-exceeded").message


def members(*entities):
    """Entities in one user's partition of the table, each as (name, sort key, patterns)."""
    return "".join(
        f"{name}: "
        f'{{attributes: {{u: id, g: id, id: ulid, at: timestamp}}, key: {{partition: "U#{{u}}", sort: "{sort}"}},'
        f" patterns: {{{patterns}}}}}\n"
        for name, sort, patterns in entities
    )


@pytest.mark.parametrize("other", ["Address", "Zone"])
def test_a_declared_index_that_another_entity_is_in_does_not_serve(other):
    schema = members((other, "X#{id}", ""), ("Order", "O#{id}", "p: {by: [u], order: [at]}"))
    assert key_of(sound("table: {indexes: {lsi: {local: true, sort_key: at}}}\n" + schema), "Order.p")[0] == "gsi1"


def test_a_declared_index_is_not_chosen_where_reading_it_would_break_a_rule():
    inverted = "table: {indexes: {inv: {partition_key: sk, sort_key: pk}}}\n" + members(("M", "G#{g}", "p: {by: [g]}"))
    assert (
        key_of(sound(inverted + 'Z: {attributes: {g: id}, key: {partition: "Z", sort: "G#{g}"}}'), "M.p")[0] == "gsi1"
    )
    owned = "".join(
        f'{name}: {{owner: {name}, attributes: {{id: id, u: {kind}}}, key: {{partition: "{name}#{{id}}", sort: X}},'
        " patterns: {p: {by: [u]}}}\n"
        for name, kind in (("A", "ulid"), ("B", "uuid"))
    )
    plan = sound("table: {indexes: {byU: {partition_key: u}}}\n" + owned)
    assert [key_of(plan, name)[0] for name in ("A.p", "B.p")] == ["byU", "gsi1"]


def test_members_that_are_pinned_apart_are_an_error():
    schema = members(*((name, name, f"p: {{by: [g], collection: c, index: in{name}}}") for name in "AB"))
    assert "inB" in only(planned(schema), "unserved-pattern").message


def test_a_collection_uses_hand_written_keys_that_serve_it():
    written = 'p: {key: {partition: "G#{g}", sort: "NAME#{id}"}}, q: {by: [g], collection: c}'
    plan = sound(members(*((name, name, written.replace("NAME", name)) for name in "AB")))
    assert (len(plan.table.indexes), plan.reasons["B.q"]) == (1, "shares B.p's key")
    repeated = 'p: {key: {partition: "U#{u}", sort: NAME}, collection: c}'
    assert sound(members(*((name, name, repeated.replace("NAME", name)) for name in "AB"))).table.indexes == ()


@pytest.mark.parametrize(
    "patterns",
    [
        {"Task": "p: {by: [g], collection: [all, note]}", "Job": "p: {by: [g], collection: [all, note]}"},
        {"Job": 'p: {key: {partition: "G#{g}", sort: "NOTE#{id}"}, collection: all}'},
        {"Job": "p: {by: [g], collection: [all, inner]}, q: {by: [g], collection: all}"},
    ],
)
def test_derived_members_keep_clear_of_their_mates(patterns):
    entities = {**patterns, "Note": "p: {by: [g], collection: all}"}
    assert len(sound(members(*((name, name, own) for name, own in entities.items()))).table.indexes) == 1


def test_collections_that_cross_are_refused_in_plain_words():
    collections = {"A": "[c, d]", "B": "d", "C": "c"}
    plan = planned(members(*((name, name, f"p: {{by: [g], collection: {own}}}") for name, own in collections.items())))
    assert rules_of(plan) == ["unserved-pattern"]
    assert "nest them" in plan.findings[0].help


def test_a_key_that_a_better_prefix_would_save_is_pointed_out():
    member = "p: {by: [u], collection: c}"
    lines = sound(members(("Order", "O#{id}", member), ("Line", "O#{id}#L#{at}", member)))
    assert any('"LINE#{id}#L#{at}"' in finding.help for finding in lines.findings if finding.rule == "avoidable-index")
    stranger = sound(members(("A", "A", member), ("B", "B", member), ("Z", "Z", "")))
    assert "add Z to the collection" in only(stranger, "avoidable-index").help
    blurred = sound(order('w: {key: {partition: "S#{store}", sort: "{name}#{id}"}}, q: {by: [store, name]}'))
    assert '"{name:escaped}#{id}"' in only(blurred, "avoidable-index").help
