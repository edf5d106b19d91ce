"""Two stored tables with one name, size and date."""

import pandas as pd
from playwright.sync_api import expect

from fairviz.data.reading import read_file
from fairviz.data.uploads import Uploads


def test_versions_of_a_file_open_their_own_rows_and_are_deleted_apart(page, dashboard_home):
    uploads, table_ids = Uploads(dashboard_home / "uploads"), {}
    for age in ("older", "newest"):
        frame = pd.DataFrame({"sex": ["F", "M"] * 100, "x": range(200), f"{age}_label": [0, 0, 1, 1] * 50})
        table_ids[age] = uploads.add(read_file(frame.to_csv(index=False).encode(), "versions.csv"))

    page.goto("/data")
    picker = page.get_by_role("combobox", name="Or pick a table")
    for age in ("older", "newest"):
        picker.click()
        page.get_by_role("option", name=f"versions.csv ({age}, {table_ids[age][-6:]})").click()
        expect(page.locator(f"input[value='{age}_label']").first).to_be_visible()

    page.get_by_text("Stored tables and saved tasks").click()
    page.locator(f".st-key-ask-{table_ids['older']} button").first.click()
    expect(page.get_by_text("Delete versions.csv (older")).to_be_visible()
    page.get_by_role("button", name="Delete", exact=True).click()
    expect(page.get_by_text("versions.csv (older")).to_have_count(0)
    assert [uploads.has(table_id) for table_id in table_ids.values()] == [False, True]

    # The remaining table's label has changed. It stays selected through the next rerun.
    page.get_by_text("versions.csv: 200 rows").click()
    page.get_by_role("link", name="Learn").click()
    page.get_by_role("link", name="Data").click()
    expect(page.locator("input[value='newest_label']").first).to_be_visible()
    page.reload()
    expect(page.locator("input[value='newest_label']").first).to_be_visible()
    uploads.delete(table_ids["newest"])
