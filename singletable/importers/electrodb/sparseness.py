"""What ElectroDB does about a secondary key when values are missing.

It writes a key once any of its attributes has a value. A half that has only some of its values is refused, and a half
that has none is written up to its first attribute, unless that leaves nothing.
"""

from collections.abc import Mapping

from singletable.model.access_pattern import WrittenKey, WrittenPart
from singletable.model.attribute import Attribute


def blank_parts(key: WrittenKey, attributes: Mapping[str, Attribute]) -> list[WrittenPart]:
    """The halves that can be written without their values."""
    if key.partition is None or key.sort is None:
        return []
    return [
        part
        for part, other in ((key.partition, key.sort), (key.sort, key.partition))
        if _may_lack_all(part, attributes) and part.template.leading_literal
        if other.template.names and not set(other.template.names) & set(part.template.names)
    ]


def is_never_written(key: WrittenKey, stored_anyway: set[str | None]) -> bool:
    parts = key.parts
    return not any(part.template.names for part in parts) and any(part.field not in stored_anyway for part in parts)


def is_missed_by_updates(key: WrittenKey, attributes: Mapping[str, Attribute], stored_anyway: set[str | None]) -> bool:
    """An update writes only the halves whose attributes it sets, so never a constant partition."""
    partition, sort = key.partition, key.sort
    if partition is None or sort is None or partition.template.names or partition.field in stored_anyway:
        return False
    return _may_lack_all(sort, attributes)


def _may_lack_all(part: WrittenPart, attributes: Mapping[str, Attribute]) -> bool:
    return bool(part.template.names) and all(attributes[name].optional for name in part.template.names)
