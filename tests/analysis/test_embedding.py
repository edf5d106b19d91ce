from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from openTSNE import TSNE
from sklearn.manifold import trustworthiness

from fairviz.analysis import RunOptions
from fairviz.analysis.embedding import embed, lay_out, svm_line


def clusters(seed, rows=300):
    random = np.random.default_rng(seed)
    return 4 * np.eye(5)[random.integers(0, 5, rows)] + random.normal(size=(rows, 5))


def test_a_warm_start_from_an_unrelated_picture_is_as_true_as_a_full_cold_run():
    z, misleading = clusters(1), lay_out(clusters(0))
    cold = trustworthiness(z, np.array(TSNE(random_state=0).fit(z)), n_neighbors=10)
    assert trustworthiness(z, misleading, n_neighbors=10) < 0.6
    assert trustworthiness(z, lay_out(z, misleading), n_neighbors=10) > cold - 0.015


def test_points_stay_put_when_z_only_turns_and_shrinks():
    z = clusters(0)
    first = lay_out(z)
    second = lay_out(-1e-6 * z[:, ::-1], first)
    assert np.square(second).sum(axis=1).mean() == pytest.approx(1, abs=0.01)
    assert np.median(np.linalg.norm(second - first, axis=1)) < 0.2


@pytest.mark.parametrize("shape", [(1, 3), (2, 3), (3, 1), (4, 2), (40, 1), (40, 300)])
def test_any_shape_of_z_has_a_picture(shape):
    picture = lay_out(np.random.default_rng(0).normal(size=shape))
    assert picture.shape == (shape[0], 2)
    assert np.isfinite(picture).all()


def test_a_constant_z_is_one_dot_with_no_line():
    picture = lay_out(np.full((50, 3), 0.1, dtype=np.float32), lay_out(clusters(0, 50)))
    assert not picture.any()
    assert np.isnan(svm_line(picture, np.arange(50) < 20)).all()


def test_a_z_of_two_values_is_two_clumps():
    side = np.arange(200) % 2 == 1
    picture = lay_out(np.outer(side, [1.0, 2.0]))
    a, b, c = svm_line(picture, side)
    assert ((picture @ [a, b] + c > 0) == side).all()


def test_every_weight_shows_the_same_test_rows_with_its_own_decisions(binary):
    task, split, model = binary
    table = embed(task, split, model)
    decisions = model.decisions(task.features.iloc[split.test])
    assert table[["level", "point"]].drop_duplicates().to_numpy().tolist() == [[1, 0], [1, 1], [1, 2]]
    for point, picture in table.groupby("point"):
        assert picture["row"].tolist() == split.test.tolist()
        assert picture["label"].tolist() == task.y[split.test].tolist()
        assert picture["group"].tolist() == task.a[split.test].tolist()
        assert picture["prediction"].tolist() == decisions[point].tolist()
    first = table[table["point"] == 0]
    assert (first.eval("svm_a * x + svm_b * y + svm_c > 0") == (first["label"] == 1)).mean() > 0.75
    pd.testing.assert_frame_equal(table, embed(task, split, model))


def test_a_failed_weight_has_no_picture(awkward):
    task, split, model = awkward
    assert set(embed(task, split, replace(model, failed=np.array([True, False])))["point"]) == {1}
    assert embed(task, split, replace(model, failed=np.array([True, True]))).empty


def test_pictures_are_reported_outwards_from_the_first_weight(binary):
    reports = []
    table = embed(*binary, RunOptions(first_weight_index=2, report=reports.append))
    assert [report["point"].unique().tolist() for report in reports] == [[2], [1, 2], [0, 1, 2]]
    pd.testing.assert_frame_equal(reports[0], table[table["point"] == 2].reset_index(drop=True))
