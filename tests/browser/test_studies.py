"""Compare and Robustness, from nothing trained to a download."""

import pandas as pd
from playwright.sync_api import expect

from scripts.pages import wait_until_drawn


def choose(page, popover, change):
    page.get_by_role("button", name=popover).click()
    change()
    page.keyboard.press("Escape")


def test_robustness_trains_what_is_missing_and_can_be_cancelled(page):
    def german():
        page.get_by_role("combobox", name="Data set").fill("German credit")
        page.get_by_role("option", name="German credit", exact=True).click()
        expect(page.get_by_role("heading", name="German credit by age")).to_be_visible()

    def repeats(count):
        page.get_by_label("Repeats", exact=True).fill(str(count))
        page.keyboard.press("Enter")

    page.goto("/robustness")
    choose(page, "Data", german)
    choose(page, "Training", lambda: repeats(50))  # no ready-made sweep has so many
    train, cancel = (page.get_by_role("button", name=name) for name in ("Train what is missing", "Cancel"))
    for left, rate in zip((10, 8, 6, 4), ("10%", "20%", "30%", "40%"), strict=True):
        page.get_by_role("button", name=rate).click()
        expect(page.get_by_text(f"Not trained yet: {left} sweeps")).to_be_visible()

    train.click()
    cancel.click()
    expect(page.get_by_text("Not trained yet: 4 sweeps")).to_be_visible()

    choose(page, "Training", lambda: repeats(1))
    train.click()
    table = page.locator(".fv-compare-table")
    expect(table).to_contain_text("saw clean labels")
    expect(page.locator(".js-plotly-plot")).to_have_count(2)
    expect(cancel).to_be_hidden()
    with page.expect_download() as download:
        page.get_by_role("button", name="CSV").click()
    figures = pd.read_csv(download.value.path()).set_index(["section", "row"])
    expect(table).to_contain_text(f"{figures.loc[('50% flipped', 'Accuracy'), 'Baseline mean']:.1%}")

    # The task and the training follow the visitor, so Compare finds the two clean sweeps.
    page.get_by_role("link", name="Compare").click()
    expect(page.get_by_text("Still to add")).to_be_visible()
    expect(table).to_contain_text("FR-Train")
    expect(page.locator(".js-plotly-plot .legendtext").filter(has_text="FR-Train†‡")).to_have_count(1)


# Keeps, as SVG, the figure that the page saves as a PNG.
CAPTURE_IMAGE = """async () => {
  const library = await window.fairvizPlotly, download = library.downloadImage;
  library.downloadImage = (figure, options) => {
    window.savedSvg = library.toImage(figure, { ...options, format: "svg", scale: 1, imageDataOnly: true });
    return download(figure, options);
  };
}"""
FIND_CUT_TEXT = """() => [...document.querySelectorAll(".legend text, .annotation text")].filter((text) => {
  const parent = text.closest(".legend")?.querySelector(".bg") ?? text.closest("svg");
  const [frame, box] = [parent.getBoundingClientRect(), text.getBoundingClientRect()];
  return box.right > frame.right + 1 || box.bottom > frame.bottom + 1;
}).map((text) => text.textContent)"""


def test_exports_name_their_task_rule_seed_and_preset(page):
    page.goto("/compare?task=compas&cost=1.5")
    wait_until_drawn(page, "Compare")
    expected_texts = ["COMPAS by race", "within 1.5 points", "Preset: default"]

    def download(button):
        with page.expect_download() as saved:
            button.click()
        return saved.value.path()

    row = pd.read_csv(download(page.get_by_role("button", name="CSV").first)).iloc[-1]
    assert (row["preset"], row["seed"], row["repeats"]) == ("default", 0, 5)
    assert expected_texts[0] in row["task"] and expected_texts[1] in row["selection rule"]
    latex = download(page.get_by_role("button", name="LaTeX").first).read_text(encoding="utf-8")
    caption = next(line for line in latex.splitlines() if line.startswith(r"\caption"))
    assert all(text in caption for text in [*expected_texts, "seed 0"])

    page.evaluate(CAPTURE_IMAGE)
    plot = page.locator(".st-key-section-fronts .js-plotly-plot")
    plot.hover()
    assert download(plot.locator("[data-title='Download as PNG']")).read_bytes().startswith(b"\x89PNG")
    viewer = page.context.new_page()  # like an image, it lacks the dashboard's font
    viewer.set_content(page.evaluate("window.savedSvg"))
    footer = " ".join(viewer.locator(".annotation .line").all_text_contents())
    assert all(text in footer for text in [*expected_texts, "Seed: 0"])
    assert viewer.locator(".legendtext").count() >= 9 and viewer.evaluate(FIND_CUT_TEXT) == []


def test_compare_follows_a_change_of_theme(page):
    page.goto("/compare?method=fsns")
    wait_until_drawn(page, "Compare")
    for name, surface in ("Dark", "rgb(24, 29, 41)"), ("Light", "rgb(255, 255, 255)"):
        page.get_by_role("button", name="Main menu").click()
        page.get_by_role("menuitemradio", name=name).click()
        page.keyboard.press("Escape")
        for selector in (".fv-compare-table tbody th", ".st-key-section-fronts .main-svg"):
            expect(page.locator(selector).first).to_have_css("background-color", surface)
