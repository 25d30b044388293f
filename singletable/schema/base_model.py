"""The base of the schema's models: it remembers where Python code made one, and reports errors as findings."""

import sys
from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel, ConfigDict, ValidationError

from singletable.base.findings import Location
from singletable.model.declaration import SchemaPath
from singletable.schema.errors import ErrorCollector, dotted

Origin = tuple[str, int]


class SchemaModel(BaseModel):
    """A part of a schema, which remembers the line of Python that made it."""

    # A slot, because pydantic's private attributes cost a Python call for each object that a file makes.
    __slots__ = ("_origin",)

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True, allow_inf_nan=False)

    if not TYPE_CHECKING:

        def __init__(self, /, **fields):
            caller = sys._getframe(1)
            origin = caller.f_code.co_filename, caller.f_lineno
            try:
                super().__init__(**fields)
            except ValidationError:
                errors = ErrorCollector(partial(locate_in, fields, origin))
                self._explain(fields, errors)
                raise errors.error() from None
            object.__setattr__(self, "_origin", origin)

        # Otherwise pydantic would call it for nested parts too, and stop at the first that is wrong.
        __init__.__pydantic_base_init__ = True

    @classmethod
    def _explain(cls, fields: dict[str, Any], errors: ErrorCollector) -> None:
        from singletable.schema.validation_errors import salvage

        salvage(cls, fields, errors)


def locate_in(value: object, origin: Origin | None, path: SchemaPath) -> Location:
    """Where Python code constructed the innermost part on the path."""
    origin = getattr(value, "_origin", origin)
    for step in path:
        if isinstance(value, SchemaModel):
            value = vars(value).get(str(step))
        elif isinstance(value, Mapping):
            value = value.get(step)
        elif isinstance(value, list | tuple) and isinstance(step, int) and step < len(value):
            value = value[step]
        else:
            break
        if isinstance(value, SchemaModel):
            origin = getattr(value, "_origin", origin)
    file, line = origin or (None, None)
    return Location(file, line, dotted(path))
