"""Items with their planned keys, by which the module checks the installed ElectroDB as it loads."""

from collections.abc import Mapping, Sequence

from singletable.exporters.electrodb.attributes import value_of
from singletable.model.attribute import Attribute, ValueType
from singletable.model.layout import Key, KeyPart


def samples(attributes: Mapping[str, Attribute], keys: Sequence[Key]) -> list[dict[str, object]]:
    """`keys` starts with the table's. Each is the same item: in and out of each sparse key, and with other values."""
    names = sorted({name for key in keys for name in key.names})
    usual = {name: _texts(attributes[name].value_type)[0] for name in names}
    changing = [name for name in names if name not in keys[0].names]
    items = [usual, usual | {name: _texts(attributes[name].value_type)[-1] for name in changing}]
    for key in keys[1:]:
        clauses = [clause for clause in key.when if clause.attribute in changing]
        inside = usual | {clause.attribute: clause.values[0] for clause in clauses if clause.values}
        items.append(inside)
        items += [_without(inside, name) for name in key.names if attributes[name].optional][:1]
        for clause in clauses:
            others = [text for text in _texts(attributes[clause.attribute].value_type) if not clause.holds(text)]
            items += [inside | {clause.attribute: text} for text in others[:1]]
    distinct = {tuple(item.items()): item for item in items}.values()
    return [_sample(item, attributes, keys) for item in distinct]


def _sample(item: Mapping[str, str], attributes: Mapping[str, Attribute], keys: Sequence[Key]) -> dict[str, object]:
    stored = {attribute.field for attribute in attributes.values()}
    parts = [part for key in keys if _has(item, key) for part in key.parts]
    return {
        "item": {name: value_of(attributes[name].value_type, text) for name, text in item.items()},
        "keys": {part.field: _value(part, item) for part in parts if part.field not in stored},
    }


def _texts(value_type: ValueType) -> tuple[str, ...]:
    """Mixed case shows how a key is folded, and ElectroDB on its own mistakes 0 for a missing value."""
    return value_type.choices or (("7", "0") if value_type.is_number else ("Ab1", "Cd2"))


def _without(item: Mapping[str, str], missing: str) -> dict[str, str]:
    return {name: text for name, text in item.items() if name != missing}


def _has(item: Mapping[str, str], key: Key) -> bool:
    return item.keys() >= set(key.names) and all(clause.holds(item.get(clause.attribute)) for clause in key.when)


def _value(part: KeyPart, item: Mapping[str, str]) -> object:
    text = part.template.render(item)
    return value_of(ValueType("number"), text.lstrip("0") or "0") if part.type == "N" else text
