import numpy as np
import pandas as pd
import pytest

from fairviz.data.identifiers import find_person_column, is_identifier

ROW_COUNT = 1200
GENERATOR = np.random.default_rng(0)
PERSON_IDS = GENERATOR.permutation(np.repeat(np.arange(200), 6))
GROUP_CODES = GENERATOR.integers(0, 2, 200)[PERSON_IDS]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("entity_id", np.arange(ROW_COUNT)),
        ("line", np.arange(ROW_COUNT)),
        ("account_id", PERSON_IDS),
        ("RespondentID", PERSON_IDS % 12),
        ("subject", PERSON_IDS),
        ("contact", [f"user{index}@example.org" for index in PERSON_IDS]),
        ("file", [f"P{index:05}" for index in PERSON_IDS]),
    ],
)
def test_unique_and_repeating_keys_are_identifiers(name, values):
    assert is_identifier(pd.Series(values, name=name))


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("age", PERSON_IDS % 60),
        ("no of customer calls", PERSON_IDS),
        ("admission_type_id", PERSON_IDS % 8),
        ("county_id", PERSON_IDS),
        ("income", GENERATOR.permutation(10**6)[:ROW_COUNT]),
        ("ratio", GENERATOR.random(ROW_COUNT)),
        ("applied", pd.date_range("2020-01-01", periods=ROW_COUNT)),
    ],
)
def test_measurements_and_categories_are_not_identifiers(name, values):
    column = pd.Series(values, name=name)
    assert not is_identifier(column)
    assert find_person_column(column.to_frame(), GENERATOR.integers(0, 2, ROW_COUNT)) is None


def test_the_person_is_preferred_to_other_keys():
    table = pd.DataFrame({"visit_id": range(ROW_COUNT), "ward_id": PERSON_IDS % 40, "patient_id": PERSON_IDS})
    assert find_person_column(table) == "patient_id"


def test_a_key_with_any_name_is_found_by_its_constant_group():
    assert find_person_column(pd.DataFrame({"who": PERSON_IDS}), GROUP_CODES) == "who"
    assert (
        find_person_column(pd.DataFrame({"born": 1900 + PERSON_IDS}), (PERSON_IDS > 90).astype(int)) is None
    )
