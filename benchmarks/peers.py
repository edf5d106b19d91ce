"""Match against Fairlearn and OxonFair: the same splits, one core, one run.

    pip install oxonfair==0.3
    python -m benchmarks.peers adult --gap 0.05 --seed 2027
    python -m benchmarks.peers acs.parquet --gap 0.03      # ACSIncome rows with an over_50k column
    python -m benchmarks.peers adult --speed

The peers wrap scikit-learn's boosted trees. In each repeat, every method's point is selected on validation
rows by one rule. All figures are means over repeats on test rows.
"""

import os
import tempfile
import time
from collections.abc import Callable
from functools import partial

import click
import numpy as np
import oxonfair
import pandas as pd
from fairlearn.postprocessing import ThresholdOptimizer
from fairlearn.reductions import EqualizedOdds, ExponentiatedGradient
from oxonfair import group_metrics
from scipy.stats import spearmanr
from sklearn.ensemble import HistGradientBoostingClassifier
from threadpoolctl import threadpool_limits

import fairviz
from fairviz.data.catalog import DATASETS, load_task
from fairviz.data.split import Split, split_rows
from fairviz.data.task import Task, make_task
from fairviz.metrics.counts import count_table
from fairviz.metrics.front import best_within
from fairviz.metrics.gaps import gap
from fairviz.metrics.rates import accuracy
from fairviz.sweeps.spec import resolve_spec
from fairviz.sweeps.units import train_repeat

# OxonFair's equalized odds is the mean of the two gaps: half of ours.
TOLERANCES = (1, 0.1, 0.07, 0.05, 0.035, 0.025, 0.018, 0.012, 0.008, 0.005, 0.002, 0.0005)
ACS_CATEGORIES = ["COW", "MAR", "OCCP", "POBP", "RELP", "SEX"]
MOST_TREE_CATEGORIES = 255


def read_task(source: str) -> Task:
    if source in DATASETS:
        return load_task(source)
    table = pd.read_parquet(source).query("RAC1P in (1, 2)").astype(dict.fromkeys(ACS_CATEGORIES, "category"))
    return make_task(table.drop(columns="over_50k"), table["over_50k"], table[["RAC1P"]])


class Peers:
    """Each peer returns counts as (validation and test, points, group, label, prediction)."""

    def __init__(self, task: Task, split: Split) -> None:
        self.task, self.split = task, split
        categories = task.features.select_dtypes("category")
        self.is_category = [
            name in categories and len(categories[name].cat.categories) <= MOST_TREE_CATEGORIES
            for name in task.features
        ]
        self.x = task.features.assign(**{name: categories[name].cat.codes for name in categories}).to_numpy(
            float
        )
        self.train = self.x[split.train], task.y[split.train]

    def trees(self) -> HistGradientBoostingClassifier:
        return HistGradientBoostingClassifier(categorical_features=self.is_category, random_state=0)

    def count(self, decide: Callable[[np.ndarray], list[np.ndarray]]) -> np.ndarray:
        y, a, groups = self.task.y, self.task.a, len(self.task.info.groups)
        parts = self.split.validation, self.split.test
        return np.stack([count_table(y[r], np.array(decide(r), dtype=int), a[r], groups, 2) for r in parts])

    def unconstrained(self) -> np.ndarray:
        model = self.trees().fit(*self.train)
        return self.count(lambda rows: [model.predict(self.x[rows])])

    def oxonfair(self) -> np.ndarray:
        y, a, (train, validation) = self.task.y, self.task.a, (self.split.train, self.split.validation)
        models = self.trees().fit(*self.train), self.trees().fit(self.x[train], a[train])
        # Each model scores the held-out rows once, however many points are read off the front.
        held_out = np.concatenate([validation, self.split.test])
        scores = np.zeros((len(y), 2 + len(self.task.info.groups)))
        scores[held_out] = np.hstack([model.predict_proba(self.x[held_out]) for model in models])
        predictor = oxonfair.FairPredictor(
            lambda rows: rows[:, :2].copy(),
            oxonfair.DataDict(y[validation], scores[validation], a[validation]),
            inferred_groups=lambda rows: rows[:, 2:].copy(),
        )

        def decide(rows: np.ndarray, tolerance: float) -> np.ndarray:
            predictor.fit(group_metrics.accuracy, group_metrics.equalized_odds, tolerance, recompute=False)
            return predictor.predict(scores[rows])

        return self.count(lambda rows: [decide(rows, tolerance) for tolerance in TOLERANCES])

    def threshold_optimizer(self) -> np.ndarray:
        a, rows = self.task.a, self.split.validation
        model = ThresholdOptimizer(
            estimator=self.trees().fit(*self.train), constraints="equalized_odds", prefit=True
        ).fit(self.x[rows], self.task.y[rows], sensitive_features=a[rows])
        return self.count(lambda r: [model.predict(self.x[r], sensitive_features=a[r], random_state=0)])

    def exponentiated_gradient(self, bounds: tuple[float, ...]) -> np.ndarray:
        models = [ExponentiatedGradient(self.trees(), EqualizedOdds(difference_bound=b)) for b in bounds]
        for model in models:
            model.fit(*self.train, sensitive_features=self.task.a[self.split.train])
        return self.count(lambda rows: [model.predict(self.x[rows], random_state=0) for model in models])


def select_point(accuracies: np.ndarray, gaps: np.ndarray, largest_gap: float) -> int:
    """The index of the most accurate point within `largest_gap`, or else of the smallest gap."""
    index = best_within(accuracies, gaps, gaps >= 0, largest_gap)
    return int(gaps.argmin()) if index is None else index


def report(name: str, counts: np.ndarray, largest_gap: float, seconds: float) -> None:
    """`counts` is (repeats, validation and test, points, ...)."""
    validation_accuracy, test_accuracy = accuracy(counts).swapaxes(0, 1)
    validation_gaps, test_gaps = gap(counts, "equalized-odds", 1).swapaxes(0, 1)
    indices = [
        select_point(*one, largest_gap) for one in zip(validation_accuracy, validation_gaps, strict=True)
    ]
    selected = (values[np.arange(len(indices)), indices].mean() for values in (test_accuracy, test_gaps))
    print(f"\n{name}: {seconds:.1f} s of CPU a repeat")
    print("  selected on validation rows, test accuracy / EOd: {:.4f} / {:.4f}".format(*selected), flush=True)
    if counts.shape[2] > 1:
        curve_gaps = test_gaps.mean(0)
        print("  accuracy", *(f"{value:.4f}" for value in test_accuracy.mean(0)))
        print("  EOd     ", *(f"{value:.4f}" for value in curve_gaps))
        correlation = spearmanr(range(len(curve_gaps)), curve_gaps)[0]
        print(f"  rank correlation of strength and EOd: {correlation:.2f}", flush=True)


def time_fronts(task: Task, seed: int, runs: int) -> None:
    """From the raw table to 12 points counted on test rows, in turns. The first turn loads libraries."""
    turns = []
    for run in range(seed, seed + runs + 1):
        start = time.perf_counter()
        fairviz.sweep(task.features, task.y, sensitive_features=task.a, method="match", repeats=1, seed=run)
        middle = time.perf_counter()
        Peers(task, split_rows(task, run, 0)).oxonfair()
        turns.append((middle - start, time.perf_counter() - middle))
    ours, theirs = np.median(turns[1:], axis=0)
    print(f"Match {ours:.2f} s, OxonFair {theirs:.2f} s: {theirs / ours:.2f}x (median of {runs})")
    print("First call: Match {:.2f} s, OxonFair {:.2f} s".format(*turns[0]))


@click.command(help=__doc__)
@click.argument("data")
@click.option("--gap", "largest_gap", default=0.05)
@click.option("--seed", default=2027)
@click.option("--repeats", default=5)
@click.option("--bound", "bounds", multiple=True, type=float, help="Add ExponentiatedGradient at this bound.")
@click.option("--speed", is_flag=True, help="Time a whole front instead.")
def main(
    data: str, largest_gap: float, seed: int, repeats: int, bounds: tuple[float, ...], speed: bool
) -> None:
    task = read_task(data)
    if speed:
        with tempfile.TemporaryDirectory() as os.environ["FAIRVIZ_HOME"]:
            time_fronts(task, seed, repeats)
        return
    spec = resolve_spec(task.info, "match", seed=seed)
    peers = [Peers(task, split_rows(task, seed, repeat)) for repeat in range(repeats)]
    runs = {
        "Match": [
            lambda r=r: train_repeat(task, spec, r, "cpu", None).paired.sum(-2) for r in range(repeats)
        ],
        "Boosted trees": [peer.unconstrained for peer in peers],
        "OxonFair": [peer.oxonfair for peer in peers],
        "ThresholdOptimizer (reads the group, random)": [peer.threshold_optimizer for peer in peers],
    }
    if bounds:
        runs["ExponentiatedGradient (random)"] = [partial(p.exponentiated_gradient, bounds) for p in peers]
    for name, by_repeat in runs.items():
        start = time.process_time()
        counts = np.stack([run() for run in by_repeat])
        report(name, counts, largest_gap, (time.process_time() - start) / repeats)


if __name__ == "__main__":
    import torch  # noqa: F401 (loaded first, so that the limit below covers its threads too)

    with threadpool_limits(1):
        main()
