import json
from pathlib import Path

import pytest
import yaml
from boto3.dynamodb.types import TypeSerializer

from tests.cli.running import singletable


class Application:
    """A folder with a table's description, in which `init` is run."""

    def __init__(self):
        self.describe()

    def describe(self, key=("PK", "SK"), numbers=(), local=None, **indexes):
        def schema(fields):
            return [{"AttributeName": f, "KeyType": role} for f, role in zip(fields, ("HASH", "RANGE"), strict=False)]

        def described(name, fields):
            return {"IndexName": name, "KeySchema": schema(fields), "Projection": {"ProjectionType": "ALL"}}

        fields = sorted({*key, *filter(None, [local]), *(field for each in indexes.values() for field in each)})
        self.table = {
            "TableName": "app",
            "KeySchema": schema(key),
            "AttributeDefinitions": [{"AttributeName": f, "AttributeType": "SN"[f in numbers]} for f in fields],
            **({"GlobalSecondaryIndexes": [described(*entry) for entry in indexes.items()]} if indexes else {}),
            **({"LocalSecondaryIndexes": [described("local", (key[0], local))]} if local else {}),
        }
        Path("table.json").write_text(json.dumps({"Table": self.table}))

    def typed(self, items):
        return [TypeSerializer().serialize(item)["M"] for item in items]

    def save(self, items, name="items.json"):
        Path(name).write_text(json.dumps({"Items": self.typed(items)}, indent=2))

    def init(self, items="items.json", *options):
        return singletable("init", "table.json", "--items", items, "-o", "s.yaml", "--format", "json", *options)

    def adopt(self, make, count=40):
        """The entities that the first items give, once the table is adopted and later items audit clean."""
        self.save([item for n in range(count) for item in make(n)])
        self.save([item for n in range(500, 700) for item in make(n)], "rest.json")
        result = self.init()
        assert result.status == 0, result.words
        for command in ("lock s.yaml --adopt table.json", "audit s.yaml --items rest.json --strict"):
            result = singletable(*command.split())
            assert result.status == 0, result.words + self.text
        return yaml.safe_load(self.text)["entities"]

    @property
    def text(self):
        return Path("s.yaml").read_text(encoding="utf-8")


@pytest.fixture
def app(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Application()
