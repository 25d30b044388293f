"""One table resource of a template."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from singletable.model.lock import STEP_TAG
from singletable.tables.cloudformation.intrinsics import TemplateScope
from singletable.tables.description import defects_of, listed_tags, read_shape, specified_ttl, survey_of
from singletable.tables.observed import CFN_GLOBAL_TABLE, CFN_TABLE, ObservedTable
from singletable.tables.reading.node import Branch, Node, Unresolvable, known
from singletable.tables.reading.table_builder import TableBuilder, mapped_tags

SIMPLE_TABLE = "AWS::Serverless::SimpleTable"
TABLE_TYPES = (CFN_TABLE, CFN_GLOBAL_TABLE, SIMPLE_TABLE)

_SIMPLE_TYPES = {"String": "S", "Number": "N", "Binary": "B"}


def read_resource(
    scope: TemplateScope, logical_id: str, resource: Node, conditions: list[Node]
) -> ObservedTable | None:
    """None where one of `conditions`, its own and its parent stacks', is false."""
    type, properties = resource["Type"].text(), resource["Properties"]
    described = _as_described(scope, properties) if type == SIMPLE_TABLE else properties
    builder = survey_of(described)
    if any(builder.attempt("existence", partial(_holds, condition)) is False for condition in conditions):
        return None
    shape = read_shape(builder, described, logical_id)
    if type == CFN_GLOBAL_TABLE and not properties["GlobalTableSourceArn"].surely_absent and shape.key is None:
        reason = "the table takes its keys and indexes from GlobalTableSourceArn"
        builder.unresolved = [replace(doubt, reason=reason, malformed=False) for doubt in builder.unresolved]
    specification = properties["TimeToLiveSpecification"]
    ttl = builder.attempt("TTL", lambda: specified_ttl(specification))
    scopes = [*(_scope_of(condition) for condition in conditions), scope]
    assumed = _assumed(scopes)
    # The defaults of a name or a capacity bear on the verdict only where they are refused.
    if defects := defects_of(builder, described, global_table=type == CFN_GLOBAL_TABLE):
        assumed = _assumed(scopes)
    return replace(
        shape,
        at=resource.at,
        name=known(properties["TableName"].text) or None,
        names=tuple(filter(None, (logical_id, known(resource["Metadata"]["aws:cdk:path"].text)))),
        resource_type=CFN_TABLE if type == SIMPLE_TABLE else type,
        ttl=ttl or None,
        shows_ttl=ttl is not None,
        ttl_at=specification.at,
        ttl_disabled=known(specification["AttributeName"].text) if ttl == "" else None,
        defects=defects,
        tags=builder.attempt("step", lambda: _tags(type, properties)),
        recovery=builder.attempt("recovery", lambda: all(map(_recovers, _regions(type, properties)))),
        retained=_retained(builder, type, resource),
        assumed=assumed,
        unresolved=tuple(builder.unresolved),
    )


def _assumed(scopes: list[TemplateScope]) -> dict[str, str]:
    return dict(sorted(pair for one in scopes for pair in one.assumed.items()))


def _holds(condition: Node) -> bool:
    return condition.absent or _scope_of(condition).holds(condition)


def _scope_of(node: Node) -> TemplateScope:
    assert isinstance(node.scope, TemplateScope)
    return node.scope


def _as_described(scope: TemplateScope, properties: Node) -> Node:
    """A SimpleTable's key, in the properties of the table that SAM makes of it."""

    def written() -> list[Branch]:
        primary = properties["PrimaryKey"]
        name = "id" if primary.absent else primary["Name"].required()
        type = "String" if primary.absent else primary["Type"].one_of(tuple(_SIMPLE_TYPES))
        described = {
            "KeySchema": [{"AttributeName": name, "KeyType": "HASH"}],
            "AttributeDefinitions": [{"AttributeName": name, "AttributeType": _SIMPLE_TYPES[type]}],
        }
        return [primary.branches[0]._replace(value=described)]

    return Node(scope, written)


def _regions(type: str, properties: Node) -> list[Node]:
    """Where the settings stand that each replica of a GlobalTable has for itself."""
    return (properties["Replicas"].items() or [properties]) if type == CFN_GLOBAL_TABLE else [properties]


def _tags(type: str, properties: Node) -> Mapping[str, str]:
    if type == SIMPLE_TABLE:
        return mapped_tags(properties["Tags"])
    regions = [listed_tags(region["Tags"]) for region in _regions(type, properties)]
    # A replica without the step tag says nothing against one with it: a construct may tag only its own Region.
    if len({tags[STEP_TAG] for tags in regions if STEP_TAG in tags}) > 1:
        raise Unresolvable(f"the replicas differ in the tag {STEP_TAG}", properties["Replicas"].at)
    return {key: value for tags in regions for key, value in tags.items()}


def _recovers(region: Node) -> bool:
    return region["PointInTimeRecoverySpecification"]["PointInTimeRecoveryEnabled"].flag()


def _retained(builder: TableBuilder, type: str, resource: Node) -> bool | None:
    def by_policy() -> bool:
        return all(resource[policy].text().startswith("Retain") for policy in ("DeletionPolicy", "UpdateReplacePolicy"))

    def by_protection() -> bool:
        return all(region["DeletionProtectionEnabled"].flag() for region in _regions(type, resource["Properties"]))

    return known(by_protection) or builder.attempt("retention", lambda: by_policy() or by_protection())
