"""What a pattern means, as a plain filter and sort over items by attribute name. It uses none of the product."""

import re


def spec_of(attribute):
    """An attribute of a plain-data schema, as a mapping with a `type`."""
    if isinstance(attribute, str):
        return {"type": attribute.removeprefix("optional "), "optional": attribute.startswith("optional ")}
    return {"type": "string", **attribute}


def names_in(key, roles=("partition", "sort")):
    parts = [key[role] for role in roles if key.get(role)]
    text = "".join(part if isinstance(part, str) else part["template"] for part in parts)
    return list(dict.fromkeys(re.findall(r"\{([^{}:]+)(?::escaped)?\}", text)))


def by_of(pattern):
    return pattern["by"] if "by" in pattern else names_in(pattern.get("key", {}), ["partition"])


def rank(entity, name, value):
    """What keys compare: the value, after its attribute's `case`. Python orders text as UTF-8 does."""
    case = spec_of(entity["attributes"][name]).get("case")
    return getattr(value, case)() if case else value


def identity(entity, item):
    """Equal for two items of the entity if one overwrites the other."""
    return tuple(rank(entity, name, item[name]) for name in names_in(entity["key"]))


def place(entity, pattern, item):
    """The item's place in the pattern's order."""
    return [rank(entity, name, item[name]) for name in pattern.get("order", ())]


def answer(entity, pattern, items, values, start=None, end=None, prefix=None, descending=False):
    """The entity's items that the pattern gives, in its order. Items at one place may come in any order."""
    by, order = by_of(pattern), pattern.get("order", ())
    needed = [*by, *order, *names_in(pattern.get("key", {}))]

    def wanted(item):
        if any(name not in item for name in needed) or not _when(pattern.get("when", {}), item):
            return False
        if any(rank(entity, name, item[name]) != rank(entity, name, values[name]) for name in by):
            return False
        if any(item.get(name) != values[name] for name in pattern.get("filter", ()) if name in values):
            return False
        if start is None and end is None and prefix is None:
            return True
        value, low, high, begins = (
            None if text is None else rank(entity, order[0], text) for text in (item[order[0]], start, end, prefix)
        )
        return (
            (low is None or low <= value)
            and (high is None or value <= high)
            and (not begins or value.startswith(begins))
        )

    return sorted(filter(wanted, items), key=lambda item: place(entity, pattern, item), reverse=descending)


def _when(clauses, item):
    def holds(name, clause):
        if isinstance(clause, dict):
            return (name in item) == clause["exists"]
        return name in item and item[name] in (clause if isinstance(clause, list) else [clause])

    return all(holds(name, clause) for name, clause in clauses.items())
