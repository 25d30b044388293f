import pytest

from singletable.lock import read_lock, write_lock
from singletable.model.lock_summary import table_tags
from tests.cli.running import singletable
from tests.tables import test_provider as provider
from tests.tables.shop import GSI, NEAR, SCHEMA, SPARE, found, run, schema_in, stack, table, waiving
from tests.tables.sources import index, saved

OLD = index("old", "x")
AT_STEP_1 = [{"Key": "singletable:step", "Value": "1"}]


def busy(gsi, status="CREATING", **more):
    return {**gsi, "IndexStatus": status, **more}


@pytest.mark.parametrize(
    ("source", "lock", "rule", "phrase"),
    [
        (stack(key=("pk", "id")), {}, "table-replaced", "from pk (S) / id (S) to pk (S) / sk (S)"),
        (stack(types={"sk": "N"}), {}, "table-replaced", "its key changes"),
        (stack(lsis=()), {}, "table-replaced", "lacks the LSI near"),
        (stack(lsis=[NEAR, index("old", "pk", "x")]), {}, "table-replaced", "plan lacks the LSI old"),
        (stack(lsis=[index("near", "pk", "near_sk")]), {}, "table-replaced", "from ALL to INCLUDE total"),
        (stack(GSI, SPARE, NEAR, lsis=()), {}, "table-replaced", "from GSI to LSI"),
        (stack(GSI, index("spare", "a", "b")), {}, "index-edited", "from ALL to KEYS_ONLY"),
        (stack(GSI, index("spare", "a", "", "KEYS_ONLY")), {}, "index-edited", "from a (S) to a (S) / b (S)"),
        (stack(GSI, OLD), {"dropped": ("old",)}, "multiple-index-changes", "create spare, drop old"),
        (stack(GSI, SPARE, OLD), {}, "unplanned-index-drop", "would drop old"),
        (stack(SPARE), {"step": 1}, "index-not-ready", "only starts to build gsi1"),
        (table(busy(GSI), SPARE), {}, "index-not-ready", "gsi1 is CREATING, so queries can fail for Order.in_region"),
        (table(busy(GSI, "ACTIVE", Backfilling=True), SPARE), {}, "index-not-ready", "gsi1 is BACKFILLING"),
        (table(GSI, busy(OLD, "DELETING")), {}, "index-not-ready", "cannot change spare. wait until old is gone"),
        (stack(), {"step": 2}, "step-skipped", "whose lock has step 1;"),
        (stack(step=1), {"step": 5}, "step-skipped", "whose lock has step 2;"),
        (stack(step=3), {"step": 2}, "step-skipped", "ahead of the lock"),
        (stack(step=1), {}, "step-skipped", "ahead of the lock"),
        (stack(step="x"), {"step": 1}, "unproven", "no step number"),
        (stack(GSI, SPARE, {**OLD, "IndexName": {"Ref": "AWS::Region"}}), {}, "unproven", "which GSIs"),
    ],
    ids=[
        "key renamed",
        "key retyped",
        "LSI added",
        "LSI removed",
        "LSI projection",
        "GSI becomes LSI",
        "GSI projection",
        "GSI key",
        "create and drop",
        "unplanned drop",
        "new GSI in use",
        "GSI creating",
        "GSI backfilling",
        "GSI deleting",
        "one step skipped",
        "three steps skipped",
        "ahead of step 2",
        "ahead of step 0",
        "bad step tag",
        "unknown GSI name",
    ],
)
def test_a_deployment_that_must_be_stopped(tmp_path, source, lock, rule, phrase):
    result = run("preflight", tmp_path, source, **lock)
    assert (result.status, result.rules) == (1, [rule])
    assert phrase in found(result)[0]


@pytest.mark.parametrize(
    ("source", "lock"),
    [
        (stack(), {}),
        (table(), {}),
        (stack(GSI), {}),
        (stack(GSI, SPARE, OLD), {"dropped": ("old",)}),
        (table(busy(GSI, "ACTIVE", Backfilling=False), busy(SPARE), Tags=AT_STEP_1), {"step": 1}),
        (table(busy(GSI, "UPDATING"), SPARE, Tags=AT_STEP_1), {"step": 1}),
        (table(GSI, SPARE, busy(OLD, "DELETING")), {}),
        (stack(), {"step": 1}),
        (stack(step=4), {"step": 5}),
        (stack(step=5), {"step": 5}),
    ],
    ids=[
        "unchanged stack",
        "unchanged table",
        "one GSI added",
        "planned drop",
        "unused GSI building",
        "GSI updating",
        "old GSI deleting",
        "first step",
        "next step",
        "same step",
    ],
)
def test_a_deployment_that_may_go_ahead(tmp_path, source, lock):
    result = run("preflight", tmp_path, source, **lock)
    assert (result.status, result.rules) == (0, [])


def test_one_new_gsi_deploys_with_a_warning_where_there_are_no_migrations(tmp_path):
    result = run("preflight", tmp_path, stack(SPARE))
    assert (result.status, result.rules) == (0, ["index-not-ready"])


def test_a_gsi_s_key_type_replaces_the_table(tmp_path):
    result = run("preflight", tmp_path, stack(types={"gsi1sk": "N"}))
    assert result.rules == ["index-edited", "table-replaced"]
    assert "the type of gsi1sk changes from N to S" in found(result)[1]


def test_a_source_without_tags_is_a_warning_once_there_are_steps(tmp_path):
    result = run("preflight", tmp_path, table(), step=1)
    assert (result.status, result.rules) == (0, ["step-unknown"])
    assert run("preflight", tmp_path, table(), "--strict", step=1).status == 1


def test_the_resource_type(tmp_path):
    def rules(source, construct):
        return run("preflight", tmp_path, source, "--construct", construct).rules

    assert rules(stack(), "SingleTable") == ["table-replaced"]
    assert rules(stack(), "SingleTableV1") == []
    assert rules(table(), "SingleTable") == ["unproven"]


def test_a_drop_can_be_waived_but_a_replacement_cannot(tmp_path):
    dropping = run("preflight", tmp_path, stack(GSI, SPARE, OLD), schema=waiving("unplanned-index-drop", "old"))
    assert dropping.rules == []
    assert run("preflight", tmp_path, stack(lsis=()), schema=waiving("table-replaced", "near")).status != 0


def test_of_a_preview_it_is_the_old_state_that_counts(tmp_path):
    schema = "entities: {Item: {attributes: {id: ulid}, key: {partition: 'I#{id}', sort: ITEM}}}"
    new = {"hashKey": "pk", "rangeKey": "sk", "attributes": [*provider.ATTRIBUTES, {"name": "sk", "type": "S"}]}
    old = provider.state(new | {"globalSecondaryIndexes": [provider.GSI]})
    preview = {"steps": [provider.step("update", provider.state(new), old)]}
    assert run("drift", tmp_path, preview, schema=schema).rules == []
    assert run("preflight", tmp_path, preview, schema=schema).rules == ["unplanned-index-drop"]


def test_a_missing_lock_is_an_error(tmp_path):
    result = singletable("preflight", schema_in(tmp_path), saved(tmp_path, stack()), "--format", "json")
    assert (result.status, result.rules) == (1, ["missing-lock"])


def test_a_file_without_the_revision_tag_is_not_passed_in_silence(tmp_path):
    result = run("preflight", tmp_path, stack(), untagged_step=None)
    assert (result.status, result.rules) == (0, ["step-unknown"])


def test_a_file_is_placed_by_its_tag_and_says_what_only_the_record_knows(tmp_path):
    schema = schema_in(tmp_path, untagged_step=None)
    locks = [read_lock(tmp_path / "shop.lock.json")]
    schema_in(tmp_path, SCHEMA.replace("R#{region}", "REGION#{region}"))
    assert singletable("lock", schema).status == 0
    locks.append(read_lock(tmp_path / "shop.lock.json"))
    locks += [locks[-1].advanced(), locks[-1].advanced().advanced()]
    rest, expand, switch, contract = locks

    def findings(new, deployed):
        write_lock(tmp_path / "shop.lock.json", new)
        tags = [{"Key": key, "Value": value} for key, value in table_tags(deployed).items()]
        source = saved(tmp_path, deployed.layout.table.to_create_table() | {"Tags": tags})
        found = singletable("preflight", schema, source, "--format", "json").json["findings"]
        return {(one["severity"], one["rule"]) for one in found}

    unchecked = ("warning", "step-unknown")
    assert findings(expand, rest) == findings(expand, switch) == findings(contract, contract) == set()
    assert findings(switch, expand) == findings(contract, switch) == {unchecked}
    assert findings(switch, rest) == {("error", "backfill-missing")}
    assert findings(contract, expand) == {("error", "step-skipped"), unchecked}
