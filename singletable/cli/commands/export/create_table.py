import re

from singletable import project
from singletable.base.errors import InputError
from singletable.cli.options import ExportFormatOption, ExportTableOption, LockOption, SchemaArgument
from singletable.cli.outcome import Outcome, json_text
from singletable.model.limits import INDEX_NAME
from singletable.model.lock_summary import create_table_input


def run(
    schema: SchemaArgument,
    table: ExportTableOption = None,
    lock: LockOption = None,
    format: ExportFormatOption = "raw",
) -> Outcome:
    """The input for `aws dynamodb create-table --cli-input-json` and boto3's `create_table`."""
    plan = project.plan(schema, lock=lock)
    if table is not None and not re.fullmatch(INDEX_NAME, table):
        raise InputError(f'"{table}" cannot name a table: DynamoDB wants 3 to 255 of a-z, A-Z, 0-9, "_", "." and "-"')
    request = create_table_input(plan.lock, table or _table_name(plan.name))
    return Outcome(plan.findings, document=json_text(request))


def _table_name(schema_name: str) -> str:
    """The schema's name, as far as DynamoDB allows it."""
    name = re.sub(r"[^a-zA-Z0-9_.-]+", "-", schema_name).strip("-")[:255]
    return name if len(name) >= 3 else f"{name}-table".lstrip("-")
