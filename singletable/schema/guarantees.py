"""Resolves an entity's `version` and `unique`, which the client enforces."""

from collections.abc import Mapping, Sequence

from singletable.model.access_pattern import AccessPattern, Settings, WrittenKey
from singletable.model.attribute import Attribute, ValueType
from singletable.model.declaration import DeclaredEntity
from singletable.schema.attributes import Scope
from singletable.schema.errors import ErrorCollector, quoted
from singletable.schema.scalars import as_tuple
from singletable.schema.written_keys import names_in


def declare_unique(
    given: Mapping[str, str | Sequence[str]], scope: Scope, key: WrittenKey, settings: Settings, tenant: str | None
) -> dict[str, tuple[str, ...]]:
    """A value is unique within its tenant, which therefore leads its attributes."""
    if given and (settings.partition_key.type or (key.partition.type if key.partition else "S")) != "S":
        message = f"{scope.entity} has `unique`, whose claims need a table with a String partition key"
        scope.errors.add((*scope.path, "unique"), message, "put a literal into the partition key's template")
    unique = {}
    for name in sorted(given):
        at, names = (*scope.path, "unique", name), as_tuple(given[name])
        if not names or len(set(names)) < len(names):
            scope.errors.add(at, f"the unique value {quoted(name)} must list one attribute or more, each once")
        for attribute in scope.find_all(names, at):
            if reason := _why_not_unique(attribute, key):
                scope.errors.add(at, f"{scope.entity}.{attribute.name} cannot be unique: {reason}")
        if tenant and tenant in scope.attributes:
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


def check_version(
    name: str, scope: Scope, key: WrittenKey, patterns: Sequence[AccessPattern], unique: Mapping[str, Sequence[str]]
) -> None:
    at = (*scope.path, "version")
    if (attribute := scope.find(name, at)) is None:
        return
    subject = f"{scope.entity}.{name} cannot be the version"
    if attribute.value_type != ValueType("integer") or attribute.field is None:
        scope.errors.add(at, f"{subject}: it must be a stored integer without constraints", f"write {name}: integer")
    keyed = {*names_in(key), *(attribute for names in unique.values() for attribute in names)}
    for pattern in patterns:
        keyed.update(pattern.by, pattern.order, names_in(pattern.key), (clause.attribute for clause in pattern.when))
    if name in keyed:
        scope.errors.add(at, f"{subject}: a key is made from it, and it changes with every write", "add another")
    if attribute.default not in (None, "0"):
        scope.errors.add(at, f"{subject}: the client sets it, so its default can only be 0", "remove `default`")


def check_namespaces(entities: Mapping[str, DeclaredEntity], errors: ErrorCollector) -> None:
    """Entities that share a name must spell equal values alike, or each would claim a key of its own."""
    firsts: dict[str, tuple[DeclaredEntity, list[str]]] = {}
    for entity in entities.values():
        for name, names in entity.unique.items():
            if not entity.attributes.keys() >= set(names):
                continue
            forms = [_form(entity.attributes[attribute].value_type) for attribute in names]
            first, theirs = firsts.setdefault(name, (entity, forms))
            is_shuffled = set(names) == set(first.unique[name]) and names != first.unique[name]
            if forms != theirs or is_shuffled:
                own, other = (names, first.unique[name]) if is_shuffled else (forms, theirs)
                errors.add(
                    ("entities", entity.name, "unique", name),
                    f"{entity.name} and {first.name} cannot share the unique value {quoted(name)}: "
                    f"it is [{', '.join(own)}] in one, and [{', '.join(other)}] in the other",
                    "list attributes of the same types and `case` in the same order, or use two names",
                    also=("entities", first.name, "unique", name),
                )


def _form(value_type: ValueType) -> str:
    definition = value_type.definition
    width = f" of width {value_type.width}" if value_type.width else ""
    kind = value_type.type if definition.time else definition.kind
    return kind + width + (f" in {value_type.case} case" if value_type.case else "")
