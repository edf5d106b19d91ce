"""Time and peak memory for reading a 100 MB CSV file whole, which is what its preview waits for.

python -m benchmarks.preview [--browser]

Each table is read in a fresh process. With --browser it is also uploaded to a real dashboard, and timed from
choosing the file until its rows are on screen.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

from fairviz.data.catalog import load_table
from scripts.dashboard import chromium, serve
from scripts.pages import wait_until_drawn

SIZE = 100_000_000
TARGET = "5 s, 1,000 MB"
_READ = """
import json, sys, time
from fairviz.data.reading import read_file
wall, cpu = time.perf_counter(), time.process_time()
table = read_file(sys.argv[1])
print(json.dumps([*table.frame.shape, time.perf_counter() - wall, time.process_time() - cpu]))
"""


def write_tables(folder: Path) -> list[Path]:
    """Mostly text; the same with IDs and dates, as a German spreadsheet saves it; and distinct decimals."""
    random, rows = np.random.default_rng(0), 900_000
    people = load_table("adult").sample(rows, replace=True, random_state=0, ignore_index=True)
    awkward = people.assign(
        customer=[f"K-{number}" for number in range(rows)],
        balance=random.normal(900, 400, rows).round(2),
        opened=pd.date_range("2015-01-01", periods=3_000).strftime("%d.%m.%Y")[
            random.integers(0, 3_000, rows)
        ],
        town=random.choice(["Köln", "München", "Zürich"], rows),
    )
    decimals = pd.DataFrame(random.normal(50, 20, (rows // 2, 25)).round(5)).add_prefix("x")
    decimals = decimals.assign(sex=people["sex"], approved=people["income"])
    texts = {
        "people": lambda: people.to_csv(index=False).encode(),
        "spreadsheet": lambda: awkward.to_csv(index=False, sep=";", decimal=",").encode("cp1252"),
        "decimals": lambda: decimals.to_csv(index=False).encode(),
    }
    for name, text in texts.items():
        content = text()
        (folder / f"{name}.csv").write_bytes(content[: content.index(b"\n", SIZE) + 1])
    return [folder / f"{name}.csv" for name in texts]


class Peak:
    """The most memory that a process holds while the block runs, in MB."""

    def __init__(self, process: psutil.Process) -> None:
        self.process, self.megabytes, self._done = process, 0.0, threading.Event()

    def __enter__(self) -> "Peak":
        threading.Thread(target=self._watch, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()

    def _watch(self) -> None:
        with suppress(psutil.NoSuchProcess):
            while not self._done.wait(0.005):
                self.megabytes = max(self.megabytes, self.process.memory_info().rss / 1e6)


def read_alone(path: Path) -> str:
    reader = psutil.Popen([sys.executable, "-c", _READ, path], stdout=subprocess.PIPE)
    with Peak(reader) as peak:
        rows, columns, wall, cpu = json.loads(reader.communicate()[0])
    return f"{rows:,} × {columns}: {wall:.1f} s ({cpu:.1f} s of CPU), {peak.megabytes:,.0f} MB"


def upload(path: Path) -> str:
    from playwright.sync_api import sync_playwright

    with serve(path.parent / "home") as address, sync_playwright() as playwright:
        server = next(child for child in psutil.Process().children() if "streamlit" in child.cmdline())
        page = playwright.chromium.launch(executable_path=chromium()).new_page()
        page.set_default_timeout(60_000)
        page.goto(f"{address}/data")
        wait_until_drawn(page, "Data")
        with Peak(server) as peak:
            start, cpu = time.perf_counter(), sum(server.cpu_times()[:2])
            page.locator("input[type=file]").set_input_files(path)
            page.get_by_test_id("stDataFrame").first.wait_for()
            wall, cpu = time.perf_counter() - start, sum(server.cpu_times()[:2]) - cpu
            previewed = peak.megabytes
            page.get_by_role("button", name="Save for later").wait_for()
            ready = time.perf_counter() - start
    return (
        f"preview after {wall:.1f} s ({cpu:.1f} s of the server's CPU) in {previewed:,.0f} MB; "
        f"roles and proxies after {ready:.1f} s in {peak.megabytes:,.0f} MB"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--browser", action="store_true")
    browser = parser.parse_args().browser
    print(f"Target: {TARGET}")
    with tempfile.TemporaryDirectory() as folder:
        for path in write_tables(Path(folder)):
            print(f"{path.name:16} {read_alone(path)}", flush=True)
            if browser:
                print(f"{'':16} {upload(path)}", flush=True)


if __name__ == "__main__":
    main()
