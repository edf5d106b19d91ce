import gzip
import io
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fairviz
from fairviz.data.encoding import Encoder
from fairviz.data.formats import grid
from fairviz.data.groups import group_positions
from fairviz.data.reading import ReadOptions, read_file
from fairviz.data.task import make_task
from fairviz.errors import FairvizError
from tests.data.files import as_german_spreadsheet, loans

LOANS = loans(80)
CSV = LOANS.to_csv(index=False)
HEADER, BODY = CSV.split("\n", 1)


def read(text, name="t.csv", **options):
    return read_file(text.encode() if isinstance(text, str) else text, name, ReadOptions(**options))


def column(*cells, **options):
    """Beside a column of words, and in a file whose delimiter says nothing about decimals."""
    values = read("a;b\n" + "".join(f"{cell};x\n" for cell in cells), **options).frame["a"]
    return values.astype(object).where(values.notna(), None).tolist()


def workbook(sheets, **options):
    content = io.BytesIO()
    with pd.ExcelWriter(content, engine="openpyxl") as writer:
        for name, table in sheets.items():
            table.to_excel(writer, sheet_name=name, index=False, **options)
    return content.getvalue()


def zipped(members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return content.getvalue()


def test_a_clean_file_reads_as_it_was_written():
    table = read(CSV)
    assert table.notes == () and table.header_row == 1
    assert table.frame.astype(object).equals(LOANS.astype(object))
    assert {"None", "NA"} < set(table.frame["cover"])


SAVED = {
    "german.csv": as_german_spreadsheet(LOANS),
    "mark.csv": CSV.encode("utf-8-sig"),
    "unicode.txt": LOANS.to_csv(index=False, sep="\t").encode("utf-16"),
    "title.csv": f"Loans,,,\nExported,2024\n\n{CSV}",
    "two-headers.csv": "," + ",".join(f"X{n}" for n in range(9)) + f"\n{CSV}",
    "units.csv": f"{HEADER}\n,,years,cm,€,,,,€,\n{BODY}",
    "empty-rows.csv": CSV.replace("\n", "\n\n,,,,,,,,,\n  \n"),
    "spaces.csv": CSV.replace(",", " , "),
    "case.csv": CSV.replace("Female", "FEMALE", 2).replace("yes", "Yes.", 1),
    "footer.csv": f"{CSV}Total,,,,99,,,,,\nSource: our books\n",
    "trailing.csv": f"{HEADER}\n" + BODY.replace("\n", ",\n"),
    "pasted.csv": CSV.replace("\n1005,", f"\n{HEADER}\n1005,"),
    "floats.csv": LOANS.astype({"age": float}).to_csv(index=False),
    "money.csv": LOANS.assign(income=LOANS["income"].map("${:,}".format)).to_csv(index=False),
    "american.csv": LOANS.to_csv(index=False, date_format="%m/%d/%y"),
    "months.csv": LOANS.to_csv(index=False, date_format="%b %d, %Y"),
    "book.XLSX": workbook({"About": LOANS[:1], "Loans": LOANS}, startrow=2, startcol=1),
    "shuffled-index.parquet": LOANS.set_axis(LOANS.index[::-1].tolist()).to_parquet(),
}


@pytest.mark.parametrize("name", SAVED)
def test_files_as_people_save_them_give_the_clean_table(name):
    table, clean = read(SAVED[name], name), read(CSV)
    pd.testing.assert_frame_equal(table.frame, clean.frame)
    assert table.id == clean.id


def test_an_old_excel_workbook_keeps_its_codes_amounts_and_dates():
    """loans.xls was written with xlwt. It has a title, an error cell, a total and a second sheet."""
    path = Path(__file__).with_name("loans.xls")
    frame = read_file(path).frame
    assert frame.iloc[0].tolist() == ["007", "Köln", 1234.5, pd.Timestamp(2024, 1, 31), "True", 1]
    assert frame["amount"].isna().tolist() == [False, True, True, False]
    with pytest.raises(FairvizError, match="damaged"):
        read(path.read_bytes()[:2000], "cut.xls")


def test_what_was_changed_is_said(tmp_path):
    (path := tmp_path / "loans.csv").write_bytes(SAVED["german.csv"])
    with pytest.warns(UserWarning) as caught:
        assert fairviz.read_table(path).shape == LOANS.shape
    said = " ".join(str(warning.message) for warning in caught)
    assert "header is row 3" in said and 'decimal comma: "height"' in said and "1252" in said


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1", "NA", "n/a", "", "?", "-", "None", "#DIV/0!", "NULL"], [1, *[None] * 8]),
        (["NA", "None", "Nan", "N/A", "null", "EU"], ["NA", "None", "Nan", None, None, "EU"]),
        (["1.234,5", "1.000", "2 000", "−3", "(4,5)", "6-"], [1234.5, 1000, 2000, -3, -4.5, -6]),
        (["1,234.5", "1,000", "1e3", "12.5%"], [1234.5, 1000, 1000, 0.125]),
        (["007", "120"], ["007", "120"]),
        (["12345678901234567", "12345678901234568"], ["12345678901234567", "12345678901234568"]),
        ([*["1,5"] * 9, "about 2"], [*["1.5"] * 9, "about 2"]),
        (["13/01/2024 2:30 PM", "02/03/2024"], [pd.Timestamp(2024, 1, 13, 14, 30), pd.Timestamp(2024, 3, 2)]),
        (["2024-01-02", "13/01/2024"], [pd.Timestamp(2024, 1, 2), pd.Timestamp(2024, 1, 13)]),
    ],
)
def test_cells(cells, values):
    assert column(*cells) == values


def test_what_is_truly_ambiguous_is_refused_until_the_user_says():
    with pytest.raises(FairvizError, match=r'"a" holds "1,234".*decimal mark'):
        column("1,234", "7")
    assert column("1,234", decimal=",") == [1.234] and column("1,234", decimal=".") == [1234]
    with pytest.raises(FairvizError, match=r'"03/04/2024".*day or the month'):
        column("03/04/2024")
    assert [column("03/04/2024", day_first=first)[0].month for first in (True, False)] == [4, 3]
    with pytest.raises(FairvizError, match=r"13/01/2024.*01/13/2024"):
        column("13/01/2024", "01/13/2024")
    assert read("a;b\n1.234;0,5\n").frame["a"].tolist() == [1234]


def test_the_header_can_be_absent_or_corrected():
    assert read(BODY).frame.shape == LOANS.shape and read(BODY).header_row == 0
    assert read(SAVED["two-headers.csv"], header_row=1).frame.columns[:2].tolist() == ["column 1", "X0"]
    assert read("town,2019,2020\nA,1,2\nB,3,4\n").header_row == 1
    assert read("sex,n\nF,five\nF,1\nM,2\nM,3\n").header_row == 1
    assert len(read(SAVED["book.XLSX"], "book.xlsx", sheet="About").frame) == 1


def test_two_columns_with_one_name_are_renamed_visibly():
    table = read("a,a,a (2)\n1,2,3\n")
    assert table.frame.iloc[0].to_dict() == {"a": 1, "a (3)": 2, "a (2)": 3} and '"a (3)"' in table.notes[0]


def test_cells_as_typed_line_up_with_the_clean_rows():
    table = read_file(b"a;b\n1,50;MALE\n;\n2,0;male\n", as_typed=True)
    assert table.typed.to_numpy().tolist() == [["1,50", "MALE"], ["2,0", "male"]]
    assert table.frame["a"].tolist() == [1.5, 2]


def test_a_new_file_is_encoded_as_the_training_file_was():
    table = LOANS.assign(branch=np.resize(["007", "120", "031"], 80), kind=np.resize(["1", "2", "B"], 80))
    old = read(table.to_csv(index=False)).frame
    task = make_task(old, old["approved"], old["gender"])
    encoder = Encoder.fit(task.features, task.y)
    numeric = table["kind"] != "B"
    respelled = table[numeric].assign(
        town=table["town"].str.upper(),
        gender=" " + table["gender"].str.lower(),
        branch=table["branch"].astype(int),
    )
    new = read(as_german_spreadsheet(respelled.astype({"kind": float}).rename(columns=str.title))).frame
    encoded = encoder.transform(new)
    assert not encoded.unknown
    np.testing.assert_array_equal(encoded.dense(), encoder.transform(old[numeric]).dense())
    np.testing.assert_array_equal(group_positions(task.info, new), task.a[numeric])


def test_thousands_of_values_make_a_narrow_encoding():
    table = read("code,y\n" + "".join(f"c{n % 25_000},{n % 2}\n" for n in range(30_000))).frame
    assert table["code"].nunique() == 25_000 and Encoder.fit(table[["code"]], table["y"]).width <= 257


def stray_cell():
    book, content = openpyxl.Workbook(), io.BytesIO()
    book.active["A1"], book.active["XFD1048576"] = "a", 1
    book.save(content)
    return content.getvalue()


REFUSED = {
    "a.json": (b"{}", r"does not read \.json"),
    "a.tar.gz": (gzip.compress(b"a,b"), r"\.tar archives"),
    "cut.csv.gz": (gzip.compress(CSV.encode())[:-20], "damaged"),
    "two.zip": (zipped({"a.csv": CSV, "b.csv": CSV}), '"a.csv", "b.csv"'),
    "sparse.arff": ("@relation a\n@attribute x real\n@data\n{0 1}\n", "sparse ARFF"),
    "gzip.csv": (gzip.compress(CSV.encode()), "gzip"),
    "pdf.csv": (b"%PDF-1.7\n\0\1", "pdf"),
    "json.csv": (b'[{"a": 1, "b": 2},\n{"a": 1, "b": 2}]', "JSON"),
    "book.csv": (SAVED["book.XLSX"], "not text"),
    "text.xlsx": (CSV, "no Excel workbook"),
    "zip.xlsx": (zipped({"a.csv": CSV}), "ZIP archive"),
    "cut.parquet": (LOANS.to_parquet()[:-20], "damaged"),
    "empty.csv": (b"", "empty"),
    "header.csv": (HEADER, "no rows"),
    "long.csv": ("a,b\n1,2\n3,4,5\n6,7\n", "Row 3 has 3 cells"),
    "cut.csv": (CSV[:-30], "Row 81 has"),
    "quote.csv": ('a,b\n1,x\n2,"yes\n' + "3,no\n" * 9, '"yes" is never closed'),
    "wide.csv": (",".join(f"c{n}" for n in range(20_001)) + "\n" + "1," * 20_000 + "1\n", "limit is 20,000"),
    "stray.xlsx": (stray_cell(), "stray cells"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_other_files_are_refused_by_name(name):
    content, message = REFUSED[name]
    with pytest.raises(FairvizError, match=f"^{name}: .*{message}"):
        read(content, name)


@pytest.mark.parametrize("limit", ["MAX_FILE_BYTES", "MAX_UNPACKED_BYTES", "MAX_ROWS", "MAX_CELLS"])
@pytest.mark.parametrize("name", ["mark.csv", "book.XLSX", "shuffled-index.parquet"])
def test_limits_hold_for_every_format(monkeypatch, limit, name):
    monkeypatch.setattr(
        grid, "MAX_FILE_BYTES" if (limit, name) == ("MAX_UNPACKED_BYTES", "mark.csv") else limit, 50
    )
    with pytest.raises(FairvizError, match="the limit is"):
        read(SAVED[name], name)


@settings(max_examples=20)
@given(
    st.lists(st.integers(-(10**9), 10**9), min_size=1, max_size=8), st.sampled_from([",.", ".,", " ,", "'."])
)
def test_amounts_survive_every_locale(cents, marks):
    texts = [f"{amount / 100:,.2f}".translate(str.maketrans(",.", marks)) for amount in cents]
    assert column(*texts, delimiter=";") == [amount / 100 for amount in cents]


@settings(max_examples=80)
@given(
    st.lists(
        st.sampled_from([*'a1,;"\n\r .-/%é(', "1/2/03", "NA", "2024-13-01", "9e999", "25:61"]), max_size=30
    )
)
def test_any_text_is_read_or_refused_with_a_message(pieces):
    try:
        frame = read("".join(pieces)).frame
    except FairvizError as error:
        assert str(error).startswith("t.csv: ")
    else:
        assert frame.columns.is_unique and len(frame)


def test_excels_serial_numbers_are_dates_only_among_dates():
    table = read_file(b"day,pay\n2022-04-03,44681\n44681,52000\n44682.5,61000\n")
    assert table.frame["day"].astype(str).str[:13].tolist() == [
        "2022-04-03 00",
        "2022-04-30 00",
        "2022-05-01 12",
    ]
    assert table.frame["pay"].tolist() == [44681, 52000, 61000]
    assert "Excel's dates" in table.notes[0]


@settings(max_examples=60)
@given(st.lists(st.text("ab'\"\\~!`,;|#%&", min_size=2), min_size=2, max_size=3), st.sampled_from(",;\t"))
def test_punctuation_in_cells_does_not_hide_the_delimiter(words, delimiter):
    table = LOANS.iloc[:30, :2].assign(note=np.resize([f"n{word}n" for word in words], 30), last="x")
    assert read(table.to_csv(index=False, sep=delimiter)).frame["note"].tolist() == table["note"].tolist()
