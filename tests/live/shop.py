"""A small shop on moto, driven through the command line as a team would drive it."""

import copy
import json

from singletable.keys import Keys
from singletable.lock import read_lock
from singletable.model.lock_summary import table_tags
from singletable.model.revision import REVISION_TAG, STEP_TAG
from tests.cli.running import singletable

SCHEMA = {
    "entities": {
        "Customer": {
            "attributes": {"customer_id": "id", "name": "string"},
            "key": {"partition": "CUSTOMER#{customer_id}", "sort": "PROFILE"},
        },
        "Order": {
            "attributes": {
                "customer_id": "id",
                "order_id": "id",
                "store": "id",
                "courier": "id",
                "note": "optional string",
            },
            "key": {"partition": "CUSTOMER#{customer_id}", "sort": "ORDER#{order_id}"},
            "patterns": {"of_store": {"key": {"partition": "STORE#{store}", "sort": "ORDER#{order_id}"}}},
        },
    }
}
BY_COURIER = {"key": {"partition": "COURIER#{courier}", "sort": "ORDER#{order_id}"}}


def order(number, **values):
    return {"customer_id": f"c{number}", "order_id": f"o{number}", "store": "north", "courier": "ann", **values}


def key_of(number):
    return {"pk": f"CUSTOMER#c{number}", "sk": f"ORDER#o{number}"}


class Shop:
    def __init__(self, folder, dynamodb, schema=SCHEMA):
        self.schema, self.dynamodb = copy.deepcopy(schema), dynamodb
        self.path, self.lock_path = folder / "shop.json", folder / "shop.lock.json"
        self.accept()
        self.table = self.create("shop")

    @property
    def lock(self):
        return read_lock(self.lock_path)

    @property
    def keys(self):
        return Keys.load(self.lock_path)

    @property
    def patterns(self):
        return self.schema["entities"]["Order"]["patterns"]

    def save(self):
        self.path.write_text(json.dumps(self.schema, indent=1))

    def accept(self):
        self.save()
        result = singletable("lock", self.path)
        assert result.status == 0, result.words

    def add_two_indexes(self):
        """Expand then takes two deployments, and only the second backfills."""
        self.patterns.update(of_courier=BY_COURIER, noted={"by": ["note"]})
        self.accept()

    def create(self, name):
        return self.dynamodb.create_table(**singletable("export", "create-table", self.path, "--table", name).json)

    def run(self, command, *options, table="shop"):
        return singletable(*command.split(), self.path, "--table", table, "--format", "json", *options)

    def put_orders(self, count, *, without=()):
        keys = self.keys
        with self.table.batch_writer() as batch:
            for number in range(count):
                item = keys.item("Order", order(number))
                batch.put_item({field: value for field, value in item.items() if field not in without})

    def stored(self, number):
        return self.table.get_item(Key=key_of(number)).get("Item")

    def items(self):
        return sorted(self.table.scan()["Items"], key=lambda item: (item["pk"], item["sk"]))

    def tag(self, step):
        tags = [{"Key": STEP_TAG, "Value": str(step)}]
        self.table.meta.client.tag_resource(ResourceArn=self.table.table_arn, Tags=tags)

    def deploy(self, *, tagged=True):
        """Applies the lock's step with update_table."""
        self.table.reload()
        wanted = self.lock.layout.table.to_create_table()
        planned = {index["IndexName"]: index for index in wanted.get("GlobalSecondaryIndexes", ())}
        present = {index["IndexName"] for index in self.table.global_secondary_indexes or ()}
        updates = [{"Create": index} for name, index in planned.items() if name not in present]
        updates += [{"Delete": {"IndexName": name}} for name in present - planned.keys()]
        if updates:
            self.table.update(AttributeDefinitions=wanted["AttributeDefinitions"], GlobalSecondaryIndexUpdates=updates)
        # moto adds a tag again where DynamoDB replaces it.
        self.untag()
        if tagged:
            tags = [{"Key": key, "Value": value} for key, value in table_tags(self.lock).items()]
            self.table.meta.client.tag_resource(ResourceArn=self.table.table_arn, Tags=tags)

    def untag(self):
        self.table.meta.client.untag_resource(ResourceArn=self.table.table_arn, TagKeys=[STEP_TAG, REVISION_TAG])

    def go_to(self, is_wanted):
        """Deploys step after step, unchecked, up to and including the first for which `is_wanted(migration)`."""
        self.deploy()
        while not is_wanted(self.lock.migration):
            assert singletable("migrate", "next", self.path, "--unchecked").status == 0
            self.deploy()


def backfills(migration):
    return migration.current.backfills


def cleans(migration):
    return migration.current.cleans
