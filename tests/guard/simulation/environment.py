"""One environment: a table, the code that runs on it, and what its queries should return. It knows no guard."""

from copy import copy

from tests.guard.simulation.memory import MemoryTable, RequestError, indexes_of
from tests.guard.simulation.repository import VALUES


class Environment:
    """`code` is deployed, and `behind` is the code before it, which still writes and reads until it has drained.

    `facts` has each item's kind, values and table key, kept apart from the table, to judge queries by.
    """

    def __init__(self, commit, rng):
        self.rng, self.code, self.behind = rng, commit, None
        self.table = MemoryTable(commit.summary.table, commit.tags)
        self.facts, self.updates = {}, True
        self.write()

    def copy(self):
        twin = copy(self)
        twin.table, twin.facts = self.table.copy(), dict(self.facts)
        return twin

    def write(self):
        """Each running code puts an open and a paid item of each entity, and updates one.

        They have ids of their own, and stay until that code writes again, so no later write hides what it left out.
        """
        for code in filter(None, (self.code, self.behind)):
            for kind, entity in code.entities.items():
                for status in ("open", "paid") if kind == "order" else ("open",):
                    values, item = code.sample(entity, status, self.rng.randrange(4))
                    self.table.put(item)
                    self.facts[values["id"]] = kind, values, (item["pk"], item["sk"])
                id = self.rng.choice(list(self.facts))
                if self.facts[id][0] == kind and self._finds(code, id) and self.rng.random() < 0.3:
                    self._update(code, entity, id)

    def _update(self, code, entity, id):
        kind, values, key = self.facts[id]
        name = self.rng.choice(list(VALUES))
        change = {name: self.rng.choice(VALUES[name])}
        if self.updates:
            self.table.update(code.keys.update(entity, self.table.items[key], set=change))
            self.facts[id] = kind, values | change, key

    def _finds(self, code, id):
        kind, _, key = self.facts[id]
        return kind == "order" or key[1] == code.design.invoice_key

    def delete(self, kind):
        for id in [id for id, fact in self.facts.items() if fact[0] == kind]:
            del self.table.items[self.facts.pop(id)[2]]

    def deploy(self, commit):
        """As CloudFormation does it: one GSI changes, and an index that the deployed code lacks is not touched."""
        table, before, after = self.table, indexes_of(self.code.summary.table), indexes_of(commit.summary.table)
        created, dropped = after.keys() - before.keys(), before.keys() - after.keys()
        if len(created | dropped) > 1 or created & table.indexes.keys() or (table.building and created | dropped):
            raise RequestError("the GSI change fails")
        if any(before[name] != after[name] for name in before.keys() & after.keys()):
            raise RequestError("a GSI cannot be edited")
        table.indexes = {name: index for name, index in (table.indexes | after).items() if name not in dropped}
        table.building |= created
        table.tags, self.code, self.behind = commit.tags, commit, self.code
        self.write()

    def wrong_read(self, excused=None):
        """A query that fails or differs from the facts. The code behind may lose a pattern that the new code lacks."""
        for id, (kind, _, key) in self.facts.items():
            if kind in self.code.entities and not self._finds(self.code, id):
                return f"{self.code} cannot get {key}"
        for code in (self.code,) if self.behind in (None, self.code, excused) else (self.code, self.behind):
            for (kind, name), pattern in code.patterns.items():
                if (kind, name) in self.code.patterns and (wrong := self._wrong_query(code, kind, pattern)):
                    return f"{pattern.name} of {code} {wrong}"
        return None

    def _wrong_query(self, code, kind, pattern):
        [by] = pattern.by
        statuses = ("open",) if pattern.when else ("open", "paid")
        asked = [fact for fact in self.facts.values() if fact[0] == kind and fact[1]["status"] in statuses]
        for value in VALUES[by]:
            expected = {key for _, values, key in asked if values[by] == value}
            try:
                rows = code.query(pattern.name, by, value).run(self.table)
            except RequestError as error:
                return f"fails: {error}"
            if differing := expected ^ {(row["pk"], row["sk"]) for row in rows}:
                return f"is wrong about {sorted(differing)}"
            times = [row["at"] for row in rows]
            if pattern.order and times != sorted(times):
                return "is out of order"
        return None

    def is_harmless(self, commit):
        """Tries it on a copy: DynamoDB takes the change, and with both codes writing, no read is wrong.

        A query that matches another key by luck does not count: the items must have the key that it is proved on.
        """
        trial = self.copy()
        trial.updates = False  # One could give a wrong item its key, by luck.
        try:
            trial.deploy(commit)
        except RequestError:
            return False
        for kind, values, item in self.code.shuffled_samples:
            trial.table.put(item)
            trial.facts[values["id"]] = kind, values, (item["pk"], item["sk"])
        return trial.wrong_read() is None and all(map(trial._items_have_keys_read_by, (commit, self.code)))

    def _items_have_keys_read_by(self, code):
        staying = [
            (kind, pattern) for (kind, name), pattern in code.patterns.items() if (kind, name) in self.code.patterns
        ]
        for kind, values, key in self.facts.values():
            names = [pattern.name for owner, pattern in staying if owner == kind]
            fields = [field for name in names for field in code.lock.layout.access_paths[name].key.fields]
            expected = code.keys.item(code.entities[kind], values) if fields else {}
            if any(self.table.items[key].get(field) != expected.get(field) for field in fields):
                return False
        return True
