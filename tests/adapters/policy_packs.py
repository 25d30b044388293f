"""Starts a policy pack, and talks to its gRPC analyzer as Pulumi's engine does."""

import contextlib
import os
import re
import subprocess
import sys

import grpc
from pulumi.runtime.proto import analyzer_pb2 as messages
from pulumi.runtime.proto.analyzer_pb2_grpc import AnalyzerStub

from singletable.tables.provider.pulumi import TABLE
from tests.adapters import schemas


@contextlib.contextmanager
def analyzer_in(folder):
    environment = os.environ | {"PYTHONPATH": str(schemas.ROOT), "PYTHONUNBUFFERED": "1"}
    with subprocess.Popen([sys.executable, "."], cwd=folder, env=environment, stdout=subprocess.PIPE) as process:
        try:
            address = f"127.0.0.1:{int(process.stdout.readline())}"
            with grpc.insecure_channel(address, options=[("grpc.enable_http_proxy", 0)]) as channel:
                yield AnalyzerStub(channel)
        finally:
            process.kill()


def resource(name, properties, type=TABLE, parent="", **others):
    urn = f"urn:pulumi:test::project::{parent}{type}::{name}"
    return {"type": type, "name": name, "urn": urn, "properties": properties, **others}


def verdicts(response):
    """Each diagnostic's level, with its finding's rule or else its policy."""
    found = set()
    for diagnostic in response.diagnostics:
        rule = re.search(r"(?:error|warning)\[([a-z-]+)\]", diagnostic.message)
        level = messages.EnforcementLevel.Name(diagnostic.enforcementLevel)
        found.add((level, rule[1] if rule else diagnostic.policyName))
    return found


def analyze(pack, *arguments, **others):
    return verdicts(pack.Analyze(messages.AnalyzeRequest(**resource(*arguments, **others)), timeout=60))
