"""The speed benchmark means something only while its schemas are what it says they are."""

import pytest

import singletable
from benchmarks.schemas import FAMILIES, as_yaml, realistic_schema
from tests.schema.reading import written


@pytest.mark.parametrize("family", FAMILIES)
def test_they_pass_and_half_of_their_keys_are_written_by_hand(tmp_path, family):
    plan = singletable.plan(written(tmp_path, as_yaml(realistic_schema(10, family))), lock=False)
    entities = plan.declaration.entities.values()
    patterns = [pattern for entity in entities for pattern in entity.patterns]
    keys = [pattern.key for pattern in patterns if pattern.key]
    assert (len(patterns), len(keys)) == (30, 15)
    assert 3 <= len(plan.table.global_indexes) <= 20
    starts = {key.partition.template.text.startswith("{tenant}#") for key in [*keys, *(e.key for e in entities)]}
    assert starts == {family == "tenant"}
