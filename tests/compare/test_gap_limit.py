"""Under a limit on the gap, each sentence is true of the numbers beside it."""

import re

import numpy as np
import pytest

from fairviz.views.compare.comparison import Comparison, Model
from fairviz.views.compare.robustness import Robustness
from fairviz.views.compare.robustness_sections import findings, rates_table
from fairviz.views.compare.rule import Rule
from fairviz.views.compare.verdict import verdict
from tests.report.sweeps import FAIRER, UNFAIR, paired, written

# EOd 0.5, then 0.061 with this model and 0 with FAIRER.
NEARLY_FAIR = paired((600, 30, 53, 0), (400, 200, 100, 0), (600, 90, 0, 0), (400, 360, 0, 40))


def compare_under_limit(directory, limit, *tests):
    sweeps = [
        written(directory / f"s{index}", [UNFAIR, test], [UNFAIR, FAIRER], method={"title": f"M{index}"})
        for index, test in enumerate(tests)
    ]
    return Comparison(sweeps, rule=Rule("gap-limit", limit))


def test_a_test_gap_over_the_limit_does_not_meet_it(tmp_path):
    comparison = compare_under_limit(tmp_path, 0.05, NEARLY_FAIR)
    assert not comparison.picks[0].met.any()
    assert verdict(comparison)[0].startswith(
        "No method meets the rule: none has a test EOd within 0.05. The closest is M0, with EOd 0.062"
    )


@pytest.mark.parametrize(
    ("limit", "expected_clause"),
    [(0.05, "but the test set cannot establish the limit"), (0.2, "and the test set confirms the limit")],
)
def test_the_leaders_sentence_says_whether_the_limit_is_confirmed(tmp_path, limit, expected_clause):
    comparison = compare_under_limit(tmp_path, limit, FAIRER, FAIRER)
    sentences = verdict(comparison)
    assert sentences[0].startswith("M0 has the best accuracy") and expected_clause in sentences[0]
    assert comparison.picks[0].met.all() == (limit == 0.2)
    assert not any("order is no evidence" in sentence for sentence in sentences)


def test_a_reference_model_that_alone_is_within_the_limit_is_named(tmp_path):
    comparison = compare_under_limit(tmp_path, 0.05, NEARLY_FAIR)
    counts = FAIRER.sum(-2)[None, None]
    comparison.plain = {"logistic": Model("logistic", "Logistic regression", counts, counts, 1, 1)}
    assert verdict(comparison)[-1].startswith(
        "A simpler model does have a test EOd within 0.05: Logistic regression, with EOd 0.000"
    )


def test_robustness_counts_the_repeats_that_confirm_the_limit(sweeps):
    study = Robustness(list(sweeps.values()), ["fsns", "frtrain"], rule=Rule("gap-limit", 0.05))
    assert not np.any([pick.met for line in study.lines for pick in line.picks])
    for sentence in findings(study)[1:]:
        assert re.search("confirms the limit of 0.05 in 0 of 2 repeats|no usable weight", sentence)
    assert "or else the one that comes nearest" in rates_table(study).caption
