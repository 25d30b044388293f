"""Why ElectroDB could not keep a key right. Each reason is a cause and a way round it."""

from collections.abc import Iterator

from singletable.base.wording import listed
from singletable.exporters.electrodb.attributes import has_unchecked_pattern
from singletable.model.layout import Key

Reason = tuple[str, str]


def in_key(key: Key) -> Iterator[Reason]:
    if key.shards > 1:
        yield "it has shards, and ElectroDB cannot pick one", "remove `shards`"
    if outside := [clause.attribute for clause in key.when if clause.attribute not in key.names]:
        cause = f"its `when` is on {listed(outside)}, outside the key, and an update need not show ElectroDB that"
        yield cause, f"add {listed(outside)} to `by`, or use `filter`"
    for template in key.templates:
        if escaped := [slot.name for slot in template.slots if slot.escaped]:
            yield f"it escapes {listed(escaped)}", "give that a type that needs no escaping, such as an enum or a uuid"
        if modified := [f"{{{slot.name}{slot.suffix}}}" for slot in template.slots if slot.suffix]:
            yield (
                f"it has {listed(modified)}, which ElectroDB cannot write",
                "store that text as an attribute of its own",
            )
        if unchecked := [slot.name for slot in template.slots if has_unchecked_pattern(slot.value_type)]:
            cause = f"its proof rests on the `pattern` of {listed(unchecked)}, which JavaScript could not enforce"
            yield cause, "put it on a text type, in syntax that JavaScript shares: no flags, `\\A`, `\\Z` or `a++`"
        if any(isinstance(part, str) and "${" in part for part in template.parts):
            yield 'its template has the text "${"', "use other text"
        if len(template.names) < len([slot for slot in template.slots if slot.name in template.names]):
            yield "its template has an attribute twice", "write the key with each attribute once"
    partition, *sort = key.templates
    if sort and len(sort[0].names) > 1 and (both := sorted(set(partition.names) & set(sort[0].names))):
        yield f"{listed(both)} is in both halves, which ElectroDB refuses", "take it out of the sort key"
