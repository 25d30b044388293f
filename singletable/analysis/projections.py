"""What a pattern needs an index to project, and what a given projection lacks."""

from collections.abc import Iterable

from singletable.analysis.item_sets import Attributes
from singletable.model.access_pattern import AccessPattern
from singletable.model.layout import AccessPath, Key, Layout
from singletable.model.libraries import library_named
from singletable.model.table import ALL, Projection


def needed_projection(pattern: AccessPattern, attributes: Attributes, keys: tuple[Key, Key]) -> Projection:
    """`keys` are the table key and the index's own, which are always projected."""
    if pattern.returns == "all":
        return ALL
    wanted = _wanted(pattern, attributes)
    if any(_in_other_keys(name, attributes, keys) for name in wanted):
        return ALL
    return Projection.of(field for name in wanted if (field := attributes[name].holding_field)).without(_fields(keys))


def unprojected(
    pattern: AccessPattern, attributes: Attributes, keys: tuple[Key, Key], projection: Projection
) -> tuple[str, ...]:
    """The attributes that the pattern returns or filters on, and that an index with this projection lacks."""
    if projection == ALL:
        return ()
    present = {None, *projection.fields, *_fields(keys)}
    return tuple(
        name
        for name in _wanted(pattern, attributes)
        if attributes[name].holding_field not in present or _in_other_keys(name, attributes, keys)
    )


def lost_by(access: AccessPath, layout: Layout, projection: Projection) -> tuple[str, ...]:
    """What a read loses under this projection. ElectroDB drops every row that lacks its identifiers."""
    entity = layout.entities[access.pattern.entity]
    pattern = access.pattern
    if library_named(layout.settings.library).filters_rows and isinstance(pattern.returns, tuple):
        identifiers = (name for name, attribute in entity.attributes.items() if attribute.value_type.const is not None)
        pattern = pattern._replace(returns=(*pattern.returns, *identifiers))
    return unprojected(pattern, entity.attributes, (entity.key, access.key), projection)


def markers(attributes: Attributes) -> set[str]:
    """The fields of `const` attributes, which are part of every planned INCLUDE that holds the entity."""
    return {one.field for one in attributes.values() if one.field and one.value_type.const is not None}


def _wanted(pattern: AccessPattern, attributes: Attributes) -> list[str]:
    returned: Iterable[str] = attributes if pattern.returns == "all" else ()
    if isinstance(pattern.returns, tuple):
        returned = pattern.returns
    return sorted({*returned, *pattern.filter})


def _in_other_keys(name: str, attributes: Attributes, keys: tuple[Key, Key]) -> bool:
    attribute = attributes[name]
    if attribute.holding_field is not None or attribute.value_type.const is not None:
        return False
    return not any(name in template.whole_names for key in keys for template in key.templates)


def _fields(keys: tuple[Key, Key]) -> list[str]:
    return [field for key in keys for field in key.fields]
