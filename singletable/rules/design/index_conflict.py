from collections.abc import Sequence
from itertools import combinations

from singletable.analysis.membership import attribute_part
from singletable.analysis.serving import stored_form
from singletable.base.findings import Finding, Findings, Location, Party, Rule
from singletable.base.grouping import grouped
from singletable.base.wording import listed, quoted
from singletable.model.access_pattern import TABLE
from singletable.model.attribute import Attribute, KeyType
from singletable.model.declaration import pattern_path
from singletable.model.layout import AccessPath, Key, KeyPart, StoredEntity
from singletable.model.table import Index
from singletable.rules.design.context import DESIGN, DesignContext

RULE = Rule(
    id="index-conflict",
    severity="error",
    when="one entity has two keys on an index or two values for one stored field, or entities disagree on an index's "
    "key fields or types",
    why="A field holds one value, so an item is in an index at most once. A key in the wrong field never enters the "
    "index, and one of the wrong type makes DynamoDB refuse the whole write. Pins that put different owners, or a "
    "`dedicated` pattern and another, on one GSI contradict the schema.",
    remedy="Remove a pin, or pin one of the patterns to another index. Where a field is the "
    "cause, rename it with `field`.",
    example="""
      entities:
        Order:
          attributes: {id: id, store: id, buyer: id}
          key: {partition: "ORDER#{id}", sort: ORDER}
          patterns:
            of_store: {index: gsi1, key: {partition: "STORE#{store}", sort: ORDER}}
    -       of_buyer: {index: gsi1, key: {partition: "BUYER#{buyer}", sort: ORDER}}
    +       of_buyer: {index: gsi2, key: {partition: "BUYER#{buyer}", sort: ORDER}}
    """,
)
_TYPE_WORDS = {"S": "a String", "N": "a Number", "B": "Binary"}
_ONE_TEMPLATE_TYPE = (
    "give every entity one type in that field, or use another field. A template that is exactly one number is a "
    "Number key; a prefix or a `width` makes it text"
)


@DESIGN.register(RULE, guards_steps=True)
def check(context: DesignContext) -> Findings:
    table = context.layout.table
    types = {field.name: field.type for field in table.attribute_definitions}
    yield from _declared_types(context, types)
    for entity in context.layout.entities.values():
        if entity.key.fields != table.field_names:
            at = [context.at_key(entity.name, TABLE, "partition")]
            yield _wrong_fields(context, entity.name, entity.key, "the table", table.field_names, at)
        yield from _shared_fields(context, entity)
        yield from _two_keys(context, entity)
        yield from _two_values(context, entity)
        yield from _wrong_types(context, entity, types)
    for index in table.indexes:
        reads = [access for access in context.layout.access_paths.values() if access.index == index.name]
        for access in reads:
            if (access.key.fields, len(access.key.partition)) != (index.field_names, len(index.partition)):
                at = [context.at_pattern(access.pattern, "key"), context.at_index(index.name)]
                yield _wrong_fields(context, access.pattern.name, access.key, index.name, index.field_names, at)
        if not index.local and not context.in_transit:
            yield from _forbidden_sharing(context, index, reads)


def _if_imported(context: DesignContext, parties: list[Party]) -> list[Party]:
    """The key builder would lose a value, so these can be waived only where a library writes the items."""
    return parties if context.layout.settings.library else []


def _wrong_fields(
    context: DesignContext, owner: str, key: Key, place: str, fields: Sequence[str], at: list[Location]
) -> Finding:
    return RULE.finding(
        f"{owner}'s key does not fit {place}: it is written to {listed(key.fields)}, "
        f"but {place} is keyed on {listed(fields)}",
        at=at,
        help=f"give the key one part for each of {place}'s fields, and no other `field`",
        parties=_if_imported(context, [(owner,)]),
    )


def _shared_fields(context: DesignContext, entity: StoredEntity) -> Findings:
    stored: dict[str, str] = {}
    for attribute in entity.attributes.values():
        name, field = attribute.name, attribute.field
        if field is not None and (first := stored.setdefault(field, name)) != name:
            yield RULE.finding(
                f"{entity.name}'s {first} and {name} would overwrite each other: both are stored in {quoted(field)}",
                at=[context.at("entities", entity.name, "attributes", one) for one in (name, first)],
                help="give each its own `field`",
            )


def _keys_on_same_fields(entity: StoredEntity) -> list[list[Key]]:
    return [keys for keys in grouped(entity.keys, lambda key: key.fields).values() if len(keys) > 1]


def _two_keys(context: DesignContext, entity: StoredEntity) -> Findings:
    for keys in _keys_on_same_fields(entity):
        reads = [access for key in keys for access in _readers(context, entity, key)[:1]]
        names = [access.pattern.name for access in reads]
        index = next((access.index for access in reads if access.index), listed(keys[0].fields))
        count = "two" if len(keys) == 2 else len(keys)
        purpose = f", for {listed(names)}" if names else ""
        yield RULE.finding(
            f"{entity.name} needs {count} keys in {index}{purpose}, but an item has only one",
            at=[context.at_pattern(access.pattern, "index") for access in reads]
            or [context.at("entities", entity.name)],
            help="remove one pin, or pin one of them to another index"
            if any(access.pattern.index for access in reads)
            else "take one of them out of the collection, or give them the same `by`, `order` and `when`",
            parties=_if_imported(context, [(name, entity.name) for name in names]),
        )


def _two_values(context: DesignContext, entity: StoredEntity) -> Findings:
    delimiter = context.layout.settings.delimiter
    reported = {field for keys in _keys_on_same_fields(entity) for field in keys[0].fields}
    plain = {attribute.field: attribute for attribute in entity.attributes.values()}
    values: dict[str, KeyPart] = {}
    for key in (entity.key, *entity.keys):
        for part in key.parts:
            if part.field in plain:
                values.setdefault(part.field, attribute_part(plain[part.field], delimiter))
            first = values.setdefault(part.field, part)
            if first is part or part.field in reported or _same_value(first, part, entity):
                continue
            reported.add(part.field)
            readers = _readers(context, entity, key) if key is not entity.key else []
            owner = pattern_path(readers[0].pattern) if readers else ("entities", entity.name)
            held = f"the attribute {plain[part.field].name}" if part.field in plain else quoted(first.template.text)
            yield RULE.finding(
                f"{entity.name}'s field {part.field} would have to hold both {held} and the key "
                f"{quoted(part.template.text)}",
                at=[context.at(*owner, "key")],
                help="store one of them under another `field`",
                parties=_if_imported(context, [(entity.name,)]),
            )


def _same_value(one: KeyPart, other: KeyPart, entity: StoredEntity) -> bool:
    return stored_form(Key((one,)), entity.attributes) == stored_form(Key((other,)), entity.attributes)


def _readers(context: DesignContext, entity: StoredEntity, key: Key) -> list[AccessPath]:
    reads = (access for index in context.layout.table.indexes for access in context.reads_of(entity.name, index.name))
    return [access for access in reads if access.key == key]


def _wrong_types(context: DesignContext, entity: StoredEntity, types: dict[str, KeyType]) -> Findings:
    written: dict[str, tuple[str, Location, str]] = {}
    for attribute in entity.attributes.values():
        value_type = attribute.value_type
        if attribute.field in types and value_type.kind != "any" and value_type.stored_type != types[attribute.field]:
            at = context.at("entities", entity.name, "attributes", attribute.name)
            help = _retyping(context, attribute, types[attribute.field])
            written[attribute.field] = (f"of type {value_type.type}", at, help)
    plain = {attribute.field for attribute in entity.attributes.values()}
    for key in (entity.key, *entity.keys):
        for part in key.parts:
            if part.field not in plain and types.get(part.field, part.type) != part.type:
                index = next((access.index for access in _readers(context, entity, key) if access.index), TABLE)
                at = context.at_key(entity.name, index, "sort" if part in key.sort else "partition")
                flags = [slot.name for slot in part.template.slots if slot.value_type.kind == "boolean"]
                help = f"a boolean is text in a key: make {part.field} a String, or store {listed(flags)} as an integer"
                is_flag = flags and types[part.field] == "N"
                written[part.field] = (_TYPE_WORDS[part.type], at, help if is_flag else _ONE_TEMPLATE_TYPE)
    for field, (actual, at, help) in written.items():
        yield RULE.finding(
            f"DynamoDB would refuse {entity.name} items: their {field} is {actual}, "
            f"but as a key {field} is {_TYPE_WORDS[types[field]]}",
            at=[at],
            help=help,
        )


def _retyping(context: DesignContext, attribute: Attribute, wanted: KeyType) -> str:
    """Advice for an attribute that is itself a key field."""
    name, kind = attribute.name, attribute.value_type.kind
    if attribute.value_type.stored_type:
        return f"make {name} {_TYPE_WORDS[wanted]} as well, or store it under another `field`"
    cause = f"a key is a String, a Number or Binary, never a {kind}: "
    if kind != "boolean":
        return cause + f"key the index on another attribute, or store {name} under another `field`"
    if context.layout.settings.library:
        return cause + f"in the model, store {name} as text, or put it in a key field that the library composes"
    if attribute.field in context.layout.table.field_names:
        return cause + f"store {name} as text, with `{{enum: [yes, no]}}`, or put it in the template of a String key"
    return cause + (
        f"store {name} as text, with `{{enum: [yes, no]}}`; or take it out of the index's declared keys, and name it "
        "in the pattern's `by` or `when`, so that the planner derives a key"
    )


def _declared_types(context: DesignContext, types: dict[str, KeyType]) -> Findings:
    settings = context.layout.settings
    fields = [settings.partition_key, settings.sort_key, *(f for i in settings.indexes for f in i.partition + i.sort)]
    for name in sorted({f.name for f in fields if f and f.type and types.get(f.name, f.type) != f.type}):
        yield RULE.finding(
            f"DynamoDB would refuse the table: the key field {name} is declared with two types",
            at=[context.at("table", "indexes")],
            help=f"give {name} one type wherever it is a key",
        )


def _forbidden_sharing(context: DesignContext, index: Index, reads: list[AccessPath]) -> Findings:
    """The planner keeps these apart, so only a pin or a collection brings them together."""
    owners = {context.layout.entities[access.pattern.entity].owner: access for access in reversed(reads)}
    pairs = [(one, other, "have different owners") for one, other in combinations(owners.values(), 2)]
    pairs += [
        (one, other, "are not to share one: the first is `dedicated`")
        for one in reads
        if one.pattern.dedicated
        for other in reads
        if other is not one and set(one.pattern.collections).isdisjoint(other.pattern.collections)
    ]
    for one, other, cause in pairs:
        yield RULE.finding(
            f"{one.pattern.name} and {other.pattern.name} are both on {index.name}, but {cause}",
            at=[context.at_pattern(access.pattern) for access in (one, other)],
            help="remove the pin or the collection that brings them together",
            parties=[context.party(access.pattern.entity, index.name) for access in (one, other)],
        )
