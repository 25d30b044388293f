"""Comparisons for a pattern's `filter` attributes, as in `total=gt(100)`."""

from typing import Any, Generic, TypeVar

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)


class Comparison(Generic[T_co]):
    """An operator of DynamoDB's expressions, with its operands."""

    def __init__(self, operator: str, *operands: T_co) -> None:
        self.operator, self.operands = operator, operands

    def __repr__(self) -> str:
        return f"Comparison({self.operator!r}, ...)" if self.operator else "ANY"


ANY: Comparison[Any] = Comparison("")
"""No filter. None is refused, so that a value which went missing never widens a query."""


def ne(value: T) -> Comparison[T]:
    """Any other value, or none."""
    return Comparison("<>", value)


def lt(value: T) -> Comparison[T]:
    """Less than the value."""
    return Comparison("<", value)


def le(value: T) -> Comparison[T]:
    """At most the value."""
    return Comparison("<=", value)


def gt(value: T) -> Comparison[T]:
    """Greater than the value."""
    return Comparison(">", value)


def ge(value: T) -> Comparison[T]:
    """At least the value."""
    return Comparison(">=", value)


def between(low: T, high: T) -> Comparison[T]:
    """From `low` to `high`, both included."""
    return Comparison("BETWEEN", low, high)


def one_of(first: T, *others: T) -> Comparison[T]:
    """Equal to any of the values."""
    return Comparison("IN", first, *others)


def begins_with(prefix: T) -> Comparison[T]:
    """Text or bytes that start with the prefix."""
    return Comparison("begins_with", prefix)
