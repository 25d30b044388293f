"""The HTML page, in headless Chromium."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.cost.schemas import entity, save
from tests.report.designs import MARKS, SCRIPT, colliding, hostile, report, shop

OFFLINE = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture(scope="module")
def browser():
    executable = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if executable is None:
        pytest.skip("Chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable, args=[*OFFLINE, "--disable-sync"])


@pytest.fixture
def visit(browser):
    """Opens a file, and afterwards holds that it requested nothing else and raised no error."""
    page = browser.new_page(offline=True)
    opened, requests, errors = [], [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", lambda error: errors.append(error))

    def go(path):
        opened.append(path.as_uri())
        page.goto(path.as_uri())
        return page

    yield go
    page.close()
    assert (requests, errors) == (opened, [])


def texts(page, selector):
    return [" ".join(text.split()) for text in page.locator(f"{selector}:visible").all_inner_texts()]


def test_keys_conditions_and_the_chart(tmp_path, visit):
    page = visit(report(shop(tmp_path)))
    assert texts(page, ".matrix tbody th") == ["Customer", "Invoice", "Order"]
    assert texts(page, ".matrix td")[0] == "CUSTOMER#{customer_id} PROFILE"
    assert 'pk = "CUSTOMER#{customer_id}" AND begins_with(sk, "ORDER#")' in texts(page, ".patterns code")
    heights = page.locator(".bar rect:not(.charge)").evaluate_all("bars => bars.map(bar => bar.getBBox().height)")
    assert len(heights) == 4
    assert heights[1] / heights[0] == pytest.approx(172.34 / 249.75, abs=0.002)
    assert "$172.34" in page.locator(".bar.planned").text_content()


def test_trying_a_pattern_highlights_what_it_reads(tmp_path, visit):
    page = visit(report(shop(tmp_path)))
    page.locator("tr", has_text='ORDER#")').first.get_by_role("button").click()
    assert texts(page, ".read .entity") == ["Order", "Order"]
    assert texts(page, "#trial code") == ['pk = "CUSTOMER#a1" AND begins_with(sk, "ORDER#")']
    page.locator("tr", has_text="a collection of").get_by_role("button").click()
    assert texts(page, ".read .entity") == ["Order", "Order", "Customer"]
    page.keyboard.press("Escape")
    assert texts(page, ".read") == texts(page, "#trial") == []


def test_search_on_a_hundred_entities(tmp_path, visit):
    entities = {name: one for n in range(100) for name, one in entity(f"Thing{n:02}x", creates=n + 1).items()}
    page = visit(report(save(tmp_path, entities)))
    assert len(texts(page, ".matrix tbody th")) == 100
    page.keyboard.press("/")
    page.keyboard.type("thing42x")
    assert set(texts(page, ".entity")) == {"Thing42x", "Thing42x.mine"}
    page.fill("#search", "42x gsi1pk")
    assert texts(page, ".entity") == ["Thing42x.mine"]
    page.fill("#search", "(no such [thing")
    assert (texts(page, ".entity"), texts(page, "#matches")) == ([], ["Nothing matches."])
    page.fill("#search", "")
    assert len(texts(page, ".matrix tbody th")) == 100


def test_a_collision_is_highlighted_with_its_example(tmp_path, visit):
    page = visit(report(colliding(tmp_path), status=1))
    assert texts(page, ".matrix tr:has(td.error) th") == ["Invoice", "Order"]
    page.locator(".matrix a", has_text="key-collision").first.click()
    assert "are both stored at" in texts(page, ":target .example")[0]


@pytest.mark.parametrize("text", [SCRIPT, MARKS, '"><svg onload=ran=1>', "</style></title>注文"])
def test_schema_text_stays_text(tmp_path, visit, text):
    page = visit(report(hostile(tmp_path, text)))
    page.get_by_role("button", name="Try it").click()
    assert page.evaluate("window.ran") is None
    assert [page.locator(tag).count() for tag in ("script", "img", "svg")] == [1, 0, 1]
    assert texts(page, ".matrix tbody th") == [text]
    assert text in texts(page, "#trial code")[0]


def test_light_and_dark(tmp_path, visit):
    page = visit(report(shop(tmp_path)))

    def is_dark():
        style = "name => Number(getComputedStyle(document.body)[name].match(/\\d+/)[0])"
        ground, ink = page.evaluate(style, "backgroundColor"), page.evaluate(style, "color")
        assert abs(ground - ink) > 180
        return ground < ink

    assert not is_dark()
    page.emulate_media(color_scheme="dark")
    assert is_dark()
    page.click("#theme")
    assert not is_dark()


def test_a_narrow_window_does_not_scroll_sideways(tmp_path, visit):
    page = visit(report(shop(tmp_path)))
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") == 390
