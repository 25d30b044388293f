"""Poses the packing of one kind of keys as a graph problem."""

from collections.abc import Mapping, Sequence

from singletable.analysis.clashes import Tenant, clashes, pairs_of_one_entity
from singletable.model.declaration import Declaration
from singletable.planner.groups import Group
from singletable.planner.packing import Bin, Node, Problem
from singletable.planner.sites import Site


class ConflictGraph:
    """The conflicts among some groups, and the locked GSIs from which those who are there now bar each."""

    def __init__(
        self, groups: Sequence[Group], locked: Mapping[Site, list[Tenant]], declaration: Declaration, max_names: int
    ) -> None:
        self.groups = groups
        self._max_names = max_names
        self._declaration = declaration
        self._conflicts: list[set[int]] = [set() for _ in groups]
        self._barred: list[set[Site]] = [set() for _ in groups]
        owners = [(at, planned) for at, group in enumerate(groups) for planned in group.keys]
        homes = [site for site, tenants in locked.items() for _ in tenants]
        tenants = [tenant for group in groups for tenant in group.tenants()]
        tenants += [tenant for residents in locked.values() for tenant in residents]
        # The groups' own keys come first among the tenants, and each pair has its lower position first.
        own = len(owners)
        for one, other in (*pairs_of_one_entity(tenants), *clashes(tenants, declaration.settings.isolation)):
            if one >= own:
                continue
            at, planned = owners[one]
            if other >= own:
                if (site := homes[other - own]) is not planned.home:
                    self._barred[at].add(site)
            elif (rival := owners[other][0]) != at:
                self._conflicts[at].add(rival)
                self._conflicts[rival].add(at)

    def problem(self, sites: Sequence[Site], max_new: int, *, reshaped: Sequence[Site] = ()) -> Problem:
        """The bins are `sites`, then `reshaped`, whose projections may be planned afresh."""
        number = {site: at for at, site in enumerate((*sites, *reshaped))}
        nodes = [
            Node(
                group.name,
                group.need,
                group.cost,
                group.excess,
                allowed=frozenset(
                    at
                    for site, at in number.items()
                    if not group.site and site not in barred and (at >= len(sites) or group.fits_under(site))
                ),
                pinned=number[group.site] if group.site else None,
                home=number.get(group.home) if group.home else None,
                fields=group.stored_fields,
            )
            for group, barred in zip(self.groups, self._barred, strict=True)
        ]
        bins = [*(Bin(site.name, site.projection) for site in sites), *(Bin(site.name, None) for site in reshaped)]
        conflicts = [frozenset(others) for others in self._conflicts]
        return Problem(nodes, conflicts, bins, self._declaration.index_charge, max_new, self._max_names)
