"""ACSIncome and ACSTravelTime (Ding, Hardt, Miller and Schmidt 2021) from the Bureau's person files."""

import csv
import zipfile
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

import pandas as pd
import pyarrow
import pyarrow.csv

from fairviz import classroom
from fairviz.data import census
from fairviz.data.datasets import ACS_RACES
from fairviz.errors import FairvizError

NUMBERS = {
    "AGEP": "age",
    "WKHP": "hours per week",
    "POVPIP": "income as % of poverty line",
    "PINCP": "income",
    "JWMNP": "minutes to work",
}
CATEGORIES = {
    "COW": "class of worker",
    "SCHL": "education",
    "MAR": "marital status",
    "OCCP": "occupation",
    "POBP": "place of birth",
    "RELP": "relationship",
    "SEX": "sex",
    "RAC1P": "race",
    "DIS": "disability",
    "ESP": "parents' employment",
    "MIG": "same home a year ago",
    "PUMA": "home area",
    "ST": "state",
    "CIT": "citizenship",
    "JWTR": "transport",
    "POWPUMA": "work area",
}
# Groups are named by us, so that they read the same with and without the Bureau's dictionary.
GROUP_NAMES = {
    "SEX": {1: "Male", 2: "Female"},
    "RAC1P": dict(enumerate(ACS_RACES, start=1)),
    "DIS": {1: "With a disability", 2: "Without a disability"},
}
COLUMNS = {
    "acs-income": "AGEP COW SCHL MAR OCCP POBP RELP WKHP SEX RAC1P PINCP",
    "acs-travel-time": "AGEP SCHL MAR SEX DIS ESP MIG RELP RAC1P PUMA ST CIT OCCP JWTR POWPUMA POVPIP JWMNP",
}
FILTERS = {
    "acs-income": "AGEP > 16 and PWGTP >= 1 and PINCP > 100 and WKHP > 0",
    "acs-travel-time": "AGEP > 16 and PWGTP >= 1 and ESR == 1",
}


def read_acs(
    name: str,
    states: Sequence[str] | None,
    folder: str | Path | None,
    progress: census.Progress,
    use_dictionary: bool,
) -> pd.DataFrame:
    """The task's people in the chosen states, with readable names and the label still a number."""
    if classroom.is_on():
        raise FairvizError(
            "A classroom neither downloads Census files nor reads them from a folder. "
            "The host can train on them with `fairviz train`, and share the sweep."
        )
    columns = COLUMNS[name].split()
    parts = []
    for state in census.chosen_states(states, folder):
        path = census.state_file(state, folder, progress)
        progress(f"Reading {path.name}", 0.0)
        parts.append(_read_state(path, state, [*columns, "PWGTP", "ESR"]).query(FILTERS[name]))
        progress(f"Reading {path.name}", 1.0)
    raw = pd.concat(parts, ignore_index=True)

    if use_dictionary and not folder:
        census.download_dictionary(progress)
    meanings = _dictionary(census.source_folder(folder) / census.DICTIONARY) if use_dictionary else {}
    meanings |= GROUP_NAMES
    if "PUMA" in columns:
        # Area codes start again in each state.
        raw["PUMA"] += raw["ST"] * 100_000
    table = {}
    for column in columns:
        if column in NUMBERS:
            table[NUMBERS[column]] = raw[column]
        else:
            table[CATEGORIES[column]] = _worded(raw[column], meanings.get(column, {}))
    return pd.DataFrame(table)


def _read_state(path: Path, state: str, columns: list[str]) -> pd.DataFrame:
    options = pyarrow.csv.ConvertOptions(
        include_columns=columns,
        column_types=dict.fromkeys(columns, pyarrow.float64()),
        null_values=[" " * width for width in range(8)],
    )
    try:
        with ExitStack() as stack:
            if path.suffix == ".zip":
                file = stack.enter_context(zipfile.ZipFile(path)).open(census.table_name(state))
            else:
                file = path.open("rb")
            return pyarrow.csv.read_csv(stack.enter_context(file), convert_options=options).to_pandas()
    except (*census.BROKEN_ARCHIVE, pyarrow.ArrowInvalid, OSError) as error:
        raise FairvizError(
            f"{path} cannot be read as a 2018 one-year ACS person file ({str(error)[:120]}). "
            "Delete it and fetch it again."
        ) from error


def _dictionary(path: Path) -> dict[str, dict[int, str]]:
    """Each variable's codes and their meanings, from the lines VAL,variable,type,length,min,max,meaning."""
    meanings: dict[str, dict[int, str]] = {}
    if path.is_file():
        for row in csv.reader(path.read_text(encoding="utf-8", errors="replace").splitlines()):
            if len(row) == 7 and row[0] == "VAL" and row[4] == row[5] and row[4].isdecimal():
                meanings.setdefault(row[1], {})[int(row[4])] = row[6]
    return meanings


def _worded(column: pd.Series, meanings: dict[int, str]) -> pd.Series:
    codes, distinct = pd.factorize(column, sort=True)
    names = pd.Index([meanings.get(int(code), f"code {code:.0f}") for code in distinct])
    if names.has_duplicates:
        names = pd.Index([f"{name} ({code:.0f})" for name, code in zip(names, distinct, strict=True)])
    return pd.Series(pd.Categorical.from_codes(codes, names))
