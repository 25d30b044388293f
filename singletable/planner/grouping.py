"""Sorts things into groups: by a label, or patterns by the collections that link them."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from singletable.model.access_pattern import AccessPattern

_Value = TypeVar("_Value")
_Label = TypeVar("_Label")


def grouped(values: Iterable[_Value], label: Callable[[_Value], _Label]) -> dict[_Label, list[_Value]]:
    groups: dict[_Label, list[_Value]] = {}
    for value in values:
        groups.setdefault(label(value), []).append(value)
    return groups


def linked_collections(patterns: Iterable[AccessPattern]) -> list[list[AccessPattern]]:
    """The members of each collection, with those of every collection that a shared member links to it. By name."""
    linked: dict[str, set[str]] = {}
    members = sorted((pattern for pattern in patterns if pattern.collections), key=lambda pattern: pattern.name)
    for member in members:
        names = set(member.collections).union(*(linked.get(name, ()) for name in member.collections))
        linked |= dict.fromkeys(names, names)
    return list(grouped(members, lambda member: min(linked[member.collections[0]])).values())
