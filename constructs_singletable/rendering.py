"""Reads a table as it will stand in its stack's template, before that template is written.

A node validation is the one check that stops `app.synth()`, `Template.from_stack` and `cdk synth` alike, in every kind
of stack. It runs after the Aspects, but an L1's properties do not show its overrides. So the stack is rendered once
more, into a scratch folder, by the one public synthesizer that writes a template and does nothing else.
"""

import json
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import jsii
from aws_cdk import CfnResource, ISynthesisSession, NestedStackSynthesizer, Stack, cx_api
from constructs import IConstruct

from singletable.tables.cloudformation.template import from_cloudformation
from singletable.tables.observed import CFN_GLOBAL_TABLE, CFN_TABLE, ObservedTable


@jsii.implements(ISynthesisSession)
class _ScratchSession:
    # jsii shows JavaScript only the members that the class declares, and keeps its own in __dict__.
    __slots__ = ("__dict__", "assembly", "outdir", "validate_on_synth")

    def __init__(self, folder: str) -> None:
        self.assembly = cx_api.CloudAssemblyBuilder(folder)
        self.outdir = folder
        self.validate_on_synth: bool | None = False


def is_table(resource: CfnResource) -> bool:
    return resource.cfn_resource_type in (CFN_TABLE, CFN_GLOBAL_TABLE)


def top_stack(construct: IConstruct) -> Stack:
    stack = Stack.of(construct)
    while stack.nested_stack_parent:
        stack = stack.nested_stack_parent
    return stack


def tables_of(stack: Stack) -> dict[str, ObservedTable]:
    return {table.label: table for table in from_cloudformation(final_template(stack), every_table=True)}


def observe(resource: CfnResource, tables: Mapping[str, ObservedTable]) -> ObservedTable | None:
    """Its entry among its stack's tables, or None if an override has made it something else."""
    return tables.get(resource.stack.resolve(resource.logical_id))


def final_template(stack: Stack) -> dict[str, Any]:
    writer = NestedStackSynthesizer(stack.synthesizer)
    writer.bind(stack)
    with tempfile.TemporaryDirectory() as folder:
        writer.synthesize(_ScratchSession(folder))
        template: dict[str, Any] = json.loads(Path(folder, stack.template_file).read_text(encoding="utf-8"))
    return template
