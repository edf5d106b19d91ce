"""Scan every page, light and dark, with axe-core and the Tab key: python -m scripts.accessibility AXE_JS

AXE_JS is package/axe.min.js from `npm pack axe-core`. The exit status is 1 for a serious or critical finding
in fairviz's own markup. Findings in Streamlit's markup are listed apart, except for contrast: the colours
are ours everywhere.
"""

import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from playwright.sync_api import Browser, Frame, Page, sync_playwright

from fairviz.views.lessons import LESSONS
from scripts.dashboard import chromium, serve
from scripts.pages import CONTENT, open_page, wait_for, wait_until_drawn

SERIOUS = ("serious", "critical")
MOST_TAB_STOPS = 300
SETTLE_MS = 600
_OURS = "[data-testid^=stBidiComponent], [data-testid=stHtml]"
_AXE = """async ([ours]) => {
  const { violations } = await axe.run({ iframes: false, elementRef: true, resultTypes: ["violations"] });
  const isOurs = (node) => Boolean(node && (node.closest(ours) || isOurs(node.getRootNode().host)));
  return violations.flatMap(({ id, nodes }) => nodes.map(({ element, impact, html, any }) => [
    id === "color-contrast" || isOurs(element), impact, id, `${html.slice(0, 110)} ${any[0]?.message ?? ""}`,
  ]));
}"""
_WATCH_FOCUS = """(ours) => {
  const scope = document.querySelector("dialog[open], [role=dialog]") ?? document;
  const roots = [scope, ...[...scope.querySelectorAll("*")].map((node) => node.shadowRoot).filter(Boolean)];
  const focusable = "a[href], button, input, select, summary, [tabindex='0']";
  const controls = roots.flatMap((root) => [...root.querySelectorAll(focusable)]);
  const isOurs = (node) => (node.getRootNode().host ?? node).closest(ours);
  const usable = (node) => node.checkVisibility({ visibilityProperty: true }) && !node.disabled;
  // Plotly's toolbar is one stop, and the arrow keys move within it.
  const stop = (node) => isOurs(node) && usable(node) && !node.closest(".modebar");
  window.unreached = new Set(controls.filter(stop));
  window.unmarked = new Set();
}"""
_NOTE_FOCUS = """() => {
  const node = document.activeElement.shadowRoot?.activeElement ?? document.activeElement;
  const marked = () => getComputedStyle(node).outlineStyle !== "none" || node.type === "range";
  if (unreached.delete(node) && !marked()) unmarked.add(node);
  return unreached.size;
}"""


class Finding(NamedTuple):
    ours: bool
    impact: str
    rule: str
    detail: str


def states(page: Page) -> Iterator[str]:
    """Brings the page to each state in turn, and yields its name."""
    page.goto("/")
    wait_until_drawn(page, "Explore")
    yield "Explore"
    for button, content in {
        "One person": ".st-key-person-plot .js-plotly-plot",
        "Take away": "[role=dialog] .stDownloadButton",
        "Present": "dialog .fv-marker",
        "Details": "[data-testid=stPopoverBody] a",
    }.items():
        page.get_by_role("button", name=button).press("Enter")
        wait_for(page, content)
        yield f"Explore, {button}"
        page.keyboard.press("Escape")
        page.locator(content).wait_for(state="hidden")
    for name in list(CONTENT)[1:]:
        open_page(page, name)
        yield name
        if name == "Data":
            page.get_by_role("combobox", name="Or pick a table").fill("German")
            page.get_by_role("option", name="German").click()
            wait_for(page, ".st-key-card-ranks-1 table")
            yield "Data, with a table"
        elif name == "Audit":
            page.get_by_label("A cut-off for each group").press("Space")
            page.locator("summary", has_text="Audit your own model").press("Enter")
            wait_for(page, ".stDataFrame, .st-key-audit-table")
            yield "Audit, with its form"
            page.get_by_role("button", name="Find a fairer alternative").press("Enter")
            wait_for(page, ".fv-alternative .fv-marker")
            yield "Audit, with an alternative"
        elif name == "Learn":
            yield from _lessons(page)
    yield from _training(page)
    yield from _managing(page)


def _lessons(page: Page) -> Iterator[str]:
    page.locator(".fv-entry").first.press("Enter")
    for number, slug in enumerate(LESSONS, 1):
        wait_for(page, f'a[aria-current][aria-label^="Lesson {number}"]')
        for question in page.locator(".fv-experiment, .fv-closing").all():
            question.locator(".fv-option").first.press("Enter")
        yield f"Learn, {slug}"
        page.locator(".fv-next").press("Enter")
    wait_until_drawn(page, "Learn")


def _training(page: Page) -> Iterator[str]:
    """Ends on Explore, with a sweep of the visitor's own."""

    def train(effort: str) -> None:
        page.locator("summary", has_text="The method's settings").press("Enter")
        page.get_by_label("Effort", exact=True).fill(effort)
        page.keyboard.press("Enter")
        wait_until_drawn(page, "Train")
        page.locator(".st-key-train-action button").press("Enter")

    open_page(page, "Train")
    page.get_by_role("combobox", name="Data set").fill("German")
    page.get_by_role("option", name="German").click()
    page.get_by_text("1,000 rows in").wait_for()
    train("300")
    page.locator(".curves figure").first.wait_for()
    yield "Train, running"
    page.get_by_role("button", name="Cancel").press("Enter")
    wait_until_drawn(page, "Train")
    yield "Train, cancelled"
    train("1")
    wait_for(page, ".fv-attacks")


def _managing(page: Page) -> Iterator[str]:
    for action in "Rename", "Delete", "Import":
        page.get_by_role("button", name="Manage").press("Enter")
        page.get_by_role("menuitem", name=action).press("Enter")
        wait_for(page, "[role=dialog] .stElementContainer button")
        yield f"Explore, {action}"
        page.keyboard.press("Escape")
        page.get_by_role("dialog").wait_for(state="hidden")


def axe_findings(frame: Frame, axe: str, ours: str) -> list[Finding]:
    if not frame.evaluate("'axe' in window"):
        frame.evaluate(axe)
    return [Finding(*found) for found in frame.evaluate(_AXE, [ours])]


def keyboard_findings(page: Page, frame: Frame, ours: str) -> list[Finding]:
    """Our controls that Tab does not reach, or reaches with no outline. A slider marks its thumb instead."""
    frame.evaluate(_WATCH_FOCUS, ours)
    for _ in range(MOST_TAB_STOPS):
        if not frame.evaluate(_NOTE_FOCUS):
            break
        page.keyboard.press("Tab")
    return [
        Finding(True, "serious", f"keyboard-{kind}", html)
        for kind in ("unreached", "unmarked")
        for html in frame.evaluate(f"[...{kind}].map((node) => node.outerHTML.slice(0, 110))")
    ]


def scan(browser: Browser, address: str, axe: str) -> dict[Finding, list[str]]:
    """Each finding, and where it was seen."""
    places = defaultdict(list)
    for theme in "light", "dark":
        page = browser.new_page(
            base_url=address,
            viewport={"width": 1440, "height": 900},
            color_scheme=theme,
            reduced_motion="reduce",
        )
        page.set_default_timeout(180_000)
        for state in states(page):
            page.wait_for_timeout(SETTLE_MS)
            found = []
            for frame in page.frames:
                ours = _OURS if frame is page.main_frame else "html"  # the report's preview
                found += axe_findings(frame, axe, ours)
                found += keyboard_findings(page, frame, ours) if theme == "light" else []
            for finding in dict.fromkeys(found):
                places[finding].append(f"{state} ({theme})")
            print(f"{state} ({theme}): {sum(map(fails, found))} serious in ours", file=sys.stderr, flush=True)
        page.close()
    return places


def fails(finding: Finding) -> bool:
    return finding.ours and finding.impact in SERIOUS


def show(places: dict[Finding, list[str]]) -> None:
    kinds = defaultdict(list)
    for finding in sorted(places, key=lambda finding: (not finding.ours, not fails(finding), finding.rule)):
        kinds[finding[:3]].append(finding)
    for (ours, impact, rule), alike in kinds.items():
        print(f"{'fairviz' if ours else 'Streamlit'}: {rule} ({impact}), {len(alike)} distinct")
        for finding in alike if fails(alike[0]) else alike[:1]:
            print(f"    {places[finding][0]}: {finding.detail}")


def main(axe_path: str) -> None:
    axe = Path(axe_path).read_text(encoding="utf-8")
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as home, serve(Path(home)) as address:
        places = scan(playwright.chromium.launch(executable_path=chromium()), address, axe)
    show(places)
    sys.exit(any(map(fails, places)))


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) == 2 else sys.exit(__doc__)
