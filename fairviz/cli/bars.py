"""Progress on standard error: bars on a terminal, and a few plain lines anywhere else."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, SpinnerColumn, TaskID, TaskProgressColumn, TextColumn

_LINES_A_BAR = 5


class Bars:
    """One bar for each key."""

    def __init__(self) -> None:
        console = Console(stderr=True)
        self._progress = Progress(
            SpinnerColumn(),
            TextColumn("{task.description}", markup=False),
            BarColumn(bar_width=24),
            TaskProgressColumn(),
            TextColumn("{task.fields[detail]}", style="dim", markup=False),
            console=console,
            transient=True,
            redirect_stdout=False,
            refresh_per_second=5,
        )
        self._live = console.is_interactive
        self._bars: dict[str, TaskID] = {}
        self._printed: dict[str, tuple[str, int]] = {}

    def __enter__(self) -> "Bars":
        return self

    def __exit__(self, *error: object) -> None:
        if self._bars:
            self._progress.stop()

    def show(self, key: str, text: str, share: float, detail: str = "", phase: str = "") -> None:
        """A plain line is printed for each new `phase`, and each fifth of the work."""
        if self._live:
            if key not in self._bars:
                self._progress.start()
                self._bars[key] = self._progress.add_task(text, total=1, detail=detail)
            self._progress.update(self._bars[key], description=text, completed=share, detail=detail)
        elif self._printed.get(key) != (mark := (phase or text, int(round(share, 2) * _LINES_A_BAR))):
            self._printed[key] = mark
            self._progress.console.out(f"{share:4.0%} {text}{detail and ': '}{detail}", highlight=False)

    def hide(self, key: str) -> None:
        if key in self._bars:
            self._progress.update(self._bars[key], visible=False)


@contextmanager
def download_bar() -> Iterator[Callable[[str, float], None]]:
    """A `progress` for `load_task`."""
    with Bars() as bars:
        yield lambda text, share: bars.show("download", text, share)
