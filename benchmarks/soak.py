"""Whether a dashboard's memory levels off under mixed use.

    python -m benchmarks.soak --minutes 60

Each round is one person's visit with a table that no earlier round had: upload, train, explore, decide new
rows, export, report, audit, delete, import, delete again. They also look at ready-made sweeps and the other
pages. Most rounds open a new session and close it. Every fifth uses one tab that stays open throughout.
"""

import random
import sys
import tempfile
import time
from collections import Counter
from contextlib import nullcontext, suppress
from itertools import count
from pathlib import Path

import click
import numpy as np
import pandas as pd
import psutil

from benchmarks.tab import PageError, Tab
from fairviz.sweeps.store import Store
from fairviz.sweeps.sweep import Sweep
from fairviz.views.lessons import LESSONS
from scripts.dashboard import serve

_TRAINING_ROUNDS = 3  # one in so many trains, since that takes longer than all the rest


def loans(seed: int) -> pd.DataFrame:
    """Its size, columns and groups differ with the seed."""
    chance = np.random.default_rng(seed)
    rows = int(chance.integers(400, 900) if seed % _TRAINING_ROUNDS == 0 else chance.integers(2_000, 20_000))
    table = pd.DataFrame({f"x{seed}_{n}": chance.normal(size=rows) for n in range(chance.integers(3, 12))})
    merit = table.iloc[:, :3].sum(axis=1)
    table["region"] = chance.choice([f"region {seed}-{n}" for n in range(chance.integers(2, 9))], rows)
    table["gender"] = chance.choice(["female", "male", "other"][: chance.integers(2, 4)], rows)
    merit += 0.5 * (table["gender"] == "male")
    table["score"] = 1 / (1 + np.exp(-merit))
    table["approved"] = np.where(merit + chance.normal(size=rows) > 0, "yes", "no")
    return table.round(3)


class Visit:
    def __init__(self, tab: Tab, store: Store, seed: int, done: Counter[str]) -> None:
        self.tab, self.store, self.seed, self.done = tab, store, seed, done
        self.chance, self.table = random.Random(seed), loans(seed)

    def go(self) -> None:
        self.open("data")
        self.upload(self.table.drop(columns="score"))
        if self.seed % _TRAINING_ROUNDS == 0:
            self.take_away(self.train())
        else:
            self.tab.press("Save")
        self.open("audit")
        self.upload(self.table)
        self.tab.fill("Cut-off", self.chance.uniform(0.3, 0.7))
        self.done["audits"] += 2
        self.browse()
        self.open("data")
        self.tab.press("Delete")
        self.done["deletions"] += 1

    def open(self, page: str, **query: str) -> None:
        self.tab.open(page, **query)
        self.done["pages"] += 1

    def upload(self, table: pd.DataFrame) -> None:
        name = f"loans-{self.seed}.{'csv' if self.seed % 4 else 'parquet'}"
        self.tab.upload(name, table.to_csv(index=False).encode() if self.seed % 4 else table.to_parquet())
        self.done["uploads"] += 1

    def download(self, label: str) -> bytes:
        self.done["downloads"] += 1
        return self.tab.download(label)

    def train(self) -> Sweep:
        """With its analyses, watching the page meanwhile."""
        self.tab.press("Train")
        while "sweep" not in self.tab.query or self.store.job_notes.all():
            time.sleep(2)
            self.tab.rerun()
        self.done["trainings"] += 1
        return self.store.open(self.tab.query["sweep"])

    def take_away(self, sweep: Sweep) -> None:
        self.open("", sweep=sweep.id)
        self.tab.act("take-away", self.chance.choice(sweep.weights))
        *_, exported = map(self.download, ("Model", "Predictions", "Whole sweep"))
        self.upload(self.table)
        self.download("Decisions")
        self.report(sweep)
        self.delete(sweep)
        self.tab.choose("Manage", "Import a sweep")
        self.tab.upload("loans.fvsweep", exported)
        self.done["imports"] += 1
        self.delete(sweep)

    def report(self, sweep: Sweep) -> None:
        self.open("report", sweep=sweep.id)
        self.tab.press("Download the report")
        self.download("Save")
        self.done["reports"] += 1

    def delete(self, sweep: Sweep) -> None:
        self.open("", sweep=sweep.id)
        self.tab.choose("Manage", "Delete")
        self.tab.press("Delete for good")
        self.done["deletions"] += 1

    def browse(self) -> None:
        sweep = self.chance.choice(self.store.listing()[0])
        self.open("", sweep=sweep.id)
        self.tab.act("person", self.chance.choice(sweep.weights))
        self.report(sweep)
        self.open("learn", lesson=self.chance.choice(list(LESSONS)))
        self.open("train", sweep=sweep.id)
        self.open(("train", "compare", "robustness", "learn")[self.seed % 4])


def usage(server: psutil.Process) -> tuple[float, float, float]:
    """The server's MB, the MB with its workers, and the CPU seconds of them all."""
    megabytes, seconds = [], 0.0
    for process in [server, *server.children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            megabytes.append(process.memory_info().rss / 1e6)
            seconds += sum(process.cpu_times()[:4])
    return megabytes[0], sum(megabytes), seconds


@click.command(help=__doc__)
@click.option("--minutes", default=10.0, show_default=True)
@click.option("--cores", default=0.25, show_default=True, help="Pause between rounds to use no more.")
def main(minutes: float, cores: float) -> None:
    done: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as home, serve(Path(home)) as address, Tab(address) as lasting:
        (server,), store = psutil.Process().children(), Store(Path(home) / "sweeps")
        start = time.monotonic()
        print("round  minutes  server MB  with workers  threads  open files  CPU s")
        for number in count():
            with nullcontext(lasting) if number % 5 == 1 else Tab(address) as tab:
                try:
                    Visit(tab, store, number, done).go()
                except PageError as error:  # an hour's figures are still worth having
                    done["errors"] += 1
                    print(f"Round {number}: {error}", file=sys.stderr, flush=True)
            done["sessions"] += tab is not lasting
            passed, (own, together, seconds) = time.monotonic() - start, usage(server)
            held = f"{own:9.0f}  {together:12.0f}  {server.num_threads():7}  {len(server.open_files()):10}"
            print(f"{number:5}  {passed / 60:7.1f}  {held}  {seconds:5.0f}", flush=True)
            if passed >= 60 * minutes:
                break
            time.sleep(max(0, min(seconds / cores, 60 * minutes) - passed))
    print(", ".join(f"{number} {action}" for action, number in done.items()))
    sys.exit(bool(done["errors"]))


if __name__ == "__main__":
    main()
