"""The requests to AWS about one table: one thread-safe client, plain values, and patience under throttling."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

from singletable.base.aws import Connection, error_code, reporting_errors
from singletable.base.errors import InputError
from singletable.client.wire import Action, plain_item, wire_item
from singletable.guard.record import Record, RecordError, read_record, table_identity, write_record
from singletable.guard.table_changes import index_states
from singletable.keys.rendering import Item
from singletable.live.pace import Pace, Retries
from singletable.model.layout import Layout
from singletable.tables.live import describe_live
from singletable.tables.observed import ObservedTable

_ONE_ATTEMPT = {"mode": "standard", "total_max_attempts": 1}
_ABOUT_THE_ITEM = frozenset({"ItemCollectionSizeLimitExceededException", "ValidationException"})
_MOST_DATAPOINTS = 1400
_CLOCK_ERROR = timedelta(minutes=5)


class Page(NamedTuple):
    """One page of a Scan."""

    items: list[Item]
    last_key: Item | None
    read_units: float


class ItemChanged(Exception):
    """A write to an item that is no longer as it was read."""


class ItemRefused(Exception):
    """An item's update that DynamoDB will not take, however often it is sent."""


class LiveTable:
    """A deployed table. `name` may be an ARN, whose Region then applies. `connections` counts its threads."""

    def __init__(self, name: str, connection: Connection, *, rate: float | None = None, connections: int = 16) -> None:
        self.name = name
        self.connection = connection.for_table(name)
        self.pace = Pace(rate)
        # The requests are ours and well formed, and the processor's time is what limits a backfill.
        self.client = self.connection.client(
            "dynamodb", max_pool_connections=connections, parameter_validation=False, retries=_ONE_ATTEMPT
        )
        self.client.meta.events.register_first("needs-retry.dynamodb", Retries(self.pace).after_attempt)
        self.description = self._call("describe_table", TableName=name)["Table"]

    @property
    def own_name(self) -> str:
        return str(self.description["TableName"])

    @property
    def identity(self) -> str:
        """It differs for a table that was deleted and made again, or restored, under the same name."""
        return f"{self.description.get('TableArn', self.name)} {table_identity(self.description)}"

    @property
    def approximate_items(self) -> int:
        """Up to six hours old: good for a progress bar and for nothing else."""
        return int(self.description.get("ItemCount", 0))

    @property
    def other_regions(self) -> list[str]:
        regions = {replica["RegionName"] for replica in self.description.get("Replicas", ())}
        return sorted(regions - {self.client.meta.region_name})

    @property
    def conditions_hold_everywhere(self) -> bool:
        """An eventually consistent global table checks a condition in one Region, and then the last writer wins."""
        return not self.other_regions or self.description.get("MultiRegionConsistency") == "STRONG"

    def observe(self) -> ObservedTable:
        return describe_live(self.name, client=self.client)

    def replicas(self) -> list["LiveTable"]:
        return [LiveTable(self.own_name, replace(self.connection, region=region)) for region in self.other_regions]

    def index_states(self) -> dict[str, str]:
        """As they are now."""
        return index_states(self._call("describe_table", TableName=self.name)["Table"])

    def index_reads(self, index: str, region: str, hours: int) -> dict[datetime, float]:
        """CloudWatch's read units for each period that has a datapoint, by its start in UTC."""
        client = replace(self.connection, region=region).client("cloudwatch")
        now = datetime.now(UTC)
        with reporting_errors():
            reply = client.get_metric_statistics(
                Namespace="AWS/DynamoDB",
                MetricName="ConsumedReadCapacityUnits",
                Dimensions=[
                    {"Name": "TableName", "Value": self.own_name},
                    {"Name": "GlobalSecondaryIndexName", "Value": index},
                ],
                StartTime=now - timedelta(hours=hours),
                EndTime=now + _CLOCK_ERROR,
                # Old data is kept only by the hour.
                Period=3600 * -(-hours // _MOST_DATAPOINTS),
                Statistics=["Sum"],
            )
        return {point["Timestamp"].astimezone(UTC): point["Sum"] for point in reply["Datapoints"]}

    def read_record(self, layout: Layout) -> Record | None:
        with self._reporting_record_errors():
            return read_record(self.client, self.name, layout.typed_record_key)

    def write_record(self, layout: Layout, record: Record) -> Record | None:
        with self._reporting_record_errors():
            return write_record(self.client, self.name, layout.typed_record_key, record)

    @contextmanager
    def _reporting_record_errors(self) -> Iterator[None]:
        try:
            with reporting_errors(self.client, self.name):
                yield
        except RecordError as error:
            raise InputError(str(error)) from None

    def page(self, segment: int, segments: int, start: Item | None, limit: int) -> Page:
        reply = self._call(
            "scan",
            TableName=self.name,
            Segment=segment,
            TotalSegments=segments,
            Limit=limit,
            ConsistentRead=True,
            ReturnConsumedCapacity="TOTAL",
            **({"ExclusiveStartKey": wire_item(start)} if start else {}),
        )
        last_key = reply.get("LastEvaluatedKey")
        return Page(
            [plain_item(item) for item in reply["Items"]],
            plain_item(last_key) if last_key else None,
            reply.get("ConsumedCapacity", {}).get("CapacityUnits", 0),
        )

    def get(self, key: Item) -> Item | None:
        item = self._call("get_item", TableName=self.name, Key=wire_item(key), ConsistentRead=True).get("Item")
        return plain_item(item) if item else None

    def update(self, arguments: dict[str, Any]) -> None:
        """Takes the arguments of boto3's `Table.update_item`. Raises ItemChanged or ItemRefused."""
        self._call("update_item", **self._request(arguments))

    def transact(self, actions: Iterable[Action]) -> None:
        """Takes plain values. Raises ItemChanged, also where it met another or was throttled, or ItemRefused."""
        self._call("transact_write_items", TransactItems=[{kind: self._request(own)} for kind, own in actions])

    def _request(self, arguments: dict[str, Any]) -> dict[str, Any]:
        valued = ("Key", "Item", "ExpressionAttributeValues")
        request = {name: wire_item(value) if name in valued else value for name, value in arguments.items()}
        return {"TableName": self.name, **request}

    def _call(self, operation: str, **request: Any) -> Any:
        self.pace.check()
        with reporting_errors(self.client, self.name):
            try:
                return getattr(self.client, operation)(**request)
            except self.client.exceptions.ClientError as error:
                code = error_code(error)
                if code in ("ConditionalCheckFailedException", "TransactionCanceledException"):
                    raise ItemChanged from None
                if code in _ABOUT_THE_ITEM and operation in ("update_item", "transact_write_items"):
                    # Later sentences may quote the item, which would make each item a group of its own.
                    raise ItemRefused(error.response["Error"].get("Message", code).partition(". ")[0]) from None
                raise
