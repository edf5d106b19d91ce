"""A small run of benchmarks/inference.py. The false-alarm bound allows for its simulation error."""

import numpy as np
import pytest

from benchmarks.inference import (
    DESIGNS,
    GROUP_SIZE,
    TINY_GROUP_SIZES,
    TRUE_GAP,
    simulate_audits,
    simulate_sweeps,
)

RUN_COUNT = 100
SLACK = 2.5 * np.sqrt(0.05 * 0.95 / RUN_COUNT)

pytestmark = pytest.mark.parametrize("design", DESIGNS.values(), ids=DESIGNS)


@pytest.mark.parametrize("tiny_sizes", [(), TINY_GROUP_SIZES])
def test_audits_have_their_nominal_error_rates(design, tiny_sizes):
    sizes = (GROUP_SIZE, GROUP_SIZE, *tiny_sizes)
    false_alarms, _ = simulate_audits(design, sizes, 0, RUN_COUNT)
    power, coverage = simulate_audits(design, sizes, TRUE_GAP, RUN_COUNT, seed=1)
    assert false_alarms <= 0.05 + SLACK
    assert coverage >= 0.93
    assert power >= 0.95


def test_a_confirmed_limit_holds_in_the_population(design):
    results = simulate_sweeps(design, (GROUP_SIZE, GROUP_SIZE), 15)
    assert results["limit confirmed"] > 0.1
    assert results["confirmed and true"] >= 0.9 and results["selected within limit"] >= 0.9
