from random import Random

import pytest

from singletable.base.errors import InputError
from singletable.base.findings import SchemaError
from singletable.importers.javascript import javascript_text
from singletable.loader import declare, read
from singletable.model.key_condition import key_condition
from singletable.model.table import KEYS_ONLY
from singletable.planner.stages import design
from tests.importers.support import checked, found, node, rules, shape, write_schema

WHEN, MILLISECONDS = "2025-01-10T12:00:00.000Z", "1736510400000"
VALUES = {"org": "Acme", "id": "😀 İ", "n": 42, "done": True, "at": {"date": WHEN}, "place": {"zip": "AB1"}}
PLAIN = {"org": "string", "id": "string", "n": "number", "done": "boolean", "at": "date"}


def text(value, **options):
    return {"type": "string", "value": value, **options}


def schema(models, params=None, **indexes):
    indexes = {"primary": {"hash": "pk", "sort": "sk"}, **indexes}
    return {"version": "0.0.1", "indexes": indexes, "models": models, "params": params or {}}


def random_schema(random):
    marker = random.choice(["_type", "kind"])
    fields = {name: {"type": kind} | random.choice([{}, {"map": f"{name}_"}]) for name, kind in PLAIN.items()}
    fields["place"] = {"type": "object", "schema": {"zip": {"type": "string"}}}
    fields["label"] = text("L-${org}")
    pieces = [
        "${org}",
        "${id}",
        "${id:6:_}",
        "${n}",
        "${n:6:0}",
        "${n:3}",
        "${done}",
        "${at}",
        "${place.zip}",
        "${label}",
    ]
    indexes = {"ls1": {"type": "local", "sort": "ls1sk"}, "gs2": {"hash": "gs2pk", "project": "keys"}}
    indexes["gs1"] = {"hash": "gs1pk", "sort": "gs1sk", "project": random.choice(["all", ["pk", "gs1pk", "n"]])}
    for field in ("pk", "sk", "ls1sk", "gs1pk", "gs1sk", "gs2pk"):
        chosen = random.sample([*pieces, f"${{{marker}}}", "Item"], random.randint(1, 3))
        name = random.choice([field, f"my_{field}"])
        fields[name] = text("#".join(chosen), **({"map": field} if name != field else {}))
    return schema({"Task": fields}, {"typeField": marker, "isoDates": random.random() < 0.5}, **indexes)


def test_keys_conditions_and_indexes_equal_onetables(tmp_path):
    schemas = [random_schema(Random(seed)) for seed in range(120)]
    declarations = [declare(read(write_schema(tmp_path, each, "onetable"))) for each in schemas]
    layouts = [design(declaration).layout for declaration in declarations]
    unproven = [{finding.parties[0][0] for finding in declaration.findings} for declaration in declarations]
    assert 0 < sum(map(len, unproven)) < len(schemas)
    requests = []
    for each, layout in zip(schemas, layouts, strict=True):
        asked = {r.index: {name.split(".")[0] for name in r.pattern.by} for r in layout.access_paths.values()}
        # OneTable's `find` cannot take a Date, so it is given the date as it is stored.
        values = VALUES | {"at": WHEN if each["params"]["isoDates"] else int(MILLISECONDS)}
        queries = [{"index": index or "primary", "values": {n: values[n] for n in by}} for index, by in asked.items()]
        requests.append({"schema": each, "values": VALUES, "queries": queries})
    for each, layout, doubted, real in zip(schemas, layouts, unproven, node("run_onetable.cjs", requests), strict=True):
        texts = {name: javascript_text(value) for name, value in VALUES.items()}
        texts |= {"at": WHEN if each["params"]["isoDates"] else MILLISECONDS, "place.zip": "AB1"}
        assert len(layout.access_paths) == 4
        for answer, sent in zip(layout.access_paths.values(), real["conditions"], strict=True):
            for part in answer.key.parts:
                assert part.template.render(texts) == real["item"][part.field], each
            condition = key_condition(answer.key, answer.pattern.by)
            ours = {part.field: ["=", part.template.render(texts)] for part in condition.equal}
            if condition.prefix:
                ours[condition.prefix.field] = ["begins_with", condition.prefix.template.render(texts)]
            theirs = {field: [sign, javascript_text(value)] for field, (sign, value) in sent.items()}
            assert ours == theirs or answer.pattern.name in doubted, each
        stored = {attribute.field for attribute in layout.entities["Task"].attributes.values()} - {None}
        assert stored | {field.name for field in layout.table.attribute_definitions} == real["item"].keys()
        assert shape(layout.table.to_create_table()) == shape(real["table"])


def user(**fields):
    return {"pk": text("user#${id}"), "sk": text("user#"), "id": {"type": "string"}, **fields}


def test_colliding_models_are_found_in_their_file(tmp_path):
    plan = checked(tmp_path, schema({"User": user(), "Admin": user()}), "onetable")
    (collision,) = found(plan, "key-collision")
    lines = (tmp_path / "models.json").read_text().splitlines()
    assert [lines[at.line - 1].strip() for at in collision.locations] == ['"sk": {', '"sk": {']


def test_a_placeholder_without_its_dollar_is_found(tmp_path):
    (slip,) = checked(tmp_path, schema({"User": user(pk=text("user#{id}"))}), "onetable").errors
    assert (slip.rule, slip.help) == ("ambiguous-key", "write ${id} in the template")


def test_the_delimiter_is_the_one_that_the_keys_use(tmp_path):
    fields = user(pk=text("user:${id}:${seq}"), sk=text("user"), seq={"type": "string"})
    plan = checked(tmp_path, schema({"User": fields}), "onetable")
    assert (plan.layout.settings.delimiter, plan.errors) == (":", ())
    assert rules(checked(tmp_path, schema({"User": fields}), "onetable", table={"delimiter": "#"}).errors) != []


def test_an_index_that_is_followed_needs_only_keys(tmp_path):
    fields = user(g=text("email#${email}"), email={"type": "string"})
    plan = checked(tmp_path, schema({"User": fields}, gs1={"hash": "g", "project": "keys", "follow": True}), "onetable")
    assert (plan.table.indexes[0].projection, plan.findings) == (KEYS_ONLY, ())


def test_packed_fields_are_projected_by_their_map(tmp_path):
    fields = user(g=text("g#${id}"), city={"type": "string", "map": "data.city"})
    models = schema({"User": fields}, gs1={"hash": "g", "project": ["other"]})
    plan = checked(tmp_path, models, "onetable", entities={"User": {"patterns": {"gs1": {"returns": ["city"]}}}})
    assert "data" in found(plan, "projection-gap")[0].message


def test_timestamps_and_generated_ids_are_always_there(tmp_path):
    fields = user(g=text("${ref}#${created}"), ref={"type": "string", "generate": "ulid"})
    plan = checked(tmp_path, schema({"User": fields}, {"timestamps": "create"}, gs1={"hash": "g"}), "onetable")
    attributes = plan.layout.entities["User"].attributes
    assert [(attributes[name].value_type.type, attributes[name].optional) for name in ("ref", "created")] == [
        ("id", False),
        ("integer", False),
    ]
    assert "updated" not in attributes


def test_models_that_an_index_takes_in_unasked_do_not_leak(tmp_path):
    models = {"User": user(), "Task": user(sk=text("task#${title}"), title={"type": "string"})}
    assert checked(tmp_path, schema(models, by_id={"hash": "id"}), "onetable").errors == ()
    templated = {name: fields | {"g": text("id#${id}")} for name, fields in models.items()}
    assert rules(checked(tmp_path, schema(templated, gs1={"hash": "g"}), "onetable").errors) == ["query-leak"] * 2


@pytest.mark.parametrize(
    ("fields", "name", "cause"),
    [
        ({"sk": {"type": "string", "value": True}}, "sk", "is computed"),
        ({"id": {}}, "id", "gives it no type"),
        ({"sk": text("user#${typo}")}, "typo", "none of its fields"),
    ],
)
def test_what_cannot_be_read_is_unproven_until_it_has_a_type(tmp_path, fields, name, cause):
    models = schema({"User": user(**fields)})
    assert [cause in finding.message for finding in found(checked(tmp_path, models, "onetable"), "unproven")] == [True]
    assert checked(tmp_path, models, "onetable", entities={"User": {"attributes": {name: "uuid"}}}).errors == ()


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        ([], "the OneTable schema should be an object"),
        ({"indexes": {}, "models": {}}, "no `indexes.primary.hash`"),
        (schema({}), "has no models"),
        (schema({"User": {"pk": text("a")}}), 'no field for the table\'s key "sk"'),
        (schema({"User": user(sk=text("${pk}${sk}"))}), "refers to itself"),
        (schema({"User": user(id={"type": "array"})}), "has the type array"),
        (schema({"User": user(sk=text("${id:99999999:0}"))}), "is not supported"),
    ],
)
def test_a_schema_that_cannot_be_used_is_refused(tmp_path, document, cause):
    with pytest.raises(InputError, match=cause):
        checked(tmp_path, document, "onetable")


def dated(tmp_path, refinement):
    fields = {"pk": text("A#${id}"), "sk": text("A#${at}"), "id": {"type": "string"}, "at": {"type": "date"}}
    entities = {"A": {"attributes": {"at": refinement}}}
    return checked(tmp_path, schema({"A": fields}, {"isoDates": True}), "onetable", entities=entities)


@pytest.mark.parametrize("refinement", [{"format": "seconds"}, {"format": "epoch"}, "date", "ulid"])
def test_a_refinement_cannot_respell_a_date(tmp_path, refinement):
    with pytest.raises(SchemaError, match=r"cannot refine A\.at this way"):
        dated(tmp_path, refinement)


@pytest.mark.parametrize("refinement", [{"format": "millis"}, "timestamp", "string"])
def test_a_refinement_may_restate_a_date(tmp_path, refinement):
    assert dated(tmp_path, refinement).layout.entities["A"].attributes["at"].value_type.is_text
