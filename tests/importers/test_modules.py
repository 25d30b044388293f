"""Finding every entity in real modules, and loading them without the application's environment."""

import json
import shutil

import pytest

from singletable.project import Project
from tests.cli.running import singletable
from tests.importers.support import NODE_MODULES, REQUIRED, checked, found, gsi, key, model, rules
from tests.importers.test_commands import template, write

ESM, CJS = 'import { Entity } from "electrodb";\n', 'const { Entity } = require("electrodb");\n'


def entity(name, prefix='"X"', table='"app"'):
    """Code that constructs an entity. `prefix` and `table` are code too."""
    text = json.dumps(model(name, partition="PREFIX#${id}", sort="ROW"))
    return f"new Entity({text}, {{ table: {table} }})".replace('"PREFIX', f'{prefix} + "')


def imported(project, files, *options, given=None, library="electrodb"):
    names = [write(project, name, code) for name, code in files.items()]
    return singletable("import", library, *(given or names), "-o", "s.yaml", *options)


def entities():
    return list(Project.open("s.yaml").declaration.entities)


def test_private_entities_and_factories_are_found_in_every_copy_of_the_library(project):
    shutil.copytree(NODE_MODULES / "electrodb", project / "other/node_modules/electrodb")
    files = {
        "a.ts": f"{ESM}const a = {entity('a')}; export const get = (id: string) => a.get({{ id }}).go();",
        "b.mts": f"{ESM}export const b = () => {entity('b')};",
        "c.cjs": f"{CJS}let c; exports.c = function () {{ if (!c) c = {entity('c')}; return c; }};",
        "other/d.mjs": f"{ESM}{entity('d')};",
        "e.mjs": f"export const e = {json.dumps(model('e'))};",
        "all.ts": 'import "./a";',
        "helpers.ts": "export const two = () => 2;",
    }
    result = imported(project, files, "--format", "json", given=sorted(files, key=lambda name: name != "all.ts"))
    assert [(each["severity"], each["message"]) for each in result.json["findings"]] == [
        ("warning", "helpers.ts gave no entity")
    ]
    assert entities() == ["a", "b", "c", "d", "e"]
    assert set(rules(Project.open("s.yaml").check().errors)) == {"key-collision", "query-leak"}


def test_an_entity_that_is_never_constructed_is_unproven_until_it_is(project):
    files = {
        "a.ts": f'{ESM}import "./b"; import "./c"; export * from "./d"; export const a = {entity("a")};',
        "b.ts": f"{ESM}export const b = (table: string) => {entity('b', '`B`', 'table')};",
        "c.ts": f"{ESM}if (!process.pid) {entity('c', '`C`')};",
        "d.ts": f'{ESM}export function d() {{ require("fs").writeFileSync("ran", ""); return {entity("d", "`D`")}; }}',
    }
    result = imported(project, files, "--format", "json", given=["a.ts"])
    assert (result.status, result.rules, (project / "ran").exists()) == (0, ["unproven"] * 3, False)
    errors = Project.open("s.yaml").check().errors
    assert sorted(finding.parties for finding in errors) == [(("b.ts",),), (("c.ts",),), (("d.ts",),)]

    calls = {"calls.ts": 'import { b } from "./b"; import { d } from "./d"; b("app"); d();'}
    assert imported(project, calls, given=["a.ts", "calls.ts"]).status == 0
    with (project / "s.yaml").open("a") as schema:
        schema.write("waivers: [{rule: unproven, at: c.ts, reason: only in tests}]\n")
    assert (entities(), Project.open("s.yaml").check().errors) == (["a", "b", "d"], ())


def test_a_private_onetable_and_the_models_added_to_it(project):
    def fields(name):
        return f'{{ pk: {{ type: String, value: "{name}#${{id}}" }}, id: {{ type: String }} }}'

    code = f"""import {{ Table }} from "dynamodb-onetable";
    const schema = {{ version: "0.0.1", indexes: {{ primary: {{ hash: "pk" }} }}, models: {{ A: {fields("a")} }} }};
    new Table({{ name: "app", partial: true, schema }}).addModel("B", {fields("a")});"""
    assert imported(project, {"db.mjs": code}, library="onetable").status == 0
    assert (entities(), len(found(Project.open("s.yaml").check(), "key-collision"))) == (["A", "B"], 1)


def test_a_factory_for_models_that_were_found_hides_nothing(project):
    code = f"{ESM}export const a = {json.dumps(model('a'))};"
    code += "export const make = (client) => new Entity(a, { client });"
    assert imported(project, {"a.mjs": code}, "--format", "json").rules == []
    (project / "s.yaml").unlink()
    code = """import { Table } from "dynamodb-onetable";
    export const schema = { indexes: { primary: { hash: "pk" } }, models: { A: { pk: { type: String } } } };
    export const make = (client) => new Table({ client, schema });"""
    assert imported(project, {"b.mjs": code}, "--format", "json", library="onetable").rules == []


def test_an_entity_of_no_table_among_several_is_named(project):
    models = [model("a") | {"table": "one"}, model("b") | {"table": "two"}, model("c")]
    result = imported(project, {"m.json": models}, "--models-of", "one")
    assert (entities(), "c names no table" in result.words) == (["a"], True)


def test_what_a_condition_reads_is_recorded(plain_project):
    attributes = {"state": REQUIRED, "done": {"type": "boolean"}, "n": {"type": "number"}, "title": REQUIRED}
    text = json.dumps(model("a", attributes, p=gsi(1, ["state"], ["id"], condition="CONDITION")))
    text = text.replace('"CONDITION"', '(item) => item.state === "open" && item.done && item.n > 3')
    assert imported(plain_project, {"a.mjs": f"{ESM}new Entity({text})"}).status == 0
    (finding,) = found(Project.open("s.yaml").check(), "stale-key")
    assert "reads done and n, outside its key" in finding.message


NEED = 'const need = (name) => { if (!process.env[name]) throw new Error("no " + name); return process.env[name]; };'
SST = """const resource = (name) => {
  if (!process.env.SST_RESOURCE_App) throw new Error("It does not look like SST links are active.");
  if (!process.env["SST_RESOURCE_" + name]) throw new Error(`"${name}" is not linked in your sst.config.ts`);
  return JSON.parse(process.env["SST_RESOURCE_" + name]);
};"""


@pytest.mark.parametrize(
    "code",
    [
        pytest.param(NEED + 'need("APP_SECRET");' + entity("a", table='need("APP_TABLE")'), id="named"),
        pytest.param(entity("a", table="process.env.APP_TABLE.trim()"), id="unnamed"),
        pytest.param("if (!process.env.APP_TABLE) process.exit(1);" + entity("a"), id="exit"),
        pytest.param(SST + entity("a", table='resource("Data").name'), id="sst"),
        pytest.param(NEED + f"export const a = () => {entity('a', table='need(`APP_TABLE`)')};", id="factory"),
        pytest.param(NEED + entity("a", '(process.env.APP_PREFIX ?? "X")', 'need("APP_TABLE")'), id="default"),
    ],
)
def test_a_variable_that_is_in_no_key_gets_a_placeholder(plain_project, code):
    result = imported(plain_project, {"a.mjs": ESM + code})
    assert (result.status, "Loaded without" in result.out) == (0, True), result.err
    assert Project.open("s.yaml").check().layout.entities["a"].key.templates[0].text == "x#{id}"


@pytest.mark.parametrize("prefix", ['need("APP_STAGE")', 'need("APP_STAGE").slice(0, 2)', "process.env.APP_STAGE"])
def test_a_missing_variable_never_ends_up_in_a_key(plain_project, prefix):
    result = imported(plain_project, {"a.mjs": ESM + NEED + entity("a", prefix)})
    assert (result.status, "APP_STAGE" in result.err, list(plain_project.glob("s.*"))) == (2, True, [])


@pytest.mark.parametrize("suffix", ["mjs", "ts"])
def test_an_import_cycle_is_entered_where_it_loads(project, suffix):
    files = {
        f"a.{suffix}": f'{ESM}import "./all.{suffix}"; export const a = {entity("a")};',
        f"all.{suffix}": f'import {{ a }} from "./a.{suffix}"; export const all = [a.schema];',
    }
    result = imported(project, files, given=[f"a.{suffix}"])
    assert (result.status, result.err) == (0, "")
    assert entities() == ["a"]


def test_a_failure_names_the_one_file_and_its_cause(plain_project):
    files = {"a.mjs": ESM + entity("a"), "b.mjs": 'import "./c.mjs";', "c.mjs": 'throw new Error("no licence");'}
    result = imported(plain_project, files, given=["a.mjs", "b.mjs"])
    assert (result.status, "a.mjs" in result.err) == (2, False)
    assert "b.mjs failed to load: no licence (in c.mjs)" in result.err


def without_sort_key(name):
    return model(name, primary={"pk": key("pk", ["id"])})


def test_each_entity_with_another_sort_key_is_a_mismatch_and_the_rest_import(project):
    other = model("d", primary={"pk": key("pk", ["id"]), "sk": key("SK")})
    files = {"m.json": [model("a"), model("e"), without_sort_key("b"), without_sort_key("c"), other]}
    result = imported(project, files, "--format", "json")
    assert (result.status, result.rules, entities()) == (0, ["table-key-mismatch"] * 3, ["a", "e"])
    errors = Project.open("s.yaml").check().errors
    assert sorted((each.rule, *each.parties[0]) for each in errors) == [("table-key-mismatch", name) for name in "bcd"]


def test_an_adopted_table_says_which_entities_have_the_right_key(project):
    table = template(
        project,
        KeySchema=[{"AttributeName": "pk", "KeyType": "HASH"}],
        AttributeDefinitions=[{"AttributeName": name, "AttributeType": "S"} for name in ("pk", "old")],
    )
    result = imported(project, {"m.json": [model("a"), without_sort_key("b")]}, "--adopt", table, "--format", "json")
    assert (result.status, result.rules.count("table-key-mismatch"), entities()) == (1, 1, ["b"])


@pytest.mark.parametrize("encoding", ["utf-16", "utf-8-sig"])
def test_files_as_powershell_saves_them(project, encoding):
    (project / "m.json").write_text(json.dumps([model("é")], indent=4, ensure_ascii=False), encoding, newline="\r\n")
    (project / "s.yaml").write_text("source: {electrodb: old.json}\n", encoding, newline="\r\n")
    assert singletable("import", "electrodb", "m.json", "-o", "s.yaml").status == 0
    assert entities() == ["é"]


@pytest.mark.parametrize(("type", "expected"), [("string", ["ttl-mismatch"]), ("number", []), ("any", [])])
def test_a_ttl_must_be_a_number(tmp_path, type, expected):
    plan = checked(tmp_path, [model("a", {"expires": {"type": type}})], table={"ttl": "expires"})
    assert rules(plan.errors) == expected
