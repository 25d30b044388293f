"""Numbers as DynamoDB stores them, and their canonical text."""

from decimal import Context, Decimal

_DIGITS = 38
_SMALL = 10**_DIGITS
_EXPONENTS = range(-130, 126)
# Its own, because the thread's context rounds to 28 digits and the application may change it.
_CONTEXT = Context(prec=_DIGITS, Emin=-999, Emax=999, traps=[])


def number(value: object) -> tuple[int | Decimal, str]:
    """The value as boto3 takes it, and its text: plain decimal, with no exponent, trailing zeros or -0."""
    if isinstance(value, Decimal):
        exact, text = value, str(value)
        if len(text) <= _DIGITS and text.replace(".", "").isdigit():
            return value, text.rstrip("0").removesuffix(".") if "." in text else text
    elif isinstance(value, float):
        exact = Decimal(float.__repr__(value))
    elif isinstance(value, int) and not isinstance(value, bool):
        if -_SMALL < value < _SMALL:
            return int(value), int.__repr__(value)
        exact = Decimal(value)
    else:
        raise ValueError(f"must be a number, not {type(value).__name__}")
    if not exact.is_finite():
        raise ValueError("must be a finite number")
    if not exact:
        return Decimal(0), "0"
    if exact.adjusted() not in _EXPONENTS:
        raise ValueError("is outside DynamoDB's range for numbers, 1E-130 to under 1E+126")
    shortest = exact.normalize(_CONTEXT)
    if shortest != exact:
        raise ValueError(f"has more than DynamoDB's {_DIGITS} significant digits")
    text = format(shortest, "f")
    return Decimal(text) if len(text) <= _DIGITS else shortest, text


def integer(value: object) -> tuple[int | Decimal, str]:
    converted = number(value)
    if "." in converted[1]:
        raise ValueError("must be a whole number")
    return converted


def number_of(text: str) -> Decimal:
    try:
        return Decimal(number(Decimal(text))[0])
    except ArithmeticError:
        raise ValueError("must be a number") from None
