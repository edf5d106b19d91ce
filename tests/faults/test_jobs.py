"""Jobs that run out of memory, and several requests for one sweep."""

import json
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import psutil
import pytest
import torch

from fairviz.errors import FairvizError
from fairviz.sweeps.executors import InlineExecutor
from fairviz.sweeps.job_list import Jobs
from fairviz.sweeps.jobs import Job
from fairviz.sweeps.pool import WorkerPool
from fairviz.sweeps.spec import resolve_spec
from fairviz.training.out_of_memory import out_of_memory_explained
from tests.faults.support import PATIENCE, small_spec

linux_only = pytest.mark.skipif(not psutil.LINUX, reason="needs Linux's limits and signals")


@linux_only
def test_a_worker_that_runs_out_of_memory_fails_its_job_in_words(task, store):
    large = resolve_spec(task.info, "fsns", weights=range(40), repeats=1, settings={"encoder": [4096]})
    with WorkerPool(1) as pool:
        pool.warm_up(1)
        worker = psutil.Process(pool.submit(os.getpid).result(PATIENCE))
        worker.rlimit(psutil.RLIMIT_AS, (worker.memory_info().vms + 50 * 2**20, psutil.RLIM_INFINITY))
        starved = Job(task, large, store, "cpu", (), lambda: pool)
        assert starved.wait(PATIENCE) and "The machine ran out of memory" in starved.error
        assert pool.submit(os.getpid).result(PATIENCE) != worker.pid
    assert not list(store.own.iterdir())


def test_each_way_of_running_out_of_memory_is_told_and_other_errors_are_not():
    def gpu():
        raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB.")

    causes = {"The GPU ran": [gpu], "The machine ran": [lambda: torch.ones(2**60), lambda: np.ones(2**58)]}
    for told, acts in causes.items():
        for act in acts:
            with pytest.raises(FairvizError, match=told), out_of_memory_explained():
                act()
    with pytest.raises(RuntimeError, match="size"), out_of_memory_explained():
        torch.ones(2) + torch.ones(3)


def test_two_tabs_share_a_job_and_a_command_beside_them_leaves_the_same_one_sweep(task, store, monkeypatch):
    command_saved = threading.Event()

    def held():
        command_saved.wait(PATIENCE)
        return InlineExecutor()

    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")  # joblib counts the cores
    monkeypatch.setattr("fairviz.sweeps.job_list.Job", lambda *given: Job(*given, held))
    spec, jobs = small_spec(task), Jobs(store)
    with ThreadPoolExecutor(2) as tabs:
        first, second = tabs.map(lambda _: jobs.start(task, spec, "cpu", ()), range(2))
    command = "-m fairviz train german --method match --weights 0,2 --set effort=0.1 --set matching_steps=2"
    output = subprocess.check_output([sys.executable, *command.split(), "--no-analyses", "--json"])
    saved = store.open(first.sweep_id)
    command_saved.set()
    assert first is second and first.wait(PATIENCE) and not first.error
    assert not json.loads(output)["found"] and not first.found
    assert first.sweep.manifest.created == saved.manifest.created
    assert [path.name for path in store.own.iterdir()] == [first.sweep_id]
    assert not store.job_notes.all()


def test_saves_of_one_sweep_at_the_same_moment_leave_one_whole(sweep, store):
    paired = np.stack([sweep.paired_counts("validation"), sweep.paired_counts("test")])
    contents = sweep.manifest, paired, sweep.curves, [sweep.fitted(0), sweep.fitted(1)]
    store.delete(sweep.id)
    with ThreadPoolExecutor(4) as savers:
        assert set(savers.map(lambda _: store.save(*contents), range(4))) == {sweep.folder}
    assert list(store.own.iterdir()) == [sweep.folder]
    assert store.open(sweep.id).points.equals(sweep.points)


def test_a_sweep_deleted_during_its_analyses_stays_deleted(task, sweep, store):
    class Deleting(InlineExecutor):
        def submit(self, function, /, *args):
            if store.find(sweep.id):
                store.delete(sweep.id)
            return super().submit(pd.DataFrame)

    job = Job(task, sweep.spec, store, "cpu", ["leakage"], Deleting)
    assert job.wait(PATIENCE) and job.error == f"The sweep {sweep.id} has been deleted."
    assert not list(store.own.iterdir())
