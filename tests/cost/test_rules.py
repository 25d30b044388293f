import pytest

from tests.cli.running import singletable
from tests.cost.schemas import MILLION, entity, found, save

STATUS = {"status": {"enum": ["held", "open", "sent", "done"]}}
EVERYONE = {"every": {"by": [], "order": ["at"]}}


def hot(folder, entities, **rest):
    return found(folder, "hot-partition", entities, **rest)


def severities(findings):
    return [finding["severity"] for finding in findings]


def keyed(partition, sort, **workload):
    entities = entity("A", {}, STATUS, **workload)
    entities["A"]["key"] = {"partition": partition, "sort": sort}
    return entities


@pytest.mark.parametrize(("values", "expected"), [(1, ["warning"]), (10, ["warning"]), (11, [])])
def test_without_numbers_few_values_are_a_warning(tmp_path, values, expected):
    attributes = {"kind": {"enum": [f"k{number}" for number in range(values)]}}
    assert severities(hot(tmp_path, entity("A", {"of_kind": {"by": ["kind"]}}, attributes))) == expected


def test_a_when_narrows_the_values(tmp_path):
    attributes = {"kind": {"enum": [f"k{number}" for number in range(30)]}}
    (finding,) = hot(tmp_path, entity("A", {"some": {"by": ["kind"], "when": {"kind": ["k1", "k2"]}}}, attributes))
    assert "2 partitions of gsi1" in finding["message"]


def test_shards_or_a_single_item_are_no_warning(tmp_path):
    assert not hot(tmp_path, entity("A", {"every": {"by": [], "shards": 2}}))
    assert not hot(tmp_path, keyed("SETTINGS", "SETTINGS"))


def test_waivers(tmp_path):
    for entities, at in ((entity("A", EVERYONE), "A.every"), (keyed("ALL", "{id}"), "A")):
        assert [finding["at"] for finding in hot(tmp_path, entities)] == [[at]]
        assert not hot(tmp_path, entities, waivers=[{"rule": "hot-partition", "at": at, "reason": "few"}])


@pytest.mark.parametrize(
    ("pattern", "workload", "shards"),
    [
        ({}, {"peak_writes": 1000}, None),
        ({}, {"creates": 1000}, None),
        ({}, {"peak_writes": 1001}, 2),
        ({}, {"peak_writes": 1500, "item_size": 3000}, 5),
        ({"returns": "keys"}, {"peak_writes": 900, "item_size": 3000}, None),
        ({}, {"creates": 2500 * 730 * 3600}, 3),
        ({"shards": 4}, {"peak_writes": 4000}, None),
        ({"shards": 4}, {"peak_writes": 9000}, 9),
        ({"by": ["status"]}, {"peak_writes": 4000}, None),
        ({"by": ["status"]}, {"peak_writes": 9000}, 3),
        ({"by": ["status"], "shards": 2}, {"peak_writes": 9000}, 3),
        ({"by": ["owner"]}, {"peak_writes": 900_000}, None),
        ({"when": {"status": ["held"]}, "share": 0.1}, {"peak_writes": 9000}, None),
        ({}, {"peak_writes": 800, "updates": [{"attributes": ["at"], "count": 10}]}, 2),
        ({"reads": 1000 * 730 * 3600, "page": 64}, {"creates": 1}, 2),
        ({"reads": 2900 * 730 * 3600, "page": 72}, {"creates": 1}, 5),
        ({"reads": 2500 * 730 * 3600, "page": 72}, {"creates": 1, "peak_writes": 5500}, 6),
        ({"reads": 4000 * 730 * 3600, "page": 72}, {"creates": 1}, 9),
        ({"index": "mine"}, {"peak_writes": 2500}, 3),
    ],
)
def test_real_rates(tmp_path, pattern, workload, shards):
    def check(**more):
        patterns = {"every": EVERYONE["every"] | pattern | more}
        return hot(tmp_path, entity("A", patterns, STATUS, **{"item_size": 512, **workload}))

    findings = check()
    assert severities(findings) == (["error"] if shards else [])
    if shards:
        assert f"`shards: {shards}`" in findings[0]["help"]
        assert not check(shards=shards)
        assert check(shards=shards - 1)


@pytest.mark.parametrize(
    ("pattern", "peak", "values"), [({"reads": 10_000 * 730 * 3600, "page": 1}, 1, "2"), ({}, 5 * MILLION, "5,000")]
)
def test_shards_are_not_advised_where_none_would_do(tmp_path, pattern, peak, values):
    (finding,) = hot(tmp_path, entity("A", {"every": {"by": [], **pattern}}, peak_writes=peak))
    assert "`shards" not in finding["help"]
    assert f"at least {values} evenly used values" in finding["help"]


def test_shards_are_advised_for_all_that_share_the_key(tmp_path):
    patterns = {"every": {"by": [], "collection": "feed"}}
    (finding,) = hot(tmp_path, entity("A", patterns, peak_writes=1500) | entity("B", patterns, creates=0))
    assert finding["help"].endswith("`shards: 2` on A.every and B.every")


def test_a_locked_key_can_move_to_the_shards_that_it_needs(tmp_path):
    assert singletable("lock", save(tmp_path, entity("A", EVERYONE, peak_writes=10))).status == 0
    assert severities(hot(tmp_path, entity("A", EVERYONE, peak_writes=2500))) == ["error"]
    schema = save(tmp_path, entity("A", {"every": EVERYONE["every"] | {"shards": 3}}, peak_writes=2500))
    assert singletable("lock", schema).status == 0
    for _ in range(singletable("plan", schema, "--format", "json").json["migration"]["steps"]):
        assert singletable("check", schema).status == 0
        assert singletable("migrate", "next", schema, "--unchecked").status == 0


def test_a_waiver_at_the_entity_or_the_index_hides_no_pattern(tmp_path):
    seldom = orders({"by": ["owner", "status"], "reads": 1})
    for rule, entities in (("hot-partition", entity("A", EVERYONE)), ("rare-index", seldom)):
        schema = save(tmp_path, entities, waivers=[{"rule": rule, "at": at, "reason": "few"} for at in ("A", "gsi1")])
        assert rule in singletable("check", schema, "--format", "json").rules


def test_numbers_that_say_nothing_of_writes_leave_the_warning(tmp_path):
    assert severities(hot(tmp_path, entity("A", EVERYONE, items=5))) == ["warning"]


def test_entities_in_one_partition_add_up(tmp_path):
    patterns = {"every": {"by": [], "collection": "feed"}}
    (finding,) = hot(tmp_path, entity("A", patterns, peak_writes=600) | entity("B", patterns, peak_writes=600))
    assert (finding["at"], "1,200 write units" in finding["message"]) == (["A.every", "B.every"], True)


def test_a_hot_table_key(tmp_path):
    (finding,) = hot(tmp_path, keyed("ALL", "{id}", peak_writes=2500))
    assert finding["severity"] == "error"
    assert "at least 3 shards" in finding["help"]


def orders(pattern, parent=None, **workload):
    patterns = {"of_owner": {"by": ["owner"], **(parent or {})}, "some": pattern}
    entities = entity("A", patterns, STATUS, **{"creates": 8 * MILLION, "item_size": 1024, **workload})
    entities["A"]["key"] = {"partition": "O#{owner}", "sort": "A#{id}"}
    return entities


def rare(folder, entities, **rest):
    return found(folder, "rare-index", entities, **rest)


def test_a_key_that_is_seldom_read(tmp_path):
    # Writing costs 8 million units, or $5. A page of 20 takes 80 items from the table: 10 units a read.
    pattern = {"by": ["owner", "status"], "page": 20}
    (finding,) = rare(tmp_path, orders(pattern | {"reads": 3_200_000}))
    assert "$5.00 a month to write" in finding["message"]
    assert "would cost $4.00" in finding["message"]
    assert finding["help"] == "let A.some read about 80 items from the table and filter on status"
    assert not rare(tmp_path, orders(pattern | {"reads": 4_000_000}))
    waivers = [{"rule": "rare-index", "at": "A.some", "reason": "latency"}]
    assert not rare(tmp_path, orders(pattern | {"reads": 1}), waivers=waivers)


def test_no_warning_without_a_parent_or_without_numbers(tmp_path):
    assert not rare(tmp_path, orders({"by": ["title"], "reads": 1}, items=100))
    assert not rare(tmp_path, orders({"by": ["owner", "status"]}))


def test_an_unknown_share_of_matches_reads_the_parent_through(tmp_path):
    pattern = {"by": ["owner", "title"], "reads": 100}
    assert "about 500 items" in rare(tmp_path, orders(pattern, {"page": 500}))[0]["help"]
    assert "about 9,000 items" in rare(tmp_path, orders(pattern, items=9000))[0]["help"]
    for workload in ({}, {"items": 100 * MILLION}):
        assert "about 10,000 items" in rare(tmp_path, orders(pattern, **workload))[0]["help"]
        assert not rare(tmp_path, orders(pattern | {"reads": 40_000}, **workload))


@pytest.mark.parametrize(("workload", "helps"), [({"items": 400_000}, ["about 100,000 items"]), ({}, [])])
def test_a_parent_with_few_partitions_holds_its_part_of_the_items(tmp_path, workload, helps):
    entities = orders({"by": ["status", "title"], "reads": 1}, {"by": ["status"]}, **workload)
    entities["A"]["key"]["partition"] = "S#{status}"
    assert [one["help"] for one in rare(tmp_path, entities)] == [
        f"let A.some read {size} from the table and filter on title" for size in helps
    ]


def test_a_sparse_key_is_no_parent_of_what_it_lacks(tmp_path):
    patterns = {
        "held": {"by": ["owner"], "when": {"status": ["held"]}, "share": 0.5, "page": 5},
        "titled": {"by": ["owner", "title"], "reads": 1},
    }
    assert not rare(tmp_path, entity("A", patterns, STATUS, creates=8 * MILLION, items=10))


def test_an_index_is_a_parent_if_it_projects_enough(tmp_path):
    for returns, expected in (("all", [["A.held"]]), ("keys", [])):
        patterns = {
            "mine": {"by": ["owner"], "returns": returns},
            "held": {"by": ["owner"], "when": {"status": ["held"]}, "share": 0.5, "reads": 1},
        }
        assert [one["at"] for one in rare(tmp_path, entity("A", patterns, STATUS, creates=MILLION))] == expected
