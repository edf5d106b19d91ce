import numpy as np
import pytest
from scipy.stats import special_ortho_group
from sklearn.ensemble import HistGradientBoostingClassifier

from fairviz.analysis.random_trees import predict_with_random_trees

TRAIN_COUNT = 9000


@pytest.mark.parametrize("class_count", [2, 3])
def test_random_trees_find_a_rotated_checkerboard_as_well_as_greedy_trees(class_count):
    rng = np.random.default_rng(class_count)
    x = rng.random((12_000, 3), dtype=np.float32)
    target = (5 * x[:, :2]).astype(int).sum(1) % class_count
    target = np.where(rng.random(len(x)) < 0.3, rng.integers(class_count, size=len(x)), target)
    # An encoder's axes are arbitrary. Along the axes, greedy splits would find the edges more exactly.
    x = x @ special_ortho_group.rvs(3, random_state=0).astype(np.float32)
    stack = np.stack([x, rng.permutation(x)])
    predictions = predict_with_random_trees(stack, target[:TRAIN_COUNT], class_count, "cpu").argmax(1)
    accuracy, shuffled_accuracy = (predictions == target[TRAIN_COUNT:]).mean(1)
    greedy = HistGradientBoostingClassifier(max_iter=32, learning_rate=0.2, max_leaf_nodes=63, random_state=0)
    greedy.fit(x[:TRAIN_COUNT], target[:TRAIN_COUNT])
    assert accuracy > greedy.score(x[TRAIN_COUNT:], target[TRAIN_COUNT:]) - 0.03
    assert shuffled_accuracy == pytest.approx(1 / class_count, abs=0.04)
