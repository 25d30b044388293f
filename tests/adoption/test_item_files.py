import gzip
import json
from pathlib import Path

import pytest
import yaml

from tests.cli.running import singletable

ITEMS = [{"Items": [1], "PK": f"ORDER#{n}", "SK": "ORDER", "town": "Ås", "total": n} for n in range(6)]


def lines(records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def export(records, data="AWSDynamoDB/01/data", count=None):
    for folder in (data, "AWSDynamoDB/01"):
        Path("out", folder).mkdir(parents=True, exist_ok=True)
    Path("out", data, "a.json.gz").write_bytes(gzip.compress(lines(records).encode()))
    entry = {"dataFileS3Key": f"prefix/{data}/a.json.gz", "itemCount": count or len(records)}
    Path("out/AWSDynamoDB/01/manifest-files.json").write_text(lines([entry]))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        pytest.param(lambda typed: json.dumps({"Count": 6, "ScannedCount": 6, "Items": typed}), id="scan"),
        pytest.param(lambda typed: lines([{"Items": typed[:2], "NextToken": "x"}, {"Items": typed[2:]}]), id="pages"),
        pytest.param(lambda typed: json.dumps(typed, indent=4).replace("\n", "\r\n"), id="array"),
        pytest.param(lines, id="typed lines"),
        pytest.param(lambda _: lines(ITEMS), id="plain lines"),
    ],
)
def test_every_form_gives_the_same_items(app, text, encoding, monkeypatch):
    monkeypatch.setattr("singletable.documents.json_stream._CHUNK", 7)
    Path("items.json").write_bytes(text(app.typed(ITEMS)).encode(encoding))
    assert app.init().json["entities"] == {"Order": 6}
    audit = singletable("audit", "s.yaml", "--items", "items.json", "--format", "json").json
    assert (audit["read"], audit["complete"], audit["findings"]) == (6, True, [])


def test_an_export_is_read_by_its_manifest(app):
    export([{"Item": item} for item in app.typed(ITEMS)])
    assert app.init("out").json["entities"] == {"Order": 6}
    export([{"Item": item} for item in app.typed(ITEMS)], count=7)
    assert "has 6 items, but the export's manifest says 7" in singletable("audit", "s.yaml", "--items", "out").err
    data = Path("out/AWSDynamoDB/01/data/a.json.gz")
    data.write_bytes(data.read_bytes()[:-9])
    assert "a.json.gz is damaged" in singletable("audit", "s.yaml", "--items", "out").err
    data.unlink()
    assert "data/a.json.gz is missing" in singletable("audit", "s.yaml", "--items", "out").err


def test_an_incremental_export_is_a_sample_without_its_deletions(app):
    gone, *typed = app.typed(ITEMS)
    export([{"Keys": {}, "OldImage": gone}, *({"Keys": {}, "NewImage": item} for item in typed)], "AWSDynamoDB/data")
    assert app.init("out").json["entities"] == {"Order": 5}
    assert "It proves nothing of the rest" in singletable("audit", "s.yaml", "--items", "out").words


@pytest.mark.parametrize(
    ("last", "cause"),
    [
        pytest.param('{"PK": "A#1", "SK": ', "items.json:3: not valid JSON: the file is cut short", id="cut"),
        pytest.param('{"PK": "A#1" "SK": "A"}\n', "items.json:3: not valid JSON: expecting ','", id="comma"),
        pytest.param('{"PK": "A#1"}', "items.json:3: the table key SK is missing", id="key"),
        pytest.param('{"PK": {"S": "A"}, "SK": {"N": "x"}}', "items.json:3: SK is not a typed value", id="number"),
        pytest.param('{"PK": "A#1", "SK": ""}', "items.json:3: the table key SK is empty", id="empty key"),
        pytest.param("7", "items.json:3: expected an item", id="no object"),
        pytest.param("[" * 10**5, "items.json:3: not valid JSON: a value is nested too deeply", id="deep"),
    ],
)
def test_a_damaged_file_is_refused_with_its_line(app, last, cause):
    Path("items.json").write_text(lines(ITEMS[:2]) + last, encoding="utf-8")
    result = app.init()
    assert (result.status, Path("s.yaml").exists()) == (2, False)
    assert cause in result.json["findings"][0]["message"]


def test_the_empty_file_of_a_failed_scan_is_not_an_empty_table(app):
    Path("items.json").write_text("\n")
    assert "items.json is empty" in app.init().json["findings"][0]["message"]


def test_audit_reports_a_fault_in_a_file(app):
    app.save(ITEMS)
    app.init()
    app.save([*ITEMS, {**ITEMS[0], "total": "many"}])
    result = singletable("audit", "s.yaml", "--items", "items.json", "--format", "json")
    assert (result.status, [finding["rule"] for finding in result.json["findings"]]) == (1, ["broken-promise"])
    assert singletable("audit", "s.yaml", "--items", "items.json", "--sample", "2").status == 0


def test_without_items_the_table_is_written_alone_and_never_twice(app):
    assert singletable("init", "table.json", "-o", "s.yaml").status == 0
    assert list(yaml.safe_load(before := app.text)) == ["table"]
    app.save(ITEMS)
    assert (app.init().status, app.text) == (2, before)


def test_a_live_table_gives_its_definition_and_a_sample(app, dynamodb):
    table = dynamodb.create_table(**app.table, BillingMode="PAY_PER_REQUEST")
    for item in ITEMS:
        table.put_item(Item=item)
    result = singletable("init", "--table", "app", "--sample", "4", "-o", "s.yaml", "--format", "json")
    assert result.json["entities"] == {"Order": 4}
    assert singletable("audit", "s.yaml", "--table", "app", "--strict").status == 0
