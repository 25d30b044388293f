import re
from typing import Annotated

import typer

from singletable import project
from singletable.access import INLINE_POLICY_LIMIT, policy
from singletable.base.errors import InputError
from singletable.base.wording import quoted
from singletable.cli.options import ExportFormatOption, LockOption, SchemaArgument
from singletable.cli.outcome import Outcome, json_text

_TABLE_ARN = r"arn:[a-z-]+:dynamodb:[a-z0-9*-]+:[0-9*]+:table/[a-zA-Z0-9_.-]{1,255}"


def run(
    schema: SchemaArgument,
    arn: Annotated[str, typer.Option("--arn", metavar="ARN", help="The table's ARN.")],
    read: Annotated[
        list[str] | None, typer.Option("--read", metavar="NAME", help="A pattern, collection or entity. Repeatable.")
    ] = None,
    write: Annotated[list[str] | None, typer.Option("--write", metavar="NAME", help="An entity. Repeatable.")] = None,
    tenant_tag: Annotated[
        str | None, typer.Option("--tenant-tag", metavar="TAG", help="The principal's tag that holds its tenant.")
    ] = None,
    limit: Annotated[
        int, typer.Option("--limit", metavar="N", min=1, help="The characters that it may have, without white space.")
    ] = INLINE_POLICY_LIMIT,
    lock: LockOption = None,
    format: ExportFormatOption = "raw",
) -> Outcome:
    """The IAM policy that allows just these reads and writes."""
    if not re.fullmatch(_TABLE_ARN, arn):
        raise InputError(f"{quoted(arn)} is no table's ARN, such as arn:aws:dynamodb:us-east-1:111122223333:table/shop")
    plan = project.plan(schema, lock=lock)
    made = policy(plan, read=read or (), write=write or (), tenant_tag=tenant_tag, limit=limit, arn_length=len(arn))
    return Outcome([*plan.findings, *made.findings], document=json_text(made.document(arn)))
