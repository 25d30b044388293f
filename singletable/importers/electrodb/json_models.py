"""The parts of an ElectroDB model that decide its keys, as they stand in JSON."""

from typing import Any

from pydantic import BaseModel, Field, field_validator, model_validator

from singletable.base.errors import InputError
from singletable.importers.models import validated
from singletable.model.declaration import SchemaPath
from singletable.model.limits import PARTITION_KEY_BYTES


class Padding(BaseModel):
    """An attribute's padding in keys."""

    length: int = Field(default=0, le=PARTITION_KEY_BYTES)
    char: str = ""


class AttributeJson(BaseModel):
    """An attribute. Any value in `default` or `set` means that it has one. A `generated` default is a function."""

    type: str | list[str | bool | int | float] = "string"
    field: str | None = None
    label: str | None = None
    required: bool = False
    read_only: bool = Field(default=False, alias="readOnly")
    default: Any = None
    generated: bool = False
    set: Any = None
    check: Any = Field(default=None, alias="validate")
    padding: Padding | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_shorthand(cls, data: Any) -> Any:
        return {"type": data} if isinstance(data, str | list) else data


class KeyJson(BaseModel):
    """One half of an index's key."""

    field: str | None = None
    composite: list[str] | None = None
    template: str | None = None
    facets: list[str] | str | None = None
    casing: str | None = None
    cast: str | None = None

    @property
    def layout(self) -> list[str] | str | None:
        """The template, or else the attributes of a default key."""
        return next((given for given in (self.template, self.composite, self.facets) if given is not None), None)


class IndexJson(BaseModel):
    """An index of a model."""

    pk: KeyJson
    sk: KeyJson | None = None
    index: str | None = None
    type: str | None = None
    scope: str | None = None
    collection: list[str] = []
    condition: Any = None
    condition_reads: list[str] = Field(default=[], alias="conditionReads")
    projection: str | list[str] | None = None

    @field_validator("collection", mode="before")
    @classmethod
    def _as_list(cls, names: Any) -> Any:
        return [names] if names and isinstance(names, str) else names or []

    @property
    def has_condition(self) -> bool:
        return self.condition is not None and self.condition is not False


class Names(BaseModel, coerce_numbers_to_str=True):
    """The service, entity and version of a model."""

    entity: str = Field(min_length=1)
    service: str
    version: str = "1"


class Identifiers(BaseModel):
    """The fields that hold an item's entity name and version."""

    entity: str = "__edb_e__"
    version: str = "__edb_v__"


class Sample(BaseModel):
    """The key that the project's own ElectroDB built for these values."""

    values: dict[str, str | bool | int | float]
    keys: list[str | int | float]


class ModelJson(BaseModel):
    """One model. A `beta` model has its names at the top, and its version in the partition key."""

    model: Names
    attributes: dict[str, AttributeJson]
    indexes: dict[str, IndexJson]
    identifiers: Identifiers = Identifiers()
    samples: dict[str, Sample] = {}
    table: str | None = None
    beta: bool = False

    @model_validator(mode="before")
    @classmethod
    def _from_beta(cls, data: Any) -> Any:
        if isinstance(data, dict) and "model" not in data and "entity" in data:
            return {**data, "model": data, "beta": True}
        return data


def models_in(document: Any) -> list[tuple[SchemaPath, ModelJson]]:
    """Each model with its path: from an array, one model, or an object of them, which may stand under `models`."""
    path: SchemaPath = ()
    for wrapper in ("models", "entities"):
        if isinstance(document, dict) and wrapper in document and "indexes" not in document:
            path, document = (wrapper,), document[wrapper]
    found: list[tuple[SchemaPath, Any]] = []
    if isinstance(document, dict) and "indexes" in document:
        if "models" in document:
            raise InputError("this is a OneTable schema, not ElectroDB models")
        found = [(path, document)]
    elif isinstance(document, dict | list):
        entries = document.items() if isinstance(document, dict) else enumerate(document)
        found = [((*path, step), data) for step, data in entries]
    if not found:
        raise InputError("there is no ElectroDB model: expected an array of what `new Entity(...)` takes")
    return [(at, validated(ModelJson, data, f"ElectroDB model {_label(at, data)}")) for at, data in found]


def _label(path: SchemaPath, data: Any) -> str:
    names = data.get("model") if isinstance(data, dict) else None
    if isinstance(names, dict) and isinstance(names.get("entity"), str):
        return f'"{names["entity"]}"'
    return f"[{path[-1]}]" if path else "in the file"
