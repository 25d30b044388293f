"""Random models, read here and run by the real ElectroDB, give the same keys and key conditions to the byte."""

import json
from collections import Counter
from decimal import Decimal
from random import Random
from typing import NamedTuple

import pytest

from singletable.analysis.overlaps import forms
from singletable.importers.electrodb.checks import blank_parts
from singletable.importers.javascript import javascript_text
from singletable.keys import Keys
from singletable.loader import declare
from singletable.loader import read as read_schema
from singletable.model.key_condition import collection_condition, key_condition
from singletable.planner.stages import design
from tests.importers.random_models import random_model, random_values
from tests.importers.support import node, sent, write_schema

MODELS = 500


class Case(NamedTuple):
    model: dict
    items: list
    queries: list
    real: dict
    declaration: object
    layout: object

    @property
    def entity(self):
        return next(iter(self.layout.entities.values()))

    def read(self, pattern):
        return self.layout.access_paths[f"{self.entity.name}.{pattern}"]

    def texts(self, values, part):
        """ElectroDB turns a boolean that is cast to a number into 0 or 1."""
        cast = {name: int(value) for name, value in values.items() if isinstance(value, bool) and part.type == "N"}
        return {name: javascript_text(value) for name, value in (values | cast).items()}


def composites(key):
    return key.get("composite") or [piece.split("}")[0] for piece in key.get("template", "").split("${")[1:]]


def request(random):
    model = random_model(random)
    primary = model["indexes"]["primary"]
    needed = {name for half in ("pk", "sk") for name in composites(primary.get(half, {}))}
    needed |= {name for name, attribute in model["attributes"].items() if attribute["required"]}
    items = [random_values(random, model) for _ in range(5)]
    items[2:] = [{n: v for n, v in item.items() if n in needed or random.random() < 0.4} for item in items[2:]]
    queries = []
    for pattern, index in model["indexes"].items():
        partition, sort = composites(index["pk"]), composites(index.get("sk", {}))
        for count in range(len(sort) + 1 if index.get("type") != "composite" else 0):
            queries.append({"pattern": pattern, "values": {name: items[0][name] for name in partition + sort[:count]}})
        collections = index.get("collection", [])
        for name in [collections] if isinstance(collections, str) else collections:
            queries.append({"collection": name, "values": {name: items[0][name] for name in partition}})
    return {"model": model, "items": items, "queries": queries}


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    requests = [request(Random(seed)) for seed in range(MODELS)]
    accepted = []
    for asked, real in zip(requests, node("run_electrodb.cjs", requests), strict=True):
        if "refused" not in real:
            declaration = declare(read_schema(write_schema(folder, [asked["model"]])))
            accepted.append(Case(*asked.values(), real, declaration, design(declaration).layout))
    return accepted


def written(case):
    """Each item that ElectroDB accepts, with what it stores."""
    return [
        (values, item) for values, item in zip(case.items, case.real["items"], strict=True) if "refused" not in item
    ]


def test_the_models_cover_every_feature(cases):
    features = ["template", "label", "padding", "scope", "condition", "projection", "identifiers", "_stored", "Sub"]
    features += ['"upper"', '"none"', '"cast": "number"', '"cast": "string"', "clustered", '"type": "composite"']
    uses = Counter(feature for case in cases for feature in features if feature in json.dumps(case.model))
    uses["beta"] = sum("model" not in case.model for case in cases)
    uses["LSI"] = sum(bool(case.layout.table.local_indexes) for case in cases)
    uses["rewritten"] = sum(any(a.field is None for a in case.entity.attributes.values()) for case in cases)
    uses["blank"] = sum(any(key.blank for key in case.entity.keys) for case in cases)
    assert len(uses) == len(features) + 4
    assert min(uses.values()) >= 10, uses


def test_keys_equal_electrodbs(cases):
    compared = 0
    for case in cases:
        for values, item in written(case):
            for key in (read.key for read in case.layout.access_paths.values() if read.key.names and read.pattern.key):
                for part in key.parts if values.keys() >= set(key.names) else ():
                    assert isinstance(item[part.field], str) == (part.type == "S"), case.model
                    assert javascript_text(item[part.field]) == part.template.render(case.texts(values, part)), (
                        case.model
                    )
                    compared += 1
    assert compared > 5000


def test_the_key_builder_writes_the_same_items(cases):
    compared = 0
    for case in cases:
        if any(finding.severity == "error" for finding in case.declaration.findings):
            continue
        for values, item in written(case)[:2]:
            exact = {name: Decimal(str(value)) if isinstance(value, float) else value for name, value in values.items()}
            assert Keys(case.layout).item(case.entity.name, exact) == item, case.model
            compared += 1
    assert compared > 400


def test_an_audit_finds_nothing_wrong_with_what_electrodb_writes(cases):
    audited = 0
    for case in cases:
        if any("is cast" in each.message or "never returns" in each.message for each in case.declaration.findings):
            continue
        keys = Keys(case.layout)
        is_rewritten = any(attribute.field is None for attribute in case.entity.attributes.values())
        for values, item in written(case):
            # A value that only keys hold cannot always be read back: folding İ or Σ loses it, as does half a key.
            if is_rewritten and not (str(values).isascii() and values.keys() == case.model["attributes"].keys()):
                continue
            stored = json.loads(json.dumps(item), parse_float=Decimal, parse_int=Decimal)
            assert keys.inspect(stored).problems == (), (item, case.model)
            audited += 1
    assert audited > 800


def test_an_item_that_lacks_a_value_is_indexed_just_under_a_blank_key(cases):
    outcomes = Counter()
    for case in cases:
        attributes = case.entity.attributes
        for read in (read for read in case.layout.access_paths.values() if read.pattern.key):
            key, blanks = read.key, blank_parts(read.pattern.key, attributes) if read.key.blank else []
            for values, item in written(case):
                if missing := set(key.names) - values.keys():
                    is_indexed = item.keys() >= set(key.fields)
                    assert is_indexed == any(missing == set(part.template.names) for part in blanks), case.model
                    possible = [form for form in forms(key, attributes) if values.keys() >= set(form.names)]
                    texts = [[p.template.render(case.texts(values, p)) for p in form.parts] for form in possible]
                    assert not is_indexed or [javascript_text(item[field]) for field in key.fields] in texts, case.model
                    outcomes[is_indexed] += 1
    assert min(outcomes[True], outcomes[False]) > 30


def test_a_key_without_attributes_is_never_written(cases):
    reported = 0
    for case in cases:
        never = {f.parties[0][0] for f in case.declaration.findings if "never returns anything" in f.message}
        for name, read in case.layout.access_paths.items():
            for _, item in written(case)[:1] if len(written(case)) == len(case.items) else ():
                assert (name in never) == (not item.keys() >= set(read.key.fields)), case.model
                reported += name in never
    assert reported > 5


def test_key_conditions_equal_electrodbs(cases):
    compared = Counter()
    for case in cases:
        for query, real in zip(case.queries, case.real["queries"], strict=True):
            if "refused" in real:
                continue
            if "pattern" in query:
                condition = key_condition(case.read(query["pattern"]).key, query["values"])
            else:
                condition = collection_condition(query["collection"], case.layout.collections()[query["collection"]])
            if any(part.type == "N" for part in (*condition.equal, *filter(None, [condition.open]))):
                continue
            texts = {name: javascript_text(value) for name, value in query["values"].items()}
            assert list(sent(condition, texts)) == real["condition"], (query, case.model)
            compared["pattern" in query] += 1
    assert compared[True] > 1500
    assert compared[False] > 200


def test_multi_attribute_indexes_are_keyed_on_the_stored_fields(cases):
    compared = 0
    for case in cases:
        for pattern, index in case.model["indexes"].items():
            if index.get("type") == "composite":
                names = index["pk"]["composite"] + index["sk"]["composite"]
                fields = [case.model["attributes"][name].get("field", name) for name in names]
                assert [f.name for f in case.layout.table.index_named(index["index"]).key_fields] == fields
                assert case.read(pattern).index == index["index"]
                compared += 1
    assert compared > 30
