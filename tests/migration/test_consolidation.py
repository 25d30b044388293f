"""From three dedicated GSIs to one, through the commands, on moto, while a writer runs."""

import copy
import json
import random
import threading
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

import boto3

from singletable.lock import read_lock
from singletable.project import Project
from tests.cli.running import singletable
from tests.migration.rollout import Release, deploy
from tests.support.tables import create_table
from tests.support.trial import Trial


def entity(name, by, returns):
    return {
        "attributes": {"ref": "ulid", "owner": "id", "name": "string", "at": "timestamp", "day": "optional date"},
        "key": {"partition": name.upper() + "#{ref}", "sort": name.upper()},
        "patterns": {"listed": {"by": by, "order": ["at"], "returns": returns, "dedicated": True}},
    }


APART = {
    "entities": {
        "Order": entity("Order", ["owner"], ["name"]),
        "Review": entity("Review", ["name"], ["owner"]),
        "Visit": entity("Visit", ["day"], "keys"),
    }
}


@contextmanager
def writing(trial, releases):
    """Both releases write, in turn, until the block ends."""
    done, failures = threading.Event(), []

    def write():
        try:
            while not done.wait(0.005):
                for release in releases:
                    release.write(trial, 1)
        except Exception as error:
            failures.append(error)

    writer = threading.Thread(target=write)
    writer.start()
    try:
        yield
    finally:
        done.set()
        writer.join()
    assert not failures


def report_no_reads(table, index):
    dimensions = [{"Name": "TableName", "Value": table.name}, {"Name": "GlobalSecondaryIndexName", "Value": index}]
    point = {"MetricName": "ConsumedReadCapacityUnits", "Dimensions": dimensions, "Value": 0}
    points = [{**point, "Timestamp": datetime.now(UTC) - timedelta(hours=hours, minutes=30)} for hours in range(24)]
    boto3.client("cloudwatch").put_metric_data(Namespace="AWS/DynamoDB", MetricData=points)


def test_three_dedicated_gsis_become_one_and_every_query_is_right_on_the_way(dynamodb, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path, lock_path = tmp_path / "shop.json", tmp_path / "shop.lock.json"
    shared = copy.deepcopy(APART)
    for one in shared["entities"].values():
        del one["patterns"]["listed"]["dedicated"]

    def run(*arguments):
        result = singletable(*arguments, path)
        assert result.status == 0, result.words

    def accept(schema, *options):
        path.write_text(json.dumps(schema))
        run("lock", *options)
        return Project.open(path).declaration

    declarations = [accept(APART)]
    behind = Release(read_lock(lock_path), [APART], declarations)
    table = create_table(dynamodb, behind.layout)
    trial = Trial(random.Random(0), APART, None, table)
    behind.write(trial, 45)
    assert len(table.global_secondary_indexes) == 3

    declarations.append(accept(shared, "--repack"))
    steps = 0
    while (lock := read_lock(lock_path)).migration:
        current, migration = Release(lock, [APART, shared], declarations), lock.migration
        deploy(boto3.resource("dynamodb").Table(table.name), behind.layout.table, lock.layout.table)
        tags = singletable("export", "create-table", path).json["Tags"]
        table.meta.client.tag_resource(ResourceArn=table.table_arn, Tags=tags)
        for release in (current, behind) * 2:
            release.write(trial, 2)
            release.check(trial)
        if migration.current.backfills or migration.current.cleans:
            assert singletable("migrate", "next", path, "--table", table.name).status == 1
        for step in migration.steps[migration.position :][:1]:
            if step.drops:
                report_no_reads(table, step.drops)
        with writing(trial, [current]):
            run("migrate", "run", "--table", table.name, "--drain", "0")
        run("migrate", "next", "--table", table.name)
        behind, steps = current, steps + 1

    table.reload()
    assert (steps, len(table.global_secondary_indexes)) == (5, 1)
    run("audit", "--table", table.name)
    run("drift", "--table", table.name)
    trial.keys = Release(lock, [shared], declarations[1:]).keys
    table.delete_item(Key=lock.layout.record_key)
    trial.check_everything()
    assert trial.rows_compared > 30
