import numpy as np
import pandas as pd
import pytest
from scipy.stats import fisher_exact

from fairviz import FairvizError, audit
from fairviz.metrics.resolution import decide
from fairviz.metrics.subgroups import LEVEL, NOMINATED, worst_subgroups

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def population(seed, rows=2000):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({f"noise {i}": rng.normal(size=rows) for i in range(4)})
    table["town"] = pd.Categorical(rng.choice(list("ABCD"), rows))
    table["sex"] = pd.Categorical(rng.choice(["F", "M"], rows))
    return table, (rng.random(rows) < 0.7).astype(int), rng.random(rows)


def search(table, y, decisions, favourable=1, **options):
    return worst_subgroups(
        decide(y, decisions, sensitive_features=table.sex, features=table, favourable=favourable, **options)
    )


def test_a_planted_subgroup_is_found_and_confirmed():
    table, y, luck = population(0, 4000)
    planted = ((table.sex == "F") & (table.town == "C")).to_numpy()
    result = search(table, y, (luck > np.where(planted, 0.55, 0.2)).astype(int))
    worst = result.found[0]
    assert worst.name == "sex: F · town: C"
    assert worst.confirmed and worst.rate_low < 0.55 < worst.rate_high
    assert worst.count == pytest.approx((planted & (y == 1)).sum() / 2, rel=0.15)

    others = result.held_out - worst.count
    denied = round(worst.others_rate * others)
    counts = [[worst.denied, worst.count - worst.denied], [denied, others - denied]]
    alone = fisher_exact(counts, alternative="greater").pvalue
    assert alone < worst.adjusted_p <= NOMINATED * alone * (1 + 1e-9)


def test_a_fair_model_is_seldom_accused_although_the_search_mostly_finds_suspects():
    results = []
    for seed in range(100):
        table, y, luck = population(seed)
        results.append(search(table, y, (luck > 0.25).astype(int)))
    suspects = [result.found[0] for result in results if result.found]
    assert len(suspects) >= 85
    assert np.mean([any(s.confirmed for s in result.found) for result in results]) <= LEVEL + 0.02
    # The search's own rates would be well above the true 0.25.
    assert np.mean([suspect.rate for suspect in suspects]) == pytest.approx(0.25, abs=0.015)


def test_where_a_positive_harms_the_wrongly_flagged_are_counted():
    table, y, luck = population(1, 4000)
    flagged = np.where(y == 1, 1, luck < np.where(table.town == "A", 0.6, 0.1))
    assert search(table, y, flagged, None, positive_harms=True).found[0].name == "town: A"
    assert search(table, y, flagged).found == ()


def test_moving_the_cutoff_draws_no_new_halves():
    table, y, luck = population(2)
    results = [audit(y, y_score=luck, cutoff=c, sensitive_features=table.sex).subgroups() for c in (0.3, 0.6)]
    assert results[0].held_out == results[1].held_out


def test_survey_weights_count_respondents_and_unknown_columns_are_refused():
    table, y, luck = population(3, 300)
    assert search(table, y, y, sample_weight=1000 * luck).held_out == search(table, y, y).held_out
    with pytest.raises(FairvizError, match='"shoe size"'):
        audit(y, y, sensitive_features=table.sex, features=table).subgroups("shoe size")


@pytest.mark.parametrize("given", ["y_score", "y_pred"])
def test_the_models_output_is_no_feature_in_any_form(given):
    table, y, luck = population(4)
    outputs = {
        "points": luck,
        "verdict": (luck >= 0.5).astype(int),
        "rounded": -luck.round(2),
        "band": np.array(["low", "medium", "high", "top"])[(luck * 4).astype(int)],
        "last year's prediction": y,
    }
    honest = {"credit score": luck + table["noise 0"] / 4, "probation": (table["noise 1"] > 0)}
    table = table.assign(**outputs, **honest)
    output = {given: table.points if given == "y_score" else table.verdict}
    rows = decide(y, sensitive_features=table.sex, features=table, **output)
    assert set(rows.withheld) == {"sex", *outputs}
    assert "band" in decide(y, sensitive_features=table.sex, features=table, keep=["band"], **output).features
