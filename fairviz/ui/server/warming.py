"""Computing what every visitor sees before it is asked for."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from importlib import import_module

from fairviz.data.catalog import load_task
from fairviz.errors import FairvizError
from fairviz.methods import METHODS, method_class
from fairviz.sweeps.grid import Protocol, ready_made
from fairviz.sweeps.store import Store
from fairviz.sweeps.sweep import Sweep
from fairviz.ui import explorer, lessons, sections, sweep_bar
from fairviz.ui.server.pauses import await_first_page, pause
from fairviz.views.compare.rule import Rule
from fairviz.views.lessons import LESSONS
from fairviz.views.theme import DARK, LIGHT, Palette

Step = Callable[[], object]

_SLOW_MODULES = (
    "scipy.stats",
    "fairviz.views.report.document",
    "fairviz.ui.alternative",
    "fairviz.ui.study_form",
)


def warm_for_one() -> None:
    """Explore's data while the browser starts. Then, while its user reads, what other pages wait for."""
    with suppress(FairvizError), pause():
        if sweeps := Store().listing()[0]:
            _explore(sweep_bar.default_sweep(sweeps))
    await_first_page()
    steps: list[Step] = [partial(_compare, LIGHT)]
    steps += [partial(method_class, name) for name in METHODS]
    steps += [partial(import_module, name) for name in _SLOW_MODULES]
    steps += [partial(_compare, DARK), *_lessons()]
    for step in steps:
        with suppress(FairvizError), pause():
            step()


def warm_for_room() -> None:
    """Before the first visitor arrives."""
    sweeps = ready_made(Store())
    steps: list[Step] = [partial(_explore, sweep_bar.default_sweep(sweeps))] if sweeps else []
    steps += [*_lessons(), partial(_compare, LIGHT), partial(_compare, DARK)]
    steps += [partial(_explore, sweep) for sweep in sweeps if sweep.has_part("embedding")]
    for step in steps:
        with suppress(FairvizError):  # the page shows it, when it is opened
            step()


def _lessons() -> list[Step]:
    return [partial(lessons.page_data, slug, Store().ready_made) for slug in LESSONS]


def _explore(sweep: Sweep) -> object:
    return explorer.page_data(sweep, explorer.stored_parts(sweep), analysing=False)


def _compare(colours: Palette) -> None:
    store = Store()
    cells = Protocol(ready_made=ready_made(store)).cells([load_task("adult")], list(METHODS))
    if sweeps := [sweep for cell in cells if (sweep := store.find(cell.sweep_id))]:
        sections.compare(sweeps, "equalized-odds", Rule(), colours)
