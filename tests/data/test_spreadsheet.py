import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from fairviz.data.spreadsheet import csv_bytes


@given(st.lists(st.none() | st.text("=+-@ \t\r\n\xa0a1٣.e", max_size=4), min_size=1, max_size=8))
def test_a_column_of_text_is_disarmed_as_its_cells_would_be_one_by_one(cells):
    table = pd.DataFrame({"note": [*cells, "=1+1"], "n": 1}, index=[0] * (len(cells) + 1), dtype=object)
    written = csv_bytes(table.astype({"note": "string"}))
    assert written == csv_bytes(table)
    assert written.endswith(b"'=1+1,1\r\n")
