"""The arguments that pass through to `aws.dynamodb.Table`, for type checkers. The provider documents each of them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TypedDict

from pulumi import Input
from pulumi_aws import dynamodb


class TableArgs(TypedDict, total=False):
    """The arguments of `SingleTable`."""

    billing_mode: Input[str] | None
    deletion_protection_enabled: Input[bool] | None
    global_table_witness: Input[dynamodb.TableGlobalTableWitnessArgs | dynamodb.TableGlobalTableWitnessArgsDict] | None
    import_table: Input[dynamodb.TableImportTableArgs | dynamodb.TableImportTableArgsDict] | None
    name: Input[str] | None
    on_demand_throughput: Input[dynamodb.TableOnDemandThroughputArgs | dynamodb.TableOnDemandThroughputArgsDict] | None
    point_in_time_recovery: (
        Input[dynamodb.TablePointInTimeRecoveryArgs | dynamodb.TablePointInTimeRecoveryArgsDict] | None
    )
    read_capacity: Input[int] | None
    region: Input[str] | None
    replicas: Input[Sequence[Input[dynamodb.TableReplicaArgs | dynamodb.TableReplicaArgsDict]]] | None
    restore_backup_arn: Input[str] | None
    restore_date_time: Input[str] | None
    restore_source_name: Input[str] | None
    restore_source_table_arn: Input[str] | None
    restore_to_latest_time: Input[bool] | None
    server_side_encryption: (
        Input[dynamodb.TableServerSideEncryptionArgs | dynamodb.TableServerSideEncryptionArgsDict] | None
    )
    stream_enabled: Input[bool] | None
    stream_view_type: Input[str] | None
    table_class: Input[str] | None
    tags: Input[Mapping[str, Input[str]]] | None
    ttl: Input[dynamodb.TableTtlArgs | dynamodb.TableTtlArgsDict] | None
    warm_throughput: Input[dynamodb.TableWarmThroughputArgs | dynamodb.TableWarmThroughputArgsDict] | None
    write_capacity: Input[int] | None


class IndexOptions(TypedDict, total=False):
    """The options of one GSI."""

    on_demand_throughput: Input[
        dynamodb.TableGlobalSecondaryIndexOnDemandThroughputArgs
        | dynamodb.TableGlobalSecondaryIndexOnDemandThroughputArgsDict
    ]
    read_capacity: Input[int]
    write_capacity: Input[int]
