"""Builds models and schemas for the tests, and runs the real libraries."""

import json
import subprocess
from pathlib import Path

from singletable.project import Project

HERE = Path(__file__).parent
NODE_MODULES = HERE.parents[1] / "node_modules"


def node(script, payload, runner="node"):
    """Runs one of the scripts in this folder on JSON, and returns the JSON that it prints."""
    done = subprocess.run([runner, HERE / script], input=json.dumps(payload), capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def key(field, layout=(), **options):
    """An ElectroDB key: a template, or the attributes of a default key."""
    return {
        "field": field,
        **({"template": layout} if isinstance(layout, str) else {"composite": [*layout]}),
        **options,
    }


def gsi(number, partition, sort=(), **options):
    return {
        "index": f"gsi{number}",
        "pk": key(f"gsi{number}pk", partition),
        "sk": key(f"gsi{number}sk", sort),
        **options,
    }


def model(name, attributes=None, *, partition=("id",), sort=(), service="app", **indexes):
    return {
        "model": {"entity": name, "service": service, "version": "1"},
        "attributes": {"id": REQUIRED, **(attributes or {})},
        "indexes": {"primary": {"pk": key("pk", partition), "sk": key("sk", sort)}, **indexes},
    }


REQUIRED = {"type": "string", "required": True}


def write_schema(folder, models, library="electrodb", **schema):
    Path(folder, "models.json").write_text(json.dumps(models, indent=1))
    path = Path(folder, "app.json")
    path.write_text(json.dumps({"source": {library: "models.json"}, **schema}, indent=1))
    return path


def checked(folder, models, library="electrodb", **schema):
    return Project.open(write_schema(folder, models, library, **schema), False).check()


def found(plan, rule):
    return [finding for finding in plan.findings if finding.rule == rule]


def rules(findings):
    return sorted(finding.rule for finding in findings)


def sent(condition, texts):
    """A key condition as (partition value, operator, sort value)."""
    values = [part.template.render(texts) for part in condition.parts]
    if len(values) == 1:
        return values[0], None, None
    return values[0], "begins_with" if condition.prefix else "=", values[1]


def shape(table):
    """A table in CreateTable's shape, without what has no order and without capacity."""

    def index(each):
        projection = each["Projection"]
        return (
            each["IndexName"],
            each["KeySchema"],
            projection["ProjectionType"],
            sorted(projection.get("NonKeyAttributes", [])),
        )

    return {
        "key": table["KeySchema"],
        "types": {each["AttributeName"]: each["AttributeType"] for each in table["AttributeDefinitions"]},
        **{
            kind: sorted(map(index, table.get(kind, [])))
            for kind in ("GlobalSecondaryIndexes", "LocalSecondaryIndexes")
        },
    }
