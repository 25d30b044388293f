"""Says why each pattern is where it is, and why there are no fewer GSIs."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from singletable.analysis.membership import paths_by_entity_and_index, stored_fields
from singletable.base.wording import counted, listed
from singletable.model.layout import AccessPath, Layout

if TYPE_CHECKING:
    from singletable.planner.key_groups import KeyGroup, KeyKind
    from singletable.planner.placement import KindPacking

_TYPE_WORDS = {"S": "text", "N": "Number", "B": "Binary"}


def pattern_reasons(layout: Layout) -> dict[str, str]:
    sharing = paths_by_entity_and_index(layout)
    return {
        name: _pattern_reason(access, sharing[access.pattern.entity, access.index], layout)
        for name, access in layout.access_paths.items()
    }


def _pattern_reason(access: AccessPath, sharing: Sequence[AccessPath], layout: Layout) -> str:
    pattern = access.pattern
    if not access.ready:
        return "waits for the migration"
    if access.index is None:
        return "served by the table key"
    if pattern.key:
        return "its key is written by hand" if not layout.settings.library else "its key comes from the source"
    stored = stored_fields(layout.entities[pattern.entity], layout.settings.delimiter)
    if all(stored.outlives_keys(field) for field in access.key.fields):
        return f"served by {access.index}, whose fields it stores anyway"
    owner = min(sharing, key=lambda other: (other.pattern.key is None, len(other.pattern.by))).pattern
    return "has a derived key" if owner is pattern else f"shares {owner.name}'s key"


def index_reason(layout: Layout, packed: Sequence["KindPacking"], locked: Layout | None) -> str:
    indexes = [index.name for index in layout.table.global_indexes]
    if not indexes:
        return "No pattern needs a GSI."
    made = {group.index.name for one in packed for group in _on_new_indexes(one) if group.index}
    held = [name for name in indexes if locked and locked.table.index_named(name) and name not in made]
    given = [name for name in indexes if name not in made and name not in held]
    sentences = [f"The lock holds {listed(held)}."] if held else []
    if given:
        sentences.append(f"The schema {'needs' if locked else 'names'} {listed(given)}.")
    opening = [one for one in packed if one.packing.new_bins]
    if alone := [one.groups[0].name for one in opening if one.kind.alone]:
        cause = "`dedicated`" if layout.settings.overload else "`overload: false`"
        sentences.append(f"{cause} gives {listed(alone)} a GSI{' each' if len(alone) > 1 else ''}.")
    shared = [one for one in opening if not one.kind.alone]
    sentences += [_packing_reason(one, shared, among_others=len(made) < len(indexes)) for one in shared]
    return " ".join(sentences)


def locked_index_reason(now: Layout, target: Layout, fresh: Layout, fresh_reason: str) -> str:
    """A lock does not say why it has its GSIs, so this sets them against those of a design without it."""
    present, kept, needed = (len(layout.table.global_indexes) for layout in (now, target, fresh))
    sentences = []
    if leaving := [index.name for index in now.table.global_indexes if not target.table.index_named(index.name)]:
        sentences.append(f"The migration has yet to drop {listed(leaving)}.")
    if present < kept:
        sentences.append(f"The migration ends with {counted(kept, 'GSI')}.")
    if kept != needed:
        sentences.append(
            f"Stored keys stay where the lock has them, on {counted(kept, 'GSI')}; a new table would have {needed}."
        )
    return " ".join([*sentences, fresh_reason])


def _on_new_indexes(packed: "KindPacking") -> list["KeyGroup"]:
    placed = zip(packed.groups, packed.packing.bin_of, strict=True)
    return [group for group, number in placed if number >= len(packed.problem.bins)]


def _packing_reason(packed: "KindPacking", kinds: Sequence["KindPacking"], *, among_others: bool) -> str:
    packing = packed.packing
    clique = [packed.groups[at] for at in packing.clique]
    keys = "The other keys" if among_others else "The keys"
    if traits := _traits(packed.kind, [other.kind for other in kinds]):
        keys = f"Keys with {' and '.join(traits)}"
    need = f"{keys} need {counted(packing.fewest, 'GSI')}"
    names = listed([group.name for group in clique], most=40)
    if not packing.proven:
        sentence = f"{need} in the best plan found before the step budget ran out; {names} cannot share one."
    elif len(clique) >= packing.fewest + len(packed.problem.bins) and len(clique) > 1:
        sentence = f"{need}: {names} cannot share one, since {_why_apart(clique)}."
    elif packing.fewest == 1 and not packed.problem.bins:
        sentence = f"{need}, and all can share it."
    else:
        new = listed([group.name for group in _on_new_indexes(packed)])
        sentence = f"{need}: a search of every way to place {new} found none with fewer."
    extra = packing.new_bins - packing.fewest
    return f"{sentence} With {extra} more, the workload costs less." if extra > 0 else sentence


def _traits(kind: "KeyKind", kinds: Sequence["KeyKind"]) -> list[str]:
    """What sets one kind of keys apart from the others."""
    traits = []
    if any(other.types != kind.types for other in kinds):
        partition, sort = kind.types.partition, kind.types.sort
        words = f"a {_TYPE_WORDS[sort[0]]} sort key" if sort else "no sort key"
        traits.append(words if partition == ("S",) else f"a {_TYPE_WORDS[partition[0]]} partition and {words}")
    if any(other.owner != kind.owner for other in kinds):
        traits.append(f"the owner {kind.owner}" if kind.owner else "no owner")
    return traits


def _why_apart(clique: Sequence["KeyGroup"]) -> str:
    entities = [{key.entity.name for key in group.keys} for group in clique]
    if set.intersection(*entities):
        return "an item has only one key in a GSI"
    if sum(map(len, entities)) == len(set.union(*entities)):
        return "their keys could overlap"
    return "each two are of one entity or could overlap"
