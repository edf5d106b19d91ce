from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from fairviz.analysis import RunOptions
from fairviz.analysis.leakage import Sample, probe_inputs, probe_representations, probe_stack
from fairviz.data.catalog import load_task
from fairviz.data.encoding import Encoder
from fairviz.data.split import split_rows


def probe_leakage(*arguments):
    return pd.concat([probe_inputs(*arguments), probe_representations(*arguments)], ignore_index=True)


@pytest.fixture(scope="module", params=[1500, 9000], ids=["greedy trees", "random trees"])
def planted(request):
    """Each kind of z, and (attacker, auc, low, high, balanced accuracy, majority, label accuracy)."""
    random, train_count = np.random.default_rng(0), request.param
    row_count = train_count + 1500
    a, y = (random.random((2, row_count)) < [[0.3], [0.5]]).astype(np.int64)
    for group in (0, 1):  # so that the label says nothing about the group, not even by chance
        y[a == group] = np.arange((a == group).sum()) % 2
    u, v, w = random.normal(size=(3, row_count))
    kinds = {
        "none": [u, v, y],
        "constant": np.full((3, row_count), 0.1),
        "linear": [u + 2 * a, v, w],
        "shrunken": [1e-9 * (u + 2 * a), v, w],
        "thin": [v + 1e-3 * (u + 2 * a), v, w],
        "xor": [u, np.sign(u) * np.abs(v) * (2 * a - 1), w],
    }
    z = np.array(list(kinds.values()), dtype=np.float32).swapaxes(1, 2)
    parts = slice(0, train_count), slice(train_count, train_count + 500), slice(train_count + 500, None)
    sample = Sample(
        np.arange(row_count), np.arange(row_count), a, y, np.ones(row_count), *parts, groups=2, classes=2
    )
    return dict(zip(kinds, probe_stack(sample, z), strict=True))


@pytest.mark.parametrize("kind", ["linear", "shrunken", "thin"])
def test_a_planted_shift_is_found_in_full_however_it_is_scaled(planted, kind):
    # Normal groups two deviations apart: AUC Φ(√2), balanced accuracy Φ(1).
    assert planted[kind][1] == pytest.approx(0.921, abs=0.025)
    assert planted[kind][4] == pytest.approx(0.841, abs=0.035)


def test_a_leak_that_no_line_shows_is_found(planted):
    attacker, auc, *_ = planted["xor"]
    assert attacker != "linear"
    assert auc > 0.98


def test_a_z_that_holds_only_the_label_leaks_nothing(planted):
    _, _, low, high, _, majority, label_accuracy = planted["none"]
    assert low < 0.5 < high
    assert majority == pytest.approx(0.7, abs=0.03)
    assert label_accuracy == 1
    assert planted["linear"][-1] < 0.56


def test_a_constant_z_is_a_coin_toss(planted):
    assert planted["constant"][1] == pytest.approx(0.5)
    assert planted["constant"][4] == pytest.approx(0.5)


def test_adults_features_give_sex_away_and_its_label_hints_at_it(binary):
    task = load_task("adult", ["sex"])
    split = split_rows(task, 0, 0)
    encoder = Encoder.fit(task.features.iloc[split.train], task.y[split.train])
    no_z = replace(binary[2], encoder=encoder, failed=np.ones(3, dtype=bool))
    auc = probe_leakage(task, split, no_z).set_index("source")["auc"]
    assert auc.to_dict() == pytest.approx({"label": 0.60, "features": 0.93}, abs=0.01)


def test_test_rows_score_the_attacker_and_do_not_teach_or_choose_it(binary):
    task, split, model = binary
    swapped = task.a.copy()
    swapped[split.test] = 1 - swapped[split.test]
    table, mirrored = (probe_leakage(t, split, model) for t in (task, replace(task, a=swapped)))
    assert table["attacker"].tolist() == mirrored["attacker"].tolist()
    np.testing.assert_allclose(table["auc"], 1 - mirrored["auc"], atol=2e-4)


def test_label_probes_learn_the_poisoned_labels_and_attackers_are_unmoved(binary):
    task, split, model = binary
    model = model.select(0)
    clean, poisoned = (probe_leakage(task, split, model, y) for y in (None, 1 - task.y[split.train]))
    pd.testing.assert_series_equal(clean["auc"], poisoned["auc"])
    assert clean["label_accuracy"].min() > 0.8
    assert poisoned["label_accuracy"].max() < 0.6


def test_groups_absent_from_test_rows_and_failed_weights_are_left_out(awkward):
    task, split, model = awkward
    assert len(set(task.a[split.test])) < len(task.info.groups)
    table = probe_leakage(task, split, replace(model, failed=np.array([True, False])))
    assert table[["source", "level", "point"]].to_numpy().tolist() == [
        ["label", -1, -1],
        ["features", -1, -1],
        ["z", 1, 1],
    ]
    assert (table["auc_low"] <= table["auc"]).all()
    assert (table["auc"] <= table["auc_high"]).all()
    assert table["auc"][1] > 0.8


def test_the_first_weight_and_the_baseline_are_reported_before_the_rest(binary):
    reports = []
    table = probe_representations(*binary, options=RunOptions(first_weight_index=2, report=reports.append))
    assert [report["point"].tolist() for report in reports] == [[0, 2], [0, 1, 2]]
    pd.testing.assert_frame_equal(table, probe_representations(*binary), atol=1e-3)
