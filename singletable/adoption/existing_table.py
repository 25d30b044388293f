"""Takes over a table that exists: describes it in the schema as it is, and says where the entities disagree with it."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from singletable.base.findings import Finding
from singletable.base.wording import listed
from singletable.compiler import Plan
from singletable.documents.editing import SchemaText
from singletable.importers.source import read_source
from singletable.loader import declare, read
from singletable.model.table import Index, KeyField, Table
from singletable.rules.drift import unused_index
from singletable.rules.table_checks import drift
from singletable.tables.observed import CFN_GLOBAL_TABLE, CFN_TABLE, ObservedTable

_DISAGREEMENTS = ("index-conflict", "table-key-mismatch")


def table_options(table: Table) -> dict[str, Any]:
    """The table as a schema's `table:` spells it."""
    options: dict[str, Any] = {"partition_key": _field(table.partition), "sort_key": table.sort and _field(table.sort)}
    if table.ttl:
        options["ttl"] = table.ttl
    if table.indexes:
        options["indexes"] = {index.name: _index(index) for index in table.indexes}
    return options


def adopt_table(path: Path, table: Table) -> bool:
    """Whether the file changed. Another table key than the entities' is left for drift to report."""
    text, schema, options = SchemaText(path), read(path), table_options(table)
    stated, sort_name = declare(schema).settings, table.sort.name if table.sort else None
    for role, real, own in (
        ("partition_key", table.partition, stated.partition_key),
        ("sort_key", table.sort, stated.sort_key),
    ):
        if real and own and real.name == own.name and own.type != real.type:
            text.set(("table", role), options[role])
    if stated.sort_key and stated.library and sort_name != stated.sort_key.name:
        # Where the entities differ among themselves, the table says which of them are right.
        models = read_source(schema)[0].entities.values()
        if any(model.sort_field == sort_name for model in models):
            text.set(("table", "sort_key"), options["sort_key"])
    if table.ttl and table.ttl != stated.ttl:
        text.set(("table", "ttl"), table.ttl)
    known = {index.name: tuple(index) for index in stated.indexes}
    for index in table.indexes:
        if known.get(index.name) != tuple(index):
            text.set(("table", "indexes", index.name), options["indexes"][index.name])
    return text.save()


def disagreements(plan: Plan, observed: ObservedTable) -> list[Finding]:
    """Errors are what must be mended before a synthesis would leave the table as it is."""
    found = [*drift(plan, observed), *(finding for finding in plan.findings if finding.rule in _DISAGREEMENTS)]
    # A narrow projection changes nothing in the table, and the application may well fetch the rest.
    found += [replace(finding, severity="warning") for finding in plan.findings if finding.rule == "projection-gap"]
    asked = {each.index for each in plan.layout.access_paths.values()}
    for index in observed.indexes:
        if index.name not in asked:
            help = "an LSI cannot be removed" if index.local else "remove it from the schema later if nothing reads it"
            message = f"no entity uses the {index.kind} {index.name}; it is adopted, so that the table stays as it is"
            found.append(unused_index.RULE.finding(message, at=[index.at], help=help, severity="warning"))
    return found


def unread_memberships(plan: Plan) -> list[str]:
    """A sentence for each index that holds entities which never query it."""
    readers = {(each.index, each.pattern.entity) for each in plan.layout.access_paths.values()}
    lines = []
    for index in plan.table.indexes:
        if others := sorted({name for name, _ in plan.members[index.name] if (index.name, name) not in readers}):
            fields = listed(index.field_names)
            lines.append(f"Any item with {fields} is written to {index.name}, so it also holds {listed(others)}.")
    return lines


def construct_for(observed: ObservedTable) -> str:
    swap = "a change of resource type can delete a table"
    if observed.resource_type == CFN_TABLE:
        return f"It is an {CFN_TABLE}. In CDK use SingleTableV1 or enforce_schema, and not SingleTable: {swap}."
    if observed.resource_type == CFN_GLOBAL_TABLE:
        return f"It is an {CFN_GLOBAL_TABLE}. In CDK use SingleTable or enforce_schema, and not SingleTableV1: {swap}."
    if observed.resource_type is None:
        return (
            f"The source does not say what deploys it. In CDK use SingleTableV1 for a dynamodb.Table ({CFN_TABLE}),"
            f" SingleTable for a TableV2 ({CFN_GLOBAL_TABLE}), or enforce_schema for either: {swap}."
        )
    if observed.resource_type.startswith("aws:"):
        return "It is a Pulumi resource. Use enforce_schema, or SingleTable with an alias for its table."
    return "It is a Terraform resource. Keep it there, and run `singletable drift` on each plan."


def _field(field: KeyField) -> dict[str, str]:
    return {"field": field.name, "type": field.type}


def _fields(fields: tuple[KeyField, ...]) -> object:
    return _field(fields[0]) if len(fields) == 1 else [_field(field) for field in fields]


def _index(index: Index) -> dict[str, Any]:
    entry: dict[str, Any] = {"partition_key": _fields(index.partition)}
    if index.sort:
        entry["sort_key"] = _fields(index.sort)
    entry["projection"] = "all" if index.projection.type == "ALL" else list(index.projection.fields) or "keys"
    return entry | {"local": True} if index.local else entry
