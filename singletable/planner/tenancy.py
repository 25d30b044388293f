"""Who is on each locked GSI, and who may stay there."""

from collections import Counter
from collections.abc import Sequence

from singletable.analysis.clashes import Tenant
from singletable.model.layout import Layout
from singletable.model.question import Question
from singletable.planner.groups import Group, Kind
from singletable.planner.sites import Site, Sites


def locked_tenants(locked: Layout | None, sites: Sites) -> dict[Site, list[Tenant]]:
    """The keys that stored items have now. A newcomer must get along with all of them, also with those that leave."""
    if locked is None:
        return {}
    readers: dict[tuple[str, str], list[Question]] = {}
    for read in locked.reads.values():
        if read.index:
            readers.setdefault((read.index, read.question.entity), []).append(read.question)
    tenants: dict[Site, list[Tenant]] = {}
    for (index, entity), questions in readers.items():
        if site := sites.named(index):
            key = locked.reads[questions[0].name].key
            tenants.setdefault(site, []).append(Tenant(entity, locked.entities[entity].attributes, key, questions))
    return tenants


def keep_homes(groups: Sequence[Group], tenants: dict[Site, list[Tenant]]) -> None:
    """Leaves each locked key where it is, unless the schema now keeps it apart or a fixed projection fails it."""
    pinned_kinds = {group.site: group.kind for group in groups if group.site}
    at_home: dict[Site, list[Group]] = {}
    for group in groups:
        if group.home and not group.site:
            at_home.setdefault(group.home, []).append(group)
    for site, residents in at_home.items():
        kind = pinned_kinds.get(site) or commonest_kind(residents)
        present = {tenant.entity for tenant in tenants.get(site, ())}
        for group in residents:
            has_room = all(planned.home is site or planned.entity.name not in present for planned in group.keys)
            if group.kind == kind and has_room and (not site.named or group.fits_under(site)):
                group.move_to(site)
            else:
                for planned in group.keys:
                    planned.home = None


def commonest_kind(groups: Sequence[Group]) -> Kind:
    """In a tie, the keys that did not ask to be apart stay."""
    counts = Counter(group.kind for group in groups)
    return min(counts, key=lambda kind: (-counts[kind], kind.alone is not None, kind.owner is not None))
