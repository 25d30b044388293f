"""Groups values by a label. Unlike `itertools.groupby`, it needs no sorted input."""

from collections.abc import Callable, Iterable
from typing import TypeVar

_Value = TypeVar("_Value")
_Label = TypeVar("_Label")


def grouped(values: Iterable[_Value], label: Callable[[_Value], _Label]) -> dict[_Label, list[_Value]]:
    groups: dict[_Label, list[_Value]] = {}
    for value in values:
        groups.setdefault(label(value), []).append(value)
    return groups
