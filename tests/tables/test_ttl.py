"""TTL in `drift` and `preflight`."""

import pytest

from tests.cli.running import singletable
from tests.tables.shop import SCHEMA, TTL, found, run, schema_in, stack, table
from tests.tables.sources import saved

WITHOUT = SCHEMA.replace("  ttl: expires\n", "")
OFF, ELSEWHERE, UNKNOWN = {**TTL, "Enabled": False}, {**TTL, "AttributeName": "old"}, {"Fn::ImportValue": "x"}


def headings(result):
    return [finding.split(":")[0] for finding in found(result)]


@pytest.mark.parametrize(
    ("command", "schema", "ttl", "expected"),
    [
        pytest.param("drift", WITHOUT, TTL, ["error ttl-mismatch"], id="on, and the schema has none"),
        pytest.param("drift", WITHOUT, OFF, [], id="off"),
        pytest.param("drift", WITHOUT, None, [], id="never had"),
        pytest.param("drift", WITHOUT, UNKNOWN, ["warning unproven"], id="unknown"),
        pytest.param("preflight", SCHEMA, ELSEWHERE, ["error ttl-moved"], id="moved"),
        pytest.param("preflight", SCHEMA, {**ELSEWHERE, "Enabled": False}, [], id="moved once off"),
        pytest.param("preflight", SCHEMA, None, [], id="turned on"),
        pytest.param("preflight", SCHEMA, UNKNOWN, ["warning unproven"], id="perhaps moved"),
    ],
)
def test_a_schema_beside_a_table(tmp_path, command, schema, ttl, expected):
    assert headings(run(command, tmp_path, stack(ttl=ttl), schema=schema)) == expected


@pytest.mark.parametrize(
    ("source", "drift", "preflight"),
    [
        pytest.param(stack(), ["ttl-mismatch"], [], id="still on"),
        pytest.param(stack(ttl=None), ["ttl-mismatch"], [], id="left out"),
        pytest.param(stack(ttl={**OFF, "AttributeName": "old"}), ["ttl-mismatch"], [], id="off under another name"),
        pytest.param(stack(ttl=OFF), [], [], id="turned off"),
        pytest.param(table(TimeToLiveDescription={"TimeToLiveStatus": "DISABLED"}), [], [], id="described as off"),
        pytest.param(stack(ttl=ELSEWHERE), ["ttl-mismatch"], ["ttl-moved"], id="on elsewhere"),
    ],
)
def test_a_ttl_that_the_schema_has_dropped(tmp_path, source, drift, preflight):
    schema_in(tmp_path, step=0)
    schema = schema_in(tmp_path, WITHOUT)
    assert singletable("lock", schema).status == 0
    for command, expected in (("drift", drift), ("preflight", preflight)):
        assert singletable(command, schema, saved(tmp_path, source), "--format", "json").rules == expected
