"""Walks a migration over a table on moto, with this step's code and the previous step's both running."""

from singletable.keys import Keys
from singletable.lock import lock_text, parse_lock


def locks_of(lock):
    """The lock at each step and after the last, each read back from its text."""
    while True:
        assert parse_lock(lock_text(lock)) == lock
        yield lock
        if not lock.migration:
            return
        lock = lock.advanced()


def index_operations(before, after):
    """UpdateTable's GSI operations. An index that is in both must be untouched."""
    old, new = (
        {one["IndexName"]: one for one in t.to_create_table().get("GlobalSecondaryIndexes", [])}
        for t in (before, after)
    )
    assert all(old[name] == new[name] for name in old.keys() & new.keys())
    creations = [{"Create": new[name]} for name in new if name not in old]
    return creations + [{"Delete": {"IndexName": name}} for name in old if name not in new]


def deploy(table, before, after):
    operations = index_operations(before, after)
    assert len(operations) <= 1
    if operations:
        definitions = after.to_create_table()["AttributeDefinitions"]
        table.update(AttributeDefinitions=definitions, GlobalSecondaryIndexUpdates=operations)


class Release:
    """An application under one lock. `schemas` are the plain-data schemas from which its patterns may come."""

    def __init__(self, lock, schemas, declarations):
        self.keys, self.layout = Keys(lock.layout), lock.layout
        self.meanings = {}
        for schema, declaration in zip(schemas, declarations, strict=True):
            for entity in declaration.entities.values():
                for pattern in entity.patterns:
                    read = self.layout.access_paths.get(pattern.name)
                    if read and read.ready and read.pattern == pattern:
                        own = pattern.name.partition(".")[2]
                        self.meanings[pattern.name] = schema["entities"][entity.name]["patterns"][own]
        assert self.meanings.keys() == {name for name, read in self.layout.access_paths.items() if read.ready}

    def write(self, trial, times):
        trial.keys = self.keys
        for _ in range(times):
            trial.write(trial.rng.choice(sorted(name for name, one in self.layout.entities.items() if not one.removed)))

    def check(self, trial):
        # An item of an entity that this release does not know would fail the comparison, as it should.
        trial.keys = self.keys
        for name, meaning in self.meanings.items():
            trial.check_pattern(name, meaning)
        for collection in self.layout.collections():
            members = {name: one for name, one in self.meanings.items() if one.get("collection") == collection}
            if members:
                self._check_collection(trial, collection, members)

    def _check_collection(self, trial, collection, members):
        whole = trial.schema
        entities = {}
        for name, meaning in members.items():
            entity = name.partition(".")[0]
            entities[entity] = {**whole["entities"][entity], "patterns": {"member": meaning}}
        trial.schema = {**whole, "entities": entities}
        trial.check_collection(collection)
        trial.schema = whole
