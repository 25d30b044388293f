import re
import subprocess
from decimal import Decimal

import pytest
import yaml

from singletable.keys import Keys
from singletable.project import Project
from tests.cli.running import singletable
from tests.importers.support import HERE, NODE_MODULES, model, node, write_schema

SCHEMA = HERE / "exported.yaml"
ODD = 'new */ `${x}` "\u2028'
EARLY, LATE = "2025-01-10T12:00:00.000Z", "2025-02-10T12:00:00.000Z"
USAGE = """
import { Customer, Order, service } from "./entities";

export async function use(): Promise<number | undefined> {
  const { data } = await Order.query.recent({ status: "paid", gift: false }).go();
  await Order.query.one({ customer_id: "c", order_id: 1 }).go();
  await service.collections.account({ customer_id: "c" }).go();
  // @ts-expect-error: no such status
  Order.query.recent({ status: "lost", gift: false });
  // @ts-expect-error: an alias keeps its types
  Order.query.one({ customer_id: 1 });
  // @ts-expect-error: the index does not project it
  data[0]?.lines;
  // @ts-expect-error: required attributes are missing
  Customer.put({ customer_id: "c" });
  return data[0]?.total;
}
"""


def customer(id, tier="gold"):
    place = {"country": "se", "city": "Lund #2", "floor": len(id)}
    return {"customer_id": id, "email": f"{id}@Example.com", "name": "Ann", "tier": tier, **place}


def order(id, **values):
    usual = {"customer_id": "Ann", "status": "pending", "placed_at": EARLY, "total": 10 + id, "gift": False}
    return {"order_id": id, **usual, **values}


ITEMS = [
    ("Customer", customer("Ann")),
    ("Customer", customer("Berit", "basic")),
    ("Order", order(1, code="AB-1", lines=[1, "x"])),
    ("Order", order(20, status="paid", flagged_at=LATE)),
    ("Order", order(3, status="paid", flagged_at=EARLY, placed_at=LATE, total=-1)),
    (ODD, {"the-id": "0a1b2c3d-0000-4000-8000-000000000000"}),
]
QUERIES = [
    ("Customer.account", {"customer_id": "Ann"}, "customer_id", ["Ann"]),
    ("Customer.by_email", {"email": "BERIT@example.com"}, "name", ["Ann"]),
    ("Customer.of_tier", {"tier": "gold"}, "customer_id", ["Ann"]),
    ("Order.of_customer", {"customer_id": "Ann"}, "order_id", [1, 3, 20]),
    ("Order.one", {"customer_id": "Ann", "order_id": 3}, "order_id", [3]),
    ("Order.dearest", {"customer_id": "Ann"}, "order_id", [3, 1, 20]),
    ("Order.recent", {"status": "paid", "gift": False}, "total", [30, -1]),
    ("Order.flagged", {}, "order_id", [3, 20]),
    ("Order.unpaid", {}, "order_id", [1]),
    ("Order.with_code", {"code": "AB-1"}, "order_id", [1]),
    ("Customer.nearby", {"country": "se", "city": "Lund #2"}, "customer_id", ["Ann", "Berit"]),
]


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    """A folder with the entities, compiled by `tsc --strict` together with code that uses them."""
    folder = tmp_path_factory.mktemp("exported")
    (folder / "node_modules").symlink_to(NODE_MODULES)
    result = singletable("export", "electrodb", SCHEMA)
    assert result.status == 0, result.err
    (folder / "entities.ts").write_text(result.out, encoding="utf-8")
    (folder / "usage.ts").write_text(USAGE)
    options = ["--strict", "--noUnusedLocals", "--noUncheckedIndexedAccess", "--skipLibCheck", "--module", "nodenext"]
    done = subprocess.run([NODE_MODULES / ".bin/tsc", *options, "usage.ts"], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
    return folder


@pytest.fixture(scope="module")
def plan():
    return Project.open(SCHEMA, False).check()


@pytest.fixture
def table(dynamodb, plan):
    return dynamodb.create_table(TableName="shop", BillingMode="PAY_PER_REQUEST", **plan.table.to_create_table())


def run(exported, calls):
    return node("run_exported.cjs", {"module": str(exported / "entities.js"), "calls": calls})


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        pytest.param("", None, id="unchanged"),
        pytest.param("after('_makeKey', (made) => ({ ...made, key: made.key + '#' }))", "put gives pk", id="spelling"),
        pytest.param("instead('_params')", "would not write Customer's planned keys", id="unhooked"),
        pytest.param(
            "after('_makeUpdateParams', (p) => ({ ...p, UpdateExpression: p.UpdateExpression.split('REMOVE')[0] }))",
            "not undefined",
            id="stays-in-sparse-index",
        ),
        pytest.param(
            "after('_makeUpdateParams', (p) => ({ ...p, UpdateExpression: '' }))", "update gives", id="stale-update"
        ),
    ],
)
def test_the_module_refuses_an_electrodb_that_writes_other_keys(exported, change, cause):
    script = f"""
    const own = require("electrodb").Entity.prototype;
    const after = (name, change) => {{
      const method = own[name];
      own[name] = function (...given) {{ return change(method.apply(this, given)); }};
    }};
    // The method is still there, but is no longer the one that is called.
    const instead = (name) => {{
      const method = own[name];
      Object.defineProperty(own, name, {{ get: () => method, set() {{}} }});
    }};
    {change};
    require("./entities");
    """
    done = subprocess.run(["node", "-e", script], cwd=exported, capture_output=True, text=True)
    errors = re.findall(r"^Error: These entities need ElectroDB 3.9, .*", done.stderr, re.MULTILINE)
    assert (done.returncode, [cause in error for error in errors]) == ((1, [True]) if cause else (0, []))


def test_an_exported_module_imports_as_its_entities(exported, plan, tmp_path):
    assert singletable("import", "electrodb", exported / "entities.js", "-o", tmp_path / "s.yaml").status == 0
    assert len(Project.open(tmp_path / "s.yaml").declaration.entities) == len(plan.layout.entities)


def test_electrodb_finds_what_the_key_builder_writes(exported, plan, table):
    for entity, values in ITEMS:
        table.put_item(Item=Keys(plan.layout).item(entity, values))
    calls = [
        dict(zip(("entity", "query"), name.split("."), strict=True), values=values) for name, values, *_ in QUERIES
    ]
    calls += [{"collection": "account", "values": {"customer_id": "Ann"}}]
    calls += [{"entity": ODD, "query": "get\nit", "values": ITEMS[-1][1]}]
    *answers, account, odd = run(exported, calls)
    for (name, _, attribute, expected), rows in zip(QUERIES, answers, strict=True):
        assert [row[attribute] for row in rows] == expected, name
    assert (len(account["Customer"]), len(account["Order"])) == (1, 3)
    assert odd == [ITEMS[-1][1]]


@pytest.mark.parametrize("method", ["put", "upsert"])
def test_the_key_builder_finds_what_electrodb_writes(exported, plan, table, method):
    keys = Keys(plan.layout)
    results = run(exported, [{"entity": entity, "method": method, "values": values} for entity, values in ITEMS])
    assert not [result for result in results if result and "refused" in result]
    for entity, values in ITEMS:
        assert table.get_item(Key=keys.key(entity, values))["Item"] == keys.item(entity, values)
    for name, values, attribute, expected in QUERIES:
        assert [keys.values(item)[attribute] for item in keys.query(name, values).run(table)] == expected, name


def test_updates_by_electrodb_keep_every_index_right(exported, plan, table):
    keys = Keys(plan.layout)
    for entity, values in ITEMS:
        table.put_item(Item=keys.item(entity, values))
    edits = [
        ("Order", {"customer_id": "Ann", "order_id": 1}, {"set": {"flagged_at": LATE, "status": "paid", "gift": True}}),
        ("Order", {"customer_id": "Ann", "order_id": 20}, {"set": {"status": "pending", "gift": False, "total": 2.5}}),
        ("Order", {"customer_id": "Ann", "order_id": 3}, {"remove": ["flagged_at"]}),
        ("Customer", {"customer_id": "Ann"}, {"set": {"tier": "basic", "email": "New@example.com"}}),
        ("Customer", {"customer_id": "Berit"}, {"set": {"tier": "gold"}}),
    ]
    results = run(exported, [{"entity": name, "method": "patch", "values": key, **edit} for name, key, edit in edits])
    assert not [result for result in results if "refused" in result]

    def asked(name, attribute, **values):
        return [keys.values(item)[attribute] for item in keys.query(name, values).run(table)]

    assert asked("Order.flagged", "order_id") == [1, 20]
    assert asked("Order.unpaid", "order_id") == [20]
    assert asked("Order.dearest", "total", customer_id="Ann") == [-1, Decimal("2.5"), 11]
    assert asked("Customer.of_tier", "customer_id", tier="gold") == ["Berit"]
    assert asked("Customer.by_email", "customer_id", email="new@example.com") == ["Ann"]


def test_batches_and_transactions_write_the_same_keys(exported, plan, table):
    keys, orders = Keys(plan.layout), [order(1), order(2, flagged_at=LATE), order(3, flagged_at=EARLY)]
    put = {"entity": "Order", "method": "put"}
    run(exported, [{**put, "values": orders[:2]}, {**put, "values": orders[2], "transaction": True}])
    assert table.scan()["Items"] == [keys.item("Order", values) for values in orders]


def test_a_write_that_cannot_know_a_key_is_refused(exported, table):
    undated = {name: value for name, value in order(1).items() if name != "placed_at"}
    key = {"customer_id": "Ann", "order_id": 1}
    writes = [
        {"method": "upsert", "values": undated, "ifNotExists": {"placed_at": LATE}},
        {"method": "patch", "values": key, "add": {"total": 1}},
        {"method": "patch", "values": key, "set": {"status": "paid"}},
    ]
    results = run(exported, [{"entity": "Order", **write} for write in writes])
    assert [re.search(r"needs (\w+)", each["refused"])[1] for each in results] == ["placed_at", "total", "gift"]


def test_the_entities_refuse_values_that_break_a_promise(exported, table):
    broken = [
        order(1, customer_id="a#b"),
        order(10**6),
        order(1.5),
        order(1, placed_at="2025-01-10"),
        order(1, code="x"),
    ]
    results = run(exported, [{"entity": "Order", "method": "put", "values": values} for values in broken])
    assert all("Invalid value" in result["refused"] for result in results)
    assert table.scan()["Count"] == 0


def schema_with(folder, pattern, **attributes):
    known = {"__edb_e__": {"const": "Task"}, "__edb_v__": {"const": "1"}, "id": "id", "team": "id", "due": "date"}
    entity = {"attributes": known | attributes, "key": {"partition": "T#{id}", "sort": "T"}, "patterns": {"p": pattern}}
    (folder / "s.yaml").write_text(yaml.safe_dump({"entities": {"Task": entity}}))
    return folder / "s.yaml"


@pytest.mark.parametrize(
    ("pattern", "attributes", "cause"),
    [
        ({"by": ["team", "title"], "order": ["due"]}, {"team": "string", "title": "string"}, "it escapes"),
        ({"by": ["team"], "shards": 4}, {}, "it has shards"),
        ({"by": ["team"], "when": {"state": ["open"]}}, {"state": {"enum": ["open", "done"]}}, "`when` is on state"),
        ({"key": {"partition": "A#{team}", "sort": "{team}#{due}"}}, {}, "team is in both halves"),
        ({"key": {"partition": "${{#{team}", "sort": "{due}"}}, {}, 'has the text "${"'),
    ],
)
def test_what_electrodb_cannot_keep_right_names_the_pattern(tmp_path, pattern, attributes, cause):
    result = singletable("export", "electrodb", schema_with(tmp_path, pattern, **attributes))
    assert (result.status, result.out) == (1, "")
    assert "ElectroDB cannot keep Task.p right" in result.words
    assert cause in result.words


@pytest.mark.parametrize(("example", "refused"), [("blog", []), ("saas", []), ("shop", ["Order.review_queue"] * 2)])
def test_the_examples_export_but_for_shards_and_an_outside_when(tmp_path, example, refused):
    schema = yaml.safe_load((HERE.parents[1] / "examples" / example / f"{example}.yaml").read_text())
    for name, entity in schema["entities"].items():
        entity["attributes"] |= {"__edb_e__": {"const": name}, "__edb_v__": {"const": "1"}}
    (tmp_path / "s.yaml").write_text(yaml.safe_dump(schema))
    result = singletable("export", "electrodb", tmp_path / "s.yaml")
    assert re.findall(r"cannot keep (\S+) right", result.words) == refused
    assert result.status == (1 if refused else 0)


def test_missing_identifiers_are_named(tmp_path):
    result = singletable("export", "electrodb", schema_with(tmp_path, {"by": ["id"]}, __edb_v__="string"))
    assert (result.status, result.out) == (1, "")
    assert '`__edb_e__: {const: "Task"}` and `__edb_v__: {const: "1"}`' in result.words


def test_an_imported_schema_is_not_exported(tmp_path):
    result = singletable("export", "electrodb", write_schema(tmp_path, [model("user")]))
    assert result.status == 2
    assert "imports its entities" in result.err


def test_each_step_of_a_migration_writes_the_key_builders_keys(project):
    path = schema_with(project, {"key": {"partition": "OLD#{team}", "sort": "{due}"}})
    assert singletable("lock", path).status == 0
    schema_with(project, {"key": {"partition": "NEW#{team}", "sort": "{due}"}})
    assert singletable("lock", path).status == 0
    written = []
    while not written or Project.open(path).lock.migration:
        if written:
            Project.open(path).advance()
        templates = re.findall(r'template: "(OLD|NEW)#', singletable("export", "electrodb", path).out)
        item = Keys(Project.open(path).lock.layout).item("Task", {"id": "1", "team": "a", "due": "2025-01-10"})
        assert sorted(templates) == sorted(value[:3] for value in item.values() if value.endswith("#a"))
        written.append(sorted(templates))
    assert ["NEW", "OLD"] in written
    assert written[-1] == ["NEW"]
