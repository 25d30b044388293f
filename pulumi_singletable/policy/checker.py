"""Which schema governs which table, and what that table is then found to lack."""

from collections.abc import Collection, Iterator, Mapping, Sequence

from pulumi_policy import PolicyResource

from pulumi_singletable import COMPONENT
from pulumi_singletable.policy.reading import Resource, table_of, table_with_its_indexes
from singletable.base.findings import Finding, SchemaError, errors_in
from singletable.compiler import Plan
from singletable.project import Project, SchemaSource
from singletable.rules.table import limit_exceeded, ungoverned_table
from singletable.rules.table_checks import drift
from singletable.tables.provider.pulumi import TABLE


class SchemaChecker:
    """The checks of a stack's tables against their schemas."""

    def __init__(self, schemas: Mapping[str, SchemaSource | Plan], separate_indexes: Collection[str]) -> None:
        self._plans = {name: _planned(schema) for name, schema in schemas.items()}
        self._separate = set(separate_indexes)

    def governs(self, table: Resource) -> bool:
        """The component checks its own table."""
        return table.name in self._plans or f"{COMPONENT}${TABLE}::" in table.urn

    def on_inputs(self, table: Resource) -> Iterator[Finding]:
        plan = self._plans.get(table.name)
        if plan:
            yield from plan.findings
        if isinstance(plan, Plan) and not plan.errors:
            for finding in drift(plan, table_of(table)):
                if finding.rule != "missing-index" or table.name not in self._separate:
                    yield finding

    def in_stack(self, table: PolicyResource, stack: Sequence[PolicyResource]) -> Iterator[Finding]:
        """What the table's inputs do not show: GSIs that are resources of their own, or that the provider kept."""
        whole = table_with_its_indexes(table, stack)
        joined = whole != table_with_its_indexes(table, ()) or table.name in self._separate
        if joined:
            for rule in (ungoverned_table, limit_exceeded):
                yield from rule.check(whole, self.governs(table))
        plan = self._plans.get(table.name)
        if isinstance(plan, Plan) and not plan.errors:
            yield from (found for found in errors_in(drift(plan, whole)) if joined or found.rule == "unused-index")

    def unmatched(self, tables: Sequence[PolicyResource]) -> list[str]:
        """One pack serves many stacks, so a name counts only beside a table that it may have been meant for."""
        names = {table.name for table in tables}
        return sorted(self._plans.keys() - names) if names - self._plans.keys() else []


def _planned(schema: SchemaSource | Plan) -> Plan | SchemaError:
    """A broken schema is a violation like any other, and no reason for the whole pack not to start."""
    try:
        return schema if isinstance(schema, Plan) else Project.open(schema).check()
    except SchemaError as error:
        return error
