import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from numpy.testing import assert_array_equal

import fairviz
from fairviz import FairvizError
from fairviz.cli import main
from fairviz.data.split import split_rows
from fairviz.data.table_task import table_task
from fairviz.metrics.cutoffs import Cutoffs, separating_cutoff
from fairviz.metrics.front import fairer_than
from fairviz.metrics.rates import accuracy_interval
from fairviz.metrics.scored_table import Output, decide_table, training_roles
from fairviz.sweeps.alternative import compare
from fairviz.sweeps.existing import existing_models
from fairviz.views.audit.alternative import alternative_data
from fairviz.views.readings import Readings
from tests.views.sweeps import train


def loans(rows=1500):
    """The existing model marks women down. Some rows have no label or weight. Strained ones weigh more."""
    rng = np.random.default_rng(0)
    gender, strain = rng.choice(["F", "M"], rows), rng.normal(size=rows)
    risk = 1 / (1 + np.exp(-strain - 1.5 * (gender == "F") + 0.7))
    defaulted = pd.Series(strain + rng.normal(scale=0.7, size=rows) > 0, dtype="Int64")
    table = {"strain": strain, "age": rng.integers(18, 80, rows), "gender": gender, "points": risk}
    table |= {"flagged": (risk >= 0.5).astype(int)}
    table |= {"people": rng.integers(4, size=rows) * (1 + (strain > 0))}
    return pd.DataFrame(table | {"defaulted": defaulted.mask(rng.random(rows) < 0.05)})


@pytest.fixture(scope="module")
def searched(tmp_path_factory):
    table, roles = loans(), fairviz.Roles(label="defaulted", sensitive=("gender",), positive_harms=True)
    rows = decide_table(table, roles, Output(score="points", weights="people"))
    task = table_task(table, training_roles(roles, rows))
    sweep = train(tmp_path_factory.mktemp("home"), task, weights=(0, 3))
    return table, rows, task, compare(sweep, task, rows)


def test_the_sweep_has_the_audited_rows_and_none_of_the_models_output(searched):
    _, rows, task, _ = searched
    assert_array_equal(task.table_rows, rows.source)
    assert list(task.features) == ["strain", "age"]


def test_changes_and_people_match_a_weighted_count_on_the_test_rows(searched):
    table, _, task, found = searched
    test = table.iloc[task.table_rows[np.unique(split_rows(task, 0, 0).test)]]
    new = found.sweep.model(3).predict(test[["strain", "age"]]).astype(int)
    old, ours = (
        fairviz.audit(test.defaulted, p, sensitive_features=test.gender, sample_weight=test.people)
        for p in (test.flagged, new)
    )
    point = found.points.iloc[1]
    assert_array_equal(found.existing.counts(), old.counts)
    assert_array_equal(found.existing.test.sum(-2), found.sweep.counts("test")[0])
    assert point.accuracy_change == pytest.approx(ours.accuracy - old.accuracy)
    assert point.equalized_odds_change == pytest.approx(ours.equalized_odds - old.equalized_odds)
    assert (
        point.equalized_odds_change_low < point.equalized_odds_change < point.equalized_odds_change_high < 0
    )
    # Not being flagged is the favourable outcome.
    moves = test.assign(gain=test.people * (test.flagged > new), lose=test.people * (test.flagged < new))
    moves = moves.groupby("gender")[["gain", "lose"]]
    assert found.people(3)[["gain", "lose"]].to_numpy().tolist() == moves.sum().to_numpy().tolist()
    assert any("may have been trained" in note for note in found.notes)


def test_the_new_models_flag_as_many_people_and_copies_of_a_row_add_no_certainty(searched):
    _, rows, _, found = searched
    flagged = found.sweep.counts("validation")[0].sum((1, 2))
    assert flagged[:, 1] / flagged.sum(1) == pytest.approx(
        np.average(rows.decisions, weights=rows.weights), abs=0.02
    )
    readings = Readings.of(found.sweep)
    low, high = accuracy_interval(readings.counts)
    assert (readings.score.high - readings.score.low > 1.5 * (high - low)).all()


def test_the_view_measures_even_the_first_weight_against_the_existing_model(searched):
    found = searched[-1]
    data = json.loads(json.dumps(alternative_data(found), allow_nan=False))
    gap, theirs = data["gaps"]["equalized-odds"], found.existing_figures
    (trace,) = (trace for trace in gap["figures"]["light"]["data"] if trace.get("meta") == "existing")
    assert (trace["x"], trace["y"]) == ([theirs["accuracy"]], [theirs["equalized_odds"]])
    assert f"falls from {theirs['equalized_odds']:.3f}" in gap["points"][0]["sentence"]
    assert all(tile["change"].endswith("vs existing") for tile in data["points"][0]["tiles"])


def test_one_sweep_keeps_each_cutoff_apart_and_exports_them(searched, tmp_path):
    _, rows, task, found = searched
    stricter = compare(found.sweep, task, rows.at(Cutoffs((0.8, 0.8)))).existing
    assert [model.key for model in existing_models(found.sweep)] == [stricter.key, found.existing.key]
    assert stricter.counts()[..., 1].sum() < found.existing.counts()[..., 1].sum()
    compare(found.sweep, task, rows)
    moved = existing_models(fairviz.import_sweep(found.sweep.export(tmp_path / "loans.fairviz")))
    assert [model.rule for model in moved] == [rows.rule, stricter.rule]
    assert_array_equal(moved[1].test, stricter.test)


def test_a_column_that_leaks_the_label_is_named(tmp_path):
    table = loans().dropna().assign(recovered=lambda t: t.defaulted.astype(float) * 10 + t.strain)
    roles = fairviz.Roles(label="defaulted", sensitive=("gender",))
    rows = decide_table(table, roles, Output(score="points"))
    roles = training_roles(roles, rows)
    assert "recovered" not in table_task(table, roles).features
    task = table_task(table, roles.model_copy(update={"keep": ("recovered",)}))
    assert '"recovered"' in compare(train(tmp_path, task, weights=(0,), effort=0.2), task, rows).notes[-1]


def test_a_sweep_of_other_rows_is_refused(searched):
    table, _, task, found = searched
    roles = fairviz.Roles(label="defaulted", sensitive=("gender",))
    with pytest.raises(FairvizError, match="other rows"):
        compare(found.sweep, task, decide_table(table[::-1].reset_index(), roles, Output(score="points")))


@pytest.mark.parametrize(
    ("rival", "expected"), [((0.78, 0.3), 1), ((0.82, 0.3), 2), ((0.9, 0.11), None), ((0.5, 0.01), None)]
)
def test_the_offer_is_the_fairest_that_costs_nothing_or_else_one_worth_its_cost(rival, expected):
    score, gap = np.array([0.81, 0.79, 0.75, 0.7]), np.array([0.25, 0.2, 0.05, 0.0])
    assert fairer_than(score, gap, np.array([True, True, True, False]), *rival) == expected


def command(*arguments):
    return CliRunner().invoke(main, ["audit", *map(str, arguments)])


@pytest.fixture
def scored(tmp_path):
    loans().to_csv(path := tmp_path / "scored.csv", index=False)
    return path, "--label", "defaulted", "--sensitive", "gender"


def test_compas_shows_propublicas_contrast():
    groups = json.loads(command("compas", "--json").stdout)["groups"]
    assert {g["group"][0]: round(g["fpr"], 3) for g in groups} == {
        "African-American": 0.423,
        "Caucasian": 0.22,
    }
    assert "42.3% of the African-American group" in command("compas").stdout


def test_the_command_gives_pythons_figures(scored):
    table, ran = loans(), command(*scored, "--prediction", "flagged", "--positive", 1, "--json")
    expected = fairviz.audit(table.defaulted, table.flagged, sensitive_features=table.gender)
    assert json.loads(ran.stdout).items() >= expected.to_dict().items()
    assert '"0" is the favourable outcome' in ran.stderr
    by_group = ["--group-cutoff", "F", 0.7, "--group-cutoff", "M", 0.4, "--row-weights", "people", "--helps"]
    printed = json.loads(command(*scored, "--score", "Points", *by_group, "--json").stdout)
    options = {"cutoff": {"F": 0.7, "M": 0.4}, "sample_weight": table.people, "favourable": 1}
    expected = fairviz.audit(
        table.defaulted, y_score=table.points, sensitive_features=table.gender, **options
    )
    assert printed["groups"] == expected.to_dict()["groups"]


def test_a_column_of_decisions_in_its_own_words_is_audited_and_gives_the_cutoff_away(tmp_path):
    table = loans().assign(verdict=lambda t: np.where(t.points >= 0.37, "declined", "approved"))
    table.drop(columns="flagged").to_csv(path := tmp_path / "scored.csv", index=False)
    roles = path, "--label", "defaulted", "--sensitive", "gender", "--json"
    assert "--positive-decision" in command(*roles, "--prediction", "verdict").stderr
    decided = json.loads(command(*roles, "--prediction", "verdict", "--positive-decision", "declined").stdout)
    scored = json.loads(command(*roles, "--score", "points").stdout)
    assert scored["cutoffs"] == [0.37, 0.37] and scored["counts"] == decided["counts"]


@pytest.mark.parametrize(("low_is_positive", "expected"), [(False, 620), (True, 619)])
def test_a_recorded_cutoff_survives_a_few_overrides(low_is_positive, expected):
    scores = np.arange(300.0, 850)
    decisions = (scores >= 620) ^ np.isin(scores, [400, 700])
    assert separating_cutoff(scores, decisions, low_is_positive) == expected


def test_a_band_of_the_score_is_left_out_though_only_the_decisions_are_audited():
    table = loans().rename(columns={"points": "risk score"}).assign(band=lambda t: t["risk score"] > 0.8)
    roles = fairviz.Roles(label="defaulted", sensitive=("gender",))
    assert (
        decide_table(table, roles, Output(prediction="flagged")).withheld["band"] == 'restates "risk score"'
    )


def scored_by(**columns):
    roles = fairviz.Roles(label="defaulted", sensitive=("gender",))
    return decide_table(loans().drop(columns="flagged").assign(**columns), roles, Output(score="points"))


def test_recorded_decisions_that_no_cutoff_gives_are_audited_as_recorded():
    table = loans()
    decision = table.points >= np.where(table.gender == "F", 0.47, 0.53)
    rows = scored_by(decision=decision.astype(int))
    assert rows.cutoffs is None and rows.model_name == "decision"
    assert_array_equal(rows.decisions, decision[rows.source])


def test_the_cutoff_comes_from_the_decision_and_not_from_a_flag_that_raises_the_score():
    noise = np.random.default_rng(1).normal(scale=0.01, size=1500)
    rows = scored_by(arrears_flag=lambda t: t.points + noise > 0.9, decision=lambda t: t.points >= 0.37)
    assert rows.cutoffs.values == (0.37, 0.37)


def test_a_recorded_cutoff_holds_in_single_precision():
    rows = scored_by(points=lambda t: t.points.round(1).astype("float32"), decision=lambda t: t.points == 1)
    assert_array_equal(rows.decisions, rows.scores == 1)


def test_decisions_are_merged_as_the_label_is(tmp_path):
    path = tmp_path / "grades.csv"
    path.write_text("grade,given,sex\n" + "A,B,F\nC,C,F\nB,A,M\nC,B,M\n" * 5)
    roles = ["--label", "grade", "--prediction", "given", "--sensitive", "sex", "--merge", "grade", "B", "A"]
    assert json.loads(command(path, *roles, "--json").stdout)["accuracy"] == 0.75


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "--prediction"),
        (["--prediction", "flag"], 'no column "flag"'),
        (["--prediction", "points"], '"points" look like scores'),
        (["--prediction", "defaulted"], "two roles"),
        (["--score", "age"], "no usual cut-off"),
        (["--score", "points", "--cutoff", "nan"], "finite"),
        (["--score", "points", "--positive", "yes"], "not a value of the label"),
        (["--score", "points", "--row-weights", "strain"], 'of "strain"'),
        (["--score", "points", "--weights", "people"], "--row-weights"),
        (["--score", "points", "--leave-out", "gender", "F"], "two groups"),
    ],
)
def test_bad_commands_end_with_a_message(scored, options, message):
    ran = command(*scored, *options)
    assert isinstance(ran.exception, SystemExit) and ran.exit_code
    assert message in ran.stderr


def test_the_command_and_python_find_the_same_alternative(scored):
    quick = ["--weights", "0,3", "--repeats", 1, "--set", "effort=1"]
    ran = command(
        *scored, "--prediction", "flagged", "--row-weights", "people", "--alternative", *quick, "--json"
    )
    printed, table = json.loads(ran.stdout)["alternative"], fairviz.read_table(scored[0])
    audited = fairviz.audit(
        table.defaulted,
        table.flagged,
        sensitive_features=table.gender,
        favourable=0,
        features=table,
        sample_weight=table.people,
    )
    found = fairviz.alternative(audited, weights=[0, 3], repeats=1, settings={"effort": 1})
    assert printed["existing"] == found.existing_figures
    assert printed["weight"] == found.weight is not None
    assert [point["accuracy_change"] for point in printed["points"]] == found.points.accuracy_change.tolist()
    with pytest.raises(FairvizError, match="features"):
        fairviz.alternative(fairviz.audit(table.defaulted, table.flagged, sensitive_features=table.gender))
