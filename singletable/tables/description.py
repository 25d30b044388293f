"""A table in the words of DynamoDB's API: DescribeTable's answer, CreateTable's request, a template's properties."""

from collections.abc import Mapping
from dataclasses import replace

from singletable.tables.observed import Observed, SeenIndex
from singletable.tables.reading.node import Node, known
from singletable.tables.reading.survey import ROLES, KeyElements, Survey, known_tags


def survey_of(table: Node) -> Survey:
    return Survey(
        lambda: [(one["AttributeName"], one["AttributeType"]) for one in table["AttributeDefinitions"].items()]
    )


def read_shape(survey: Survey, table: Node, label: str) -> Observed:
    """The key and the indexes. What is unresolved stays in the survey."""

    def index(entry: Node, local: bool) -> SeenIndex:
        name, schema, projection = entry["IndexName"].required(), entry["KeySchema"], entry["Projection"]
        return SeenIndex(
            name,
            local,
            survey.key(schema, lambda: _elements(schema), name),
            survey.projection(name, projection["ProjectionType"], projection["NonKeyAttributes"]),
            entry["IndexName"].at,
            schema.at,
            projection.at,
            _state(entry),
        )

    key = survey.key(table["KeySchema"], lambda: _elements(table["KeySchema"]))
    indexes = survey.indexes(table["GlobalSecondaryIndexes"], False, index)
    indexes += survey.indexes(table["LocalSecondaryIndexes"], True, index)
    return Observed(label, table.at, key, table["KeySchema"].at, survey.by_name(indexes))


def from_description(table: Node) -> Observed:
    """Neither call has TTL, and only CreateTable has tags: both are read where someone has put them beside the rest."""
    survey = survey_of(table)
    name = known(table["TableName"].text) or None
    shape = read_shape(survey, table, name or "the table")
    specified, described, tags = table["TimeToLiveSpecification"], table["TimeToLiveDescription"], table["Tags"]
    ttl_source = specified if described.surely_absent else described
    read_ttl = specified_ttl if ttl_source is specified else _described_ttl
    ttl = None if ttl_source.surely_absent else survey.attempt("TTL", lambda: read_ttl(ttl_source))
    return replace(
        shape,
        name=name,
        ttl=ttl or None,
        shows_ttl=ttl is not None,
        ttl_at=ttl_source.at,
        tags=None if tags.surely_absent else survey.attempt("step", lambda: listed_tags(tags)),
        unresolved=tuple(survey.unresolved),
    )


def specified_ttl(specification: Node) -> str:
    """Empty where it is off."""
    return specification["AttributeName"].required() if specification["Enabled"].flag() else ""


def listed_tags(tags: Node) -> Mapping[str, str]:
    return known_tags((tag["Key"], tag["Value"]) for tag in tags.items())


def _described_ttl(description: Node) -> str:
    enabled = description["TimeToLiveStatus"].text() in ("ENABLED", "ENABLING")
    return description["AttributeName"].required() if enabled else ""


def _elements(schema: Node) -> KeyElements:
    return [(element["AttributeName"], element["KeyType"].one_of(ROLES)) for element in schema.items()]


def _state(index: Node) -> str | None:
    status = index["IndexStatus"].text() or None
    return "BACKFILLING" if index["Backfilling"].flag() and status != "DELETING" else status
