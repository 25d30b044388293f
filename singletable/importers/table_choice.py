"""A schema describes one table, and a file may define the entities of several."""

from collections.abc import Iterable
from typing import Any

from singletable.base.errors import InputError


def one_table(names: Iterable[str], wanted: str | None) -> str:
    tables = sorted(set(names))
    if wanted is None:
        if len(tables) != 1:
            raise InputError(f"the models are for several tables: pick one of {', '.join(tables)} with --models-of")
        return tables[0]
    if wanted not in tables:
        help = f"use {', '.join(tables)}" if tables else "none names one"
        raise InputError(f'no model is for the table "{wanted}"; {help}')
    return wanted


def without_a_table(found: list[dict[str, Any]]) -> list[str]:
    """The entities that no choice among several tables takes, since they name none."""
    placed = [each for each in found if each.get("table")]
    if len({str(each["table"]) for each in placed}) < 2:
        return []
    return sorted(_entity_names(found) - _entity_names(placed))


def _entity_names(found: list[dict[str, Any]]) -> set[str]:
    return {str(each["model"].get("entity")) for each in found if isinstance(each.get("model"), dict)}


def of_one_table(found: list[dict[str, Any]], wanted: str | None) -> list[dict[str, Any]]:
    """The names are dropped: they often come from the environment, and would make the JSON differ between stages."""
    names = {str(each["table"]) for each in found if each.get("table")}
    chosen = one_table(names, wanted) if names or wanted else None
    kept = [each for each in found if each.get("table") == chosen or (len(names) < 2 and not each.get("table"))]
    return [{name: value for name, value in each.items() if name != "table"} for each in kept]
