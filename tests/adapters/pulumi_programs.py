"""Runs a Pulumi program under the SDK's mocks, which stand in for the engine and the provider."""

import asyncio
import contextvars
import logging
from typing import NamedTuple

import grpc
import pulumi
from pulumi.runtime import rpc
from pulumi.runtime.mocks import MockMonitor
from pulumi.runtime.proto import callback_pb2, callback_pb2_grpc, resource_pb2
from pulumi.runtime.stack import run_pulumi_func
from pulumi_aws import dynamodb

from singletable.tables.provider.pulumi import TABLE
from tests.adapters.schemas import FITTING

UNKNOWN = rpc.UNKNOWN


class Run(NamedTuple):
    """`requests` are the engine's RegisterResource requests, by URN. `refused` has hooks' errors, by type."""

    result: object
    requests: dict
    inputs: list
    warnings: list
    refused: dict

    @property
    def table(self):
        [inputs] = self.inputs
        return inputs

    @property
    def request(self):
        [request] = [request for request in self.requests.values() if request.type == TABLE]
        return request


class _Provider(pulumi.runtime.Mocks):
    def __init__(self, outputs):
        self.outputs, self.inputs = outputs, []

    def new_resource(self, args):
        if args.typ != TABLE:
            return args.name, args.inputs
        self.inputs.append(args.inputs)
        return args.name, {"name": f"{args.name}-1a2b", "arn": f"arn:{args.name}", **args.inputs, **self.outputs}

    def call(self, args):
        return {}, None


class _Monitor(MockMonitor):
    def __init__(self, mocks):
        super().__init__(mocks)
        self.requests, self.hooks = {}, {}

    def RegisterResourceHook(self, request):
        self.hooks[request.name] = request.callback

    def RegisterResource(self, request):
        response = super().RegisterResource(request)
        self.requests[response.urn] = request
        return response


class _Log(logging.Logger):
    def __init__(self):
        super().__init__("pulumi")
        self.warnings = []

    def handle(self, record):
        if record.levelno == logging.WARNING:
            self.warnings.append(record.getMessage())


def run(program, *, preview=False, outputs=None, updating=None):
    """`outputs` are what the provider reports of a table, over its inputs.

    `updating` is the Run that is deployed, if any, and its outputs. With it, the `before_update` hooks are called.
    """
    provider, log, results = _Provider(outputs or {}), _Log(), []
    monitor, refused = _Monitor(provider), {}

    async def update(deployed, old_outputs):
        await results[0].table.urn.future()
        for urn, resource in monitor.requests.items():
            request = resource_pb2.ResourceHookRequest(urn=urn, name=resource.name, new_inputs=resource.object)
            request.old_outputs.update(old_outputs)
            if deployed and urn in deployed.requests:
                request.old_inputs.CopyFrom(deployed.requests[urn].object)
            for name in resource.hooks.before_update:
                if error := await _call_hook(monitor.hooks[name], request):
                    refused[resource.type] = error

    def start():
        results.append(program())
        if updating:
            pulumi.Output.all(update(*updating))

    async def main():
        pulumi.runtime.set_mocks(provider, "project", "test", preview, log, monitor)
        await run_pulumi_func(start)

    # The SDK keeps its settings and its root resource in context variables.
    contextvars.Context().run(asyncio.run, main())
    return Run(results[0], monitor.requests, provider.inputs, log.warnings, refused)


async def _call_hook(callback, request):
    async with grpc.aio.insecure_channel(callback.target, [("grpc.enable_http_proxy", 0)]) as channel:
        invocation = callback_pb2.CallbackInvokeRequest(token=callback.token, request=request.SerializeToString())
        answer = await callback_pb2_grpc.CallbacksStub(channel).Invoke(invocation)
    return resource_pb2.ResourceHookResponse.FromString(answer.response).error


def inputs_of(shape=FITTING, **others):
    """A table written by hand, as the engine has it."""
    indexes = [
        {
            "name": index.name,
            "hashKey": index.partition,
            "rangeKey": index.sort,
            "projectionType": index.projection,
            "nonKeyAttributes": list(index.included),
        }
        for index in shape.indexes
    ]
    return {
        "hashKey": "pk",
        "rangeKey": shape.sort,
        "attributes": [{"name": name, "type": type} for name, type in shape.attributes.items()],
        **({"globalSecondaryIndexes": indexes} if indexes else {}),
        **({"ttl": {"attributeName": shape.ttl, "enabled": True}} if shape.ttl else {}),
        **others,
    }


def own_table(shape=FITTING):
    inputs = inputs_of(shape)
    return dynamodb.Table(
        "own",
        hash_key=inputs["hashKey"],
        range_key=inputs["rangeKey"],
        attributes=inputs["attributes"],
        global_secondary_indexes=inputs.get("globalSecondaryIndexes"),
        ttl=inputs.get("ttl"),
    )


def separate_index(table_name, included="total"):
    """SHOP's GSI, as a resource of its own."""
    keys = [("gsi1pk", "HASH"), ("gsi1sk", "RANGE")]
    return {
        "tableName": table_name,
        "indexName": "gsi1",
        "keySchemas": [{"attributeName": name, "attributeType": "S", "keyType": role} for name, role in keys],
        "projection": {"projectionType": "INCLUDE", "nonKeyAttributes": [included]},
    }
