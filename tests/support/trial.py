"""Writes awkward items through `Keys`, and compares every pattern's results with the oracle's."""

from botocore.exceptions import ClientError

from tests.support import oracle
from tests.support.items import TEXTS, random_change, random_item, values_of
from tests.support.oracle import spec_of


class Counting:
    """A table that adds up what its queries read and return."""

    def __init__(self, table):
        self.table, self.scanned, self.returned = table, 0, 0

    def query(self, **request):
        response = self.table.query(**request)
        self.scanned += response["ScannedCount"]
        self.returned += response["Count"]
        return response


class Trial:
    """`items` is what the table should hold: by entity, then by identity. `schema` and `keys` may be swapped."""

    def __init__(self, rng, schema, keys, table):
        self.rng, self.schema, self.keys, self.table = rng, schema, keys, table
        self.items = {name: {} for name in schema["entities"]}
        self.rows_compared = 0

    @property
    def delimiter(self):
        return self.schema.get("table", {}).get("delimiter", "#")

    def write(self, name):
        """One random put, update or delete."""
        entity, items = self.schema["entities"][name], self.items.setdefault(name, {})
        old = self.rng.choice(list(items.values())) if items else None
        action = self.rng.choices(["put", "update", "delete"], [12, 6, 1])[0] if old else "put"
        if action == "put":
            item = random_item(self.rng, entity, old, self.delimiter)
            self.table.put_item(Item=self.keys.item(name, item))
            items[oracle.identity(entity, item)] = item
        elif action == "update":
            sets, removes = random_change(self.rng, entity, oracle.names_in(entity["key"]), self.delimiter)
            self._update(name, old, sets, removes)
            items[oracle.identity(entity, old)] = {n: value for n, value in (old | sets).items() if n not in removes}
        else:
            self.table.delete_item(Key=self.keys.key(name, old))
            del items[oracle.identity(entity, old)]

    def _update(self, name, old, sets, removes):
        """First from part of the item, which must either be enough or be refused."""
        key = self.keys.key(name, old)
        row = self.table.get_item(Key=key)["Item"]
        partial = {field: value for field, value in row.items() if field in key or self.rng.random() < 0.6}
        try:
            self.table.update_item(**self.keys.update(name, partial, set=sets, remove=removes))
        except (ValueError, ClientError) as error:
            assert "pass the whole item" in str(error) or "ConditionalCheckFailed" in str(error), error
            self.table.update_item(**self.keys.update(name, self.rng.choice([row, old]), set=sets, remove=removes))

    def check_rows(self):
        """Every stored item is what a put of its values would be."""
        rows = {self._key_of(row): row for row in self.table.scan()["Items"]}
        assert len(rows) == sum(map(len, self.items.values()))
        for name, items in self.items.items():
            for values in items.values():
                item = self.keys.item(name, values)
                row = rows[self._key_of(item)]
                assert row == item == self.keys.item(name, row)
                assert self.keys.inspect(row).problems == ()
                self._check_parse(name, row, values)

    def _check_parse(self, name, row, values):
        entity = self.schema["entities"][name]
        keys_only = {field.name for field in self.keys.layout.table.attribute_definitions}
        for seen in (row, {field: value for field, value in row.items() if field in keys_only}):
            found, inside = self.keys.parse(seen)
            assert found == name
            assert inside.keys() >= set(oracle.names_in(entity["key"]))
            for attribute, value in inside.items():
                assert str(value).lower() == str(values[attribute]).lower() or value == values[attribute]

    def check_pattern(self, qualified, meaning=None):
        """One random query. `meaning` is the pattern as plain data, where it is not the schema's."""
        name, own = qualified.split(".")
        entity = self.schema["entities"][name]
        pattern = meaning or entity["patterns"][own]
        items = list(self.items[name].values())
        values, options, in_domain = self._arguments(entity, pattern, items)
        expected = oracle.answer(entity, pattern, items, values, **options)
        counting = Counting(self.table)
        rows = self._run(self.keys.query(qualified, values, **options), counting)
        stored = {self._key_of(self.keys.key(name, item)): item for item in items}
        context = (qualified, values, options)
        assert all(self._key_of(row) in stored for row in rows), context
        found = [stored[self._key_of(row)] for row in rows]
        identities = [sorted(oracle.identity(entity, item) for item in side) for side in (found, expected)]
        assert identities[0] == identities[1], context
        places = [[oracle.place(entity, pattern, item) for item in side] for side in (found, expected)]
        assert places[0] == places[1], context
        for row, item in zip(rows, found, strict=True):
            self._check_returns(pattern, row, item)
        is_filtered = values.keys() & set(pattern.get("filter", ())) or (pattern.get("when") and "index" in pattern)
        if in_domain and not is_filtered:
            assert counting.scanned == counting.returned == len(rows), context
        self.rows_compared += len(rows)

    def check_collection(self, collection):
        members = [
            (name, entity, pattern)
            for name, entity in self.schema["entities"].items()
            for pattern in entity.get("patterns", {}).values()
            if pattern.get("collection") == collection
        ]
        name, entity, pattern = self.rng.choice(members)
        asked = {"by": oracle.by_of(pattern)}
        if all(other.get("order") == pattern.get("order") for _, _, other in members):
            asked["order"] = pattern.get("order")
        values, options, _ = self._arguments(entity, asked, list(self.items[name].values()))
        expected = {
            self._key_of(self.keys.key(name, item))
            for name, entity, pattern in members
            for item in oracle.answer(entity, pattern, self.items[name].values(), values, **options)
        }
        rows = self._run(self.keys.query(collection, values, **options), self.table)
        assert sorted(map(self._key_of, rows)) == sorted(expected), (collection, values, options)
        self.rows_compared += len(rows)

    def check_everything(self, queries=3):
        self.check_rows()
        for _ in range(queries):
            for qualified in self.keys.layout.access_paths:
                self.check_pattern(qualified)
            for collection in self.keys.layout.collections():
                self.check_collection(collection)

    def _arguments(self, entity, pattern, items):
        rng, attributes = self.rng, entity["attributes"]
        like = rng.choice(items) if items else {}
        names = [*oracle.by_of(pattern), *(name for name in pattern.get("filter", ()) if rng.random() < 0.7)]
        values = {name: like.get(name, rng.choice(values_of(attributes[name], self.delimiter))) for name in names}
        options, in_domain = {"descending": rng.random() < 0.3}, True
        if pattern.get("order"):
            spec = spec_of(attributes[pattern["order"][0]])
            own = values_of(spec, self.delimiter)
            others = {"integer": [-3, 1.5, 5000], "number": [-3, 1.25], "date": [], "timestamp": [], "boolean": []}
            bounds = own + others.get(spec["type"], TEXTS)
            for bound in rng.choice([(), ("start",), ("end",), ("start", "end"), ("prefix",)]):
                if bound != "prefix":
                    options[bound] = rng.choice(bounds if rng.random() < 0.3 else own)
                    in_domain &= options[bound] in own
                elif isinstance(text := rng.choice(own), str):
                    options[bound] = text[: rng.randint(0, len(text))]
        return values, options, in_domain

    def _run(self, query, table):
        if self.rng.random() < 0.8:
            return list(query.run(table))
        size, rows, cursor = self.rng.randint(1, 3), [], None
        while True:
            # Paging reads ahead, which is not the key condition's waste.
            page, cursor = query.page(self.table, size, cursor)
            rows += page
            if cursor is None:
                assert rows == list(query.run(table))
                return rows

    def _check_returns(self, pattern, row, item):
        returns = pattern.get("returns", "all")
        shown = self.keys.values(row)
        for name in item if returns == "all" else () if returns == "keys" else returns:
            assert shown.get(name) == item.get(name), (name, row)

    def _key_of(self, row):
        return tuple(row[field.name] for field in self.keys.layout.table.key_fields)
