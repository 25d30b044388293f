"""Says in plain words where data does not fit a model, and salvages the rest for the checks that follow."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NamedTuple, TypeVar, Union, get_args, get_origin

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from singletable.model.declaration import SchemaPath
from singletable.schema.faults import Faults, dotted, either, quoted

_Model = TypeVar("_Model", bound=BaseModel)

_EXPECTED = {
    "string_type": "text",
    "scalar_type": "a single value",
    "model_type": "a mapping",
    "dict_type": "a mapping",
    "mapping_type": "a mapping",
    "list_type": "a list",
    "is_instance_of": "a list",
    "sequence_str": "a list",
    "bool_type": "true or false",
    "bool_parsing": "true or false",
    "int_type": "a whole number",
    "int_parsing": "a whole number",
    "int_parsing_size": "a smaller number",
    "int_from_float": "a whole number",
    "float_type": "a number",
    "float_parsing": "a number",
    "finite_number": "a number",
}
_COMPLAINTS = {
    "greater_than_equal": "must be at least {ge:,.0f}",
    "less_than_equal": "must be at most {le:,.0f}",
    "string_too_short": "is empty",
    "string_too_long": "is longer than the limit of {max_length:,} characters",
    "string_unicode": "holds half of a surrogate pair, which is no character",
    "too_long": "has more than the limit of {max_length:,} entries",
    "invalid_key": "must be named by text",
}


class _Misfit(NamedTuple):
    """`within` is the type that should stand at the path, or for an unknown field the model that lacks it."""

    path: SchemaPath
    within: Any
    in_name: bool
    error: ErrorDetails


def salvage(model: type[_Model], data: object, faults: Faults) -> _Model | None:
    """Reports and spoils each part that does not fit, and returns the model without those parts if anything is left."""
    report = True
    while True:
        try:
            return model.model_validate(data)
        except ValidationError as error:
            misfits = _misfits(model, data, error)
        spoilt = []
        for path, group in misfits.items():
            if report and not faults.is_lost(path):
                _report(group, faults)
            spoilt.append(_removable(group[0]))
        for path in spoilt:
            faults.spoil(path)
        if () in spoilt:
            return None
        # Later rounds only find what the removals left incomplete.
        data, report = _without(data, spoilt), False


def _misfits(model: type[BaseModel], data: object, error: ValidationError) -> dict[SchemaPath, list[_Misfit]]:
    """By path, unknown fields first. Where one member of a union nearly fitted, the others' complaints are dropped."""
    found = [_follow(model, data, details) for details in error.errors(include_url=False)]
    nearly = {misfit.path[:length] for misfit in found for length in range(len(misfit.path))}
    nearly |= {misfit.path for misfit in found if misfit.error["type"] not in _EXPECTED}
    groups: dict[SchemaPath, list[_Misfit]] = {}
    for misfit in sorted(found, key=lambda misfit: misfit.error["type"] != "extra_forbidden"):
        if misfit.in_name or misfit.error["type"] not in _EXPECTED or misfit.path not in nearly:
            groups.setdefault(misfit.path, []).append(misfit)
    return groups


def _follow(model: type[BaseModel], data: Any, error: ErrorDetails) -> _Misfit:
    """Pydantic's location also names the members of unions, so it is read beside the types to find the data's path."""
    path: list[str | int] = []
    kind: Any = model
    steps = list(error["loc"])
    while steps:
        members = _members(kind)
        if len(members) > 1:
            del steps[0]
        if not steps:
            break
        kind = next((member for member in members if _holds(member, data)), None)
        step = steps.pop(0)
        if isinstance(data, Mapping) and step not in data and error["type"] != "missing":
            # Pydantic respells a name that is not text. The whole mapping is given up.
            return _Misfit(tuple(path), None, True, error | {"type": "invalid_key"})
        path.append(step)
        if steps == ["[key]"] and error["input"] == step:
            return _Misfit(tuple(path), None, True, error)
        if not _is_model(kind):
            kind = get_args(kind)[-1]
        elif step in kind.model_fields:
            kind = kind.model_fields[step].annotation
        data = data.get(step) if isinstance(data, Mapping) else data[step]
    return _Misfit(tuple(path), kind, False, error)


def _members(kind: Any) -> list[Any]:
    if get_origin(kind) is Annotated:
        inner = _members(get_args(kind)[0])
        # A union with a validator of its own, as a single value is, has no members in pydantic's location.
        return inner[:1]
    if get_origin(kind) in (Union, UnionType):
        return [member for option in get_args(kind) if option is not NoneType for member in _members(option)]
    return [kind]


def _is_model(kind: Any) -> bool:
    return get_origin(kind) is None and isinstance(kind, type) and issubclass(kind, BaseModel)


def _holds(kind: Any, data: object) -> bool:
    if isinstance(data, Mapping):
        return _is_model(kind) or get_origin(kind) is Mapping
    return get_origin(kind) is Sequence


def _report(group: list[_Misfit], faults: Faults) -> None:
    path, within, in_name, error = group[0]
    problem, given = error["type"], error["input"]
    subject = dotted(path) or "the schema"
    if problem == "extra_forbidden":
        _report_unknown_field(path, within, faults)
    elif problem == "missing":
        faults.add(path, f"{dotted(path[:-1]) or 'this'} has no {path[-1]}", f"add `{path[-1]}`")
    elif problem == "literal_error":
        choices = [word for member in _members(within) if get_origin(member) is Literal for word in get_args(member)]
        help = faults.suggest(given, choices) if isinstance(given, str) else None
        faults.add(path, f"{subject} must be {either(choices)}, but it is {_described(given)}", help)
    elif in_name and problem != "invalid_key":
        complaint = _COMPLAINTS.get(problem, "is not text").format_map(error.get("ctx", {}))
        faults.add_at([faults.locate_name(path)], f"a name in {dotted(path[:-1])} {complaint}")
    elif problem == "invalid_key":
        faults.add(path, f"{subject} has a name that is not text")
    elif problem in _COMPLAINTS:
        faults.add(path, f"{subject} {_COMPLAINTS[problem].format_map(error.get('ctx', {}))}")
    else:
        expected = dict.fromkeys(_EXPECTED.get(misfit.error["type"], "something else") for misfit in group)
        faults.add(path, f"{subject} must be {either(expected)}, but it is {_described(given)}")


def _report_unknown_field(path: SchemaPath, model: type[BaseModel], faults: Faults) -> None:
    name = str(path[-1])
    owner = dotted(path[:-1]) or f"the {model.__name__.lower()}"
    message = f"{owner} has an unknown field {quoted(name)}"
    faults.add_at([faults.locate_name(path)], message, faults.suggest(name, model.model_fields))
    if meant := faults.nearest(name, model.model_fields):
        faults.spoil((*path[:-1], meant))


def _described(value: object) -> str:
    if value is None:
        return "empty"
    if isinstance(value, str):
        return quoted(value)
    if isinstance(value, Mapping):
        return "a mapping"
    if isinstance(value, list | tuple):
        return "a list"
    return repr(value) if isinstance(value, bool | float) else f"a Python {type(value).__name__}"


def _removable(misfit: _Misfit) -> SchemaPath:
    return misfit.path[:-1] if misfit.error["type"] == "missing" else misfit.path


def _without(data: Any, paths: list[SchemaPath]) -> Any:
    """A copy that lacks those paths. A list's items keep their places, so one that is removed takes the list along."""
    by_step = {
        step: [path[1:] for path in group]
        for step, group in groupby(sorted(paths, key=lambda path: repr(path[0])), key=lambda path: path[0])
    }
    kept = {}
    for step, value in data.items() if isinstance(data, Mapping) else enumerate(data):
        if step not in by_step:
            kept[step] = value
        elif () not in by_step[step] and (rest := _without(value, by_step[step])) is not None:
            kept[step] = rest
    if isinstance(data, Mapping):
        return kept
    return list(kept.values()) if len(kept) == len(data) else None
