"""Puts every key on an index."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from singletable.model.declaration import Declaration
from singletable.model.layout import Layout
from singletable.model.limits import INCLUDED_PER_TABLE
from singletable.model.table import Projection
from singletable.planner.groups import Group, Kind, with_markers
from singletable.planner.packing import Packing, Problem, merged, pack
from singletable.planner.problems import ConflictGraph
from singletable.planner.sites import Site, Sites
from singletable.planner.tenancy import commonest_kind, keep_homes, locked_tenants

# The search for the least cost is approximate, so a difference this small is no reason to move stored keys.
COST_TOLERANCE = 1.005


class Packed(NamedTuple):
    """One kind of keys. `groups` are the problem's nodes."""

    kind: Kind
    groups: Sequence[Group]
    problem: Problem
    packing: Packing


class Placer:
    def __init__(self, declaration: Declaration, sites: Sites, groups: Sequence[Group], locked: Layout | None) -> None:
        self._declaration = declaration
        self._sites = sites
        self._groups = groups
        self._tenants = locked_tenants(locked, sites)

    def place(self, *, repack: bool) -> list[Packed]:
        for group in self._groups:
            if group.site:
                group.move_to(group.site)
        overloadable = self._sites.overloadable({group.site or group.home for group in self._groups})
        keep_homes([group for group in self._groups if not repack or group.home not in overloadable], self._tenants)
        self._replace_outgrown(self._sites)
        free: dict[Kind, list[Group]] = {}
        for group in self._groups:
            if not group.site:
                free.setdefault(group.kind, []).append(group)
        vacated = self._vacated(overloadable) if repack else {}
        shared = [site for site in overloadable if site not in vacated]
        # Each kind's least share of the quota is held back, so that an earlier one cannot spend it on savings.
        least = {kind: _most_of_one_entity(groups) for kind, groups in free.items()}
        packed = []
        for kind in free:
            del least[kind]
            in_use = {group.site for group in self._groups} | {site for site in self._sites if site.declared}
            spare = self._declaration.max_indexes - sum(1 for site in in_use if site and not site.local)
            old = [site for site, held_by in vacated.items() if held_by == kind]
            packed.append(self._pack(kind, self._open_to(kind, shared), old, spare - sum(least.values())))
        return packed

    def _pack(self, kind: Kind, sites: list[Site], old: list[Site], max_new: int) -> Packed:
        groups = [group for group in self._groups if group.kind == kind and (not group.site or group.site in sites)]
        tenants = {site: self._tenants.get(site, []) for site in (*sites, *old)}
        graph = ConflictGraph(groups, tenants, self._declaration, INCLUDED_PER_TABLE - self._names_outside(sites))
        problem = graph.problem(sites, max_new)
        packed = Packed(kind, groups, problem, pack(problem))
        reused, packing = self._reusing(graph, sites, old, packed.packing)
        bins = [*sites, *reused]
        for group, number in zip(groups, packing.bin_of, strict=True):
            if number == len(bins):
                bins.append(self._sites.create(None, None, None, sorted_=bool(kind.shape[1])))
            group.move_to(bins[number])
            self._sites.note_types(group.keys[0].key)
        self._replace_outgrown(reused, also_for_cost=True)
        return packed

    def _names_outside(self, sites: Sequence[Site]) -> int:
        """How many attributes the other indexes INCLUDE, as far as they are known."""
        needs: dict[Site, list[Projection]] = {site: [] for site in self._sites if site.declared}
        for group in self._groups:
            if group.site:
                needs.setdefault(group.site, []).append(group.need)
        return sum(len((site.projection or merged(on)).fields) for site, on in needs.items() if site not in sites)

    def _reusing(
        self, graph: ConflictGraph, sites: list[Site], old: list[Site], best: Packing
    ) -> tuple[list[Site], Packing]:
        """A packing as good as `best` that leaves keys in as many of the `old` GSIs' fields as it can."""
        for count in range(min(best.new_bins, len(old)), 0, -1):
            packing = pack(graph.problem(sites, best.new_bins - count, reshaped=old[:count]))
            used = len({number for number in packing.bin_of if number >= len(sites)})
            if used <= best.new_bins and packing.cost <= best.cost * COST_TOLERANCE:
                return old[:count], packing
        return [], best

    def _open_to(self, kind: Kind, sites: Iterable[Site]) -> list[Site]:
        taken = {group.site for group in self._groups if group.kind != kind}
        return [site for site in sites if site not in taken and self._sites.accepts(site, kind.shape)]

    def _vacated(self, overloadable: Iterable[Site]) -> dict[Site, Kind]:
        """The locked GSIs that a repack may give up, those best worth keeping first, and who would keep each."""
        held = {group.site for group in self._groups}
        residents = {
            site: [group for group in self._groups if group.home is site]
            for site in overloadable
            if not site.named and site not in held
        }

        def worth(site: Site) -> tuple[bool, int]:
            return all(group.fits_under(site) for group in self._groups), len(residents[site])

        nobody = Kind(((), ()), None, None)
        ranked = sorted(residents, key=worth, reverse=True)
        return {site: commonest_kind(residents[site]) if residents[site] else nobody for site in ranked}

    def _replace_outgrown(self, sites: Iterable[Site], *, also_for_cost: bool = False) -> None:
        """A GSI is never edited: one whose projection no longer suits makes way for a new one on the same fields."""
        for site in sites:
            if site.named or site.local or site.projection is None:
                continue
            groups = [group for group in self._groups if group.site is site]
            exact = with_markers(merged(g.need for g in groups), {field for g in groups for field in g.markers})
            costs = [group.cost for group in groups if group.cost] if also_for_cost else []
            dearer = sum(cost(site.projection) for cost in costs) > sum(cost(exact) for cost in costs) * COST_TOLERANCE
            if dearer or not all(group.fits_under(site) for group in groups):
                self._sites.replace(site)


def _most_of_one_entity(groups: Iterable[Group]) -> int:
    return max(Counter(planned.entity.name for group in groups for planned in group.keys).values())
