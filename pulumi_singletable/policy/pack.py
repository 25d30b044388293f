"""The policies. Each has a name of its own, so that a pack's configuration can set its level."""

from collections.abc import Callable, Collection, Iterable, Mapping

from pulumi_policy import (
    EnforcementLevel,
    Policy,
    PolicyResource,
    ReportViolation,
    ResourceValidationArgs,
    ResourceValidationPolicy,
    StackValidationArgs,
    StackValidationPolicy,
)

from pulumi_singletable.policy.checker import SchemaChecker
from pulumi_singletable.policy.reading import table_of
from singletable.base.errors import InputError
from singletable.base.findings import Finding, errors_in, in_order
from singletable.base.wording import listed
from singletable.compiler import Plan
from singletable.project import SchemaSource
from singletable.rules.catalogue import Check
from singletable.rules.table_context import POLICY
from singletable.tables.observed import ObservedTable
from singletable.tables.provider.pulumi import TABLE


def policies(
    schemas: Mapping[str, SchemaSource | Plan] | None = None, *, separate_indexes: Collection[str] = ()
) -> list[Policy]:
    """The policies for `PolicyPack(policies=...)`. They read each schema's lock, and never write one.

    :param schemas: a table's Pulumi resource name, and its schema. For a lock that is elsewhere, give
        `singletable.plan(schema, lock=...)` instead.
    :param separate_indexes: those of the names whose GSIs are resources of their own. A missing GSI is then looked
        for in the whole stack, after its resources are registered.
    """
    if unknown := sorted(set(separate_indexes).difference(schemas or ())):
        raise InputError(f"separate_indexes names {listed(unknown)}, for which no schema is given")
    checker = SchemaChecker(schemas or {}, separate_indexes)
    return [
        _on_tables(
            "schema",
            "A table's schema has no errors, and the table is what its entities need.",
            lambda table: errors_in(checker.on_inputs(table)),
        ),
        _on_tables(
            "schema-warnings",
            "A table and its schema have no warnings.",
            lambda table: (finding for finding in checker.on_inputs(table) if finding.severity == "warning"),
            EnforcementLevel.ADVISORY,
        ),
        *(_table_rule(check, checker) for check in POLICY.checks()),
        _whole_table(checker),
        _unmatched_name(checker),
    ]


def _on_tables(
    name: str,
    description: str,
    check: Callable[[ResourceValidationArgs], Iterable[Finding]],
    level: EnforcementLevel = EnforcementLevel.MANDATORY,
) -> Policy:
    def validate(args: ResourceValidationArgs, report: ReportViolation) -> None:
        if args.resource_type == TABLE:
            for finding in in_order(check(args)):
                report(str(finding), None)

    return ResourceValidationPolicy(name, description, validate, level)


def _table_rule(check: Check[[ObservedTable, bool]], checker: SchemaChecker) -> Policy:
    return _on_tables(
        check.rule.id,
        f"Fails when {check.rule.when}.",
        lambda table: check.run(table_of(table), checker.governs(table)),
    )


def _whole_table(checker: SchemaChecker) -> Policy:
    def validate(args: StackValidationArgs, report: ReportViolation) -> None:
        for table in _tables(args):
            for finding in in_order(checker.in_stack(table, args.resources)):
                report(str(finding), table.urn)

    description = "GSIs that are resources of their own, or that the provider left behind, pass the same checks."
    return StackValidationPolicy("whole-table", description, validate, EnforcementLevel.MANDATORY)


def _unmatched_name(checker: SchemaChecker) -> Policy:
    def validate(args: StackValidationArgs, report: ReportViolation) -> None:
        tables = _tables(args)
        names = listed(sorted(table.name for table in tables))
        for name in checker.unmatched(tables):
            report(f"no table is named {name!r}, so its schema was not checked; the stack's tables: {names}", None)

    description = "Every name that is given a schema is a table of the stack."
    return StackValidationPolicy("unmatched-name", description, validate, EnforcementLevel.ADVISORY)


def _tables(args: StackValidationArgs) -> list[PolicyResource]:
    return [resource for resource in args.resources if resource.resource_type == TABLE]
