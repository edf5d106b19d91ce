"""How workers report to whoever watches a job, and learn that it was cancelled: through files in a folder."""

import json
import shutil
import threading
import time
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, NamedTuple

import pandas as pd

if TYPE_CHECKING:
    from fairviz.training.curves import CurvePoint

CURVE_COLUMNS = ["repeat", "stage", "step", "series", "weight", "value"]
_LIVE_COLUMNS = [*CURVE_COLUMNS, "share"]  # of the repeat's training, when the point was taken
_QUIET_SECONDS = 0.2
_DEVICE_FILE = "device.json"
_RATE_WINDOW_SECONDS = 2.0


class Cancelled(Exception):
    pass


@dataclass(frozen=True)
class Progress:
    folder: Path

    def cancel(self) -> None:
        try:
            (self.folder / "cancelled").touch()
        except OSError:  # deleting works even on a full disk
            shutil.rmtree(self.folder, ignore_errors=True)

    def check(self) -> None:
        if (self.folder / "cancelled").exists() or not self.folder.exists():
            raise Cancelled

    def write_device(self, description: str, concurrent_repeat_count: int) -> None:
        with suppress(OSError):
            (self.folder / _DEVICE_FILE).write_text(json.dumps([description, concurrent_repeat_count]))

    def read_device(self) -> tuple[str, int] | None:
        """What `write_device` was given, once the device has started."""
        with suppress(OSError, json.JSONDecodeError):
            description, concurrent_repeat_count = json.loads((self.folder / _DEVICE_FILE).read_text())
            return description, concurrent_repeat_count
        return None


class Reporter:
    """The worker's side for one repeat: a watcher for `fit_stack`."""

    def __init__(self, progress: Progress, repeat: int) -> None:
        self._progress = progress
        self._path = progress.folder / f"repeat-{repeat}.jsonl"
        self._checked = 0.0
        self._reported_share = -1.0

    def __call__(self, share: float, step_count: int | None, points: "list[CurvePoint]") -> None:
        now = time.time()
        if not points and now - self._checked < _QUIET_SECONDS:
            return
        self._checked = now
        self._progress.check()
        if points or share - self._reported_share >= 0.001:
            self._reported_share = share
            report = {"time": now, "share": share, "step_count": step_count, "points": points}
            # On a full disk the curves stand still, and the training goes on.
            with suppress(OSError), self._path.open("a") as file:
                file.write(json.dumps(report) + "\n")


@dataclass(frozen=True)
class Snapshot:
    shares: dict[int, float]  # of each repeat that has started
    seconds_a_repeat: float | None  # extrapolated from the pace so far
    curves: pd.DataFrame
    steps_per_second: float | None  # of late, summed over the repeats that are training


class _Mark(NamedTuple):
    time: float
    share: float
    step_count: int | None


class Listener:
    """The watcher's side. It reads each report once, however many threads ask and how often."""

    def __init__(self, progress: Progress) -> None:
        self._folder = progress.folder
        self._lock = threading.Lock()
        self._bytes_read: dict[int, int] = defaultdict(int)
        self._marks: dict[int, list[_Mark]] = defaultdict(list)
        self._curves = pd.DataFrame(columns=_LIVE_COLUMNS)

    def snapshot(self) -> Snapshot:
        with self._lock:
            for path in self._folder.glob("repeat-*.jsonl"):
                with suppress(OSError, json.JSONDecodeError):  # a line that a full disk cut short
                    self._read(int(path.stem.removeprefix("repeat-")), path)
            shares = {repeat: marks[-1].share for repeat, marks in self._marks.items()}
            paces = [pace for marks in self._marks.values() if (pace := _pace(marks))]
            step_rate = sum(map(_compute_step_rate, self._marks.values()))
            return Snapshot(shares, fmean(paces) if paces else None, self._curves, step_rate or None)

    def _read(self, repeat: int, path: Path) -> None:
        with path.open("rb") as file:
            file.seek(self._bytes_read[repeat])
            lines = file.read().split(b"\n")[:-1]  # what follows the last line break is still being written
        points = []
        for line in lines:
            self._bytes_read[repeat] += len(line) + 1
            report = json.loads(line)
            self._marks[repeat].append(_Mark(report["time"], report["share"], report["step_count"]))
            points += [(repeat, *point, report["share"]) for point in report["points"]]
        if points:
            new = pd.DataFrame(points, columns=_LIVE_COLUMNS)
            self._curves = new if self._curves.empty else pd.concat([self._curves, new], ignore_index=True)


def _compute_step_rate(marks: list[_Mark]) -> float:
    """Steps per second over the latest reports of one repeat, or 0 if it is not training."""
    last = marks[-1]
    first = next((m for m in reversed(marks) if m.time <= last.time - _RATE_WINDOW_SECONDS), marks[0])
    if last.step_count is None or first.step_count is None or last.time <= first.time:
        return 0.0
    return (last.step_count - first.step_count) / (last.time - first.time)


def _pace(marks: list[_Mark]) -> float | None:
    """Seconds for a whole repeat, once there is enough to judge by."""
    seconds, share = marks[-1].time - marks[0].time, marks[-1].share - marks[0].share
    return seconds / share if share > 0.05 or (share > 0 and seconds > 2) else None
