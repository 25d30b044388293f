"""Turns placed keys into a layout: the table with its exact projections, the entities' keys, and the reads."""

import re
from collections.abc import Mapping, Sequence

from singletable.analysis.projections import markers
from singletable.model.declaration import Declaration
from singletable.model.layout import Key, Layout, Read, StoredEntity
from singletable.model.limits import INCLUDED_PER_TABLE
from singletable.model.table import ALL, Index, KeyField, Projection, Table
from singletable.planner.groups import with_markers
from singletable.planner.keyring import Keyring, PlannedKey
from singletable.planner.packing import merged
from singletable.planner.sites import Site, Sites


def assemble(declaration: Declaration, sites: Sites, rings: Mapping[str, Keyring]) -> Layout:
    on_site: dict[Site | None, list[PlannedKey]] = {}
    reads: dict[str, Read] = {}
    for ring in rings.values():
        for planned in ring:
            on_site.setdefault(planned.site, []).append(planned)
            sites.note_types(planned.key)
            index = None if planned is ring.table or not planned.site else planned.site.name
            reads |= {question.name: Read(question, index, planned.key) for question in planned.questions}
    kept = sorted((site for site in sites if site.declared or site in on_site), key=lambda s: natural_order(s.name))
    projections = {site: site.projection or _planned(site, on_site.get(site, []), sites, rings) for site in kept}
    _keep_within_table_limit(projections, sites)

    def fields(names: Sequence[str]) -> tuple[KeyField, ...]:
        return tuple(KeyField(name, sites.type_of(name)) for name in names)

    partition, *sort = fields(sites.table.fields)
    indexes = tuple(Index(s.name, fields(s.partition), fields(s.sort), projections[s], s.local) for s in kept)
    table = Table(partition, sort[0] if sort else None, indexes, declaration.settings.ttl)
    entities = {name: _stored(ring) for name, ring in rings.items()}
    return Layout(declaration.settings, table, entities, dict(sorted(reads.items())))


def natural_order(name: str) -> tuple[list[str], str]:
    """Puts gsi2 before gsi10."""
    return [piece.zfill(12) if piece.isdigit() else piece for piece in re.split(r"([0-9]+)", name)], name


def _stored(ring: Keyring) -> StoredEntity:
    stored = ring.stored_fields()
    keys: dict[Key, None] = {}
    for planned in ring.secondary:
        if not all(stored.outlives_keys(part.field) and stored.part(part.field) == part for part in planned.key.parts):
            keys[planned.key] = None
    entity = ring.entity
    ordered = tuple(sorted(keys, key=lambda key: [natural_order(field) for field in key.fields]))
    return StoredEntity(entity.name, entity.attributes, ring.table.key, ordered, entity.owner)


def _planned(site: Site, keys: Sequence[PlannedKey], sites: Sites, rings: Mapping[str, Keyring]) -> Projection:
    need = merged(planned.need for planned in keys)
    if not need.fields:
        return need
    marked = [ring for ring in rings.values() if markers(ring.entity.attributes)]
    held = [ring for ring in marked if ring.on(site) or ring.stored_fields().key_on(site.partition, site.sort)]
    fields = {field for ring in held for field in markers(ring.entity.attributes)}
    return with_markers(need, fields.difference(site.fields, sites.table.fields))


def _keep_within_table_limit(projections: dict[Site, Projection], sites: Sites) -> None:
    """Gives ALL to the longest planned INCLUDEs. Locked GSIs that are on their way out count until they are gone."""
    leaving = sum(len(index.projection.fields) for index in sites.locked_indexes if not _stays(index, projections))
    planned = sorted((site for site in projections if not site.projection), key=lambda s: -len(projections[s].fields))
    for site in planned:
        total = leaving + sum(len(projection.fields) for projection in projections.values())
        if total > INCLUDED_PER_TABLE and projections[site].fields:
            projections[site] = ALL


def _stays(index: Index, projections: Mapping[Site, Projection]) -> bool:
    return any(site.name == index.name for site in projections)
