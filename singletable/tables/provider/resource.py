"""`aws_dynamodb_table` and its separate GSIs, in Terraform's spelling or Pulumi's."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from singletable.findings import Location
from singletable.tables.observed import Observed, SeenIndex
from singletable.tables.reading.node import Node, Unresolvable, known
from singletable.tables.reading.survey import ROLES, KeyElements, Survey, mapped_tags

# Pulumi writes these in the plural, and everything in camelCase.
_LISTS = ("attribute", "global_secondary_index", "local_secondary_index", "key_schema", "replica")


class Resource(NamedTuple):
    """A table, or with `is_index` a GSI of its own. `uses` holds the ids of the tables that a GSI refers to.

    `kept` is whether the tool itself refuses to delete it, or None where the source does not say.
    """

    id: str
    type: str
    is_index: bool
    values: Node
    at: Location
    names: tuple[str, ...] = ()
    uses: tuple[str, ...] = ()
    kept: bool | None = None


def read_resources(resources: Sequence[Resource], removed: Sequence[Resource] = ()) -> list[Observed]:
    """`removed` are about to be deleted. Their table's state still lists such GSIs."""
    tables = [resource for resource in resources if not resource.is_index]
    indexes = [resource for resource in resources if resource.is_index]
    return [_table(table, indexes, [gone for gone in removed if gone.is_index]) for table in tables]


def with_before(after: Sequence[Resource], before: Sequence[Resource]) -> list[Observed]:
    """The tables as a plan would leave them, each with what is deployed now."""
    staying = {resource.id for resource in after}
    planned = read_resources(after, [resource for resource in before if resource.id not in staying])
    deployed = {table.label: table for table in read_resources(before)}
    return [replace(table, before=deployed.get(table.label)) for table in planned]


def field(values: Node, name: str) -> Node:
    plural = name + ("es" if name.endswith("x") else "s") if name in _LISTS else name
    in_pulumi = values[re.sub(r"_([a-z])", lambda found: found[1].upper(), plural)]
    return in_pulumi if values[name].surely_absent and not in_pulumi.surely_absent else values[name]


def _table(table: Resource, separate: Sequence[Resource], removed: Sequence[Resource]) -> Observed:
    values = table.values
    survey = Survey(lambda: [(one["name"], one["type"]) for one in field(values, "attribute").items()])
    key = survey.key(field(values, "hash_key"), lambda: _hash_and_range(values, values))
    own = [index for gsi in separate if (index := survey.attempt("GSIs", partial(_separate, survey, table, gsi)))]
    elsewhere = {index.name for index in own}
    elsewhere |= {
        name for gsi in removed if _may_belong(gsi, table) and (name := known(field(gsi.values, "index_name").text))
    }

    def inline(entry: Node, local: bool) -> SeenIndex | None:
        return None if entry["name"].text() in elsewhere else _inline(survey, values, entry, local)

    listed = survey.indexes(field(values, "global_secondary_index"), False, inline)
    listed += survey.indexes(field(values, "local_secondary_index"), True, inline)
    ttl = survey.attempt("TTL", lambda: _ttl(_block(values, "ttl")))
    return Observed(
        table.id,
        table.at,
        key,
        field(values, "hash_key").at,
        survey.by_name(own + listed),
        name=known(values["name"].text) or None,
        names=table.names,
        resource_type=table.type,
        ttl=ttl or None,
        shows_ttl=ttl is not None,
        ttl_at=values["ttl"].at,
        tags=survey.attempt("step", lambda: _tags(values)),
        recovery=survey.attempt("recovery", lambda: _recovers(values)),
        retained=table.kept or survey.attempt("retention", field(values, "deletion_protection_enabled").flag),
        unresolved=tuple(survey.unresolved),
    )


def _inline(survey: Survey, table: Node, entry: Node, local: bool) -> SeenIndex:
    name, schema, type = entry["name"].required(), field(entry, "key_schema"), field(entry, "projection_type")

    def elements() -> KeyElements:
        # The provider fills in whichever form was not written, and in a plan that one is unknown.
        listed, hashed = known(schema.items), known(field(entry, "hash_key").text)
        if local or (hashed and not listed):
            return _hash_and_range(table if local else entry, entry)
        return _elements(schema) or _hash_and_range(entry, entry)

    return SeenIndex(
        name,
        local,
        survey.key(entry, elements, name),
        survey.projection(name, type, field(entry, "non_key_attributes")),
        entry["name"].at,
        (schema if known(schema.items) else field(entry, "range_key" if local else "hash_key")).at,
        type.at,
    )


def _separate(of_table: Survey, table: Resource, gsi: Resource) -> SeenIndex | None:
    if not _belongs(gsi, table):
        return None
    named, schema = field(gsi.values, "index_name"), field(gsi.values, "key_schema")
    name, projection = named.required(), _block(gsi.values, "projection")
    # Such a GSI defines its own attributes.
    survey = Survey(lambda: [(field(one, "attribute_name"), field(one, "attribute_type")) for one in schema.items()])
    key = survey.key(schema, lambda: _elements(schema), name)
    projected = survey.projection(name, field(projection, "projection_type"), field(projection, "non_key_attributes"))
    of_table.unresolved += survey.unresolved
    return SeenIndex(name, False, key, projected, named.at, schema.at, gsi.values["projection"].at)


def _belongs(gsi: Resource, table: Resource) -> bool:
    wanted, name = field(gsi.values, "table_name"), table.values["name"]
    if not (known(wanted.text) and known(name.text)) and gsi.uses:
        return table.id in gsi.uses
    regions = {known(resource.values["region"].text) for resource in (gsi, table)} - {None, ""}
    return len(regions) < 2 and wanted.required().rpartition(":table/")[2] == name.text()


def _may_belong(gsi: Resource, table: Resource) -> bool:
    return known(partial(_belongs, gsi, table)) is not False


def _hash_and_range(hashed: Node, ranged: Node) -> KeyElements:
    partition, sort = field(hashed, "hash_key"), field(ranged, "range_key")
    if not partition.text() and not field(hashed, "restore_source_name").surely_absent:
        raise Unresolvable("the table is restored from another, and takes its keys", partition.at)
    return [(name, role) for name, role in zip((partition, sort), ROLES, strict=True) if name.text()]


def _elements(schema: Node) -> KeyElements:
    return [(field(one, "attribute_name"), field(one, "key_type").one_of(ROLES)) for one in schema.items()]


def _block(values: Node, name: str) -> Node:
    """Terraform writes a single block as a list of one."""
    block = field(values, name)
    if isinstance(block.branches[0].value, list):
        return next(iter(block.items()), block.scope.node(block.branches[0]._replace(value=None)))
    return block


def _ttl(block: Node) -> str:
    return field(block, "attribute_name").required() if block["enabled"].flag() else ""


def _recovers(values: Node) -> bool:
    """A replica does not take the table's setting."""
    return _block(values, "point_in_time_recovery")["enabled"].flag() and all(
        field(replica, "point_in_time_recovery").flag() for replica in field(values, "replica").items()
    )


def _tags(values: Node) -> Mapping[str, str]:
    """`tags_all` adds the provider's default tags."""
    return {**(known(lambda: mapped_tags(field(values, "tags_all"))) or {}), **mapped_tags(values["tags"])}
