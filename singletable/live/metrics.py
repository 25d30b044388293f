"""What CloudWatch knows of an index's reads."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

from singletable.base.aws import reporting_errors
from singletable.live.table import LiveTable

_MOST_DATAPOINTS = 1400
_CLOCK_ERROR = timedelta(minutes=5)


def index_reads(table: LiveTable, index: str, region: str, hours: int) -> dict[datetime, float]:
    """The read units in each period that has a datapoint, by its start in UTC."""
    client = replace(table.connection, region=region).client("cloudwatch")
    now = datetime.now(UTC)
    with reporting_errors():
        reply = client.get_metric_statistics(
            Namespace="AWS/DynamoDB",
            MetricName="ConsumedReadCapacityUnits",
            Dimensions=[
                {"Name": "TableName", "Value": table.own_name},
                {"Name": "GlobalSecondaryIndexName", "Value": index},
            ],
            StartTime=now - timedelta(hours=hours),
            EndTime=now + _CLOCK_ERROR,
            # Old data is kept only by the hour.
            Period=3600 * -(-hours // _MOST_DATAPOINTS),
            Statistics=["Sum"],
        )
    return {point["Timestamp"].astimezone(UTC): point["Sum"] for point in reply["Datapoints"]}
