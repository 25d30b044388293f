"""The client against the key builder, on seeded random schemas."""

import random

import pytest

from singletable.client.names import member_names, python_names
from singletable.generator.module import python_module
from singletable.generator.naming import KEY_OPTIONS, QUERY_OPTIONS, Names
from tests.client.modules import module_of
from tests.migration.rollout import locks_of
from tests.migration.test_random_edits import random_change
from tests.support.items import random_change as random_edit
from tests.support.items import random_item


def arguments(values, names, taken):
    return {argument: values[name] for name, argument in python_names(names, taken).items()}


@pytest.mark.parametrize("seed", range(3))
def test_writes_keep_the_keys_and_rows_agree_with_their_items(connect, seed):
    rng = random.Random(seed)
    schema, _, plan, changed = random_change(rng)
    for lock in locks_of(changed.lock):
        module_of(python_module(changed.declaration, lock))
    module, names = module_of(python_module(plan.declaration, plan.lock)), Names(plan.layout)
    at, delimiter = connect(module), plan.layout.settings.delimiter
    for name, entity in plan.layout.entities.items():
        table, members = getattr(at.db, names.tables[name]), member_names(entity)
        for _ in range(3):
            values = random_item(rng, schema["entities"][name], delimiter=delimiter)
            table.put(getattr(module, names.classes[name])(**{members[own]: value for own, value in values.items()}))
            sets, removes = random_edit(rng, schema["entities"][name], entity.key.names, delimiter)
            key = arguments(values, entity.key.names, KEY_OPTIONS)
            item = vars(table.update(**key, set=sets, remove=removes))
        for access in names.paths[name]:
            by = [own for own in access.pattern.by if entity.attributes[own].value_type.const is None]
            if all(item[members[own]] is not None for own in by):
                given = {own: item[members[own]] for own in by}
                rows = getattr(table.query, names.methods[name][access.pattern.short_name])(
                    **arguments(given, by, QUERY_OPTIONS)
                )
                found = at.keys.query(access.pattern.name, given).run(at.table)
                keys = [{field: row[field] for field in entity.key.fields} for row in found]
                whole = [at.keys.values(at.table.get_item(Key=key)["Item"]) for key in keys]
                whole = [table.get(**arguments(one, entity.key.names, KEY_OPTIONS)) for one in whole]
                assert all(vars(row).items() <= vars(one).items() for row, one in zip(rows, whole, strict=True))
    assert [problem for item in at.table.scan()["Items"] for problem in at.keys.inspect(item).problems] == []
