"""The units that are packed: a key, or the keys of a collection, which go to one GSI together."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from singletable.analysis.clashes import Tenant
from singletable.analysis.projections import markers
from singletable.cost.pricing import key_pricer
from singletable.model.declaration import Declaration
from singletable.model.table import Projection
from singletable.planner.families import families
from singletable.planner.keyring import PlannedKey
from singletable.planner.packing import merged
from singletable.planner.sites import Shape, Site, shape_of


class Kind(NamedTuple):
    """Only groups of one kind share a GSI. `alone` names a group that shares with none."""

    shape: Shape
    owner: str | None
    alone: str | None


@dataclass(eq=False)
class Group:
    keys: list[PlannedKey]
    declaration: Declaration

    @cached_property
    def name(self) -> str:
        return min(question.name for planned in self.keys for question in planned.questions)

    @cached_property
    def kind(self) -> Kind:
        first = self.keys[0]
        alone = not self.declaration.settings.overload or any(planned.dedicated for planned in self.keys)
        return Kind(shape_of(first.key), first.entity.owner, self.name if alone else None)

    @property
    def site(self) -> Site | None:
        return next((planned.site for planned in self.keys if planned.site), None)

    @property
    def home(self) -> Site | None:
        return next((planned.home for planned in self.keys if planned.home), None)

    @cached_property
    def need(self) -> Projection:
        return with_markers(merged(planned.need for planned in self.keys), self.markers)

    @cached_property
    def markers(self) -> set[str]:
        return {field for planned in self.keys for field in markers(planned.entity.attributes)}

    @cached_property
    def stored_fields(self) -> frozenset[str]:
        return frozenset(one.field for planned in self.keys for one in planned.entity.attributes.values() if one.field)

    @cached_property
    def cost(self) -> Callable[[Projection], float] | None:
        pricers = [key_pricer(self.declaration, one.entity.name, one.key, one.questions) for one in self.keys]
        priced = [pricer for pricer in pricers if pricer]
        return (lambda projection: sum(pricer(projection) for pricer in priced)) if priced else None

    def excess(self, projection: Projection) -> int:
        """How many of its attributes it would project without need. ALL counts one more: it takes future ones too."""
        if projection.type == "ALL":
            return sum(len(spare) + 1 for spare in self._unneeded)
        return sum(len(spare.intersection(projection.fields)) for spare in self._unneeded)

    def fits_under(self, site: Site) -> bool:
        projection = site.projection
        if projection is None or projection.type == "ALL":
            return True
        if projection.fields and not site.declared and not self.markers <= {*projection.fields, *site.fields}:
            return False
        return all(planned.is_covered(question, projection) for planned in self.keys for question in planned.questions)

    def move_to(self, site: Site) -> None:
        """A key whose shape is not the site's keeps its own fields, and the rules report it."""
        for planned in self.keys:
            if not planned.site:
                planned.site = site
                if (len(planned.key.partition), len(planned.key.sort)) == (len(site.partition), len(site.sort)):
                    planned.key = site.holding(planned.key)

    def tenants(self) -> list[Tenant]:
        return [Tenant(one.entity.name, one.entity.attributes, one.key, one.questions) for one in self.keys]

    @cached_property
    def _unneeded(self) -> list[set[str]]:
        return [
            {one.field for one in planned.entity.attributes.values() if one.field}.difference(need.fields)
            for planned in self.keys
            if (need := planned.need).type != "ALL"
        ]


def group_keys(keys: Sequence[PlannedKey], declaration: Declaration) -> list[Group]:
    key_of = {question.name: planned for planned in keys for question in planned.questions}
    together: dict[PlannedKey, list[PlannedKey]] = {planned: [planned] for planned in keys}
    for family in families(question for planned in keys for question in planned.questions if question.collections):
        joined = list(dict.fromkeys(one for question in family for one in together[key_of[question.name]]))
        together |= dict.fromkeys(joined, joined)
    distinct = {id(members): members for members in together.values()}.values()
    return sorted((Group(members, declaration) for members in distinct), key=lambda group: group.name)


def with_markers(projection: Projection, fields: Iterable[str]) -> Projection:
    return merged([projection, Projection.of(fields)]) if projection.fields else projection
