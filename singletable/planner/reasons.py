"""Says why each pattern is where it is, and why there are no fewer GSIs."""

from collections.abc import Sequence

from singletable.analysis.membership import stored_fields
from singletable.model.layout import Layout, Read
from singletable.planner.grouping import grouped
from singletable.planner.groups import Group, KeyKind
from singletable.planner.placement import Packed
from singletable.wording import counted, listed

_TYPE_WORDS = {"S": "text", "N": "Number", "B": "Binary"}


def pattern_reasons(layout: Layout) -> dict[str, str]:
    sharing = grouped(layout.reads.values(), lambda read: (read.question.entity, read.index))
    return {
        name: _pattern_reason(read, sharing[read.question.entity, read.index], layout)
        for name, read in layout.reads.items()
    }


def _pattern_reason(read: Read, sharing: Sequence[Read], layout: Layout) -> str:
    question = read.question
    if not read.ready:
        return "waits for the migration"
    if read.index is None:
        return "served by the table key"
    if question.key:
        return "its key is written by hand" if not layout.settings.library else "its key comes from the source"
    stored = stored_fields(layout.entities[question.entity], layout.settings.delimiter)
    if all(stored.outlives_keys(field) for field in read.key.fields):
        return f"served by {read.index}, whose fields it stores anyway"
    owner = min(sharing, key=lambda other: (other.question.key is None, len(other.question.by))).question
    return "has a derived key" if owner is question else f"shares {owner.name}'s key"


def index_reason(layout: Layout, packed: Sequence[Packed], locked: Layout | None) -> str:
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


def _on_new_indexes(packed: Packed) -> list[Group]:
    placed = zip(packed.groups, packed.packing.bin_of, strict=True)
    return [group for group, number in placed if number >= len(packed.problem.bins)]


def _packing_reason(packed: Packed, kinds: Sequence[Packed], *, among_others: bool) -> str:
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


def _traits(kind: KeyKind, kinds: Sequence[KeyKind]) -> list[str]:
    """What sets one kind of keys apart from the others."""
    traits = []
    if any(other.types != kind.types for other in kinds):
        partition, sort = kind.types.partition, kind.types.sort
        words = f"a {_TYPE_WORDS[sort[0]]} sort key" if sort else "no sort key"
        traits.append(words if partition == ("S",) else f"a {_TYPE_WORDS[partition[0]]} partition and {words}")
    if any(other.owner != kind.owner for other in kinds):
        traits.append(f"the owner {kind.owner}" if kind.owner else "no owner")
    return traits


def _why_apart(clique: Sequence[Group]) -> str:
    entities = [{key.entity.name for key in group.keys} for group in clique]
    if set.intersection(*entities):
        return "an item has only one key in a GSI"
    if sum(map(len, entities)) == len(set.union(*entities)):
        return "their keys could overlap"
    return "each two are of one entity or could overlap"
