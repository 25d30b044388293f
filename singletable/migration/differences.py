"""Lists what changes between two layouts, each with its risk."""

from collections.abc import Collection, Iterator, Sequence

from singletable.base.wording import listed
from singletable.migration.breaking import breaking_changes
from singletable.migration.change import Change, Risk, unique_values
from singletable.migration.entity_change import EntityChange
from singletable.migration.key_limits import index_limits, new_limits
from singletable.migration.transition import Transition
from singletable.model.access_pattern import AccessPattern, WrittenPart
from singletable.model.attribute import Attribute
from singletable.model.declaration import pattern_path
from singletable.model.layout import AccessPath

_RISK_ORDER = ("breaking", "needs-backfill", "several-deployments", "safe")
_SCHEMA_NAMES = {"collections": "collection", "drops_other_members": "collection", "collection_prefixes": "collection"}


def list_changes(
    transition: Transition, renames: Sequence[Change], moves: Sequence[Change], allow_breaking: Collection[str]
) -> tuple[tuple[Change, ...], list[Change]]:
    """Every change, the riskiest first, and the breaking ones that are refused."""
    ambiguous = {change.path: change for change in renames if change.risk == "breaking"}
    breaking = [
        *ambiguous.values(),
        *(one for one in moves if one.path not in ambiguous),
        *breaking_changes(transition),
    ]
    taken = {change.path for change in breaking}
    others = [change for change in (*renames, *_differences(transition)) if change.path not in taken]
    changes = sorted((*breaking, *others), key=lambda one: (_RISK_ORDER.index(one.risk), one.subject, one.description))
    return tuple(changes), [one for one in breaking if one.path in ambiguous or one.entity not in allow_breaking]


def _differences(transition: Transition) -> Iterator[Change]:
    old, new = transition.old, transition.new
    yield from _settings(transition)
    yield from _indexes(transition)
    for name in new.entities.keys() - old.entities.keys():
        yield Change(name, "new entity", "safe", ("entities", name))
    for name in old.entities.keys() - new.entities.keys():
        if transition.stages_items:
            description = "removed; it stays in the proofs until its items are gone"
            yield Change(name, description, "several-deployments", ("entities",))
        else:
            yield Change(name, "removed", "safe", ("entities",))
    for change in transition.entities.values():
        yield from _entity(change, transition.stages_items)
    for name, access in new.access_paths.items():
        yield from _pattern(transition, old.access_paths.get(name), access)
    for name, access in old.access_paths.items():
        if name not in new.access_paths and access.pattern.entity in new.entities:
            yield _removed_pattern(transition, access)


def _settings(transition: Transition) -> Iterator[Change]:
    old, new = transition.old.settings, transition.new.settings
    for name in old._fields:
        if name not in ("indexes", "across_tenants") and getattr(old, name) != getattr(new, name):
            note = _ttl_note(transition) if name == "ttl" else ""
            yield Change("table", f"`{name}` changes{note}", "safe", ("table", name))
    for name in set(old.across_tenants).symmetric_difference(new.across_tenants):
        yield Change(name, "its `tenant` changes", "safe", ("table", "tenant"))


def _ttl_note(transition: Transition) -> str:
    old, new = transition.old.table, transition.new.table
    if not new.ttl:
        return f"; the next deployment must turn it off on {new.former_ttl}, as the constructs do"
    note = "; DynamoDB will delete the items whose time has passed"
    if old.former_ttl not in (None, new.ttl):
        note += f". Deploy this only where TTL on {old.former_ttl} has been off for an hour"
    return note


def _indexes(transition: Transition) -> Iterator[Change]:
    created = {index.name: index for index in transition.creates}
    dropped = {index.name: index for index in transition.drops}
    for name, index in created.items():
        twin = next((other for other in dropped.values() if other.key_fields == index.key_fields), None)
        what = f"replaces {twin.name} on the same fields" if twin else "new GSI"
        limits = "".join(f"; {one}" for one in index_limits(transition, index))
        description = f"{what}, projecting {index.projection}{limits}"
        yield Change(name, description, "several-deployments", ("table", "indexes", name))
    for name in dropped:
        yield Change(name, "no longer needed, so it is dropped", "several-deployments", ("table", "indexes"))
    redeclared = set(transition.old.settings.indexes).symmetric_difference(transition.new.settings.indexes)
    for name in {index.name for index in redeclared} - created.keys() - dropped.keys():
        yield Change(name, "its declaration changes", "safe", ("table", "indexes", name))


def _entity(change: EntityChange, stages_items: bool) -> Iterator[Change]:
    old, new = change.old, change.new
    path = ("entities", new.name)
    if old.owner != new.owner:
        yield Change(new.name, "its owner changes", "safe", (*path, "owner"))
    if old.version != new.version:
        yield Change(new.name, "its `version` changes", "safe", (*path, "version"))
    for claim in change.added_claims:
        what = "is claimed anew" if claim.name in unique_values(old) else "becomes unique"
        description = f"{' with '.join(claim.attributes)} {what}; `migrate run` lists the duplicates"
        yield Change(f"{new.name}.unique.{claim.name}", description, "needs-backfill", (*path, "unique", claim.name))
    for claim in change.dropped_claims:
        if claim.name not in unique_values(new):
            description = "removed, and its claims with it"
            yield Change(f"{new.name}.unique.{claim.name}", description, "several-deployments", (*path, "unique"))
    if old.key != new.key and old.attributes == new.attributes:
        yield Change(new.name, "its table key is spelled differently, with the same values", "safe", (*path, "key"))
    for name in change.attributes:
        before, after = old.attributes.get(name), new.attributes.get(name)
        if before == after:
            continue
        description = _attribute(before, after)
        risk: Risk = "safe"
        if stages_items and name in change.tightened:
            is_filled = after and after.default is not None and (before is None or before.optional)
            effect = "whose default the backfill writes" if is_filled else "which stored items may not satisfy"
            description, risk = f"{description}, {effect}", "needs-backfill"
        yield Change(f"{new.name}.{name}", description, risk, (*path, "attributes", name))


def _attribute(before: Attribute | None, after: Attribute | None) -> str:
    if after is None:
        return "attribute removed"
    if before is None:
        return f"new {'optional' if after.optional else 'required'} attribute"
    aspects = [
        f"`{name}`"
        for name, was, now in zip(after.value_type._fields, before.value_type, after.value_type, strict=True)
        if was != now
    ]
    what = [f"the attribute has another {listed(aspects)}"] if aspects else []
    if before.default != after.default:
        what.append("its `default` changes")
    if before.optional != after.optional:
        what.append(f"it becomes {'optional' if after.optional else 'required'}")
    return " and ".join(what)


def _pattern(transition: Transition, old: AccessPath | None, new: AccessPath) -> Iterator[Change]:
    pattern, place = new.pattern, new.index or "the table"
    risk: Risk = "several-deployments" if pattern.name in transition.waiting else "safe"
    warning = ""
    if transition.lacks_in_items(new):
        risk = "needs-backfill"
        if not transition.stages_items:
            command = f"singletable backfill --rewrite {pattern.entity}"
            warning = f"; it misses stored items until you run `{command}` after deploying"
    limits = "".join(f"; {one}" for one in new_limits(transition, new))
    if old is None:
        yield Change(pattern.name, f"new pattern, on {place}{warning}{limits}", risk, pattern_path(pattern))
        return
    aspects = _aspects(old.pattern, pattern)
    what = [f"its {listed(aspects)} change{'s' if len(aspects) == 1 else ''}"] if aspects else []
    if old.index != new.index:
        what.append(f"it moves from {old.index or 'the table'} to {place}")
    if not what and warning:
        what.append("its key spells its values differently")
    if risk == "safe" and _retires_key(transition, old):
        risk = "several-deployments"
    if what:
        yield Change(pattern.name, ", and ".join(what) + warning + limits, risk, pattern_path(pattern))


def _aspects(old: AccessPattern, new: AccessPattern) -> list[str]:
    """A written key holds its attributes' types, whose changes are listed with the attributes."""

    def spelling(part: WrittenPart | None) -> tuple[object, ...] | None:
        if part is None:
            return None
        template = part.template
        return template.text, template.case, part.field, part.type, [slot.pad for slot in template.slots]

    def comparable(pattern: AccessPattern) -> dict[str, object]:
        key = pattern.key
        spelled = (spelling(key.partition), spelling(key.sort), key.opaque, key.blank) if key else None
        return {**pattern._asdict(), "key": spelled}

    before, after = comparable(old), comparable(new)
    return list(dict.fromkeys(f"`{_SCHEMA_NAMES.get(name, name)}`" for name in after if before[name] != after[name]))


def _removed_pattern(transition: Transition, access: AccessPath) -> Change:
    path = ("entities", access.pattern.entity, "patterns")
    if _retires_key(transition, access):
        return Change(access.pattern.name, "pattern removed, and its key with it", "several-deployments", path)
    return Change(access.pattern.name, "pattern removed", "safe", path)


def _retires_key(transition: Transition, access: AccessPath) -> bool:
    return transition.stages_items and access.key in transition.entities[access.pattern.entity].dropped
