import pytest

from singletable.base.errors import InputError
from tests.tables.sources import description, index, indexes, read, saved, template, unresolved_parts


def service(name, provider="{name: aws}"):
    return f"""
    service: shop
    provider: {provider}
    params: {{default: {{key: plain}}, prod: {{key: special}}}}
    custom:
      key: id
      alias: ${{self:custom.key}}
      by_stage: {{dev: d, prod: p}}
      list: [first, second]
      loop: ${{self:custom.loop}}
    resources:
      Resources:
        Table:
          Type: AWS::DynamoDB::Table
          Properties:
            TableName: ${{ssm:/name}}
            KeySchema:
              - KeyType: HASH
                AttributeName: &name {name}
            AttributeDefinitions: [{{AttributeName: *name, AttributeType: S}}]
    """


@pytest.mark.parametrize(
    ("written", "given", "name"),
    [
        ("${self:custom.alias}", {}, "id"),
        ("a-${self:service}-${self:custom.list.1}", {}, "a-shop-second"),
        ("${self:custom.none, 'x,}'}", {}, "x,}"),
        ("${self:custom.none, ${self:custom.key}}", {}, "id"),
        ("${self:custom.key, ssm:/never}", {}, "id"),
        ("${self:custom.by_stage.${sls:stage}}", {}, "d"),
        ("${self:custom.by_stage.${opt:stage, 'dev'}}", {"stage": "prod"}, "p"),
        ("${param:key}", {}, "plain"),
        ("${param:key}", {"opt:stage": "prod"}, "special"),
        ("${env:KEY}", {"env:KEY": "e"}, "e"),
        ("${file(./more.yml):key}", {}, "filed"),
        ("!Sub ${self:service}-${AWS::Region}", {"AWS::Region": "r"}, "shop-r"),
    ],
)
def test_variables(tmp_path, written, given, name):
    saved(tmp_path, "key: filed", "more.yml")
    observed = read(tmp_path, service(written), **given)
    assert (str(observed.key), observed.unresolved) == (f"{name} (S)", ())


@pytest.mark.parametrize(
    "written", ["${opt:key}", "${env:KEY}", "${ssm:/key, 'x'}", "${self:custom.none}", "${file(a.js):key}"]
)
def test_what_only_a_deployment_knows(tmp_path, written):
    assert unresolved_parts(read(tmp_path, service(written))) == ["key"]


def test_a_fallback_is_named_as_a_default(tmp_path):
    observed = read(tmp_path, service("${self:provider.stage}", "{stage: '${opt:stage, \"v1\"}'}"))
    assert (str(observed.key), observed.assumed) == ("v1 (S)", {"opt:stage": "v1"})


def test_a_variable_that_refers_to_itself(tmp_path):
    with pytest.raises(InputError, match="refers to itself"):
        read(tmp_path, service("${self:custom.loop}"))


def test_resources_from_files_with_an_extension(tmp_path):
    saved(tmp_path, template(description(index("one", "g"))), "tables.json")
    source = """
    service: shop
    resources:
      - ${file(tables.json)}
      - extensions:
          Table: {Properties: {TimeToLiveSpecification: {AttributeName: expires, Enabled: true}}}
    """
    observed = read(tmp_path, source)
    assert (indexes(observed), observed.ttl) == ({"one": "GSI g (S): ALL"}, "expires")
    assert observed.indexes[0].at.file.endswith("tables.json") and observed.ttl_at.line == 6
