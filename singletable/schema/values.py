"""Checks a value that a schema states, in an enum, a const or a `when`, against its attribute's promise."""

import re
from datetime import datetime
from decimal import Decimal

from singletable.model.attribute import Domain

_BOOLEANS = dict.fromkeys(("true", "yes", "on"), "true") | dict.fromkeys(("false", "no", "off"), "false")
_NUMBER = r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]{1,3})?"
_DATE = r"[0-9]{4}-[0-9]{2}-[0-9]{2}"
_FORMS = {
    "email": (r"(?s).+@.+", "an email address"),
    "ulid": (r"[0-7][0-9A-HJKMNP-TV-Z]{25}", "an upper-case ULID"),
    "uuid": (r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", "a lower-case UUID"),
    "date": (_DATE, "a date such as 2025-01-10"),
    "timestamp": (_DATE + r"T[0-9]{2}:[0-9]{2}:[0-9]{2}\.[0-9]{3}Z", "a timestamp such as 2025-01-10T12:00:00.000Z"),
}


def canonical(text: str, domain: Domain, delimiter: str) -> str:
    """The value's canonical text. Raises ValueError with the rest of a sentence that starts with the value."""
    if not text:
        raise ValueError("is empty")
    if domain.type == "boolean":
        if text.lower() not in _BOOLEANS:
            raise ValueError("is not true or false")
        text = _BOOLEANS[text.lower()]
    elif domain.stored_type == "N":
        text = _number(text, domain)
    else:
        _check_text(text, domain.type, delimiter)
    if domain.max_length is not None and len(text) > domain.max_length:
        raise ValueError(f"is longer than its max_length of {domain.max_length}")
    if domain.pattern is not None:
        from singletable.regex import full_match

        if not full_match(domain.pattern, text):
            raise ValueError("does not match its pattern")
    return text


def _number(text: str, domain: Domain) -> str:
    if not re.fullmatch(_NUMBER, text):
        raise ValueError("is not a number")
    text = format(Decimal(text), "f")
    text = text.rstrip("0").removesuffix(".") if "." in text else text
    text = "0" if text == "-0" else text
    if domain.type == "integer" and "." in text:
        raise ValueError("is not an integer")
    if domain.width is not None and (text.startswith("-") or len(text) > domain.width):
        raise ValueError(f"is not between 0 and {'9' * domain.width}, as its width promises")
    return text


def _check_text(text: str, type: str, delimiter: str) -> None:
    if re.search("[\ud800-\udfff]", text):
        raise ValueError("holds half of a surrogate pair, which is no character")
    if type == "id" and delimiter in text:
        raise ValueError(f'holds the delimiter "{delimiter}", which an id never does')
    if type in _FORMS:
        form, description = _FORMS[type]
        if not re.fullmatch(form, text) or (type in ("date", "timestamp") and not _is_in_the_calendar(text)):
            raise ValueError(f"is not {description}")


def _is_in_the_calendar(text: str) -> bool:
    try:
        datetime.fromisoformat(text)
    except ValueError:
        return False
    return True
