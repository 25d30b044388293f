"""The parts of a NoSQL Workbench model that describe tables and their sample rows."""

from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field
from pydantic.alias_generators import to_pascal

Row = dict[str, Annotated[dict[str, Any], Field(min_length=1, max_length=1)]]
"""An item in DynamoDB's own JSON: {"PK": {"S": "USER#1"}}."""


class _Shape(BaseModel):
    model_config = ConfigDict(alias_generator=to_pascal)


class NamedType(_Shape):
    """An attribute's name and DynamoDB type."""

    attribute_name: str = Field(min_length=1)
    attribute_type: str = "S"


def _as_list(given: Any) -> Any:
    return given if isinstance(given, list) else [given] if given else []


class KeyAttributes(_Shape):
    """The key of a table or a GSI. Each half is one attribute, or a list of them."""

    partition_key: Annotated[list[NamedType], BeforeValidator(_as_list), Field(min_length=1)]
    sort_key: Annotated[list[NamedType], BeforeValidator(_as_list)] = []

    @property
    def all(self) -> list[NamedType]:
        return self.partition_key + self.sort_key

    @property
    def fields(self) -> list[str]:
        return [key.attribute_name for key in self.all]


class ProjectionShape(_Shape):
    """A GSI's projection."""

    projection_type: str = "ALL"
    non_key_attributes: list[str] = []


class IndexShape(_Shape):
    """A GSI."""

    index_name: str
    key_attributes: KeyAttributes
    projection: ProjectionShape = ProjectionShape()


class Aliases(_Shape):
    """A facet's names for the table key's fields, such as `USER#<id>`."""

    partition_key_alias: str = ""
    sort_key_alias: str = ""


class Facet(_Shape):
    """Workbench's word for an entity."""

    facet_name: str = Field(min_length=1)
    key_attribute_alias: Aliases = Aliases()
    non_key_attributes: list[str] = []
    table_data: list[Row] = []


class TableShape(_Shape):
    """A table, with the sample rows that belong to no facet."""

    table_name: str = Field(min_length=1)
    key_attributes: KeyAttributes
    non_key_attributes: list[NamedType] = []
    global_secondary_indexes: list[IndexShape] = []
    table_facets: list[Facet] = []
    table_data: list[Row] = []


class ModelShape(_Shape):
    """A model's file."""

    data_model: list[TableShape] = Field(min_length=1)
