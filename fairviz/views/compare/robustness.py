"""The same methods at rising rates of flipped training labels, measured on clean test rows."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from fairviz.errors import FairvizError
from fairviz.metrics.gaps import Criterion
from fairviz.sweeps.sweep import Sweep
from fairviz.views.compare.comparison import Comparison, Model, Pick
from fairviz.views.compare.rule import Rule

# The papers' baseline is this method with no fairness term.
BASELINE_METHOD = "fsns"
USUAL_METHODS = ("fsns", "frtrain")


def with_baseline(methods: Sequence[str]) -> list[str]:
    return list(dict.fromkeys([BASELINE_METHOD, *methods]))


def complete(sweeps: Sequence[Sweep], rates: int) -> list[Sweep]:
    """The sweeps of the methods that have every rate, or none while the baseline lacks one."""
    counts = Counter(sweep.spec.setup.method for sweep in sweeps)
    return [sweep for sweep in sweeps if counts[sweep.spec.setup.method] == counts[BASELINE_METHOD] == rates]


@dataclass(frozen=True)
class Line:
    """One model with a pick at each rate. `collapsed` is (rates, repeats)."""

    model: Model
    picks: list[Pick]
    collapsed: np.ndarray

    @property
    def name(self) -> str:
        return f"Baseline ({self.model.title})" if self.model.key == "baseline" else self.model.name


class Robustness:
    """`sweeps` has every method of `with_baseline` at every rate, 0 included. Only `shown` get a line.

    Weights are chosen on the clean sweeps and then kept, as by someone who does not know of the flips,
    unless `choose_again`.
    """

    def __init__(
        self,
        sweeps: Sequence[Sweep],
        shown: Collection[str],
        criterion: Criterion = "equalized-odds",
        rule: Rule | None = None,
        choose_again: bool = False,
    ) -> None:
        self.rates = sorted({_rate(sweep) for sweep in sweeps})
        if len(self.rates) < 2 or self.rates[0]:
            raise FairvizError("Choose at least one rate of flips above 0%.")
        methods = with_baseline([sweep.spec.setup.method for sweep in sweeps])
        found = {(_rate(sweep), sweep.spec.setup.method): sweep for sweep in sweeps}
        self.comparisons = [
            Comparison([found[rate, method] for method in methods], criterion, rule, with_references=False)
            for rate in self.rates
        ]
        self.clean, self.choose_again = self.comparisons[0], choose_again
        self.mode = next(sweep.spec.poison.mode for sweep in sweeps if sweep.spec.poison)
        self.lines = [self._line([comparison.baseline for comparison in self.comparisons])] + [
            self._line([comparison.methods[place] for comparison in self.comparisons])
            for place, method in enumerate(methods)
            if method in shown
        ]

    def _line(self, models: list[Model]) -> Line:
        first, picks, collapsed = self.clean.pick(models[0]), [], []
        for comparison, model in zip(self.comparisons, models, strict=True):
            kept = comparison.pick_at(model, first.points, first.met)
            picks.append(comparison.pick(model) if self.choose_again else kept)
            collapsed.append(comparison.collapsed_at(picks[-1]))
        return Line(models[0], picks, np.array(collapsed))

    @property
    def guessing(self) -> np.ndarray:
        """Each repeat's score for giving everyone the most common label of its test rows."""
        labels = self.lines[0].picks[0].counts.sum(-1, keepdims=True)
        commonest = labels.sum(1, keepdims=True).argmax(2, keepdims=True)
        return self.clean.score(labels * (np.arange(labels.shape[2]) == commonest))


def _rate(sweep: Sweep) -> float:
    return sweep.spec.poison.rate if sweep.spec.poison else 0.0
