"""Try it reads what the key builder's requests read."""

import random
import re
from decimal import Decimal

import pytest

import singletable
from singletable.keys import Keys
from singletable.pricing.tariff import Tariff, list_prices
from singletable.report.content import report_of
from tests.cost.schemas import save

ATTRIBUTES = {
    "id": "ulid",
    "owner": "id",
    "state": {"enum": ["new", "old"]},
    "title": "string",
    "score": {"type": "integer", "width": 4},
    "rank": "integer",
    "street": "optional id",
}
PATTERNS = [
    {"by": ["owner"], "order": ["at"]},
    {"by": ["owner", "state"], "order": ["rank"]},
    {"by": [], "order": ["at"], "shards": 4},
    {"by": ["state"], "order": ["id"], "shards": 3, "when": {"street": {"exists": True}}},
    {"by": ["owner"], "order": ["title"], "when": {"state": ["old"]}},
    {"by": ["owner"], "when": {"state": ["old"]}, "index": "table"},
    {"by": ["at"], "key": {"partition": "NAME.M#{at:%Y-%m}", "sort": "{id}"}},
    {"by": ["owner"], "key": {"partition": "NAME.S#{owner}", "sort": "{score:reversed}#{id}"}},
    {"by": ["title"], "key": {"partition": "NAME.T#{title:quoted}", "sort": "{id}"}},
    {"by": ["owner", "street"], "key": {"partition": "NAME.A#{owner}", "sort": "S#{street?}#{id}"}},
    {"by": ["owner", "at"], "key": {"partition": "NAME.E#{owner}", "sort": "{at:epoch}#{id}"}},
]


def seeded_entity(name, chance):
    chosen = [PATTERNS[at] for at in chance.sample(range(len(PATTERNS)), 5)]
    patterns = {
        f"p{number}": pattern | {"key": {role: text.replace("NAME", name) for role, text in pattern["key"].items()}}
        if "key" in pattern
        else pattern
        for number, pattern in enumerate(chosen)
    }
    patterns["owned"] = {"by": ["owner"], "collection": "account"}
    patterns["in_state"] = {"by": ["state"], "collection": "states", "shards": 2}
    time = {"type": "timestamp", "format": chance.choice(["millis", "seconds", "micros", "pynamodb"])}
    key = {"partition": "OWNER#{owner}", "sort": f"{name}#{{id}}"}
    return {"attributes": ATTRIBUTES | {"at": time}, "key": key, "patterns": patterns}


def holds(expression, request, item):
    """Evaluates the expressions that a query without bounds is made of."""
    names, values = request["ExpressionAttributeNames"], request["ExpressionAttributeValues"]

    def clause_holds(clause):
        operator = re.sub(r"[#:]\w+|[ (),]", "", clause)
        stored = item.get(names[re.search(r"#\w+", clause)[0]])
        given = [values[name] for name in re.findall(r":\w+", clause)]
        if operator == "begins_with":
            return stored.startswith(given[0])
        assert operator in ("=", "IN"), clause
        return stored in given

    return all(map(clause_holds, expression.split(" AND "))) if expression else True


def typed(item):
    types = {name: attribute.value_type for name, attribute in item.entity.attributes.items()}
    return {name: Decimal(text) if types[name].is_number else text for name, text in item.values.items()}


@pytest.mark.parametrize("seed", range(8))
def test_try_it_reads_what_the_requests_read(tmp_path, seed):
    chance = random.Random(seed)
    plan = singletable.plan(save(tmp_path, {name: seeded_entity(name, chance) for name in "AB"}))
    keys, tried = Keys(plan.layout), set()
    for section in report_of(plan, Tariff(list_prices(), "on-demand", 0, 0.7)).sections:
        rows = [row for partition in section.partitions for row in partition.rows]
        stored = {row.number: keys.item(row.entity, typed(row.item)) for row in rows}
        for name, *_, try_it, _ in section.queries:
            trial = try_it()
            access = plan.layout.access_paths.get(name) or plan.layout.collections()[name][0]
            requests = keys.query(name, {by: typed(trial.item).get(by) for by in access.pattern.by}).requests
            read = {
                number: holds(request.get("FilterExpression"), request, item)
                for request in requests
                for number, item in stored.items()
                if holds(request["KeyConditionExpression"], request, item)
            }
            assert any(read.values()), name
            assert (len(trial.conditions), sorted(trial.rows)) == (len(requests), sorted(read)), name
            assert set(trial.dropped) == {number for number, kept in read.items() if not kept}, name
            tried.add(name)
    assert tried == {*plan.layout.access_paths, "account", "states"}
