"""One table resource of a template."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from singletable.model.revision import REVISION_TAG, STEP_TAG
from singletable.tables.cloudformation.intrinsics import TemplateEvaluator
from singletable.tables.defects import defects_of, omissions_of
from singletable.tables.description import builder_for, listed_tags, read_keys_and_indexes, specified_ttl
from singletable.tables.observed import CFN_GLOBAL_TABLE, CFN_TABLE, ObservedTable
from singletable.tables.reading.cursor import Cursor, Located, Unresolvable, known
from singletable.tables.reading.table_builder import TableBuilder, mapped_tags

SIMPLE_TABLE = "AWS::Serverless::SimpleTable"
TABLE_TYPES = (CFN_TABLE, CFN_GLOBAL_TABLE, SIMPLE_TABLE)

_SIMPLE_TYPES = {"String": "S", "Number": "N", "Binary": "B"}


def read_resource(logical_id: str, resource: Cursor, conditions: list[Cursor]) -> ObservedTable | None:
    """None where one of `conditions`, its own and its parent stacks', is false."""
    type, properties = resource["Type"].text(), resource["Properties"]
    described = _as_described(properties) if type == SIMPLE_TABLE else properties
    builder = builder_for(described)
    if any(builder.attempt("existence", partial(_holds, condition)) is False for condition in conditions):
        return None
    keyed = read_keys_and_indexes(builder, described, logical_id)
    if type == CFN_GLOBAL_TABLE and not properties["GlobalTableSourceArn"].surely_absent and keyed.key is None:
        reason = "the table takes its keys and indexes from GlobalTableSourceArn"
        builder.unresolved = [replace(one, reason=reason, malformed=False) for one in builder.unresolved]
    specification = properties["TimeToLiveSpecification"]
    ttl = builder.attempt("TTL", lambda: specified_ttl(specification))
    assumed = _assumed(*conditions, resource)
    # The defaults of a name or a capacity bear on the verdict only where they are refused.
    if defects := defects_of(builder, described, global_table=type == CFN_GLOBAL_TABLE):
        assumed = _assumed(*conditions, resource)
    return replace(
        keyed,
        at=resource.at,
        name=known(properties["TableName"].text) or None,
        names=tuple(filter(None, (logical_id, known(resource["Metadata"]["aws:cdk:path"].text)))),
        resource_type=CFN_TABLE if type == SIMPLE_TABLE else type,
        ttl=ttl or None,
        shows_ttl=ttl is not None,
        ttl_at=specification.at,
        ttl_disabled=known(specification["AttributeName"].text) if ttl == "" else None,
        defects=defects,
        omissions=() if type == SIMPLE_TABLE else omissions_of(properties, global_table=type == CFN_GLOBAL_TABLE),
        tags=builder.attempt("step", lambda: _tags(type, properties)),
        recovery=builder.attempt("recovery", lambda: all(map(_recovers, _regions(type, properties)))),
        retained=_retained(builder, type, resource),
        assumed=assumed,
        unresolved=tuple(builder.unresolved),
    )


def _assumed(*cursors: Cursor) -> dict[str, str]:
    """The parameters' defaults that their evaluators have taken so far."""
    return dict(sorted(pair for cursor in cursors for pair in _evaluator_of(cursor).assumed.items()))


def _holds(condition: Cursor) -> bool:
    return condition.absent or _evaluator_of(condition).holds(condition)


def _evaluator_of(cursor: Cursor) -> TemplateEvaluator:
    assert isinstance(cursor.evaluator, TemplateEvaluator)
    return cursor.evaluator


def _as_described(properties: Cursor) -> Cursor:
    """A SimpleTable's key, in the properties of the table that SAM makes of it."""

    def written() -> list[Located]:
        primary = properties["PrimaryKey"]
        name = "id" if primary.absent else primary["Name"].required()
        type = "String" if primary.absent else primary["Type"].one_of(tuple(_SIMPLE_TYPES))
        described = {
            "KeySchema": [{"AttributeName": name, "KeyType": "HASH"}],
            "AttributeDefinitions": [{"AttributeName": name, "AttributeType": _SIMPLE_TYPES[type]}],
        }
        return [primary.branches[0]._replace(value=described)]

    return Cursor(properties.evaluator, written)


def _regions(type: str, properties: Cursor) -> list[Cursor]:
    """Where the settings stand that each replica of a GlobalTable has for itself."""
    return (properties["Replicas"].items() or [properties]) if type == CFN_GLOBAL_TABLE else [properties]


def _tags(type: str, properties: Cursor) -> Mapping[str, str]:
    if type == SIMPLE_TABLE:
        return mapped_tags(properties["Tags"])
    regions = [listed_tags(region["Tags"]) for region in _regions(type, properties)]
    # A replica without the step tag says nothing against one with it: a construct may tag only its own Region.
    for tag in (STEP_TAG, REVISION_TAG):
        if len({tags[tag] for tags in regions if tag in tags}) > 1:
            raise Unresolvable(f"the replicas differ in the tag {tag}", properties["Replicas"].at)
    return {key: value for tags in regions for key, value in tags.items()}


def _recovers(region: Cursor) -> bool:
    return region["PointInTimeRecoverySpecification"]["PointInTimeRecoveryEnabled"].flag()


def _retained(builder: TableBuilder, type: str, resource: Cursor) -> bool | None:
    def by_policy() -> bool:
        return all(resource[policy].text().startswith("Retain") for policy in ("DeletionPolicy", "UpdateReplacePolicy"))

    def by_protection() -> bool:
        return all(region["DeletionProtectionEnabled"].flag() for region in _regions(type, resource["Properties"]))

    return known(by_protection) or builder.attempt("retention", lambda: by_policy() or by_protection())
