import json
import re
import shutil
from urllib.parse import parse_qsl, urlsplit

import numpy as np
import pytest
from playwright.sync_api import expect
from plotly.offline import get_plotlyjs

from fairviz.data.catalog import load_task
from fairviz.sweeps import files
from fairviz.views import assets
from fairviz.views.explorer import explorer_data
from fairviz.views.readings import Readings
from tests.browser.conftest import fresh_visitor
from tests.views.sweeps import invented_task, train

HOSTILE = ("<img src=//localhost:9/x>", "![x](http://localhost:9/x)", "</script><b>x</b>")
DRAWN = """() => [
  ...[".fv-explorer tbody", ".fv-tiles", ".fv-story > .fv-current"]
    .map((part) => document.querySelector(part).innerText),
  document.querySelector(".fv-marker").style.cssText,
  ...[...document.querySelectorAll(".fv-explorer canvas")].map((canvas) => canvas.toDataURL()),
]"""


@pytest.fixture(scope="module")
def sweep(dashboard_home):
    task = load_task("compas", ["sex"])
    return train(dashboard_home, task, ["embedding", "leakage"], weights=(0, 1, 3, 6), repeats=2)


def visit(page, sweep, query="&weight=0&gap=equalized-odds"):
    page.goto(f"/?sweep={sweep.id}{query}")
    expect(page.locator(".fv-marker")).to_be_visible()
    return page.get_by_role("slider", name=re.compile("λ_fair"))


@pytest.fixture(scope="module")
def shared_page(browser, dashboard, sweep):
    with fresh_visitor(browser, dashboard) as page:
        visit(page, sweep)
        yield page


@pytest.fixture
def slider(shared_page, sweep):
    """At the baseline, on a page that stays open for the next test, since loading one is slow."""
    shared_page.get_by_label("Gap shown").select_option("equalized-odds")
    slider = shared_page.get_by_role("slider", name=re.compile("λ_fair"))
    slider.press("Home")
    expect_point(shared_page, sweep, 0)
    return slider


def query(page):
    return dict(parse_qsl(urlsplit(page.url).query))


def manage(page, action):
    page.get_by_role("button", name="Manage").click()
    page.get_by_role("menuitem", name=action).click()


def expect_point(page, sweep, point):
    expect(page.locator(".fv-weight")).to_have_text(f"{sweep.weights[point]:g}")
    accuracy = sweep.figures()["accuracy"][0, point]
    expect(page.locator("[data-key=score] .fv-value")).to_have_text(f"{accuracy:.1%}")


def hold(page, slider, start, end):
    box = slider.bounding_box()
    x, y = (lambda share: box["x"] + 11 + share * (box["width"] - 22)), box["y"] + box["height"] / 2
    if start is not None:
        page.mouse.move(x(start), y)
        page.mouse.down()
    page.mouse.move(x(end), y, steps=5)


def test_everything_follows_the_slider_before_it_is_released(slider, sweep):
    page = slider.page
    assert page.get_by_test_id("stMain").evaluate("main => main.scrollHeight <= main.clientHeight")
    before = page.evaluate(DRAWN)
    hold(page, slider, 0, 2 / 3)
    expect_point(page, sweep, 2)
    assert [old != new for old, new in zip(before, page.evaluate(DRAWN), strict=True)] == [True] * 6
    positives = sweep.counts("test")[0, 2, 0, 1]
    expect(page.locator(".fv-explorer tbody tr").first).to_contain_text(
        f"{positives[1]} of {positives.sum()}"
    )
    assert query(page)["weight"] == "0"
    page.mouse.up()
    expect(page).to_have_url(re.compile("weight=3"))


def test_the_keyboard_and_the_gap_reach_the_address_and_survive_a_reload(slider, sweep):
    page = slider.page
    slider.press("ArrowRight")
    expect_point(page, sweep, 1)
    page.get_by_label("Gap shown").select_option("demographic-parity")
    assert query(page) == {"sweep": sweep.id, "weight": "1", "gap": "demographic-parity"}
    page.reload()
    expect_point(page, sweep, 1)
    expect(page.locator(".fv-plot .ytitle")).to_contain_text("selection rate")


def test_clicking_the_front_moves_the_slider(slider, sweep):
    page = slider.page
    point = explorer_data(sweep)["gaps"]["equalized-odds"]["figures"]["light"]["data"][-1]["customdata"][0]
    slider.press("Home" if point else "End")
    box = page.locator(".fv-plot .scatterlayer .trace").last.locator(".point").first.bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    expect(page.locator(".fv-plot .hovertext")).to_contain_text(f"λ = {sweep.weights[point]:g}")
    page.mouse.down()
    page.mouse.up()
    expect_point(page, sweep, point)


def test_a_gap_limit_selects_by_the_upper_bound_and_says_whether_it_is_confirmed(slider, sweep):
    page = slider.page
    accuracy = np.where(sweep.collapsed[0], np.nan, sweep.figures("validation")["accuracy"][0])
    upper_bounds = np.where(
        sweep.collapsed[0], np.nan, Readings.of(sweep).gaps["equalized-odds"].validation_high
    )
    limit, answer = page.get_by_label("Largest gap I accept"), page.locator(".fv-answer")
    limit.fill("2")
    expect_point(page, sweep, np.lexsort((upper_bounds, -accuracy))[0])
    expect(answer).to_contain_text("the test set confirms the limit")
    limit.fill("0.001")
    expect_point(page, sweep, np.nanargmin(upper_bounds))
    expect(answer).to_contain_text("comes closest on validation rows, but")
    expect(answer).to_have_attribute("data-found", "false")


def test_plots_zoom_hover_and_download(slider, sweep):
    page = slider.page
    page.emulate_media(reduced_motion="reduce")  # no glide, so the points are in their places
    slider.press("End")
    expect_point(page, sweep, 3)
    canvas = page.locator("canvas[data-kind=group]")
    scatter, box = explorer_data(sweep)["scatter"], canvas.bounding_box()
    x, y = (scatter["levels"][1][3][axis][0] / scatter["side"] for axis in "xy")
    canvas.hover(position={"x": 10 + x * (box["width"] - 20), "y": 10 + (1 - y) * (box["height"] - 20)})
    expect(page.locator(".fv-by-group .fv-tip")).to_contain_text("Predicted:")
    page.mouse.move(0, 0)
    whole = canvas.evaluate("canvas => canvas.toDataURL()")
    page.locator(".fv-by-label").get_by_role("button", name="Zoom in").click()
    assert canvas.evaluate("canvas => canvas.toDataURL()") != whole
    page.locator(".fv-plot").hover()
    tools = page.locator(".fv-plot .modebar-btn")
    assert not [
        title for title in tools.evaluate_all("all => all.map(b => b.dataset.title)") if "Share" in title
    ]
    for button in tools.first, page.get_by_role("button", name="Download the t-SNE by group"):
        with page.expect_download() as saved:
            button.click()
        assert saved.value.path().read_bytes().startswith(b"\x89PNG")


def test_a_sweep_is_renamed_picked_and_deleted_and_names_stay_text(page, dashboard_home, sweep):
    own = train(dashboard_home, invented_task(groups=HOSTILE, classes=HOSTILE[:2], title=HOSTILE[1]))
    visit(page, own).press("End")
    expect(page.get_by_text("sweep.analyse()")).to_be_visible()
    assert set(page.locator("tbody .fv-group-name").all_inner_texts()) == set(HOSTILE)
    page.get_by_role("button", name="Details").click()
    expect(page.get_by_test_id("stPopoverBody")).to_contain_text(HOSTILE[1])
    page.keyboard.press("Escape")

    name = f"Mine {HOSTILE[1]}"
    manage(page, "Rename")
    page.get_by_role("textbox", name="Name").fill(name)
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("dialog")).to_be_hidden()
    assert own.name == name
    expect_point(page, own, 3)
    assert query(page)["weight"] == "10"

    for picked in sweep, own:
        page.get_by_role("combobox", name="Sweep").click()
        page.get_by_role("option", name=picked.name).first.click()
        expect(page).to_have_url(re.compile(f"sweep={picked.id}&weight="))
    manage(page, "Delete")
    expect(page.get_by_role("dialog")).to_contain_text(name)
    assert page.locator(".fv-explorer img, .fv-explorer tbody b, [role=dialog] img").count() == 0
    page.get_by_role("button", name="Keep it").click()
    expect(page.get_by_role("dialog")).to_be_hidden()
    assert own.folder.exists()
    manage(page, "Delete")
    page.get_by_role("button", name="Delete for good").click()
    expect(page).not_to_have_url(re.compile(own.id))
    assert not own.folder.exists()


def test_a_missing_sweep_is_named_and_an_unreadable_one_can_be_deleted(page, sweep):
    broken = shutil.copytree(sweep.folder, sweep.folder.with_name("broken"))
    (broken / files.MANIFEST).write_text("{")
    page.goto("/?sweep=gone")
    expect(page.get_by_role("alert")).to_contain_text("There is no sweep “gone”")
    expect(page.locator(".fv-marker")).to_be_visible()
    page.get_by_role("button", name="1 unreadable").click()
    page.get_by_role("button", name="Delete broken for good").click()
    expect(page.get_by_role("button", name="1 unreadable")).to_be_hidden()
    assert not broken.exists()


def test_a_stale_link_and_a_diverged_weight_are_shown_as_such(page, dashboard_home):
    gappy = train(dashboard_home, invented_task(), ["embedding"], weights=(0, 1, 2))
    paired, embedding = files.read_counts(gappy.folder, gappy.manifest).copy(), gappy.part("embedding")
    paired[:, :, 1] = 0
    files.write_counts(gappy.folder, paired)
    files.write_table(gappy.folder, "embedding", embedding[embedding["point"] != 1])
    slider = visit(page, gappy, "&weight=99&gap=fairness")
    expect(page.get_by_role("alert")).to_contain_text(re.compile("the gap “fairness”.*no weight “99”"))
    slider.press("Home")
    slider.press("ArrowRight")
    for part in ".fv-story > .fv-current", ".fv-explorer tbody", ".fv-by-label .fv-empty":
        expect(page.locator(part)).to_contain_text("diverged")
    expect(page.locator(".fv-marker")).to_be_hidden()
    slider.press("ArrowRight")
    expect(page.locator(".fv-marker")).to_be_visible()
    expect(page.locator(".fv-by-label .fv-empty")).to_be_empty()


def test_missing_parts_are_computed_and_arrive_during_a_drag(page, dashboard_home):
    bare = train(dashboard_home, load_task("german"), weights=(0, 1, 2), method="match", effort=1)
    slider = visit(page, bare)
    page.get_by_role("button", name="Compute the rest").click()
    hold(page, slider, 0, 0.5)
    expect(page.locator(".fv-attacks")).to_contain_text("from raw features", timeout=180_000)
    expect(page.locator(".fv-by-group .fv-legend")).to_be_visible()
    expect_point(page, bare, 1)
    hold(page, slider, None, 1)
    expect_point(page, bare, 2)


def test_the_explorer_needs_no_streamlit_and_switches_levels(page, sweep):
    data = explorer_data(sweep)
    for part in data["scatter"]["levels"], data["leakage"]:
        part[2] = part[1][::-1]
    page.set_content(f"<style>{assets.style()}</style>")
    page.add_script_tag(content=get_plotlyjs())
    page.add_script_tag(content=assets.script())
    page.evaluate(
        "text => void mount(document.body, JSON.parse(text))", json.dumps(data | {"start": {"point": 0}})
    )
    expect(page.locator(".fv-marker")).to_be_visible()
    for level in 2, 1:
        expect(page.locator(".fv-attacks b").first).to_have_text(data["leakage"][level][0][0]["text"])
        page.get_by_label("Level").select_option("1")
