import json

import pytest

from singletable.base.errors import InputError
from singletable.tables.cloudformation.template import from_cloudformation
from singletable.tables.sources import read_tables
from tests.tables.sources import description, index, indexes, read, saved, template, unresolved_parts

HEAD = """
Parameters:
  Env: {Type: String, AllowedValues: [dev, prod]}
  Size: {Type: Number, Default: 5}
  Names: {Type: CommaDelimitedList, Default: "a, b"}
  Flag: {Type: String, Default: True}
  Stored: {Type: "AWS::SSM::Parameter::Value<String>", Default: /table/key}
Mappings:
  Keys: {dev: {Same: id, Own: d}, prod: {Same: id, Own: p}}
Conditions:
  Prod: !Equals [!Ref Env, prod]
  Yes: !Equals [!Ref Flag, "true"]
  No: !Not [!Condition Yes]
  Either: !Or [!Condition Prod, {Condition: Yes}]
  Both: !And [!Condition Prod, !Condition No]
  Open: !And [!Condition Prod, !Condition Yes]
  Loop: !Not [!Condition Loop]
Resources:
  Table:
    Type: AWS::DynamoDB::Table
"""


def keyed_on(expression):
    return f"""{HEAD}
    Properties:
      KeySchema:
        - KeyType: HASH
          AttributeName: &name {expression}
      AttributeDefinitions: [{{AttributeName: *name, AttributeType: N}}]
    """


def with_properties(lines, attribute=""):
    return f"""{HEAD}    {attribute}
    Properties:
      KeySchema: [{{AttributeName: pk, KeyType: HASH}}]
      AttributeDefinitions: [{{AttributeName: pk, AttributeType: S}}, {{AttributeName: g, AttributeType: S}}]
      {lines}
    """


def gsi(more="", projection="{ProjectionType: ALL}"):
    return f"{{IndexName: one, KeySchema: [{{AttributeName: g, KeyType: HASH}}], Projection: {projection}, {more}}}"


@pytest.mark.parametrize(
    ("expression", "name"),
    [
        ("007", "007"),
        ("on", "on"),
        ("2024-01-01", "2024-01-01"),
        ("ключ", "ключ"),
        ("!Ref Size", "5"),
        ("{Ref: Size}", "5"),
        ("!Sub 'k${Size}-${!Size}'", "k5-${Size}"),
        ("!Sub ['${Size}${x}', {x: !Select [1, !Ref Names], Size: s}]", "sb"),
        ("!Join ['-', [a, !Ref AWS::NoValue, !Ref Size]]", "a-5"),
        ("!Join ['', !Ref Names]", "ab"),
        ("!Select ['2', !Split [',', 'x,,z']]", "z"),
        ("!Select [0, [x, !Ref Env]]", "x"),
        ("!FindInMap [Keys, prod, Own]", "p"),
        ("!FindInMap [Keys, !Ref Env, Same]", "id"),
        ("!FindInMap [Keys, test, Own, {DefaultValue: t}]", "t"),
        ("!If [Yes, a, !Ref Env]", "a"),
        ("!If [No, a, b]", "b"),
        ("!If [Either, a, b]", "a"),
        ("!If [Both, a, b]", "b"),
        ("!If [Prod, a, !Select [0, !Ref Names]]", "a"),
    ],
)
def test_what_can_be_known_is_resolved(tmp_path, expression, name):
    observed = read(tmp_path, keyed_on(expression))
    assert (str(observed.key), observed.unresolved) == (f"{name} (N)", ())


@pytest.mark.parametrize(
    ("expression", "cause"),
    [
        ("!Ref Env", "parameter Env"),
        ("!Ref Stored", "parameter Stored"),
        ("!Sub '${AWS::Region}-id'", "parameter AWS::Region"),
        ("!If [Prod, a, b]", "parameter Env"),
        ("!If [Open, a, b]", "parameter Env"),
        ("!FindInMap [Keys, !Ref Env, Own]", "parameter Env"),
        ("!GetAtt Other.Name", "Fn::GetAtt"),
        ("!Sub '${Other.Name}'", "Other.Name"),
        ("!ImportValue key", "Fn::ImportValue"),
        ("'{{resolve:ssm:key}}'", "dynamic reference"),
    ],
)
def test_the_rest_stays_unknown(tmp_path, expression, cause):
    observed = read(tmp_path, keyed_on(expression))
    assert observed.key is None and cause in str(observed.unresolved_in("key")[0])
    with pytest.raises(InputError, match=r"source\.yaml:25: cannot tell the table's key"):
        observed.table  # noqa: B018


@pytest.mark.parametrize(
    ("expression", "cause"),
    [
        ("!If [Nope, a, b]", "condition Nope is not defined"),
        ("!If [Loop, a, b]", "condition Loop depends on itself"),
        ("!If [Yes, a]", "takes a list of 3"),
        ("!Select [9, [a]]", "has no entry 9"),
        ("!FindInMap [Keys, test, Own]", "finds nothing in Keys"),
        ("[a]", "AttributeName must be text"),
        ("''", "AttributeName is missing"),
    ],
)
def test_what_no_deployment_could_resolve_is_refused(tmp_path, expression, cause):
    with pytest.raises(InputError, match=rf"source\.yaml:\d+: .*{cause}"):
        read(tmp_path, keyed_on(expression))


def test_parameters_win_over_defaults_and_the_defaults_that_matter_are_named(tmp_path):
    source = keyed_on("!Sub '${Env}${Size}${AWS::Region}'") + "  TableName: !Ref Flag"
    observed = read(tmp_path, source, Env="dev", **{"AWS::Region": "r"})
    assert (str(observed.key), observed.assumed) == ("dev5r (N)", {"Size": "5"})
    assert read(tmp_path, source, Env="dev", Size="6", **{"AWS::Region": ""}).assumed == {}


@pytest.mark.parametrize(
    ("given", "cause"), [({"Envv": "dev"}, "did you mean Env"), ({"Env": "Prod"}, "it allows dev, prod")]
)
def test_a_misspelt_parameter_is_refused(tmp_path, given, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, keyed_on("id"), **given)


def test_an_index_under_a_condition(tmp_path):
    source = with_properties(f"GlobalSecondaryIndexes: [!If [Prod, {gsi()}, !Ref AWS::NoValue]]")
    assert unresolved_parts(read(tmp_path, source)) == ["GSIs"]
    assert indexes(read(tmp_path, source, Env="prod")) == {"one": "GSI g (S): ALL"}
    assert read(tmp_path, source, Env="dev").table.indexes == ()


@pytest.mark.parametrize(
    "lines",
    [
        f"GlobalSecondaryIndexes: [{gsi('ProvisionedThroughput: {ReadCapacityUnits: !Ref Env}')}]",
        f"GlobalSecondaryIndexes: [!If [Prod, {gsi('WarmThroughput: {}')}, {gsi()}]]",
        f"GlobalSecondaryIndexes: !If [Prod, [{gsi('WarmThroughput: {}')}], [{gsi()}, !Ref AWS::NoValue]]",
        f"GlobalSecondaryIndexes: [{gsi()}]\n      TableName: !Ref Env\n      VectorIndexes: !ImportValue x",
        f"GlobalSecondaryIndexes: [{gsi()}]\n      Tags: [{{Key: env, Value: !Ref Env}}]",
        f"GlobalSecondaryIndexes: [{gsi()}]\n      Tags: [!If [Prod, {{Key: a, Value: b}}, !Ref AWS::NoValue]]",
        f"<<: {{GlobalSecondaryIndexes: [{gsi()}], KeySchema: []}}",
    ],
)
def test_an_unknown_that_cannot_matter_is_no_doubt(tmp_path, lines):
    observed = read(tmp_path, with_properties(lines))
    assert (indexes(observed), observed.unresolved, observed.step) == ({"one": "GSI g (S): ALL"}, (), 0)


@pytest.mark.parametrize(
    ("lines", "parts"),
    [
        (f"GlobalSecondaryIndexes: [{gsi(projection='{ProjectionType: !Ref Env}')}]", [("projection", "one")]),
        (f"GlobalSecondaryIndexes: [{gsi().replace('Name: g', 'Name: other')}]", [("index key", "one")]),
        (f"GlobalSecondaryIndexes: []\n      GlobalSecondaryIndexes: [{gsi()}]", ["GSIs"]),
        ("LocalSecondaryIndexes: !If [Prod, [{}], []]", ["LSIs"]),
        ("TimeToLiveSpecification: {AttributeName: x, Enabled: !If [Prod, true, false]}", ["TTL"]),
        ("Tags: [{Key: !Ref Env, Value: x}]", ["step"]),
        ("Tags: [{Key: 'singletable:step', Value: soon}]", ["step"]),
        ("Fn::Transform: {Name: AWS::Include}", ["key", "GSIs", "LSIs", "TTL", "step", "recovery", "retention"]),
    ],
)
def test_each_unresolved_part_is_named(tmp_path, lines, parts):
    assert unresolved_parts(read(tmp_path, with_properties(lines))) == parts


def test_a_condition_on_the_table(tmp_path):
    source = with_properties("", "Condition: Prod")
    assert unresolved_parts(read(tmp_path, source)) == ["existence"]
    assert unresolved_parts(read(tmp_path, source, Env="prod")) == []
    with pytest.raises(InputError, match="the Condition of Table is false"):
        read(tmp_path, source, Env="dev")


def test_a_global_table_has_its_settings_on_the_replicas():
    def table(*replicas):
        return from_cloudformation(template(description(Replicas=list(replicas)), "AWS::DynamoDB::GlobalTable"))[0]

    def replica(step, recovery=True):
        return {
            "Tags": [{"Key": "singletable:step", "Value": step}],
            "PointInTimeRecoverySpecification": {"PointInTimeRecoveryEnabled": recovery},
            "DeletionProtectionEnabled": recovery,
        }

    same = table(replica(3), replica("3"))
    assert (same.step, same.recovery, same.retained) == (3, True, True)
    differing = table(replica(3), replica(4, recovery=False))
    assert (differing.step, unresolved_parts(differing), differing.recovery, differing.retained) == (
        None,
        ["step"],
        False,
        False,
    )


def test_a_global_table_that_copies_another_has_unknown_keys(tmp_path):
    observed = read(tmp_path, template({"GlobalTableSourceArn": "arn"}, "AWS::DynamoDB::GlobalTable"))
    assert "GlobalTableSourceArn" in str(observed.unresolved_in("key")[0])


@pytest.mark.parametrize(
    ("properties", "key", "step"),
    [
        (None, "id (S)", 0),
        ({"PrimaryKey": {"Name": "n", "Type": "Number"}, "Tags": {"singletable:step": "2"}}, "n (N)", 2),
    ],
)
def test_a_simple_table(tmp_path, properties, key, step):
    observed = read(tmp_path, template(properties, "AWS::Serverless::SimpleTable"))
    assert (str(observed.key), observed.step, observed.resource_type) == (key, step, "AWS::DynamoDB::Table")


def test_an_odd_table_does_not_spoil_its_neighbour():
    both = template(description())
    both["Resources"] |= {"Odd": {"Type": "AWS::DynamoDB::Table", "Properties": {"KeySchema": 5}}, "Fn::ForEach::X": []}
    odd, table = from_cloudformation(both)
    assert odd.unresolved[0].malformed and str(table.key) == "pk (S) / sk (S)"


def test_a_nested_stack_takes_its_parameters_from_its_parent(tmp_path):
    saved(tmp_path, keyed_on("!Sub '${Env}${Size}'"), "data/table.yaml")
    parent = """
    Parameters: {Stage: {Type: String}}
    Resources:
      Data:
        Type: AWS::Serverless::Application
        Properties: {Location: data/table.yaml, Parameters: {Env: !Ref Stage}}
    """
    observed = read(tmp_path, parent, Stage="prod")
    assert (observed.label, str(observed.key)) == ("Data/Table", "prod5 (N)")
    assert read(tmp_path, parent).unresolved[0].help == "pass --parameter Stage=VALUE"


def test_a_stack_that_nests_itself_is_refused(tmp_path):
    with pytest.raises(InputError, match="include each other"):
        read(tmp_path, template({"TemplateURL": "source.json"}, "AWS::CloudFormation::Stack"))


@pytest.mark.parametrize("body", [template(description(index("one", "g"))), with_properties("")])
def test_what_get_template_prints(tmp_path, body):
    observed = read(tmp_path, {"TemplateBody": body, "StagesAvailable": ["Original"]})
    assert (observed.key.partition[0].name, observed.resource_type) == ("pk", "AWS::DynamoDB::Table")


@pytest.mark.parametrize(
    "encode",
    [
        lambda data: b"\xef\xbb\xbf" + json.dumps(data, indent=2).replace("\n", "\r\n").encode(),
        lambda data: json.dumps(data, indent="\t", ensure_ascii=False).encode(),
        lambda data: json.dumps(data, separators=(",", ":"), sort_keys=True).encode(),
    ],
)
def test_json_as_editors_save_it(tmp_path, encode):
    path = tmp_path / "my stack.template"
    path.write_bytes(encode(template(description(index("one", "g😀")))))
    (observed,) = read_tables(path)
    at = observed.indexes[0].at
    assert indexes(observed) == {"one": "GSI g😀 (S): ALL"}
    assert path.read_text("utf-8-sig").split("\n")[at.line - 1][at.column - 1 :].startswith('"IndexName"')
