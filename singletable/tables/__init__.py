"""Reads physical tables from templates, state files and AWS."""

from singletable.tables.cloudformation.template import from_cloudformation
from singletable.tables.live import describe_live
from singletable.tables.observed import ObservedTable
from singletable.tables.provider.pulumi import from_pulumi_inputs, from_pulumi_resources
from singletable.tables.sources import read_tables, select_table

__all__ = [
    "ObservedTable",
    "describe_live",
    "from_cloudformation",
    "from_pulumi_inputs",
    "from_pulumi_resources",
    "read_tables",
    "select_table",
]
