"""Sequences that teams go through, with the real commands on moto. `preflight` stands where the guard does."""

import json
from pathlib import Path

import boto3
import pytest
from botocore.client import BaseClient

from singletable.guard.check import check, withdraw
from singletable.keys import Keys
from singletable.lock import read_lock, write_lock
from singletable.model.lock_summary import summarize
from tests.cli.running import singletable

PARCELS = """\
entities:
  Parcel:
    attributes: {id: id, depot: id, van: id, sent: timestamp}
    key: {partition: "PARCEL#{id}", sort: PARCEL}
    patterns:
      in_depot: {by: [depot]}
"""
BY_VAN = PARCELS + "      in_van: {by: [van]}\n"
BY_TIME = PARCELS.replace("[depot]}", "[depot], order: [sent]}")
REKEYED = PARCELS.replace("PARCEL#", "P#")
VANS = "  Van:\n    attributes: {id: id, depot: id}\n    key: {partition: 'VAN#{id}', sort: VAN}\n"
FILES = ("s.yaml", "s.lock.json")


class Team:
    """A working copy, and the tables that it is deployed to."""

    def __init__(self, dynamodb):
        self.dynamodb, self.client = dynamodb, boto3.client("dynamodb")

    def ok(self, *arguments):
        result = singletable(*arguments)
        assert result.status == 0, result.words
        return result

    def lock(self, schema, *options, lost=False):
        Path("s.yaml").write_text(schema)
        if lost:
            Path("s.lock.json").unlink()
        self.ok("lock", "s.yaml", *options)
        return self.commit()

    def next(self):
        self.ok("migrate", "next", "s.yaml", "--unchecked")
        return self.commit()

    def commit(self):
        return [Path(file).read_text() for file in FILES]

    def checkout(self, commit):
        for file, text in zip(FILES, commit, strict=True):
            Path(file).write_text(text)

    def findings(self, *options, table="prod"):
        result = singletable("preflight", "s.yaml", "--table", table, "--format", "json", *options)
        return [one for one in result.json["findings"] if one["severity"] != "note"]

    def refusals(self, commit=None, table="prod"):
        self.checkout(commit or self.commit())
        return {one["rule"] for one in self.findings(table=table) if one["severity"] == "error"}

    def definition(self, table="prod"):
        return self.ok("export", "create-table", "s.yaml", "--table", table).json

    def create(self, table="prod"):
        self.client.create_table(**self.definition(table))
        self.put("first", table)

    def deploy(self, commit=None, table="prod", *, run=False, options=()):
        self.checkout(commit or self.commit())
        self.ok("preflight", "s.yaml", "--table", table, *options)
        self.untag(table)  # moto adds a tag again where DynamoDB replaces it.
        self.client.tag_resource(ResourceArn=self.change_indexes(table), Tags=self.definition(table)["Tags"])
        if run:
            self.run(table)

    def change_indexes(self, table="prod"):
        wanted, found = self.definition(table), self.client.describe_table(TableName=table)["Table"]
        new, old = ({gsi["IndexName"]: gsi for gsi in one.get("GlobalSecondaryIndexes", ())} for one in (wanted, found))
        updates = [{"Create": new[name]} for name in new.keys() - old.keys()]
        updates += [{"Delete": {"IndexName": name}} for name in old.keys() - new.keys()]
        if updates:
            types = wanted["AttributeDefinitions"]
            self.client.update_table(TableName=table, AttributeDefinitions=types, GlobalSecondaryIndexUpdates=updates)
        return found["TableArn"]

    def untag(self, table="prod"):
        arn = self.client.describe_table(TableName=table)["Table"]["TableArn"]
        self.client.untag_resource(ResourceArn=arn, TagKeys=["singletable:revision", "singletable:step"])

    def run(self, table="prod"):
        idle = ["--assume-idle", drops] if (drops := self._next_drop()) else []
        self.ok("migrate", "run", "s.yaml", "--table", table, "--drain", 0, "--segments", 1, *idle)

    def _next_drop(self):
        migration = read_lock("s.lock.json").migration
        return migration and next((step.drops for step in migration.steps[migration.position :]), None)

    def put(self, id, table="prod", sent="2025-01-10T12:00:00.000Z"):
        values = {"id": id, "depot": "north", "van": "v1", "sent": sent}
        self.dynamodb.Table(table).put_item(Item=Keys.load("s.lock.json").item("Parcel", values))

    def found(self, pattern, table="prod", **values):
        rows = Keys.load("s.lock.json").query(f"Parcel.{pattern}", values).run(self.dynamodb.Table(table))
        return sorted(row["id"] for row in rows)

    def items(self):
        return self.client.scan(TableName="prod")["Items"]

    def restore(self, items):
        for item in self.items():
            self.client.delete_item(TableName="prod", Key={"pk": item["pk"], "sk": item["sk"]})
        for item in items:
            self.client.put_item(TableName="prod", Item=item)


@pytest.fixture
def team(dynamodb, tmp_path, monkeypatch):
    """With `rest` deployed to prod, which has one item and no record."""
    monkeypatch.chdir(tmp_path)
    team = Team(dynamodb)
    team.rest = team.lock(PARCELS)
    team.create()
    return team


def steps(team, schema):
    commits = [team.lock(schema)]
    while (migration := read_lock("s.lock.json").migration) and migration.position < len(migration.steps):
        commits.append(team.next())
    return commits


def test_a_changed_key_goes_forward_and_back_one_step_at_a_time(team):
    expand, switch, contract = steps(team, BY_TIME)
    for number, commit in enumerate([expand, switch, contract, switch, expand, team.rest]):
        team.deploy(commit)
        team.put(f"p{number}")
        team.run()
        assert len(team.found("in_depot", depot="north")) == number + 2
        assert team.findings() == []


def test_steps_cannot_be_skipped_in_either_direction(team):
    expand, switch, contract = steps(team, BY_TIME)
    assert team.refusals(switch) == {"backfill-missing"}
    team.deploy(expand, run=True)
    assert team.refusals(contract) == {"step-skipped"}
    assert any(json.loads(switch[1])["revision"] in finding["help"] for finding in team.findings())
    team.deploy(switch, run=True)
    assert team.refusals(team.rest) == {"step-skipped"}
    team.deploy(contract, run=True)
    assert team.refusals(expand) == {"backfill-missing"}
    team.deploy(switch)
    assert team.refusals(expand) == {"backfill-missing"}


def test_a_forgotten_environment_catches_up(team):
    team.create("dev")
    expand, switch = steps(team, BY_VAN)
    team.deploy(expand, "dev", run=True), team.deploy(expand)
    assert (team.refusals(switch, "dev"), team.refusals(switch)) == (set(), {"backfill-missing"})
    assert "singletable migrate run" in team.findings()[0]["help"]
    team.checkout(expand), team.run(), team.deploy(switch)
    assert team.found("in_van", van="v1") == ["first"]


def test_a_first_step_can_be_reverted_before_any_run(team):
    team.deploy(team.lock(BY_TIME))
    team.deploy(team.rest)
    assert team.found("in_depot", depot="north") == ["first"]


def test_a_rollback_undoes_a_backfill(team):
    expand, switch = steps(team, BY_VAN)
    team.deploy(expand, run=True), team.deploy(team.rest), team.put("second"), team.deploy(expand)
    assert team.refusals(switch) == {"backfill-missing"}
    team.checkout(expand), team.run(), team.deploy(switch)
    assert team.found("in_van", van="v1") == ["first", "second"]


def test_a_check_writes_nothing_and_a_deployment_withdraws(team):
    expand, switch = steps(team, BY_VAN)
    team.deploy(expand, run=True)
    before = team.items()
    assert team.refusals(team.rest) == set() and team.items() == before
    lock = summarize(read_lock("s.lock.json"))
    withdraw(team.client, "prod", lock, check(team.client, "prod", lock).deployed)
    assert team.refusals(switch) == {"backfill-missing"}


def test_a_record_that_must_be_amended_and_may_not_be_is_a_refusal(team, monkeypatch):
    expand = team.lock(BY_VAN)
    team.deploy(expand, run=True), team.deploy(team.rest)
    call = BaseClient._make_api_call

    def read_only(client, name, arguments):
        if name == "PutItem":
            raise client.exceptions.ClientError({"Error": {"Code": "AccessDeniedException"}}, name)
        return call(client, name, arguments)

    monkeypatch.setattr(BaseClient, "_make_api_call", read_only)
    assert team.refusals(expand) == {"backfill-missing"}


@pytest.mark.parametrize("has_record", [False, True], ids=["no record", "record"])
@pytest.mark.parametrize("how", ["lost", "reset"])
def test_a_lock_that_is_planned_afresh_passes_only_with_the_same_keys(team, has_record, how):
    if has_record:
        team.run()

    def afresh(schema):
        return team.refusals(team.lock(schema, lost=True) if how == "lost" else team.lock(schema, "--reset"))

    assert afresh(PARCELS) == set()
    assert afresh(REKEYED) == {"wrong-lock"}
    assert afresh(BY_TIME) == ({"backfill-missing", "step-skipped"} if has_record else {"wrong-lock"})


def test_two_branches_that_each_add_an_optional_attribute(team):
    for attribute in ("note", "colour"):
        team.checkout(team.rest)
        team.deploy(team.lock(PARCELS.replace("van: id", f"van: id, {attribute}: optional string")))


def test_a_merged_lock_is_not_deployed(team):
    ours, theirs = team.lock(PARCELS.replace("van: id", "van: id, note: optional string")), team.rest
    checksum = [json.loads(one[1])["checksum"] for one in (ours, theirs)]
    team.checkout([ours[0], ours[1].replace(*checksum)])
    assert team.refusals() == {"edited-lock"}


def test_another_branch_s_migration_does_not_count(team):
    ours = steps(team, BY_VAN)
    team.checkout(team.rest)
    theirs = steps(team, BY_VAN.replace("[van]}", "[van], order: [sent]}"))
    team.deploy(theirs[0], run=True)
    assert team.refusals(ours[1]) == {"backfill-missing"}
    team.deploy(ours[0], run=True), team.deploy(ours[1])
    assert team.found("in_van", van="v1") == ["first"]


@pytest.mark.parametrize("keeps_tags", [True, False], ids=["tags", "no tags"])
@pytest.mark.parametrize("has_record", [True, False], ids=["record", "no record"])
def test_a_restored_backup_is_reported_and_mended(team, keeps_tags, has_record):
    if has_record:
        team.run()
    backup = team.items()
    for commit in steps(team, BY_VAN):
        team.deploy(commit, run=True)
    team.next(), team.restore(backup)
    if not keeps_tags:
        team.untag()
    assert team.found("in_van", van="v1") == []
    expected = "backfill-missing" if keeps_tags or has_record else "wrong-lock"
    assert expected in {one["rule"] for one in team.findings()}
    team.run()
    assert team.found("in_van", van="v1") == ["first"] and team.findings() == []


def test_a_restored_table_is_not_placed_by_its_record(team):
    expand, switch, contract = steps(team, BY_TIME)
    team.deploy(expand, run=True), team.deploy(switch, run=True)
    team.untag(), team.checkout(contract), team.put("without the old key")
    assert team.refusals(expand) == {"wrong-lock"}
    assert "singletable migrate run" in team.findings()[0]["help"]
    team.checkout(contract), team.change_indexes(), team.run()
    assert team.refusals(contract) == set() and "backfill-missing" in team.refusals(expand)


def test_a_table_that_never_has_tags_is_placed_by_its_record_and_its_restored_copy_is_not(team):
    team.untag(), team.run()
    for commit in steps(team, BY_TIME):
        assert team.refusals(commit) == set()
        team.change_indexes(), team.run()
    team.client.create_table(**team.definition("copy")), team.untag("copy")
    for item in team.items():
        team.client.put_item(TableName="copy", Item=item)
    assert (team.refusals(), team.refusals(table="copy")) == (set(), {"wrong-lock"})
    team.run("copy")
    assert team.refusals(table="copy") == set()


def test_a_backup_from_before_the_record_is_mended_under_a_lock_that_was_planned_afresh(team):
    backup = team.items()
    for commit in steps(team, BY_VAN):
        team.deploy(commit, run=True)
    team.deploy(team.lock(BY_VAN, lost=True)), team.restore(backup), team.untag()
    assert team.refusals() == {"wrong-lock"}
    team.run()
    assert team.found("in_van", van="v1") == ["first"]


@pytest.mark.parametrize("is_tagged", [True, False], ids=["deployed with tags", "deployed without"])
def test_a_run_before_its_deployment_does_not_count(team, is_tagged):
    team.untag(), team.run()
    expand, switch = steps(team, BY_VAN)
    team.checkout(expand), team.change_indexes(), team.run()
    team.checkout(team.rest), team.put("second"), team.checkout(expand)
    if is_tagged:
        team.deploy()
        assert team.refusals(switch) == {"backfill-missing"}
    team.checkout(expand), team.run(), team.deploy(switch)
    assert team.found("in_van", van="v1") == ["first", "second"]


def test_keys_are_earned_at_the_first_step_that_writes_them(team):
    first, second, switch = steps(team, BY_VAN + "      sent_at: {by: [sent]}\n")
    team.deploy(first, run=True), team.deploy(second), team.deploy(switch)
    assert team.found("in_van", van="v1") == team.found("sent_at", sent="2025-01-10T12:00:00.000Z") == ["first"]


def test_an_entity_that_leaves_before_there_is_a_record_is_a_warning(team):
    with_vans = team.lock(PARCELS + VANS)
    team.deploy(with_vans)
    assert team.refusals(team.rest) == {"wrong-lock"}
    team.checkout(with_vans)
    removal = team.lock(PARCELS)
    assert [(one["rule"], one["severity"]) for one in team.findings()] == [("backfill-missing", "warning")]
    team.checkout(with_vans), team.run(), team.checkout(removal)
    assert team.findings() == []


def test_a_first_record_remembers_a_former_entity_only_if_items_are_left(team):
    team.deploy(team.lock(PARCELS + VANS))
    van = Keys.load("s.lock.json").item("Van", {"id": "v1", "depot": "north"})
    steps(team, PARCELS), team.next(), team.create("clean"), team.create("restored")
    team.dynamodb.Table("restored").put_item(Item=van)
    team.run("clean"), team.run("restored"), team.lock(PARCELS + VANS.replace("VAN#", "V#"))
    assert (team.refusals(table="clean"), team.refusals(table="restored")) == (set(), {"wrong-lock"})


def test_a_time_gets_another_format_on_purpose(team):
    team.deploy(team.lock(BY_TIME, "--reset"), options=["--force-revision", read_lock("s.lock.json").revision.id])
    team.put("first"), team.run()
    before = team.commit()
    schema = BY_TIME.replace("sent: timestamp", "sent: {type: timestamp, format: seconds}")
    team.deploy(team.lock(schema, "--allow-breaking", "Parcel"))
    assert singletable("migrate", "run", "s.yaml", "--table", "prod", "--drain", 0).status == 1
    team.put("first", sent="2025-01-10T12:00:00Z"), team.run()
    assert team.findings() == [] and team.found("in_depot", depot="north") == ["first"]
    assert "backfill-missing" in team.refusals(before)


def test_an_environment_that_is_created_during_a_migration(team):
    expand, switch, contract = steps(team, BY_TIME)
    team.checkout(switch), team.create("fresh")
    team.deploy(contract, "fresh", run=True)
    assert team.found("in_depot", "fresh", depot="north") == ["first"]
    team.checkout(expand), team.create("early"), team.run("early"), team.deploy(switch, "early")


def test_a_table_key_moves_on_purpose_and_never_back(team):
    team.run()
    moved = team.lock(REKEYED, "--allow-breaking", "Parcel")
    team.deploy(moved, run=True)
    assert team.refusals(team.rest) == {"wrong-lock"}
    team.checkout(moved)
    team.deploy(team.lock(PARCELS, "--allow-breaking", "Parcel"), run=True)
    assert team.refusals(moved) == {"wrong-lock"}


def test_a_value_moves_to_another_field_on_purpose(team):
    team.run()
    moved = team.lock(PARCELS.replace("depot: id", "depot: {type: id, field: site}"), "--allow-breaking", "Parcel")
    team.restore([item for item in team.items() if "depot" not in item])
    team.deploy(moved, run=True)
    assert team.findings() == [] and team.refusals(team.rest)


def test_an_entity_that_was_rolled_back_cannot_return_with_other_keys(team):
    with_vans = team.lock(PARCELS + VANS)
    team.deploy(with_vans, run=True), team.deploy(team.rest, run=True)
    assert team.refusals(team.lock(PARCELS + VANS.replace("VAN#", "V#"))) == {"wrong-lock"}
    assert team.refusals(with_vans) == set()


def test_an_index_of_plain_attributes_waits_for_their_default(team):
    schema = "table: {indexes: {by_size: {partition_key: size, sort_key: id}}}\n" + PARCELS
    schema = schema.replace("van: id", "van: id, size: {type: id, default: small}")
    expand, switch = steps(team, schema + "      of_size: {by: [size], index: by_size}\n")
    team.deploy(expand)
    assert team.refusals(switch) == {"backfill-missing"}
    team.checkout(expand), team.run(), team.deploy(switch)
    assert team.found("of_size", size="small") == ["first"]


def test_the_gsi_of_an_update_that_was_rolled_back(team):
    expand = team.lock(BY_VAN)
    team.change_indexes()
    [finding] = team.findings()
    assert finding["rule"] == "leftover-index" and '{"Delete": {"IndexName": "gsi2"}}' in finding["help"]
    assert team.refusals(team.rest) == {"unplanned-index-drop"}
    team.change_indexes(), team.deploy(expand)


def test_a_gsi_is_not_dropped_while_the_record_says_that_it_is_read(team):
    expand, switch, contract = steps(team, BY_TIME)
    team.deploy(expand, run=True), team.deploy(switch), team.checkout(contract)
    assert [(one["rule"], one["severity"]) for one in team.findings()] == [("index-in-use", "warning")]
    team.checkout(switch)
    assert singletable("migrate", "run", "s.yaml", "--table", "prod", "--drain", 0).status == 1
    assert team.refusals(contract) == {"index-in-use"}


def test_only_the_named_revision_is_forced(team):
    revision = json.loads(team.lock(REKEYED, lost=True)[1])["revision"]
    assert team.findings("--force-revision", json.loads(team.rest[1])["revision"])
    team.deploy(options=["--force-revision", revision, "--strict"])


def test_a_table_from_before_revisions_is_judged_by_its_step(team):
    team.untag()
    assert team.refusals() == {"wrong-lock"}
    write_lock("s.lock.json", read_lock("s.lock.json")._replace(format_version=1))
    assert team.refusals() == set()
    expand, switch = steps(team, BY_VAN)
    assert team.refusals(switch) == {"step-skipped", "index-not-ready"}
    team.deploy(expand)
    assert team.refusals(switch) == {"backfill-missing"}


@pytest.mark.parametrize(
    ("table", "rule"),
    [
        ("table: {partition_key: other}\n", "table-replaced"),
        ("table: {indexes: {gsi1: {partition_key: gsi1pk, sort_key: gsi1sk, projection: keys}}}\n", "index-edited"),
        ("table: {indexes: {one: {partition_key: a}, two: {partition_key: b}}}\n", "multiple-index-changes"),
    ],
    ids=["table key", "GSI edited", "two GSIs"],
)
def test_the_guard_alone_refuses_what_dynamodb_cannot_do(team, table, rule):
    deployed = read_lock("s.lock.json").revision
    team.lock(table + PARCELS, lost=True)
    lock = summarize(read_lock("s.lock.json"))
    assert rule in {one.rule for one in check(team.client, "prod", lock, deployed=deployed).refusals}
    assert check(team.client, "prod", lock, deployed=deployed, force_revision=lock.revision.id).refusals == ()
    assert check(team.client, "absent", lock).refusals == ()


def test_another_item_at_the_record_s_key_is_refused_and_kept(team):
    item = read_lock("s.lock.json").layout.typed_record_key | {"mine": {"S": "yes"}}
    team.client.put_item(TableName="prod", Item=item)
    assert team.refusals() == {"wrong-lock"} and item in team.items()
