"""An existing Dask cluster, behind the same interface as the local workers."""

import logging
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, InvalidStateError
from contextlib import contextmanager, suppress
from functools import partial
from importlib.metadata import version
from typing import Any

from fairviz.data import encoding
from fairviz.data.task import Task
from fairviz.errors import FairvizError
from fairviz.methods import method_class
from fairviz.sweeps.progress import Progress
from fairviz.sweeps.spec import SweepSpec

_SAME_VERSION = "Install this version of fairviz on the scheduler and on every worker."
_WORKERS_DIED = "Every Dask worker that ran this repeat died, most often from lack of memory. See their logs."


class Cluster(Executor):
    """Its workers share no disk with this process. The units of a worker that dies run again on another."""

    def __init__(self, address: str, patience: float = 10) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise FairvizError("--scheduler needs Dask. Run: pip install 'fairviz[dask]'") from None
        # The client logs a traceback for a lost connection, which is reported here as a FairvizError.
        for name in ("distributed.client", "distributed.batched"):
            logging.getLogger(name).setLevel(logging.CRITICAL)
        try:
            self._client = Client(address, timeout=patience, set_as_default=False)
        except (OSError, ValueError) as error:
            raise FairvizError(
                f"No Dask scheduler answers at {address}. Start one with `dask scheduler`, "
                "and give the address that it prints, such as tcp://HOST:8786."
            ) from error
        self.address = address
        self._units = self._client.get_executor(pure=False)
        self._sent: dict[Task, Any] = {}
        self._lock = threading.Lock()
        self._check_versions()

    @property
    def workers(self) -> int:
        with self._translate_errors():
            return len(self._client.nthreads())

    def submit(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future:
        with self._translate_errors():
            remote = self._units.submit(_run_unit, function, *map(self._for_workers, args), **kwargs)
        local: Future = Future()
        local.add_done_callback(lambda _: local.cancelled() and remote.cancel())
        remote.add_done_callback(partial(self._copy_outcome, local))
        return local

    def _copy_outcome(self, local: Future, remote: Future) -> None:
        """Dask cancels every pending future when its connection to the scheduler closes."""
        from distributed import KilledWorker

        with suppress(InvalidStateError):  # the caller cancelled `local`
            if remote.cancelled():
                local.set_exception(self._make_connection_error())
            elif isinstance(remote.exception(), KilledWorker):
                local.set_exception(FairvizError(_WORKERS_DIED))
            elif error := remote.exception():
                local.set_exception(error)
            else:
                local.set_result(remote.result())

    @contextmanager
    def _translate_errors(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # Dask raises several types for a closed client
            if isinstance(error, OSError) or self._client.status != "running":
                raise self._make_connection_error() from error
            raise

    def _make_connection_error(self) -> FairvizError:
        return FairvizError(
            f"Lost the connection to the Dask scheduler at {self.address}. "
            "Restart it and rerun the command; finished sweeps are kept."
        )

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """Leave the cluster running. It drops the units that have not started, and the tasks' rows."""
        self._client.close()

    def _for_workers(self, argument: Any) -> Any:
        if isinstance(argument, Progress):
            return None
        if not isinstance(argument, Task):
            return argument
        with self._lock:
            if argument not in self._sent:
                # Scattered rows would die with the workers that hold them. The scheduler keeps a call's.
                self._sent[argument] = self._client.submit(_task_rows, argument, pure=False)
            return self._sent[argument]

    def _check_versions(self) -> None:
        with self._translate_errors():
            found = self._client.run(version, "fairviz", on_error="return")
        for worker, theirs in found.items():
            if theirs != version("fairviz"):
                self.shutdown()
                has = f"fairviz {theirs}" if isinstance(theirs, str) else "no fairviz"
                raise FairvizError(f"The worker at {worker} has {has}. {_SAME_VERSION}")


def _task_rows(task: Task) -> Task:
    return task


def _run_unit(function: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    """A worker with other code would otherwise have its results stored under this code's name."""
    for spec in (argument for argument in args if isinstance(argument, SweepSpec)):
        here = method_class(spec.setup.method).revision, encoding.REVISION
        if here != (spec.setup.revision, spec.encoding_revision):
            raise FairvizError(f"A worker has another revision of {spec.setup.title}. {_SAME_VERSION}")
    return function(*args, **kwargs)
