import re
from html import unescape

import pytest
from markdown_it import MarkdownIt

import singletable as library
from singletable.keys import Keys
from singletable.report.partitions import IndexSample
from singletable.report.samples import sample_items
from tests.cli.running import singletable
from tests.cost.schemas import entity, save
from tests.docs.blocks import ROOT, follow
from tests.report.designs import (
    MARKS,
    SCRIPT,
    colliding,
    example,
    hostile,
    report,
    shop,
    waived_collision,
    with_guarantees,
)

OUR_TAGS = re.compile("h1|h2|p|ul|ol|li|strong|table|thead|tbody|tr|th|td|code|pre|br|details|summary")


def as_html(path):
    return MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(path.read_text(encoding="utf-8"))


def cells(html):
    return [
        unescape(re.sub("<[^>]*>", "", cell.replace("<br>", "\n"))) for cell in re.findall("<td.*?>(.*?)</td>", html)
    ]


def test_the_manual(tmp_path):
    assert len(follow("docs/report.md", tmp_path)) == 2
    assert not list(tmp_path.glob("*.lock.json"))


def test_markdown_has_every_section(tmp_path):
    html = as_html(report(shop(tmp_path), ".md"))
    shown = cells(html)
    assert "CUSTOMER#{customer_id}\nORDER#{order_id}" in shown
    assert 'pk = "CUSTOMER#{customer_id}" AND begins_with(sk, "ORDER#")' in shown
    assert {"CUSTOMER#a1", "$172.34", "72.6 GB"} <= set(shown)
    assert f"2  {'█' * 30}  $249.75" in html


def test_markdown_flags_a_collision(tmp_path):
    html = as_html(report(colliding(tmp_path), ".md", status=1))
    assert cells(html).count("OWNER#{owner}\nDOC#{id}\n⚠ key-collision") == 2
    assert "are both stored at" in html


@pytest.mark.parametrize("text", [SCRIPT, MARKS, "```", "- x", "1) x", "a\\", "<!--", "$a$ ![x](y)"])
def test_schema_text_stays_text_in_markdown(tmp_path, text):
    html = as_html(report(hostile(tmp_path, text), ".md"))
    assert all(map(OUR_TAGS.fullmatch, re.findall(r"<([^\s/>]+)", html)))
    assert html.count("<h1>") == 1
    assert {text, f"{text}#{{id}}\n{text}", f"{text}.{text}\n{text} # {text}"} <= set(cells(html))


@pytest.mark.parametrize(
    "live", ["@octocat", "(@org/team)", "#12", "org/repo#12", "GH-12", ":white_check_mark:", "https://a.b", "www.a.b"]
)
def test_what_github_would_act_on_is_set_as_code(tmp_path, live):
    for text in (live, f"ask {live} first"):
        html = as_html(report(hostile(tmp_path, text), ".md"))
        assert text in cells(html)
        assert live.lower() not in re.sub("<code>.*?</code>", "", html).lower()


def test_an_entity_with_no_pattern_is_flagged_in_the_index_that_it_strays_into(tmp_path):
    entities = entity("A", {"mine": {"by": ["owner"], "index": "owned"}}) | entity("B", {})
    schema = save(tmp_path, entities, table={"indexes": {"owned": {"partition_key": "owner"}}})
    shown = cells(as_html(report(schema, ".md", status=1)))
    on_table, in_index = shown[shown.index("B") + 1 :][:2]
    assert ("⚠" in on_table, "⚠ query-leak" in in_index) == (False, True)


@pytest.mark.parametrize("suffix", [".html", ".md"])
def test_a_migration_shows_its_steps(tmp_path, suffix):
    schema = save(tmp_path, entity("A"))
    assert singletable("lock", schema).status == 0
    save(tmp_path, entity("A", {"mine": {"by": ["owner"], "order": ["at"]}}))
    assert "that the lock does not hold yet" in report(schema, suffix, status=1).read_text(encoding="utf-8")
    assert singletable("lock", schema).status == 0
    steps = library.plan(schema).lock.migration.steps
    output = report(schema, suffix)
    page = unescape(as_html(output) if suffix == ".md" else output.read_text(encoding="utf-8"))
    assert f"step 1 of {len(steps)}" in page
    assert all(step.description in page for step in steps)


def test_another_kind_of_file_is_refused_and_left_alone(tmp_path):
    schema = shop(tmp_path)
    before = schema.read_bytes()
    result = singletable("report", schema, "-o", schema)
    assert (result.status, "must end in .html or .md" in result.words, schema.read_bytes()) == (2, True, before)


@pytest.mark.parametrize("example", ["blog", "events", "saas", "shop"])
def test_each_key_of_an_example_has_a_sample(example):
    plan = library.plan(ROOT / "examples" / example / f"{example}.yaml")
    items = sample_items(plan)
    assert all(any(item.has(key) for item in items[name]) for held in plan.members.values() for name, key in held)


def test_samples_have_the_keys_that_the_key_builder_writes(tmp_path):
    patterns = {
        "spread": {"by": [], "order": ["at"], "shards": 7},
        "titled": {"by": ["owner"], "order": ["title", "at"], "when": {"state": ["b"], "gone": {"exists": False}}},
        "gone": {"by": ["gone"]},
    }
    plan = library.plan(save(tmp_path, entity("A", patterns, {"state": {"enum": ["a", "b"]}, "gone": "optional date"})))
    keys = [key for held in plan.members.values() for _, key in held]
    items = sample_items(plan)["A"]
    assert [sum(item.has(key) for item in items) > 0 for key in keys] == [True] * 3
    for item in items:
        written = Keys(plan.layout).item("A", item.values)
        for key in keys:
            expected = item.rendered(key) if item.has(key) else (None, None)
            assert tuple(map(written.get, key.fields)) == expected


def test_number_keys_lie_in_numeric_order(tmp_path):
    attributes = {"rank": {"type": "integer", "enum": [9, 10]}}
    plan = library.plan(save(tmp_path, entity("A", {"ranked": {"by": ["owner"], "order": ["rank"]}}, attributes)))
    (index,) = plan.table.indexes
    (partition,) = IndexSample(plan.members[index.name], sample_items(plan), index.projection).partitions
    assert [row.sort for row in partition.rows] == [("9",), ("10",)]


def test_samples_give_way_so_that_a_comment_fits(tmp_path):
    entities = {name: one for n in range(90) for name, one in entity(f"Thing{n}").items()}
    text = report(save(tmp_path, entities), ".md").read_text(encoding="utf-8")
    assert len(text) <= 65_536
    assert "Sample items are left out" in text
    assert "Thing89.mine" in text


def test_a_design_too_long_for_a_comment_is_written_whole_and_says_so(tmp_path):
    schema = save(tmp_path, entity("A", {"mine": {"by": ["owner"], "description": "word " * 14_000}}))
    result = singletable("report", schema, "-o", tmp_path / "design.md")
    assert "longer than the 65,536 characters of a GitHub comment" in result.words
    assert "<summary>Sample items" in (tmp_path / "design.md").read_text(encoding="utf-8")


def test_markdown_shows_a_waived_collision_with_its_reason(tmp_path):
    html = as_html(report(waived_collision(tmp_path), ".md"))
    assert "No findings" not in html
    assert "1 waiver" in cells(html)
    assert cells(html).count("OWNER#{owner}\nDOC#{id}\nwaived: key-collision") == 2
    assert "Ids come from one sequence." in html
    assert "are both stored at" in html


def test_a_key_that_is_sparse_by_an_optional_attribute_says_so(tmp_path):
    shown = cells(as_html(report(example(tmp_path, "shop"), ".md")))
    assert any("when flagged_at is set and status is pending" in cell for cell in shown)


def test_only_the_query_that_leaks_is_marked(tmp_path):
    entities = entity("Order", {"mine": {"by": ["owner"], "index": "table"}})
    entities |= entity("Line", {"of_order": {"by": ["owner", "at"], "index": "table"}})
    entities["Order"]["key"] = {"partition": "OWNER#{owner}", "sort": "ORDER#{id}"}
    entities["Line"]["key"] = {"partition": "OWNER#{owner}", "sort": "ORDER#LINE#{at}#{id}"}
    shown = cells(as_html(report(save(tmp_path, entities), ".md", status=1)))
    marked = {name: "query-leak" in shown[shown.index(name) + 2] for name in ("Order.mine", "Line.of_order")}
    assert marked == {"Order.mine": True, "Line.of_order": False}


@pytest.mark.parametrize("suffix", [".html", ".md"])
def test_an_edit_that_is_not_locked_is_no_migration_under_way(tmp_path, suffix):
    schema = save(tmp_path, entity("A"))
    assert singletable("lock", schema).status == 0
    save(tmp_path, entity("A", {"mine": {"by": ["owner"], "order": ["at"]}}))
    page = report(schema, suffix, status=1).read_text(encoding="utf-8")
    assert "Once locked, they would take these deployments" in page
    assert "Migration" not in page
    assert "Migration, step" not in singletable("plan", schema).out


def test_the_bar_of_this_design_is_the_bill_under_a_dear_lock(tmp_path):
    patterns = {"mine": {"by": ["owner"], "returns": "keys"}}
    schema = save(tmp_path, entity("A"))
    assert singletable("lock", schema).status == 0
    save(tmp_path, entity("A", patterns, items=10**8, item_size=9000, creates=10**7))
    assert singletable("lock", schema).status == 0
    cost = singletable("cost", schema, "--format", "json").json
    bill, best = cost["monthly_usd"], cost["alternatives"][0]["monthly_usd"]
    assert bill > 1.5 * best
    bars = re.findall(r"█  *(\$.*)", report(schema, ".md").read_text(encoding="utf-8"))
    assert bars == [f"${best:,.2f}", f"${bill:,.2f}  this design"]


def test_attributes_show_their_types_and_guarantees(tmp_path):
    shown = cells(as_html(report(with_guarantees(tmp_path), ".md")))
    rows = {name: shown[shown.index(name) + 1 :][:2] for name in ("email", "rev", "logins", "seen", "User.swept")}
    assert rows == {
        "email": ["email", "unique"],
        "rev": ["integer", "version, which every write raises"],
        "logins": ["integer", "default 0"],
        "seen": ["timestamp, format epoch", ""],
        "User.swept": ["", "its key is written by hand; never queried by itself, only scanned"],
    }
    assert "unique email: one more item, at UNIQUE#email#{email}" in shown


def test_a_large_design_charts_plans_up_to_its_own_and_says_so(tmp_path, monkeypatch):
    def bars():
        text = report(shop(tmp_path), ".md").read_text(encoding="utf-8")
        return [line.split()[0::2][:2] for line in text.split("\n") if "█" in line], "searched only briefly" in text

    whole, said = bars()
    assert (len(whole), said) == (4, False)
    monkeypatch.setattr("singletable.advice.alternatives.LARGE_KEYS", 0)
    assert bars() == (whole[:2], True)
