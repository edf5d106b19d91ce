import threading

import pandas as pd
import pytest

from fairviz.data.catalog import load_task
from fairviz.errors import FairvizError
from fairviz.sweeps.executors import InlineExecutor, stop_workers, worker_pool
from fairviz.sweeps.job_list import Jobs
from fairviz.sweeps.jobs import Job, Status, repeats_left
from fairviz.sweeps.progress import CURVE_COLUMNS, Listener, Progress, Reporter
from fairviz.sweeps.spec import resolve_spec
from fairviz.sweeps.store import Store

PATIENCE = 180


@pytest.fixture(scope="module")
def task():
    """With a pool of one worker, which is quicker to start."""
    stop_workers()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LOKY_MAX_CPU_COUNT", "1")  # joblib counts the cores
        yield load_task("german")
    stop_workers()


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / "own", tmp_path / "ready-made")


def spec(task, effort=0.1, repeats=2):
    return resolve_spec(task.info, "fsns", weights=[0, 2], repeats=repeats, settings={"effort": effort})


def until(job, condition):
    for _ in range(PATIENCE * 10):
        if condition(status := job.status()):
            return status
        assert not job.wait(0.1), job.error
    raise AssertionError(f"Still {status.phase}")


def test_a_job_reports_the_curves_that_it_stores_and_is_then_found(task, store):
    job = Job(task, spec(task), store, "cpu", ["leakage"])
    assert job.wait(PATIENCE)
    status = job.status()
    assert (status.phase, status.share, job.error, job.found, job.device) == ("done", 1, None, False, "CPU")
    assert store.open(job.sweep_id).has_part("leakage")
    live = status.curves.sort_values("repeat", kind="stable")[CURVE_COLUMNS].reset_index(drop=True)
    pd.testing.assert_frame_equal(live, job.sweep.curves, check_dtype=False)

    again = Job(task, spec(task), store, "cpu", ["leakage"])
    assert (again.found, again.status().phase, again.sweep.id) == (True, "done", job.sweep_id)


def test_a_ready_made_sweep_is_reused_unless_it_lacks_an_analysis(task, store):
    maker = Store(store.ready_made, store.own)
    assert Job(task, spec(task, repeats=1), maker, "cpu", (), InlineExecutor).wait(PATIENCE)
    assert Job(task, spec(task, repeats=1), store, "cpu", ()).found
    job = Job(task, spec(task, repeats=1), store, "cpu", ["leakage"])
    assert job.wait(PATIENCE)
    assert not job.found and store.is_own(job.sweep) and job.sweep.has_part("leakage")
    assert not maker.open(job.sweep_id).has_part("leakage")


def test_jobs_wait_their_turn_and_a_cancelled_one_makes_room(task, store):
    jobs, endless = Jobs(store), spec(task, effort=1e4, repeats=1)
    first = jobs.start(task, endless, "cpu", ())
    try:
        assert jobs.start(task, endless, "cpu", ()) is first
        status = until(first, lambda status: all(status.shares) and status.seconds_left)
        assert status.phase == "training" and 0 < status.share < 1
        second = jobs.start(task, spec(task), "cpu", ())
        assert not second.wait(0.5)
        assert (second.status().phase, jobs.ahead_of(second)) == ("waiting", [first])
    finally:
        first.cancel()
    assert first.wait(PATIENCE) and second.wait(PATIENCE)
    assert (first.status().phase, second.status().phase) == ("cancelled", "done")
    assert [sweep.id for sweep in store.listing()[0]] == [second.sweep_id]
    assert jobs.all() == [second, first] and jobs.get(first.id) is first and jobs.get("other") is None
    second.cancel()
    assert second.status().phase == "done"


def test_a_cancel_during_the_analyses_keeps_the_sweep(task, store):
    released = threading.Event()

    def executor():
        if store.find(spec(task).sweep_id(task.info)):
            released.wait(PATIENCE)
        return worker_pool()

    job = Job(task, spec(task), store, "cpu", ["leakage"], executor)
    until(job, lambda status: status.phase == "analysing")
    job.cancel()
    released.set()
    assert job.wait(PATIENCE)
    assert job.status().phase == "cancelled"
    assert not store.open(job.sweep_id).has_part("leakage")


def test_what_cannot_work_is_refused_before_it_starts(task, store):
    with pytest.raises(FairvizError, match="device 'abacus'"):
        Job(task, spec(task), store, "abacus")
    store.own.write_text("a file, not a folder")
    with pytest.raises(FairvizError, match="Cannot write"):
        Job(task, spec(task), store, "cpu")


def test_a_half_written_report_is_read_once_it_is_whole(tmp_path):
    progress = Progress(tmp_path)
    report, listener = Reporter(progress, 0), Listener(progress)
    report(0.25, 1, [("Stage", 1, "loss", 0.0, 2.0)])
    report(0.5, 2, [("Stage", 2, "loss", 0.0, float("nan"))])
    path = tmp_path / "repeat-0.jsonl"
    whole = path.read_bytes()
    path.write_bytes(whole[:-9])
    assert listener.snapshot().shares == {0: 0.25}
    path.write_bytes(whole)
    listener.snapshot()
    assert listener.snapshot().curves[["step", "share"]].to_numpy().tolist() == [[1, 0.25], [2, 0.5]]


@pytest.mark.parametrize(
    ("shares", "workers", "left"),
    [([0.5, 0.25], 2, 0.75), ([0.5, 0.25, 0], 2, 1.5), ([1, 1, 0.5, 0.5, 0], 2, 1.5), ([0.5, 0], 1, 1.5)],
)
def test_time_left_counts_the_repeats_that_wait(shares, workers, left):
    assert repeats_left(shares, workers) == left


@pytest.mark.parametrize(("started", "followed"), [([1], 1), ([0, 1], 0), ([0, 1, 3], 0), ([0, 1, 2, 3], 2)])
def test_the_curves_follow_one_repeat_of_the_latest_round(started, followed):
    curves = pd.DataFrame({"repeat": started, "stage": [f"stage of {repeat}" for repeat in started]})
    assert Status("training", (0.5,) * 4, None, curves, at_once=2).stage == f"stage of {followed}"
