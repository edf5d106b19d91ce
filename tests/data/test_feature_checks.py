"""Columns that would make a model look better or worse than it is, through every interface."""

import io
import json
import warnings

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy.io import arff
from sklearn.metrics import get_scorer

import fairviz
from fairviz.cli import main
from fairviz.data.reading import read_file
from fairviz.data.recipes import rebuild_task, restore_task
from fairviz.data.split import split_rows
from fairviz.data.table_task import table_task
from fairviz.data.task import build_task, make_task
from fairviz.data.uploads import Uploads

ROW_COUNT = 1200
ROLES = {"label": "approved", "sensitive": ["sex"], "positive": 1, "favourable": 1}
ONE_MODEL = {"weights": [0], "repeats": 1}


def make_table(seed=0):
    generator = np.random.default_rng(seed)
    ratio = generator.normal(5, 1, ROW_COUNT).round(3)
    return pd.DataFrame(
        {
            "ratio": ratio,
            "years": generator.integers(2, 40, ROW_COUNT),
            "sex": generator.choice(["female", "male"], ROW_COUNT),
            "approved": (ratio + generator.normal(0, 0.4, ROW_COUNT) > 5).astype(int),
        }
    )


def make_panel(id_name):
    """200 people of 6 rows, whose label is random by person."""
    generator = np.random.default_rng(0)
    people = pd.DataFrame(
        {
            id_name: generator.permutation(1000)[:200],
            "sex": generator.choice(["female", "male"], 200),
            "approved": generator.integers(0, 2, 200),
        }
    )
    return (
        people.loc[people.index.repeat(6)].reset_index(drop=True).assign(x=generator.normal(size=ROW_COUNT))
    )


def get_inputs(table):
    return table.drop(columns=["approved", "sex"]), table["approved"], table["sex"]


def get_features_by_interface(table, directory):
    table.to_csv(path := directory / "table.csv", index=False)
    arguments = ["inspect", str(path), "--label", "approved", "--sensitive", "sex", "--json"]
    return [
        list(build_task(*get_inputs(table)).features),
        list(build_task(*get_inputs(pd.read_csv(path))).features),
        list(table_task(table, fairviz.Roles(**ROLES)).features),
        json.loads(CliRunner().invoke(main, arguments).stdout)["features"],
    ]


def test_a_feature_whose_name_the_label_inherits_is_kept():
    generator = np.random.default_rng(0)
    sex = generator.choice(["female", "male"], 5000)
    skill, hours = generator.normal(size=5000), generator.normal(38 + 5 * (sex == "male"), 2)
    X = pd.DataFrame({"skill": skill, "hours": hours})
    y = X["skill"] + (sex == "male") + generator.normal(size=5000) > 0.5
    with warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)
        sweep = fairviz.sweep(X, y, sensitive_features=sex, **ONE_MODEL)
    assert sweep.points["accuracy"][0] == pytest.approx(0.777, abs=0.02)
    assert list(sweep.test_rows()) == ["skill", "hours", "group", "skill (label)"]


def test_a_namesake_of_the_attribute_is_dropped_only_if_its_values_determine_it():
    X, y, _ = get_inputs(make_table())
    with pytest.warns(UserWarning, match='"years" is left out of the features: it is a sensitive attribute'):
        assert list(make_task(X, y, X["years"] > 20).features) == ["ratio"]
    task = make_task(X, y, X["years"] + np.random.default_rng(1).normal(0, 30, ROW_COUNT) > 20)
    assert list(task.features) == ["ratio", "years"] and task.info.attributes == ("years (group)",)


@pytest.mark.parametrize("read", [fairviz.read_table, pd.read_csv])
@pytest.mark.filterwarnings("ignore:exempt.csv")
def test_a_numeric_column_with_a_few_words_is_numeric_in_python(tmp_path, read):
    table = make_table().astype({"ratio": object})
    table.loc[::50, "ratio"] = "Exempt"
    table.to_csv(path := tmp_path / "exempt.csv", index=False)
    X, y, sex = get_inputs(read(path))
    with pytest.warns(UserWarning, match='"ratio" is read as numbers, and "Exempt" as blank'):
        sweep = fairviz.sweep(X, y, sensitive_features=sex, positive=1, favourable=1, **ONE_MODEL)
        assert sweep.id == fairviz.sweep(path, roles=ROLES, **ONE_MODEL).id
    assert sweep.points["accuracy"][0] > 0.8


@pytest.mark.parametrize("id_name", ["patient_id", "respondent_id", "account_id", "MRN", "who"])
def test_a_repeating_identifier_is_the_person(tmp_path, id_name):
    table = make_panel(id_name)
    assert get_features_by_interface(table, tmp_path) == [["x"]] * 4
    with pytest.warns(UserWarning, match=f'"{id_name}" is left out .* split by person'):
        task = make_task(*get_inputs(table))
    split = split_rows(task, 0, 0)
    assert set(table[id_name][split.train]).isdisjoint(table[id_name][split.test])
    assert (
        table_task(table, fairviz.Roles(**ROLES, drop=[id_name])).info.digest
        == build_task(*get_inputs(table), favourable=1).info.digest
    )


def test_a_label_that_is_random_by_person_is_not_learned_unless_the_user_insists():
    X, y, sex = get_inputs(
        make_panel("patient_id")
        .astype({"patient_id": str})
        .pipe(lambda t: pd.concat([t] * 3, ignore_index=True))
    )
    with pytest.warns(UserWarning, match="patient_id"):
        assert fairviz.sweep(X, y, sensitive_features=sex, **ONE_MODEL).points["accuracy"][0] < 0.7
    kept = fairviz.sweep(X, y, sensitive_features=sex, keep=["patient_id"], **ONE_MODEL)
    assert kept.task.split_by is None and kept.points["accuracy"][0] > 0.9
    task = build_task(X, y, sex, random_split=True)
    assert task.info.split_by is None and list(task.features) == ["x"]


def test_a_salary_that_repeats_by_person_governs_the_split_and_stays_a_feature(tmp_path):
    table = make_panel("salary").assign(salary=lambda table: 30_000 + 61 * table["salary"])
    uploads = Uploads(tmp_path)
    task = uploads.task(read_file(table.to_csv(index=False).encode()), fairviz.Roles(**ROLES))
    assert list(task.features) == ["salary", "x"] and task.info.split_by.column == "salary"
    assert rebuild_task(task.info.recipe, uploads).info.digest == task.info.digest
    assert restore_task(task.info, uploads).info.digest == task.info.digest


LEAKS = {
    "amount after the outcome": lambda y, random: y * random.uniform(100, 900, len(y)).round(2),
    "amount for most outcomes": lambda y, random: (
        y * (random.random(len(y)) < 0.7) * random.uniform(1, 9, len(y))
    ),
    "flag in one class": lambda y, random: np.where(y == 1, "x", None),
    "reason in one class": lambda y, random: np.where(y == 0, random.choice(list("abcdef"), len(y)), None),
    "row number with gaps": lambda y, random: y.rank(method="first") * 7,
    "copy with 1% errors": lambda y, random: y ^ (random.random(len(y)) < 0.01),
    "shifted measurement": lambda y, random: y * 8 + random.normal(size=len(y)),
}


@pytest.mark.parametrize("kind", LEAKS)
def test_a_column_that_separates_the_label_is_excluded_unless_kept(tmp_path, kind):
    table = make_table()
    table["extra"] = LEAKS[kind](table["approved"], np.random.default_rng(1))
    assert get_features_by_interface(table, tmp_path) == [["ratio", "years"]] * 4
    assert "extra" in make_task(*get_inputs(table), keep=["extra"]).features


@pytest.mark.parametrize("seed", range(20))
def test_strong_features_and_noise_are_kept_and_a_threshold_is_not(seed):
    generator = np.random.default_rng(seed)
    row_count, positive_fraction = generator.choice([300, 3000]), generator.choice([0.1, 0.5, 0.8])
    latent = generator.normal(size=row_count)
    y = latent > np.quantile(latent, 1 - positive_fraction)
    X = pd.DataFrame(generator.normal(size=(row_count, 50))).add_prefix("noise ")
    X = X.assign(strong=latent + generator.normal(0, 0.5, row_count), latent=np.exp(latent))
    task = build_task(X, y, generator.integers(0, 2, row_count))
    assert set(X) - set(task.features) == {"latent"}


DAYS = pd.Series(pd.date_range("2021-01-01", periods=ROW_COUNT // 2).repeat(2))
DATE_FORMS = {
    "datetime": DAYS,
    "ISO text": DAYS.dt.strftime("%Y-%m-%d"),
    "US text": DAYS.dt.strftime("%m/%d/%Y"),
    "integer": DAYS.dt.strftime("%Y%m%d").astype(int),
    "month": DAYS.dt.to_period("M"),
    "Unix seconds": (DAYS - pd.Timestamp(0)) // pd.Timedelta(seconds=1),
}


@pytest.mark.parametrize("form", DATE_FORMS)
def test_dates_are_no_features_under_a_random_split(tmp_path, form):
    table = make_table().assign(application_date=DATE_FORMS[form])
    assert get_features_by_interface(table, tmp_path) == [["ratio", "years"]] * 4
    with pytest.warns(UserWarning, match="unless the split is by date"):
        make_task(*get_inputs(table))
    assert "application_date" in make_task(*get_inputs(table), keep=["application_date"]).features
    assert "application_date" in make_task(*get_inputs(table), date=DAYS).features


@pytest.mark.filterwarnings("ignore:Left out")
def test_row_numbers_and_notes_belong_to_the_file_that_was_given(tmp_path):
    table = make_table()
    unlabelled = table.head(7).assign(approved=np.nan)
    variants = [table, pd.concat([unlabelled, table]), pd.concat([table, unlabelled])]
    sweep_ids = []
    for index, variant in enumerate(variants):
        variant.to_csv(path := tmp_path / f"{index}.csv", index=False)
        sweep_ids.append(fairviz.sweep(path, roles=ROLES, **ONE_MODEL).id)
    for sweep_id, variant in zip(sweep_ids, variants, strict=True):
        sweep = fairviz.load(sweep_id)
        rows = sweep.test_rows()
        assert rows["ratio"].tolist() == variant["ratio"].iloc[rows.index - 1].tolist()
        assert any("7 rows" in note for note in sweep.task.notes) == (variant is not table)


def test_a_sweep_that_was_stored_under_other_defaults_finds_its_rows(tmp_path):
    table = make_panel("patient_id").assign(applied=DAYS)
    uploads, stored = Uploads(tmp_path), read_file(table.to_csv(index=False).encode())
    task = uploads.task(stored, fairviz.Roles(**ROLES, keep=["patient_id", "applied"]))
    roles = {name: value for name, value in task.info.recipe["roles"].items() if name != "keep"}
    restored = restore_task(
        task.info.model_copy(update={"recipe": task.info.recipe | {"roles": roles}}), uploads
    )
    pd.testing.assert_frame_equal(restored.features, task.features)


def test_an_ordered_categorical_label_has_sorted_classes():
    X, y, sex = get_inputs(make_table())
    grades = pd.Series(pd.Categorical.from_codes(y, ["low", "high"], ordered=True))
    model = fairviz.FairClassifier(random_state=0).fit(X, grades, sensitive_features=sex)
    assert model.classes_.tolist() == ["high", "low"]
    assert get_scorer("roc_auc")(model, X, grades) > 0.9
    assert (model.predict(X) == grades).mean() == model.score(X, grades) > 0.8


def test_bytes_labels_come_back_as_bytes(tmp_path):
    table = make_table().assign(approved=lambda table: table["approved"].map({0: "bad", 1: "good"}))
    header = "@relation loans\n@attribute ratio real\n@attribute years real\n@attribute sex {female,male}\n"
    text = f"{header}@attribute approved {{good,bad}}\n@data\n{table.to_csv(index=False, header=False)}"
    X, y, sex = get_inputs(pd.DataFrame(arff.loadarff(io.StringIO(text))[0]))
    model = fairviz.FairClassifier(random_state=0, positive=b"good").fit(X, y, sensitive_features=sex)
    assert model.classes_.tolist() == [b"bad", b"good"]
    assert (model.predict(X) == y).mean() == model.score(X, y) > 0.8
    assert (
        fairviz.load(model.save(tmp_path / "loans.fvmodel")).predict(X).tolist() == model.predict(X).tolist()
    )
