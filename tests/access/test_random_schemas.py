"""What the generated client sends on seeded schemas, against an independent evaluator, at each step of a migration."""

import contextlib
import copy
import random
from dataclasses import replace

import pytest

from singletable.access import policy
from singletable.access.needs import layouts_of, readable_names
from singletable.base.findings import SchemaError
from singletable.client.names import member_names, python_names
from singletable.compiler import compile_plan
from singletable.generator.naming import KEY_OPTIONS, QUERY_OPTIONS, Names
from tests.access.requests import Request
from tests.migration.edits import edited
from tests.migration.rollout import locks_of
from tests.support.items import random_change, random_item
from tests.support.planning import plan_of
from tests.support.schemas import random_schema


def with_tenants(schema, org="id"):
    schema = copy.deepcopy(schema)
    schema["table"]["tenant"] = "org"
    for entity in schema["entities"].values():
        entity["attributes"]["org"] = {"type": org}
        for key in (entity["key"], *(pattern.get("key", {}) for pattern in entity["patterns"].values())):
            if isinstance(key.get("partition"), str):
                key["partition"] = "ORG#{org:escaped}#" + key["partition"]
        for pattern in entity["patterns"].values():
            pattern.update({"tenant": False} if pattern.get("index") == "several" else {"by": [*pattern["by"], "org"]})
    return schema


def migration(rng, has_tenants):
    while True:
        before = random_schema(rng)
        for entity in before["entities"].values():
            if rng.random() < 0.5:
                entity["attributes"]["handle"] = {"type": "id"}
                entity["unique"] = {"handle": ["handle"]}
        schemas = [before, edited(rng, before)]
        schemas = [with_tenants(one) for one in schemas] if has_tenants else schemas
        with contextlib.suppress(SchemaError):
            old, fresh = map(plan_of, schemas)
            if not old.errors and not fresh.errors:
                new = compile_plan(fresh.declaration, old.lock, repack=rng.random() < 0.3)
                if new.lock.migration and not new.errors:
                    return schemas, [old, *(replace(new, lock=lock) for lock in locks_of(new.lock))]


def arguments(values, names, taken):
    return {argument: values[name] for name, argument in python_names(names, taken).items()}


def traffic(rng, plan, schemas, recorded):
    """The requests that the plan's client sends, by the grant that is to allow them."""
    (module, db, recorder), names, sent = recorded(plan), Names(plan.layout), {}
    for name, entity in plan.layout.entities.items():
        declared = [one["entities"][name] for one in schemas if name in one["entities"]]
        if entity.removed:
            continue
        attributes = {own: spec for one in declared[::-1] for own, spec in one["attributes"].items()}
        required = {own: {**spec, "optional": False} for own, spec in attributes.items() if own in entity.attributes}
        values = random_item(rng, {**declared[0], "attributes": required}) | ({"org": "a"} if "org" in required else {})
        table, members = getattr(db, names.tables[name]), member_names(entity)
        key = arguments(values, entity.key.names, KEY_OPTIONS)
        item = getattr(module, names.classes[name])(**{members[own]: values[own] for own in values if own in members})
        table.create(item)
        sets, _ = random_change(rng, {**declared[0], "attributes": required}, [*entity.key.names, "org"], "#")
        with db.transaction() as transaction:
            getattr(transaction, names.tables[name]).update(**key, set=sets)
        table.delete(**key)
        table.put(item)
        sent["write", name] = recorder.take()
        table.get(**key)
        table.get_many([key])
        sent["read", name] = recorder.take()
        for access in names.paths[name]:
            by = [own for own in access.pattern.by if entity.attributes[own].value_type.const is None]
            if access.ready:
                query = getattr(table.query, names.methods[name][access.pattern.short_name])
                list(query(**arguments(values, by, QUERY_OPTIONS)))
                sent["read", access.pattern.name] = requests = recorder.take()
                for collection in access.pattern.collections:
                    sent.setdefault(("read", collection), set()).update(requests)
        table.delete(**key)
        recorder.take()
    return sent


@pytest.mark.parametrize("has_tenants", [False, True], ids=["shared", "tenants"])
@pytest.mark.parametrize("seed", [0, 2])
def test_a_policy_allows_its_step_and_the_one_before_and_no_more(allows, recorded, seed, has_tenants):
    rng = random.Random(seed)
    schemas, plans = migration(rng, has_tenants)
    behind = {}
    for plan in plans:
        sent = traffic(rng, plan, schemas, recorded)
        known = {name for layout in layouts_of(plan.lock) for name in readable_names(layout)}
        for role, name in sorted(grant for grant in sent | behind if grant[1] in known):
            tag = "a" if has_tenants and not name.endswith(".several") else None
            made = policy(plan, **{role: name}, tenant_tag=tag and "org")
            own = sent.get((role, name), set()) | (behind.get((role, name), set()) if (role, name) in sent else set())
            for request in own:
                assert allows(made, request, tag), (name, request)
                assert not allows(made, Request("Scan", (), request.index), tag)
                assert request.index == "several" or not allows(made, request._replace(partitions=()), tag)
                assert not tag or not any(allows(made, request, other) for other in ("ab", None))
            if own:
                check_others(allows, plan, made, tag, (role, name), own, sent)
        behind = sent


def check_others(allows, plan, made, tag, grant, own, sent):
    """Another entity's request passes only if a warning names that entity, or a claim may have to check it."""
    role, name = grant
    members = {access.pattern.entity for access in plan.layout.collections().get(name, ())} or {name.partition(".")[0]}
    members |= {party[0] for finding in made.findings for party in finding.parties}
    claimants = {one.name for one in plan.layout.entities.values() if one.claims}
    members |= claimants if role == "write" and name in claimants else set()
    if plan.lock.previous:
        members |= {access.pattern.entity for access in plan.lock.previous.collections().get(name, ())}
    used = {request.index for request in own}
    for (other_role, other), requests in sent.items():
        if other_role == "read" and other.partition(".")[0] in plan.layout.entities.keys() - members:
            assert not any(allows(made, request, tag) for request in requests), (name, other)
    for index in {one.name for one in plan.table.indexes} - used if not plan.lock.previous else ():
        assert not allows(made, Request("Query", next(iter(own)).partitions, index), tag)


@pytest.mark.parametrize("seed", range(12))
def test_the_planner_leaves_no_leak_in_fresh_or_locked_keys(seed):
    schema = with_tenants(random_schema(random.Random(seed)), "string" if seed % 2 else "id")
    unparted = copy.deepcopy(schema)
    del unparted["table"]["tenant"]
    before = plan_of(unparted)
    for plan in (plan_of(schema), plan_of(schema, before.lock)):
        assert [one.message for one in plan.errors] == [one.message for one in before.errors]
