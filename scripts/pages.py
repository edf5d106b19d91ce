"""Opening each page in a browser, for the accessibility scan and the benchmark of pages."""

from playwright.sync_api import Page

# What each page draws last on its first screen, on the ready-made sweeps.
CONTENT = {
    "Explore": ".fv-marker",
    "Train": ".st-key-card-form-2 [data-variant=pills]",
    "Compare": ".st-key-section-fronts .js-plotly-plot .legendtext",
    "Robustness": ".st-key-section-curves .js-plotly-plot .legendtext",
    "Data": ".st-key-data-table",
    "Audit": ".fv-spot",
    "Learn": ".fv-entry",
    "Report": ".stMain iframe",
}
_SHOWN = """(selector) => document.querySelector(".stApp[data-test-script-state=notRunning]")
  && [...document.querySelectorAll(selector)].some((element) => element.checkVisibility())"""
_PAINTED = "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"


def open_page(page: Page, name: str) -> None:
    page.locator("header").get_by_role("link", name=name).dispatch_event("click")
    wait_until_drawn(page, name)


def wait_until_drawn(page: Page, name: str) -> None:
    wait_for(page, CONTENT[name])
    if name == "Report":
        page.frame_locator("iframe").locator("h1").wait_for()


def wait_for(page: Page, selector: str) -> None:
    """Until `selector` shows and the page's script has ended. Playwright's own wait looks too seldom."""
    page.wait_for_function(_SHOWN, arg=selector, polling=20)
    page.evaluate(_PAINTED)
