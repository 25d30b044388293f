import json

import pytest
import yaml

from singletable.adoption.baseline import write_baseline
from singletable.base.errors import InputError
from singletable.project import Project
from tests.importers.support import rules

ENTITY = '{attributes: {id: id}, key: {partition: "X#{id}", sort: X}}'
ENTITIES = f'entities:  # é😀\n  A: {ENTITY}\n  "no: #": {ENTITY}\n'
OLD = "{rule: hot-partition, at: A, reason: few}"


def baseline(path):
    return write_baseline(path, Project.open(path).check().findings)


def is_within(short, long):
    rest = iter(long)
    return all(char in rest for char in short)


@pytest.mark.parametrize(
    "text",
    [
        ENTITIES,
        ENTITIES.rstrip("\n"),
        ENTITIES.replace("\n", "\r\n"),
        "\ufeff" + ENTITIES,
        f"---\n{ENTITIES}# the end\n...\n",
        f"waivers:\n{ENTITIES}",
        f"waivers: []  # none yet\n{ENTITIES}",
        f"{ENTITIES}waivers:",
        f"waivers: [{OLD}, ]\n{ENTITIES}",
        f"waivers:\n- {OLD}  # old\n\n# next\n{ENTITIES}",
        f"{ENTITIES}waivers: &all\n    -   {OLD}\n",
        f"x-old: &old {OLD}\nwaivers:\n  - *old\n{ENTITIES}",
        f"waivers:\n  - rule: hot-partition\n    at: A\n    reason: >\n      a\n      few\n\n{ENTITIES}",
        f'{{entities: {{A: {ENTITY}, "no: #": {ENTITY}}}}}\n',
    ],
)
def test_waivers_are_added_to_yaml_and_nothing_is_lost(tmp_path, text):
    path = tmp_path / "s.yaml"
    path.write_bytes(text.encode())
    before = Project.open(path).declaration.waivers
    added = baseline(path)
    assert [(waiver.rule, set(waiver.at)) for waiver in added] == [
        ("key-collision", {"A", "no: #"}),
    ]
    written = path.read_bytes().decode()
    assert is_within(text.replace(" []", ""), written)
    assert ("\r\n" in text) == (written.count("\n") == written.count("\r\n"))
    assert Project.open(path).declaration.waivers == (*before, *added)
    assert Project.open(path).check().errors == ()
    assert (baseline(path), path.read_bytes().decode()) == ((), written)


@pytest.mark.parametrize("indent", [None, 2, "\t"])
@pytest.mark.parametrize("waivers", [{}, {"waivers": []}, {"waivers": None}, {"waivers": [yaml.safe_load(OLD)]}])
def test_json_stays_json(tmp_path, indent, waivers):
    path = tmp_path / "s.json"
    data = {**waivers, **yaml.safe_load(ENTITIES)}
    path.write_text(json.dumps(data, indent=indent))
    baseline(path)
    after = json.loads(path.read_text())
    assert after["entities"] == data["entities"]
    assert after["waivers"][:-1] == (waivers.get("waivers") or [])
    assert Project.open(path).check().errors == ()


def test_a_new_finding_still_fails(tmp_path):
    path = tmp_path / "s.yaml"
    path.write_text(ENTITIES, encoding="utf-8")
    baseline(path)
    path.write_text(path.read_text("utf-8").replace("  A:", f"  B: {ENTITY}\n  A:"), encoding="utf-8")
    assert rules(Project.open(path).check().errors) == ["key-collision"] * 2


def test_what_dynamodb_would_refuse_is_not_waived(tmp_path):
    path = tmp_path / "s.yaml"
    path.write_text(f"table: {{partition_key: {{field: pk, type: N}}}}\nentities:\n  A: {ENTITY}\n")
    assert baseline(path) == ()
    assert rules(Project.open(path).check().errors) == ["index-conflict"]


def test_a_link_and_a_mode_are_kept(tmp_path):
    real, link = tmp_path / "real.yaml", tmp_path / "s.yaml"
    real.write_text(ENTITIES, encoding="utf-8")
    real.chmod(0o640)
    link.symlink_to(real)
    baseline(link)
    assert (link.is_symlink(), real.stat().st_mode & 0o777, "waivers" in real.read_text("utf-8")) == (True, 0o640, True)


def test_waivers_that_an_alias_supplies_are_not_hidden(tmp_path):
    path = tmp_path / "s.yaml"
    text = f"x-shared: &shared {{waivers: [{OLD}]}}\n<<: *shared\n{ENTITIES}"
    path.write_text(text, encoding="utf-8")
    with pytest.raises(InputError, match="cannot edit `waivers`"):
        baseline(path)
    assert path.read_text("utf-8") == text
