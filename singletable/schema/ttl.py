"""Finds the field at which items expire, and refuses attributes that DynamoDB could not expire them by."""

from collections.abc import Sequence
from decimal import Decimal

from singletable.model.attribute import NUMERIC_TYPES, Attribute, Domain
from singletable.schema.faults import Faults, quoted

Attributes = Sequence[tuple[str, Attribute]]
"""Each with its entity's name."""

_PATH = ("table", "ttl")
_EPOCH_DIGITS = 10


def ttl_field(name: str, attributes: Attributes, faults: Faults) -> str | None:
    """`name` is an attribute's, or else a stored field's."""
    holders = [entry for entry in attributes if entry[1].name == name]
    holders = holders or [entry for entry in attributes if entry[1].field == name]
    if not holders:
        if not faults.may_hide_attribute(name):
            help = faults.suggest(name, {attribute.name for _, attribute in attributes})
            faults.add(_PATH, f"the table's ttl is {quoted(name)}, but no entity has that attribute", help)
        return None
    first, field = holders[0][0], holders[0][1].field
    for entity, attribute in holders:
        if attribute.field is None:
            _refuse(entity, attribute, "it is not stored", "remove `field: null`", faults)
        elif field is not None and attribute.field != field:
            cause = f"{first} stores it in another field, and a table expires items by one"
            _refuse(entity, attribute, cause, f"store it in {quoted(field)} too", faults)
    if field is not None:
        _check_types(field, attributes, faults)
    return field


def _check_types(field: str, attributes: Attributes, faults: Faults) -> None:
    """DynamoDB looks at the field, whatever an entity calls it."""
    for entity, attribute in attributes:
        if attribute.field == field and (cause := _why_no_epoch(attribute.domain)):
            written = f"{attribute.name}: {'optional ' * attribute.optional}integer"
            help = (
                f"write `{written}`, and store the moment of expiry in seconds since 1970;"
                " keep a readable time or a duration in another attribute"
            )
            _refuse(entity, attribute, f"{cause}: DynamoDB would never expire these items", help, faults)


def _why_no_epoch(domain: Domain) -> str | None:
    if domain.type not in NUMERIC_TYPES:
        return f"its type is {domain.type}"
    if min(domain.width or _EPOCH_DIGITS, domain.max_length or _EPOCH_DIGITS) < _EPOCH_DIGITS:
        return f"it has fewer than the {_EPOCH_DIGITS} digits of a time in seconds"
    if domain.choices and all(Decimal(text).adjusted() + 1 != _EPOCH_DIGITS for text in domain.choices):
        return "none of its values is a time in seconds"
    return None


def _refuse(entity: str, attribute: Attribute, cause: str, help: str, faults: Faults) -> None:
    at = ("entities", entity, "attributes", attribute.name)
    faults.add(at, f"{entity}.{attribute.name} is the table's ttl, but {cause}", help, also=_PATH)
