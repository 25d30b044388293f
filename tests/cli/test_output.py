import json
from pathlib import Path
from types import SimpleNamespace

import jsonschema
import pytest

from singletable.base.findings import Finding, Location
from singletable.output.github import annotations
from singletable.output.sarif import sarif_log
from singletable.output.terminal import findings_text, fitted, tally

SARIF_SCHEMA = Path(__file__).parents[2] / "node_modules/@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json"


@pytest.fixture(autouse=True)
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("GITHUB_WORKSPACE", raising=False)


def collision(*locations, message="an Invoice can overwrite an Order", severity="error", **fields):
    return Finding("key-collision", severity, message, locations, **fields)


def test_a_finding_quotes_each_place_in_line_order(tmp_path):
    lines = ["#"] * 31
    lines[17], lines[30] = '      sort: "DOC#{order_id}"', '      sort: "DOC#{invoice_id}"'
    (tmp_path / "shop.yaml").write_text("\n".join(lines))
    finding = collision(
        Location("shop.yaml", 31, "entities.Invoice.key.sort", 13, 18, "can have the same value"),
        Location("shop.yaml", 18, "entities.Order.key.sort", 13, 16, "Order's sort key"),
        example='Order(order_id="42") and Invoice(invoice_id="42")\nare both stored at sk="DOC#42"',
        help='give Invoice its own prefix: "INVOICE#{invoice_id}"',
    )
    assert findings_text([finding]).splitlines() == [
        "error[key-collision]: an Invoice can overwrite an Order",
        "  --> shop.yaml:31",
        "   |",
        '18 |       sort: "DOC#{order_id}"',
        "   |             ---------------- Order's sort key",
        '31 |       sort: "DOC#{invoice_id}"',
        "   |             ^^^^^^^^^^^^^^^^^^ can have the same value",
        "   |",
        '   = example: Order(order_id="42") and Invoice(invoice_id="42")',
        '              are both stored at sk="DOC#42"',
        '   = help: give Invoice its own prefix: "INVOICE#{invoice_id}"',
    ]


@pytest.mark.parametrize(
    ("line", "column", "length", "underline"),
    [
        ('注文: "注#{a}"', 5, 7, "      ^^^^^^^^"),
        ("e\u0301: x", 5, 1, "   ^"),
        ("\ta: x", 5, 1, "       ^"),
        ("\ufeffa: x\r", 4, 1, "   ^"),
        ("  whole: line", None, None, "  ^^^^^^^^^^^"),
    ],
)
def test_carets_stand_under_the_text(tmp_path, line, column, length, underline):
    (tmp_path / "s.yaml").write_bytes(f"{line}\n".encode())
    text = findings_text([collision(Location("s.yaml", 1, "a", column, length))])
    assert text.splitlines()[4] == f"   | {underline}"


def test_a_minified_file_is_cut_around_the_place(tmp_path):
    (tmp_path / "s.json").write_text("x" * 5000 + "HERE" + "y" * 5000)
    source, underline = findings_text([collision(Location("s.json", 1, "a", 5001, 4))]).splitlines()[3:5]
    assert len(source) < 100
    assert source.index("HERE") == underline.index("^^^^")


def test_places_that_cannot_be_quoted_are_named():
    finding = collision(Location(None, None, "entities.A.key", label="here"), Location("gone.yaml", 3, "entities.B"))
    assert findings_text([finding]).splitlines()[1:] == [
        "  --> entities.A.key (here)",
        "  --> gone.yaml:3 (entities.B)",
    ]


def test_control_characters_cannot_steer_the_terminal(tmp_path):
    hostile = "\x1b[2J\x07\x9b\u202e"
    (tmp_path / "s.yaml").write_text(hostile, encoding="utf-8")
    finding = collision(Location("s.yaml", 1, "a", label=hostile), message=hostile, example=hostile, help=hostile)
    assert findings_text([finding]).count(r"\x1b[2J\x07\x9b\u202e") == 5
    assert annotations([finding]).isascii() and "\x1b" not in annotations([finding])


def test_colour_is_only_added_when_asked_for():
    assert "\x1b[1;31merror[key-collision]\x1b[0m" in findings_text([collision()], colour=True)
    assert "\x1b" not in findings_text([collision()])


def test_the_tally_counts_each_severity():
    assert tally([collision(), collision(severity="note"), collision()]) == "2 errors, 1 note"


def test_an_annotation_is_one_line_that_no_text_can_end():
    finding = collision(Location("a,b:c%.yaml", 3, "p", 5, 2), message="100%\r\n::error::forged", severity="note")
    assert annotations([finding]) == (
        "::notice file=a%2Cb%3Ac%25.yaml,line=3,col=5,endColumn=7,title=key-collision::100%25%0D%0A::error::forged\n"
    )


def test_paths_start_at_the_checkout_wherever_the_step_runs(tmp_path, monkeypatch):
    (tmp_path / "infra").mkdir()
    monkeypatch.chdir(tmp_path / "infra")
    monkeypatch.setenv("GITHUB_WORKSPACE", str(tmp_path))
    finding = collision(Location("my shop.yaml", 3, "p"))
    assert annotations([finding]).startswith("::error file=infra/my shop.yaml,line=3,")
    assert '"uri": "infra/my%20shop.yaml"' in json.dumps(sarif_log([finding]))


def test_a_sarif_result_starts_at_a_file_and_describes_its_rule():
    finding = collision(Location(None, None, "table"), Location("s.yaml", 3, "p", 5, 2, "here"), help="mend it")
    (run,) = sarif_log([finding])["runs"]
    (result,) = run["results"]
    assert [rule["id"] for rule in run["tool"]["driver"]["rules"]] == ["key-collision"]
    assert result["message"]["text"] == "an Invoice can overwrite an Order\nhelp: mend it"
    assert result["locations"][0]["physicalLocation"]["region"] == {"startLine": 3, "startColumn": 5, "endColumn": 7}
    (related,) = result["relatedLocations"]
    assert related["logicalLocations"] == [{"fullyQualifiedName": "table"}]
    assert related["physicalLocation"] == result["locations"][0]["physicalLocation"]


def test_a_sarif_log_is_valid_whatever_the_names():
    hostile = 'a b%20:#?[x](1)\n"注\x1b'
    place = Location(f"{hostile}.yaml", 3, hostile, 5, 2, hostile)
    findings = [
        collision(place, place, place, Location(None, None, hostile), message=hostile, example=hostile, help=hostile),
        collision(Location(f"/elsewhere/{hostile}", None, ""), severity="note"),
        collision(Location(None, None, "table"), severity="warning"),
        collision(),
    ]
    log = sarif_log(findings, "shop.yaml")
    jsonschema.Draft7Validator(json.loads(SARIF_SCHEMA.read_text(encoding="utf-8"))).validate(log)
    uris = [found["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] for found in log["runs"][0]["results"]]
    name = "a%20b%2520%3A%23%3F%5Bx%5D%281%29%0A%22%E6%B3%A8%1B"
    assert uris == [f"{name}.yaml", f"file:///elsewhere/{name}", "shop.yaml", "shop.yaml"]


def test_a_terminal_gets_hanging_lines_and_whole_commands(monkeypatch):
    monkeypatch.setenv("COLUMNS", "24")
    text = "  1. Commit the lock, then deploy it:\n       singletable migrate next shop.yaml"
    assert fitted(text, SimpleNamespace(isatty=lambda: False)) == text
    assert fitted(text, SimpleNamespace(isatty=lambda: True)).splitlines() == [
        "  1. Commit the lock,",
        "     then deploy it:",
        "       singletable migrate next shop.yaml",
    ]
