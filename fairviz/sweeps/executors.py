"""Where units of work run. Anything with the interface of `concurrent.futures.Executor` will do."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from typing import Any, TypeVar

import psutil

from fairviz.sweeps.pool import WorkerPool
from fairviz.sweeps.progress import Progress

Result = TypeVar("Result")

_MOST_WORKERS = 6
_WORKER_BYTES = 1.5e9
_CHECK_SECONDS = 0.25
_ONE_POOL = threading.Lock()
# By process id and device. A forked child inherits a pool, but not the threads that run its units.
_pools: dict[tuple[int, str], WorkerPool] = {}


class InlineExecutor(Executor):
    """Runs each unit at once in this process, which spares a single unit the start of a worker."""

    def submit(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future:
        future: Future = Future()
        future.set_result(function(*args, **kwargs))
        return future


def worker_count() -> int:
    from joblib import cpu_count  # it knows a container's share of the cores

    by_memory = int(psutil.virtual_memory().total / 2 // _WORKER_BYTES)
    return max(1, min(cpu_count(), _MOST_WORKERS, by_memory))


def worker_pool(device: str = "cpu") -> WorkerPool:
    """This process's pool of one-thread workers. A GPU's has one worker, so one context owns its memory."""
    key = os.getpid(), device.removesuffix(":0")
    with _ONE_POOL:
        if key not in _pools:
            _pools[key] = WorkerPool(worker_count() if device == "cpu" else 1)
        return _pools[key]


def get_device_executor(executor: Executor, device: str) -> Executor:
    """The executor for work on `device`, where `executor` is the one for the CPU."""
    return worker_pool(device) if device != "cpu" and isinstance(executor, WorkerPool) else executor


def local_executor(units: int) -> Executor:
    return worker_pool() if min(units, worker_count()) > 1 else InlineExecutor()


def warm_up(units: int = _MOST_WORKERS) -> None:
    """Have the workers load their libraries now, so that curves move as soon as a job starts."""
    worker_pool().warm_up(units)


def call_on_device(
    executor: Executor, progress: Progress | None, function: Callable[..., Result], device: str, *args: Any
) -> Result:
    """Wait for `function(device, *args)` from the process that runs the work of `device`."""
    future = get_device_executor(executor, device).submit(function, device, *args)
    return next(as_they_finish([future], progress)).result()


def stop_workers() -> None:
    with _ONE_POOL:
        for key in [key for key in _pools if key[0] == os.getpid()]:
            _pools.pop(key).shutdown()


def as_they_finish(futures: Iterable[Future], progress: Progress | None) -> Iterator[Future]:
    """Raises the first failure, or the job's cancellation, and then cancels the other units."""
    pending = set(futures)
    try:
        while pending:
            for future in wait(pending, _CHECK_SECONDS, FIRST_COMPLETED).done:
                pending.remove(future)
                future.result()
                yield future
            if progress:
                progress.check()
    finally:
        for future in pending:
            future.cancel()
