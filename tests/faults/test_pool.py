"""Real workers that die, stand still or spin. Their units load no heavy library."""

import multiprocessing
import os
import pickle
import signal
import sys
import time
from concurrent.futures import CancelledError

import psutil
import pytest

from fairviz.sweeps import pool as pool_module
from fairviz.sweeps import units, worker
from fairviz.sweeps.executors import worker_pool
from fairviz.sweeps.pool import WorkerLost, WorkerPool
from tests.faults.support import PATIENCE, small_spec, until

pytestmark = pytest.mark.skipif(not psutil.LINUX, reason="needs Linux's signals and process states")


@pytest.fixture(params=["interpreter", "launcher"])
def pool(request, monkeypatch, tmp_path):
    """The launcher does what a Windows venv's python.exe does: it starts the interpreter and waits."""
    if request.param == "launcher":
        launcher = tmp_path / "launcher"
        launcher.write_text(f'#!/bin/sh\n"{sys.executable}" "$@"\nexit $?\n')
        launcher.chmod(0o700)
        monkeypatch.setattr(sys, "executable", str(launcher))
    monkeypatch.setattr(pool_module, "LOOK_SECONDS", 0.02)
    with WorkerPool(1) as pool:
        yield pool


def its_worker(pool):
    return psutil.Process(pool.submit(os.getpid).result(PATIENCE))


def has_exited(process):
    """A launcher's orphan is a zombie until the init process reaps it."""
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def faults():
    """Made in a function, so that they travel without this module."""

    def half_an_answer():
        worker._answers.write(pickle.dumps(bytes(10**5))[:50_000])
        worker._answers.flush()
        os._exit(0)

    def spin():
        worker.promise(0.1)
        while True:
            pass

    return [
        (lambda: os.kill(os.getpid(), signal.SIGKILL), "ended unexpectedly"),
        (half_an_answer, "ended unexpectedly"),
        (lambda: os.kill(os.getpid(), signal.SIGSTOP), "stood still"),
        (lambda: time.sleep(1000), "stood still"),
        (spin, "without getting any further"),
    ]


@pytest.mark.parametrize(("fault", "message"), faults())
def test_a_fault_fails_its_own_unit_and_not_the_one_that_waits(pool, fault, message):
    first = its_worker(pool)
    faulty, waiting = pool.submit(fault), pool.submit(os.getpid)
    with pytest.raises(WorkerLost, match=message):
        faulty.result(PATIENCE)
    assert waiting.result(PATIENCE) != first.pid
    until(lambda: has_exited(first))


def test_a_death_spares_the_unit_beside_it(tmp_path):
    def once_released():
        while not (tmp_path / "go").exists():
            time.sleep(0.01)
        return "done"

    with WorkerPool(2) as pool:
        beside = pool.submit(once_released)
        assert isinstance(pool.submit(os._exit, 1).exception(PATIENCE), WorkerLost)
        (tmp_path / "go").touch()
        assert beside.result(PATIENCE) == "done"


def test_long_work_that_keeps_its_promises_is_left_alone(pool):
    def work():
        while time.process_time() < 2:
            worker.promise(1.5)
        return "done"

    assert pool.submit(work).result(PATIENCE) == "done"


def test_training_promises_at_every_step(task, monkeypatch):
    promised = []
    monkeypatch.setattr(units, "promise", promised.append)
    steps = units.train_repeat(task, small_spec(task), 0, "cpu", None).curves.groupby("stage").step.nunique()
    assert len(promised) > steps.sum() > 0


def test_an_idle_worker_that_died_or_was_retired_fails_nothing(pool, monkeypatch):
    first = its_worker(pool)
    first.kill()
    until(lambda: not any(member.alive for member in pool._workers))
    second = its_worker(pool)
    monkeypatch.setattr(pool_module, "IDLE_LOOKS", 5)
    until(lambda: has_exited(second))
    assert pool.submit(abs, -1).result(PATIENCE) == 1


def test_a_cancel_ends_a_unit_that_does_not_listen(pool, tmp_path, monkeypatch):
    monkeypatch.setattr(pool_module, "STILL_LOOKS", 10**6)
    first = its_worker(pool)
    deaf = pool.submit(lambda: ((tmp_path / "begun").touch(), time.sleep(1000)))
    until((tmp_path / "begun").exists)
    assert deaf.cancel() and its_worker(pool) != first
    with pytest.raises(CancelledError):
        deaf.result()


def test_printing_does_not_disturb_and_an_error_keeps_its_traceback(pool):
    assert pool.submit(lambda: (print("noise", flush=True), sys.stdin.read())).result(PATIENCE) == (None, "")
    error = pool.submit(lambda: 1 / 0).exception(PATIENCE)
    assert isinstance(error, ZeroDivisionError) and "in <lambda>" in error.__notes__[0]


def test_a_shutdown_fails_what_was_given_and_leaves_no_process(pool):
    first = its_worker(pool)
    given = [pool.submit(time.sleep, 1000) for _ in range(3)]
    given.pop().cancel()
    pool.shutdown()
    assert all("shut down" in str(unit.exception(PATIENCE)) for unit in given)
    until(lambda: has_exited(first))
    with pytest.raises(WorkerLost):
        pool.submit(os.getpid)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_does_not_wait_on_its_parents_pool():
    worker_pool()
    child = multiprocessing.get_context("fork").Process(target=lambda: its_worker(worker_pool()))
    child.start()
    child.join()
    assert child.exitcode == 0
