"""`singletable import`, on JSON and on modules run by the real Node."""

import json

import pytest
import yaml

from singletable.project import Project
from tests.cli.running import singletable
from tests.importers.support import REQUIRED, gsi, model, rules

TYPESCRIPT = """
import { Entity, Service } from "electrodb";
import { timestamps } from "@app/shared";

console.log("noise");
setInterval(() => {}, 1000);

const user = new Entity({
  model: { entity: "user", service: "app", version: "1" },
  attributes: {
    id: { type: "string", default: String(Math.random()), validate: /^[a-f]+$/ },
    email: { type: "string", required: true, set: (value?: string) => value?.trim() },
    ...timestamps,
  },
  indexes: {
    primary: { pk: { field: "pk", composite: ["id"] }, sk: { field: "sk", composite: [] } },
    byEmail: {
      index: "gsi1",
      condition: () => true,
      pk: { field: "gsi1pk", composite: ["email"] },
      sk: { field: "gsi1sk", composite: ["at"] },
    },
  },
}, { table: process.env.STAGE, identifiers: { entity: "_e", version: "_v" } });

export const db = { service: new Service({ user }) };
"""
TABLE = {
    "AttributeDefinitions": [{"AttributeName": name, "AttributeType": "S"} for name in ("pk", "sk", "old")],
    "KeySchema": [{"AttributeName": "pk", "KeyType": "HASH"}, {"AttributeName": "sk", "KeyType": "RANGE"}],
    "GlobalSecondaryIndexes": [
        {
            "IndexName": "007",
            "KeySchema": [{"AttributeName": "old", "KeyType": "HASH"}],
            "Projection": {"ProjectionType": "INCLUDE", "NonKeyAttributes": ["all"]},
        }
    ],
    "TimeToLiveSpecification": {"AttributeName": "expires", "Enabled": True},
}


def write(folder, name, content):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_text(content if isinstance(content, str) else json.dumps(content), encoding="utf-8")
    return name


def template(folder, type="AWS::DynamoDB::Table", **properties):
    return write(folder, "stack.json", {"Resources": {"Data": {"Type": type, "Properties": TABLE | properties}}})


def test_a_typescript_module_is_run_and_its_json_kept_fresh(project, monkeypatch):
    write(project, "core/tsconfig.json", {"compilerOptions": {"paths": {"@app/*": ["./src/*"]}}})
    write(
        project,
        "core/src/shared.ts",
        'export const timestamps = { at: { type: "number", default: Date.now } } as const;',
    )
    command = ["import", "electrodb", write(project, "core/src/my db.ts", TYPESCRIPT), "-o", "infra/app.yaml"]
    result = singletable(*command)
    assert result.status == 0, result.err
    assert (result.out.count("come in as `id`"), "noise" in result.out) == (1, False)
    assert yaml.safe_load((project / "infra/app.yaml").read_text()) == {"source": {"electrodb": "app.electrodb.json"}}
    plan = Project.open("infra/app.yaml").check()
    attributes = plan.layout.entities["user"].attributes
    assert (attributes["id"].value_type.pattern, attributes["at"].optional) == ("[a-f]+", False)
    assert attributes["_e"].value_type.const == "user"
    assert [finding.parties[0][0] for finding in plan.errors] == ["user.byEmail", "user.email"]

    monkeypatch.setenv("STAGE", "production")
    assert singletable(*command, "--check").status == 0
    refined = (project / "infra/app.yaml").read_text() + "entities:  # mine\n  user: {attributes: {email: email}}\n"
    write(project, "infra/app.yaml", refined)
    write(project, "core/src/my db.ts", TYPESCRIPT.replace('version: "1"', 'version: "2"'))
    before = (project / "infra/app.electrodb.json").read_text()
    stale = singletable(*command, "--check", "--format", "json")
    assert (stale.status, stale.rules) == (1, ["stale-import"])
    assert (project / "infra/app.electrodb.json").read_text() == before
    assert singletable(*command).status == 0
    assert (project / "infra/app.electrodb.json").read_text() == before.replace('"1"', '"2"').replace(
        "user_1", "user_2"
    )
    assert (project / "infra/app.yaml").read_text() == refined


def test_commonjs_and_esm_modules_and_a_choice_of_table(project):
    entity = "new Entity({}, {{ table: {!r} }})".format
    one = f'const {{ Entity }} = require("electrodb"); module.exports = [{entity(json.dumps(model("a")), "main")}];'
    two = f'import {{ Entity }} from "electrodb"; export default {entity(json.dumps(model("b")), "logs")};'
    command = ["import", "electrodb", write(project, "one.cjs", one), write(project, "two.mjs", two), "-o", "s.json"]
    refused = singletable(*command)
    assert (refused.status, "pick one of logs, main with --models-of" in refused.err) == (2, True)
    assert not list(project.glob("s.*"))
    assert singletable(*command, "--models-of", "logs").status == 0
    assert list(Project.open("s.json").declaration.entities) == ["b"]


def test_a_onetable_module_needs_no_tsx(tmp_path, only_node):
    fields = 'pk: { type: String, value: "user#${n}" }, n: { type: Number }'
    write(
        tmp_path,
        "s.mjs",
        f'export const s = {{ indexes: {{ primary: {{ hash: "pk" }} }}, models: {{ U: {{ {fields} }} }} }};',
    )
    assert singletable("import", "onetable", tmp_path / "s.mjs", "-o", tmp_path / "s.yaml").status == 0
    plan = Project.open(tmp_path / "s.yaml").check()
    assert (plan.layout.entities["U"].attributes["n"].value_type.type, plan.table.sort, plan.errors) == (
        "number",
        None,
        (),
    )


@pytest.mark.parametrize(
    ("name", "code", "cause"),
    [
        ("m.mjs", 'throw new Error("TABLE is not set")', "m.mjs failed to load: TABLE is not set"),
        ("m.mjs", "export const x = 1", "exports no ElectroDB Entity or Service"),
        ("m.cjs", 'console.error("no config"); process.exit(3)', "status 3 while loading: no config"),
        ("m.cjs", "console.error(Error('no base').stack, 'x'.repeat(500)); process.exit(1)", "loading: Error: no base"),
        ("m.ts", "enum X { A }", "npm install --save-dev tsx"),
        ("m.json", "{", "not valid JSON"),
    ],
)
def test_a_file_that_cannot_be_used_gives_one_line_and_writes_nothing(tmp_path, only_node, name, code, cause):
    result = singletable("import", "electrodb", tmp_path / write(tmp_path, name, code), "-o", tmp_path / "s.yaml")
    assert (result.status, len(result.err.splitlines())) == (2, 1)
    assert cause in result.err
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_no_file_of_the_users_is_overwritten(project):
    models = write(project, "m.json", [model("a")])
    own = "entities:\n  A: {attributes: {id: id}, key: {partition: 'A#{id}', sort: A}}\n"
    assert singletable("import", "electrodb", models, "-o", write(project, "own.yaml", own)).status == 2
    assert singletable("import", "electrodb", models, "-o", models).status == 2
    assert (project / "own.yaml").read_text() == own
    assert json.loads((project / models).read_text()) == [model("a")]


def test_check_compares_json_with_the_file_that_the_schema_names(project):
    assert singletable("import", "electrodb", write(project, "m.json", [model("a")]), "-o", "s.yaml").status == 0
    assert singletable("import", "electrodb", "m.json", "-o", "s.yaml", "--check").status == 0
    assert (
        singletable("import", "electrodb", write(project, "n.json", [model("b")]), "-o", "s.yaml", "--check").status
        == 1
    )
    assert singletable("import", "electrodb", "m.json", "-o", "none.yaml", "--check").status == 2


@pytest.mark.parametrize("schema", ["s.yaml", "s.json"])
def test_adoption_copies_the_table_and_can_be_repeated(project, schema):
    command = [
        "import",
        "electrodb",
        write(project, "m.json", [model("a")]),
        "-o",
        schema,
        "--adopt",
        template(project),
    ]
    result = singletable(*command)
    assert result.status == 0
    assert "use SingleTableV1 or enforce_schema, and not SingleTable" in result.words
    assert "no entity uses the GSI 007" in result.words
    assert singletable("drift", schema, "stack.json").status == 0
    assert Project.open(schema).check().table.ttl == "expires"
    text = (project / schema).read_text()
    assert f"{schema} is up to date" in singletable(*command).out
    assert (project / schema).read_text() == text

    wider = [TABLE["GlobalSecondaryIndexes"][0] | {"Projection": {"ProjectionType": "ALL"}}]
    template(project, "AWS::DynamoDB::GlobalTable", GlobalSecondaryIndexes=wider)
    assert "use SingleTable or enforce_schema, and not SingleTableV1" in singletable(*command).words
    assert singletable("drift", schema, "stack.json").status == 0


def test_adoption_says_what_to_mend_first(project):
    entity = model("a", {"team": REQUIRED}, by_team=gsi(1, ["team"]))
    entity["indexes"]["primary"]["sk"]["field"] = "SK"
    command = ["import", "electrodb", write(project, "m.json", [entity]), "-o", "s.yaml", "--adopt", template(project)]
    result = singletable(*command, "--format", "json")
    errors = sorted(finding["rule"] for finding in result.json["findings"] if finding["severity"] == "error")
    assert (result.status, errors) == (1, ["missing-index", "table-key-mismatch"])


def test_a_key_that_changes_in_the_models_makes_the_lock_stale(project):
    singletable("import", "electrodb", write(project, "m.json", [model("a")]), "-o", "s.yaml")
    assert singletable("lock", "s.yaml").status == 0
    assert Project.open("s.yaml").check().errors == ()
    write(project, "m.json", [model("a", {"team": REQUIRED}, by_team=gsi(1, ["team"]))])
    assert rules(Project.open("s.yaml").check().errors) == ["stale-lock"]
    assert singletable("lock", "s.yaml").status == 0
    assert Project.open("s.yaml").check().table.index_named("gsi1")


def test_changes_in_the_models_stage_only_their_gsis(project):
    singletable("import", "electrodb", write(project, "m.json", [model("a", p=gsi(1, ["id"]))]), "-o", "s.yaml")
    singletable("lock", "s.yaml")
    write(project, "m.json", [model("a", p=gsi(1, "NEW#${id}"), q=gsi(2, ["id"]), r=gsi(3, ["id"]))])
    assert singletable("lock", "s.yaml").status == 0
    lock = Project.open("s.yaml").lock
    assert [step.creates for step in lock.migration.steps] == ["gsi2", "gsi3"]
    assert lock.layout.access_paths["a.p"].key.templates[0].text == "new#{id}"
