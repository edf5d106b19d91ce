"""Many sweeps at once: tasks by methods by poisoning rates."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from fairviz.analysis import DEFAULT_ANALYSES
from fairviz.analysis.poisoning import Poison
from fairviz.data.info import TaskInfo
from fairviz.data.task import Task
from fairviz.errors import FairvizError
from fairviz.methods import method_class
from fairviz.sweeps.runner import missing_analyses
from fairviz.sweeps.spec import SweepSpec, resolve_spec
from fairviz.sweeps.store import Store
from fairviz.sweeps.sweep import Sweep

# As in the papers, and in every ready-made sweep.
PAPER_REPEATS = 5
POISON_RATES = (0.1, 0.2, 0.3, 0.4, 0.5)
COMPARED_ANALYSES = (*DEFAULT_ANALYSES, "downstream")


@dataclass(frozen=True)
class Cell:
    """One sweep that is wanted, with the parts that it must have."""

    task: Task
    spec: SweepSpec
    analyses: Sequence[str] = ()

    @property
    def sweep_id(self) -> str:
        return self.spec.sweep_id(self.task.info)

    def find(self, store: Store) -> Sweep | None:
        """The sweep, if nothing is left to do. Counts and parts are enough: it need not have its models."""
        sweep = store.find(self.sweep_id)
        return sweep if sweep and not missing_analyses(sweep, self.analyses) else None


@dataclass(frozen=True)
class Protocol:
    """What the sweeps of a grid have in common. With one seed and one task, they share their splits.

    Resolving a method's defaults loads torch. `ready_made` sweeps hold them already, and so spare that.
    """

    preset: str = "default"
    repeats: int = PAPER_REPEATS
    seed: int = 0
    effort: float | None = None  # replaces each method's own length of training
    ready_made: Sequence[Sweep] = field(default=(), repr=False)

    def spec(
        self,
        task: TaskInfo,
        method: str,
        poison: Poison | None = None,
        criterion: str | None = None,
        weights: Sequence[float] | None = None,
    ) -> SweepSpec:
        """A method that comes from no paper keeps its default preset."""
        if (self.effort, criterion, weights) == (None, None, None):
            requested = task.digest, method, self.preset, self.repeats, self.seed, poison
            for sweep in self.ready_made:
                spec, setup = sweep.spec, sweep.spec.setup
                if (
                    sweep.task.digest,
                    setup.method,
                    setup.preset,
                    spec.repeats,
                    spec.seed,
                    spec.poison,
                ) == requested:
                    return spec
        return resolve_spec(
            task,
            method,
            criterion=criterion,
            preset=self.preset if method_class(method).paper_weights else "default",
            settings=None if self.effort is None else {"effort": self.effort, "epochs": None},
            weights=weights,
            repeats=self.repeats,
            seed=self.seed,
            poison=poison,
        )

    def cells(
        self,
        tasks: Iterable[Task],
        methods: Sequence[str],
        poisons: Sequence[Poison | None] = (None,),
        analyses: Sequence[str] = (),
    ) -> list[Cell]:
        return merged(
            Cell(task, self.spec(task.info, method, poison), analyses)
            for task in tasks
            for poison in poisons
            for method in methods
        )


def ready_made(store: Store) -> list[Sweep]:
    """The sweeps that ship with fairviz. A test keeps each equal to its method's preset."""
    return Store(store.ready_made, store.ready_made).listing()[0]


def flips(rates: Iterable[float], mode: str) -> list[Poison | None]:
    """One for each distinct rate, rising. Rate 0 is None, the clean sweep."""
    try:
        return [Poison(rate=rate, mode=mode) if rate else None for rate in sorted(set(rates))]
    except FairvizError:
        raise FairvizError("Flips are random or targeted, at a rate from 0% to 100%.") from None


def merged(cells: Iterable[Cell]) -> list[Cell]:
    """Each sweep once, with every analysis that was asked of it."""
    distinct: dict[str, Cell] = {}
    for cell in cells:
        first = distinct.get(cell.sweep_id, cell)
        analyses = tuple(dict.fromkeys([*first.analyses, *cell.analyses]))
        distinct[cell.sweep_id] = Cell(first.task, first.spec, analyses)
    return list(distinct.values())
