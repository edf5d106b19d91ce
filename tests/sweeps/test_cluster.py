import json
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import numpy as np
import pandas as pd
import pytest
from distributed import Client

from fairviz.data.catalog import load_task
from fairviz.errors import FairvizError
from fairviz.sweeps.cluster import Cluster
from fairviz.sweeps.executors import InlineExecutor
from fairviz.sweeps.grid import Protocol
from fairviz.sweeps.runner import analyse_sweep, train_sweep
from fairviz.sweeps.store import Store
from tests.cli.commands import FAIRVIZ, free_port, started

DASK = [sys.executable, "-m", "dask"]
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
PATIENCE_SECONDS = 300


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """A scheduler and two workers, each a process with its own folder. Yields a client and the workers."""
    port = free_port()
    address = f"tcp://127.0.0.1:{port}"
    with ExitStack() as stack:

        def start(*arguments):
            home = tmp_path_factory.mktemp("node")
            quiet = {"DASK_LOGGING__DISTRIBUTED": "critical", "OMP_NUM_THREADS": "1"}
            return stack.enter_context(started([*DASK, *arguments, *LOOPBACK], home, **quiet))

        start("scheduler", "--port", str(port))
        workers = {n: start("worker", address, "--nthreads", "1", "--no-nanny", "--name", n) for n in "ab"}
        client = stack.enter_context(Client(address, timeout=PATIENCE_SECONDS, set_as_default=False))
        client.wait_for_workers(2, timeout=PATIENCE_SECONDS)
        yield client, workers


def busy_worker(client):
    """The name of a worker that holds the task's rows and has units to run."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while time.monotonic() < deadline:
        held = client.has_what()
        for address, keys in client.processing().items():
            if any("run_unit" in key for key in keys) and any("task_rows" in key for key in held[address]):
                return client.scheduler_info()["workers"][address]["name"]
        time.sleep(0.1)
    raise AssertionError("No worker got any work.")


def test_a_grid_outlives_a_worker_and_matches_the_local_result(cluster, tmp_path):
    client, workers = cluster
    options = "german --method fsns --rates 0,30 --effort 0.3 --repeats 2 --analysis embedding --device cpu"
    command = [*FAIRVIZ, "grid", *options.split(), "--json", "--scheduler", client.scheduler.address]
    with started(command, tmp_path) as grid:
        workers[busy_worker(client)].kill()
        assert grid.poll() is None
        output, errors = grid.communicate(timeout=PATIENCE_SECONDS)
    assert grid.returncode == 0, errors
    assert len(client.nthreads()) == 1

    remote = [Store(tmp_path / "sweeps").open(sweep["id"]) for sweep in json.loads(output)["sweeps"]]
    assert [sweep.spec.poison and sweep.spec.poison.rate for sweep in remote] == [None, 0.3]
    for theirs in remote:
        ours = train_sweep(
            load_task("german"), theirs.spec, Store(tmp_path / "local"), InlineExecutor(), "cpu"
        )
        analyse_sweep(ours, InlineExecutor(), ["embedding"])
        np.testing.assert_array_equal(theirs.paired_counts("test"), ours.paired_counts("test"))
        pd.testing.assert_frame_equal(theirs.part("embedding"), ours.part("embedding"))
        for name, values in ours.fitted(1).parameters.items():
            np.testing.assert_array_equal(theirs.fitted(1).parameters[name], values)


def test_a_task_is_sent_once_for_all_its_units(cluster):
    client, task = cluster[0], load_task("german")
    with Cluster(client.scheduler.address) as executor, ThreadPoolExecutor(4) as threads:
        futures = list(threads.map(lambda _: executor.submit(id, task), range(8)))
        # Each copy that travelled would be another object on the worker that got it.
        assert len({future.result() for future in futures}) <= executor.workers
        assert sum("task_rows" in key for key in client.who_has()) == 1


def test_a_worker_with_another_revision_is_refused(cluster, tmp_path):
    task = load_task("german")
    spec = Protocol(repeats=1, effort=0.2).spec(task.info, "fsns")
    newer = spec.model_copy(update={"setup": spec.setup.model_copy(update={"revision": 10**6})})
    with Cluster(cluster[0].scheduler.address) as executor, pytest.raises(FairvizError, match="revision"):
        train_sweep(task, newer, Store(tmp_path), executor)
    assert not list(tmp_path.iterdir())


def test_a_lost_scheduler_is_one_line(tmp_path):
    port = free_port()
    address = f"tcp://127.0.0.1:{port}"
    command = [*FAIRVIZ, "train", "german", "--repeats", "1", "--device", "cpu", "--scheduler", address]
    with (
        started([*DASK, "scheduler", "--port", str(port), *LOOPBACK], tmp_path) as scheduler,
        Client(address, timeout=PATIENCE_SECONDS, set_as_default=False) as client,
        Cluster(address, patience=5) as executor,
        started(command, tmp_path) as training,
    ):
        while not client.run_on_scheduler(lambda dask_scheduler: len(dask_scheduler.tasks)):
            assert training.poll() is None
            time.sleep(0.2)
        pending = executor.submit(abs, -1)
        client.close()
        scheduler.kill()
        errors = training.communicate(timeout=PATIENCE_SECONDS)[1]
        assert isinstance(pending.exception(PATIENCE_SECONDS), FairvizError)
        for call in (lambda: executor.submit(abs, -1).result(PATIENCE_SECONDS), lambda: executor.workers):
            with pytest.raises(FairvizError, match="Lost the connection"):
                call()
    assert training.returncode == 1
    assert [line for line in errors.splitlines() if not re.match(r"Warning:| *\d+% German", line)] == [
        f"Error: Lost the connection to the Dask scheduler at {address}. "
        "Restart it and rerun the command; finished sweeps are kept."
    ]


def test_an_address_that_nothing_answers():
    with pytest.raises(FairvizError, match="No Dask scheduler answers"):
        Cluster(f"tcp://127.0.0.1:{free_port()}", patience=0.3)


def test_without_dask_the_message_names_the_extra():
    script = "import sys; sys.modules['distributed'] = None; from fairviz.cli import main; main()"
    arguments = ["train", "german", "--scheduler", f"tcp://127.0.0.1:{free_port()}"]
    result = subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True, text=True)
    assert result.returncode == 1
    assert "pip install 'fairviz[dask]'" in result.stderr
