"""A proof that rests on a pattern holds only if the exported module enforces that pattern."""

import json

import pytest

from tests.cli.running import singletable


@pytest.mark.parametrize(
    ("attribute", "in_key", "status"),
    [
        ({"pattern": "[a-z]+"}, True, 0),
        ({"pattern": "(?i)[a-z]+"}, True, 1),
        ({"type": "integer", "pattern": "[1-4]"}, True, 1),
        ({"pattern": "(?i)[a-z]+"}, False, 0),
    ],
)
def test_a_pattern_in_a_key_is_enforced_or_the_export_is_refused(attribute, in_key, status, tmp_path):
    attributes = {"id": "ulid", "a": attribute, "__edb_e__": {"const": "A"}, "__edb_v__": {"const": "1"}}
    key = {"partition": "A#{a}" if in_key else "A#{id}", "sort": "A"}
    path = tmp_path / "app.json"
    path.write_text(json.dumps({"entities": {"A": {"attributes": attributes, "key": key}}}))
    result = singletable("export", "electrodb", path)
    assert (result.status, "JavaScript could not enforce" in result.words) == (status, bool(status))
