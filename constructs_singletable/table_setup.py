"""What `SingleTable` and `SingleTableV1` both do before CDK's constructor, and after it."""

from collections.abc import Mapping
from typing import Any, NamedTuple, cast

from constructs import Construct

from constructs_singletable.guard.construct import CfnTable, add_guard
from constructs_singletable.translate import PLANNED_PROPS, given, table_props
from constructs_singletable.validation import SchemaValidation, annotate
from constructs_singletable.versions import require_props
from singletable.project import LockChoice, SchemaSource
from singletable.synthesis import check_index_options, differences, plan_for_synthesis, refuse_planned


class TableKind(NamedTuple):
    """One of CDK's two tables: its class and that of a GSI's props, each with the TypedDict of what it is passed."""

    table: type[Any]
    props: type[Any]
    index: type[Any]
    index_options: type[Any]


class TableSetup:
    """A construct's checked arguments: `plan` is the schema's, and `props` are those for CDK's constructor."""

    def __init__(
        self,
        kind: TableKind,
        schema: SchemaSource,
        lock: LockChoice,
        index_options: Mapping[str, Mapping[str, Any]],
        props: Mapping[str, Any],
    ) -> None:
        refuse_planned(props, PLANNED_PROPS)
        require_props(kind.table, given(props).keys() & kind.props.__optional_keys__)
        self.plan, self._notice = plan_for_synthesis(schema, lock)
        check_index_options(self.plan, index_options, kind.index_options.__optional_keys__)
        require_props(kind.index, {name for options in index_options.values() for name in options})
        self.props = table_props(self.plan.table, props)
        self._locked = lock is not False
        self._own_ttl = props.get("time_to_live_attribute") is not None

    def finish(self, table: Construct, guard: bool, force_revision: str | None) -> None:
        """Turns off a former TTL, adds the guard, and has synthesis hold the table to its plan."""
        plan, resource = self.plan, cast(CfnTable, table.node.default_child)
        if ttl := plan.table.former_ttl:
            # CDK's tables have no prop for this.
            resource.add_property_override("TimeToLiveSpecification", {"AttributeName": ttl, "Enabled": False})
        if guard:
            add_guard(resource, plan, locked=self._locked, force_revision=force_revision)
        annotate(table, plan.findings, self._notice)
        SchemaValidation(resource, plan, lambda observed: differences(plan, observed, own_ttl=self._own_ttl))
