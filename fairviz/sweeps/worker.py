"""What a worker process does. It reads calls from its parent, and answers each with an outcome."""

import math
import os
import pickle
import signal
import threading
import time
import traceback
from collections.abc import Callable
from queue import SimpleQueue
from typing import IO, Any, Literal

import cloudpickle

from fairviz.errors import FairvizError

Kind = Literal["process_id", "promise", "result", "error"]

_answers: IO[bytes] | None = None  # None outside a worker
_promised = -math.inf


def send(pipe: IO[bytes], content: bytes) -> None:
    """The outer pickle only marks where a message ends, so one that does not open spoils no other."""
    pickle.dump(content, pipe)
    pipe.flush()


def promise(cpu_seconds: float) -> None:
    """Have this worker ended as hung if it computes for that long without an outcome or another promise."""
    global _promised
    if _answers and time.monotonic() - _promised > 1:
        _promised = time.monotonic()
        _answer("promise", cpu_seconds)


def serve(prepare: Callable[[], None] = lambda: None) -> None:
    global _answers, _promised
    # Ctrl-C reaches every process of a terminal. Workers just end, and the parent says why.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    # The pipes are moved aside, so that no library prints into them or reads from them.
    requests, _answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    calls: SimpleQueue[bytes] = SimpleQueue()
    threading.Thread(target=_listen, args=(requests, calls), daemon=True).start()
    _answer("process_id", os.getpid())
    prepare()
    while True:
        _promised = -math.inf
        try:
            _answer("result", pickle.loads(calls.get())())
        except Exception as error:
            if not isinstance(error, FairvizError):
                error.add_note(f"In the worker:\n{traceback.format_exc()}")
            _answer("error", error)


def load_libraries() -> None:
    import fairviz.sweeps.units
    import fairviz.training.fit  # noqa: F401


def _answer(kind: Kind, value: Any) -> None:
    assert _answers
    content = cloudpickle.dumps((kind, value))
    try:
        send(_answers, content)
    except OSError:
        os._exit(1)


def _listen(requests: IO[bytes], calls: SimpleQueue[bytes]) -> None:
    """The pipe closes when the parent ends, however it does. The worker then ends too, even while busy."""
    try:
        while True:
            calls.put(pickle.load(requests))
    finally:
        os._exit(1)
