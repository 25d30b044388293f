import boto3
import pytest

from tests.docs.blocks import follow
from tests.docs.reader import Reader


@pytest.fixture
def reader(dynamodb):
    return Reader(boto3.client("dynamodb"))


def test_the_readme_goes_from_a_schema_to_a_function_that_runs(tmp_path, reader):
    follow("README.md", tmp_path, reader)
    (index,) = reader.table["GlobalSecondaryIndexes"]
    assert index["Projection"] == {"ProjectionType": "INCLUDE", "NonKeyAttributes": ["total"]}
    answers = [
        reader.invoke({"customer": "ann", "id": str(total), "store": "oslo", "total": total}) for total in (1, 2)
    ]
    assert answers == ['["1"]\n', '["2", "1"]\n']


def test_the_tutorial_goes_from_an_empty_folder_through_a_migration(tmp_path, reader):
    results = follow("docs/tutorial.md", tmp_path, reader)
    assert results[-1][1].out == "ann 25\n"
    assert [index["IndexName"] for index in reader.table["GlobalSecondaryIndexes"]] == ["gsi1", "gsi2"]
