"""Seeded random schemas, as plain data for `singletable.schema.from_document`.

They are valid, and nearly all plan without errors. `random_entity` and `random_pattern` serve to edit one.
"""

import copy
from functools import partial

from tests.support.oracle import names_in

# Entities draw on one pool, so that they can share partitions and collections. Several names are reserved words.
ATTRIBUTES = {
    "owner": {"type": "id"},
    "group": {"type": "id"},
    "name": {"type": "string"},
    "title": {"type": "string", "case": "lower"},
    "mail": {"type": "email", "case": "lower"},
    "code": {"type": "string", "pattern": "[a-c]{1,3}"},
    "short": {"type": "string", "max_length": 2},
    "ref": {"type": "ulid"},
    "token": {"type": "uuid"},
    "at": {"type": "timestamp"},
    "day": {"type": "date"},
    "rank": {"type": "integer", "width": 3},
    "count": {"type": "integer"},
    "total": {"type": "number"},
    "open": {"type": "boolean"},
    "status": {"type": "string", "enum": ["new", "new one", "old", "old#2", "済"]},
    "level": {"type": "integer", "enum": [1, 2, 3]},
}
PAYLOADS = {"blob": {"type": "binary"}, "tags": {"type": "set"}, "data": {"type": "map"}}
IDENTIFIERS = ("ref", "token", "name", "code", "rank", "at", "owner")
UNPADDED = ("count", "total")
FINITE = ("status", "level", "open")


def random_schema(rng, entities=None):
    table = {}
    if rng.random() < 0.15:
        table["isolation"] = "prefix"
    if rng.random() < 0.1:
        table["overload"] = False
    if rng.random() < 0.1:
        table.update(partition_key="hash", sort_key="range.key")
    schema = {"name": "random", "table": table, "entities": {}}
    for number in range(entities or rng.randint(1, 3)):
        schema["entities"][f"E{number}"] = random_entity(rng, f"E{number}")
    for extra in (_add_collection, _add_local_index, _add_multi_attribute_index):
        if rng.random() < 0.25:
            extra(rng, schema)
    return schema


def respelt(rng, schema, delimiter):
    """The schema with another delimiter, and with more values escaped and folded. It may no longer plan."""
    cases = {name: rng.choice(["lower", "upper"]) for name in ("owner", "name", "ref", "token") if rng.random() < 0.3}
    schema = copy.deepcopy(schema)
    schema["table"]["delimiter"] = delimiter

    def spell(text):
        for name in ("ref", "token", "code", "at", "day", "rank"):
            if rng.random() < 0.5 or (delimiter in "-:." and name in ("token", "at", "day")):
                text = text.replace(f"{{{name}}}", f"{{{name}:escaped}}")
        return text.replace("#", delimiter)

    for entity in schema["entities"].values():
        for name, spec in entity["attributes"].items():
            if name in cases and spec.get("field", name):
                spec["case"] = cases[name]
        for key in (entity["key"], *(pattern.get("key", {}) for pattern in entity["patterns"].values())):
            for role, part in key.items():
                key[role] = spell(part) if isinstance(part, str) else {**part, "template": spell(part["template"])}
    return schema


def random_entity(rng, name):
    """Its keys hold its name, so it collides with no other."""
    identifiers = rng.sample(IDENTIFIERS, rng.randint(1, 3))
    shares_partition = rng.random() < 0.4
    keyed = {*identifiers, *(["group"] if shares_partition else [])}
    attributes = {}
    for attribute in sorted(keyed.union(rng.sample(sorted(ATTRIBUTES), rng.randint(3, 6)))):
        spec = attributes[attribute] = copy.deepcopy(ATTRIBUTES[attribute])
        if attribute not in keyed and rng.random() < 0.3:
            spec["optional"] = True
        if rng.random() < 0.15:
            spec["field"] = None if attribute in keyed and rng.random() < 0.7 else f"the.{attribute}"
    if rng.random() < 0.3:
        attributes["kind"] = {"type": "string", "const": name}
    if rng.random() < 0.3:
        payload = rng.choice(sorted(PAYLOADS))
        attributes[payload] = {**PAYLOADS[payload], "optional": True}
    if shares_partition:
        partition, sort = ["group"], identifiers
        key = {"partition": _template("GROUP", partition), "sort": _template(name, sort)}
    else:
        partition, sort = identifiers[:1], identifiers[1:]
        key = {"partition": _template(name, partition), "sort": _template(name, sort)}
    entity = {"attributes": attributes, "key": key, "patterns": {}}
    for number in range(rng.randint(1, 4)):
        written = partial(_written_pattern, token=f"{name}P{number}")
        make = rng.choices([random_pattern, written, _table_pattern], [7, 1, 2])[0]
        entity["patterns"][f"p{number}"] = make(rng, entity)
    return entity


def random_pattern(rng, entity):
    """A question whose key is left to the planner."""
    attributes = entity["attributes"]
    scalars = [name for name in attributes if name in ATTRIBUTES]
    rng.shuffle(scalars)
    earlier = [pattern["by"] for pattern in entity.get("patterns", {}).values() if "by" in pattern]
    # Questions that extend one another are the ones that can share a key.
    by = list(rng.choice(earlier)) if earlier and rng.random() < 0.4 else []
    by += [name for name in scalars if name not in by][: rng.choice([0, 1, 1, 1, 2])]
    rest = [name for name in scalars if name not in by]
    order = rest[: rng.choice([0, 1, 1, 1, 2])]
    if len(order) > 1 and set(order) & set(UNPADDED):
        order = order[:1]
    pattern = {"by": by, "order": order}
    if rng.random() < 0.3:
        pattern["when"] = _when(rng, attributes, by + order)
    if rng.random() < 0.15:
        pattern["shards"] = rng.randint(2, 4)
    if rng.random() < 0.05:
        pattern["dedicated"] = True
    return _with_reads(rng, pattern, attributes)


def _with_reads(rng, pattern, attributes):
    stored = [name for name, spec in attributes.items() if spec.get("field", name)]
    taken = [*pattern["by"], *pattern.get("order", ())]
    filters = [name for name in stored if name in ATTRIBUTES and name not in taken]
    if filters and rng.random() < 0.2:
        pattern.update(filter=[rng.choice(filters)], max_items=50)
    if stored and rng.random() < 0.5:
        pattern["returns"] = rng.choice(["keys", rng.sample(stored, min(2, len(stored)))])
    return pattern


def _when(rng, attributes, keyed=()):
    clauses = {}
    for name, spec in attributes.items():
        if spec.get("optional") and rng.random() < 0.3:
            clauses[name] = {"exists": name in keyed or rng.random() < 0.5}
        elif name in FINITE and rng.random() < 0.7:
            values = spec.get("enum", [True, False])
            clauses[name] = rng.sample(values, rng.randint(1, len(values) - 1))
    return clauses


def _template(literal, names):
    escaped = {"name", "title", "mail", "short", "status", "owner", "group"}
    return "#".join([literal, *(f"{{{name}:escaped}}" if name in escaped else f"{{{name}}}" for name in names)])


def _written_pattern(rng, entity, token):
    scalars = [name for name in entity["attributes"] if name in ATTRIBUTES and name not in UNPADDED]
    first, *others = rng.sample(scalars, min(len(scalars), rng.randint(1, 3)))
    given = rng.randint(0, len(others))
    key = {"partition": _template(token, [first]), "sort": _template("AT", others)}
    if rng.random() < 0.2 and all("enum" not in ATTRIBUTES[name] for name in others) and not given:
        key["sort"] = {"template": key["sort"], "case": "lower"}
        return {"by": [first], "key": key}
    return _with_reads(rng, {"by": [first, *others[:given]], "order": others[given:], "key": key}, entity["attributes"])


def _table_pattern(rng, entity):
    partition, sort = (names_in(entity["key"], [role]) for role in ("partition", "sort"))
    given = rng.randint(0, len(sort))
    pattern = {"by": partition + sort[:given], "order": sort[given:][: rng.randint(0, 2)]}
    if rng.random() < 0.5:
        pattern.update(index="table", when=_when(rng, entity["attributes"]), max_items=50)
    return _with_reads(rng, pattern, entity["attributes"])


def _add_collection(rng, schema):
    by = rng.choice(["group", "owner", "name"])
    on_table = by == "group" and all(e["key"]["partition"].startswith("GROUP") for e in schema["entities"].values())
    shards = 1 if on_table else rng.choice([1, 1, 3])
    for entity in schema["entities"].values():
        if rng.random() < 0.8:
            entity["attributes"].setdefault(by, dict(ATTRIBUTES[by]))
            pattern = {"by": [by], "collection": "everything", "shards": shards}
            if rng.random() < 0.3:
                pattern["when"] = _when(rng, entity["attributes"], [by, "at"])
            if rng.random() < 0.4 and "at" in entity["attributes"]:
                pattern["order"] = ["at"]
            entity["patterns"]["member"] = pattern


def _add_local_index(rng, schema):
    name, entity = rng.choice(sorted(schema["entities"].items()))
    by = names_in(entity["key"], ["partition"])
    others = [other for other in entity["attributes"] if other in ATTRIBUTES and other not in (*by, *UNPADDED)]
    if others:
        order = [rng.choice(others)]
        index = {"local": True, "sort_key": "lsi", "projection": rng.choice(["keys", "all"])}
        schema["table"].setdefault("indexes", {})["local"] = index
        pattern = {"by": by, "order": order, "index": "local", "key": {"sort": _template(name, order)}}
        entity["patterns"]["local"] = _with_reads(rng, pattern, entity["attributes"])
        if index["projection"] == "keys":  # moto does not fetch what an LSI lacks.
            pattern.update(returns="keys", filter=[])


def _add_multi_attribute_index(rng, schema):
    entity = rng.choice(sorted(schema["entities"].items()))[1]
    own = {"region": {"type": "id"}, "shelf": {"type": "string"}, "price": {"type": "number"}, "seen": {"type": "date"}}
    own["seen"]["optional"] = rng.random() < 0.3
    entity["attributes"].update(own)
    index = {"partition_key": ["region", "shelf"], "sort_key": ["seen", "price"]}
    schema["table"].setdefault("indexes", {})["several"] = index
    by, order = rng.choice([(["region", "shelf"], ["seen", "price"]), (["region", "shelf", "seen"], ["price"])])
    entity["patterns"]["several"] = {"by": by, "order": order, "index": "several"}
