"""People with several rows, and rows that stand for several people."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import fairviz
from fairviz.analysis.screening import screen_columns
from fairviz.data.split import split_rows
from fairviz.data.task import make_task
from fairviz.metrics import rates
from fairviz.metrics.cluster_variance import SampleDesign
from fairviz.metrics.counts import paired_table
from fairviz.metrics.design_effects import INDEPENDENT, DesignEffects, PairedEffects
from fairviz.metrics.gaps import CRITERIA
from fairviz.metrics.intervals import paired_change
from fairviz.metrics.significance import estimate_gap
from fairviz.views.audit.points import set_aside
from fairviz.views.audit.sheet import Sheet

SAMPLES = 400
# Three standard errors of the simulation above the nominal 5%.
MISSES = 0.083


def two_fair_models(sizes, agreement, positives):
    """Samples of paired counts, and their effects. With `agreement`, a row takes its person's decision."""
    random = np.random.default_rng(0)
    person = np.repeat(np.arange(len(sizes)), sizes)
    a, y = person % 2, (random.random(len(person)) < positives).astype(int)
    own, alone = random.random((2, SAMPLES, len(sizes)))[..., person], random.random((2, SAMPLES, len(y)))
    old, new = (np.where(random.random(len(y)) < agreement, own, alone) < 0.3 + 0.4 * y).astype(int)
    paired = np.stack([paired_table(y, *decided, a, 2, 2) for decided in zip(old, new, strict=True)])
    design = SampleDesign(y, a, (2, 2), person)
    effects = [
        design.estimate_paired_effects(after[None], before) for before, after in zip(old, new, strict=True)
    ]
    return paired, PairedEffects(*map(DesignEffects, np.concatenate(effects, axis=1)))


def misses(paired, effects):
    counts, effect = paired.sum(-2), effects.model
    tpr, (low, high) = rates.tpr(counts, 1, effect), rates.accuracy_interval(counts, effect)
    found = {"tpr": (tpr.low > 0.7) | (tpr.high < 0.7), "accuracy": (low > 0.7) | (high < 0.7)}
    for measure in (*CRITERIA, "accuracy", "balanced-accuracy"):
        _, low, high = paired_change(paired, measure, 1, effects.change)
        found[f"change in {measure}"] = (low > 0) | (high < 0)
    for name in ("equalized-odds", "equal-opportunity"):
        found[name] = estimate_gap(counts, name, 1, effect=effect).significant
    return {name: missed.mean() for name, missed in found.items()}


@pytest.mark.parametrize(
    ("sizes", "agreement", "positives"),
    [
        ([8] * 200, 1, 0.5),
        ([1, 1, 2, 2, 3, 3, 30, 30] * 25, 0.9, 0.3),
        ([24] * 100, 1, 0.1),
        ([6] * 30, 1, 0.5),
    ],
)
def test_intervals_and_tests_hold_where_a_persons_rows_agree(sizes, agreement, positives):
    paired, effect = two_fair_models(sizes, agreement, positives)
    assert {name: share for name, share in misses(paired, effect).items() if share > MISSES} == {}
    assert misses(paired, INDEPENDENT)["equalized-odds"] > 2 * MISSES


def test_a_table_written_five_times_is_no_surer_than_once():
    random = np.random.default_rng(0)
    once = pd.DataFrame({"y": random.integers(2, size=400), "a": random.choice(["F", "M"], 400)})
    once = once.assign(score=(random.random(400) + 0.3 * once.y + 0.4 * (once.a == "F")).round(1) / 2)
    table = pd.concat([once] * 5).rename_axis("person").reset_index()
    first = fairviz.audit(once.y, y_score=once.score, sensitive_features=once.a, favourable=1)
    again = fairviz.audit(
        table.y, y_score=table.score, sensitive_features=table.a, person=table.person, favourable=1
    )
    assert again.rows == 2000 and again.chance_bands == first.chance_bands
    for name, interval in first.intervals.items():
        assert again.intervals[name] == pytest.approx(interval)
    assert again.groups[0]["fpr_high"] == pytest.approx(first.groups[0]["fpr_high"])
    assert again.roc[0].auc_low == pytest.approx(first.roc[0].auc_low, abs=0.002)
    assert again.calibration.positives.low == pytest.approx(first.calibration.positives.low, nan_ok=True)
    assert again.subgroups().held_out == first.subgroups().held_out


@pytest.mark.parametrize("scale", [1, 1000])
def test_each_part_of_a_split_repeats_its_own_rows_by_weight(scale):
    random = np.random.default_rng(0)
    x, y, a = random.normal(size=(300, 1)), random.integers(2, size=300), random.integers(2, size=300)
    weights = random.integers(1, 6, size=300)
    plain, weighted = (split_rows(make_task(x, y, a, sample_weight=w), 0, 0) for w in (None, scale * weights))
    for part, rows in vars(plain).items():
        assert_array_equal(getattr(weighted, part), np.repeat(rows, weights[rows]))


def test_extreme_weights_neither_swell_the_table_nor_lose_a_group():
    random = np.random.default_rng(0)
    x, y, a = random.normal(size=(600, 1)), random.integers(2, size=600), np.arange(600) % 3
    split = split_rows(make_task(x, y, a, sample_weight=np.array([1e-3, 1e5, 3e5])[a]), 0, 0)
    sizes = np.bincount(a[split.train])
    assert sum(map(len, vars(split).values())) == pytest.approx(6000, abs=10)
    assert sizes[0] == 2 and sizes[2] / sizes[1] == pytest.approx(3, rel=0.03)


def test_whole_number_weights_are_survey_weights_unless_stated():
    y, score, a, weights = survey()
    arguments = {"y_score": score, "sensitive_features": a, "favourable": 1}
    weights = (80 * weights).round()
    whole, fractional = (fairviz.audit(y, sample_weight=w, **arguments) for w in (weights, weights / 7))
    counted = fairviz.audit(y, sample_weight=weights, frequency_weights=True, **arguments)
    assert whole.intervals["accuracy"] == pytest.approx(fractional.intervals["accuracy"])
    assert np.ptp(whole.intervals["accuracy"]) > 9 * np.ptp(counted.intervals["accuracy"])
    assert "`frequency_weights`" in " ".join(whole.notes)


def draw_people(random, gap):
    """Return 200 people of 30 rows each, whose predictions are independent given their label and group."""
    person = np.arange(6000) // 30
    a, y = person % 2, random.integers(2, size=200)[person]
    return person, a, y, (random.random(6000) < 0.2 + 0.5 * y + gap / 2 * a).astype(int)


def test_a_gap_is_detected_where_a_persons_rows_vary():
    random = np.random.default_rng(0)
    for _ in range(20):
        person, a, y, predicted = draw_people(random, 0.2)
        audit = fairviz.audit(y, predicted, sensitive_features=a, person=person, favourable=1)
        assert audit.p_values["equalized_odds"] < 0.05


def test_demographic_parity_allows_for_labels_that_are_constant_by_person():
    random, significant = np.random.default_rng(0), []
    for _ in range(100):
        person, a, y, predicted = draw_people(random, 0)
        audit = fairviz.audit(y, predicted, sensitive_features=a, person=person, favourable=1)
        significant.append(audit.p_values["demographic_parity"] < 0.05)
    assert np.mean(significant) <= 0.1


def survey(rows=2000):
    """Women are flagged far more often, and the group "X" has six respondents."""
    random = np.random.default_rng(0)
    y, a = np.arange(rows) % 2, np.where(np.arange(rows) < 6, "X", random.choice(["F", "M"], rows))
    return y, (random.random(rows) + 0.3 * y + 0.3 * (a == "F")) / 1.6, a, random.uniform(0.5, 2, rows)


@pytest.mark.parametrize("scale", [1e-4, 0.1, 1000])
def test_the_scale_of_survey_weights_changes_no_finding(scale):
    y, score, a, weights = survey()
    usual, scaled = (
        fairviz.audit(y, y_score=score, sensitive_features=a, sample_weight=w, favourable=1)
        for w in (weights, scale * weights)
    )
    for name, interval in usual.intervals.items():
        assert scaled.intervals[name] == pytest.approx(interval)
    assert scaled.chance_bands == usual.chance_bands
    assert scaled.without_small_cells == pytest.approx(usual.without_small_cells)
    assert scaled.roc[0].auc_low == pytest.approx(usual.roc[0].auc_low)
    assert scaled.notes == usual.notes and "X labelled 0 (3)" in scaled.notes[0]
    assert set_aside(scaled.decided) == "Too few such people to count here: X."
    sheet = Sheet(scaled.decided)
    data = sheet.data(sheet.stated, False, None)
    assert "all 2,000 audited rows" in data["footer"]
    assert [bool(trace["x"]) for trace in data["curves"]["calibration"]["light"]["data"][1:]] == [
        True,
        True,
        False,
    ]


def test_copies_of_a_weighted_row_do_not_make_noise_look_like_a_leak():
    random = np.random.default_rng(0)
    y, a = random.integers(2, size=(2, 600))
    noise = pd.DataFrame({"town": random.integers(300, size=600).astype(str)})
    task = make_task(noise, y, a, sample_weight=random.integers(1, 15, size=600))
    assert screen_columns(task).label["town"].low < 0.5
