"""Dated prices in dollars, from prices.json or from a user's file of the same shape."""

import json
from functools import cache
from pathlib import Path
from typing import NamedTuple

from singletable.base.errors import InputError

LABELS = ("region", "as_of")
HIGHEST_PRICE = 1_000_000


class Prices(NamedTuple):
    """One Region's prices in dollars, on a date."""

    region: str
    as_of: str
    million_writes: float
    million_reads: float
    wcu_hour: float
    rcu_hour: float
    gb_month: float

    def __str__(self) -> str:
        return ", ".join(filter(None, (self.region, self.as_of)))


@cache
def list_prices() -> Prices:
    return Prices(**json.loads(Path(__file__).with_name("prices.json").read_text(encoding="utf-8")))


def read_prices(path: Path) -> Prices:
    """The list prices, with those that the file gives in their place."""
    try:
        given = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not JSON in UTF-8: {error}") from None
    if not isinstance(given, dict):
        raise InputError(f'{path} must hold an object of prices, such as {{"million_writes": 0.75}}')
    for name, value in given.items():
        if name not in Prices._fields:
            raise InputError(f"{path}: {name!r} is not one of {', '.join(Prices._fields)}")
        if name in LABELS and not isinstance(value, str):
            raise InputError(f"{path}: {name} must be text")
        if name not in LABELS and not (type(value) in (int, float) and 0 <= value <= HIGHEST_PRICE):
            raise InputError(f"{path}: {name} must be a number of dollars from 0 to {HIGHEST_PRICE:,}")
    return list_prices()._replace(**{"region": path.name, "as_of": "", **given})
