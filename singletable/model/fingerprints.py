"""A layout as a Revision. Tables record these fingerprints, so what goes into one must never change."""

from collections.abc import Collection, Mapping

from singletable.model.layout import AccessPath, Claim, Key, Layout, StoredEntity
from singletable.model.revision import (
    VALUE_PREFIX,
    EntityRevision,
    PatternKeys,
    Revision,
    fingerprint_of,
    index_fingerprints,
)
from singletable.model.template import SHARD, Slot, Template, fold

CLAIM_PREFIX = "!"
"""Starts the fingerprint of a claim, among an entity's written keys."""


def claim_fingerprint(entity: StoredEntity, claim: Claim) -> str:
    return CLAIM_PREFIX + key_fingerprint(entity, claim.key)


def value_fingerprint(entity: StoredEntity, field: str) -> str:
    return VALUE_PREFIX + fingerprint_of([key_fingerprint(entity, entity.key), field])


def key_fingerprint(entity: StoredEntity, key: Key) -> str:
    """Of the key's fields, spelling and `when`. An attribute counts by where it is stored, not by its name."""
    spelled = _spelling(entity, key)
    return fingerprint_of(spelled if key is entity.key else [_spelling(entity, entity.key), spelled])


def revision_of(layout: Layout, added: Collection[str] = (), moves: Mapping[str, tuple[str, ...]] = {}) -> Revision:
    """`added` are the keys that migrations brought; `moves` has each table key's predecessors."""
    reads: dict[str, list[AccessPath]] = {}
    for access in layout.access_paths.values():
        if access.ready:
            reads.setdefault(access.pattern.entity, []).append(access)
    entities = {}
    for name, entity in layout.entities.items():
        if entity.removed:
            continue
        # A library changes its keys at once and by itself, so only its table keys and indexes are guarded.
        keys = () if layout.settings.library else entity.keys
        written = {key_fingerprint(entity, key): key for key in keys if own_fields(entity, key)}
        table_key = key_fingerprint(entity, entity.key)
        values = _filled_values(entity, added)
        claims = {claim_fingerprint(entity, claim): claim for claim in entity.claims}
        claimed = {key: f"the claims on {' with '.join(claim.attributes)}" for key, claim in claims.items()}
        # Code that relies on a value being unique reads its claims, as a pattern reads its key.
        relied_on = {
            f"unique.{one.name}": PatternKeys(None, (key,)) for key, one in claims.items() if not one.unsettled
        }
        entities[name] = EntityRevision(
            table_key,
            {fingerprint: "/".join(key.fields) for fingerprint, key in written.items()} | values | claimed,
            {
                access.pattern.short_name: PatternKeys(access.index, _needs(entity, access, written))
                for access in reads.get(name, ())
            }
            | relied_on,
            tuple(sorted({*values, *({*written, *claims}.intersection(added))})),
            moves.get(table_key, ()),
        )
    indexes = index_fingerprints(layout.table.to_create_table())
    unused = indexes.keys() - {access.index for access in layout.access_paths.values()}
    return Revision(entities, indexes, tuple(sorted(unused & {index.name for index in layout.settings.indexes})))


def own_fields(entity: StoredEntity, key: Key) -> set[str]:
    """The fields that items have only because the key is written."""
    return set(key.fields).difference(entity.key.fields, (one.field for one in entity.attributes.values()))


def _filled_values(entity: StoredEntity, added: Collection[str]) -> dict[str, str]:
    """An index can be keyed on plain attributes, so one that stored items may lack is backfilled like a key.

    One that has a default stays after its migration, so that a table which missed that can still be mended.
    """
    values = {}
    for one in sorted(entity.attributes.values(), key=lambda one: one.field or ""):
        is_unsettled = one.name in entity.unsettled
        if one.field and (is_unsettled or (one.default is not None and not one.optional)):
            fingerprint = value_fingerprint(entity, one.field)
            if is_unsettled or fingerprint in added:
                values[fingerprint] = one.field
    return values


def _needs(entity: StoredEntity, access: AccessPath, written: Mapping[str, Key]) -> tuple[str, ...]:
    fields = own_fields(entity, access.key)
    if fields and (fingerprint := key_fingerprint(entity, access.key)) in written:
        return (fingerprint,)
    return tuple(sorted(fingerprint for fingerprint, key in written.items() if fields.intersection(key.fields)))


def _spelling(entity: StoredEntity, key: Key) -> list[object]:
    key_only = list(dict.fromkeys((*entity.key.names, *key.names, *(clause.attribute for clause in key.when))))

    def stored(name: str) -> object:
        attribute = entity.attributes.get(name)
        if attribute and attribute.path:
            return attribute.path
        return name if name == SHARD else (attribute and attribute.field) or key_only.index(name)

    def piece(part: str | Slot, template: Template) -> object:
        if isinstance(part, str):
            return fold(part, template.case)
        spelling = {
            "escaped": part.escaped and template.delimiter,
            "pad": part.pad,
            "width": part.value_type.width,
            "case": template.case or part.value_type.case,
            **part.added_spelling,
        }
        # Defaults are left out, so that a later release can add a modifier without moving a fingerprint.
        return [stored(part.name), {name: value for name, value in spelling.items() if value}]

    parts = [[part.field, part.type, [piece(one, part.template) for one in part.template.parts]] for part in key.parts]
    when = sorted(fingerprint_of([stored(clause.attribute), clause.exists, clause.values]) for clause in key.when)
    return [len(key.partition), parts, when, key.shards]
