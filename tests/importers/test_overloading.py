import json
from random import Random

import pytest

from singletable.advice.overloading import advise
from singletable.project import Project
from tests.cli.running import singletable
from tests.importers.support import HERE, REQUIRED, checked, gsi, key, model, rules, write_schema


def edited(models, advice):
    """The ElectroDB models with the advice followed."""
    models = json.loads(json.dumps(models))
    for move in advice.to_json()["moves"]:
        entity, pattern = move["pattern"].split(".")
        index = next(each for each in models if each["model"]["entity"] == entity)["indexes"][pattern]
        index["index"] = move["index"]
        for half, field in zip(("pk", "sk"), move["fields"], strict=False):
            index.setdefault(half, {"composite": []})["field"] = field
    return models


def assert_the_edits_pass(folder, models):
    plan = checked(folder, models)
    advice = advise(plan)
    if advice:
        after = checked(folder, edited(models, advice))
        assert (advice.now, advice.after) == (len(plan.table.global_indexes), len(after.table.global_indexes))
        assert {finding.message for finding in after.errors} <= {finding.message for finding in plan.errors}
        assert advise(after) is None
    return advice


def test_a_public_application_needs_two_of_its_ten(corpus, tmp_path):
    models = json.loads((corpus / "electrodb/media-downloader.json").read_text())
    assert assert_the_edits_pass(tmp_path, models).summary == "10 GSIs now; 2 would do"


def test_following_the_advice_passes_on_random_models(tmp_path):
    advised = 0
    for random in map(Random, range(25)):
        numbers, models = iter(range(1, 20)), []
        for name in "abcd":
            indexes = {}
            for pattern in range(random.randint(0, 3)):
                partition = random.choice([["x"], ["y"], "X#${x}"])
                index = gsi(next(numbers), partition, random.choice([[], ["id"], "${id}", "${n}"]))
                indexes[f"p{pattern}"] = (
                    index if random.random() < 0.8 else {"index": index["index"], "pk": index["pk"]}
                )
            attributes = {"x": REQUIRED, "y": REQUIRED, "n": {"type": "number", "required": True}}
            models.append(model(name, attributes, **indexes))
        advised += bool(assert_the_edits_pass(tmp_path, models))
    assert advised > 15


def two_entities(**options):
    return [model(name, {"x": REQUIRED}, p=gsi(number, ["x"], **options)) for number, name in enumerate("ab", 1)]


def test_plan_prints_the_edits_and_changes_nothing(tmp_path):
    path = write_schema(tmp_path, two_entities())
    words = singletable("plan", path).words
    assert "2 GSIs now; 1 would do" in words
    assert 'b.p: set index: "gsi1", pk.field: "gsi1pk" and sk.field: "gsi1sk"' in words
    assert "then drop gsi2" in words
    assert len(singletable("plan", path, "--format", "json").json["table"]["GlobalSecondaryIndexes"]) == 2


def test_an_index_that_projects_enough_is_preferred(tmp_path):
    narrow = {"indexes": {"gsi1": {"projection": "keys"}}}
    refined = {"a": {"patterns": {"p": {"returns": "keys"}}}}
    advice = advise(checked(tmp_path, two_entities(), table=narrow, entities=refined))
    assert (advice.dropped, advice.widened) == (("gsi1",), {})


@pytest.mark.parametrize("fixed", [key("x", ["x"]), key("sk", [])])
def test_an_index_on_an_attribute_or_a_table_key_stays(tmp_path, fixed):
    models = two_entities()
    models[1]["indexes"]["p"]["pk"] = fixed | {"casing": "none"} if fixed["field"] == "x" else fixed
    models[1]["indexes"]["p"]["sk"]["composite"] = ["id"]
    assert advise(checked(tmp_path, models)) is None


def test_onetable_is_told_which_fields_to_rename(tmp_path):
    def fields(name, number):
        texts = {"pk": f"{name}#${{id}}", "sk": name, f"g{number}": f"{name}#${{id}}"}
        return {"id": {"type": "string"}} | {field: {"type": "string", "value": text} for field, text in texts.items()}

    indexes = {"primary": {"hash": "pk", "sort": "sk"}, "gs1": {"hash": "g1"}}
    models = {"A": fields("a", 1), "B": fields("b", 2)}
    advice = advise(checked(tmp_path, {"indexes": indexes | {"gs2": {"hash": "g2"}}, "models": models}, "onetable"))
    assert advice.edits == ('B: rename "g2" to "g1", and query "gs1"', "then drop gs2")
    after = checked(tmp_path, {"indexes": indexes, "models": models | {"B": fields("b", 1)}}, "onetable")
    assert (rules(after.findings), len(after.table.indexes)) == ([], 1)


def test_a_schema_of_our_own_gets_no_advice():
    assert advise(Project.open(HERE / "exported.yaml", False).check()) is None
