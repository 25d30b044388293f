"""Calls the core's guard from hooks, which the engine runs just before it updates a resource.

Only a hook is told the name of a deployed table that Pulumi named. None runs in a preview or under mocks.
"""

import asyncio
import itertools
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import pulumi

from singletable.compiler import Plan
from singletable.guard.check import check, withdraw
from singletable.guard.record import RecordError
from singletable.guard.verdict import Refusal, Verdict
from singletable.model.lock_summary import summarize

if TYPE_CHECKING:
    from boto3 import Session

_SERIAL = itertools.count()  # A hook's name must be unique in a program, and a resource's need not be.
_CREDENTIALS = {
    "profile": "profile_name",
    "accessKey": "aws_access_key_id",
    "secretKey": "aws_secret_access_key",
    "token": "aws_session_token",
}


class Guard:
    """The guard of one table.

    A table that is replaced is not updated, so the hook is on the component too, whose inputs change with the table's.
    """

    def __init__(self, plan: Plan, force_revision: str | None, session: "Session | None") -> None:
        self._lock = summarize(plan.lock)
        self._force_revision = force_revision if force_revision == self._lock.revision.id else None
        self._session = session
        config = pulumi.Config("aws")
        self._credentials: dict[str, Any] = {argument: config.get(name) for name, argument in _CREDENTIALS.items()}
        self._roles = config.get_object("assumeRoles") or []
        hook = pulumi.ResourceHook(f"singletable-guard-{next(_SERIAL)}", self._before_update)
        self.options = pulumi.ResourceOptions(hooks=pulumi.ResourceHookBinding(before_update=[hook]))

    def component_inputs(self, table_args: Mapping[str, Any]) -> dict[str, Any]:
        inputs = {"name": table_args.get("name"), "region": table_args.get("region"), "force": self._force_revision}
        return {"guarded": {"revision": self._lock.revision.id, "table": dict(self._lock.table), **inputs}}

    async def _before_update(self, args: pulumi.ResourceHookArgs) -> None:
        arn = await _revealed(args.old_outputs, "arn")
        if not arn:
            return  # The table's creation failed, so there is none to guard.
        new, old = [await _revealed(inputs, "guarded") or {} for inputs in (args.new_inputs, args.old_inputs)]
        # Left in the code, it would also let the table be replaced on some later day.
        force = None if old.get("force") == self._force_revision else self._force_revision
        verdict = _refused_replacement(arn, new, old) or await asyncio.to_thread(self._verdict, arn, force)
        for warning in (*verdict.warnings, *(verdict.refusals if force else ())):
            pulumi.log.warn(f"{args.name}: {warning}")
        if verdict.refusals and not force:
            reasons = "\n".join(map(str, verdict.refusals))
            raise pulumi.RunError(f"singletable refused revision {self._lock.revision.id} of {args.name}:\n{reasons}")

    def _verdict(self, arn: str, force: str | None) -> Verdict:
        from botocore.exceptions import BotoCoreError, ClientError

        try:
            # By its ARN, so that another account's credentials are denied and do not find a table of that name.
            client = self._client(arn.split(":")[3])
            verdict = check(client, arn, self._lock, force_revision=force)
            # The provider takes over a GSI that an update left behind, where CloudFormation fails on it.
            if refusals := tuple(one for one in verdict.refusals if one.rule != "leftover-index"):
                return verdict._replace(refusals=refusals)
            withdraw(client, arn, self._lock, verdict.deployed)
        except (BotoCoreError, ClientError, RecordError) as error:
            help = "pass `guard_session`, a boto3 session that may read and write the table's record"
            return Verdict((Refusal("unproven", f"the table could not be checked ({error})", help),))
        return verdict._replace(refusals=())

    def _client(self, region: str) -> Any:
        from boto3 import Session

        session = self._session or Session(**self._credentials)
        for role in () if self._session else self._roles:
            request = {"RoleArn": role["roleArn"], "RoleSessionName": role.get("sessionName", "singletable")}
            request |= {"ExternalId": role["externalId"]} if role.get("externalId") else {}
            keys = session.client("sts", region_name=region).assume_role(**request)["Credentials"]
            session = Session(keys["AccessKeyId"], keys["SecretAccessKey"], keys["SessionToken"])
        return session.client("dynamodb", region_name=region)


def _refused_replacement(arn: str, new: Mapping[str, Any], old: Mapping[str, Any]) -> Verdict | None:
    name, region = arn.partition("/")[2], arn.split(":")[3]
    if new.get("name") != name and (new.get("name") or old.get("name")):
        cause, help = f"its name changes to {new.get('name') or 'a generated one'}", "keep its `name`"
    elif new.get("region") not in (None, region):
        cause, help = f"its Region changes to {new['region']}", "add a replica there instead"
    else:
        return None
    return Verdict((Refusal("table-replaced", f"deploying would replace the table {name}, as {cause}", help),))


async def _revealed(properties: Mapping[str, Any] | None, name: str) -> Any:
    """A hook is given secrets as Outputs."""
    return await pulumi.Output.from_input((properties or {}).get(name)).future()
