"""The props that pass through to CDK's tables, for type checkers. CDK documents each of them."""

from __future__ import annotations  # An older CDK lacks some of these types.

from collections.abc import Sequence
from typing import Any, TypedDict

from aws_cdk import CfnTag, Duration, RemovalPolicy
from aws_cdk import aws_dynamodb as dynamodb
from aws_cdk import aws_iam as iam
from aws_cdk import aws_kinesis as kinesis
from aws_cdk import aws_kms as kms

Struct = dict[str, Any]


class _Props(TypedDict, total=False):
    contributor_insights_specification: dynamodb.ContributorInsightsSpecification | Struct | None
    deletion_protection: bool | None
    kinesis_stream: kinesis.IStream | None
    point_in_time_recovery: bool | None
    point_in_time_recovery_specification: dynamodb.PointInTimeRecoverySpecification | Struct | None
    removal_policy: RemovalPolicy | None
    resource_policy: iam.PolicyDocument | None
    table_class: dynamodb.TableClass | None
    table_name: str | None
    time_to_live_attribute: str | None
    warm_throughput: dynamodb.WarmThroughput | Struct | None


class TableV2Props(_Props, total=False):
    """The props of `SingleTable`."""

    billing: dynamodb.Billing | None
    contributor_insights: bool | None
    dynamo_stream: dynamodb.StreamViewType | None
    encryption: dynamodb.TableEncryptionV2 | None
    global_table_settings_replication_mode: dynamodb.GlobalTableSettingsReplicationMode | None
    multi_region_consistency: dynamodb.MultiRegionConsistency | None
    replicas: Sequence[dynamodb.ReplicaTableProps | Struct] | None
    stream_resource_policy: iam.PolicyDocument | None
    tags: Sequence[CfnTag | Struct] | None
    witness_region: str | None


class TableV1Props(_Props, total=False):
    """The props of `SingleTableV1`."""

    billing_mode: dynamodb.BillingMode | None
    contributor_insights_enabled: bool | None
    encryption: dynamodb.TableEncryption | None
    encryption_key: kms.IKey | None
    import_source: dynamodb.ImportSourceSpecification | Struct | None
    kinesis_precision_timestamp: dynamodb.ApproximateCreationDateTimePrecision | None
    max_read_request_units: float | None
    max_write_request_units: float | None
    read_capacity: float | None
    replica_removal_policy: RemovalPolicy | None
    replication_regions: Sequence[str] | None
    replication_timeout: Duration | None
    stream: dynamodb.StreamViewType | None
    wait_for_replication_to_finish: bool | None
    write_capacity: float | None


class _IndexOptions(TypedDict, total=False):
    max_read_request_units: float
    max_write_request_units: float
    warm_throughput: dynamodb.WarmThroughput | Struct


class IndexOptionsV2(_IndexOptions, total=False):
    """The options of one GSI of a `SingleTable`."""

    read_capacity: dynamodb.Capacity
    write_capacity: dynamodb.Capacity


class IndexOptionsV1(_IndexOptions, total=False):
    """The options of one GSI of a `SingleTableV1`."""

    contributor_insights_enabled: bool
    contributor_insights_specification: dynamodb.ContributorInsightsSpecification | Struct
    read_capacity: float
    write_capacity: float
