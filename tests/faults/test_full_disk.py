"""A limit on the size of files makes real writes fail, as a full disk does, and for root too."""

import os
from contextlib import contextmanager

import pytest

from fairviz.errors import FairvizError
from fairviz.sweeps.executors import InlineExecutor
from fairviz.sweeps.jobs import Job
from fairviz.sweeps.progress import Cancelled, Listener, Progress, Reporter
from tests.faults.support import PATIENCE, small_spec, trained

resource = pytest.importorskip("resource")


@pytest.fixture(autouse=True)
def _no_bytecode(monkeypatch):
    """Under the limit, Python would cache half of a module that it imports."""
    monkeypatch.setattr("sys.dont_write_bytecode", True)


@contextmanager
def room_for(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def contents(store):
    return {path: path.read_bytes() for path in store.own.rglob("*") if path.is_file()}


def test_on_a_full_disk_every_write_is_refused_in_words_and_sweeps_still_open(task, sweep, store, tmp_path):
    store.rename(sweep.id, "Before")
    before = contents(store)
    writes = [
        lambda: Job(task, small_spec(task, seed=1), store, "cpu", ()),
        lambda: Job(task, sweep.spec, store, "cpu", ["leakage"]),
        lambda: store.rename(sweep.id, "After"),
        lambda: sweep.add_part("leakage", sweep.curves),
        lambda: sweep.export(tmp_path / "out.fvsweep"),
    ]
    with room_for(0):
        for write in writes:
            with pytest.raises(FairvizError, match="Cannot write"):
                write()
        assert len(store.open(sweep.id).points) == 2
        assert contents(store) == before and not list(tmp_path.glob("*out*"))
        store.delete(sweep.id)
    assert not contents(store)


@pytest.mark.parametrize("room", [0, 9000])
def test_a_disk_that_fills_during_training_keeps_no_part_of_the_sweep(task, store, room):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)

    def filling():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, before[1]))
        return InlineExecutor()

    with room_for(before[0]):
        job = Job(task, small_spec(task), store, "cpu", (), filling)
        assert job.wait(PATIENCE)
    assert f"Cannot write to {store.own}: File too large. Make room" in job.error
    assert job.status().phase == "failed" and not list(store.own.iterdir())
    assert not trained(task, small_spec(task), store).error


def test_nothing_gets_its_name_before_it_is_on_the_disk(task, store, monkeypatch):
    """No test can cut the power, so this checks the order of the real calls."""
    flushed, early, fsync, replace = set(), [], os.fsync, os.replace

    def flushing(file):
        fsync(file)
        flushed.add(os.fstat(file).st_ino)

    def renaming(draft, path):
        early.extend([path] * (draft.stat().st_ino not in flushed))
        replace(draft, path)

    monkeypatch.setattr(os, "fsync", flushing)
    monkeypatch.setattr(os, "replace", renaming)
    folder = trained(task, small_spec(task), store).sweep.folder
    assert not early and {path.stat().st_ino for path in [store.own, folder, *folder.iterdir()]} <= flushed


def test_a_report_cut_short_by_a_full_disk_stops_neither_worker_nor_watcher(tmp_path):
    progress = Progress(tmp_path)
    report, listener = Reporter(progress, 0), Listener(progress)
    point = [("Stage", 1, "loss", 0.0, 2.0)]
    report(0.25, 1, point)
    with room_for((tmp_path / "repeat-0.jsonl").stat().st_size + 10):
        report(0.5, 1, point)
    report(0.75, 1, point)
    report(1.0, 1, point)
    listener.snapshot()
    assert listener.snapshot().shares == {0: 1.0}


def test_a_job_can_be_cancelled_where_no_file_can_be_made(tmp_path):
    progress = Progress(tmp_path / "job")
    progress.folder.mkdir()
    (progress.folder / "cancelled").symlink_to(tmp_path / "nowhere" / "file")
    progress.cancel()
    with pytest.raises(Cancelled):
        progress.check()
