import re
import tomllib

from tests.docs.blocks import ROOT, follow

PAGE = "docs/architecture.md"


def test_the_schema_and_the_edit_go_as_the_page_says(tmp_path):
    assert len(follow(PAGE, tmp_path)) == 3


def test_the_layers_are_those_that_the_linter_holds():
    contracts = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["importlinter"]["contracts"]
    [layers] = [contract["layers"] for contract in contracts if contract["type"] == "layers"]
    _entry_points, *held, model, base = [set(layer.split(" | ")) for layer in layers]
    section = (ROOT / PAGE).read_text().partition("## The layers")[2].partition("\n## ")[0]
    shown = [set(re.findall(r"`(\w+)`", row.split("|")[1])) for row in section.splitlines() if row.startswith("| `")]
    assert shown == [*held, model | base]
