"""What a key's templates do not show, in words."""

from collections.abc import Iterable, Iterator

from singletable.analysis.item_sets import Attributes, describe
from singletable.model.attribute import Condition
from singletable.model.layout import Key


def key_notes(key: Key, attributes: Attributes) -> Iterator[str]:
    templates = key.templates
    sparse = {
        name: Condition(name)
        for template in templates
        for name in template.required_names
        if name in attributes and attributes[name].optional
    }
    if conditions := sparse | {clause.attribute: clause for clause in key.when}:
        yield f"when {all_of(conditions.values())}"
    if key.opaque:
        yield "when a callback says so"
    if key.shards > 1:
        yield f"{key.shards} shards"
    for case in sorted({template.case for template in templates if template.case}):
        yield f"{case} case"


def all_of(conditions: Iterable[Condition]) -> str:
    return " and ".join(map(describe, conditions))
