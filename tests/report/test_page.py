"""The HTML page, in headless Chromium."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.cost.schemas import entity, save
from tests.report.designs import MARKS, SCRIPT, colliding, example, hostile, report, shop, waived_collision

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
    widths = page.locator(".bar rect:not(.charge)").evaluate_all("bars => bars.map(bar => bar.getBBox().width)")
    assert len(widths) == 4
    assert widths[1] / widths[0] == pytest.approx(172.34 / 249.75, abs=0.002)
    assert "$172.34" in page.locator(".bar.planned").text_content()


def test_trying_a_pattern_highlights_what_it_reads(tmp_path, visit):
    page = visit(report(shop(tmp_path)))
    page.locator("tr", has_text='ORDER#")').first.get_by_role("button").click()
    assert texts(page, ".read .entity") == ["Order", "Order"]
    assert texts(page, "#trial .sent") == ['pk = "CUSTOMER#a1" AND begins_with(sk, "ORDER#")']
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
    assert text in texts(page, "#trial .sent")[0]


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


def test_a_narrow_window_shows_everything_without_scrolling_sideways(tmp_path, visit):
    long = "AnEntityWhoseNameGoesOnAndOn" * 3
    page = visit(report(save(tmp_path, entity(long, creates=5000) | entity("B", creates=9000))))
    page.set_viewport_size({"width": 390, "height": 800})
    page.get_by_role("button", name="Try it").first.click()
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    boxes = "all => all.map(one => one.getBoundingClientRect().toJSON())"
    shown = page.locator("main :is(code, button, .entity, .field, dd, svg text)").evaluate_all(boxes)
    assert min(box["left"] for box in shown) >= 0
    assert max(box["right"] for box in shown) <= 390
    assert min(box["height"] for box in page.locator("svg text").evaluate_all(boxes)) >= 12


def test_a_waived_collision_is_not_shown_as_fine(tmp_path, visit):
    page = visit(report(waived_collision(tmp_path)))
    assert (texts(page, ".tiles .fine"), texts(page, ".tiles .waived dd")) == ([], ["1 waiver"])
    assert texts(page, ".matrix tr:has(td.waived) th") == ["Invoice", "Order"]
    page.locator(".matrix a", has_text="waived").first.click()
    assert "Reason: Ids come from one sequence." in texts(page, ":target")[0]


def test_trying_a_sharded_pattern_sends_every_shard(tmp_path, visit):
    page = visit(report(example(tmp_path, "shop")))
    page.locator("tr", has_text="Order.review_queue").get_by_role("button").click()
    assert len(set(page.locator(".sent").inner_text().split("\n"))) == 4
    assert texts(page, "#trial p")[0].startswith("4 requests, one for each shard")
    assert texts(page, "#index-2 .read") == texts(page, "#index-2 .shelf .item") != []


def test_trying_keeps_the_search_and_the_place(tmp_path, visit):
    page = visit(report(shop(tmp_path)))
    page.set_viewport_size({"width": 1000, "height": 400})
    page.fill("#search", "Order")
    for button in page.get_by_role("button", name="Try it").all():
        button.scroll_into_view_if_needed()
        before = button.bounding_box()["y"]
        button.dispatch_event("click")
        assert button.bounding_box()["y"] == pytest.approx(before, abs=1)
        assert (page.input_value("#search"), bool(texts(page, "#trial .item"))) == ("Order", True)


@pytest.mark.parametrize(
    ("typed", "entities"),
    [("order", ["Order", "OrderLine"]), ("Order", ["Order"]), ('"order"', ["Order"]), ("gsi1", ["OrderLine"])],
)
def test_search_by_the_name_of_an_entity_or_an_index(tmp_path, visit, typed, entities):
    page = visit(report(save(tmp_path, entity("Order", {}) | entity("OrderLine") | entity("Other", {}))))
    page.fill("#search", typed)
    assert texts(page, ".matrix tbody th") == texts(page, ".entities h3") == entities
