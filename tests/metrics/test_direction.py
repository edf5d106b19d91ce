"""The favourable outcome, and the direction of decisions and scores, are never guessed."""

import json
import re

import numpy as np
import pandas as pd
import pytest
import streamlit as st
from click.testing import CliRunner
from streamlit.testing.v1 import AppTest

import fairviz
from fairviz import FairvizError, paths
from fairviz.cli import main
from fairviz.data.catalog import load_task
from fairviz.metrics.audit import audit_rows
from tests.ui.test_data_page import ran
from tests.ui.test_train_form import labelled

IS_ADVERSE = np.r_[np.arange(100) < 20, np.arange(100) < 10]
MISLEADING_LABELS = [
    ("deny", "yes", "no"),
    ("outcome", "Ineligible", "Eligible"),
    ("no_default", 0, 1),
    ("outcome", "reject", "accept"),
    ("charged_off", 1, 0),
    ("high_risk", True, False),
    ("passed_fraud_check", 0, 1),
    ("not_approved", 1, 0),
    ("approved", 2, 1),
]


def make_adverse_table(label, adverse_value, favourable_value):
    values = np.where(IS_ADVERSE, adverse_value, favourable_value)
    return pd.DataFrame({"race": np.repeat(["a", "b"], 100), label: values, "prediction": values})


def make_loans(signal=1.0, row_count=2000, seed=0):
    """Women are approved less often at equal risk. `signal` is the model's sensitivity to risk."""
    generator = np.random.default_rng(seed)
    sex, risk, noise = generator.choice(["F", "M"], row_count), *generator.normal(size=(2, row_count))
    points = (650 - 40 * signal * risk + 30 * (sex == "M") + 20 * noise).round()
    defaulted = risk + generator.normal(size=row_count) > 0.8
    return pd.DataFrame(
        {"sex": sex, "points": points, "approved": points > 650, "defaulted": defaulted}
    ).astype({"approved": int, "defaulted": int})


def get_approval_ratio(table):
    rates = table.groupby("sex").approved.mean()
    return rates["F"] / rates["M"]


def run_audit_command(table, directory, *options):
    table.to_csv(path := directory / "scored.csv", index=False)
    return CliRunner().invoke(main, ["audit", str(path), *map(str, options)])


def open_audit_page(table, label):
    st.cache_resource.clear()
    app = AppTest.from_file(paths.app_folder() / "pages" / "audit.py", default_timeout=120)
    app.session_state["audit-form"] = app.session_state["workers-warmed"] = True
    ran(ran(app).file_uploader[0].upload("scored.csv", table.to_csv(index=False).encode()))
    return ran(labelled(app.selectbox, "What really happened (the label)").select(label))


def get_page_audit(app):
    return audit_rows(app.session_state["audit-sheet"][1].rows)


@pytest.mark.parametrize(("label", "adverse_value", "favourable_value"), MISLEADING_LABELS)
def test_an_unstated_favourable_outcome_is_undefined(label, adverse_value, favourable_value, tmp_path):
    table = make_adverse_table(label, adverse_value, favourable_value)
    result = fairviz.audit(table[label], table.prediction, sensitive_features=table.race)
    assert result.favourable is None and result.to_frame().impact_ratio.isna().all()
    assert not result.subgroups().found and "`favourable`" in repr(result)
    assert result.demographic_parity == pytest.approx(0.1)

    options = "--label", label, "--prediction", "prediction", "--sensitive", "race", "--json"
    printed = json.loads(run_audit_command(table, tmp_path, *options).stdout)
    assert printed["impact_ratio"] is None and "--favourable" in " ".join(printed["notes"])
    stated = run_audit_command(table, tmp_path, *options, "--favourable", favourable_value)
    assert [group["impact_ratio"] for group in json.loads(stated.stdout)["groups"]] == pytest.approx(
        [8 / 9, 1]
    )


def test_the_page_asks_for_the_favourable_outcome():
    app = open_audit_page(make_adverse_table("deny", "yes", "no"), "deny")
    (question,) = (radio for radio in app.radio if "For a person" in radio.label)
    assert question.value is None and np.isnan(get_page_audit(app).impact_ratio)
    assert get_page_audit(app).demographic_parity == pytest.approx(0.1)
    assert get_page_audit(ran(question.set_value("harms"))).impact_ratio == pytest.approx(8 / 9)


def test_helps_does_not_apply_to_a_class_that_only_sorts_last(tmp_path):
    table = make_adverse_table("outcome", "Ineligible", "Eligible")
    options = "--label", "outcome", "--prediction", "prediction", "--sensitive", "race", "--helps"
    result = run_audit_command(table, tmp_path, *options)
    assert result.exit_code == 1 and "Set --positive" in result.stderr


@pytest.mark.parametrize("signal", [1.0, 0.0])
def test_approvals_are_not_read_as_predicted_defaults(signal, tmp_path):
    table = make_loans(signal)
    with pytest.raises(FairvizError, match="`positive_decision`") as raised:
        fairviz.audit(table.defaulted, table.approved, sensitive_features=table.sex)
    assert "--" not in str(raised.value)
    result = fairviz.audit(table.defaulted, table.approved, sensitive_features=table.sex, positive_decision=0)
    assert result.to_frame().impact_ratio.tolist() == pytest.approx([get_approval_ratio(table), 1])
    assert result.subgroups().found[0].conditions == (("sex", "F"),)

    options = "--label", "defaulted", "--prediction", "approved", "--sensitive", "sex", "--json"
    rejected = run_audit_command(table, tmp_path, *options)
    assert rejected.exit_code == 1 and "--positive-decision" in rejected.stderr
    stated = run_audit_command(table, tmp_path, *options, "--positive-decision", 0)
    assert json.loads(stated.stdout)["impact_ratio"] == result.impact_ratio


def test_a_credit_score_is_not_read_as_a_risk_score(tmp_path):
    table = make_loans()
    inputs = {"y_score": table.points.to_numpy(), "cutoff": 650, "sensitive_features": table.sex}
    with pytest.raises(FairvizError, match="`low_is_positive`"):
        fairviz.audit(table.defaulted, **inputs)
    result = fairviz.audit(table.defaulted, low_is_positive=True, **inputs)
    assert result.impact_ratio == pytest.approx(get_approval_ratio(table))

    options = "--label", "defaulted", "--score", "points", "--cutoff", 650, "--sensitive", "sex"
    assert "--low-is-positive" in run_audit_command(table, tmp_path, *options).stderr
    assert run_audit_command(table, tmp_path, *options, "--high-is-positive").exit_code == 0


def test_the_page_asks_for_the_direction_of_decisions_and_follows_that_of_scores():
    table = make_loans()
    app = open_audit_page(table, "defaulted")
    ran(labelled(app.selectbox, "The model's output").select("approved"))
    (question,) = (box for box in app.selectbox if box.label.startswith("The decision that predicts"))
    assert question.value is None and "Say which is which" in app.info[0].value
    assert get_page_audit(ran(question.select("0"))).impact_ratio == pytest.approx(get_approval_ratio(table))
    ran(labelled(app.selectbox, "The model's output").select("points"))
    assert get_page_audit(app).cutoffs == [650, 650]
    assert get_page_audit(app).impact_ratio == pytest.approx(get_approval_ratio(table))


@pytest.mark.parametrize("name", ["loan_ok", "granted", "offer"])
def test_a_weak_model_of_opposite_sense_never_names_the_wrong_group(name):
    for seed in range(20):
        table = make_loans(signal=0.1, row_count=400, seed=seed)
        try:
            result = fairviz.audit(table.defaulted, table.approved.rename(name), sensitive_features=table.sex)
        except FairvizError as error:
            assert "`positive_decision`" in str(error)
        else:
            assert np.isnan(result.impact_ratio) and "`positive_decision`" in repr(result)


def test_a_difference_between_groups_does_not_disguise_the_direction():
    """Men default more often and are approved more often, so pooled approvals correlate with defaults."""
    generator = np.random.default_rng(0)
    is_male, risk = generator.random(4000) < 0.5, generator.normal(size=4000)
    defaulted = risk + 2 * is_male + generator.normal(size=4000) > 1
    approved = -0.5 * risk + 3 * is_male + generator.normal(size=4000) > 1.5
    assert np.corrcoef(defaulted, approved)[0, 1] > 0.2
    with pytest.raises(FairvizError, match="`positive_decision`"):
        fairviz.audit(defaulted, approved, sensitive_features=is_male, favourable=False)


def test_recoded_decisions_are_accepted_under_their_old_name():
    table = make_loans()
    result = fairviz.audit(table.defaulted, 1 - table.approved, sensitive_features=table.sex)
    assert result.impact_ratio == pytest.approx(get_approval_ratio(table))


def test_a_threshold_outside_the_range_of_the_scores_is_rejected(tmp_path):
    table = make_loans().drop(columns="approved")
    probability = (1 / (1 + np.exp((table.points - 650) / 30))).round(2)
    table["score"] = [f"{value:.0%}" for value in probability]
    options = "--label", "defaulted", "--score", "score", "--sensitive", "sex", "--json", "--cutoff"
    rejected = run_audit_command(table, tmp_path, *options, 50)
    assert rejected.exit_code == 1 and "outside the range" in rejected.stderr and "0.5" in rejected.stderr
    expected = fairviz.audit(table.defaulted, (probability >= 0.5).values, sensitive_features=table.sex)
    printed = json.loads(run_audit_command(table, tmp_path, *options, 0.5).stdout)
    assert printed["equalized_odds"] == expected.equalized_odds > 0.3
    for scores, cutoff in (probability / 10, None), (probability, -1), (probability, {"F": 0.5, "M": 50}):
        with pytest.raises(FairvizError, match="outside the range"):
            fairviz.audit(table.defaulted, y_score=scores, cutoff=cutoff, sensitive_features=table.sex)


def test_a_default_index_beside_a_sorted_frame_is_rejected():
    table = make_loans().sort_values("points")
    predictions = 1 - table.approved.to_numpy()
    with pytest.raises(FairvizError, match="different indexes"):
        fairviz.audit(table.defaulted, pd.Series(predictions), sensitive_features=table.sex)
    with pytest.raises(FairvizError, match="different indexes"):
        fairviz.FairClassifier().fit(table[["points"]], pd.Series(predictions), sensitive_features=table.sex)
    assert fairviz.audit(table.defaulted, predictions, sensitive_features=table.sex).equalized_odds > 0.3


def test_decisions_at_per_group_thresholds_are_audited_as_recorded(tmp_path):
    table = make_loans().drop(columns="approved")
    table["risk"] = (800 - table.pop("points")) / 300
    table["decision"] = (table.risk >= np.where(table.sex == "F", 0.4, 0.6)).astype(int)
    features = table.assign(debt=table.risk * 1000)
    expected = fairviz.audit(table.defaulted, table.decision, sensitive_features=table.sex, features=features)
    assert list(expected.decided.features) == ["debt"]
    result = fairviz.audit(table.defaulted, y_score=table.risk, sensitive_features=table.sex, features=table)
    options = "--label", "defaulted", "--score", "risk", "--sensitive", "sex", "--json"
    printed = json.loads(run_audit_command(table, tmp_path, *options).stdout)
    app = ran(labelled(open_audit_page(table, "defaulted").selectbox, "The model's output").select("risk"))
    gaps = result.equalized_odds, printed["equalized_odds"], get_page_audit(app).equalized_odds
    assert gaps == (expected.equalized_odds,) * 3 and result.roc is not None


def test_decisions_with_many_overrides_are_not_replaced_by_a_default_threshold():
    table = make_loans().drop(columns="approved")
    table["risk"] = (800 - table.pop("points")) / 300
    table["decision"] = (table.risk >= 0.5) | (table.sex == "F") & (table.index % 4 == 0)
    with pytest.raises(FairvizError, match=r'"decision".*`y_pred`, or set `cutoff`'):
        fairviz.audit(table.defaulted, y_score=table.risk, sensitive_features=table.sex, features=table)


def test_identifiers_are_not_searched_for_subgroups():
    table = make_loans().assign(entity_id=range(2000), account_no=np.arange(2000) // 4)
    prediction = table.defaulted | (np.random.default_rng(0).random(2000) < np.linspace(0.05, 0.6, 2000))
    features = table[["entity_id", "account_no", "points"]]
    result = fairviz.audit(table.defaulted, prediction, sensitive_features=table.sex, features=features)
    assert result.subgroups().columns == ("sex", "points") and "2,000 rows are of 500 people" in repr(result)
    assert not any(subgroup.confirmed for subgroup in result.subgroups().found)


def test_a_report_judges_no_group_until_the_favourable_outcome_is_stated(tmp_path):
    table = make_loans()
    features = table[["points"]].assign(height=(table.sex == "M") + table.index % 7 / 5)
    options = {"sensitive_features": table.sex, "weights": [0, 3], "repeats": 1, "settings": {"effort": 0.3}}

    def write_report(**outcome):
        result = fairviz.sweep(features, table.defaulted.rename("charged_off"), **options, **outcome)
        text = fairviz.report(result, tmp_path / "report.html", weight=3).read_text(encoding="utf-8")
        return result, text[text.index("<main>") : text.index("</main>")]

    unstated, text = write_report()
    assert unstated.task.favourable is None and "cannot say who is better or worse off" in text
    assert not re.search("better decision|harms the person|Who gains|bad for a person", text)
    stated, text = write_report(favourable=0)
    assert "predicted “charged_off: 0”, the better decision for them" in text
    assert stated.counts("test").tolist() == unstated.counts("test").tolist()


def test_a_built_in_table_under_another_label_has_no_favourable_outcome():
    assert load_task("compas").info.favourable == 0
    assert load_task("adult", label="age").info.favourable is None
