"""Files as UCI, OpenML, R, pandas, Excel and databases write them."""

import bz2
import datetime
import gzip
import io
import json
import lzma
import uuid
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from click.testing import CliRunner
from openpyxl.styles import PatternFill
from pyarrow import parquet

import fairviz
from fairviz.cli import main
from fairviz.data.formats import grid
from fairviz.errors import FairvizError
from tests.data.test_reading import read, zipped


def make_table(seed=0, row_count=1000):
    generator = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "ratio": generator.normal(5, 1, row_count).round(3),
            "years": generator.integers(2, 40, row_count),
            "sex": generator.choice(["female", "male"], row_count),
            "approved": generator.integers(0, 2, row_count),
        }
    )


def get_cells(frame):
    return frame.astype(object).where(frame.notna(), None).to_numpy().tolist()


TABLE = make_table()
CSV = TABLE.to_csv(index=False)
BODY = TABLE.to_csv(index=False, header=False)
ARFF_HEADER = (
    "% Loans, 2024\n@RELATION loans\n\n@attribute 'ratio' real\n@ATTRIBUTE\tyears numeric\n"
    '@attribute "sex" {female, male}\n@attribute approved{0,1}\n@DATA\n% rows\n'
)
HEADERLESS_FILES = {
    "rows.test": BODY,
    "comment.data": f"|exported rows\n{BODY}",
    "comments.data": f"# exported, 2024\n# by us\n\n{BODY}",
    "excel.csv": f"sep=,\n{BODY}",
    "spaces.data": BODY.replace(",", " "),
    "aligned.data-numeric": TABLE.to_string(index=False, header=False) + " \n",
    "tabs-and-spaces.data": BODY.replace(",male", "\tmale")
    .replace(",female", "\tfemale")
    .replace(",", "   "),
    "commented-spaces.data": f"# three words here\n{BODY.replace(',', ' ')}",
}
NAMED_FILES = {
    "table.csv.gz": gzip.compress(CSV.encode()),
    "table.csv.bz2": bz2.compress(CSV.encode()),
    "table.tsv.xz": lzma.compress(CSV.replace(",", "\t").encode()),
    "table.zip": zipped({"data/table.csv": CSV, "__MACOSX/._table.csv": "x"}),
    "table.arff": ARFF_HEADER + BODY.replace("female", "'female'").replace(",", ", "),
    "table.arff.gz": gzip.compress((ARFF_HEADER + BODY).replace("\n", "\r").encode()),
    "quoted.csv": TABLE.to_csv(index=False, quotechar="'", quoting=1),
    "spaces.txt": TABLE.to_csv(index=False, sep=" ", quoting=2),
}


@pytest.mark.parametrize("name", HEADERLESS_FILES)
def test_a_file_without_a_header_keeps_every_row(name):
    table = read(HEADERLESS_FILES[name], name)
    assert table.header_row == 0 and get_cells(table.frame) == get_cells(TABLE)


@pytest.mark.parametrize("name", NAMED_FILES)
def test_other_formats_give_the_clean_table(name):
    assert read(NAMED_FILES[name], name).id == read(CSV).id


@pytest.mark.parametrize("seed", range(25))
def test_a_first_row_is_neither_lost_nor_invented(seed):
    generator = np.random.default_rng(seed)
    table = make_table(seed, 300).assign(
        grade=generator.choice(["high", "low"], 300),
        name=[f"name {chr(97 + n % 26)}{chr(97 + n // 26)}" for n in range(300)],
        year=generator.integers(1990, 2020, 300),
        rank=generator.integers(0, 5, 300),
    )
    table = table[generator.permutation(table.columns)[: generator.integers(3, 9)]].astype(object)
    if seed % 2:
        table.iloc[0, generator.integers(table.shape[1])] = "?"
    for header in (False, True, list(range(table.shape[1]))):
        try:
            assert len(read(table.to_csv(index=False, header=header), "t.data").frame) == 300
        except FairvizError as error:
            assert header is not True and "could be the header" in str(error)


@pytest.mark.parametrize(
    "text",
    [
        "?" + BODY[BODY.index(",") :],
        "Exempt" + BODY[BODY.index(",") :],
        TABLE.assign(
            ratio=np.where(TABLE.ratio > 5, "high", "low"), approved=np.where(TABLE.approved, "yes", "no")
        )
        .drop(columns="years")
        .to_csv(index=False, header=False),
        "1st,male,no\n" * 500 + "crew,female,yes\n" * 500,
        TABLE.set_axis(range(4), axis=1).to_csv(index=False),
        TABLE.set_axis(range(4), axis=1).to_csv(),
        TABLE.drop(columns="sex").set_axis(range(3), axis=1).to_csv(index=False),
        "sex,approved\n" + "female,approved\nmale,denied\n" * 500,
    ],
    ids=range(8),
)
def test_the_header_is_told_from_a_row(text):
    assert len(read(text, "t.data").frame) == 1000


def test_an_ambiguous_first_row_is_a_question():
    text = "1,2,3\n" + pd.DataFrame(np.random.default_rng(0).integers(1, 6, (99, 3))).to_csv(
        index=False, header=False
    )
    with pytest.raises(FairvizError, match=r"could be the header.*header_row"):
        read(text)
    assert [len(read(text, header_row=row).frame) for row in (0, 1)] == [100, 99]


@pytest.mark.parametrize("first_quoted_row", [0, 700])
def test_single_quotes_enclose_a_cell_and_apostrophes_do_not(first_quoted_row):
    cells = ["O'Brien"] * first_quoted_row + ["'clerk, senior'", "driver", r"'it\'s, x'", '"a, b"'] * 250
    rows = [f"{line},{cell}" for line, cell in zip(BODY.splitlines(), cells, strict=False)]
    frame = read("\n".join(["ratio,years,sex,approved,job", *rows])).frame
    assert len(frame) == 1000 and set(frame["job"]) - {"O'Brien"} == {
        "clerk, senior",
        "driver",
        "it's, x",
        "a, b",
    }


@pytest.mark.parametrize("separator", ["\t", " ", ","])
def test_row_names_get_a_column(separator):
    frame = read(TABLE.set_axis(range(1, 1001)).to_csv(sep=separator, index_label=False), "r.txt").frame
    assert list(frame) == ["row name", *TABLE] and get_cells(frame.iloc[:, 1:]) == get_cells(TABLE)


def test_an_unquoted_delimiter_in_every_row_is_not_taken_for_row_names():
    rows = "".join(f"{number},Austin, TX,{number % 2}\n" for number in range(50))
    with pytest.raises(FairvizError, match="Row 2 has 4 cells"):
        read(f"loan id,town,approved\n{rows}")


def test_an_exponent_shows_the_decimal_mark():
    assert read("a\tb\n1.773E+02\tx\n").frame["a"].tolist() == [177.3]


def test_a_compressed_file_cannot_unpack_past_the_limit(monkeypatch):
    monkeypatch.setattr(grid, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(FairvizError, match="unpacks to"):
        read(NAMED_FILES["table.csv.gz"], "table.csv.gz")


def test_only_the_largest_visible_sheet_counts():
    book, content = openpyxl.Workbook(), io.BytesIO()
    book.active.title, book.active.sheet_state = "old", "hidden"
    for sheet, table in (book.active, make_table(1, 300)), (book.create_sheet("loans"), TABLE[:100]):
        for row in [list(table), *get_cells(table)]:
            sheet.append(row)
    book.active = 1
    notes = book.create_sheet("notes")
    notes["AZ1048576"].fill = book["loans"]["AZ1048576"].fill = PatternFill("solid", "FFFF00")
    book.create_sheet("stray")["XFD1048576"] = 1
    book.save(content)
    assert get_cells(read(content.getvalue(), "t.xlsx").frame) == get_cells(TABLE[:100])
    assert len(read(content.getvalue(), "t.xlsx", sheet="old").frame) == 300
    with pytest.raises(FairvizError, match=r'"stray".*stray cells'):
        read(content.getvalue(), "t.xlsx", sheet="stray")


KEYS = [uuid.UUID(int=2**127 + number) for number in range(2)]
END_OF_TIME = datetime.datetime(9999, 12, 31)


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        (pa.array([key.bytes for key in KEYS], pa.uuid()), list(map(str, KEYS))),
        (pa.array([KEYS[0].bytes, None], pa.binary(16)), [str(KEYS[0]), None]),
        (pa.array([b"K\xc3\xb6ln", b"\xff"]), ["Köln", "0xff"]),
        (pa.array([END_OF_TIME, None], pa.timestamp("us")), [END_OF_TIME, None]),
        (pa.array([2**53, 2**53 + 1, None]), [str(2**53), str(2**53 + 1), None]),
        (pa.array([-(2**60), -(2**60) - 1]), [str(-(2**60)), str(-(2**60) - 1)]),
        (pa.array([Decimal(f"{2**53 + n}.00") for n in (0, 1)]), [str(2**53), str(2**53 + 1)]),
        (pa.array([Decimal(f"{2**53}.0{n}") for n in (1, 2)]), [f"{2**53}.01", f"{2**53}.02"]),
        (pa.array([Decimal("1.25"), None]), [1.25, None]),
    ],
)
def test_parquet_types_keep_their_values(column, expected):
    table, content = pa.table({"a": column, "b": range(len(column))}), io.BytesIO()
    parquet.write_table(table, content, use_deprecated_int96_timestamps=True)
    assert [row[0] for row in get_cells(read(content.getvalue(), "t.parquet").frame)] == expected


def test_parquet_periods_are_dates():
    table = pd.DataFrame({"month": pd.PeriodIndex(["2024-03", None], freq="M"), "n": [1, 2]})
    assert get_cells(read(table.to_parquet(), "t.parquet").frame) == [
        [pd.Timestamp(2024, 3, 1), 1],
        [None, 2],
    ]


def inspect_features(path, *options):
    result = CliRunner().invoke(
        main, ["inspect", str(path), "--label", "approved", "--sensitive", "sex", "--json", *options]
    )
    return json.loads(result.stdout)["features"] if result.exit_code == 0 else result.stderr


def test_a_list_column_does_not_prevent_reading_the_others(tmp_path):
    TABLE.assign(tags=[["a", "b"]] * 1000).to_parquet(path := tmp_path / "t.parquet")
    assert inspect_features(path, "--drop", "tags") == ["ratio", "years"]
    with pytest.warns(UserWarning, match='"tags" holds lists'):
        assert fairviz.read_table(path)["tags"].isna().all()


@pytest.mark.filterwarnings("ignore:t.parquet")
def test_limits_apply_after_columns_are_selected(tmp_path, monkeypatch):
    wide = pd.concat([TABLE[:60], pd.DataFrame(np.zeros((60, 2100))).add_prefix("c")], axis="columns")
    wide.to_csv(path := tmp_path / "wide.csv", index=False)
    assert inspect_features(path, "--feature", "ratio") == ["ratio"]
    assert "the limit is 2,000" in inspect_features(path)

    monkeypatch.setattr(grid, "MAX_CELLS", 4000)
    TABLE.assign(extra=1.5).to_parquet(path := tmp_path / "t.parquet")
    assert "the limit is 4,000" in inspect_features(path)
    assert inspect_features(path, "--drop", "Extra") == ["ratio", "years"]
    assert inspect_features(path, "--feature", "years") == ["years"]
    assert list(fairviz.read_table(path, columns=["sex", "years"])) == ["years", "sex"]
    roles = {"label": "approved", "sensitive": "sex", "drop": "extra"}
    assert fairviz.sweep(path, roles=roles, weights=[0], repeats=1).task.rows == 1000
