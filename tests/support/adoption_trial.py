"""Infers a schema from some of a random schema's items, and tries it on others."""

import random
from collections import Counter
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from uuid import UUID

from singletable.adoption.first_schema import first_schema
from singletable.compiler import compile_plan
from singletable.keys import Keys
from singletable.loader import declare, from_document
from tests.support.items import random_item
from tests.support.schemas import random_schema

WORDS = ["Ann", "Bo Li", "Åsa", "Chen", "O'Neil", "C# Corp", "dara", "Eve", "50% off", "Gus"]


def usual_value(rng, spec):
    """As applications have them, where `random_item` gives a few awkward ones."""
    at = datetime(2024, 1, 1, tzinfo=UTC) + timedelta(milliseconds=rng.randrange(10**11))
    return {
        "id": f"{rng.choice('kmx')}{rng.randrange(500)}",
        "string": f"{rng.choice(WORDS)} {rng.choice(WORDS)}",
        "email": f"Person{rng.randrange(10**4)}@example.com",
        "ulid": "01" + "".join(rng.choices("0123456789ABCDEFGHJKMNPQRSTVWXYZ", k=24)),
        "uuid": str(UUID(int=rng.getrandbits(128))),
        "timestamp": at,
        "date": at.date(),
        "integer": rng.randrange(1000),
        "number": Decimal(rng.randrange(10**4)) / 100,
    }.get(spec["type"])


def trial(seed):
    """The result on 200 items, and the problems of 2,000 others. Odd seeds have awkward values."""
    rng = random.Random(seed)
    while (plan := compile_plan(declare(from_document(schema := random_schema(rng))))).errors:
        pass
    keys = Keys(plan.layout)

    def item():
        name, entity = rng.choice(sorted(schema["entities"].items()))
        values = random_item(rng, entity)
        for attribute, spec in entity["attributes"].items():
            is_free = attribute in values and spec.keys().isdisjoint(("enum", "const", "pattern", "max_length"))
            if is_free and not seed % 2 and (value := usual_value(rng, spec)) is not None:
                values[attribute] = value
        return keys.item(name, values)

    result = first_schema(plan.table, [item() for _ in range(200)])
    inferred = Keys(result.plan.layout)
    problems = Counter(problem for _ in range(2000) for problem in inferred.inspect(item()).problems)
    return plan, result, problems
