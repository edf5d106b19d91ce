"""How long each page takes to open from the navigation bar: python -m benchmarks.pages [PAUSE_SECONDS]

A fresh dashboard on the ready-made sweeps is visited twice over. The visitor reads each page for the pause
before leaving it. A page is open once its script has ended and its content has been painted.
"""

import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
from playwright.sync_api import Page, sync_playwright

from scripts.dashboard import chromium, launch
from scripts.pages import CONTENT, open_page, wait_until_drawn


def clocks() -> np.ndarray:
    """Seconds on the wall, and of CPU in the server and the browser, which a busy machine changes less."""
    server = browser = 0.0
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            used = sum(child.cpu_times()[:2])
            server += used * ("fairviz" in child.cmdline())
            browser += used * ("chrom" in child.name())
    return np.array([time.perf_counter(), server, browser])


def since(started: np.ndarray) -> str:
    return "{:5.2f} ({:4.2f} + {:4.2f})".format(*(clocks() - started))


def visit(page: Page, name: str, pause: float) -> str:
    page.wait_for_timeout(1000 * pause)
    started = clocks()
    open_page(page, name)
    return since(started)


def main(pause: str = "6") -> None:
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as home:
        browser = playwright.chromium.launch(executable_path=chromium())
        page = browser.new_page(viewport={"width": 1440, "height": 900})
        page.set_default_timeout(120_000)
        launched = clocks()
        with launch(Path(home)) as address:
            page.goto(address)
            wait_until_drawn(page, "Explore")
            print("Seconds on the wall (CPU of the server + of the browser)")
            print(f"Launch to Explore's plots: {since(launched)}")
            home_page, *others = CONTENT
            first = {name: visit(page, name, float(pause)) for name in others}
            print(f"{'Page':12} {'First visit':21} Second visit")
            for name in home_page, *others:
                print(f"{name:12} {first.get(name, ''):21} {visit(page, name, 1)}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
