"""Seeded ElectroDB models that use every feature that bears on a key."""

TEXTS = ["Acme", "x", "Red Wood", "İΣ", "ΑΣ", "straße", "😀", "a_b$", "007", "{b}"]
LITERALS = ["", "", "A#", "#x#", "Team_", "$", "é{}#", "Σ"]
KINDS = ["string", "string", "string", "number", "number", "boolean", ["Open", "done"]]


def random_model(random):
    attributes = {name: _attribute(random, name) for name in ("org", "Team", "id", "n", "m", "when")}
    names = {"entity": random.choice(["Task", "user-x"]), "service": "MySvc", "version": random.choice("12")}
    model = {**(names if random.random() < 0.05 else {"model": names}), "attributes": attributes}
    free = list(attributes)
    primary = _index(random, attributes, "", free, has_sort=random.random() < 0.85)
    indexes = [("primary", primary)]
    for number in range(random.randint(1, 3)):
        indexes.append((f"by{number}", _secondary(random, attributes, primary, f"gsi{number}", free)))
    random.shuffle(indexes)
    model["indexes"] = dict(indexes)
    if random.random() < 0.1:
        model["identifiers"] = {"entity": "_e", "version": "_v"}
    return model


def random_values(random, model):
    return {name: _value(random, attribute) for name, attribute in model["attributes"].items()}


def _value(random, attribute):
    kind = attribute["type"]
    if attribute.get("digits"):
        return str(random.randint(1, 999))
    if isinstance(kind, list):
        return random.choice(kind)
    return random.choice({"string": TEXTS, "number": [0, 7, 12345, -5, 1.5], "boolean": [True, False]}[kind])


def _attribute(random, name):
    attribute = {"type": random.choice(KINDS), "required": random.random() < 0.6}
    if random.random() < 0.25:
        attribute["label"] = random.choice(["L", "lbl", ""])
    if random.random() < 0.2:
        attribute["field"] = f"{name}_stored"
    if random.random() < 0.25:
        attribute["padding"] = {"length": random.randint(1, 6), "char": random.choice(["0", "0", "_", "Ab"])}
    return attribute


def _secondary(random, attributes, primary, name, free):
    kind = random.random()
    if kind < 0.1:
        usable = [each for each, attribute in attributes.items() if attribute["type"] != "boolean"]
        chosen = random.sample(usable, min(3, len(usable)))
        for each in chosen:
            free[:] = [other for other in free if other != each]
        return {"index": name, "type": "composite", "pk": {"composite": chosen[:2]}, "sk": {"composite": chosen[2:]}}
    index = {"index": name, **_index(random, attributes, name, free, has_sort=random.random() < 0.8)}
    if kind < 0.25 and "sk" in primary and "sk" in index:
        index["pk"] = dict(primary["pk"])
    elif kind < 0.35 and "sk" in primary and all(each.get("label") != "" for each in attributes.values()):
        # With an empty label, ElectroDB would give the one field two values.
        index["pk"] = dict(primary["sk"])
        index |= {"sk": dict(primary["pk"])} if "sk" in index else {}
    elif kind < 0.45:
        index["condition"] = True
    if random.random() < 0.15:
        index["projection"] = random.choice(["all", "keys_only", ["org", "n"]])
    return index


def _index(random, attributes, name, free, has_sort):
    names = random.sample(list(attributes), 4)
    index = {"pk": _key(random, attributes, f"{name}pk", names[: random.choice([0, 1, 1, 1, 2])], free)}
    if has_sort:
        index["sk"] = _key(random, attributes, f"{name}sk", names[2 : 2 + random.choice([0, 1, 1, 2])], free)
        if random.random() < 0.35:
            index["collection"] = random.choice([f"Work{name}", [f"Work{name}"], [f"Work{name}", f"Sub{name}"]])
    if random.random() < 0.25:
        index["type"] = random.choice(["clustered", "clustered", "isolated"])
    if random.random() < 0.15:
        index["scope"] = "Sc"
    return index


def _key(random, attributes, field, names, free):
    key = {"field": field, "composite": names}
    if random.random() < 0.4:
        template = "".join(f"{random.choice(LITERALS)}${{{name}}}" for name in names) + random.choice(LITERALS)
        key["template"] = template or "ITEM"
        if random.random() < 0.3:
            del key["composite"]
    if random.random() < 0.5:
        key["casing"] = random.choice(["none", "none", "upper", "lower", "default"])
    attribute = attributes[names[0]] if len(names) == 1 else None
    if attribute and random.random() < 0.15:
        key["cast"] = random.choice(["number", "string"])
        attribute["digits"] = attribute.get("digits") or (key["cast"], attribute["type"]) == ("number", "string")
    elif attribute and names[0] in free and attribute["type"] != "boolean" and random.random() < 0.2:
        free.remove(names[0])
        attribute.pop("padding", None)
        key["field"] = attribute.get("field", names[0])
        if "field" in attribute:
            key.setdefault("template", f"${{{names[0]}}}")
    return key
