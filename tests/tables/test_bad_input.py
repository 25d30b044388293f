"""Whatever a file holds, the readers give tables or one clear line."""

import copy
import json
import random

import pytest
import yaml

from singletable.base.errors import InputError
from singletable.rules.table_checks import policy
from singletable.tables.selection import select_table
from singletable.tables.sources import read_tables
from tests.tables import test_cloudformation as cfn
from tests.tables import test_provider as provider
from tests.tables.sources import description, index, saved, template
from tests.tables.test_serverless import service

LAUGHS = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12))
DOUBLING = (
    "".join(f"      v{n}: ${{self:custom.v{n + 1}}}${{self:custom.v{n + 1}}}\n" for n in range(19)) + "      v19: x"
)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.yaml", b"", "has no DynamoDB table"),
        ("a.json", b"[1]", "has no DynamoDB table"),
        ("a.yaml", b"Resources: {Queue: {Type: AWS::SQS::Queue}}", "has no DynamoDB table"),
        ("notes.txt", b"a table", "it is not a template"),
        ("main.tf", b'resource "aws_dynamodb_table" "t" {\n  tags = {a: 1}\n}', "Terraform conf.*terraform show -json"),
        ("main.tf.json", b'{"resource": {"aws_dynamodb_table": {}}}', "terraform show -json"),
        ("terragrunt.hcl", b"inputs = {}", "terraform show -json"),
        ("stack.ts", b"new Table(this, 'T', {partitionKey: key});", "cdk.out of `cdk synth`.*pulumi preview"),
        ("app.py", b"def table():\n    pass", "cdk.out of `cdk synth`"),
        ("serverless.js", b"module.exports = {}", "serverless print"),
        ("Pulumi.yaml", b"name: shop\nruntime: python", "pulumi stack export"),
        ("plan.json", b'{"@module":"terraform.ui"}\n' * 2, "the log of `terraform plan`"),
        ("out", b"PK\x05\x06" + bytes(18), "terraform show -json .*out"),
        ("a.json", b'{\n"Resources": {', r"a\.json:2: .*not valid JSON"),
        ("a.yaml", b"Resources:\n  a: b: c", r"a\.yaml:2: .*not valid YAML"),
        ("a.yaml", b"a: 1\n---\nb: 2", "single document"),
        ("a.json", '{"\xe9": 1}'.encode("latin-1"), "not UTF-8"),
        ("tfplan", b"PK\x03\x04\xff", "saved Terraform plan"),
        ("a.json", b'{"a":' * 100_000, "nested too deeply"),
        ("a.yaml", b"[" * 100_000, "nest"),
        ("a.yaml", LAUGHS.encode(), "aliases expanded"),
        ("a.yaml", b"Resources: &a {b: *a}", "alias refers"),
        ("a.yml", service("${self:custom.v0}").replace("      key: id", DOUBLING).encode(), "steps|characters"),
        ("a.json", b'{"version": 3, "terraform_version": "0.11"}', "version 3"),
        ("a.json", b'{"steps": 5}', "steps must be a list"),
        ("a.json", b"// note\n{}", "a.json:1: this is not valid JSON"),
        ("a.json", json.dumps(description(key=("\ud800",))).encode(), "must be text"),
        ("a.json", json.dumps({"service": "s", "resources": "${file(\0.yml)}"}).encode(), "that can be resolved"),
        ("a.json", b'{"Table": []}', "Table must be a mapping"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unusable_files(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=cause) as raised:
        select_table(read_tables(tmp_path / name), None)
    assert "\n" not in str(raised.value)


TF = {**provider.TF_TABLE, "global_secondary_index": [provider.TF_GSI], "ttl": [{"enabled": True}]}
TF_BOTH = [provider.managed(TF), provider.managed(provider.TF_OWN)]
TABLE = description(index("one", "a+b", "c", ["d"]), lsis=[index("two", "pk", "e")], Tags=[{"Key": "k", "Value": "v"}])
PULUMI = [provider.state(provider.PROPS, outputs=provider.PROPS), provider.state(provider.OWN_PROPS, "own")]
SEEDS = [
    {"Table": TABLE},
    template({**TABLE, "Replicas": [{"Tags": []}]}, "AWS::DynamoDB::GlobalTable", Conditions={"C": {"Ref": "P"}}),
    template({"PrimaryKey": {"Name": "n", "Type": "Number"}}, "AWS::Serverless::SimpleTable"),
    {"service": "s", "resources": [template(TABLE), {"extensions": {"Table": {"Properties": {}}}}]},
    {"version": 4, "resources": [{**one, "instances": [{"attributes": one["values"]}]} for one in TF_BOTH]},
    {"format_version": "1", "values": {"root_module": {"child_modules": [{"resources": TF_BOTH}]}}},
    provider.tf_plan(provider.change(TF, {"ttl": [True]}, TF), provider.change(provider.TF_OWN, {"table_name": True})),
    {"deployment": {"resources": PULUMI}},
    {"steps": [provider.step("update", one, one) for one in PULUMI]},
]
ODD = [
    *(None, "", "x", "\0", "\ud800", "²", 0, -1, 1e99, True, [], {}, [[]], [None], [{}], {"": None}, provider.UNKNOWN),
    *("${", "${self:}", "${self:resources}", "${file(source.json)}", "${file(\0.yml)}", "${opt:a, }", "[secret]"),
    *(
        {name: value}
        for name in ("Ref", "Fn::If", "Fn::Sub", "Fn::Select", "Fn::Join")
        for value in (None, "x", [0, []])
    ),
    {"Fn::If": ["C", [], {}]},
    {"Fn::If": ["C", None, "x"]},
    {"Fn::FindInMap": ["a", {"Ref": "AWS::Region"}, "c"]},
    {**provider.SECRET, "plaintext": "{"},
]


def mutated(generator, data):
    data = copy.deepcopy(data)
    containers = [data]
    for container in containers:
        values = container.values() if isinstance(container, dict) else container
        containers += [value for value in values if value and isinstance(value, dict | list)]
    for container in generator.sample(containers, 2):
        key = generator.choice(list(container) if isinstance(container, dict) else range(len(container)))
        container[key] = generator.choice(ODD)
    return data


def scrambled(generator, text):
    for _ in range(3):
        at = generator.randrange(len(text))
        text = (
            text[:at]
            + generator.choice(["", "!", "*", "&", "'", "${", "}", "[", "\t", "\n", ": ", "<<"])
            + text[at + 1 :]
        )
    return text


def outcome(path):
    try:
        tables = read_tables(path)
    except InputError as error:
        assert str(error)
        return "refused"
    for table in tables:
        assert all(finding.message for finding in policy(table, governed=False))
        assert table.key or table.unresolved_in("key")
        assert all(one.key or table.unresolved_in("index key") for one in table.indexes)
    return "doubted" if any(table.unresolved for table in tables) else "read"


def fuzz(folder, seed, rounds):
    generator, outcomes = random.Random(seed), set()
    texts = [cfn.keyed_on("!If [Either, !FindInMap [Keys, dev, Own], !Sub '${Size}']"), service("${param:key}")]
    for _ in range(rounds):
        data = mutated(generator, generator.choice(SEEDS))
        outcomes.add(outcome(saved(folder, data)))
        text = generator.choice([*texts, yaml.dump(data, Dumper=yaml.SafeDumper), json.dumps(data)])
        outcomes.add(outcome(saved(folder, scrambled(generator, text), "source")))
    return outcomes


def test_mutated_sources_never_crash(tmp_path):
    assert fuzz(tmp_path, seed=1, rounds=250) == {"refused", "doubted", "read"}
