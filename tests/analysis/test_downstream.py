from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from fairviz.analysis import folds as folding
from fairviz.analysis.downstream import train_downstream
from fairviz.analysis.folds import FOLDS, assign_folds, cross_validate
from fairviz.analysis.stored import downstream_counts
from fairviz.data.split import Split, split_rows
from fairviz.data.task import make_task
from fairviz.errors import FairvizError
from fairviz.metrics.rates import accuracy


def test_each_classifier_learns_from_z_and_from_features_but_not_at_a_failed_weight(binary):
    task, split, model = binary
    table = train_downstream(task, split, replace(model, failed=np.array([False, False, True])))
    found = downstream_counts(table.assign(repeat=0), task.info, weights=3)
    assert list(found) == ["logistic", "forest", "mlp"]
    for counts in found.values():
        assert counts.z[0].sum((1, 2, 3)).tolist() == [len(split.test), len(split.test), 0]
        assert accuracy(counts.features) > 0.8
        assert accuracy(counts.z[:, 0]) > 0.8


def test_classifiers_learn_the_poisoned_labels(binary):
    task, split, model = binary
    table = train_downstream(task, split, model.select(0), 1 - task.y[split.train])
    for counts in downstream_counts(table.assign(repeat=0), task.info, weights=1).values():
        assert accuracy(counts.features) < 0.5
        assert accuracy(counts.z) < 0.5


def test_folds_count_each_training_row_once_with_encoders_of_their_own(awkward):
    task, split, model = awkward
    unusable = replace(model.select(0), parameters={})
    table = cross_validate(task, replace(split, test=None), unusable)
    cells = task.a[split.train] * 3 + task.y[split.train]
    sizes = np.bincount(cells, minlength=12).reshape(4, 3)
    for counts in downstream_counts(table, task.info, weights=1).values():
        assert len(counts.z) == FOLDS
        assert (counts.z.sum((0, 1, -1)) == np.where(sizes > 1, sizes, 0)).all()
        assert accuracy(counts.z.sum(0)) > 0.6


def test_no_person_is_in_a_fold_and_in_its_training_rows(binary, monkeypatch):
    task, _, model = binary
    people = np.arange(len(task.y)) // 4
    task, splits = make_task(task.features, task.y, task.a, person=people), []
    monkeypatch.setattr(
        folding, "train_downstream", lambda _, split, *rest: splits.append(split) or pd.DataFrame()
    )
    short = model.setup.model_copy(update={"settings": model.setup.settings | {"effort": 0.01}})
    cross_validate(task, split_rows(task, 0, 0), replace(model.select(0), setup=short))
    assert [set(people[split.train]) & set(people[split.test]) for split in splits] == [set()] * FOLDS


def test_folds_share_each_cell_evenly():
    cells = np.repeat([0, 1, 2], [50, 12, 1])
    folds = assign_folds(cells)
    assert np.bincount(folds[cells == 0]).tolist() == [10] * 5
    assert np.ptp(np.bincount(folds[cells == 1])) == 1
    assert folds[-1] == -1


def test_too_few_rows_for_five_folds_are_refused(binary):
    task, split, model = binary
    with pytest.raises(FairvizError, match="too few for 5 folds"):
        cross_validate(task, Split(split.train[:4], split.validation, split.test), model)
