"""The generated module as a file: when it is written, and what linters and type checkers make of it."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from singletable import SchemaError
from singletable.loader import from_document
from singletable.project import Project
from singletable.synthesis import plan_for_synthesis
from tests.cli.running import singletable
from tests.client.modules import SHOP, module_of, source_of
from tests.client.test_codec import EVERYTHING
from tests.docs.blocks import ROOT, blocks_of, follow

SCHEMA = """
generate: {python: app/db.py}
entities:
  User:
    attributes: {id: id, team: id}
    key: {partition: "USER#{id}", sort: USER}
"""
AWKWARD = r"""
entities:
  Client:
    attributes:
      {set: id, class: id, self: string, str: optional string, date: date, datetime: timestamp, list: list, l: integer,
       Decimal: number, "first-name": optional string, first_name: optional string, 2fa: optional boolean,
       __v: optional integer, _client: optional any, start: id, größe: optional number, items: optional map,
       'a"b\c': {enum: ['x"""
AWKWARD += r'''"""', "it's", "a\nb\\"], optional: true}}
    key: {partition: "C#{set}", sort: "C#{class}"}
    patterns:
      import: {by: [start], order: [datetime], filter: [l, first-name], max_items: 5, description: '"""\ import os "'}
      str: {by: [date], returns: [str, Decimal], collection: for}
      _query: {by: [self]}
  transaction:
    attributes: {id: id, date: date, bool: boolean}
    key: {partition: "T#{id}", sort: T}
    patterns:
      transaction: {by: [date], collection: for}
  Any:
    attributes: {id: id}
    key: {partition: "A#{id}", sort: A}
  dict:
    attributes: {object: id, map: {type: map, default: {}}}
    key: {partition: "D#{object}", sort: D}
  order item:
    attributes: {}
    key: {partition: ONE, sort: ONE}
  ClientTable:
    attributes: {an_attribute_whose_name_goes_on_and_on_for_longer_than_any_line_of_source_code_should_ever_be: id}
    key: {partition: "L#{an_attribute_whose_name_goes_on_and_on_for_longer_than_any_line_of_source_code_should_ever_be}", sort: L}
'''  # noqa: E501
USES = """
from datetime import UTC, date, datetime
from decimal import Decimal

from shop import AsyncClient, Client, Order, User, VersionError

from singletable.client import between, gt, ne

db = Client("t")
ann: User = db.user.create(User(id="1", team="a", email="a@b"))
db.user.update(id="1", set={"name": None}, add={"logins": 1}, remove=["handle"], expect={"rev": ann.rev})
db.order.get_many([{"id": "1", "number": 1}])
recent = db.order.query.recent(store="s", status=ne("paid"), total=gt(1), after=date.today(), descending=True)
total: Decimal = recent.page(5).items[0].total
db.order.query.recent(store="s", total=between(Decimal(1), Decimal(2)), end=datetime.now(UTC))
rows: list[Order | User] = list(db.collections.account(id="1"))
errors: type[Exception] = VersionError
with db.transaction() as tx:
    tx.user.put(ann)
    tx.user.create(recent.page().items[0])  # wrong
    tx.user.update(id="1", add={"name": 1})  # wrong


async def use(db: AsyncClient) -> None:
    async with db.transaction() as tx:
        tx.org.check(id="1")
    async for row in db.order.query.queue():
        print(row.total, await db.order.get(id=row.id, number=row.number))
        print(row.store)  # wrong
        await db.order.put(row)  # wrong
    db.user.get(id="1").name  # wrong
    list(db.order.query.queue())  # wrong


db.usr.get(id="1")  # wrong
db.user.get(di="1")  # wrong
db.user.get(id=1)  # wrong
db.user.get(id="1").name  # wrong
db.user.get_many([{"team": "a"}])  # wrong
db.user.update(id="1", set={"emial": "a@b"})  # wrong
db.user.update(id="1", set={"email": None})  # wrong
db.user.update(id="1", set={"rev": 1})  # wrong
db.user.update(id="1", set={"id": "2"})  # wrong
db.user.update(id="1", remove=["email"])  # wrong
db.org.update(id="1", remove=["handle"])  # wrong
db.org.update(id="1", add={"handle": 1})  # wrong
db.user.delete(id="1", expect={"logins": "1"})  # wrong
db.user.query.busyest(team="a")  # wrong
db.user.query.busiest()  # wrong
db.user.query.busiest(team="a", decending=True)  # wrong
db.user.query.busiest(team="a", start="1")  # wrong
db.user.query.busiest(team="a", prefix="1")  # wrong
db.order.query.recent(store="s", status="lost")  # wrong
db.order.query.recent(store="s", status=None)  # wrong
db.order.query.recent(store="s", total=gt("1"))  # wrong
db.collections.acount(id="1")  # wrong
User(id="1", team="a")  # wrong
User(id="1", team="a", email="a@b", nmae="Ann")  # wrong
"""
MISUSES = {("uses.py", number) for number, line in enumerate(USES.split("\n"), 1) if line.endswith("# wrong")}


def tool(*arguments, folder):
    return subprocess.run([sys.executable, "-m", *arguments], cwd=folder, capture_output=True, text=True)


@pytest.fixture(scope="module")
def modules(tmp_path_factory):
    folder = tmp_path_factory.mktemp("modules")
    for name, schema in {"shop": SHOP, "awkward": AWKWARD, "everything": EVERYTHING}.items():
        (folder / f"{name}.py").write_text(source_of(schema), encoding="utf-8")
    for number, schema in enumerate(sorted(ROOT.glob("examples/*/*.yaml"))):
        if "entities:" in schema.read_text(encoding="utf-8"):
            exported = singletable("export", "python", schema)
            assert exported.status == 0, exported.err
            (folder / f"example{number}.py").write_text(exported.out, encoding="utf-8")
    return folder


@pytest.mark.parametrize("width", [88, 120])
def test_ruff_has_nothing_to_say(modules, width):
    options = ["--isolated", "--no-cache", "--line-length", str(width), "--target-version", "py311"]
    for command in (["check", "--select", "B,C4,E,F,I,PIE,RET,RUF,SIM,UP,W"], ["format", "--diff"]):
        done = tool("ruff", *command, *options, folder=modules)
        assert done.returncode == 0, done.stdout + done.stderr


@pytest.fixture(scope="module")
def program(modules, tmp_path_factory):
    """The modules, the example service and the misuses, so that each checker runs once."""
    folder = shutil.copytree(modules, tmp_path_factory.mktemp("program"), dirs_exist_ok=True)
    shutil.copytree(ROOT / "examples/forge/service", folder / "service")
    (folder / "uses.py").write_text(USES, encoding="utf-8")
    return folder


def test_mypy_fails_each_misuse_and_nothing_else(program):
    done = tool("mypy", "--strict", "--cache-dir", ROOT / ".mypy_cache/client", ".", folder=program)
    found = re.findall(r"^(.*?):(\d+): error", done.stdout, re.MULTILINE)
    assert {(file, int(line)) for file, line in found} == MISUSES, done.stdout + done.stderr


def test_pyright_fails_each_misuse_and_nothing_else(program):
    settings = {"typeCheckingMode": "standard", "strict": ["*.py"], "extraPaths": [str(ROOT)]}
    (program / "pyrightconfig.json").write_text(json.dumps(settings))
    command = ["node", ROOT / "node_modules/pyright/index.js", "--outputjson", "--pythonpath", sys.executable]
    done = subprocess.run(command, cwd=program, capture_output=True, text=True)
    assert done.stdout, done.stderr
    found = json.loads(done.stdout)["generalDiagnostics"]
    assert {(Path(one["file"]).name, one["range"]["start"]["line"] + 1) for one in found} == MISUSES, done.stdout


def test_a_module_loads_only_the_standard_library_and_little_of_that(modules):
    program = """
import sys
before = set(sys.modules)
import shop
print(sorted({"dataclasses", "singletable.keys"} & sys.modules.keys()))
db = shop.Client("t")
db.order.query.recent(store="s")
print(sorted({name.partition(".")[0] for name in sys.modules.keys() - before} - sys.stdlib_module_names))
"""
    done = subprocess.run([sys.executable, "-c", program], cwd=modules, capture_output=True, text=True)
    assert done.stdout == "[]\n['shop', 'singletable']\n", done.stderr


def test_awkward_names_work(connect):
    from datetime import UTC, date, datetime

    module = module_of(source_of(AWKWARD))
    db, day = connect(module).db, date(2025, 1, 1)
    values = {"date": day, "datetime": datetime.now(UTC), "list": [], "l": 1, "Decimal": 1, "start": "s"}
    db.client.create(module.Client_(set="1", class_="2", self_="me", first_name="a", first_name_="b", **values))
    changed = db.client.update(
        set_="1", class_="2", set={"n2fa": True, "__v": 1, "a_b_c": 'x"""'}, remove=["first-name"]
    )
    assert (changed.first_name, changed.first_name_, changed.n2fa, changed.v) == ("a", None, True, 1)
    assert (
        list(db.client.query.import_(start_="s", l=1)) == db.client.get_many([{"set": "1", "class_": "2"}]) == [changed]
    )
    db.transaction_.put(module.transaction(id="1", date=day, bool=True))
    assert sorted(type(row).__name__ for row in db.collections.for_(date=day)) == ["ClientStrRow", "transaction"]
    assert db.order_item.put(module.order_item()) == db.order_item.get()


@pytest.fixture
def schema(tmp_path):
    (tmp_path / "s.yaml").write_text(SCHEMA)
    return tmp_path / "s.yaml"


def test_lock_and_each_step_rewrite_the_module_and_a_stale_one_fails(schema):
    module = schema.parent / "app/db.py"
    assert f"Wrote {module}" in singletable("lock", schema).out
    first = module.read_text()
    assert first == singletable("export", "python", schema).out
    schema.write_text(SCHEMA + "    patterns: {in_team: {by: [team]}}\n")
    assert singletable("check", schema, "--format", "json").rules == ["stale-lock"]
    singletable("lock", schema)
    assert "def in_team" not in module.read_text()
    Project.open(schema).advance()
    assert "def in_team" in module.read_text()
    module.write_bytes(module.read_bytes().replace(b"\n", b"\r\n").replace(b"\r\n\r\n\r\n", b"\r\n"))
    assert singletable("check", schema).status == 0
    for spoil in (lambda: module.write_text(first), lambda: module.write_text(f"<<<<<<< a\n{first}"), module.unlink):
        spoil()
        assert singletable("check", schema, "--format", "json").rules == ["stale-output"]
        with pytest.raises(SchemaError, match="stale-output"):
            plan_for_synthesis(schema)
        assert f"Wrote {module}" in singletable("lock", schema).out


def test_a_file_that_someone_wrote_is_never_replaced(schema):
    (schema.parent / "app").mkdir()
    (schema.parent / "app/db.py").write_text("mine = 1\n")
    refused = singletable("lock", schema)
    assert refused.status == 2 and "was not generated by singletable" in refused.words
    assert (schema.parent / "app/db.py").read_text() == "mine = 1\n"
    assert not (schema.parent / "s.lock.json").exists()


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ({"version": "ver"}, "T has no attribute"),
        ({"version": "name"}, "must be a stored integer"),
        ({"version": "n", "patterns": {"p": {"order": ["n"]}}}, "a key is made from it"),
        ({"unique": {"u": []}}, "one attribute or more"),
        ({"unique": {"u": ["tags"]}}, "cannot hold a list"),
        ({"unique": {"name": ["name"]}}, r"\[text in lower case\] in one, and \[text\] in the other"),
        ({"key": {"partition": "{n}", "sort": "T"}, "unique": {"u": "name"}}, "String partition key"),
    ],
    ids=["no version", "text version", "keyed version", "no attributes", "list", "namespace", "number key"],
)
def test_what_cannot_be_enforced_is_refused(more, message):
    attributes = {"id": "id", "name": "string", "n": "integer", "tags": "list"}
    entity = {"attributes": attributes, "key": {"partition": "T#{id}", "sort": "T"}}
    other = {"attributes": {"name": {"type": "id", "case": "lower"}}, "key": {"partition": "U#{name}", "sort": "U"}}
    with pytest.raises(SchemaError, match=message):
        from_document({"entities": {"T": entity | more, "U": other | {"unique": {"name": "name"}}}})


def test_the_clients_page_runs(dynamodb, tmp_path, monkeypatch):
    follow("docs/client.md", tmp_path)
    monkeypatch.chdir(tmp_path)
    shape = Project.open("shop.yaml").lock.layout.table.to_create_table()
    dynamodb.create_table(TableName="shop", BillingMode="PAY_PER_REQUEST", **shape)
    monkeypatch.setitem(sys.modules, "app.db", module_of(Path("app/db.py").read_text(encoding="utf-8")))
    blocks = [block.text for block in blocks_of("docs/client.md") if block.language == "python" and not block.skip]
    names = {}
    exec("\n".join(blocks), names)
    assert names["db"].user.get(id="ann").logins == 2
