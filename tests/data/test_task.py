import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fairviz.data.bins import binned, quantile_bins
from fairviz.data.coding import align, code_labels
from fairviz.data.groups import code_groups, group_positions
from fairviz.data.info import DecisionRule, TaskInfo
from fairviz.data.task import make_task
from fairviz.errors import FairvizError

ROWS = 200
random = np.random.default_rng(0)
X = pd.DataFrame({"pay": random.normal(size=ROWS), "town": random.choice(["a", "b", "None"], ROWS)})
y = pd.Series(random.integers(0, 2, ROWS), name="hired")
a = pd.Series(random.choice(["F", "M"], ROWS), name="sex")


@pytest.mark.parametrize("values", [(1, 2), (-1, 1), ("no", "yes"), (False, True), (0.5, 1.5), (9, 10)])
def test_any_two_labels_code_like_zero_and_one(values):
    task = make_task(X, np.array(values)[y], a)
    assert np.array_equal(task.y, y)
    assert (task.info.positive, task.info.favourable) == (1, None)
    stored = TaskInfo.model_validate_json(task.info.model_dump_json()).class_values
    assert [(value, type(value)) for value in stored] == [(value, type(value)) for value in values]


def test_blank_labels_are_left_out_and_counted():
    task = make_task([[1.5], [2], [3], [4], [5]], [1, 0, 1, None, 0], ["a", "a", "b", "c", "b"])
    assert task.y.mean() == 0.5
    assert task.features.iloc[:, 0].to_dict() == {0: 1.5, 1: 2, 2: 3, 3: 5}
    assert task.info.groups == (("a",), ("b",))
    assert task.info.notes == ("Left out: 1 row with a blank label.",)


def test_blank_sensitive_values_form_one_visible_group():
    groups = code_groups(pd.DataFrame({"g": ["x", None, " ", np.nan, "NA"]}))
    assert groups.groups == (("NA",), ("x",), ("(missing)",))
    assert groups.codes.tolist() == [1, 2, 2, 2, 0]


def test_one_and_one_point_zero_are_one_code():
    labels = code_labels(pd.Series([1, 1.0, "1", "1.0", 0, " 0"], dtype=object))
    assert labels.codes.tolist() == [1, 1, 1, 1, 0, 0]
    assert labels.code(pd.Series([True, False, None])).tolist() == [1, 0, -1]
    with pytest.raises(FairvizError, match='y_pred has "2"'):
        labels.code(pd.Series([2]))


@pytest.mark.parametrize("joint", ["-", " · "])
def test_groups_are_keyed_by_tuple(joint):
    groups = code_groups(pd.DataFrame([(f"a{joint}b", "c"), ("a", f"b{joint}c")]))
    assert groups.codes.tolist() == [1, 0]


def test_number_codes_are_names_and_measurements_get_bins():
    assert code_groups(pd.DataFrame({"g": [10.0, 2.0, 2.0]})).groups == (("2",), ("10",))
    task = make_task(X, y, {"age": np.arange(ROWS) % 40 + 21})
    assert task.info.group_names == ["30 and under", "31 to 40", "41 to 50", "over 50"]
    assert np.bincount(task.a).tolist() == [50] * 4
    assert group_positions(task.info, [5, 30, 31, 99]).tolist() == [0, 0, 1, 3]
    assert group_positions(task.info, ["over 50", "31"]).tolist() == [3, 1]


@settings(max_examples=40)
@given(st.lists(st.floats(-1e6, 1e6) | st.integers(0, 3), min_size=2, max_size=60), st.integers(2, 5))
def test_quantile_bins_are_never_empty_and_follow_their_edges(values, count):
    numbers = np.array(values, dtype=float)
    count = min(count, len(np.unique(numbers)))
    if count > 1:
        bins = quantile_bins(numbers, count)
        codes = binned(pd.Series(numbers), bins).cat.codes
        assert set(codes) == set(range(count))
        assert codes.tolist() == [sum(number > edge for edge in bins.edges) for number in numbers]


@pytest.mark.parametrize("sign", [1, -1])
def test_a_heap_of_ties_leaves_the_other_classes_even(sign):
    task = make_task(X, sign * np.maximum(np.arange(ROWS) - 159, 0), a, classes=3)
    assert np.bincount(task.y).tolist() == [160, 20, 20][::sign]
    assert task.info.positive == 2


def test_every_form_of_sensitive_features_gives_the_same_groups():
    b = pd.Series(np.arange(ROWS) % 2, name="old")
    frame = pd.concat([a, b], axis=1)
    task = make_task(X, y, frame)
    for form in (frame.to_numpy(), frame.to_numpy().tolist(), [a, b], {"sex": list(a), "old": b}):
        other = make_task(X.to_numpy(), y.tolist(), form)
        assert other.info.groups == task.info.groups
        assert np.array_equal(other.a, task.a)
        assert np.array_equal(group_positions(task.info, form), task.a)
        assert other.features.dtypes.iloc[0] == np.float64
    assert np.array_equal(group_positions(task.info, frame[["old", "sex"]]), task.a)


def test_an_unseen_group_is_named():
    with pytest.raises(FairvizError, match='not trained on "X"'):
        group_positions(make_task(X, y, a).info, ["F", "X"])


def test_indexes_in_another_order_are_aligned_or_refused():
    shuffled = a.sample(frac=1, random_state=0)
    digest = make_task(X[::-1], y[::-1], a[::-1]).info.digest
    assert make_task(X[::-1], y[shuffled.index], shuffled).info.digest == digest
    assert make_task(X[::-1], y[::-1], {"sex": shuffled}).info.digest == digest
    for inputs in ({"a": shuffled}, {"y": y.to_numpy(), "a": shuffled}, {"a": a.set_axis(a.index + 1)}):
        with pytest.raises(FairvizError, match="different indexes"):
            align(X=X, **inputs)


def test_ids_copies_and_recodings_are_left_out_visibly_and_can_be_kept():
    extra = {
        "row": np.arange(ROWS),
        "ticket": [f"T{row}" for row in range(ROWS)],
        "patient_id": np.arange(ROWS) % 140 * 977,
        "outcome": y.map({0: "out", 1: "in"}).mask(y.index < 5),
        "is male": a == "M",
        "nearly": y.mask(y.index == 150, 1 - y),
    }
    honest = {"paid": random.permutation(10 * ROWS)[:ROWS]}
    table = X.assign(**extra, **honest, sex=a, hired=y)
    task = make_task(table, y, a)
    assert list(task.features) == [*X, *honest]
    assert {note.split('"')[1] for note in task.info.notes} == {*extra, "sex", "hired"}
    assert "outcome" in make_task(table, y, a, keep=["outcome"]).features
    assert list(make_task(table, y, a, keep=True).features) == [*X, *extra, *honest]


def test_a_continuous_attribute_takes_only_its_own_recodings_with_it():
    height = random.normal(size=ROWS)
    assert list(make_task(X.assign(inches=height * 39), y, height).features) == list(X)


def test_infinities_become_blanks():
    task = make_task(X.assign(pay=X.pay.mask(X.index < 2, -np.inf)), y, a)
    assert task.features.pay.isna().sum() == 2
    assert task.info.notes == ('"pay" has 2 infinite values, treated as blank.',)


def test_roles():
    groups = ["a"] * 95 + ["b"] * 100 + ["tiny"] * 5
    label = ["approved"] * 20 + ["denied"] * 145 + ["approved"] * 35
    info = make_task(X, label, groups, positive="approved").info
    assert (info.positive, info.favourable, info.group_names[info.privileged], info.notes) == (0, 0, "b", ())
    assert make_task(X, label, groups, positive="denied", positive_harms=True).info.favourable == 0
    assert make_task(X, label, groups, privileged="tiny").info.privileged == 2
    assert '"approved" is taken as the positive class' in make_task(X, label, groups).info.notes[0]
    assert '"tiny" is the positive class only because' in make_task(X, groups, label).info.notes[0]


@pytest.mark.parametrize(("positives", "kind"), [(29, "balanced"), (30, "most-likely"), (171, "balanced")])
def test_a_rare_label_changes_the_default_rule(positives, kind):
    assert make_task(X, np.arange(ROWS) < positives, a).info.rule.kind == kind


def test_the_digest_follows_values_and_roles_but_not_dtypes():
    task = make_task(X, y, a)
    assert pickle.loads(pickle.dumps(task)).info == task.info
    assert (
        make_task(X.convert_dtypes(), y, a.astype("category"), title="Other").info.digest == task.info.digest
    )
    changed = [
        make_task(X.assign(pay=X.pay.mask(X.index == 7)), y, a),
        make_task(X.replace("a", "aa"), y, a),
        make_task(X, y.to_numpy()[::-1], a),
        make_task(X, y, a, positive=0),
        make_task(X, y, a, rule=DecisionRule(kind="top", share=0.2)),
    ]
    assert len({other.info.digest for other in [task, *changed]}) == 6


def test_the_digest_is_the_same_everywhere():
    table = {"n": [1.5, None, 3, 4], "t": ["x", "y", None, "y"]}
    assert make_task(table, [0, 1, 1, 0], list("aabb"), favourable=1).info.digest[:16] == "d3197b4b0acac314"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"y": [1] * ROWS}, "two classes"),
        ({"y": [None] * ROWS}, "only blanks"),
        ({"y": X.pay}, "limit is 20 classes"),
        ({"y": y.replace(1, np.inf)}, "infinite"),
        ({"y": X}, "one column"),
        ({"y": y[:5]}, "y has 5 rows"),
        ({"y": None}, "y is None"),
        ({"sensitive_features": ["F"] * ROWS}, "two groups"),
        ({"sensitive_features": "sex"}, "a column or a table"),
        ({"sensitive_features": [f"g{row}" for row in range(ROWS)]}, "limit is 100"),
        ({"X": X.set_axis(["x", "x"], axis=1)}, 'more than one column named "x"'),
        ({"X": X.set_axis([1, "1"], axis=1)}, 'more than one column named "1"'),
        ({"X": X.assign(tags=[[1]] * ROWS)}, '"tags" holds lists'),
        ({"X": X[:0]}, "empty"),
        ({"X": a.to_frame()}, "No feature is left"),
        ({"positive": "yes"}, 'Use one of "0", "1"'),
        ({"privileged": "Q"}, 'Use one of "F", "M"'),
        ({"keep": ["nope"]}, '"nope"'),
        ({"classes": 3}, "too few for 3 classes"),
        ({"classes": 3, "y": X.town}, "not a column of numbers"),
        ({"rule": DecisionRule(kind="top")}, "share"),
    ],
)
def test_bad_input_is_refused_with_its_cause(change, message):
    with pytest.raises(FairvizError, match=message):
        make_task(**{"X": X, "y": y, "sensitive_features": a} | change)
