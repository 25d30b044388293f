import json
import random

import boto3
import pytest
from moto.events.models import EventPattern

from singletable.access import stream_filters
from singletable.base.errors import InputError
from singletable.client.names import member_names, python_names
from singletable.generator.naming import KEY_OPTIONS, Names
from tests.access.requests import planned
from tests.support.items import random_change, random_item
from tests.support.planning import plan_of
from tests.support.schemas import random_schema


def takes(filters, record):
    patterns = [one["Pattern"] for one in filters.criteria()["Filters"]]
    assert len(patterns) <= 5 and max(map(len, patterns)) <= 4096
    event = json.loads(json.dumps(record, default=str))
    return any(EventPattern.load(pattern).matches_event(event) for pattern in patterns)


def record(pk, sk):
    return {"dynamodb": {"Keys": {"pk": {"S": pk}, "sk": {"S": sk}}}}


def with_keys(keys):
    entities = {
        f"E{n}": {"attributes": {"a": "id", "b": "id"}, "key": {"partition": partition, "sort": sort}}
        for n, (partition, sort) in enumerate(keys)
    }
    return plan_of({"entities": entities})


@pytest.mark.parametrize("seed", range(3))
def test_filters_take_every_change_and_decode_sorts_out_the_rest(recorded, dynamodb, seed):
    rng = random.Random(seed)
    while (plan := plan_of(schema := random_schema(rng, 3))).errors:
        pass
    (module, db, _), names = recorded(plan), Names(plan.layout)
    (table,) = dynamodb.tables.all()
    table = table.update(StreamSpecification={"StreamEnabled": True, "StreamViewType": "NEW_AND_OLD_IMAGES"})
    streams = boto3.client("dynamodbstreams")
    stream = {"StreamArn": table.latest_stream_arn}
    shard = streams.describe_stream(**stream)["StreamDescription"]["Shards"][0]["ShardId"]
    position = streams.get_shard_iterator(**stream, ShardId=shard, ShardIteratorType="TRIM_HORIZON")["ShardIterator"]
    for name, entity in plan.layout.entities.items():
        items, members = getattr(db, names.tables[name]), member_names(entity)
        values = random_item(rng, schema["entities"][name])
        key = {argument: values[own] for own, argument in python_names(entity.key.names, KEY_OPTIONS).items()}
        items.create(getattr(module, names.classes[name])(**{members[own]: values[own] for own in values}))
        items.update(**key, set=random_change(rng, schema["entities"][name], entity.key.names)[0])
        items.delete(**key)
        response = streams.get_records(ShardIterator=position)
        position, records = response["NextShardIterator"], response["Records"]
        assert [one["eventName"] for one in records] == ["INSERT", "MODIFY", "REMOVE"]
        for other in plan.layout.entities:
            assert [takes(stream_filters(plan, other), one) for one in records] == [other == name] * 3
        assert type(db.decode(records[0]).new).__name__ == type(db.decode(records[2]).old).__name__ == name


def test_a_suffix_parts_what_a_prefix_cannot():
    plan = with_keys([("ORG#{a}#META", "{b}"), ("ORG#{a}#LOG", "{b}")])
    assert [takes(stream_filters(plan, "E0"), record(f"ORG#1#{end}", "1")) for end in ("META", "LOG")] == [True, False]


def test_a_key_without_literals_takes_everything():
    assert takes(stream_filters(with_keys([("{a}", "{b}")]), "E0"), record("x", "y"))


def test_a_number_key():
    plan = planned("entities: {A: {attributes: {n: integer, m: integer}, key: {partition: '{n}', sort: '{m}'}}}")
    assert takes(stream_filters(plan, "A"), {"dynamodb": {"Keys": {"pk": {"N": "1"}, "sk": {"N": "2"}}}})


def test_entities_of_one_partition_share_a_filter():
    filters = stream_filters(with_keys([("P#{a}", f"S{n}#{{b}}") for n in range(9)]), [f"E{n}" for n in range(8)])
    assert (len(filters.patterns), filters.findings) == (1, ())
    assert [takes(filters, record("P#1", f"S{n}#1")) for n in range(9)] == [True] * 8 + [False]


def test_past_five_filters_the_warning_names_what_else_is_taken():
    keys = [(n, n) for n in range(6)] + [(n, m) for n in range(6) for m in range(6) if n != m]
    filters = stream_filters(with_keys((f"P{n}#{{a}}", f"S{m}#{{b}}") for n, m in keys), [f"E{n}" for n in range(6)])
    taken = [f"E{at}" for at, (n, m) in enumerate(keys) if takes(filters, record(f"P{n}#1", f"S{m}#1"))]
    assert taken[:6] == [f"E{n}" for n in range(6)]
    assert [one.message.partition("also take ")[2] for one in filters.findings] == [" and ".join(sorted(taken[6:]))]


def test_long_filters_are_cut():
    long = "X" * 400
    plan = with_keys((f"P{n}{long}#{{a}}", f"S{n}{long}#{{b}}") for n in range(40))
    filters = stream_filters(plan, plan.layout.entities)
    assert [one.rule for one in filters.findings] == ["widened-grant"]
    assert all(takes(filters, record(f"P{n}{long}#1", f"S{n}{long}#1")) for n in range(40))


def test_an_unknown_entity():
    with pytest.raises(InputError, match='did you mean "E0"'):
        stream_filters(with_keys([("{a}", "{b}")]), "E00")
