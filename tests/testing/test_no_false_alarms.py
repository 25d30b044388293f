import json
import random
from contextlib import suppress

import pytest

from singletable.client.wire import wire_item, wire_request
from singletable.keys import Keys
from singletable.testing.requests import Judge
from tests.support import oracle
from tests.support.items import random_change, random_item
from tests.support.planning import plan_of
from tests.support.schemas import random_schema


def judged(judge, operation, request):
    import base64

    body = json.dumps(request, default=lambda data: base64.b64encode(data).decode())
    return [f"{finding}\n{body[:1500]}" for finding in judge.findings(operation, body)]


def requests_from_keys(rng, schema, keys):
    delimiter = keys.layout.settings.delimiter
    for name, entity in [*schema["entities"].items()] * 6:
        values = random_item(rng, entity, None, delimiter)
        item = keys.item(name, values)
        yield "PutItem", {"Item": wire_item(item)}
        yield "GetItem", wire_request({"Key": keys.key(name, values)})
        sets, removes = random_change(rng, entity, oracle.names_in(entity["key"]), delimiter)
        yield "UpdateItem", wire_request(keys.update(name, item, set=sets, remove=removes))
        for path in keys.layout.access_paths.values():
            pattern = path.pattern
            if pattern.entity != name or not values.keys() >= set(pattern.by):
                continue
            other = random_item(rng, entity, None, delimiter)
            low, high = (one.get(pattern.order[0]) if pattern.order else None for one in (values, other))
            ranges = [{}, {"start": low}, {"end": low}, {"start": low, "end": high}, {"prefix": str(low)[:2]}]
            given = {one: values[one] for one in (*pattern.by, *pattern.filter) if one in values}
            for asked, bounds in ((a, b) for a in (pattern.name, *pattern.collections) for b in ranges):
                with suppress(ValueError):
                    yield from (("Query", wire_request(one)) for one in keys.query(asked, given, **bounds).requests)


@pytest.mark.parametrize("seed", range(25))
def test_requests_from_keys(seed):
    rng = random.Random(seed)
    schema = random_schema(rng)
    layout = plan_of(schema).layout
    judge = Judge(layout, None)
    for operation, request in requests_from_keys(rng, schema, Keys(layout)):
        assert judged(judge, operation, request) == []
    assert judge.count
