import re
import runpy
import subprocess
import sys

import pytest

from singletable.keys import Keys
from tests.docs.blocks import ROOT, follow
from tests.support.tables import create_table

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_readme_can_be_followed(tmp_path, monkeypatch, dynamodb):
    assert follow("README.md", tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CDK_VALIDATION", "false")
    subprocess.run([sys.executable, "app.py"], check=True)
    layout = Keys.load("shop.lock.json").layout
    assert [str(index.projection) for index in layout.table.indexes] == ["INCLUDE total"]

    orders, table = runpy.run_path("orders.py"), create_table(dynamodb, layout)
    for day in (1, 2, 3):
        order = {"customer_id": "c", "order_id": f"o{day}", "store": "s", "total": day}
        orders["place"](table, {**order, "placed_at": f"2025-01-0{day}T00:00:00.000Z"})
    assert [row["total"] for row in orders["recent"](table, "s", "2025-01-02T00:00:00.000Z")] == [3, 2]


def anchors_of(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_within_the_project_leads_to_a_file_and_a_heading(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors_of(target)
