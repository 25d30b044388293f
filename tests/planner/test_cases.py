"""The worked cases, through `plan --format json`."""

from pathlib import Path

import pytest
import yaml

from tests.cli.running import singletable

FOLDER = Path(__file__).parents[1] / "cases"
CASES = [
    case
    for name in ("written-keys.yaml", "access-patterns.yaml")
    for case in yaml.safe_load_all((FOLDER / name).read_text(encoding="utf-8"))
]


@pytest.mark.parametrize("case", CASES, ids=[case["name"] for case in CASES])
def test_case(case, tmp_path):
    path = tmp_path / "case.yaml"
    path.write_text(yaml.safe_dump(case["schema"], sort_keys=False), encoding="utf-8")
    result, expected = singletable("plan", path, "--format", "json"), case["expect"]
    findings = result.json["findings"]
    assert result.status == (2 if "invalid-schema" in expected["errors"] else int(bool(expected["errors"])))
    found = sorted((one["severity"], one["rule"]) for one in findings)
    assert found == sorted((level, rule) for level in ("error", "warning") for rule in expected.get(f"{level}s", ()))
    assert all(text in str(findings) for text in expected.get("mentions", ()))
    indexes = result.json.get("table", {}).get("GlobalSecondaryIndexes", [])
    assert len(indexes) == expected.get("indexes", len(indexes))
    if "projections" in expected:
        actual = [one["Projection"].get("NonKeyAttributes") or one["Projection"]["ProjectionType"] for one in indexes]
        assert sorted(actual, key=str) == sorted(expected["projections"], key=str)
    for group in expected.get("together", ()):
        assert len({result.json["patterns"][name]["index"] for name in group}) == 1
