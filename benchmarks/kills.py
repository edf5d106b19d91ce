"""Kill a worker and then the real dashboard, at random moments, and check what a restart finds.

    python -m benchmarks.kills --rounds 20

Each round starts a dashboard on the same data folder, runs the interrupted jobs again with some new ones, and
sends SIGKILL twice. Every other round aims at a moment when a sweep is being saved, and the rest at training.
"""

import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

import click
import psutil

from benchmarks.tab import PageError, Tab
from fairviz.data.catalog import load_task
from fairviz.sweeps.files import check_whole
from fairviz.sweeps.job_notes import JobNote
from fairviz.sweeps.runner import missing_analyses
from fairviz.sweeps.spec import resolve_spec
from fairviz.sweeps.store import Store
from scripts.dashboard import serve

_JOBS_A_KILL = 3
_PATIENCE_SECONDS = 600


def until(condition: Callable[[], object], pause: float = 0.05) -> None:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline, "It waited in vain."
        time.sleep(pause)


def is_gone(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    return True


class Trial:
    def __init__(self, home: Path, seed: int, analysed_share: float = 0) -> None:
        self.home, self.store = home, Store(home / "sweeps").without_ready_made()
        self.luck, self.analysed_share = random.Random(seed), analysed_share
        self.task = load_task("german").info
        self.asked: list[JobNote] = []
        self.saved: dict[Path, bytes] = {}
        self.seen: Counter[str] = Counter()
        with subprocess.Popen([sys.executable, "-c", ""]) as ended:
            self.ended_process = ended.pid

    @contextmanager
    def restart(self) -> Iterator[tuple[psutil.Process, Tab]]:
        before = set(psutil.Process().children())
        with serve(self.home) as address, Tab(address) as tab:
            (server,) = set(psutil.Process().children()) - before
            self.check(tab)
            yield server, tab

    def check(self, tab: Tab) -> None:
        tab.open()
        assert not self.drafts(), "A half-written file is left."
        sweeps, unreadable = self.store.listing()
        assert not unreadable, unreadable
        for sweep in sweeps:
            check_whole(sweep.folder)
            assert sweep.counts("test").sum() and len(sweep.curves) and sweep.fitted(0) and sweep.fitted(1)
        assert all(path.read_bytes() == content for path, content in self.saved.items())
        self.note_saved()
        if unfinished := self.unfinished():
            told = f"{len(unfinished)} job{'s were' if len(unfinished) > 1 else ' was'} interrupted"
            assert any(alert.startswith(told) for alert in tab.alerts), (told, tab.alerts)
        assert tab.has_button("Run again") == bool(unfinished)
        self.seen["interrupted jobs"] += len(unfinished)

    def note_saved(self) -> None:
        self.saved |= {path: path.read_bytes() for path in self.store.own.glob("[!.]*/[!.]*")}

    def drafts(self) -> list[Path]:
        return list(self.home.glob("**/.*"))

    def unfinished(self) -> list[JobNote]:
        found = ((note, self.store.find(note.sweep_id)) for note in self.asked)
        return [note for note, sweep in found if not sweep or missing_analyses(sweep, note.analyses)]

    def run_again(self, tab: Tab, new_jobs: int) -> None:
        """The new jobs are passed off as interrupted, so that one press starts them all."""
        for seed in range(len(self.asked), len(self.asked) + new_jobs):
            settings = {"effort": 0.1, "matching_steps": 2}
            note = JobNote(
                id=f"new-{seed}",
                task=self.task,
                spec=resolve_spec(self.task, "match", weights=[0, 2], seed=seed, settings=settings),
                device="cpu",
                analyses=("leakage",) * (self.luck.random() < self.analysed_share),
                started=datetime.now(UTC),
                process_id=self.ended_process,
            )
            self.store.job_notes.add(note)
            self.asked.append(note)
        tab.open()
        tab.press("Run again")

    def await_moment(self, saving: bool) -> None:
        """At the latest, it is when only one sweep is still to be saved."""
        wanted = [self.store.own / note.sweep_id for note in self.asked[-_JOBS_A_KILL:]]
        if saving:
            until(lambda: any(self.store.own.glob(".*")) or wanted[-2].exists(), pause=0.0005)
            time.sleep(self.luck.uniform(0, 0.005))
        else:
            until(wanted[0].exists)
            time.sleep(self.luck.uniform(0, 0.3))

    def await_jobs(self, tab: Tab) -> None:
        until(lambda: tab.open("train") or not tab.has_button("Cancel"), pause=1)

    def kill_worker(self, server: psutil.Process, tab: Tab, saving: bool) -> None:
        self.run_again(tab, _JOBS_A_KILL)
        self.await_moment(saving)
        self.luck.choice(server.children()).kill()
        self.await_jobs(tab)
        assert len(self.unfinished()) <= 1, "The worker took another job with it."
        for job in self.store.job_notes.all():
            try:
                tab.open("train", job=job.id)
            except PageError as error:
                assert "worker process ended" in str(error), error
            else:
                raise AssertionError("The job does not say that it failed.")
            self.seen["jobs that failed with their worker"] += 1
        self.seen["killed workers"] += 1

    def kill_server(self, server: psutil.Process, tab: Tab, saving: bool) -> None:
        self.note_saved()
        self.run_again(tab, _JOBS_A_KILL)
        self.await_moment(saving)
        server.suspend()  # so that it starts no process between the count and the kill
        family = server.children(recursive=True)
        server.kill()
        try:
            until(lambda: all(map(is_gone, [server, *family])))
        finally:
            for process in family:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
        self.seen["killed dashboards"] += 1
        self.seen["kills that cut a write short"] += bool(self.drafts())

    def round(self, saving: bool) -> None:
        with self.restart() as (server, tab):
            self.kill_worker(server, tab, saving)
            self.kill_server(server, tab, saving)


@click.command(help=__doc__)
@click.option("--rounds", default=20, show_default=True)
@click.option("--seed", default=0, show_default=True)
def main(rounds: int, seed: int) -> None:
    with tempfile.TemporaryDirectory() as home:
        trial = Trial(Path(home), seed, analysed_share=0.1)
        for number in range(rounds):
            trial.round(saving=number % 2 == 0)
            print(f"Round {number + 1}: {dict(trial.seen)}", flush=True)
        with trial.restart() as (_, tab):
            trial.run_again(tab, 0)
            trial.await_jobs(tab)
            assert not trial.unfinished()
            trial.check(tab)
    print(f"All {len(trial.asked)} sweeps are whole. {dict(trial.seen)}")


if __name__ == "__main__":
    main()
