"""The table's ttl must be an attribute that can hold seconds since 1970."""

import pytest

from tests.schema.reading import declared, only_error, order

TTL = "table: {ttl: expires}"


@pytest.mark.parametrize(
    "type",
    ["string", "timestamp", "date", "boolean", "map", "{type: integer, width: 4}", "{type: integer, enum: [60, 3600]}"],
)
def test_a_type_that_cannot_be_epoch_seconds_is_refused_with_the_way_to_write_it(tmp_path, type):
    assert "write `expires: integer`" in only_error(tmp_path, order(attributes=f"expires: {type}", top=TTL)).help


@pytest.mark.parametrize("type", ["integer", "optional integer", "number", "{type: integer, width: 10}"])
def test_a_number_passes(tmp_path, type):
    assert declared(tmp_path, order(attributes=f"expires: {type}", top=TTL)).settings.ttl == "expires"


def test_another_entity_that_stores_text_in_the_field_is_refused(tmp_path):
    other = "  Pass: {attributes: {until: {type: date, field: expires}}, key: {partition: PASS, sort: PASS}}\n"
    assert "Pass.until" in only_error(tmp_path, order(attributes="expires: integer", top=TTL) + other).message
