import json
from pathlib import Path

import pytest
import yaml

from singletable.project import Project
from tests.cli.running import singletable


def run(**changes):
    types = {"shed": "string", "tool": "string", "kind": "string", "wear": "integer"}
    query = {"name": "of_kind", "operation": "Query", "parameters": [{"name": "shed"}, {"name": "kind"}]}
    tool = {
        "entity_type": "TOOL",
        "pk_template": "SHED#{shed}",
        "sk_template": "TOOL#{kind}#{tool}",
        "gsi_mappings": [{"name": "worn", "pk_template": "KIND#{kind}", "sk_template": "{wear}"}],
        "fields": [{"name": name, "type": type, "required": name != "wear"} for name, type in types.items()],
        "access_patterns": [query, {"name": "add", "operation": "PutItem"}],
    }
    table = {
        "table_config": {"table_name": "Sheds", "partition_key": "pk", "sort_key": "sk"},
        "gsi_list": [{"name": "worn", "partition_key": "wpk", "sort_key": "wsk", "projection": "KEYS_ONLY"}],
        "entities": {"Tool": tool | changes},
    }
    Path("schema.json").write_text(json.dumps({"tables": [table]}))
    return singletable("import", "mcp", "schema.json", "-o", "s.yaml")


def test_templates_queries_and_indexes_are_imported(app):
    assert run().status == 0
    plan = Project.open("s.yaml").check()
    assert (plan.errors, plan.table.indexes[0].sort[0].type) == ((), "N")
    assert yaml.safe_load(app.text)["entities"]["Tool"]["patterns"] == {
        "of_kind": {"by": ["shed", "kind"], "order": ["tool"], "index": "table"},
        "by_kind": {
            "by": ["kind"],
            "order": ["wear"],
            "index": "worn",
            "key": {"partition": "KIND#{kind}", "sort": "{wear}"},
            "returns": "keys",
        },
    }


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        pytest.param({"sk_template": None}, "one template for each of pk, sk", id="no sort"),
        pytest.param({"gsi_mappings": [{"name": "x", "pk_template": "X"}]}, "not in the table's gsi_list", id="index"),
        pytest.param({"pk_template": "{barn}"}, 'no attribute "barn"', id="field"),
    ],
)
def test_a_model_that_cannot_be_used_is_refused(app, changes, cause):
    result = run(**changes)
    assert (result.status, cause in result.words, Path("s.yaml").exists()) == (2, True, False)
