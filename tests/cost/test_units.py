"""Cases worked by hand from DynamoDB's billing rules."""

import pytest

from tests.cost.schemas import MILLION, cost, entity

STATUS = {"status": {"enum": ["open", "done"]}, "notes": "string"}


@pytest.mark.parametrize(("overload", "indexes"), [(True, 1), (False, 3)])
def test_overloading_saves_no_write_units(tmp_path, overload, indexes):
    entities = {}
    for name, creates in (("A", 3 * MILLION), ("B", 1_500_000), ("C", 500_000)):
        entities |= entity(name, creates=creates, item_size=800)
    bill = cost(tmp_path, entities, table={"overload": overload})
    assert len(bill["by_index"]) == 1 + indexes
    assert bill["write_units"] == {"table": 5 * MILLION, "indexes": 5 * MILLION}
    assert bill["monthly_usd"] == 6.25
    assert [(one["indexes"], one["monthly_usd"]) for one in bill["alternatives"]] == [
        (count, 6.25) for count in range(indexes, 4)
    ]
    assert bill["by_entity"]["A"]["write_amplification"] == 2


@pytest.mark.parametrize(("size", "units"), [(1, 1), (1024, 1), (1025, 2), (4096, 4), (4097, 5)])
def test_each_write_is_rounded_up_to_a_kilobyte(tmp_path, size, units):
    bill = cost(tmp_path, entity("A", creates=70, deletes=30, item_size=size))
    assert bill["write_units"] == {"table": 100 * units, "indexes": 100 * units}


@pytest.mark.parametrize(("title", "units"), [(959, 1), (960, 2)])
def test_an_entry_holds_both_keys_and_what_is_projected(tmp_path, title, units):
    # The table key is 33 bytes; gsi1pk and 6, gsi1sk and 9 make 27; the name "title" is 5.
    patterns = {"all": {"key": {"partition": "O#{code}", "sort": "ABCDEFGHI"}, "returns": ["title"]}}
    attributes = {"title": {"type": "string", "size": title}, "code": {"type": "id", "size": 4}}
    bill = cost(tmp_path, entity("A", patterns, attributes, creates=100, item_size=9000))
    assert bill["write_units"] == {"table": 900, "indexes": 100 * units}


@pytest.mark.parametrize(
    ("changed", "returns", "units"),
    [
        (["notes"], ["title"], 0),
        (["notes"], "keys", 0),
        (["title"], ["title"], 1),
        (["notes"], "all", 1),
        (["at"], "keys", 2),
        (["owner", "title"], ["title"], 2),
    ],
)
def test_updates(tmp_path, changed, returns, units):
    patterns = {"mine": {"by": ["owner"], "order": ["at"], "returns": returns}}
    updates = [{"attributes": changed, "count": 1000}]
    bill = cost(tmp_path, entity("A", patterns, STATUS, updates=updates, item_size=900))
    assert bill["write_units"] == {"table": 1000, "indexes": 1000 * units}


def test_a_projected_attribute_is_known_by_its_stored_name(tmp_path):
    patterns = {"mine": {"by": ["owner"], "returns": ["title"]}}
    updates = [{"attributes": ["title"], "count": 10}]
    bill = cost(tmp_path, entity("A", patterns, {"title": {"type": "string", "field": "t"}}, updates=updates))
    assert bill["write_units"]["indexes"] == 10


def test_changing_the_table_key_is_a_delete_and_a_put(tmp_path):
    bill = cost(tmp_path, entity("A", updates=[{"attributes": ["id"], "count": 10}], item_size=500))
    assert bill["write_units"] == {"table": 20, "indexes": 20}


@pytest.mark.parametrize(
    ("share", "workload", "units"),
    [
        (0.1, {"creates": 1000, "deletes": 500}, 150),
        (0, {"creates": 1000}, 0),
        (None, {"creates": 1000}, 1000),
        (0.1, {"updates": [{"attributes": ["title"], "count": 1000}]}, 100),
        (0.1, {"updates": [{"attributes": ["owner"], "count": 1000}]}, 200),
        (0.1, {"updates": [{"attributes": ["status"], "count": 1000}]}, 200),
        (0.9, {"updates": [{"attributes": ["status"], "count": 1000}]}, 1000),
    ],
)
def test_sparse_keys(tmp_path, share, workload, units):
    pattern = {"by": ["owner"], "when": {"status": ["open"]}} | ({} if share is None else {"share": share})
    bill = cost(tmp_path, entity("A", {"open": pattern}, STATUS, item_size=500, **workload))
    assert bill["write_units"]["indexes"] == units
    assert any("No share" in line for line in bill["assumptions"]) == (share is None)


def test_an_optional_attribute_makes_a_key_sparse_and_nothing_else_does(tmp_path):
    patterns = {"mine": {"by": ["owner"], "share": 0.25}}
    sparse = cost(tmp_path, entity("A", patterns, {"owner": "optional ulid"}, creates=100))
    dense = cost(tmp_path, entity("A", patterns, creates=100))
    assert (sparse["write_units"]["indexes"], dense["write_units"]["indexes"]) == (25, 100)
    assert "The key is not sparse, so share is ignored: A on gsi1." in dense["assumptions"]


def test_a_unique_value_is_a_claim_written_in_a_transaction(tmp_path):
    updates = [{"attributes": ["email"], "count": 5}, {"attributes": ["title"], "count": 7}]
    entities = entity("A", {}, {"email": "email"}, items=1000, creates=100, deletes=10, updates=updates, item_size=1500)
    entities["A"]["unique"] = {"email": ["email"]}
    bill = cost(tmp_path, entities)
    # An item is 2 units and a claim 1, doubled in a transaction. A new email deletes one claim and puts another.
    assert bill["write_units"] == {"table": (100 + 10 + 5) * 4 + (100 + 10 + 2 * 5) * 2 + 7 * 2, "indexes": 0}
    assert bill["read_units"] == {"table": 10 + 5, "indexes": 0}
    # Each key field is 2 + 13 + 25 bytes; the owner is a name of 17 and the table key of 33.
    assert bill["stored_bytes"] == {"table": 1000 * (1500 + 100) + 1000 * (2 * 40 + 17 + 33 + 100), "indexes": 0}


def test_storage(tmp_path):
    bill = cost(tmp_path, entity("A", items=2**20, item_size=924))
    assert bill["stored_bytes"] == {"table": 2**30, "indexes": 2**30}
    assert bill["monthly_usd"] == 0.5


@pytest.mark.parametrize(
    ("pattern", "units"),
    [
        ({"page": 8}, 0.5),
        ({"page": 9}, 1),
        ({"page": 0}, 0.5),
        ({"page": 80}, 5),
        ({}, 1.5),
        ({"page": 8, "shards": 4}, 2),
        ({"page": 80, "shards": 4}, 6),
        ({"filter": ["title"], "max_items": 64}, 4),
    ],
)
def test_a_query_is_rounded_up_to_four_kilobytes_and_halved(tmp_path, pattern, units):
    bill = cost(tmp_path, entity("A", {"mine": {"by": ["owner"], "reads": MILLION, **pattern}}, item_size=512))
    assert bill["read_units"] == {"table": 0, "indexes": units * MILLION}
    assert bill["monthly_usd"] == units * 0.125


def test_a_read_by_the_whole_table_key_takes_one_item(tmp_path):
    bill = cost(tmp_path, entity("A", {"one": {"by": ["id"], "reads": 100}}, item_size=5000))
    assert bill["read_units"] == {"table": 100, "indexes": 0}


def test_an_incidental_member_of_an_index_is_billed(tmp_path):
    table = {"indexes": {"inverted": {"partition_key": "sk", "sort_key": "pk", "projection": "keys"}}}
    bill = cost(tmp_path, entity("A", {}, creates=100, item_size=3000, peak_writes=1), table=table)
    assert bill["write_units"] == {"table": 300, "indexes": 100}


def test_an_lsi_is_written_and_fetches_what_it_lacks(tmp_path):
    table = {"indexes": {"by_time": {"local": True, "sort_key": "at", "projection": "keys"}}}
    patterns = {"late": {"by": ["id"], "order": ["at"], "index": "by_time", "reads": 10, "page": 6}}
    entities = entity("A", patterns, creates=100, item_size=5000)
    entities["A"]["key"]["sort"] = "A#{owner}"
    bill = cost(tmp_path, entities, table=table)
    assert bill["write_units"] == {"table": 500, "indexes": 100}
    assert bill["read_units"]["indexes"] == 10 * (0.5 + 6 * 1)
    provisioned = cost(tmp_path, entities, "--billing", "provisioned", table=table)
    assert [one["capacity"] for one in provisioned["by_index"]] == [{"write": 1, "read": 1}, None]
    assert provisioned["monthly_usd"] == pytest.approx(730 * (0.00065 + 0.00013))
