"""How fast Explore follows the slider: python -m benchmarks.slider [SWEEP_ID]"""

import statistics
import sys

from playwright.sync_api import Page, sync_playwright

from fairviz import paths
from scripts.dashboard import chromium, serve

PASSES = 6
# A brisk drag: the points are still gliding when the next step comes.
STEP_MS = 80
# The explorer draws in the first frame after an input. When the second begins, the first has been painted.
WATCH = """() => {
  window.delays = [];
  document.addEventListener("input", ({ timeStamp }) =>
    requestAnimationFrame(() => requestAnimationFrame(() => delays.push(performance.now() - timeStamp))));
}"""


def drag(page: Page) -> list[float]:
    """Milliseconds from each input to its painted frame, with the mouse held down throughout."""
    slider = page.get_by_role("slider")
    slider.press("Home")
    box, last = slider.bounding_box(), int(slider.get_attribute("max") or 0)
    assert box and last, "The sweep needs two weights or more."
    places = [box["x"] + 11 + (box["width"] - 22) * step / last for step in range(last + 1)]
    height = box["y"] + box["height"] / 2
    page.mouse.move(places[0], height)
    page.mouse.down()
    page.evaluate(WATCH)
    for place in (places[1:] + places[-2::-1]) * (PASSES // 2):
        page.mouse.move(place, height)
        page.wait_for_timeout(STEP_MS)
    page.mouse.up()
    return page.evaluate("delays")


def main(sweep_id: str = "") -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium())
        page = browser.new_page(viewport={"width": 1440, "height": 900})
        with serve(paths.home()) as address:
            page.goto(f"{address}/?sweep={sweep_id}" if sweep_id else address)
            page.locator(".fv-marker").wait_for(timeout=120_000)
            print(f"{page.url.partition('?')[2]}, Chromium {browser.version}")
            if not page.locator(".fv-legend").count():
                sys.exit("This sweep has no t-SNE, so its timing would flatter. Name one that has.")
            delays = drag(page)
    median, slow = statistics.median(delays), statistics.quantiles(delays, n=20)[-1]
    print(
        f"Input to painted frame: median {median:.0f} ms, 95th percentile {slow:.0f} ms, {len(delays)} steps"
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
