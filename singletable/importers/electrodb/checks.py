"""The ways in which ElectroDB leaves an index key missing, blank or stale.

It writes a key once any of its attributes has a value. A half that has only some of its values is refused, and a half
that has none is written up to its first attribute, unless that leaves nothing.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from singletable.analysis.times import is_current_period, is_instant
from singletable.base.findings import Finding
from singletable.base.shared_rules import BLANK_KEY, STALE_KEY, UNPROVEN, UNSERVED_PATTERN
from singletable.base.wording import listed
from singletable.importers.models import ImportedKey
from singletable.model.access_pattern import WrittenKey, WrittenPart
from singletable.model.attribute import Attribute
from singletable.model.template import Slot, fold
from singletable.schema.written_keys import names_in


def check_key(imported: ImportedKey) -> Iterator[Finding]:
    for check in (_condition_outside_key, _stale_parts, _membership, _blanks):
        yield from check(imported)


def blank_parts(key: WrittenKey, attributes: Mapping[str, Attribute]) -> list[WrittenPart]:
    """The halves that can be written without their values."""
    if key.partition is None or key.sort is None:
        return []
    return [
        part
        for part, other in ((key.partition, key.sort), (key.sort, key.partition))
        if _may_lack_all(part, attributes) and part.template.leading_literal
        if other.template.names and not set(other.template.names) & set(part.template.names)
    ]


def _may_lack_all(part: WrittenPart, attributes: Mapping[str, Attribute]) -> bool:
    return bool(part.template.names) and all(attributes[name].optional for name in part.template.names)


def _blanks(imported: ImportedKey) -> Iterator[Finding]:
    pattern, key = imported.pattern, imported.pattern.key
    if key is None or not key.blank:
        return
    for part in blank_parts(key, imported.entity.attributes):
        names, is_partition = part.template.names, part is key.partition
        outcome = "all in one partition" if is_partition else f"so {pattern.name} returns them"
        finding = imported.finding(
            BLANK_KEY,
            f"ElectroDB puts {pattern.entity} items without {' and '.join(names)} in {pattern.index}, {outcome}",
            f"if every item has it, say so under the entity's attributes: `{names[0]}: {{optional: false}}`",
            below=("key", "partition" if is_partition else "sort"),
        )
        cut = fold(part.template.leading_literal, part.template.case)
        yield replace(finding, example=f'such an item gets {part.field}="{cut}"')


def _membership(imported: ImportedKey) -> Iterator[Finding]:
    entity, pattern, key = imported.entity, imported.pattern, imported.key
    others = [other.key for other in entity.patterns if other.key and other is not pattern and other.by]
    stored = {part.field for other in (entity.key, *others) for part in other.parts}
    if key.opaque and not pattern.when:
        yield imported.finding(
            UNPROVEN,
            f"a `condition` callback decides which items are in {pattern.name}, and it is opaque: it cannot be read",
            "say which items it lets in with `when` on the pattern; until then the proofs assume any of them",
        )
    if not any(part.template.names for part in key.parts) and any(part.field not in stored for part in key.parts):
        yield imported.finding(
            UNSERVED_PATTERN,
            f"{pattern.name} never returns anything: ElectroDB does not write a key that has no attribute in it",
            "add an attribute to its sort key",
        )
    elif _is_missed_by_updates(key, entity.attributes, stored) and imported.model.read_only.isdisjoint(names_in(key)):
        names = " and ".join(names_in(key))
        yield imported.finding(
            UNSERVED_PATTERN,
            f"{pattern.name} misses items that get {names} by an update: ElectroDB then writes only the sort key",
            f"set {names} only with `put` or `upsert`, and waive this",
            "warning",
        )


def _is_missed_by_updates(key: WrittenKey, attributes: Mapping[str, Attribute], stored: set[str | None]) -> bool:
    """An update writes only the halves whose attributes it sets, so never a constant partition."""
    if key.partition is None or key.sort is None or key.partition.template.names or key.partition.field in stored:
        return False
    return _may_lack_all(key.sort, attributes)


def _stale_parts(imported: ImportedKey) -> Iterator[Finding]:
    model, pattern, key, attributes = imported.model, imported.pattern, imported.key, imported.entity.attributes
    stored = {part.field for part in model.key.parts} | {attribute.field for attribute in attributes.values()}
    for part in (part for part in key.parts if part.field not in stored):
        names = part.template.names
        if not names and part is key.sort and imported.name in model.templated_sorts and _rewrites(imported):
            yield imported.finding(
                STALE_KEY,
                f'an update that rewrites {key.parts[0].field} also sets {part.field} to the text "undefined",'
                f" as its template has no attribute, so {pattern.name} loses the item",
                f"remove the template of {part.field}, or put an attribute in it, and write stored items again",
                "error",
            )
        elif not names and part is key.partition and _condition_reads(imported) & imported.changing and names_in(key):
            yield imported.finding(
                STALE_KEY,
                f"an update that meets the `condition` of {pattern.name} does not write the constant"
                f" {part.field}, so the item stays out of {pattern.index}",
                f"put an attribute in {part.field}; or let items in only with `put`, and waive this",
                "warning",
            )
        elif part.type == "N" and names and names[0] in imported.changing and _may_be_zero(attributes[names[0]]):
            yield imported.finding(
                STALE_KEY,
                f"an update that sets {names[0]} to 0 leaves the old {part.field},"
                f" so {pattern.name} finds the item under its old number",
                f"make {names[0]} itself the key's `field`; or waive this if no update sets it to 0",
                "warning",
            )
        elif counters := [slot.name for slot in part.template.slots if _may_be_added_to(slot, imported)]:
            yield imported.finding(
                STALE_KEY,
                f"an update that uses `add` or `subtract` on {counters[0]} puts the amount in {part.field}, not the"
                f" result, so {pattern.name} finds the item under the wrong number",
                f"change {counters[0]} only with `set`, and waive this; or make it the key's own `field`",
                "warning",
            )


def _may_be_added_to(slot: Slot, imported: ImportedKey) -> bool:
    """A number is padded to be ranked, as scores and counts are."""
    is_ranked = slot.value_type.is_number and bool(slot.pad) and not slot.value_type.choices
    return is_ranked and slot.name in imported.changing and not (is_instant(slot) or is_current_period(slot))


def _condition_outside_key(imported: ImportedKey) -> Iterator[Finding]:
    """ElectroDB calls a condition only when an update has the index's composites, and shows it only that update."""
    pattern, composites = imported.pattern, set(names_in(imported.key))
    outside = sorted(_condition_reads(imported) - composites - imported.given)
    always_called = composites <= imported.given
    triggers = imported.changing if always_called else composites & imported.changing
    ignored = [] if always_called else [name for name in outside if name in imported.changing]
    blind = [(trigger, name) for name in outside for trigger in sorted(triggers - {name})]
    if ignored:
        effect = f"an update of {ignored[0]} alone neither adds the item to {pattern.index} nor removes it"
    elif blind:
        effect = "an update of {} alone decides it as if the item had no {}".format(*blind[0])
    else:
        return
    together = listed(sorted({*outside, *composites} - imported.given))
    yield imported.finding(
        STALE_KEY,
        f"the `condition` of {pattern.name} reads {listed(outside)}, outside its key, so {effect}",
        f"add {listed(outside)} to the index's composites, and write stored items again; or give {together}"
        f" with `set` or `composite` in every update{'' if always_called else ' of one of them'}, and waive this",
        "warning",
    )


def _condition_reads(imported: ImportedKey) -> set[str]:
    stated = (clause.attribute for clause in imported.pattern.when)
    return {*imported.model.condition_reads.get(imported.name, ()), *stated}


def _rewrites(imported: ImportedKey) -> bool:
    """Whether an update can write the partition half. With a condition, each does if the table key gives it."""
    names, changing = set(imported.key.parts[0].template.names), imported.changing
    return bool(names & changing or (imported.key.opaque and names and names <= imported.given and changing))


def _may_be_zero(attribute: Attribute) -> bool:
    choices = attribute.value_type.choices
    return choices is None or not {"0", "false"}.isdisjoint(choices)
