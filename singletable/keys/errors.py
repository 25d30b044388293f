"""The key builder's errors. They name attributes but never show values, which may be personal and end up in logs."""

from collections.abc import Iterable


class InvalidValueError(ValueError):
    """A value that cannot be used. Its arguments are the entity, the attribute and a reason: "is not in its enum"."""

    def __str__(self) -> str:
        return "{}.{} {}".format(*self.args)


def unknown_name(problem: str, name: object, known: Iterable[str]) -> ValueError:
    from difflib import get_close_matches

    nearest = get_close_matches(str(name), sorted(known), n=1)
    return ValueError(f"{problem} {name!r}" + (f"; did you mean {nearest[0]!r}?" if nearest else ""))
