import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fairviz.analysis.screening import screen_columns
from fairviz.data.bins import parse_bins
from fairviz.data.catalog import builtin_roles, load_table, load_task
from fairviz.data.info import Grouping
from fairviz.data.outcomes import suggest_positive
from fairviz.data.reading import read_file
from fairviz.data.recipes import rebuild_task
from fairviz.data.roles import Roles
from fairviz.data.split import split_rows
from fairviz.data.suggest import suggest_categories, suggest_label, suggest_person, suggest_sensitive
from fairviz.data.table_task import table_task
from fairviz.data.uploads import Uploads
from fairviz.errors import FairvizError
from tests.data.files import as_german_spreadsheet, loans

LOANS = loans()


def task_of(table=LOANS, **roles):
    return table_task(table, Roles(**{"label": "approved", "sensitive": "gender"} | roles))


def from_file(table):
    return read_file(table.to_csv(index=False).encode()).frame


def test_roles_are_suggested_from_names_and_values():
    table = LOANS.rename(columns={"approved": "Defaulted"}).assign(zip_code=LOANS["age"] % 7, note="x")
    assert (suggest_label(table), suggest_sensitive(table)) == ("Defaulted", ["gender", "age"])
    assert suggest_categories(table) == ["zip_code"]
    assert suggest_positive(pd.Series(["approved", "approved", "not approved", "denied"])) == "approved"
    for name, is_person in {"patient_id": True, "Customer No.": True, "no of customer calls": False}.items():
        assert (suggest_person(LOANS.assign(**{name: LOANS.index // 2})) == name) == is_person


def test_an_existing_models_output_is_no_feature_unless_kept():
    risk = np.random.default_rng(0).random(len(LOANS))
    band = np.where(risk > 0.4, "refer", "pass")
    table = LOANS.assign(**{"Risk score": risk, "band": band, "credit score": risk[::-1]})
    task = task_of(table)
    assert list(task.features) == [*task_of().features, "credit score"]
    assert '"band" is left out of the features: it restates "Risk score".' in task.info.notes
    assert "Risk score" in task_of(table, keep="risk score").features
    assert "band" not in task_of(table, drop="risk score").features


@pytest.mark.parametrize("name", ["predictor_1", "Predictors", "unpredictable income"])
def test_a_predictor_is_no_prediction(name):
    assert name in task_of(LOANS.assign(**{name: np.random.default_rng(0).random(len(LOANS))})).features


@pytest.mark.parametrize("name", ["compas", "german"])
def test_the_roles_of_a_built_in_set_make_its_task(name):
    assert table_task(load_table(name), builtin_roles(name)).info.digest == load_task(name).info.digest


def test_blank_labels_are_left_out_and_blank_groups_are_shown():
    table = read_file(b"x,sex,y\n1,F,1\n2,M,0\n3,,1\n4,F,\n5,N/A,0\n").frame
    task = table_task(table, Roles(label="y", sensitive="sex"))
    assert task.y.mean() == 0.5 and task.table_rows.tolist() == [0, 1, 2, 4]
    assert dict(zip(task.info.group_names, task.info.cell_sizes, strict=True))["(missing)"] == (1, 1)
    assert "Left out: 1 row with a blank label." in task.info.notes


def test_na_is_no_third_class_but_none_is_a_class():
    with_na, with_none = (
        LOANS.assign(approved=LOANS["approved"].mask(LOANS.index < 9, x)) for x in ("NA", "None")
    )
    assert task_of(from_file(with_na)).info.classes == ("no", "yes")
    assert task_of(from_file(with_none)).info.classes == ("None", "no", "yes")


def test_a_number_as_the_label_is_cut_in_two_or_at_given_edges():
    assert abs(task_of(label="income").y.mean() - 0.5) < 0.01
    bins = parse_bins("25, 60", LOANS["age"])
    task = task_of(LOANS.assign(born=2024 - LOANS["age"]), label="age", label_grouping=Grouping(bins=bins))
    assert "born" not in task.features
    assert task.info.classes == ("25 and under", "26 to 60", "over 60")
    assert task.y.tolist() == ((LOANS["age"] > 25).astype(int) + (LOANS["age"] > 60)).tolist()
    merged = task_of(label="town", label_grouping=Grouping(merged={"köln": "Düsseldorf", "Zürich": None}))
    assert (
        merged.info.classes == ("Düsseldorf", "München")
        and merged.info.rows == (LOANS["town"] != "Zürich").sum()
    )


def test_filters_keep_rows_and_say_where_they_came_from():
    filters = [
        {"column": "Town", "values": ["köln", "Zürich"]},
        {"column": "age", "low": 30},
        {"column": "applied", "high": "2024-06-30"},
    ]
    task = task_of(from_file(LOANS), filters=filters)
    expected = LOANS.query("town in ['Köln', 'Zürich'] and age >= 30 and applied <= '2024-06-30'")
    assert task.table_rows.tolist() == expected.index.tolist()
    assert task.features["income"].tolist() == expected["income"].tolist()


def test_ids_and_copies_are_left_out_until_put_back_and_codes_are_categories():
    table = LOANS.assign(granted=LOANS["approved"].str.upper())
    assert not {"loan id", "granted"} & set(task_of(table).features)
    task = task_of(table, keep=["loan id", "granted"], drop="town", categories="age")
    assert {"loan id", "granted"} < set(task.features) and "town" not in task.features
    assert isinstance(task.features["age"].dtype, pd.CategoricalDtype)


def test_one_word_among_amounts_does_not_make_them_categories():
    task = task_of(from_file(LOANS.assign(income=["ask Bob", *LOANS["income"][1:]])))
    assert task.features["income"][1:].tolist() == LOANS["income"][1:].tolist()
    assert '"income" is read as numbers, and "ask Bob" as blank.' in task.info.notes


@pytest.mark.parametrize(
    ("roles", "message"),
    [
        ({"label": "aproved"}, 'no column "aproved". Choose from "loan id"'),
        ({"sensitive": "approved"}, "is the label"),
        ({"groupings": {"gender": {"merged": {"Femal": "F"}}}}, 'no value "Femal"'),
        ({"filters": [{"column": "age", "low": 200}]}, 'No row is left after the filter on "age"'),
        ({"filters": [{"column": "applied", "low": "soon"}]}, "needs a date"),
        ({"filters": [{"column": "gender", "values": ["Male"]}]}, "two groups are needed"),
        ({"date": "town"}, "no date or number in 400 rows"),
        ({"person": "cover"}, "too few"),
        ({"person": "loan id", "date": "applied"}, "not both"),
    ],
)
def test_wrong_roles_are_refused(roles, message):
    with pytest.raises(FairvizError, match=message):
        task_of(**roles)


@settings(max_examples=10)
@given(st.integers(0, 1_000), st.integers(1, 5))
def test_nobody_is_in_two_parts_of_a_split_by_person(seed, rows_each):
    people = np.random.default_rng(seed).permutation(len(LOANS)) // rows_each
    task = task_of(LOANS.assign(person=people), person="person")
    split = split_rows(task, seed, 0)
    parts = [set(people[rows]) for rows in (split.train, split.validation, split.test)]
    assert sum(map(len, parts)) == len(set(people)) and "person" not in task.features
    assert abs(len(split.test) - 60) <= 2 * rows_each


@pytest.mark.parametrize("when", [LOANS["applied"], 2020 + LOANS.index % 3])
def test_a_split_by_date_tests_on_the_latest_rows(when):
    table = LOANS.assign(applied=when)
    task = task_of(table, date="applied")
    split = split_rows(task, 0, 1)
    train, validation, test = (table["applied"][rows] for rows in (split.train, split.validation, split.test))
    assert train.max() < validation.min() and validation.max() < test.min()
    assert task.info.digest != task_of(table, drop="applied").info.digest


def test_a_group_that_comes_only_after_the_training_dates_is_named():
    table = LOANS.assign(gender=LOANS["gender"].mask(LOANS["applied"] > "2024-11-01", "Other"))
    with pytest.raises(FairvizError, match='training rows hold no "Other"'):
        task_of(table, date="applied")


def test_screening_finds_the_proxy_and_the_leak_but_not_noise():
    table = loans(2_000)
    table["reason"] = np.where((table["approved"] == "no") & (table.index % 20 > 0), table["age"], np.nan)
    table["tag"] = [f"t{n}" for n in np.random.default_rng(1).integers(0, 600, len(table))]
    screening = screen_columns(task_of(table, keep="reason"))
    proxy, runner_up = list(screening.group)[:2]
    # Two normal curves 13 apart with a spread of 6 have an AUC of 0.937.
    assert proxy == "height" and screening.group["height"].value == pytest.approx(0.937, abs=0.02)
    assert screening.group[runner_up].value < 0.56 and abs(screening.label["tag"].value - 0.5) < 0.06
    assert set(screening.suspicious) == {"paid out", "reason"}


def test_rows_are_stored_once_found_again_and_deleted(tmp_path):
    uploads, table = Uploads(tmp_path / "uploads"), read_file(as_german_spreadsheet(LOANS), "loans.csv")
    roles = Roles(label="Approved", sensitive="age", date="applied", categories="paid out")
    task = uploads.task(table, roles)
    uploads.save_task(task)
    uploads.save_task(
        uploads.task(
            read_file(LOANS.to_parquet(), "same.parquet"), Roles(label="approved", sensitive="gender")
        )
    )
    assert [stored.name for stored in uploads.tables()] == ["loans.csv"] and len(uploads.tasks()) == 2
    assert rebuild_task(task.info.recipe, uploads).info.digest == task.info.digest
    for name in ("rows.parquet", "table.json"):
        (uploads.folder / table.id / name).write_bytes(b"cut")
        with pytest.raises(FairvizError, match="damaged"):
            uploads.read(table.id)
        assert uploads.read(uploads.add(table)).frame.equals(table.frame) and len(uploads.tasks()) == 2
    for elsewhere in (table.id, f"../uploads/{table.id}"):
        with pytest.raises(FairvizError, match="not here"):
            rebuild_task(task.info.recipe | {"upload": elsewhere}, Uploads(tmp_path / "other"))

    uploads.delete(table.id)
    assert not list(uploads.folder.iterdir())
    with pytest.raises(FairvizError, match='rows of "loans" are not here: they were deleted'):
        rebuild_task(task.info.recipe, uploads)
    uploads.add(table)
    assert rebuild_task(task.info.recipe, uploads).info.digest == task.info.digest


def test_a_feature_that_the_split_leaves_unlearnable_is_named_before_training():
    days = pd.date_range("2020-01-01", periods=600)
    frame = pd.DataFrame({"day": days, "month": days.strftime("%B %Y"), "y": [0, 1] * 300})
    frame = frame.assign(sex=["F", "F", "M"] * 200, skill=np.arange(600) % 7)
    with pytest.raises(FairvizError, match='Split by "day", most held-out values of "month"'):
        table_task(frame, Roles(label="y", sensitive="sex", date="day"))
    task = table_task(frame, Roles(label="y", sensitive="sex", date="day", drop="month"))
    assert list(task.features) == ["skill"]
