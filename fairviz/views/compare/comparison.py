"""Sweeps that share their splits, beside the reference models, each at the weight that one rule picks."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from fairviz.analysis import stored
from fairviz.data.redaction import redact_task
from fairviz.errors import FairvizError
from fairviz.metrics import gaps
from fairviz.metrics.design_effects import Effect, select_models
from fairviz.metrics.front import collapsed
from fairviz.metrics.gaps import Criterion
from fairviz.metrics.intervals import compute_upper_bound
from fairviz.metrics.score import score_for
from fairviz.metrics.significance import GapEstimate, estimate_gap
from fairviz.metrics.tested_cells import SelectionGap, estimate_selection_gap
from fairviz.sweeps.sweep import Sweep
from fairviz.views.compare.rule import NO_CHOICE, Rule

READS_GROUP = "reads the group"
SAW_CLEAN_LABELS = "saw clean labels"
PLAIN_TITLES = stored.TITLES | {"mlp": "Plain MLP"}


@dataclass(frozen=True, eq=False)
class Model:
    """Counts are (repeats, points, group, label, prediction). A plain model has one point and no weights."""

    key: str
    title: str
    validation: np.ndarray
    test: np.ndarray
    validation_effect: Effect
    test_effect: Effect
    weights: tuple[float, ...] = ()
    caveats: tuple[str, ...] = ()
    sweep: Sweep | None = None

    @property
    def name(self) -> str:
        """The title with whatever gives this model an advantage over the others."""
        return f"{self.title} ({', '.join(self.caveats)})" if self.caveats else self.title


@dataclass(frozen=True, eq=False)
class Pick:
    """A model at each repeat's chosen point, on test rows. A repeat with no choice has no counts, so NaN.

    `met` is True for a repeat whose validation set meets the rule or, under a gap limit, whose test set
    confirms the limit.
    """

    model: Model
    points: np.ndarray
    met: np.ndarray
    counts: np.ndarray
    effect: Effect
    score: np.ndarray
    gap: np.ndarray

    @property
    def weights(self) -> np.ndarray:
        return self.at(np.tile(self.model.weights or [np.nan], (len(self.points), 1)))

    def at(self, values: np.ndarray) -> np.ndarray:
        """Each repeat's own value from (repeats, points)."""
        chosen = values[np.arange(len(self.points)), self.points]
        return np.where(self.points == NO_CHOICE, np.nan, chosen)


class Comparison:
    """`criterion` is the gap that is measured, whatever each method was trained to close."""

    def __init__(
        self,
        sweeps: Sequence[Sweep],
        criterion: Criterion = "equalized-odds",
        rule: Rule | None = None,
        *,
        with_references: bool = True,
    ) -> None:
        check_comparable(sweeps)
        self._with_references = with_references
        self.sweeps, self.criterion, self.rule = list(sweeps), criterion, rule or Rule()
        self.task = redact_task(sweeps[0].task)  # tables and figures are exported as they are shown
        self.repeats, self.seed = sweeps[0].spec.repeats, sweeps[0].spec.seed
        self.score, self.score_title = score_for(self.task).of, score_for(self.task).title
        self.gap_name = gaps.SHORT_NAMES[criterion]
        self.methods = [_method(sweep, sweeps) for sweep in sweeps]
        self._selection_gaps: dict[Model, SelectionGap] = {}

    def gap(self, counts: np.ndarray) -> np.ndarray:
        return gaps.gap(counts, self.criterion, self.task.positive)

    def estimate_gap(self, pick: Pick) -> GapEstimate:
        """Return each repeat's test gap with its confidence interval and significance."""
        return estimate_gap(pick.counts, self.criterion, self.task.positive, effect=pick.effect)

    def _get_selection_gap(self, model: Model) -> SelectionGap:
        if model not in self._selection_gaps:
            self._selection_gaps[model] = estimate_selection_gap(
                model.validation[:, :1],
                model.validation,
                self.criterion,
                self.task.positive,
                model.validation_effect,
            )
        return self._selection_gaps[model]

    def collapsed(self, model: Model) -> np.ndarray:
        return collapsed(model.validation, self.task.rule)

    @cached_property
    def references(self) -> pd.DataFrame | None:
        """They depend on the task and the splits only, so any sweep's will do."""
        having = (sweep for sweep in self.sweeps if self._with_references and sweep.has_part("references"))
        return next((sweep.part("references") for sweep in having), None)

    @cached_property
    def plain(self) -> dict[str, Model]:
        if self.references is None:
            return {}
        validation = stored.reference_counts(self.references, self.task, "validation")
        effect = self.task.effect
        return {
            key: Model(key, PLAIN_TITLES[key], validation[key][:, None], test[:, None], effect, effect)
            for key, test in stored.reference_counts(self.references, self.task).items()
        }

    @cached_property
    def gstar(self) -> Model | None:
        if self.references is None:
            return None
        asked = self.references, self.task, self.criterion
        validation, test = stored.gstar(*asked, "validation"), stored.gstar(*asked, "test")
        if validation is None or test is None:
            return None
        effect, weights = self.task.effect, tuple(test.weights)
        return Model(
            "gstar", "GSTAR", validation.counts, test.counts, effect, effect, weights, (READS_GROUP,)
        )

    @cached_property
    def baseline(self) -> Model:
        """The plain MLP. Without reference models, the first method at its lowest weight."""
        model = self.plain.get("mlp", self.methods[0])
        title = f"{model.title} at λ = {model.weights[0]:g}" if model.weights else model.title
        first = np.s_[:, :1]
        effects = select_models(model.validation_effect, first), select_models(model.test_effect, first)
        return Model(
            "baseline", title, model.validation[first], model.test[first], *effects, (), model.caveats
        )

    def pick(self, model: Model, rule: Rule | None = None) -> Pick:
        rule, selection_gap = rule or self.rule, self._get_selection_gap(model)
        points, met = rule.choose(
            self.score(model.validation),
            selection_gap.high if rule.kind == "gap-limit" else selection_gap.value,
            ~self.collapsed(model),
            self.score(self.baseline.validation[:, 0]),
        )
        if not model.weights:  # there is nothing to choose, so it is reported even if it collapsed
            points = np.zeros_like(points)
        return self.pick_at(model, points, met, rule)

    def pick_at(self, model: Model, points: np.ndarray, met: np.ndarray, rule: Rule | None = None) -> Pick:
        rule, index = rule or self.rule, (np.arange(self.repeats), points)
        counts = model.test[index] * (points != NO_CHOICE)[:, None, None, None]
        effect = select_models(model.test_effect, index)
        pick = Pick(model, points, met, counts, effect, self.score(counts), self.gap(counts))
        if rule.kind == "give-up":
            return pick
        confirmed = (
            compute_upper_bound(counts, self.criterion, self.task.positive, effect=effect) <= rule.amount
        )
        return replace(pick, met=confirmed & ~self.collapsed_at(pick))

    def collapsed_at(self, pick: Pick) -> np.ndarray:
        """By repeat. Only a model with nothing to choose, or a weight chosen elsewhere, can be so."""
        return pick.at(self.collapsed(pick.model)) == 1

    @cached_property
    def picks(self) -> list[Pick]:
        """One for each sweep, in their order."""
        return [self.pick(model) for model in self.methods]

    @property
    def subject(self) -> str:
        return f"{self.task.title} by {' × '.join(self.task.attributes)}"

    def runs(self, runs: str | None = None) -> str:
        """What a figure is the mean of."""
        if runs is None and self.repeats == 1:
            return f"test rows of one split (seed {self.seed})"
        if runs is None and self.task.split_by and self.task.split_by.kind == "date":
            runs = f"{self.repeats} trainings that share one split by date"
        runs = runs or f"the test rows of {self.repeats} shared splits"
        return f"mean ± SD over {runs} (seed {self.seed})"

    @property
    def rule_text(self) -> str:
        return self.rule.describe(self.score_title, self.gap_name)


def check_comparable(sweeps: Sequence[Sweep]) -> None:
    if not sweeps:
        raise FairvizError("Choose at least one method to compare.")
    first = sweeps[0]
    for sweep in sweeps[1:]:
        differences = {
            "task": sweep.task.digest != first.task.digest,
            "seed": sweep.spec.seed != first.spec.seed,
            "number of repeats": sweep.spec.repeats != first.spec.repeats,
            "poisoning": sweep.spec.poison != first.spec.poison,
        }
        if different := [name for name, differs in differences.items() if differs]:
            raise FairvizError(
                f"{first.name} and {sweep.name} cannot be compared: "
                f"they differ in {' and '.join(different)}. "
                "Train them on the same task, seed and repeats."
            )


def mean_and_sd(values: np.ndarray) -> tuple[float, float]:
    """Over the runs that have a figure. One run has no spread."""
    values = values[~np.isnan(values)]
    mean = float(values.mean()) if len(values) else np.nan
    return mean, float(values.std(ddof=1)) if len(values) > 1 else np.nan


def mean(values: np.ndarray) -> float:
    return mean_and_sd(values)[0]


def _method(sweep: Sweep, among: Sequence[Sweep]) -> Model:
    setup, title = sweep.spec.setup, sweep.spec.setup.title
    namesakes = [other.spec.setup.criterion for other in among if other.spec.setup.title == title]
    if len(namesakes) > 1:
        alone = namesakes.count(setup.criterion) == 1
        title += f"-{gaps.SHORT_NAMES[setup.criterion] if alone else sweep.id[-6:]}"
    caveats = (READS_GROUP,) * setup.reads_group + (SAW_CLEAN_LABELS,) * setup.sees_clean_labels
    counts = sweep.counts("validation"), sweep.counts("test")
    effects = sweep.get_effects("validation").model, sweep.get_effects("test").model
    return Model(setup.method, title, *counts, *effects, sweep.spec.weights, caveats, sweep)
