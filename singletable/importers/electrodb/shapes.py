"""The parts of an ElectroDB model that decide its keys, as they stand in JSON."""

from typing import Any

from pydantic import BaseModel, field_validator, model_validator
from pydantic import Field as Described

from singletable.base.errors import InputError
from singletable.importers.models import validated
from singletable.model.declaration import SchemaPath
from singletable.model.limits import PARTITION_KEY_BYTES


class Padding(BaseModel):
    length: int = Described(default=0, le=PARTITION_KEY_BYTES)
    char: str = ""


class AttributeShape(BaseModel):
    """Any value in `default` or `set` says that the model has one. A `generated` default is a function."""

    type: str | list[str | bool | int | float] = "string"
    field: str | None = None
    label: str | None = None
    required: bool = False
    read_only: bool = Described(default=False, alias="readOnly")
    default: Any = None
    generated: bool = False
    set: Any = None
    check: Any = Described(default=None, alias="validate")
    padding: Padding | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_shorthand(cls, data: Any) -> Any:
        return {"type": data} if isinstance(data, str | list) else data


class KeyShape(BaseModel):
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


class IndexShape(BaseModel):
    pk: KeyShape
    sk: KeyShape | None = None
    index: str | None = None
    type: str | None = None
    scope: str | None = None
    collection: list[str] = []
    condition: Any = None
    condition_reads: list[str] = Described(default=[], alias="conditionReads")
    projection: str | list[str] | None = None

    @field_validator("collection", mode="before")
    @classmethod
    def _as_list(cls, names: Any) -> Any:
        return [names] if names and isinstance(names, str) else names or []

    @property
    def has_condition(self) -> bool:
        return self.condition is not None and self.condition is not False


class Names(BaseModel, coerce_numbers_to_str=True):
    entity: str = Described(min_length=1)
    service: str
    version: str = "1"


class Identifiers(BaseModel):
    entity: str = "__edb_e__"
    version: str = "__edb_v__"


class Sample(BaseModel):
    """The key that the project's own ElectroDB built for these values."""

    values: dict[str, str | bool | int | float]
    keys: list[str | int | float]


class ModelShape(BaseModel):
    """A `beta` model has its names at the top, and its version in the partition key."""

    model: Names
    attributes: dict[str, AttributeShape]
    indexes: dict[str, IndexShape]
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


def model_shapes(document: Any) -> list[tuple[SchemaPath, ModelShape]]:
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
    return [(at, validated(ModelShape, data, f"ElectroDB model {_label(at, data)}")) for at, data in found]


def _label(path: SchemaPath, data: Any) -> str:
    names = data.get("model") if isinstance(data, dict) else None
    if isinstance(names, dict) and isinstance(names.get("entity"), str):
        return f'"{names["entity"]}"'
    return f"[{path[-1]}]" if path else "in the file"
