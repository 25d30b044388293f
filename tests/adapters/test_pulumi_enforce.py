"""enforce_schema on a team's own table, under Pulumi's mocks."""

import pytest
from pulumi_aws import dynamodb

import singletable
from pulumi_singletable import enforce_schema
from tests.adapters import schemas
from tests.adapters.pulumi_programs import UNKNOWN, inputs_of, own_table, run, separate_index

in_both_phases = pytest.mark.parametrize("preview", [True, False])
NO_GSI = schemas.OwnTable(indexes=())


def enforce(schema, shape=schemas.FITTING, **options):
    return run(lambda: enforce_schema(own_table(shape), schema), **options)


def errors(attempt):
    with pytest.raises(singletable.SchemaError) as raised:
        attempt()
    return {finding.rule for finding in raised.value.findings if finding.severity == "error"}


@in_both_phases
def test_a_table_that_fits_passes_unchanged_and_asks_for_a_lock(preview, shop):
    done = enforce(shop, preview=preview)
    assert done.table == inputs_of()
    assert ["--adopt SOURCE" in warning for warning in done.warnings] == [True]
    assert not shop.with_suffix(".lock.json").exists()


@in_both_phases
@pytest.mark.parametrize(("rule", "shape"), schemas.DRIFTING)
def test_each_drift_rule_fails_and_leaves_no_lock(preview, rule, shape, shop):
    assert errors(lambda: enforce(shop, shape, preview=preview)) == {rule}
    assert not shop.with_suffix(".lock.json").exists()


def test_a_wider_projection_warns(shop):
    assert "warning[projection-excess]" in "".join(enforce(shop, schemas.WIDER).warnings)


@pytest.mark.parametrize(
    "outputs",
    [
        {"hashKey": None},
        {"rangeKey": UNKNOWN},
        {"attributes": UNKNOWN},
        {"ttl": UNKNOWN},
        {"globalSecondaryIndexes": UNKNOWN},
        {"globalSecondaryIndexes": [UNKNOWN]},
        {"globalSecondaryIndexes": [inputs_of()["globalSecondaryIndexes"][0] | {"nonKeyAttributes": [UNKNOWN]}]},
    ],
)
def test_unknown_is_no_pass(outputs, shop):
    assert errors(lambda: enforce(shop, preview=True, outputs=outputs)) == {"unproven"}
    assert not shop.with_suffix(".lock.json").exists()


def test_an_unknown_value_hides_no_drift(shop):
    outputs = {"globalSecondaryIndexes": UNKNOWN}
    shape = schemas.OwnTable(sort="SK")
    assert errors(lambda: enforce(shop, shape, preview=True, outputs=outputs)) == {"table-key-mismatch", "unproven"}


def test_what_the_provider_computes_beside_the_keys_does_not_matter(locked_shop):
    index = inputs_of()["globalSecondaryIndexes"][0] | {"keySchemas": UNKNOWN, "warmThroughput": UNKNOWN}
    done = enforce(locked_shop, preview=True, outputs={"globalSecondaryIndexes": [index], "name": UNKNOWN})
    assert done.warnings == []


def with_separate_index(schema, included):
    table = own_table(NO_GSI)
    inputs = separate_index(table.name, included)
    index = dynamodb.GlobalSecondaryIndex(
        "gsi1",
        table_name=inputs["tableName"],
        index_name=inputs["indexName"],
        key_schemas=inputs["keySchemas"],
        projection=inputs["projection"],
    )
    enforce_schema(table, schema, indexes=[index])


@in_both_phases
def test_gsis_that_are_resources_of_their_own(preview, shop, locked_shop):
    assert errors(lambda: run(lambda: with_separate_index(shop, "note"), preview=preview)) == {"projection-gap"}
    assert run(lambda: with_separate_index(locked_shop, "total"), preview=preview).warnings == []


def test_a_first_preview_of_a_table_that_lists_no_gsi_warns(locked_shop):
    outputs = {"globalSecondaryIndexes": UNKNOWN}
    [warning] = run(lambda: with_separate_index(locked_shop, "total"), preview=True, outputs=outputs).warnings
    assert "warning[unproven]" in warning


def test_something_else_than_a_table_is_refused(shop):
    with pytest.raises(TypeError, match="takes an aws"):
        enforce_schema("orders", shop)
