"""Binds hand-written templates to an entity's attributes."""

from singletable.documents.nodes import NULL_WORDS
from singletable.model.access_pattern import WrittenKey, WrittenPart
from singletable.model.attribute import ValueType
from singletable.model.declaration import SchemaPath
from singletable.model.modifiers import modifier_named
from singletable.model.template import Slot, Template, TemplateError, parse_template
from singletable.schema import models
from singletable.schema.errors import quoted
from singletable.schema.symbols import SymbolTable

_STAND_IN = ValueType("string")


def table_key(given: models.Key | None, symbols: SymbolTable) -> WrittenKey:
    path, errors, entity = (*symbols.path, "key"), symbols.errors, symbols.entity
    if given is None:
        example = f'{{partition: "{entity.upper()}#{{id}}", sort: {entity.upper()}}}'
        errors.add(path, f"{entity} has no key", f"add its table key, such as key: {example}")
        errors.mark_invalid(path)
        return WrittenKey(None, None)
    key = written_key(given, symbols, path, has_sort=symbols.settings.sort_key is not None)
    if key.partition is None and not errors.touches_invalid((*path, "partition")):
        errors.add(path, f"{entity}'s key has no partition", "add `partition`")
    if not errors.touches_invalid(("table", "sort_key")) and not errors.touches_invalid((*path, "sort")):
        _check_sort(key, symbols)
    for role, part in (("partition", key.partition), ("sort", key.sort)):
        for name in part.template.required_names if part else ():
            if name in symbols.attributes and symbols.attributes[name].optional:
                errors.add(
                    (*path, role),
                    f"{entity}'s table key holds the optional attribute {name}: an item without it could not be stored",
                    f"make {name} required, write {{{name}?}}, or take it out of the table key",
                    also=symbols.path_of(name),
                )
    return key


def written_key(given: models.Key, symbols: SymbolTable, path: SchemaPath, *, has_sort: bool) -> WrittenKey:
    # A file keeps the word `null` as a template's text, but where there is no sort key it can only mean none.
    sort = None if not has_sort and given.sort in NULL_WORDS else given.sort
    return WrittenKey(_part(given.partition, symbols, (*path, "partition")), _part(sort, symbols, (*path, "sort")))


def names_in(key: WrittenKey | None) -> tuple[str, ...]:
    """The attributes that can be read back out of the key."""
    return tuple(name for part in key.parts for name in part.template.whole_names) if key else ()


def _check_sort(key: WrittenKey, symbols: SymbolTable) -> None:
    path, settings = (*symbols.path, "key", "sort"), symbols.settings
    if settings.sort_key and key.sort is None:
        message = f"{symbols.entity}'s key has no sort, but the table has the sort key {settings.sort_key.name}"
        help = f"add one, such as `sort: {symbols.entity.upper()}`, or say `table: {{sort_key: null}}`"
        symbols.errors.add(path, message, help)
    elif key.sort and settings.sort_key is None:
        message = f"{symbols.entity}'s key has a sort, but the table has no sort key"
        symbols.errors.add(path, message, "remove `sort`, or name the table's `sort_key`", also=("table", "sort_key"))


def _part(given: str | models.KeyPart | None, symbols: SymbolTable, path: SchemaPath) -> WrittenPart | None:
    if given is None:
        return None
    if isinstance(given, str):
        text, case, field, at = given, None, None, path
    else:
        text, case, field, at = given.template, given.case, given.field, (*path, "template")
    if symbols.errors.is_invalid(at):
        return None

    def type_of(name: str) -> ValueType:
        attribute = symbols.find(name, at)
        if attribute and attribute.value_type.fits_template:
            return attribute.value_type
        if attribute:
            subject = f"{symbols.entity}.{name}"
            message = f"{subject} is of type {attribute.value_type.type}, which cannot stand in a template"
            symbols.errors.add(at, message, "use text, a number or a boolean", also=symbols.path_of(name))
        symbols.errors.mark_invalid((*at, name))
        return _STAND_IN

    try:
        template = parse_template(text, type_of, case, symbols.settings.delimiter, symbols.declares)
    except TemplateError as error:
        symbols.errors.add(at, f"{symbols.entity}'s template {quoted(text)} is malformed: {error}")
        symbols.errors.mark_invalid(path)
        return None
    if template.parts and all(isinstance(part, Slot) and part.optional for part in template.parts):
        message = f"{symbols.entity}'s template {quoted(text)} could give an empty key, which DynamoDB refuses"
        symbols.errors.add(at, message, "put a literal before it, or remove the `?` to make the key sparse")
    if not _check_slots(template, symbols, at):
        symbols.errors.mark_invalid(path)
        return None
    return WrittenPart(template, template.natural_type, field)


def _check_slots(template: Template, symbols: SymbolTable, at: SchemaPath) -> bool:
    """False if some slot cannot be written."""
    before = len(symbols.errors.findings)
    for slot in template.slots:
        if not slot.modifier and not slot.optional:
            continue
        attribute, subject = symbols.attributes.get(slot.name), f"{symbols.entity}.{slot.name}"
        if attribute is None or not attribute.value_type.fits_template:
            continue
        if slot.modifier and not (modifier := modifier_named(slot.modifier)).takes(slot.value_type):
            message = f"{{{slot.name}:{slot.modifier}}} needs {modifier.needs}, which {subject} is not"
            symbols.errors.add(at, message, "remove the modifier, or change the type", also=symbols.path_of(slot.name))
        if slot.optional and not attribute.optional:
            message = f"{{{slot.name}?}} is for an optional attribute, but every item has {subject}"
            symbols.errors.add(at, message, "remove the `?`, or make it optional", also=symbols.path_of(slot.name))
    return len(symbols.errors.findings) == before
