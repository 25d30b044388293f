"""A `cdk.out` in the shape that CDK writes. The adapters' tests read real ones."""

import pytest

from singletable.base.errors import InputError
from singletable.tables.selection import select_table
from singletable.tables.sources import read_tables
from tests.tables.sources import description, saved, template


def stack(folder, id, path, key, nested_key=None):
    """Writes a stack's files, and returns its entries for the manifest."""

    def logical(id):
        return [{"type": "aws:cdk:logicalId", "data": id}]

    body = template(description(key=(key,), TableName=f"{key}-table"))
    metadata, files = {}, {}
    if nested_key:
        url = {"Fn::Join": ["", ["https://s3.", {"Ref": "AWS::Region"}, "/abc123.json"]]}
        body["Resources"]["Nest"] = {"Type": "AWS::CloudFormation::Stack", "Properties": {"TemplateURL": url}}
        saved(folder, template(description(key=(nested_key,))), "inner.nested.template.json")
        destinations = {"here": {"objectKey": "abc123.json"}}
        files = {"abc123": {"source": {"path": "inner.nested.template.json"}, "destinations": destinations}}
        metadata[f"/{path}/Inner/App/Resource"] = logical("Table")
        metadata[f"/{path}/Inner.NestedStack/Inner.NestedStackResource"] = logical("Nest")
    saved(folder, body, f"{id}.template.json")
    saved(folder, metadata | {f"/{path}/App/Resource": logical("Table")}, f"{id}.metadata.json")
    saved(folder, {"files": files}, f"{id}.assets.json")
    return {
        f"{id}.assets": {"type": "cdk:asset-manifest", "properties": {"file": f"{id}.assets.json"}},
        id: {
            "type": "aws:cloudformation:stack",
            "properties": {"templateFile": f"{id}.template.json"},
            "additionalMetadataFile": f"{id}.metadata.json",
            "displayName": path,
        },
    }


@pytest.fixture
def cdk_out(tmp_path):
    stage = tmp_path / "assembly-Prod"
    saved(stage, {"artifacts": stack(stage, "ProdData", "Prod/Data", "staged")}, "manifest.json")
    staged = {"assembly-Prod": {"type": "cdk:cloud-assembly", "properties": {"directoryName": "assembly-Prod"}}}
    saved(tmp_path, {"artifacts": stack(tmp_path, "Main", "Main", "main", "inner") | staged}, "manifest.json")
    saved(tmp_path, template(description()), "Removed.template.json")
    saved(tmp_path, template(description()), "removed.nested.template.json")
    return tmp_path


def test_stacks_nested_stacks_and_stages_but_nothing_stale(cdk_out):
    found = {table.label: str(table.key) for table in read_tables(cdk_out)}
    assert found == {"Main/App": "main (S)", "Main/Inner/App": "inner (S)", "Prod/Data/App": "staged (S)"}


@pytest.mark.parametrize(
    ("resource", "label"),
    [
        ("Main/App", "Main/App"),
        ("/Main/Inner/App/Resource", "Main/Inner/App"),
        ("Inner/App", "Main/Inner/App"),
        ("staged-table", "Prod/Data/App"),
        ("Prod", "Prod/Data/App"),
    ],
)
def test_picking_a_table(cdk_out, resource, label):
    assert select_table(read_tables(cdk_out), resource).label == label


@pytest.mark.parametrize("resource", [None, "Table", "App", "Nothing"])
def test_no_table_is_picked_by_chance(cdk_out, resource):
    with pytest.raises(InputError, match=r"Main/App \(main-table\), Main/Inner/App, Prod/Data/App \(staged-table\)"):
        select_table(read_tables(cdk_out), resource)


def test_a_missing_template_is_not_passed_over(cdk_out):
    (cdk_out / "inner.nested.template.json").unlink()
    with pytest.raises(InputError, match=r"cannot read .*inner\.nested"):
        read_tables(cdk_out)
