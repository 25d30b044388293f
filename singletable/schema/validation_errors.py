"""Says in plain words where data does not fit a model, and salvages the rest for the checks that follow."""

from collections.abc import Container, Mapping, Sequence
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NamedTuple, TypeVar, Union, get_args, get_origin

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from singletable.base.grouping import grouped
from singletable.model.declaration import SchemaPath
from singletable.schema.errors import ErrorCollector, either, quoted, spoken

_Model = TypeVar("_Model", bound=BaseModel)

_FITS_ANY_SCALAR = "1"
_EXPECTED = {
    "string_type": "text",
    "scalar_type": "a single value",
    "int_parsing_size": "a smaller number",
    **dict.fromkeys(("model_type", "dict_type", "mapping_type"), "a mapping"),
    **dict.fromkeys(("list_type", "is_instance_of", "sequence_str"), "a list"),
    **dict.fromkeys(("bool_type", "bool_parsing"), "true or false"),
    **dict.fromkeys(("int_type", "int_parsing", "int_from_float"), "a whole number"),
    **dict.fromkeys(("float_type", "float_parsing", "finite_number"), "a number"),
}
_PROBLEMS = {
    "greater_than_equal": "must be at least {ge:,.0f}",
    "less_than_equal": "must be at most {le:,.0f}",
    "string_too_short": "is empty",
    "string_too_long": "is longer than the limit of {max_length:,} characters",
    "string_unicode": "holds half of a surrogate pair, which is no character",
    "too_long": "has more than the limit of {max_length:,} entries",
}


class _Mismatch(NamedTuple):
    """A validation error. `within` is the type expected at the path; for an unknown field, it is the owner's."""

    path: SchemaPath
    within: Any
    in_name: bool
    error: ErrorDetails


def salvage(model: type[_Model], data: object, errors: ErrorCollector) -> _Model | None:
    """Reports each part that does not fit, and marks it invalid. Returns the model without those, if anything fits."""
    while True:
        try:
            return model.model_validate(data)
        except ValidationError as error:
            mismatches = _mismatches(model, data, error)
        for path, group in mismatches.items():
            _report(group, errors)
            errors.mark_invalid(path)
        if () in mismatches:
            return None
        data = _patched(data, [(path, _stand_in(group[0])) for path, group in mismatches.items()])


def _mismatches(model: type[BaseModel], data: object, error: ValidationError) -> dict[SchemaPath, list[_Mismatch]]:
    """By path, unknown fields first. Where one member of a union nearly fitted, the others' complaints are dropped."""
    found = [_follow(model, data, details) for details in error.errors(include_url=False)]
    nearly = {mismatch.path[:length] for mismatch in found for length in range(len(mismatch.path))}
    nearly |= {mismatch.path for mismatch in found if mismatch.error["type"] not in _EXPECTED}
    found.sort(key=lambda mismatch: mismatch.error["type"] != "extra_forbidden")
    kept = (each for each in found if each.in_name or each.error["type"] not in _EXPECTED or each.path not in nearly)
    return grouped(kept, lambda mismatch: mismatch.path)


def _follow(model: type[BaseModel], data: Any, error: ErrorDetails) -> _Mismatch:
    """Pydantic's location also names the members of unions, so it is read beside the types to find the data's path."""
    path: list[str | int] = []
    hint: Any = model
    steps = list(error["loc"])
    while steps:
        members = _members(hint)
        if len(members) > 1:
            del steps[0]
        if not steps:
            break
        hint = next((member for member in members if _holds(member, data)), None)
        step = steps.pop(0)
        if isinstance(data, Mapping) and step not in data and error["type"] != "missing":
            # Pydantic respells a name that is not text. The whole mapping is given up.
            return _Mismatch(tuple(path), None, True, error | {"type": "invalid_key"})
        path.append(step)
        if steps == ["[key]"] and error["input"] == step:
            return _Mismatch(tuple(path), None, True, error)
        if _is_model(hint) and step not in hint.model_fields:
            return _Mismatch(tuple(path), hint, True, error | {"input": data})
        hint = hint.model_fields[step].annotation if _is_model(hint) else get_args(hint)[-1]
        data = data.get(step) if isinstance(data, Mapping) else data[step]
    return _Mismatch(tuple(path), hint, False, error)


def _members(hint: Any) -> list[Any]:
    if get_origin(hint) is Annotated:
        inner = _members(get_args(hint)[0])
        # A union with a validator of its own, as a single value is, has no members in pydantic's location.
        return inner[:1]
    if get_origin(hint) in (Union, UnionType):
        return [member for option in get_args(hint) if option is not NoneType for member in _members(option)]
    return [hint]


def _is_model(hint: Any) -> bool:
    return get_origin(hint) is None and isinstance(hint, type) and issubclass(hint, BaseModel)


def _holds(hint: Any, data: object) -> bool:
    if isinstance(data, Mapping):
        return _is_model(hint) or get_origin(hint) is Mapping
    return get_origin(hint) is Sequence


def _report(group: list[_Mismatch], errors: ErrorCollector) -> None:
    first = group[0]
    path, within, error = first.path, first.within, first.error
    problem, given = error["type"], error["input"]
    subject = spoken(path) or "the schema"
    if problem == "extra_forbidden":
        _report_unknown_field(path, within, given, errors)
    elif problem == "missing":
        errors.add(path, f"{spoken(path[:-1]) or 'this'} has no {path[-1]}", f"add `{path[-1]}`")
    elif problem == "literal_error":
        choices = [word for member in _members(within) if get_origin(member) is Literal for word in get_args(member)]
        help = errors.suggest(given, choices) if isinstance(given, str) else None
        errors.add(path, f"{subject} must be {either(choices)}, but it is {_described(given)}", help)
    elif problem == "invalid_key":
        errors.add(path, f"{subject} has a name that is not text")
    elif first.in_name:
        wording = _PROBLEMS.get(problem, "is not text").format_map(error.get("ctx", {}))
        errors.add(path, f"a name in {spoken(path[:-1])} {wording}", in_name=True)
    elif problem in _PROBLEMS:
        errors.add(path, f"{subject} {_PROBLEMS[problem].format_map(error.get('ctx', {}))}")
    else:
        expected = dict.fromkeys(_EXPECTED.get(mismatch.error["type"], "something else") for mismatch in group)
        help = _help(path, within, given)
        errors.add(path, f"{subject} must be {either(expected)}, but it is {_described(given)}", help)


def _help(path: SchemaPath, hint: Any, given: object) -> str | None:
    if path[-2:-1] == ("when",) and given is None:
        return "for items that lack it, write {exists: false}; for the word null, quote it"
    if path[-2:-1] == ("attributes",) and isinstance(given, list):
        return "for a list of its values, write {enum: [...]}"
    members = _members(hint)
    if len(members) == 1 and _is_model(members[0]):
        return f"its fields are {', '.join(members[0].model_fields)}"
    if members == [str] and isinstance(given, list | dict):
        return "in YAML, quote text that starts with [ or {"
    return None


def _report_unknown_field(
    path: SchemaPath, model: type[BaseModel], siblings: Container[str], errors: ErrorCollector
) -> None:
    name = str(path[-1])
    owner = spoken(path[:-1]) or f"the {model.__name__.lower()}"
    message = f"{owner} has an unknown field {quoted(name)}"
    meant = errors.nearest(name, model.model_fields)
    help = errors.suggest(name, model.model_fields)
    if help and not meant and len(path) == 1 and "entities" in model.model_fields:
        help += "; a section that only holds YAML anchors needs a name that starts with x-"
    errors.add(path, message, help, in_name=True)
    if meant and meant not in siblings:
        errors.mark_invalid((*path[:-1], meant))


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


def _stand_in(mismatch: _Mismatch) -> object:
    """None removes the part. A required field must stay, and so must a list's item, for the others' positions."""
    if mismatch.error["type"] == "missing":
        return _FITS_ANY_SCALAR
    if isinstance(mismatch.path[-1], int) and not mismatch.in_name:
        return {} if _is_model(mismatch.within) else _FITS_ANY_SCALAR
    return None


def _patched(data: Any, stand_ins: list[tuple[SchemaPath, object]]) -> Any:
    """A copy with each stand-in at its path."""
    by_step: dict[str | int, list[tuple[SchemaPath, object]]] = {}
    for path, stand_in in stand_ins:
        if not path:
            return stand_in
        by_step.setdefault(path[0], []).append((path[1:], stand_in))
    entries = dict(data.items() if isinstance(data, Mapping) else enumerate(data))
    for step, inner in by_step.items():
        entries[step] = _patched(entries.get(step), inner)
        if entries[step] is None:
            del entries[step]
    return entries if isinstance(data, Mapping) else list(entries.values())
