"""Worker processes that share nothing, so that one that dies or hangs fails only the unit that it ran.

No library's pool fits. The standard library's and Pebble's need a main guard in the user's script. loky's
fails all its work when any worker dies, and even with one worker waits for ever on a half-sent result.
Pebble on loky's processes avoids all that, but does not end with its parent or carry a unit's promises.
"""

import math
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Executor, Future, InvalidStateError
from contextlib import suppress
from functools import partial
from queue import SimpleQueue
from typing import Any

import cloudpickle
import psutil

from fairviz import classroom
from fairviz.errors import FairvizError
from fairviz.sweeps.progress import Cancelled
from fairviz.sweeps.worker import send

# Waits are counted in looks, and not on the clock, which runs on while a laptop sleeps.
LOOK_SECONDS = 1.0
STILL_LOOKS = 60
CANCELLED_LOOKS = 10
IDLE_LOOKS = 600
_STILL_CPU_SECONDS = 0.1  # the libraries' own threads use less in all the still looks
_LOW_PRIORITY = getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", 8)
_LOWEST_PRIORITY = getattr(psutil, "IDLE_PRIORITY_CLASS", 19)
_ONE_THREAD = {"OMP_NUM_THREADS": "1", "MKL_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
_DIED = (
    "Its worker process ended unexpectedly, most often because memory ran out. "
    "Try again, with fewer weights or a smaller batch if it happens twice."
)
_SHUT_DOWN = "The workers were shut down. Run it again."


class WorkerLost(FairvizError):
    """The work was cut off, and may well succeed if it is run again."""


class WorkerPool(Executor):
    """A unit can be cancelled even while it runs. Its worker is then ended, unless the unit soon stops."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._units: SimpleQueue[tuple[Future, Callable[[], Any]] | None] = SimpleQueue()
        self._workers: list[_Worker] = []
        self._lock = threading.Lock()
        self._closed = threading.Event()
        for duty in [self._watch, *[self._run_units] * size]:
            threading.Thread(target=duty, name="fairviz-pool", daemon=True).start()

    def submit(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future:
        future: Future = Future()
        with self._lock:
            self._check_open()
            self._units.put((future, partial(function, *args, **kwargs)))
        return future

    def warm_up(self, workers: int) -> None:
        """Start that many now, and have them load their libraries."""
        with self._lock, suppress(WorkerLost):  # the first unit will say why
            while len(self._workers) < min(workers, self._size):
                self._start_worker("worker.load_libraries")

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """End the workers now, and fail all that they were given."""
        with self._lock:
            self._closed.set()
            for worker in self._workers:
                worker.end(_SHUT_DOWN)
            for _ in range(self._size):
                self._units.put(None)

    def _check_open(self) -> None:
        if self._closed.is_set():
            raise WorkerLost(_SHUT_DOWN)

    def _start_worker(self, prepare: str = "") -> "_Worker":
        self._check_open()
        self._workers.append(worker := _Worker(prepare))
        return worker

    def _run_units(self) -> None:
        while unit := self._units.get():
            if not unit[0].cancelled():
                self._run(*unit)
            del unit  # or its rows would stay in memory until the next one

    def _run(self, future: Future, call: Callable[[], Any]) -> None:
        with suppress(InvalidStateError):  # cancelled meanwhile
            try:
                request = cloudpickle.dumps(call)
                with self._lock:
                    idle = (worker for worker in self._workers if worker.unit is None and worker.alive)
                    worker = next(idle, None) or self._start_worker()
                    worker.take(future)
                result = worker.run(request)
            except Exception as error:
                future.set_exception(error)
            else:
                future.set_result(result)

    def _watch(self) -> None:
        while not self._closed.wait(LOOK_SECONDS):
            with self._lock:
                for worker in self._workers:
                    with suppress(psutil.Error):
                        worker.look()
                self._workers = [worker for worker in self._workers if worker.alive]


class _Worker:
    """The parent's side of one worker process."""

    def __init__(self, prepare: str) -> None:
        self.unit: Future | None = None
        self._cause: str | None = None
        self._looks = self._cancelled_looks = 0
        self._promised = math.inf
        # Unlike multiprocessing, this does not run the user's script again, so that needs no main guard.
        command = [sys.executable, "-P", "-c", f"from fairviz.sweeps import worker; worker.serve({prepare})"]
        environment = os.environ | _ONE_THREAD | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))}
        try:
            self._process = psutil.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment
            )
        except OSError as error:
            raise WorkerLost(f"Cannot start a worker: {error.strerror}. Close other programs.") from error
        self._attach_interpreter(self._process)

    def _attach_interpreter(self, interpreter: psutil.Process) -> None:
        """Monitor the process that computes. A Windows venv's python.exe only launches it as a child."""
        self._interpreter, self._used = interpreter, 0.0
        # Pages come before training, and a classroom's by far. Raising a priority would need privileges.
        with suppress(psutil.Error):
            interpreter.nice(_LOWEST_PRIORITY if classroom.is_on() else _LOW_PRIORITY)

    @property
    def alive(self) -> bool:
        return self._cause is None and self._process.poll() is None

    def take(self, unit: Future) -> None:
        self._looks = self._cancelled_looks = 0
        self.unit, self._promised = unit, math.inf

    def run(self, request: bytes) -> Any:
        try:
            kind, value = self._outcome(request)
            if kind == "result":
                return value
            if not isinstance(value, Cancelled):  # lack of memory, say, can leave a library half loaded
                self.end(_DIED)
            raise value
        finally:
            self._looks, self.unit = 0, None

    def _outcome(self, request: bytes) -> tuple[str, Any]:
        try:
            send(self._process.stdin, request)
            while True:
                kind, value = pickle.loads(pickle.load(self._process.stdout))
                if kind == "process_id":
                    self._attach_interpreter(psutil.Process(value))
                elif kind == "promise":
                    self._promised = self._cpu_seconds() + value
                else:
                    return kind, value
        except (OSError, EOFError, pickle.UnpicklingError, psutil.NoSuchProcess):
            self.end(_DIED)
            with suppress(OSError):  # or Python would report the unsent rest
                self._process.stdin.close()
            raise WorkerLost(self._cause) from None

    def end(self, cause: str) -> None:
        self._cause = self._cause or cause
        descendants = []
        with suppress(psutil.NoSuchProcess):  # an unused worker's process_id has not been read yet
            descendants = self._process.children(recursive=True)
        for process in {self._interpreter, *descendants, self._process}:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        self._process.wait()

    def look(self) -> None:
        unit, used = self.unit, self._cpu_seconds()
        # Only Linux tells a process that waits for a core from one that waits for anything else.
        queued = psutil.LINUX and self._interpreter.status() == psutil.STATUS_RUNNING
        self._looks += 1
        if queued or used - self._used > _STILL_CPU_SECONDS:
            self._looks, self._used = 0, used
        self._cancelled_looks += bool(unit and unit.cancelled())
        if self._cancelled_looks > CANCELLED_LOOKS or (unit is None and self._looks > IDLE_LOOKS):
            self.end(_SHUT_DOWN)
        elif unit and self._looks > STILL_LOOKS:
            self.end(f"Its worker stood still for {STILL_LOOKS} seconds, and was ended. Try again.")
        elif unit and used > self._promised:
            self.end("Its worker kept computing without getting any further, and was ended. Try again.")

    def _cpu_seconds(self) -> float:
        return sum(self._interpreter.cpu_times()[:2])
