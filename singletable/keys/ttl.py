"""The TTL attribute's values. DynamoDB takes any, and silently never expires an item unless it is epoch seconds."""

import time
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from typing import Any

from singletable.keys.numbers import number
from singletable.keys.values import Converter

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
# September 2001, or a duration of 31 years; and the end of the year 9999, or 1978 in milliseconds.
EARLIEST, _LATEST = 1_000_000_000, 253_402_300_800
_WANTED = "is the table's TTL, so it must be epoch seconds or an aware datetime"


def ttl_converter(convert: Converter = number) -> Converter:
    def checked(value: object) -> tuple[Any, str]:
        value = epoch_seconds(value)
        if isinstance(value, bool) or not isinstance(value, int | float | Decimal):
            raise ValueError(f"{_WANTED}, not {type(value).__name__}")
        seconds = number(value)[0]
        if seconds > _LATEST:
            raise ValueError(f"{_WANTED}: it is so large that it looks like milliseconds")
        # Zero is the usual way to say "never": DynamoDB ignores a time that is over five years past.
        if seconds < EARLIEST and seconds != 0:
            raise ValueError(f"{_WANTED}: it is so small that it looks like a duration")
        return convert(value)

    return checked


def has_expired(stored: object) -> bool:
    """DynamoDB ignores a TTL that is years in the past, so a small number such as 0 means never."""
    return isinstance(stored, int | Decimal) and EARLIEST <= stored <= int(time.time())


def epoch_seconds(value: object) -> object:
    """A datetime in whole seconds, and anything else as it is."""
    if not isinstance(value, datetime):
        return value
    if value.utcoffset() is None:
        raise ValueError("is a naive datetime, which could be in any time zone: give it a tzinfo")
    return (value - _EPOCH) // timedelta(seconds=1)
