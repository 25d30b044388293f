"""Every consumer of the table of attribute types serves every entry, and a new entry is all that a type needs."""

import re
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

import singletable
from singletable.exporters.electrodb.attributes import declaration
from singletable.keys.values import converter, text_check
from singletable.model.attribute import Attribute, ValueType
from singletable.model.attribute_types import TYPES, WIDEST_TYPES
from singletable.proof import sample
from singletable.proof.values import admits

TEMPLATE_TYPES = [name for name in TYPES if ValueType(name).fits_template]


@pytest.mark.parametrize("name", TYPES)
def test_the_key_builder_and_the_export_know_the_type(name):
    with pytest.raises(ValueError, match="object"):
        converter(ValueType(name), "#")(object())
    assert declaration(Attribute("a", ValueType(name), "a"), "#", in_key=False, in_text=None)["type"]


@pytest.mark.parametrize("name", TEMPLATE_TYPES)
def test_the_key_builder_takes_exactly_the_texts_that_the_proofs_do(name):
    value_type = ValueType(name)
    own = [TYPES[name].sample(nth) for nth in range(2)]
    assert [sample(value_type, "#", nth) for nth in range(2)] == own
    others = [TYPES[other].sample(0) for other in TEMPLATE_TYPES]
    odd = ["", "a#b", "-1", "1.5", "01", "2024-02-29", "2025-02-29", "0000-01-01", "٢٠٢٥-01-10", own[0] + "\n"]
    fault = text_check(value_type, "#")
    texts = [*own, own[0].swapcase(), *others, *odd]
    assert [text for text in texts if not fault(text)] == [text for text in texts if admits(value_type, text, "#")]


@pytest.mark.parametrize("name", TYPES)
def test_a_type_that_takes_less_than_its_kind_says_why(name):
    widest = {TYPES[one].pattern for one in (*WIDEST_TYPES.values(), "integer")}
    assert bool(TYPES[name].mismatch) == (TYPES[name].pattern not in widest)


def test_no_code_outside_the_table_compares_a_value_type_with_a_name():
    names = "|".join(TYPES)
    comparison = re.compile(rf'value_type\.type (==|!=|in|not in) \(?"({names})"')
    sources = Path(singletable.__file__).parent.rglob("*.py")
    assert [path.name for path in sources if comparison.search(path.read_text(encoding="utf-8"))] == []


def test_a_type_that_is_not_in_the_table_is_not_taken_for_text():
    with pytest.raises(KeyError, match="colour"):
        admits(ValueType("colour"), "a", "#")


def test_a_new_entry_works_from_the_schema_to_the_export():
    # In a process of its own, because some modules list the types as they load.
    script = """
        from datetime import UTC, datetime
        from singletable.model.attribute_types import TYPES, AttributeType

        TYPES["colour"] = AttributeType("text", "str", 6, "[0-9a-f]{6}", "{:06x}".format, mismatch="is no colour")
        TYPES["unix"] = AttributeType(
            "number", "datetime.datetime", 6, "[1-9][0-9]{9}", lambda nth: str(10**9 + nth), mismatch="is no time",
            whole=True, time="instant", ticks=1, write_time=lambda at: str(int(at.timestamp())),
        )

        TYPES["port"] = AttributeType("number", "int", 3, "[1-9][0-9]{0,3}", str, mismatch="is no port", whole=True)
        TYPES["point"] = TYPES["list"]._replace(usual_bytes=20)

        import pytest
        from singletable.exporters.electrodb.module import typescript
        from singletable.pricing.sizes import Sizes
        from singletable.report.samples import sample_items
        from tests.keys.building import entity
        from tests.support.planning import keys_of, plan_of

        def plan_with(other_sort):
            entities = {
                "Paint": entity({"tint": "colour", "at": "unix", "port": "port", "xy": "point"}, sort="{tint}"),
                "Other": entity({}, sort=other_sort),
            }
            for name, each in entities.items():
                each["attributes"] |= {"__edb_e__": {"const": name}, "__edb_v__": {"const": "1"}}
            return plan_of({"name": "test", "entities": entities})

        def collisions(plan):
            return sum(finding.rule == "key-collision" for finding in plan.findings)

        plan = plan_with("META")
        assert (collisions(plan), collisions(plan_with("facade"))) == (0, 1)
        paint = {"id": "a", "tint": "00ff00", "at": datetime(2025, 1, 10, 12, tzinfo=UTC), "port": 80, "xy": (1, 2)}
        item = keys_of(plan).item("Paint", paint)
        assert (item["sk"], item["at"], item["port"], item["xy"]) == ("00ff00", 1736510400, 80, [1, 2])
        for name, value, reason in [("tint", "green", "no colour"), ("port", 0, "no port"), ("xy", 1, "be a list")]:
            with pytest.raises(ValueError, match=reason):
                keys_of(plan).item("Paint", paint | {name: value})
        assert sample_items(plan)["Paint"][0].values["tint"] == "000000"
        assert Sizes(plan.declaration, "Paint").keys_of(plan.layout.entities["Paint"].key)["sk"] == len("sk") + 6
        assert "/^[0-9a-f]{6}$/.test(value)" in typescript(plan, "test")
    """
    subprocess.run([sys.executable, "-c", textwrap.dedent(script)], check=True, cwd=Path(__file__).parents[2])
