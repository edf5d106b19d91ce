"""Users' existing models, counted beside a sweep's own on the same rows. Each is an optional part of it."""

import hashlib
from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np
import pandas as pd

from fairviz.data.split import split_rows
from fairviz.data.task import Task
from fairviz.errors import FairvizError
from fairviz.metrics.counts import paired_table
from fairviz.metrics.design_effects import Effect, PairedEffects, select_models
from fairviz.sweeps import design_effects, files
from fairviz.sweeps.sweep import Sweep

PART = "existing"
SEEN_ROWS = (
    "The existing model may have been trained on these test rows, which would flatter its accuracy. "
    "The new models were not."
)
_AXES = ["split", "point", "group", "label", "existing_prediction", "prediction"]


@dataclass(frozen=True, eq=False)
class Existing:
    """One model at one decision rule, on the first repeat's rows. It holds aggregates only.

    `validation` and `test` are (weights, group, label, its prediction, the weight's prediction), and 0 at
    a weight that failed. Each has design effects with the weights as their leading axis.
    `name` and `rule` hold users' text.
    """

    key: str
    name: str
    rule: str
    compared: datetime
    validation: np.ndarray
    test: np.ndarray
    validation_effects: PairedEffects
    test_effects: PairedEffects

    def counts(self, split: str = "test") -> np.ndarray:
        """Its own (group, label, prediction)."""
        return getattr(self, split).sum(-1).max(0)

    def get_effect(self, split: str = "test") -> Effect:
        """Return the design effects of `counts`."""
        return select_models(getattr(self, f"{split}_effects").baseline, 0)


def add_existing(sweep: Sweep, task: Task, decisions: np.ndarray, name: str, rule: str) -> Existing:
    """Count and store a model from its decision for each row of the sweep's `task`. This loads torch."""
    if task.info.digest != sweep.task.digest or len(decisions) != len(task.y):
        raise FairvizError(f"{sweep.name} was trained on other rows than the audited ones.")
    split, model = split_rows(task, sweep.spec.seed, 0), sweep.fitted()
    shape = len(task.info.groups), len(task.info.classes)
    paired = np.stack(
        [
            paired_table(
                task.y[rows],
                decisions[rows],
                model.decisions(task.features.iloc[rows], task.a[rows]),
                task.a[rows],
                *shape,
            )
            for rows in (split.validation, split.test)
        ]
    )
    paired[:, model.failed] = 0
    key = hashlib.sha256(repr((name, rule)).encode() + decisions.astype("u1").tobytes()).hexdigest()[:10]
    cells = np.nonzero(paired)
    table = pd.DataFrame(dict(zip(_AXES, cells, strict=True), count=paired[cells]))
    table = table.assign(name=name, rule=rule, compared=datetime.now(UTC))
    if (effects := design_effects.tabulate_effects(task, sweep.spec.seed, [model], decisions)) is not None:
        sweep.add_part(f"{design_effects.PART}-{key}", effects)
    sweep.add_part(f"{PART}-{key}", table)
    return _read(sweep, key)


def existing_models(sweep: Sweep) -> list[Existing]:
    """The one compared last comes first."""
    keys = [path.stem.removeprefix(f"{PART}-") for path in sweep.folder.glob(f"{PART}-*.parquet")]
    return sorted((_read(sweep, key) for key in keys), key=lambda model: model.compared, reverse=True)


def _read(sweep: Sweep, key: str) -> Existing:
    effects = sweep.read_effects(f"{design_effects.PART}-{key}")
    with files.reading(sweep.folder / f"{PART}-{key}.parquet"):
        table = files.read_table(sweep.folder, f"{PART}-{key}")
        splits, _repeats, *rest = files.counts_shape(sweep.manifest)
        paired = np.zeros((splits, *rest), dtype=np.int64)
        paired[tuple(table[axis].to_numpy() for axis in _AXES)] = table["count"]
        first = table.iloc[0]
        name, rule, compared = str(first["name"]), str(first["rule"]), pd.Timestamp(first["compared"])
    return Existing(
        key, name, rule, compared, paired[0], paired[1], effects.select((0, 0)), effects.select((1, 0))
    )
