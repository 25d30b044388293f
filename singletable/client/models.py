"""Reads and builds instances of a generated dataclass, or of an application's own `model`."""

from collections.abc import Callable, Container, Mapping
from decimal import Decimal
from enum import Enum
from types import NoneType, UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints, is_typeddict

from singletable.client.errors import DecodeError
from singletable.client.names import class_attributes, member_names
from singletable.client.wire import from_wire
from singletable.model.layout import StoredEntity

Values = dict[str, Any]


def values_reader(cls: type, entity: StoredEntity) -> Callable[[Any], Values | None]:
    """Gives an instance's values by attribute, or None for what is no instance."""
    if is_generated(cls):
        members = member_names(entity)
        return lambda one: {name: getattr(one, own) for name, own in members.items()} if isinstance(one, cls) else None
    names = list(class_attributes(entity))
    if is_pynamodb(cls):
        return lambda one: _pynamodb_values(one, names) if isinstance(one, cls) else None
    if is_typeddict(cls):
        return lambda one: {name: _plain(one.get(name)) for name in names} if isinstance(one, Mapping) else None
    return lambda one: {name: _plain(getattr(one, name, None)) for name in names} if isinstance(one, cls) else None


def instance_builder(cls: Any, entity: StoredEntity) -> Callable[[Values], Any]:
    """Takes values by attribute, with None for those that are absent."""
    if is_generated(cls):
        members = member_names(entity)

        def generated(values: Values) -> Any:
            instance = object.__new__(cls)
            vars(instance).update({members[name]: value for name, value in values.items()})
            return instance

        return generated
    build = _pydantic_builder(cls) if hasattr(cls, "model_validate") else _builder(cls)

    def checked(values: Values) -> Any:
        try:
            return build(values)
        except (ValueError, TypeError) as error:
            # The class's own message may show the values.
            problems = error.errors() if hasattr(error, "errors") else ()
            names = tuple(dict.fromkeys(str(problem["loc"][0]) for problem in problems if problem["loc"]))
        which = f" for its {', '.join(names)}" if names else ""
        raise DecodeError(f"the class {cls.__name__} refuses a stored {entity.name}{which}", entity.name, names)

    return checked


def is_generated(cls: type) -> bool:
    return hasattr(cls, "__singletable__")


def is_pynamodb(cls: type) -> bool:
    return hasattr(cls, "from_raw_data")


def key_members(cls: Any, key_fields: Container[str]) -> dict[str, str]:
    """The members in which a class holds keys, such as `pk`, each with its field. They are no attributes."""
    fields = getattr(cls, "model_fields", None)
    stored = {name: field.alias or name for name, field in fields.items()} if fields else {n: n for n in _hints(cls)}
    return {name: field for name, field in stored.items() if field in key_fields}


def _pynamodb_values(instance: Any, names: list[str]) -> Values:
    """The values as the model's attributes serialize them, since it reads back no other form."""
    values = {}
    for name, attribute in instance.get_attributes().items():
        if name in names and (value := getattr(instance, name)) is not None:
            stored = attribute.serialize(value)
            values[name] = None if stored is None else from_wire({attribute.attr_type: stored})
    return values


def _plain(value: Any) -> Any:
    """The value without the application's enums and nested classes."""
    if value is None or type(value) in (str, int, bool, Decimal):
        return value
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, list | tuple):
        return [_plain(element) for element in value]
    if isinstance(value, set | frozenset):
        return {_plain(element) for element in value} or None  # DynamoDB has no empty set.
    if isinstance(value, Mapping):
        return {_plain(name): _plain(element) for name, element in value.items()}
    fields = getattr(type(value), "model_fields", None) or getattr(value, "__dataclass_fields__", None)
    return {name: _plain(getattr(value, name)) for name in fields} if fields else value


def _pydantic_builder(cls: Any) -> Callable[[Values], Any]:
    fields = cls.model_fields
    names = {name: field.validation_alias or field.alias or name for name, field in fields.items()}
    names = {name: alias if isinstance(alias, str) else name for name, alias in names.items()}
    nullable = {name for name, field in fields.items() if NoneType in get_args(field.annotation)}
    empty: Values = {name: () for name, field in fields.items() if _is_set(field.annotation)}

    def build(values: Values) -> Any:
        given = empty | {name: value for name, value in values.items() if value is not None or name in nullable}
        return cls.model_validate({names[name]: given[name] for name in names if name in given}, strict=False)

    return build


def _hints(cls: type) -> dict[str, Any]:
    try:
        return get_type_hints(cls)
    except NameError:  # It names a type that only type checkers see.
        return {name: Any for base in reversed(cls.__mro__) for name in vars(base).get("__annotations__", ())}


def _builder(cls: Any) -> Callable[[Values], Any]:
    hints = _hints(cls)
    nullable = {name for name, hint in hints.items() if NoneType in get_args(hint)}
    nullable -= set(getattr(cls, "__optional_keys__", ()))
    later = {name for name, field in getattr(cls, "__dataclass_fields__", {}).items() if not field.init}

    def build(values: Values) -> Any:
        given = {
            name: _as_hinted(values[name], hint)
            for name, hint in hints.items()
            if name in values and (values[name] is not None or name in nullable or _is_set(hint))
        }
        instance = cls(**{name: value for name, value in given.items() if name not in later})
        for name in later.intersection(given):
            object.__setattr__(instance, name, given[name])
        return instance

    return build


def _is_set(hint: Any) -> bool:
    """Whether it declares a set, which is stored as no value when it is empty."""
    return (get_origin(hint) or hint) in (set, frozenset)


def _as_hinted(value: Any, hint: Any) -> Any:
    """A decoded value in the type that a class without validation declares."""
    origin, arguments = get_origin(hint), [one for one in get_args(hint) if one not in (NoneType, ...)]
    if value is None and _is_set(hint):
        return (origin or hint)()
    if value is None or hint is Any:
        return value
    if origin in (Union, UnionType):
        return _as_hinted(value, arguments[0]) if len(arguments) == 1 else value
    if origin in (list, set, frozenset, tuple) and len(arguments) == 1:
        return origin(_as_hinted(element, arguments[0]) for element in value)
    if origin is dict and arguments:
        return {name: _as_hinted(element, arguments[1]) for name, element in value.items()}
    if origin or not isinstance(hint, type):
        return value
    if is_typeddict(hint) or hasattr(hint, "__dataclass_fields__"):
        return _builder(hint)(value)
    if isinstance(value, hint):
        return value
    # A time inside a list or a map is stored as text.
    return getattr(hint, "model_validate", getattr(hint, "fromisoformat", hint))(value)
