"""Resolves one entity, with its `version` and `unique`, which the client enforces."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from singletable.model.access_pattern import TABLE, AccessPattern, WrittenKey
from singletable.model.attribute import Attribute, ValueType
from singletable.model.declaration import DeclaredEntity, Update, Usage, Workload
from singletable.model.settings import Settings
from singletable.schema import limits, models
from singletable.schema.attributes import declare_attributes
from singletable.schema.errors import ErrorCollector, quoted
from singletable.schema.patterns import PatternResolver
from singletable.schema.scalars import as_tuple
from singletable.schema.symbols import SymbolTable
from singletable.schema.written_keys import names_in, table_key


def declare_entity(name: str, given: models.Entity, settings: Settings, errors: ErrorCollector) -> DeclaredEntity:
    symbols = declare_attributes(name, given.attributes, settings, errors)
    key = table_key(given.key, symbols)
    if len(given.patterns) > limits.PATTERNS_PER_ENTITY:
        message = f"{name} has more than the limit of {limits.PATTERNS_PER_ENTITY} patterns"
        errors.add((*symbols.path, "patterns"), message)
    patterns = tuple(PatternResolver(*entry, symbols, key).resolve() for entry in sorted(given.patterns.items()))
    _check_unstored(symbols, key, patterns)
    unique = _unique_values(given, symbols, key)
    if given.version is not None:
        keyed = set(names_in(key)).union(*unique.values())
        for each in patterns:
            keyed.update(each.by, each.order, names_in(each.key), (clause.attribute for clause in each.when))
        _check_version(given.version, symbols, keyed)
    return replace(assemble_entity(given, symbols, key, patterns), unique=unique)


def assemble_entity(
    given: models.Entity, symbols: SymbolTable, key: WrittenKey, patterns: tuple[AccessPattern, ...]
) -> DeclaredEntity:
    """Joins the keys and patterns, whether the schema's own or a library's, to the rest of the entity."""
    sizes = {name: stated.size for name, stated in given.attributes.items() if not isinstance(stated, str)}
    return DeclaredEntity(
        name=symbols.entity,
        attributes=symbols.attributes,
        key=key,
        patterns=patterns,
        owner=given.owner,
        version=given.version,
        model=given.model,
        usage={pattern.name: _usage(given.patterns.get(pattern.short_name)) for pattern in patterns},
        sizes={name: size for name, size in sizes.items() if size is not None},
        workload=_workload(given.workload, symbols) if given.workload else None,
    )


def _workload(given: models.Workload, symbols: SymbolTable) -> Workload:
    at = (*symbols.path, "workload", "updates")
    updates = tuple(
        Update(symbols.sorted_names(update.attributes, (*at, position, "attributes")), update.count)
        for position, update in enumerate(given.updates)
    )
    return Workload(given.items, given.item_size, given.creates, given.deletes, updates, given.peak_writes)


def _usage(given: models.Pattern | None) -> Usage:
    return Usage(given.description, given.max_items, given.reads, given.page, given.share) if given else Usage()


def _check_unstored(symbols: SymbolTable, key: WrittenKey, patterns: Sequence[AccessPattern]) -> None:
    """A value without a field is read back out of a key, so every item that has the value must have that key."""
    for name, attribute in symbols.attributes.items():
        if attribute.holding_field or attribute.value_type.const is not None or name in names_in(key):
            continue
        if any(_always_holds(name, pattern, symbols) for pattern in patterns):
            continue
        if not any(symbols.errors.touches_invalid((*symbols.path, part)) for part in ("key", "patterns")):
            problem = "has no field and is in no key that every item has, so its value would be lost"
            help = "remove `field: null`, or put it in the table key"
            symbols.report(name, problem, help, (*symbols.path_of(name), "field"))


def _always_holds(name: str, pattern: AccessPattern, symbols: SymbolTable) -> bool:
    if name not in names_in(pattern.key) or pattern.index == TABLE or pattern.when:
        return False
    needed = {*pattern.by, *pattern.order, *names_in(pattern.key)} - {name}
    return not any(other in needed and found.optional for other, found in symbols.attributes.items())


def _unique_values(given: models.Entity, symbols: SymbolTable, key: WrittenKey) -> dict[str, tuple[str, ...]]:
    """A value is unique within its tenant, which therefore leads its attributes."""
    settings = symbols.settings
    tenant = settings.tenant if given.tenant else None
    if given.unique and (settings.partition_key.type or (key.partition.type if key.partition else "S")) != "S":
        message = f"{symbols.entity} has `unique`, whose claims need a table with a String partition key"
        symbols.errors.add((*symbols.path, "unique"), message, "put a literal into the partition key's template")
    unique = {}
    for name in sorted(given.unique):
        at, names = (*symbols.path, "unique", name), as_tuple(given.unique[name])
        if not names or len(set(names)) < len(names):
            symbols.errors.add(at, f"the unique value {quoted(name)} must list one attribute or more, each once")
        for attribute in symbols.find_all(names, at):
            if reason := _why_not_unique(attribute, key):
                symbols.report(attribute.name, f"cannot be unique: {reason}", at=at)
        if tenant and tenant in symbols.attributes:
            names = (tenant, *(one for one in names if one != tenant))
        unique[name] = names
    return unique


def _why_not_unique(attribute: Attribute, key: WrittenKey) -> str | None:
    if not attribute.value_type.fits_template:
        return f"a claim's key cannot hold a {attribute.value_type.type}"
    if attribute.value_type.const is not None:
        return "it is a const, which every item has"
    if attribute.field is None and attribute.name not in names_in(key):
        return "it has no field of its own, and is not in the table key"
    return None


def _check_version(name: str, symbols: SymbolTable, keyed: Collection[str]) -> None:
    """`keyed` holds the attributes that the entity's keys and claims depend on."""
    at = (*symbols.path, "version")
    if (attribute := symbols.find(name, at)) is None:
        return
    subject = f"{symbols.entity}.{name} cannot be the version"
    if attribute.value_type != ValueType("integer") or attribute.field is None:
        symbols.errors.add(at, f"{subject}: it must be a stored integer without constraints", f"write {name}: integer")
    if name in keyed:
        symbols.errors.add(at, f"{subject}: a key is made from it, and it changes with every write", "add another")
    if attribute.default not in (None, "0"):
        symbols.errors.add(at, f"{subject}: the client sets it, so its default can only be 0", "remove `default`")
