"""Turns one ElectroDB model into attributes, a table key and a pattern for each of its indexes."""

from collections.abc import Iterator, Mapping
from typing import Literal

from singletable.base.errors import InputError
from singletable.importers.electrodb.json_models import AttributeJson, IndexJson, ModelJson
from singletable.importers.electrodb.keys import KeyWriter, composites, template_of
from singletable.importers.javascript import enum_type, javascript_text, whole_value_pattern
from singletable.importers.models import Model, Uncertainty
from singletable.model.access_pattern import TABLE, AccessPattern, WrittenKey, WrittenPart
from singletable.model.attribute import Attribute, ValueType
from singletable.model.declaration import SchemaPath
from singletable.model.template import Slot

_PLAIN_TYPES = ("string", "number", "boolean", "map", "list", "set")


def read_model(name: str, spec: ModelJson, path: SchemaPath, collections: Mapping[str, str]) -> Model:
    """`collections` gives the name that each of the model's collections has in the schema."""
    primary = primary_index(spec)
    attributes = _attributes(spec, primary)
    writer = KeyWriter(spec, {each: attribute.value_type for each, attribute in attributes.items()})
    keys = {
        pattern: WrittenKey(*writer.parts(index), opaque=index.has_condition)
        for pattern, index in spec.indexes.items()
        if index.type != "composite"
    }
    markers = _markers(spec)
    parts = [part for key in keys.values() for part in key.parts]
    attributes = _as_stored(attributes, parts, markers)
    patterns = {
        pattern: AccessPattern(
            f"{name}.{pattern}",
            name,
            by=tuple(dict.fromkeys(composites(spec, index.pk))),
            returns=_returns(index, attributes),
            key=keys.get(pattern),
            index=index.index or TABLE,
            collections=tuple(sorted({collections[each] for each in index.collection})),
            drops_other_members=True,
            collection_prefixes=tuple(
                sorted((collections[each], prefix) for each, prefix in writer.collection_prefixes(index).items())
            ),
        )
        for pattern, index in sorted(spec.indexes.items())
    }
    return Model(
        name,
        dict(sorted(attributes.items())),
        keys[primary],
        patterns,
        _places(spec, primary, path),
        markers=tuple(markers),
        uncertainties=(*_attribute_uncertainties(name, spec, parts), *_sample_uncertainties(name, spec, keys)),
        read_only=frozenset(each for each, given in spec.attributes.items() if given.read_only),
        generated=frozenset(each for each, given in spec.attributes.items() if given.generated),
        templated_sorts=frozenset(each for each, at in spec.indexes.items() if at.sk and template_of(spec, at.sk)),
        condition_reads={pattern: index.condition_reads for pattern, index in spec.indexes.items()},
    )


def primary_index(spec: ModelJson) -> str:
    unnamed = [pattern for pattern, index in spec.indexes.items() if not index.index]
    if len(unnamed) != 1 or spec.indexes[unnamed[0]].type == "composite":
        raise InputError("exactly one of its indexes must be the table's own, with key fields and no `index` name")
    return unnamed[0]


def _used_by(spec: ModelJson, index: IndexJson) -> list[str]:
    return composites(spec, index.pk) + composites(spec, index.sk)


def _attributes(spec: ModelJson, primary: str) -> dict[str, Attribute]:
    in_text = {name for index in spec.indexes.values() if index.type != "composite" for name in _used_by(spec, index)}
    in_table_key = _used_by(spec, spec.indexes[primary])
    attributes = {}
    for name, given in spec.attributes.items():
        value_type = _value_type(given, name in in_text)
        if name in in_text and not value_type.fits_template:
            raise InputError(f'"{name}" is in a key, but its type "{given.type}" is not string, number or boolean')
        # A default is often added to a model later, so it is relied on only where a key depends on it.
        always = given.required or name in in_table_key or (given.default is not None and name in in_text)
        attributes[name] = Attribute(name, value_type, given.field or name, optional=not always)
    return attributes


def _value_type(given: AttributeJson, in_key: bool) -> ValueType:
    if isinstance(given.type, list):
        return enum_type(given.type)
    if given.type == "string" and in_key:
        # A setter runs after `validate`, so what it stores need not match.
        return ValueType("id", pattern=whole_value_pattern(given.check) if given.set is None else None)
    return ValueType(given.type if given.type in _PLAIN_TYPES else "any")


def _markers(spec: ModelJson) -> dict[str, Attribute]:
    """The two identifiers. One that shares its name with an attribute is listed under a name of its own."""
    texts = {spec.identifiers.entity: spec.model.entity, spec.identifiers.version: spec.model.version}
    used = {name for index in spec.indexes.values() for name in _used_by(spec, index)}
    names = {field: f"__{field}__" if field in used else field for field in texts}
    return {
        names[field]: Attribute(names[field], ValueType("string", const=text), field) for field, text in texts.items()
    }


def _as_stored(
    attributes: Mapping[str, Attribute], parts: list[WrittenPart], markers: Mapping[str, Attribute]
) -> dict[str, Attribute]:
    """A key or an identifier overwrites the attribute that shares its field, which then lives only inside keys."""
    in_keys = {name for part in parts for name in part.template.names}
    overwritten = {marker.field for marker in markers.values()}
    owners = {attribute.field: attribute for attribute in attributes.values()}
    overwritten |= {part.field for part in parts if part.field in owners and not _keeps(part, owners[part.field])}
    kept = {
        name: attribute._replace(field=None) if attribute.field in overwritten else attribute
        for name, attribute in attributes.items()
    }
    return {name: each for name, each in kept.items() if each.field or name in in_keys} | dict(markers)


def _keeps(part: WrittenPart, attribute: Attribute) -> bool:
    bare = part.template.parts == (Slot(attribute.name, attribute.value_type),)
    return bare and part.template.case is None and part.type == attribute.value_type.stored_type


def _returns(index: IndexJson, attributes: Mapping[str, Attribute]) -> Literal["all", "keys"] | tuple[str, ...]:
    if index.index and isinstance(index.projection, list):
        return tuple(sorted(attributes.keys() & set(index.projection)))
    return "keys" if index.index and str(index.projection).lower() == "keys_only" else "all"


def _attribute_uncertainties(entity: str, spec: ModelJson, parts: list[WrittenPart]) -> Iterator[Uncertainty]:
    for name in sorted({name for part in parts for name in part.template.names}):
        given = spec.attributes[name]
        if given.set is not None:
            yield Uncertainty(
                "attributes",
                name,
                f"a `set` callback decides what {entity}.{name} puts in keys, and it cannot be read",
                f"say what it returns under the entity's attributes, as in `{name}: {_likely_type(given)}`",
                settled_by_type=True,
            )
        if given.type != "number" and any(part.type == "N" and name in part.template.names for part in parts):
            yield Uncertainty(
                "attributes",
                name,
                f"{entity}.{name} is a {given.type} that is cast to a Number key, which the proofs cannot follow",
                "make it a number in the model, or waive this if no two of its values give the same number",
            )


def _likely_type(given: AttributeJson) -> str:
    if isinstance(given.type, list):
        return "{enum: [...]}"
    return "id" if given.type == "string" else given.type


def _sample_uncertainties(entity: str, spec: ModelJson, keys: Mapping[str, WrittenKey]) -> Iterator[Uncertainty]:
    """Another release of ElectroDB may build keys in another way. The samples that it wrote would show it."""
    for pattern, sample in sorted(spec.samples.items()):
        texts = {name: javascript_text(value) for name, value in sample.values.items()}
        parts = keys[pattern].parts if pattern in keys else ()
        for part, theirs in zip(parts, map(javascript_text, sample.keys), strict=False):
            if part.type == "S" and texts.keys() >= set(part.template.names) and part.template.render(texts) != theirs:
                yield Uncertainty(
                    "patterns",
                    pattern,
                    f'your ElectroDB built "{theirs}" for {entity}.{pattern}, not "{part.template.render(texts)}"',
                    "run `singletable import` again; if this stays, this release of ElectroDB is not supported",
                )


def _places(spec: ModelJson, primary: str, path: SchemaPath) -> dict[SchemaPath, SchemaPath]:
    places: dict[SchemaPath, SchemaPath] = {(): path}
    places |= {("attributes", name): (*path, "attributes", name) for name in spec.attributes}
    for pattern in spec.indexes:
        index = (*path, "indexes", pattern)
        places |= {("patterns", pattern): index, ("patterns", pattern, "index"): (*index, "index")}
        for key in [("patterns", pattern, "key"), *([("key",)] if pattern == primary else [])]:
            places |= {key: index, (*key, "partition"): (*index, "pk"), (*key, "sort"): (*index, "sk")}
    return places
