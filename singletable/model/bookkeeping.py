"""What the client stores for itself: receipts, and claims on unique values. Tables hold them, so none may change."""

from collections.abc import Mapping, Sequence

from singletable.model.attribute import Attribute
from singletable.model.layout import Claim, Key, KeyPart
from singletable.model.template import Slot, Template, escape

RECEIPTS = "singletable:writes"
"""A list of the latest writes that must not apply twice."""

TOTAL = "singletable:total:"
"""Before a counter's field: its value after the last add that left a receipt."""

OWNER = "singletable:owner"
"""A claim item's one attribute besides its key: a map that is the table key of the item with the value."""

_FIXED_SORT = {"N": "0", "B": "00"}


def is_bookkeeping(field: str) -> bool:
    return field == RECEIPTS or field.startswith(TOTAL)


def claim_of(
    name: str, names: Sequence[str], attributes: Mapping[str, Attribute], table_key: Key, delimiter: str
) -> Claim:
    """The claim on these attributes of an entity. Its key names no entity, so that several can share the name."""
    parts: list[str | Slot] = [f"UNIQUE{delimiter}{escape(name, delimiter)}"]
    for attribute in names:
        parts += [delimiter, Slot(attribute, attributes[attribute].value_type, escaped=attribute != names[-1])]
    template = Template.of(parts, None, delimiter)
    # A constant sort key would put every claim into one partition of an inverted GSI.
    partition, *sort = (
        KeyPart(field, key_type, template if key_type == "S" else Template.of([_FIXED_SORT[key_type]], None, delimiter))
        for field, key_type, _ in table_key.parts
    )
    return Claim(name, Key((partition,), tuple(sort)))
