"""Resolves one entity."""

from collections.abc import Sequence

from singletable.model.access_pattern import TABLE, AccessPattern, Settings, WrittenKey
from singletable.model.declaration import DeclaredEntity, Update, Usage, Workload
from singletable.schema import limits, models
from singletable.schema.attributes import Scope
from singletable.schema.errors import ErrorCollector
from singletable.schema.guarantees import check_version, declare_unique
from singletable.schema.patterns import PatternResolver
from singletable.schema.scalars import as_tuple
from singletable.schema.written_keys import names_in, table_key


def declare_entity(name: str, given: models.Entity, settings: Settings, errors: ErrorCollector) -> DeclaredEntity:
    scope = Scope(name, given.attributes, settings.delimiter, errors)
    key = table_key(given.key, scope, settings)
    if len(given.patterns) > limits.PATTERNS_PER_ENTITY:
        errors.add(
            (*scope.path, "patterns"), f"{name} has more than the limit of {limits.PATTERNS_PER_ENTITY} patterns"
        )
    resolver = PatternResolver(scope, key, settings)
    patterns = sorted(given.patterns.items())
    resolved = tuple(resolver.pattern(*entry) for entry in patterns)
    _check_unstored(scope, key, resolved)
    unique = declare_unique(given.unique, scope, key, settings, settings.tenant if given.tenant else None)
    if given.version is not None:
        check_version(given.version, scope, key, resolved, unique)
    return DeclaredEntity(
        name=name,
        attributes=scope.attributes,
        key=key,
        patterns=resolved,
        owner=given.owner,
        version=given.version,
        unique=unique,
        model=given.model,
        usage={f"{name}.{pattern}": _usage(stated) for pattern, stated in patterns},
        sizes={
            attribute: stated.size
            for attribute, stated in given.attributes.items()
            if not isinstance(stated, str) and stated.size is not None
        },
        workload=declare_workload(given.workload, scope) if given.workload else None,
    )


def declare_workload(given: models.Workload, scope: Scope) -> Workload:
    updates = []
    for position, update in enumerate(given.updates):
        at = (*scope.path, "workload", "updates", position, "attributes")
        changed = {attribute.name for attribute in scope.find_all(as_tuple(update.attributes), at)}
        updates.append(Update(tuple(sorted(changed)), update.count))
    return Workload(given.items, given.item_size, given.creates, given.deletes, tuple(updates), given.peak_writes)


def _usage(given: models.Pattern) -> Usage:
    return Usage(given.description, given.max_items, given.reads, given.page, given.share)


def _check_unstored(scope: Scope, key: WrittenKey, patterns: Sequence[AccessPattern]) -> None:
    """A value without a field is read back out of a key, so every item that has the value must have that key."""
    for name, attribute in scope.attributes.items():
        if attribute.holding_field or attribute.value_type.const is not None or name in names_in(key):
            continue
        if any(_always_holds(name, pattern, scope) for pattern in patterns):
            continue
        if not any(scope.errors.touches_invalid((*scope.path, part)) for part in ("key", "patterns")):
            scope.errors.add(
                (*scope.path_of(name), "field"),
                f"{scope.entity}.{name} has no field and is in no key that every item has, so its value would be lost",
                "remove `field: null`, or put it in the table key",
            )


def _always_holds(name: str, pattern: AccessPattern, scope: Scope) -> bool:
    if name not in names_in(pattern.key) or pattern.index == TABLE:
        return False
    needed = {*pattern.by, *pattern.order, *names_in(pattern.key)} - {name}
    return not pattern.when and not any(other in needed and found.optional for other, found in scope.attributes.items())
