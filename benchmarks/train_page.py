"""What a visitor waits for on the Train page, with Adult and the defaults, in a real browser.

    python -m benchmarks.train_page [--method NAME] [--pause SECONDS]

Run it on an idle Linux machine. The server starts cold, with no sweeps of the user's.
"""

import re
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path

import click
import psutil
from playwright.sync_api import Page, expect, sync_playwright

from scripts.dashboard import chromium, serve

# Only the seed is changed, so that a ready-made sweep is not found in place of training.
SEED = "2718"
PATIENCE_MS = 300_000
LINE_MOVED = """() => {
  const host = [...document.querySelectorAll("[data-testid^=stBidi]")].find((node) => node.shadowRoot);
  const line = host?.shadowRoot.querySelector("path")?.getAttribute("d");
  window.firstLine ??= line;
  return line && line !== window.firstLine;
}"""


def family(word: str) -> list[psutil.Process]:
    found = []
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            found += [process] * (word in " ".join(process.cmdline()))
    return found


def cpu_seconds(word: str) -> float:
    return sum(sum(process.cpu_times()[:2]) for process in family(word))


def watch_workers(peaks: dict[int, float]) -> None:
    """The kernel keeps each process's peak. It is read often because the pool may replace a worker."""
    while True:
        for worker in family("worker.serve"):
            with suppress(OSError, IndexError):
                status = Path(f"/proc/{worker.pid}/status").read_text()
                peaks[worker.pid] = int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) * 1024 / 1e9
        time.sleep(1)


def report(what: str, value: float, unit: str = "s", target: float | None = None) -> None:
    verdict = "" if target is None else f"  (target {target:g}: {'met' if value <= target else 'MISSED'})"
    print(f"{what:<46}{value:6.2f} {unit}{verdict}", flush=True)


def measure(page: Page, home: Path, pause: float, method: str) -> None:
    train = page.get_by_role("button", name=re.compile(r"\bTrain$"))
    opened = time.perf_counter()
    page.goto("/train")
    page.get_by_text("48,842 rows").wait_for()
    report("Opening the page: data and groups shown", time.perf_counter() - opened)
    train.wait_for()
    report("Opening the page: form complete", time.perf_counter() - opened)
    page.get_by_role("combobox", name="Method").click()
    page.get_by_role("option", name=method).click()
    page.get_by_text("Preset, weights").click()
    page.get_by_label("Seed", exact=True).fill(SEED)
    page.keyboard.press("Enter")
    time.sleep(pause)

    train.click(trial=True)
    pressed = time.perf_counter()
    train.click()
    page.wait_for_function(LINE_MOVED, polling=50)
    moving = time.perf_counter()
    report("Pressing Train: curves move", moving - pressed, target=3)
    used = {word: cpu_seconds(word) for word in ("streamlit", "chrom")}
    while not list(home.glob("sweeps/[!.]*")):
        page.wait_for_timeout(100)
    training = time.perf_counter() - moving
    report("Pressing Train: the sweep is stored", time.perf_counter() - pressed)
    cores = {word: (cpu_seconds(word) - before) / training for word, before in used.items()}
    page.locator(".fv-marker").wait_for()
    report("Pressing Train: the front can be explored", time.perf_counter() - pressed, target=20)
    page.get_by_text("from this z").wait_for()
    page.get_by_role("button", name="Zoom in").first.wait_for()
    report("Pressing Train: t-SNE and probes show", time.perf_counter() - pressed, target=12)
    page.wait_for_function("() => !/Computing.*(t-SNE|leakage)/.test(document.body.innerText)", polling=200)
    expect(page.locator(".fv-explorer canvas").first).to_be_visible()
    report("Pressing Train: at every weight and repeat", time.perf_counter() - pressed)
    expect(page.get_by_text("Computing")).to_have_count(0, timeout=PATIENCE_MS)
    report("Pressing Train: every analysis is done", time.perf_counter() - pressed)
    report("While curves move: the server uses", cores["streamlit"], "cores")
    report("While curves move: the browser uses", cores["chrom"], "cores")


@click.command()
@click.option("--pause", default=5.0, show_default=True, help="Seconds spent reading the form.")
@click.option("--method", default="FSNS", show_default=True, help="As the page names it.")
def main(pause: float, method: str) -> None:
    peaks: dict[int, float] = {}
    threading.Thread(target=watch_workers, args=(peaks,), daemon=True).start()
    with tempfile.TemporaryDirectory() as home, serve(Path(home)) as address, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium())
        page = browser.new_page(base_url=address, viewport={"width": 1440, "height": 900})
        page.set_default_timeout(PATIENCE_MS)
        measure(page, Path(home), pause, method)
        time.sleep(1.5)
        report("A worker's peak memory", max(peaks.values()), "GB", target=1.5)


if __name__ == "__main__":
    main()
