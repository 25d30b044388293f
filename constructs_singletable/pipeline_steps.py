"""Steps for CDK Pipelines: `preflight` before a Stage, and `migrate run` after it."""

import shlex
from collections.abc import Sequence
from typing import Any, cast

from aws_cdk import Aws, CfnOutput, Duration, Stack, Token, pipelines
from aws_cdk import aws_iam as iam

from constructs_singletable.guard.construct import CfnTable, decrypt_through_dynamodb
from constructs_singletable.rendering import top_stack
from constructs_singletable.table_v1 import SingleTableV1
from constructs_singletable.table_v2 import SingleTable
from singletable.access.needs import layouts_of

_DESCRIBE = ("DescribeTable", "DescribeTimeToLive", "ListTagsOfResource")
_RECORD = ("GetItem", "PutItem")
_CLAIMS = ("DeleteItem", "ConditionCheckItem")
_PROFILE = "/tmp/singletable-aws-config"


class PreflightStep(pipelines.CodeBuildStep):
    """A step that runs `singletable preflight`, for a Stage's `pre`.

    The table must have a `table_name`, and be deployed already. It takes the arguments of `MigrateStep`.
    """

    def __init__(
        self,
        id: str,
        *,
        table: SingleTable | SingleTableV1,
        schema: str,
        options: Sequence[str] = (),
        role_arn: str | None = None,
        **props: Any,
    ) -> None:
        name = _given_name(table)
        if name is None:
            raise TypeError(f"{table.node.path} needs a literal table_name: a Stage has no outputs before it deploys")
        command = f"singletable preflight {shlex.quote(schema)} --table {shlex.quote(name)}"
        super().__init__(id, **_props(table, command, options, role_arn, _on_table(table, _DESCRIBE + _RECORD), props))


class MigrateStep(pipelines.CodeBuildStep):
    """A step that runs `singletable migrate run`, for the `post` of the Stage or wave with the table's last writers.

    Other props go to `CodeBuildStep`: give it the source as `input`, and `install_commands` that install singletable.

    :param table: the Stage's table. If CloudFormation names it, its stack gets an output with the name.
    :param schema: the schema's path in the source.
    :param options: more arguments of the command, such as `["--drain", "60"]`.
    :param role_arn: a role to assume, which a table in another account than the pipeline's needs.
    """

    def __init__(
        self,
        id: str,
        *,
        table: SingleTable | SingleTableV1,
        schema: str,
        options: Sequence[str] = (),
        role_arn: str | None = None,
        **props: Any,
    ) -> None:
        name = _given_name(table)
        if name is None:
            stack, output_id = top_stack(table), f"SingleTableName{table.node.addr[-8:]}"
            output = stack.node.try_find_child(output_id) or CfnOutput(stack, output_id, value=table.table_name)
            props["env_from_cfn_outputs"] = {**props.get("env_from_cfn_outputs", {}), "SINGLETABLE_TABLE": output}
        target = shlex.quote(name) if name else '"$SINGLETABLE_TABLE"'
        command = f"singletable migrate run {shlex.quote(schema)} --table {target}"
        statements = [
            *_on_table(table, (*_DESCRIBE, *_RECORD, "Scan", "UpdateItem", *(_CLAIMS if _has_claims(table) else ()))),
            iam.PolicyStatement(actions=["cloudwatch:GetMetricStatistics"], resources=["*"]),
        ]
        props.setdefault("timeout", Duration.hours(8))
        super().__init__(id, **_props(table, command, options, role_arn, statements, props))


def _props(
    table: SingleTable | SingleTableV1,
    command: str,
    options: Sequence[str],
    role_arn: str | None,
    statements: list[iam.PolicyStatement],
    given: dict[str, Any],
) -> dict[str, Any]:
    stack = Stack.of(table)
    region = () if Token.is_unresolved(stack.region) else ("--region", stack.region)
    commands = [" ".join([command, *map(shlex.quote, (*region, *options))])]
    if role_arn:
        # A profile renews the role's credentials, which one call to STS would not do during a long backfill.
        lines = shlex.join(["[profile table]", f"role_arn = {role_arn}", "credential_source = EcsContainer"])
        commands = [
            f"printf '%s\\n' {lines} > {_PROFILE}",
            f"AWS_CONFIG_FILE={_PROFILE} AWS_PROFILE=table {commands[0]}",
        ]
        statements = [iam.PolicyStatement(actions=["sts:AssumeRole"], resources=[role_arn])]
    elif not Token.is_unresolved(stack.account):
        # In the wrong account, the command would find another environment's table of the same name.
        check = f'test "$(echo "$CODEBUILD_BUILD_ARN" | cut -d: -f5)" = {stack.account}'
        commands.insert(0, f"{check} || {{ echo 'The table is in another account: pass role_arn.'; false; }}")
    own = given.get("role_policy_statements") or ()
    return {**given, "commands": commands, "role_policy_statements": [*statements, *own]}


def _on_table(table: SingleTable | SingleTableV1, actions: Sequence[str]) -> list[iam.PolicyStatement]:
    """In every Region, for the replicas. A generated name starts with the stack's."""
    name = _given_name(table) or ("*" if _name_in_template(table) else f"{top_stack(table).stack_name}-*")
    arn = f"arn:{Aws.PARTITION}:dynamodb:*:{Aws.ACCOUNT_ID}:table/{name}"
    return [
        iam.PolicyStatement(actions=[f"dynamodb:{action}" for action in actions], resources=[arn]),
        decrypt_through_dynamodb(f"arn:{Aws.PARTITION}:kms:*:*:key/*"),
    ]


def _has_claims(table: SingleTable | SingleTableV1) -> bool:
    return any(entity.claims for layout in layouts_of(table.plan.lock) for entity in layout.entities.values())


def _given_name(table: SingleTable | SingleTableV1) -> str | None:
    name = _name_in_template(table)
    return name if isinstance(name, str) else None


def _name_in_template(table: SingleTable | SingleTableV1) -> object:
    return Stack.of(table).resolve(cast(CfnTable, table.node.default_child).table_name or "") or None
