"""The parts of a OneTable schema that decide its keys, as they stand in JSON."""

from typing import Any, Literal

from pydantic import BaseModel, Field


class FieldJson(BaseModel):
    """A field. `type` is None where JSON dropped a constructor. A `value` of true is computed by a callback."""

    type: str | None = None
    value: str | bool | None = None
    map: str | None = None
    required: bool = False
    default: Any = None
    generate: Any = None
    uuid: Any = None
    enum: list[str | bool | int | float] | None = None
    check: Any = Field(default=None, alias="validate")
    crypt: bool = False
    encode: Any = None
    ttl: bool = False
    iso_dates: bool | None = Field(default=None, alias="isoDates")
    nested: dict[str, "FieldJson"] | None = Field(default=None, alias="schema")

    @property
    def kind(self) -> str:
        return (self.type or "string").lower()


class IndexJson(BaseModel):
    """An index of the table."""

    hash: str | None = None
    sort: str | None = None
    type: str | None = None
    project: str | list[str] | None = None
    follow: bool = False


class Params(BaseModel):
    """The schema's settings."""

    type_field: str = Field(default="_type", alias="typeField")
    created_field: str = Field(default="created", alias="createdField")
    updated_field: str = Field(default="updated", alias="updatedField")
    iso_dates: bool = Field(default=False, alias="isoDates")
    timestamps: bool | Literal["create", "update"] = False
    separator: str | None = None

    def stamped(self, write: Literal["create", "update"]) -> set[str]:
        """The field in which OneTable records the time of such a write, if it does."""
        field = self.created_field if write == "create" else self.updated_field
        return {field} if self.timestamps in (True, write) else set()


class SchemaJson(BaseModel):
    """A whole OneTable schema."""

    indexes: dict[str, IndexJson]
    models: dict[str, dict[str, FieldJson]]
    params: Params = Params()
