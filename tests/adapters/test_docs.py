"""The programs on the CDK and Pulumi pages do what the pages say."""

import runpy
from pathlib import Path

import pytest

import singletable
from singletable.tables.cloudformation.template import from_cloudformation
from singletable.tables.provider.pulumi import from_pulumi_inputs
from tests.adapters.policy_packs import analyze, analyzer_in
from tests.adapters.pulumi_programs import run
from tests.docs.blocks import follow


@pytest.fixture
def open_page(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda page: follow(f"docs/{page}.md", tmp_path)


def assert_is_the_shops_table(observed):
    assert [(index.name, str(index.projection)) for index in observed.indexes] == [("gsi1", "INCLUDE total")]
    assert singletable.plan("shop.yaml").locked


def assert_says_what_the_page_shows(error):
    for line in Path("own.txt").read_text(encoding="utf-8").splitlines():
        assert line in str(error)


@pytest.mark.parametrize("program", ["app.py", "connected.py", "provisioned.py", "checked.py"])
def test_cdk_programs(open_page, program):
    open_page("cdk")
    [stack] = runpy.run_path(program)["app"].synth().stacks
    assert_is_the_shops_table(*from_cloudformation(stack.template))


def test_cdk_drift(open_page):
    open_page("cdk")
    with pytest.raises(RuntimeError) as raised:
        runpy.run_path("own.py")
    assert_says_what_the_page_shows(raised.value)


@pytest.mark.parametrize("program", ["__main__.py", "connected.py", "takeover.py"])
def test_pulumi_programs(open_page, program):
    open_page("pulumi")
    assert_is_the_shops_table(from_pulumi_inputs(run(lambda: runpy.run_path(program)).table))


def test_pulumi_drift(open_page):
    open_page("pulumi")
    with pytest.raises(singletable.SchemaError) as raised:
        run(lambda: runpy.run_path("own.py"), preview=True)
    assert_says_what_the_page_shows(raised.value)


def test_the_policy_pack(open_page):
    open_page("pulumi")
    inputs = run(lambda: runpy.run_path("__main__.py")).table
    with analyzer_in("policy") as pack:
        assert analyze(pack, "app", inputs) == set()
        assert analyze(
            pack, "app", inputs | {"globalSecondaryIndexes": [], "attributes": inputs["attributes"][:2]}
        ) == {("MANDATORY", "missing-index")}
