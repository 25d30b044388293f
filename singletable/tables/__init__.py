"""Reads physical tables from templates, state files and AWS."""

from singletable.tables.cloudformation.template import from_cloudformation as from_cloudformation
from singletable.tables.live import describe_live as describe_live
from singletable.tables.observed import ObservedTable as ObservedTable
from singletable.tables.provider.pulumi import from_pulumi_inputs as from_pulumi_inputs
from singletable.tables.provider.pulumi import from_pulumi_resources as from_pulumi_resources
from singletable.tables.selection import select_table as select_table
from singletable.tables.sources import read_tables as read_tables
