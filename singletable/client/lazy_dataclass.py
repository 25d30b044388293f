"""Dataclasses whose methods are made on first use. Making them for 100 entities would double a cold start."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar, dataclass_transform

T = TypeVar("T")

_MADE = ("__init__", "__repr__", "__eq__", "__replace__", "__dataclass_fields__", "__dataclass_params__")


@dataclass_transform(kw_only_default=True)
def dataclass(cls: type[T]) -> type[T]:
    """As `dataclasses.dataclass(kw_only=True)`."""
    for name in _MADE:
        setattr(cls, name, _OnFirstUse(cls, name))
    cls.__hash__ = None  # type: ignore[assignment]
    cls.__singletable__ = True  # type: ignore[attr-defined]
    return cls


def fresh(factory: Callable[[], T]) -> T:
    """A default that is made anew for each instance."""
    return partial(factory)  # type: ignore[return-value]


class _OnFirstUse:
    """A stand-in for one of the members that `dataclasses` adds."""

    def __init__(self, cls: type, name: str) -> None:
        self._cls, self._name = cls, name

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        made = _complete(self._cls)
        if self._name not in made:
            raise AttributeError(self._name)
        member = made[self._name]
        return member.__get__(instance, owner) if callable(member) else member

    def __call__(self, instance: object, /, *arguments: Any, **keywords: Any) -> Any:
        return self.__get__(instance)(*arguments, **keywords)


def _complete(cls: type) -> dict[str, Any]:
    """Adds the members, made on a twin of the class so that other threads never see it without them."""
    import dataclasses

    own, annotations = vars(cls), dict(cls.__annotations__)
    defaults = {
        name: dataclasses.field(default_factory=own[name].func) if isinstance(own[name], partial) else own[name]
        for name in annotations
        if name in own
    }
    members = {"__annotations__": annotations, "__module__": __name__, "__doc__": cls.__name__, **defaults}
    twin = vars(dataclasses.dataclass(kw_only=True)(type(cls.__name__, (), members)))
    made = {name: twin[name] for name in _MADE if name in twin}
    for name, member in made.items():
        setattr(cls, name, member)
    return made
