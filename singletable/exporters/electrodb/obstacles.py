"""Why ElectroDB could not keep a key right. Each obstacle is a cause and a way round it."""

from collections.abc import Iterator, Mapping

from singletable.model.attribute import NUMERIC_TYPES, Attribute, Case, Domain
from singletable.model.layout import Key
from singletable.model.template import Template, fold
from singletable.wording import listed

Obstacle = tuple[str, str]
_OWN_CASE: Mapping[str, Case] = {"uuid": "lower", "ulid": "upper", "timestamp": "upper", "boolean": "lower"}


def in_text(key: Key) -> Iterator[Obstacle]:
    if key.shards > 1:
        yield "it has shards, and ElectroDB cannot pick one", "remove `shards`"
    for template in key.templates:
        if escaped := [slot.name for slot in template.slots if slot.escaped]:
            yield f"it escapes {listed(escaped)}", "give that a type that needs no escaping, such as an enum or a uuid"
        if any(isinstance(part, str) and "${" in part for part in template.parts):
            yield 'its template has the text "${"', "use other text"
        if len(template.names) < len([slot for slot in template.slots if slot.name in template.names]):
            yield "its template has an attribute twice", "write the key with each attribute once"
        if not _folds_as_a_whole(template):
            names = listed([slot.name for slot in template.slots if slot.domain.case])
            yield (
                f"it folds the case of {names} alone, and ElectroDB folds whole keys",
                "write the key with `case` on the part",
            )
    partition, *sort = key.templates
    if sort and len(sort[0].names) > 1 and (both := sorted(set(partition.names) & set(sort[0].names))):
        yield f"{listed(both)} is in both halves, which ElectroDB refuses", "take it out of the sort key"


def in_membership(key: Key, attributes: Mapping[str, Attribute], stored_anyway: set[str]) -> Iterator[Obstacle]:
    """For a secondary key, which ElectroDB writes from the values of one call, and by halves."""
    if outside := [clause.attribute for clause in key.when if clause.attribute not in key.names]:
        cause = f"its `when` is on {listed(outside)}, outside the key, and an update need not show ElectroDB that"
        yield cause, f"add {listed(outside)} to `by`, or use `filter`"
    if not key.names and not stored_anyway.issuperset(key.fields):
        yield "it holds no attribute, and ElectroDB never writes such a key", "give the pattern an `order`"
    has_condition = any(clause.values for clause in key.when)
    for name in (name for name in key.names if attributes[name].optional and len(key.names) > 1):
        holders = [template for template in key.templates if name in template.names]
        way_round = f'make {name} required, or write a key in which one half is just "{{{name}}}"'
        if has_condition or any(len(template.names) > 1 for template in holders):
            yield f"ElectroDB would refuse an item without {name}", way_round
        elif all(template.leading_literal for template in holders):
            yield f"ElectroDB would index an item without {name} too, under an empty value", way_round


def casing(template: Template) -> Case | None:
    return template.case or next((slot.domain.case for slot in template.slots if slot.domain.case), None)


def _folds_as_a_whole(template: Template) -> bool:
    case = casing(template)
    return template.case is not None or all(
        fold(part, case) == part if isinstance(part, str) else _is_in_case(part.domain, case) for part in template.parts
    )


def _is_in_case(domain: Domain, case: Case | None) -> bool:
    if domain.case or case is None:
        return domain.case == case
    if domain.enum:
        return all(fold(value, case) == value for value in domain.enum)
    return domain.type in (*NUMERIC_TYPES, "date") or _OWN_CASE.get(domain.type) == case
