"""Numbers as DynamoDB stores them, and their canonical text."""

from decimal import Context, Decimal

from singletable.model.limits import NUMBER_DIGITS

_SMALL = 10**NUMBER_DIGITS
_FRACTIONS = (Decimal, float)
_EXPONENTS = range(-130, 126)
# Its own, because the thread's context rounds to 28 digits and the application may change it.
_CONTEXT = Context(prec=NUMBER_DIGITS, Emin=-999, Emax=999, traps=[])
# Wide enough for any two of DynamoDB's numbers, so that a sum is refused and never rounded.
_WIDE = Context(prec=300)


def number(value: object) -> tuple[int | Decimal, str]:
    """The value as boto3 takes it, and its text: plain decimal, with no exponent, trailing zeros or -0."""
    if type(value) is int and -_SMALL < value < _SMALL:
        return value, str(value)
    if isinstance(value, _FRACTIONS):
        exact = value if isinstance(value, Decimal) else Decimal(float.__repr__(value))
        text = str(exact)
        if len(text) <= NUMBER_DIGITS and exact and text.replace(".", "").lstrip("-").isdigit():
            return exact, text.rstrip("0").removesuffix(".") if "." in text else text
    elif isinstance(value, int) and not isinstance(value, bool):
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
        raise ValueError(f"has more than DynamoDB's {NUMBER_DIGITS} significant digits")
    text = format(shortest, "f")
    return Decimal(text) if len(text) <= NUMBER_DIGITS else shortest, text


def integer(value: object) -> tuple[int | Decimal, str]:
    converted = number(value)
    if "." in converted[1]:
        raise ValueError("must be a whole number")
    return converted


def exact_sum(one: int | Decimal, other: int | Decimal) -> Decimal:
    return _WIDE.add(one, other)


def number_of(text: str) -> Decimal:
    try:
        return Decimal(number(Decimal(text))[0])
    except ArithmeticError:
        raise ValueError("must be a number") from None
