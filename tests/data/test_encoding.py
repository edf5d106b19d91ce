import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier

from fairviz.data import cuts
from fairviz.data.columns import MAX_CATEGORIES
from fairviz.data.encoding import Encoder
from fairviz.data.task import make_task
from fairviz.errors import FairvizError

ROWS = 300
random = np.random.default_rng(0)
TABLE = pd.DataFrame(
    {
        "pay": random.normal(size=ROWS),
        "gaps": np.where(random.random(ROWS) < 0.2, np.nan, random.random(ROWS)),
        "town": random.choice(["a", "b", None], ROWS),
        "code": pd.Categorical(random.integers(1, 4, ROWS)),
        "owner": random.random(ROWS) < 0.5,
        "since": pd.date_range("2020-01-01", periods=ROWS),
        "constant": 0.1,
        "empty": np.nan,
        "huge": random.choice([-1e308, 1e308, np.inf], ROWS),
    }
)
y = (TABLE.pay > 0.3).to_numpy(dtype=int)


def test_a_row_worked_out_by_hand():
    table = pd.DataFrame({"n": [0.0] * 40 + [10.0] * 40, "t": ["x"] * 50 + ["y"] * 28 + ["p", "q"]})
    encoder = Encoder.fit(table, np.repeat([0, 1], 40), "steps")
    encoded = encoder.transform(pd.DataFrame({"t": ["y", "q", "new", None], "n": [5, 6, 1000, None]}))
    # n > 5 | x, y, pooled | n standardised
    expected = [[0, 0, 1, 0, 0], [1, 0, 0, 1, 0.2], [1, 0, 0, 0, 4], [0, 0, 0, 0, 0]]
    assert np.allclose(encoded.dense(), expected)
    assert encoded.unknown == {"n": 1, "t": 2}


def test_minmax_scales_to_the_training_range():
    encoder = Encoder.fit([[2], [4], [10]], np.array([0, 1, 1]), "minmax")
    assert encoder.transform([[0], [4], [99]]).dense().ravel().tolist() == [0, 0.25, 1]


def test_blanks_have_their_own_indicator():
    encoder = Encoder.fit({"n": [1, None, 3], "t": ["x", "x", None]}, np.array([0, 1, 1]), "minmax")
    encoded = encoder.transform({"n": [None, 2, "two"], "t": ["x", "", "x"]})
    assert encoded.dense().tolist() == [[1, 0, 1, 0.5], [0, 1, 0, 0.5], [1, 0, 1, 0.5]]
    assert encoded.unknown == {"n": 1}


@pytest.mark.parametrize("scheme", ["steps", "minmax"])
def test_every_kind_of_column_survives_json_and_a_csv_file(scheme, tmp_path):
    encoder = Encoder.fit(TABLE, y, scheme)
    encoded = encoder.transform(TABLE)
    dense = encoded.dense()
    assert dense.shape == (len(encoded), encoder.width) == (ROWS, encoded.width)
    assert (encoded.codes.dtype, dense.dtype, encoded.unknown) == (np.int16, np.float32, {})
    assert np.isfinite(dense).all()
    assert np.array_equal(encoded.dense(np.array([7, 2])), dense[[7, 2]])

    loaded = Encoder.model_validate_json(encoder.model_dump_json())
    assert loaded == encoder
    TABLE.astype({"code": float}).assign(extra=1).iloc[:, ::-1].to_csv(tmp_path / "rows.csv", index=False)
    for dtype in (None, str):
        assert np.allclose(loaded.transform(pd.read_csv(tmp_path / "rows.csv", dtype=dtype)).dense(), dense)
    assert np.array_equal(loaded.transform(TABLE[5:6]).dense(), dense[5:6])


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (TABLE.drop(columns="town"), 'lacks "town"'),
        (TABLE.assign(town="Atlantis"), '"town", 300 of 300'),
        (TABLE.assign(pay="1,5"), '"pay".*numbers'),
        (TABLE.assign(since="03/04/2020"), '"since".*dates'),
    ],
)
def test_a_missing_or_mostly_unknown_column_is_refused(table, message):
    with pytest.raises(FairvizError, match=message):
        Encoder.fit(TABLE, y, "steps").transform(table)


def test_thousands_of_values_stay_narrow_and_are_not_refused():
    values = [f"common {row % 300}" for row in range(6000)] + [f"rare {row}" for row in range(40_000)]
    encoder = Encoder.fit({"t": values}, np.arange(len(values)) % 2, "steps")
    assert encoder.width == MAX_CATEGORIES + 1
    assert len(encoder.model_dump_json()) < 50_000
    assert encoder.transform({"t": [f"new {row}" for row in range(50)]}).unknown == {"t": 50}


@pytest.mark.parametrize("classes", [2, 3])
def test_cuts_are_those_of_a_decision_tree(classes):
    random = np.random.default_rng(classes)
    numbers = random.integers(0, 400, 20_000).astype(float)
    label = (np.sin(numbers / 6) + random.normal(size=len(numbers)) + 1).clip(0, classes - 1).astype(int)
    tree = DecisionTreeClassifier(
        criterion="entropy",
        max_leaf_nodes=cuts.COARSE.leaves,
        min_samples_leaf=cuts.COARSE.rows_a_leaf,
        min_impurity_decrease=cuts.COARSE.gain / np.log(2) / len(numbers),
    ).fit(numbers[:, None], label)
    expected = sorted(tree.tree_.threshold[tree.tree_.feature == 0])
    assert len(expected) > 5
    assert cuts.tree_cuts(numbers, label) == expected


def test_noise_is_seldom_cut():
    random = np.random.default_rng(1)
    cut = [bool(cuts.tree_cuts(random.normal(size=700), random.integers(0, 2, 700))) for _ in range(100)]
    assert sum(cut) <= 8


def test_raw_rows_encode_as_the_task_made_from_them():
    raw = TABLE.assign(
        wait=pd.to_timedelta(TABLE.gaps, "h"),
        day=TABLE.since.dt.date,
        paris=TABLE.since.dt.tz_localize("Europe/Paris"),
        loose=TABLE.gaps.astype(object),
        maybe=TABLE.owner.astype("boolean").mask(TABLE.gaps.isna()),
    )
    task = make_task(raw, y, np.arange(ROWS) % 2, keep=True)
    assert list(task.features) == list(raw)
    encoder = Encoder.fit(task.features, task.y, "steps")
    assert np.array_equal(encoder.transform(raw).dense(), encoder.transform(task.features).dense())


def test_a_row_alone_is_encoded_as_in_a_table():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "text": rng.choice(["a", "b", "1", None], 200),
            "code": pd.Categorical(rng.choice([1, 2, 30], 200)),
            "flag": rng.random(200) < 0.5,
            "count": rng.integers(9, size=200),
            "amount": np.where(rng.random(200) < 0.2, np.nan, rng.normal(size=200)),
            "nullable": pd.array(rng.choice([1, 2, 3, None], 200), dtype="Int64"),
        }
    )
    encoder = Encoder.fit(table, (table["count"] > 4).to_numpy(int), "bins")
    table.loc[:3, "text"] = [" A", "new", "1.0", "B."]
    rows = [encoder.transform(table[index : index + 1]).dense() for index in range(40)]
    np.testing.assert_array_equal(np.concatenate(rows), encoder.transform(table[:40]).dense())


def test_repeats_of_a_person_do_not_add_cuts():
    rng = np.random.default_rng(0)
    numbers, y, people = rng.normal(size=500), rng.integers(2, size=500), np.repeat(np.arange(500), 6)
    repeated = {"noise": numbers[people]}
    assert len(Encoder.fit(repeated, y[people], "bins").columns[0].cuts) > 20
    expected = Encoder.fit({"noise": numbers}, y, "bins").columns[0].cuts
    assert Encoder.fit(repeated, y[people], "bins", people).columns[0].cuts == expected
