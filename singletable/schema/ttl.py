"""Finds the field at which items expire, and refuses attributes that DynamoDB could not expire them by."""

from collections.abc import Sequence
from decimal import Decimal

from singletable.model.attribute import Attribute, ValueType
from singletable.schema.errors import ErrorCollector, quoted

Attributes = Sequence[tuple[str, Attribute]]
"""Each with its entity's name."""

_PATH = ("table", "ttl")
_EPOCH_DIGITS = 10


def ttl_field(name: str, attributes: Attributes, errors: ErrorCollector) -> str | None:
    """`name` is an attribute's, or else a stored field's."""
    holders = [entry for entry in attributes if entry[1].name == name]
    holders = holders or [entry for entry in attributes if entry[1].field == name]
    if not holders:
        if not errors.may_hide_attribute(name):
            help = errors.suggest(name, {attribute.name for _, attribute in attributes})
            errors.add(_PATH, f"the table's ttl is {quoted(name)}, but no entity has that attribute", help)
        return None
    first, field = holders[0][0], holders[0][1].field
    for entity, attribute in holders:
        if attribute.path:
            _refuse(entity, attribute, "it is a member of a map", "store it in a field of its own", errors)
        elif attribute.field is None:
            _refuse(entity, attribute, "it is not stored", "remove `field: null`", errors)
        elif field is not None and attribute.field != field:
            cause = f"{first} stores it in another field, and a table expires items by one"
            _refuse(entity, attribute, cause, f"store it in {quoted(field)} too", errors)
    if field is not None:
        _check_types(field, attributes, errors)
    return field


def _check_types(field: str, attributes: Attributes, errors: ErrorCollector) -> None:
    """DynamoDB looks at the field, whatever an entity calls it."""
    for entity, attribute in attributes:
        if attribute.field == field and (cause := _why_no_epoch(attribute.value_type)):
            written = f"{attribute.name}: {'optional ' * attribute.optional}integer"
            help = (
                f"write `{written}`, and store the moment of expiry in seconds since 1970,"
                " as `{type: timestamp, format: epoch}` does; keep a readable time or a duration in another attribute"
            )
            _refuse(entity, attribute, f"{cause}: DynamoDB would never expire these items", help, errors)


def _why_no_epoch(value_type: ValueType) -> str | None:
    if value_type.type == "timestamp" and value_type.format != "epoch":
        return "its type is timestamp" + (f" in the format {value_type.format}" if value_type.format else "")
    if not value_type.is_number:
        return f"its type is {value_type.type}"
    if min(value_type.width or _EPOCH_DIGITS, value_type.max_length or _EPOCH_DIGITS) < _EPOCH_DIGITS:
        return f"it has fewer than the {_EPOCH_DIGITS} digits of a time in seconds"
    if value_type.choices and all(Decimal(text).adjusted() + 1 != _EPOCH_DIGITS for text in value_type.choices):
        return "none of its values is a time in seconds"
    return None


def _refuse(entity: str, attribute: Attribute, cause: str, help: str, errors: ErrorCollector) -> None:
    at = ("entities", entity, "attributes", attribute.name)
    errors.add(at, f"{entity}.{attribute.name} is the table's ttl, but {cause}", help, also=_PATH)
