import re

import pytest
from playwright.sync_api import expect

import fairviz
from tests.browser.conftest import PATIENCE_MS
from tests.browser.test_explore import HOSTILE, expect_point, hold, visit
from tests.views.sweeps import invented_task, train

TITLE = "</title></script><b>Board</b> {{ 7 * 7 }}"
NOTES = "<!-- <script>\n**not bold** ![x](http://localhost:9/x)"
NUMBERS = """root => ["tbody", "tfoot", ".fv-tiles", ".fv-story > .fv-current", ".fv-attacks"]
  .map((part) => root.querySelector(part).textContent)"""
PICTURES = "root => [...root.querySelectorAll('canvas')].map((canvas) => canvas.toDataURL())"


@pytest.fixture(scope="module")
def sweep(dashboard_home):
    task = invented_task(HOSTILE, ("<i>no</i>", "yes</script>"), rows=1500, positive="yes</script>")
    return train(dashboard_home, task, ["embedding", "leakage"], weights=(0, 2, 20), method="match")


@pytest.fixture
def reader(browser):
    """Someone with no network. Any request beyond the file itself, or any error, fails the test."""
    context = browser.new_context(offline=True, color_scheme="dark", reduced_motion="reduce")
    context.set_default_timeout(PATIENCE_MS)
    page = context.new_page()
    page.requests, page.errors = [], []
    page.on("request", lambda request: page.requests.append(request.url))
    page.on("pageerror", lambda error: page.errors.append(str(error)))
    page.on("console", lambda message: message.type == "error" and page.errors.append(message.text))
    yield page
    assert (page.requests, page.errors) == ([page.url], [])
    context.close()


def test_downloaded_report_follows_the_slider_offline_with_the_dashboards_numbers(
    page, reader, sweep, tmp_path
):
    page.goto(f"/report?sweep={sweep.id}")
    preview = page.frame_locator("iframe")
    preview.get_by_text("Drag the slider, or use the arrow keys").scroll_into_view_if_needed()
    expect(preview.locator("#live .fv-marker")).to_be_visible()
    for label, text, place in ("Title", TITLE, "h1"), ("Notes", NOTES, ".authors"):
        page.get_by_role("textbox", name=label).fill(text)
        page.keyboard.press("Tab")
        expect(preview.locator(place)).to_have_text(text)
    with page.expect_download() as download:
        page.get_by_role("button", name="Download the report").click()
    download.value.save_as(path := tmp_path / "report.html")
    assert path.stat().st_size < 8_000_000

    reader.goto(path.as_uri())
    live = reader.locator("#live")
    expect(live.locator(".fv-marker")).to_be_visible()
    assert (reader.title(), reader.locator(".authors").inner_text()) == (TITLE, NOTES)
    expect(reader.locator("#people")).to_contain_text(HOSTILE[2])
    expect(live.locator(".fv-tiles")).to_contain_text("Right decisions")
    assert reader.locator("main img, h1 b, .authors *").count() == 0

    reader.get_by_label("Show the technical terms").check()
    live.get_by_label("Gap shown").select_option("equalized-odds")
    slider, dashboard_slider = reader.get_by_role("slider", name=re.compile("λ_fair")), visit(page, sweep)
    slider.press("Home")
    slider.scroll_into_view_if_needed()
    seen = []
    for point in range(3):
        # The button stays down, so the report must follow in the middle of a drag.
        hold(reader, slider, None if point else 0, point / 2)
        dashboard_slider.fill(str(point))
        expect_point(page, sweep, point)
        expect_point(live, sweep, point)
        assert live.evaluate(NUMBERS) == page.locator(".fv-explorer").evaluate(NUMBERS)
        seen.append((*live.evaluate(PICTURES), live.locator(".fv-marker").get_attribute("style")))
    assert all(len(set(drawn)) > 1 for drawn in zip(*seen, strict=True))


def test_prints_the_proposal_in_light_colours_and_forbids_requests(reader, sweep, tmp_path):
    reader.goto(fairviz.report(sweep, tmp_path / "report.html", weight=2).as_uri())
    reader.get_by_role("slider").press("End")
    expect_point(reader.locator("#live"), sweep, 2)
    reader.set_viewport_size({"width": 390, "height": 800})
    reader.wait_for_function("() => document.documentElement.scrollWidth <= 390")

    reader.emulate_media(media="print")
    expect(reader.locator("#live")).to_be_hidden()
    expect(reader.locator("#paper .fv-marker")).to_have_text("weight 2")
    expect(reader.locator("#paper canvas").first).to_be_visible()
    expect(reader.locator("#paper .fv-pareto")).to_have_css("background-color", "rgb(255, 255, 255)")
    expect(reader.locator("h1")).to_have_css("color", "rgb(26, 32, 48)")
    assert 3 <= len(re.findall(rb"/Type /Page\b", reader.pdf())) <= 6

    assert not reader.errors
    reader.evaluate("fetch('data:,x').catch(() => {})")
    assert "Content Security Policy" in reader.errors[0]
    reader.errors.clear()


def test_a_download_right_after_typing_has_the_typed_text(page, sweep):
    page.goto(f"/report?sweep={sweep.id}")
    button = page.get_by_role("button", name="Download the report")
    expect(button).to_be_visible()
    for index, label in enumerate(["Title", "Notes", "Title", "Notes"]):
        text = f"Typed text number {index}"
        page.get_by_role("textbox", name=label).fill(text)
        with page.expect_download() as download:
            button.click(delay=300 * (index // 2))
        assert text in download.value.path().read_text(encoding="utf-8")
        assert download.value.suggested_filename == f"{sweep.id}-report.html"


def test_the_address_holds_the_reports_choices(page, sweep):
    page.goto(f"/report?sweep={sweep.id}&pin=0")
    page.get_by_role("combobox", name="Gap to judge by").click()
    page.get_by_role("option", name="Equal opportunity").click()
    expect(page).to_have_url(re.compile("gap=equal-opportunity"))
    page.reload()
    expect(page.get_by_role("combobox", name="Gap to judge by")).to_have_value("Equal opportunity")
    expect(page.get_by_test_id("stMultiSelect")).to_contain_text("λ = 0")
