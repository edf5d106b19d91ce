"""Inputs that broke other fairness tools give the same right figures in Python, the command and the page."""

import json

import numpy as np
import pandas as pd
import pytest
import streamlit as st
from click.testing import CliRunner
from streamlit.testing.v1 import AppTest

import fairviz
from fairviz import paths
from fairviz.cli import main
from fairviz.metrics.audit import audit_rows
from tests.metrics.test_audit import from_cells
from tests.ui.test_data_page import ran
from tests.ui.test_train_form import labelled

# Decision 1 goes to 10% of F and 20% of M.
DENIALS = from_cells(F=(5, 5, 5, 85), M=(10, 10, 5, 75))
GAPS = ("equalized_odds", "demographic_parity", "equal_opportunity")


def in_python(table, label, weights=None):
    weights = weights and table[weights]
    result = fairviz.audit(table[label], table.predicted, sensitive_features=table.sex, sample_weight=weights)
    return result.to_dict()


def by_command(path, label, weights=None):
    words = [
        "audit",
        str(path),
        "--label",
        label,
        "--prediction",
        "predicted",
        "--sensitive",
        "sex",
        "--json",
    ]
    result = CliRunner().invoke(main, words + ["--row-weights", weights] * bool(weights))
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def on_the_page(path, label, weights=None):
    st.cache_resource.clear()
    app = AppTest.from_file(paths.app_folder() / "pages" / "audit.py", default_timeout=120)
    app.session_state["audit-form"] = True
    app.session_state["workers-warmed"] = True
    ran(ran(app).file_uploader[0].upload(path.name, path.read_bytes()))
    ran(labelled(app.selectbox, "What really happened (the label)").select(label))
    if weights:
        ran(labelled(app.selectbox, "Row weights").select(weights))
    return audit_rows(app.session_state["audit-sheet"][1].rows).to_dict()


def agreed(table, folder, label="y", weights=None, page=False):
    table.to_csv(path := folder / "scored.csv", index=False)
    result = in_python(table, label, weights)
    for other in [by_command(path, label, weights), *([on_the_page(path, label, weights)] if page else [])]:
        for key in ("rows", "accuracy", *GAPS, "impact_ratio", "groups", "positive", "favourable"):
            assert other[key] == result[key], key
    return result


@pytest.mark.parametrize(
    ("label", "values", "favourable", "ratio"),
    [
        ("defaulted", (0, 1), "0", 0.8 / 0.9),
        ("not_approved", (False, True), None, None),
        ("y", ("approved", "denied"), "approved", 0.8 / 0.9),
        ("y", ("no fraud", "fraud"), "no fraud", 0.8 / 0.9),
        ("hired", ("no", "yes"), "yes", 0.5),
        ("y", ("neg", "pos"), None, None),
        ("y", (-1, 1), None, None),
        ("y", (1, 2), None, None),
    ],
)
def test_the_favourable_outcome_is_settled_alike(label, values, favourable, ratio, tmp_path):
    table = DENIALS.assign(**{name: np.array(values)[DENIALS[name]] for name in ("y", "predicted")})
    result = agreed(table.rename(columns={"y": label}), tmp_path, label, page=label == "defaulted")
    assert (result["favourable"], result["impact_ratio"]) == (favourable, pytest.approx(ratio))
    assert result["equalized_odds"] == pytest.approx(10 / 15 - 5 / 10 + 10 / 85 - 5 / 90)


def test_an_inferred_favourable_outcome_is_noted_and_can_be_overruled():
    y, options = DENIALS.y.rename("defaulted"), {"sensitive_features": DENIALS.sex}
    assert '"0" is the favourable outcome' in repr(fairviz.audit(y, DENIALS.predicted, **options))
    assert fairviz.audit(y, DENIALS.predicted, favourable=1, **options).impact_ratio == pytest.approx(0.5)


def test_ranges_of_a_number_follow_the_row_weights(tmp_path):
    random = np.random.default_rng(0)
    table = DENIALS.assign(sex=random.integers(18, 90, 200), skill=random.normal(size=200))
    table["people"] = np.where(table.sex < 40, 6, random.integers(3, size=200))
    weighted = agreed(table, tmp_path, weights="people", page=True)
    repeated = in_python(table.loc[table.index.repeat(table.people)], "y")
    for key in "group", "count", "selection_rate", "tpr", "fpr":
        assert [group[key] for group in weighted["groups"]] == [group[key] for group in repeated["groups"]]
    assert weighted["groups"][0]["group"] != in_python(table, "y")["groups"][0]["group"]

    audited = fairviz.audit(
        table.y,
        table.predicted,
        sensitive_features=table.sex,
        sample_weight=table.people,
        features=table.skill,
    )
    found = fairviz.alternative(audited, weights=[0], repeats=1, settings={"epochs": 2})
    assert found.sweep.task.group_names == audited.decided.group_names


def test_undefined_rates_blanks_and_odd_names_survive_the_file(tmp_path):
    cells = {"</script>": (8, 2, 2, 8), "=1+1": (6, 4, 4, 6), "no positives": (0, 3, 0, 7), "": (3, 1, 4, 2)}
    table = from_cells(**cells).sample(frac=1, random_state=0)
    table.loc[len(table)] = {"y": None, "predicted": 1, "sex": "=1+1"}
    result = agreed(table, tmp_path)
    groups = {group["group"][0]: group for group in result["groups"]}
    assert result["rows"] == 60
    assert groups["(missing)"]["selection_rate"] == pytest.approx(0.4)
    assert (groups["no positives"]["tpr"], groups["no positives"]["fpr"]) == (None, pytest.approx(0.3))
    assert result["incomplete"]["equalized_odds"] == [["no positives"]]
    assert result["equalized_odds"] == pytest.approx(0.8 - 3 / 7 + 1 / 3 - 0.2)


def test_new_rows_are_decided_alike_by_the_default_model_and_the_command(tmp_path):
    random = np.random.default_rng(0)
    table = pd.DataFrame({"skill": random.normal(size=300), "job": random.choice(["clerk", "cook"], 300)})
    table["since"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(1000, size=300), "D")
    y = np.where(table.skill + (table.since.dt.year > 2020) > 0.5, "yes", "no")
    model = fairviz.FairClassifier(random_state=0).fit(table, y, sensitive_features=np.arange(300) % 2)

    new = table[:40].assign(job=["pilot", *table.job[1:40]])
    assert model.count_unknown(new) == {"job": 1}
    with pytest.warns(UserWarning, match='1 value in "job"'):
        decided, chances = model.predict(new).tolist(), model.predict_proba(new)[:, 1]
    # Excel shows a date as its serial number once the cell has lost its format.
    new.assign(since=(new.since - pd.Timestamp("1899-12-30")).dt.days).to_csv(tmp_path / "new.csv")
    words = ["predict", model.save(tmp_path / "m.fvmodel"), tmp_path / "new.csv", "-o", tmp_path / "out.csv"]
    assert '1 value in "job"' in CliRunner().invoke(main, list(map(str, words))).stderr
    written = pd.read_csv(tmp_path / "out.csv")
    assert written["prediction"].tolist() == decided
    np.testing.assert_allclose(written["probability of yes"], chances, atol=1e-5)

    for wrong in (None, new.since):
        with pytest.raises(fairviz.FairvizError, match='"skill", 40 of 40 values are blank or unknown'):
            model.predict(new.assign(skill=wrong))


def test_the_default_model_learns_from_a_plain_array_of_a_few_dozen_rows():
    x = np.random.default_rng(0).normal(size=(540, 3))
    y = (x[:, 0] > 0).astype(int)
    model = fairviz.FairClassifier(random_state=0).fit(x[:40], y[:40], sensitive_features=np.arange(40) % 2)
    assert model.score(x[40:], y[40:]) > 0.7
    np.testing.assert_array_equal(model.predict_proba(x), model.predict_proba(x))


def test_ten_numbered_classes_stay_classes_when_the_decisions_use_them(tmp_path):
    grades = np.arange(200) % 10 + 1
    table = DENIALS.assign(y=grades, predicted=np.where(np.arange(200) < 50, 10, grades))
    result = agreed(table, tmp_path)
    assert (len(result["classes"]), result["accuracy"]) == (10, pytest.approx(155 / 200))
