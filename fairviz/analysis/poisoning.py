"""Wrong training labels for the privileged group, as in the FR-Train and FSNS experiments."""

import math
from collections.abc import Sequence
from typing import Literal

import numpy as np
from pydantic import Field

from fairviz.analysis.sampling import uniform_sample
from fairviz.data.encoding import Encoder
from fairviz.data.split import Split
from fairviz.data.task import Task
from fairviz.record import InputRecord

_MOST_FITTED_ROWS = 100_000


class Poison(InputRecord):
    """`rate` is the share of the privileged group's training rows whose label is changed."""

    rate: float = Field(ge=0, le=1)
    mode: Literal["random", "targeted"] = "random"

    @property
    def title(self) -> str:
        return f"{100 * self.rate:g}% {self.mode} flips"


def poisoned_labels(task: Task, split: Split, poison: Poison, seed: int | Sequence[int]) -> np.ndarray:
    """The labels of `split.train` after the flips. With one seed, a higher rate adds to a lower one's flips.

    "random" moves rows drawn uniformly to another class. "targeted" takes the rows whose label a logistic
    regression is surest of, and gives each the class that it finds least likely.
    """
    labels, classes = task.y[split.train], len(task.info.classes)
    privileged = np.flatnonzero(task.a[split.train] == task.info.privileged)
    flips = math.floor(round(poison.rate * len(privileged), 6))  # 0.29 * 100 falls just short of 29
    if not flips:
        return labels
    true = labels[privileged]
    if poison.mode == "random":
        random = np.random.default_rng(seed)
        order = random.permutation(len(privileged))
        wrong = (true + random.integers(1, classes, len(true))) % classes
    else:
        scores = _clean_scores(task, split, privileged)
        own = true, np.arange(len(true))
        order = np.argsort(-scores[own], kind="stable")
        scores[own] = np.inf
        wrong = scores.argmin(axis=0)
    labels[privileged[order[:flips]]] = wrong[order[:flips]]
    return labels


def _clean_scores(task: Task, split: Split, places: np.ndarray) -> np.ndarray:
    """Log-probabilities (classes, places) from a logistic regression on the clean training rows."""
    from sklearn.linear_model import LogisticRegression
    from threadpoolctl import threadpool_limits

    from fairviz.analysis.learners import affordable_rows, fit_scorer, in_blocks

    features, labels = task.features.iloc[split.train], task.y[split.train]
    x = Encoder.fit(features, labels).transform(features)
    fitted = uniform_sample(len(x), affordable_rows(_MOST_FITTED_ROWS, x.width))
    # One thread, so that training and the later analyses rank the rows alike.
    with threadpool_limits(1):
        regression = LogisticRegression(max_iter=200)
        score = fit_scorer(regression, x.dense(fitted).astype(float), labels[fitted], len(task.info.classes))
        return in_blocks(lambda block: score(block.dense()), x.take(places))
