"""Reads a pydantic model, a dataclass, a TypedDict or a PynamoDB model."""

import dataclasses
from collections.abc import Mapping
from typing import Annotated, Any, NamedTuple, get_args, get_origin, get_type_hints
from weakref import WeakKeyDictionary

from singletable.model.attribute_types import WIDEST_TYPES
from singletable.schema.classes.annotations import SCALAR_TYPES, Spec, spec_of, type_name


class ClassInfo(NamedTuple):
    """A summary of what a class says of its items. Only PynamoDB's say more than `attributes`.

    `table` has arguments for `TableOptions`. `index_fields` are the stored fields that its indexes are keyed on.
    """

    attributes: Mapping[str, Spec]
    table: Mapping[str, str | None] = {}
    index_fields: frozenset[str] = frozenset()
    version: str | None = None


_PYNAMODB_CLASSES: dict[str, Spec] = {
    "TTLAttribute": {"type": "timestamp", "format": "epoch"},
    "UTCDateTimeAttribute": {"type": "timestamp", "format": "pynamodb"},
    "VersionAttribute": {"type": "integer"},
}
_cache: WeakKeyDictionary[type, ClassInfo] = WeakKeyDictionary()


def read_class(cls: Any) -> ClassInfo:
    """Raises TypeError for another kind of class, and whatever evaluating its annotations raises."""
    if not isinstance(cls, type):
        raise TypeError(f"it is a {type(cls).__name__}, not a class")
    if cls not in _cache:
        _cache[cls] = _read(cls)
    return _cache[cls]


def _read(cls: Any) -> ClassInfo:
    if hasattr(cls, "model_fields"):
        cls.model_rebuild()
        return ClassInfo({name: _of_pydantic(info) for name, info in cls.model_fields.items() if not info.exclude})
    if hasattr(cls, "get_attributes"):
        return _of_pynamodb(cls)
    if dataclasses.is_dataclass(cls):
        hints, fields = get_type_hints(cls, include_extras=True), dataclasses.fields(cls)
        return ClassInfo({_as_written(one.name, cls): _of_dataclass(one, hints[one.name]) for one in fields})
    if hasattr(cls, "__optional_keys__"):
        # With postponed annotations, `__optional_keys__` knows only of `total`.
        hints = get_type_hints(cls, include_extras=True)
        absent = {name for name in cls.__optional_keys__ if not _says_required(hints[name])}
        return ClassInfo({n: spec_of(hint | None if n in absent else hint) for n, hint in hints.items()})
    raise TypeError("it is no pydantic model, dataclass, TypedDict or PynamoDB model")


def _as_written(name: str, cls: Any) -> str:
    """Python renames a member such as `__type`, a usual type marker, for its class."""
    prefixes = (f"_{base.__name__.lstrip('_')}" for base in cls.__mro__)
    return next((name.removeprefix(prefix) for prefix in prefixes if name.startswith(f"{prefix}__")), name)


def _says_required(hint: object) -> bool:
    origin = get_origin(hint)
    qualifier = getattr(origin, "_name", None)
    is_wrapped = origin is Annotated or qualifier == "ReadOnly"
    return _says_required(get_args(hint)[0]) if is_wrapped else qualifier == "Required"


def _of_pydantic(info: Any) -> Spec:
    spec = _with_default(spec_of(info.annotation, info.metadata), info.default, info.default_factory)
    return spec | {"field": alias} if (alias := info.serialization_alias or info.alias) else spec


def _of_dataclass(field: "dataclasses.Field[Any]", hint: object) -> Spec:
    if hasattr(field.default, "default_factory"):  # pydantic's Field, in its own dataclasses.
        info: Any = field.default
        return _with_default(spec_of(hint, info.metadata), info.default, info.default_factory)
    return _with_default(spec_of(hint), field.default, field.default_factory)


def _with_default(spec: Spec, default: Any, factory: object = None) -> Spec:
    """A value that is made anew each time is no default of the schema's. Nor is a time, which may be the import's."""
    if default is None:
        return {name: value for name, value in spec.items() if name != "const"} | {"optional": True}
    if spec["type"] in ("list", "map"):
        is_empty = factory in (list, tuple, dict) or default in ([], (), {})
        return spec | {"default": [] if spec["type"] == "list" else {}} if is_empty else spec
    default = getattr(default, "value", default)
    return spec | {"default": default} if type_name(type(default)) in SCALAR_TYPES else spec


def _of_pynamodb(cls: Any) -> ClassInfo:
    attributes, table, version = {}, dict[str, str | None](), None
    for name, attribute in cls.get_attributes().items():
        kinds = [kind.__name__ for kind in type(attribute).__mro__]
        stored: Spec = {"type": WIDEST_TYPES.get(attribute.attr_type, "any")}
        if stored["type"] == "set":
            stored["optional"] = True
        spec = next((_PYNAMODB_CLASSES[kind] for kind in kinds if kind in _PYNAMODB_CLASSES), stored)
        if "DiscriminatorAttribute" in kinds and (marker := attribute.get_discriminator(cls)) is not None:
            spec = spec | {"const": marker}
        elif "VersionAttribute" in kinds:
            version = name
        elif attribute.null:
            spec = spec | {"optional": True}
        elif attribute.default is not None:
            spec = _with_default(spec, attribute.default, attribute.default)
        attributes[name] = spec | {"field": attribute.attr_name}
        if attribute.is_hash_key:
            table = {"sort_key": None} | table | {"partition_key": attribute.attr_name}
        if attribute.is_range_key:
            table["sort_key"] = attribute.attr_name
        if "TTLAttribute" in kinds:
            table["ttl"] = attribute.attr_name
    indexes = getattr(cls, "_indexes", {}).values()
    index_fields = frozenset(one.attr_name for index in indexes for one in index.Meta.attributes.values())
    return ClassInfo(attributes, table, index_fields, version)
