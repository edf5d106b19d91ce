"""Whether this process serves a room of visitors, and the limits that then hold."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from ipaddress import ip_address

from fairviz.errors import FairvizError

MB = 10**6
# In place of a message that could name a path on the server.
UNEXPECTED = "Something went wrong on the server. Try again; the host can see the cause in their terminal."


@dataclass(frozen=True)
class Limits:
    # Open tabs, each of which can hold a table in memory
    visitors: int = 100
    tabs_a_visitor: int = 6
    # One file
    upload_bytes: int = 10 * MB
    unpacked_bytes: int = 60 * MB
    rows: int = 100_000
    cells: int = 1_500_000
    # One job
    models: int = 150  # weights × repeats
    steps: int = 20_000  # of all its repeats
    operations: float = 1e12
    worker_bytes: int = 800 * MB
    job_minutes: float = 15
    # The queue
    jobs_a_visitor: int = 3
    jobs_in_all: int = 40
    jobs_at_once: int = 2
    # The disk
    visitor_bytes: int = 200 * MB
    room_bytes: int = 4000 * MB
    pool_bytes: int = 500 * MB
    # Work that a page does itself
    heavy_at_once: int = 2
    heavy_wait_seconds: float = 60


limits: Limits | None = None  # None outside a classroom
_heavy_slots = threading.Semaphore()
_thread = threading.local()


def begin(chosen: Limits | None = None) -> Limits:
    """There is no way back: a process that has served a room goes on doing so."""
    global limits, _heavy_slots
    limits = chosen or Limits()
    _heavy_slots = threading.Semaphore(limits.heavy_at_once)
    return limits


def is_on() -> bool:
    return limits is not None


def beyond_loopback(address: str | None) -> bool:
    """Whether others could reach a server on `address`. None is every interface; in doubt, they could."""
    if address and address.lower() == "localhost":
        return False
    try:
        parsed = ip_address(address or "")
    except ValueError:
        return True
    return not (getattr(parsed, "ipv4_mapped", None) or parsed).is_loopback


def capped(usual: int, name: str) -> int:
    """The usual limit, or in a classroom the one of that name, if it is lower."""
    return min(usual, getattr(limits, name)) if limits else usual


@contextmanager
def heavy_work() -> Iterator[None]:
    """In a classroom, visitors take turns at what needs much time or memory, so that pages keep loading."""
    if limits is None or getattr(_thread, "has_slot", False):
        yield
        return
    slots = _heavy_slots
    if not slots.acquire(timeout=limits.heavy_wait_seconds):
        raise FairvizError("The classroom is busy with others' tables. Try again in a minute.")
    _thread.has_slot = True
    try:
        yield
    finally:
        _thread.has_slot = False
        slots.release()
