"""Text stays whole, apart and in view on a projector and on a phone."""

import pytest
from playwright.sync_api import expect

from fairviz.data.catalog import load_task
from fairviz.sweeps.store import Store
from scripts.pages import wait_for
from tests.views.sweeps import train

# Pairs of visible elements in one row of pixels that are under 3px apart.
FIND_TOUCHING = """(elements) => {
  const boxes = elements.filter((e) => e.checkVisibility() && e.textContent).map((element) => {
    const range = document.createRange();
    range.selectNodeContents(element);
    return [element.textContent, range.getBoundingClientRect()];
  });
  const touch = (a, b) => a.left < b.right + 3 && b.left < a.right + 3 && Math.abs(a.top - b.top) < 6;
  return boxes.flatMap(([text, box], index) =>
    boxes.slice(0, index).filter(([, other]) => touch(box, other)).map(([other]) => `${other} | ${text}`));
}"""
IS_CUT = "(e) => e.scrollWidth > e.clientWidth || e.scrollHeight > e.clientHeight + 2"
PHONE = {"width": 375, "height": 667}


@pytest.fixture(scope="module")
def crossed_sweep(dashboard_home):
    task = load_task("adult", ["sex", "race"], groups={"race": {"Other": None}})
    weights = (0, 0.1, 0.25, 0.5, 0.75, 1, 2, 3, 5, 10, 20, 50)
    return train(dashboard_home, task, weights=weights, effort=0.2)


def test_counts_and_intervals_are_apart_at_every_width(page, crossed_sweep, dashboard_home):
    by_sex = next(
        s
        for s in Store(dashboard_home / "sweeps").listing()[0]
        if s.task.name == "adult" and len(s.task.groups) == 2
    )
    for sweep in (crossed_sweep, by_sex):
        page.goto(f"/?sweep={sweep.id}")
        wait_for(page, ".fv-marker")
        for width in (1920, 1440, 1366, 1280, 1024, 768, 390, 320):
            page.set_viewport_size({"width": width, "height": 720})
            wait_for(page, ".fv-marker")
            cells = page.locator(".fv-count, .fv-range")
            assert cells.count() >= 12
            assert cells.evaluate_all(FIND_TOUCHING) == [], width


def test_slider_labels_are_apart_in_the_report_preview(page, crossed_sweep):
    page.goto(f"/report?sweep={crossed_sweep.id}")
    preview = page.frame_locator("iframe")
    preview.locator("#live").scroll_into_view_if_needed()
    expect(preview.locator("#live .fv-marker")).to_be_visible()
    labels = preview.locator("#live .fv-tick:not(.fv-unlabelled)")
    for key in ("Home", "ArrowRight", "ArrowRight", "End"):
        preview.get_by_role("slider").press(key)
        page.wait_for_timeout(100)
        assert labels.count() >= 5 and labels.evaluate_all(FIND_TOUCHING) == []
        expect(preview.locator("#live .fv-tick.fv-current.fv-unlabelled")).to_have_count(0)


@pytest.mark.parametrize("viewport", [{"width": 1280, "height": 720}, PHONE])
def test_presentation_shows_eight_crossed_groups_and_keeps_its_keys(page, crossed_sweep, viewport):
    page.set_viewport_size(viewport)
    page.goto(f"/?sweep={crossed_sweep.id}&weight=0&present=1")
    dialog = page.locator("dialog.fv-presentation")
    names = dialog.locator(".fv-group-name")
    expect(names).to_have_text(crossed_sweep.task.group_names)
    assert not any(element.evaluate(IS_CUT) for element in [*names.all(), dialog.locator(".fv-scroller")])
    worst_names = dialog.locator("[data-worst] .fv-group-name").all_inner_texts()
    assert len(worst_names) == 2
    assert all(name in dialog.locator(".fv-pair-names").inner_text() for name in worst_names)

    for index, selector in enumerate([".fv-current .fv-sentence", ".fv-scroller", ".fv-pair-names"], 1):
        dialog.locator(selector).click()
        page.keyboard.press("ArrowRight")
        expect(dialog.locator(".fv-weight")).to_have_text(f"{crossed_sweep.weights[index]:g}")
    expect(dialog.get_by_role("slider")).to_be_in_viewport()


@pytest.mark.parametrize("lesson", ["errors", "representations"])
def test_a_lesson_shows_its_picture_and_outcome_on_a_phone(page, lesson):
    page.set_viewport_size(PHONE)
    page.goto(f"/learn?lesson={lesson}")
    page.locator(".fv-option").first.click()
    picture, outcome = page.locator(".fv-panels .fv-card").first, page.locator(".fv-after").first
    expect(picture).to_be_in_viewport(ratio=0.8)
    page.keyboard.press("End")
    expect(outcome).to_be_in_viewport(ratio=0.99)
    expect(page.get_by_role("slider").first).to_be_in_viewport()
    page.get_by_role("button", name="Move below the pictures").click()
    expect(outcome).not_to_be_in_viewport()


def test_every_tab_stop_is_on_a_320px_screen(page):
    page.set_viewport_size({"width": 320, "height": 568})
    page.goto("/learn?lesson=errors")
    wait_for(page, ".fv-option")
    stops = set()
    for _ in range(24):
        page.keyboard.press("Tab")
        name, left, right = page.evaluate(
            "() => { const e = document.activeElement, box = e.getBoundingClientRect();"
            " return [e.ariaLabel ?? e.textContent, box.left, box.right]; }"
        )
        assert left >= 0 and right <= 320, name
        stops.add(name)
    assert "Main menu" in stops and any(name.startswith("Lesson 8") for name in stops)
    page.get_by_role("button", name="Expand sidebar").click()
    expect(page.get_by_role("link", name="Compare")).to_be_in_viewport()
