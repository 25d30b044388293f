"""Gives each entity that has a `model` the attributes of its class, refined by those that the schema states."""

import re
from collections.abc import Collection, Iterator
from pathlib import Path

from singletable.base.application import failure_text, fresh_imports
from singletable.base.grouping import grouped
from singletable.keys.values import text_of
from singletable.model.attribute import ValueType
from singletable.model.attribute_types import TIME_FORMATS, TYPES
from singletable.schema import models
from singletable.schema.attributes import canonical
from singletable.schema.classes.annotations import Spec
from singletable.schema.classes.reading import ClassInfo, read_class
from singletable.schema.classes.references import Reference, module_name, reference_to
from singletable.schema.errors import ErrorCollector, quoted
from singletable.schema.scalars import as_tuple
from singletable.schema.settings import declare_settings


def with_classes(schema: models.Schema, errors: ErrorCollector) -> models.Schema:
    """The schema as if every attribute were written out, with each `model` as "package.module:Class"."""
    found = _read_classes(schema, errors)
    table = schema.table
    for name, (_, info) in found.items():
        table = _with_table_of(name, info, table, errors)
    key_fields = {*_key_fields(schema, table), *(field for _, info in found.values() for field in info.index_fields)}
    used = {name for entity in schema.entities.values() for name in _names_in(entity)}
    entities = dict(schema.entities)
    for name, (model, info) in found.items():
        # A class may hold its keys, as PynamoDB's must. Those are no attributes, unless the schema uses them as such.
        own = {n: spec for n, spec in info.attributes.items() if n in used or spec.get("field", n) not in key_fields}
        entity = entities[name]
        version = entity.version or info.version
        if version and version in own:
            own[version] = {field: value for field, value in own[version].items() if field != "default"}
        attributes = _refined(name, entity, own, table.delimiter, errors)
        entities[name] = entity.model_copy(update={"attributes": attributes, "model": model, "version": version})
    return schema.model_copy(update={"entities": entities, "table": table})


def _read_classes(schema: models.Schema, errors: ErrorCollector) -> dict[str, tuple[str, ClassInfo]]:
    file = schema.path or schema.defined_in
    folder = file.parent if file else Path.cwd()
    found, references = {}, dict[str, Reference]()

    def refuse(name: str, cause: str, help: str | None = None) -> None:
        errors.add(("entities", name, "model"), f"{name}'s model cannot be read: {cause}", help)
        errors.mark_invalid(("entities", name, "attributes"))

    def read(name: str, reference: Reference, cls: type | None = None) -> None:
        try:
            found[name] = str(reference), read_class(cls or reference.load())
        except (Exception, SystemExit) as error:
            where, text = failure_text(error)
            help = "its module runs wherever the schema is read, so keep it free of settings and connections"
            refuse(name, f"{where} raised {text}" if where else f"{reference}: {error}", where and help)

    for name, entity in schema.entities.items():
        if isinstance(cls := entity.model, type):
            is_script = cls.__module__ in ("__main__", "<run_path>")
            module = module_name(file.resolve(), folder)[1] if file and is_script else cls.__module__
            read(name, Reference(module, cls.__qualname__), cls)
        elif entity.model is not None:
            try:
                references[name] = reference_to(str(entity.model), folder)
            except ValueError as error:
                refuse(name, str(error))
    for folders, names in grouped(references, lambda name: references[name].folders).items():
        with fresh_imports(folders, {references[name].module.partition(".")[0] for name in names}):
            for name in names:
                read(name, references[name])
    return dict(sorted(found.items()))


def _with_table_of(
    entity: str, info: ClassInfo, table: models.TableOptions, errors: ErrorCollector
) -> models.TableOptions:
    """A PynamoDB model names the table's key fields and TTL. The schema need not, but may not name others."""
    for option, field in info.table.items():
        stated = getattr(table, option)
        stated = getattr(stated, "field", stated)
        if option not in table.model_fields_set:
            table = table.model_copy(update={option: field})
        elif field != (info.attributes.get(stated, {}).get("field", stated) if option == "ttl" else stated):
            theirs, ours = (quoted(one) if one else "none" for one in (field, stated))
            message = f"the {option} of {entity}'s model is {theirs}, but the table's is {ours}"
            errors.add(("entities", entity, "model"), message, also=("table", option))
    return table


def _parts_of(entity: models.Entity) -> list[str | models.KeyPart]:
    keys = [entity.key, *(pattern.key for pattern in entity.patterns.values())]
    return [part for key in keys if key for part in (key.partition, key.sort) if part]


def _key_fields(schema: models.Schema, table: models.TableOptions) -> Iterator[str]:
    settings = declare_settings(table, schema.new_errors())
    yield from (field.name for field in (settings.partition_key, settings.sort_key) if field)
    yield from (field.name for index in settings.indexes for field in index.partition + index.sort)
    for entity in schema.entities.values():
        yield from (part.field for part in _parts_of(entity) if not isinstance(part, str) and part.field)


def _names_in(entity: models.Entity) -> Iterator[str]:
    yield from entity.attributes
    for part in _parts_of(entity):
        yield from re.findall(r"\{([^{}:?]+)", part if isinstance(part, str) else part.template)
    for pattern in entity.patterns.values():
        yield from (*as_tuple(pattern.by), *as_tuple(pattern.order), *as_tuple(pattern.filter), *pattern.when)
    for names in entity.unique.values():
        yield from as_tuple(names)


def _refined(
    name: str, entity: models.Entity, own: dict[str, Spec], delimiter: str, errors: ErrorCollector
) -> dict[str, str | models.Attribute]:
    attributes: dict[str, str | models.Attribute] = {}
    for attribute in {**own, **entity.attributes}:
        at, given = ("entities", name, "attributes", attribute), entity.attributes.get(attribute)
        stated = {} if given is None else models.stated_fields(given)
        if given and attribute not in own:
            attributes[attribute] = given
            if not _may_be_added(attribute, stated, own):
                help = errors.suggest(attribute, own) or "add it to the class"
                errors.add(at, f"{name}'s model has no attribute {quoted(attribute)} to refine", help, in_name=True)
            continue
        spec = own[attribute]
        if (stated.get("type") or "").split()[:-1] == ["optional"]:
            stated |= {"type": stated["type"].split()[-1], "optional": True}
        if not _narrows(stated.get("type") or spec["type"], stated.get("format"), spec):
            message = f"{name}.{attribute} is of type {spec['type']} in its model, so it cannot be {stated['type']}"
            errors.add(at, message, "change the class, or remove the type here", also=("entities", name, "model"))
            errors.mark_invalid(at)
            continue
        replaced = ("enum", "const") if stated.keys() & {"enum", "const"} else ()
        merged = {field: value for field, value in spec.items() if field not in replaced} | stated
        if "default" in merged and "default" not in stated and not _takes_default(merged, delimiter):
            del merged["default"]
        attributes[attribute] = models.Attribute.model_validate(merged)
    return attributes


def _may_be_added(name: str, stated: Spec, own: Collection[str]) -> bool:
    """A map's member, a type marker and a value that lives only in keys need no place in the class."""
    return name.partition(".")[0] in own or "const" in stated or stated.get("field", "") is None


def _narrows(type: str, format: str | None, spec: Spec) -> bool:
    before = spec["type"]
    if type not in TYPES or before in (type, "any"):
        return True
    definition = TIME_FORMATS.get(format or "", TYPES[type]) if TYPES[type].time == "instant" else TYPES[type]
    return definition.kind == TYPES[before].kind and not TYPES[before].time


def _takes_default(spec: Spec, delimiter: str) -> bool:
    """A class's default may be a placeholder, such as "" for an id, that no item is stored with."""
    default = spec["default"]
    if spec.get("optional") or "const" in spec or spec.get("field", "") is None or spec["type"] not in TYPES:
        return False
    if default in ([], {}) or (default == "" and spec.keys().isdisjoint(("enum", "pattern"))):
        return spec["type"] in ("list", "map", "string")
    limits = {field: spec.get(field) for field in ("pattern", "max_length", "width")}
    try:
        canonical(text_of(default) or str(default), ValueType(spec["type"], **limits), delimiter)
    except ValueError:
        return False
    return "enum" not in spec or str(default).lower() in {str(value).lower() for value in spec["enum"]}
