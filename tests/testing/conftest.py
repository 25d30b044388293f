import pytest

from singletable.testing import create_table

SHOP = """
table:
  indexes:
    byStore: {partition_key: gpk, sort_key: gsk, projection: [total]}
    open: {partition_key: opk, projection: all}
entities:
  Customer:
    attributes: {customer: id}
    key: {partition: "C#{customer}", sort: PROFILE}
  Order:
    attributes: {customer: id, id: id, store: id, day: date, status: {enum: [open, paid]}, total: optional integer}
    key: {partition: "C#{customer}", sort: "ORDER#{id}"}
    patterns:
      of_customer: {by: [customer], index: table}
      of_store: {index: byStore, returns: [total], key: {partition: "S#{store}", sort: "DAY#{day}"}}
      open: {index: open, when: {status: open}, key: {partition: "OPEN#{customer}"}}
"""


@pytest.fixture
def schema(tmp_path):
    path = tmp_path / "shop.yaml"
    path.write_text(SHOP)
    return path


@pytest.fixture
def table(schema, dynamodb):
    return create_table(schema, dynamodb, "shop")
