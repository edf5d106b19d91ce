"""ASAE's downstream study: five-fold cross-validation, with the encoder refitted inside each fold."""

import numpy as np
import pandas as pd

from fairviz.analysis import DEFAULT_RUN_OPTIONS, RunOptions
from fairviz.analysis.downstream import train_downstream
from fairviz.data.split import Split
from fairviz.data.task import Task
from fairviz.errors import FairvizError
from fairviz.training.device_selection import plan_device
from fairviz.training.fit import FitRequest, fit_stacks
from fairviz.training.fitted import Fitted
from fairviz.training.workload import Workload

FOLDS = 5


def cross_validate(
    task: Task,
    split: Split,
    model: Fitted,
    train_labels: np.ndarray | None = None,
    options: RunOptions = DEFAULT_RUN_OPTIONS,
) -> pd.DataFrame:
    """The downstream table for each fold. Its "test" rows are the fold; the split's own are never read.

    The sweep's encoders have seen the labels of these rows, so `model` gives only its setup and weights.
    """
    labels = task.y[split.train] if train_labels is None else train_labels
    # A person's rows, and the copies of a weighted row, stay in one fold.
    people = task.people_of(split.train)
    _, first_rows, person = np.unique(people, return_index=True, return_inverse=True)
    folds = assign_folds((task.a[split.train] * len(task.info.classes) + labels)[first_rows])[person]
    if folds.max() < FOLDS - 1:
        raise FairvizError(f"{len(labels)} training rows are too few for {FOLDS} folds. Add rows.")
    requests = []
    for fold in range(FOLDS):
        kept = folds != fold
        inner = Split(split.train[kept], split.validation, split.train[~kept])
        requests.append(FitRequest(inner, (fold,), train_labels=labels[kept]))
    plan = plan_device(options.device, Workload(task, model.setup, len(model.weights), FOLDS))
    fits = [
        fit
        for first in range(0, FOLDS, plan.stack_count)
        for fit in fit_stacks(task, model.setup, model.weights, requests[first:][: plan.stack_count], plan)
    ]
    tables = [
        train_downstream(task, request.split, fit.model, request.train_labels).assign(fold=np.int8(fold))
        for fold, (request, fit) in enumerate(zip(requests, fits, strict=True))
    ]
    return pd.concat(tables, ignore_index=True)


def assign_folds(cells: np.ndarray) -> np.ndarray:
    """Deal each cell's rows out in turn. A cell's only row gets -1: it always trains, as in `split_rows`."""
    dealt = np.random.default_rng(0).permutation(np.flatnonzero(np.bincount(cells)[cells] > 1))
    folds = np.full(len(cells), -1)
    folds[dealt[np.argsort(cells[dealt], kind="stable")]] = np.arange(len(dealt)) % FOLDS
    return folds
