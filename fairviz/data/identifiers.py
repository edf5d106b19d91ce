"""Detection of identifier columns: row keys, and keys that repeat for each person."""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd

from fairviz.data.values import is_date, is_number, says, to_numbers

# With fewer rows, all-distinct values and a perfect match with another column are often chance.
MIN_ROWS_FOR_ID = 30
# A split by person needs a few people in each of its three parts.
MIN_PERSON_COUNT = 10
# Without a name as evidence, a column with more rows per value than this is a category.
MAX_ROWS_PER_UNNAMED_PERSON = 100
MIN_GROUP_CONSISTENCY = 0.99
# Serial numbers are on average at most this far apart.
MAX_KEY_SPACING = 10
CATEGORY_WORDS = (
    "code zip zipcode postcode type category region state county branch occupation job marriage status"
)

_PATTERN_SAMPLE_SIZE = 200
_NON_PERSON_WORDS = f"{CATEGORY_WORDS} country city district tract industry product department source reason"
_PERSON_NOUNS = (
    "person|individual|customer|cust|client|patient|student|pupil|applicant|candidate|employee|user|member"
    "|subject|participant|respondent|borrower|defendant|claimant|policyholder|account|acct|household"
)
_ID_NAME = re.compile(
    r"(?i:(^|[\W_])(id|uuid|guid|identifier)$|^unnamed: 0$|^id[\W_]|[\W_](no|nr|nbr)\.?$)|[a-z](Id|ID)$"
)
# "Customer no" is an identifier, and "no of customer calls" is not.
_PERSON_NAME = re.compile(
    rf"({_PERSON_NOUNS})[\W_]?(id|uuid|guid|identifier|key|no|nr|nbr|num|number|ref|code|name)\.?$"
    rf"|^id[\W_]?({_PERSON_NOUNS})$|^(ssn|mrn|pid|uid)$",
    re.IGNORECASE,
)
_PERSON_NOUN = re.compile(_PERSON_NOUNS, re.IGNORECASE)
# An e-mail address, a UUID or hash, or a prefixed serial number such as "P00123".
_ID_VALUE = re.compile(r"[^@\s]+@[^@\s]+\.\w+|(?=.*[a-f])[0-9a-f-]{16,}|[a-z]+[-_]?\d{4,}", re.IGNORECASE)


def is_id_name(name: str) -> bool:
    return bool(_ID_NAME.search(name) or _PERSON_NAME.search(name))


def is_identifier(column: pd.Series) -> bool:
    """Whether the values of `column` identify rows or people, uniquely or with repeats."""
    codes = _factorize_keys(column)
    return codes is not None and (_is_row_key(column, codes) or _rank_person_key(column, codes) > 0)


def find_person_column(
    table: pd.DataFrame, group_codes: np.ndarray | None = None, excluded_columns: Collection[str] = ()
) -> str | None:
    """Return the repeating identifier that most likely denotes a person, or None.

    With `group_codes`, a column of many values is also recognized by never changing group within a value.
    """
    candidates = {}
    for name, column in table.items():
        codes = None if name in excluded_columns else _factorize_keys(column)
        if codes is None or not MIN_PERSON_COUNT <= codes.max() + 1 < np.count_nonzero(codes >= 0):
            continue
        rank = _rank_person_key(column, codes)
        if rank or (group_codes is not None and _has_one_group_per_value(column, codes, group_codes)):
            # Among equals the coarser key is safer: a person's accounts then stay in one part too.
            candidates[str(name)] = rank, -codes.max()
    return max(candidates, key=candidates.__getitem__, default=None)


def could_be_amount(column: pd.Series) -> bool:
    """Whether a person's key could also be a constant amount, such as a salary, and so a real feature."""
    if not is_number(column) or is_identifier(column):
        return False
    return bool(column.max() - column.min() > MAX_KEY_SPACING * column.nunique())


def _factorize_keys(column: pd.Series) -> np.ndarray | None:
    """Return codes with -1 for missing values, or None for dates, fractions, containers and short columns."""
    if column.dtype.kind in "mMbc" or is_date(column):
        return None
    if is_number(column) and (np.abs(np.modf(to_numbers(column))[0]) > 0).any():
        return None
    try:
        codes = pd.factorize(column)[0]
    except TypeError:
        return None
    return codes if np.count_nonzero(codes >= 0) >= MIN_ROWS_FOR_ID else None


def _is_row_key(column: pd.Series, codes: np.ndarray) -> bool:
    row_count, distinct_count = np.count_nonzero(codes >= 0), codes.max() + 1
    if is_id_name(str(column.name)):
        return distinct_count > row_count / 2
    if not is_number(column):
        return distinct_count > 0.95 * row_count
    # Amounts can be all distinct too, but they do not fill their range as row numbers do.
    return distinct_count == row_count and np.ptp(to_numbers(column)[codes >= 0]) < 2 * row_count


def _rank_person_key(column: pd.Series, codes: np.ndarray) -> int:
    """Return 2 for a key that is named after a person, 1 for any other key, and 0 for no key."""
    name, distinct_count = str(column.name), codes.max() + 1
    if _PERSON_NAME.search(name):
        return 2 * int(distinct_count >= MIN_PERSON_COUNT)
    if distinct_count < MIN_ROWS_FOR_ID or says(name, _NON_PERSON_WORDS):
        return 0
    if _PERSON_NOUN.fullmatch(name):
        return 2
    if is_id_name(name):
        return 1
    sample = column[codes >= 0].head(_PATTERN_SAMPLE_SIZE)
    return int(not is_number(column) and all(_ID_VALUE.fullmatch(str(value)) for value in sample))


def _has_one_group_per_value(column: pd.Series, codes: np.ndarray, group_codes: np.ndarray) -> bool:
    """Whether the rows that share a value share their group, as a person's rows do."""
    distinct_count = codes.max() + 1
    min_distinct_count = max(MIN_ROWS_FOR_ID, len(codes) / MAX_ROWS_PER_UNNAMED_PERSON)
    if distinct_count < min_distinct_count or says(str(column.name), _NON_PERSON_WORDS):
        return False
    rows = np.flatnonzero(codes >= 0)
    keys = to_numbers(column) if is_number(column) else codes
    rows = rows[np.argsort(keys[rows], kind="stable")]
    same_value, same_group = np.diff(codes[rows]) == 0, np.diff(group_codes[rows]) == 0
    if same_value.sum() < MIN_ROWS_FOR_ID or same_group[same_value].mean() < MIN_GROUP_CONSISTENCY:
        return False
    # A year of birth also determines an age group, but its adjacent values share that group too.
    return bool(same_group[~same_value].mean() < 0.85)
