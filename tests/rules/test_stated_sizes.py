"""Stated sizes on both sides of each of DynamoDB's limits."""

import pytest

from tests.support.sketch import only, planned, sound

LSI = "table: {indexes: {ranked: {local: true, sort_key: rank, projection: all}}}\n"


def entity(attributes="", partition="E#{id}", sort="E", extra="", name="E"):
    key = f'key: {{partition: "{partition}", sort: "{sort}"}}'
    return f"{name}: {{attributes: {{id: ulid, {attributes}}}, {key}, {extra}}}\n"


def text(name, size="SIZE", optional="false"):
    return f"{name}: {{type: string, size: {size}, optional: {optional}}}"


STORED = "workload: {items: SIZE, item_size: 1024}"
CASES = {
    "one attribute": (entity(text("a")), 409_599, "409,601 bytes in a"),
    "an optional attribute": (entity(text("a", optional="true")), 409_599, "409,601 bytes in a"),
    "attributes together": (entity(f"{text('a')}, {text('b', 200_000)}"), 209_598, "in a and b"),
    "attributes past item_size": (entity(text("a"), extra="workload: {item_size: 9}"), 409_599, "bytes in a"),
    "a partition key": (entity(text("a"), "E#{a}"), 2046, "partition key in the table has 2,049 bytes"),
    "a sort key": (entity(text("a"), sort="{id}#{a}"), 997, "sort key in the table has 1,025 bytes"),
    "a derived key": (entity(text("a"), extra="patterns: {p: {by: id, order: a}}"), 1022, "sort key in gsi1"),
    "an attribute as a key": (LSI + entity(text("rank")), 1024, "sort key in ranked has 1,025 bytes"),
    "an item and its LSI entry": (LSI + entity("rank: id", extra="workload: {item_size: SIZE}"), 204_800, "LSI ranked"),
    "a collection": (LSI + entity("rank: id", "ALL", "{id}", STORED), 5 * 2**20, "10.0 GB"),
    "a collection outside the LSI": (LSI + entity("k: boolean", "K#{k}", "{id}", STORED), 20 * 2**20, "10.0 GB"),
    "a collection of two entities": (
        LSI + entity("", "ALL", "E#{id}", STORED) + entity("", "ALL", "F#{id}", STORED, "F"),
        5 * 2**20,
        "E and F",
    ),
    "a day's collection": (
        LSI + entity("d: date", "D#{d}", "{id}", "workload: {creates: SIZE, item_size: 1024}"),
        10 * 2**20 * 730 // 24,
        "10.0 GB",
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_the_largest_size_passes_and_the_next_fails(case):
    schema, most, words = CASES[case]
    sound(schema.replace("SIZE", str(most)))
    assert words in only(planned(schema.replace("SIZE", str(most + 1))), "limit-exceeded").message


def test_what_may_well_fit_is_not_refused():
    sound(entity(f"{text('a', 300_000, 'true')}, {text('b', 300_000, 'true')}"))
    sound(entity("", "ALL", "{id}", STORED.replace("SIZE", "1000000000")))
    sound(LSI + entity("rank: id", extra=STORED.replace("SIZE", "1000000000")))
