"""A DynamoDB table in memory: as much of one as the guard, Keys and `migrate run` use."""

import re
from copy import copy
from datetime import UTC, datetime
from types import SimpleNamespace

from singletable.base.errors import InputError
from singletable.guard.record import read_record, table_identity, write_record
from singletable.live.scope import scope_for_keys
from singletable.model.revision import REVISION_TAG

NAME = "shop"


class RequestError(Exception):
    """DynamoDB refuses a request."""


class _ConditionError(RequestError):
    pass


class _NotFoundError(RequestError):
    pass


class MemoryTable:
    """Both a low-level client, for the record, and a boto3 Table, for queries. Items are replaced, never changed."""

    exceptions = SimpleNamespace(
        ClientError=RequestError,
        ConditionalCheckFailedException=_ConditionError,
        ResourceNotFoundException=_NotFoundError,
    )

    def __init__(self, definition, tags):
        self.definition, self.tags = definition, tags
        self.indexes = indexes_of(definition)
        self.building = set()
        self.items, self.record = {}, None
        self.restores = 0

    def copy(self):
        twin = copy(self)
        twin.indexes, twin.building, twin.items = dict(self.indexes), set(self.building), dict(self.items)
        return twin

    def describe_table(self, TableName):
        indexes = [
            index | {"IndexStatus": "CREATING" if name in self.building else "ACTIVE"}
            for name, index in self.indexes.items()
        ]
        fields = {one["AttributeName"] for keyed in (self.definition, *indexes) for one in keyed["KeySchema"]}
        types = [{"AttributeName": field, "AttributeType": "S"} for field in fields]
        table = {"TableArn": TableName, "AttributeDefinitions": types, "GlobalSecondaryIndexes": indexes}
        return {"Table": self.definition | table | {"CreationDateTime": datetime.fromtimestamp(self.restores, UTC)}}

    def list_tags_of_resource(self, ResourceArn):
        return {"Tags": [{"Key": key, "Value": value} for key, value in self.tags.items()]}

    def get_item(self, **_):
        return {"Item": self.record} if self.record else {}

    def put_item(self, Item, ExpressionAttributeValues=None, **_):
        expected = ExpressionAttributeValues and ExpressionAttributeValues[":serial"]
        if expected != (self.record and self.record["singletable:serial"]):
            raise _ConditionError
        self.record = Item

    def put(self, item):
        self.items[item["pk"], item["sk"]] = item

    def update(self, request):
        """Nothing comes between a read and its update here, so conditions are not looked at."""
        names, values = request["ExpressionAttributeNames"], request.get("ExpressionAttributeValues", {})
        sets, _, removes = request["UpdateExpression"].partition("REMOVE")
        item = self.items[request["Key"]["pk"], request["Key"]["sk"]]
        item = item | {names[name]: values[value] for name, value in re.findall(r"(#\w+) = (:\w+)", sets)}
        removed = {names[name] for name in re.findall(r"#\w+", removes)}
        self.put({field: value for field, value in item.items() if field not in removed})

    def query(self, IndexName, KeyConditionExpression, ExpressionAttributeNames, ExpressionAttributeValues, **more):
        if IndexName not in self.indexes or IndexName in self.building:
            raise RequestError(f"{IndexName} cannot be queried")
        assert "FilterExpression" not in more
        fields = [one["AttributeName"] for one in self.indexes[IndexName]["KeySchema"]]
        rows = [item for item in self.items.values() if fields[0] in item and fields[-1] in item]
        for clause in KeyConditionExpression.split(" AND "):
            prefixed, name, value = re.fullmatch(r"(begins_with\()?(#\w+)(?: =|,) (:\w+)\)?", clause).groups()
            field, text = ExpressionAttributeNames[name], ExpressionAttributeValues[value]
            rows = [row for row in rows if (row[field].startswith(text) if prefixed else row[field] == text)]
        return {"Items": sorted(rows, key=lambda row: row[fields[-1]])}


def indexes_of(definition):
    return {index["IndexName"]: index for index in definition.get("GlobalSecondaryIndexes", ())}


class MemoryMigrator:
    """The MigratingTable of a MemoryTable. `meanwhile` is called after each pass."""

    def __init__(self, table, commit, drain, meanwhile):
        self.table, self.commit, self.meanwhile = table, commit, meanwhile
        self.drain = lambda seconds: drain()

    def require_deployed(self):
        if self.table.tags.get(REVISION_TAG) not in (None, self.commit.tags[REVISION_TAG]):
            raise InputError("another revision is deployed")

    def untagged_identity(self):
        return None if self.table.tags else table_identity(self.table.describe_table(NAME)["Table"])

    def has_other_items(self):
        return any(one.removed or not one.entity for one in map(self.commit.keys.inspect, self.table.items.values()))

    def await_indexes(self):
        self.table.building.clear()

    def read_record(self):
        return read_record(self.table, NAME, self.commit.summary.record_key)

    def write_record(self, record):
        return write_record(self.table, NAME, self.commit.summary.record_key, record)

    def resume(self, work, begun):
        return 0

    def repair(self, work, number):
        keys, cleans = self.commit.keys, set(work.cleans if number else ())
        scope = scope_for_keys(
            self.commit.lock, {name: work.incomplete_keys.get(name, ()) for name in work.backfills}, cleans
        )
        result = "clean"
        for item in list(self.table.items.values()):
            inspection = keys.inspect(item)
            if inspection.removed and inspection.entity in cleans:
                return "blocked"
            if update := scope.repair(keys, item, inspection):
                self.table.update(update)
                result = "repaired"
            elif inspection.entity in work.backfills and scope.withheld(inspection) & {
                field for name, field in scope.purpose if name == inspection.entity
            }:
                return "blocked"
        self.meanwhile()
        return result

    def is_idle(self, index):
        return True
