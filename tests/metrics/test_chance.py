import numpy as np
import pytest

from fairviz.metrics.chance import _widest_of_rates, chance_band
from fairviz.metrics.counts import count_table
from fairviz.metrics.gaps import CRITERIA, gap, widest


@pytest.mark.parametrize("criterion", CRITERIA)
@pytest.mark.parametrize(("groups", "classes"), [(2, 2), (4, 2), (3, 3)])
def test_the_band_is_that_of_shuffled_rows(groups, classes, criterion):
    rng = np.random.default_rng(1)
    sizes = np.arange(1, groups + 1)
    a = rng.choice(groups, 900, p=sizes / sizes.sum())
    # Base rates differ, so shuffling within labels and across them give different bands.
    y = np.where(rng.random(900) < 0.6 * (a == 0), 0, rng.integers(classes, size=900))
    predicted = np.where(rng.random(900) < 0.7, y, rng.integers(classes, size=900))
    strata = [np.arange(900)]
    if criterion != "demographic-parity":
        strata = [np.flatnonzero(y == label) for label in range(classes)]

    tables = []
    for _ in range(2000):
        shuffled = a.copy()
        for rows in strata:
            shuffled[rows] = rng.permutation(a[rows])
        tables.append(count_table(y, predicted, shuffled, groups, classes))
    literal = gap(np.array(tables), criterion, 1)

    band = chance_band(count_table(y, predicted, a, groups, classes), criterion, 1)
    assert np.quantile(literal, 0.925) - 1e-9 <= band <= np.quantile(literal, 0.97) + 1e-9


@pytest.mark.parametrize("strata", [1, 2])
def test_the_short_cut_for_many_groups_finds_the_widest_pair(strata):
    tables = np.random.default_rng(0).integers(1, 30, size=(200, 7, strata, 2))
    assert _widest_of_rates(tables) == pytest.approx(widest(tables))


def test_a_small_group_widens_the_band_unless_it_is_left_out():
    counts = np.array([[[800, 200], [300, 700]]] * 2 + [[[8, 2], [3, 7]]])
    large = counts.sum(-1) > 10
    assert chance_band(counts, "equalized-odds", 1) > 4 * chance_band(counts, "equalized-odds", 1, large)
