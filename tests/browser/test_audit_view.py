"""The Audit page never swaps its table or model, and keeps its view in the address."""

import re

import numpy as np
from playwright.sync_api import expect

from fairviz import audit
from fairviz.sweeps.store import Store
from tests.browser.conftest import fresh_visitor
from tests.browser.test_audit import compas, expect_audit
from tests.metrics.test_alternative import loans


def upload_table(page, table, name="scored.csv"):
    content = table.to_csv(index=False).encode()
    page.locator("input[type=file]").set_input_files(
        {"name": name, "mimeType": "text/csv", "buffer": content}
    )


def select_option(page, field, option):
    page.get_by_role("combobox", name=field).click()
    page.get_by_role("option", name=option).click()


def open_page(page, title):
    page.locator("header").get_by_role("link", name=title).click()


def expect_table_audit(page, table):
    expect_audit(page, audit(table.defaulted, table.flagged, sensitive_features=table.gender))


def find_alternative(page):
    page.get_by_role("button", name="Find a fairer alternative").click()
    expect(page.locator(".fv-alternative .legend")).to_contain_text("Existing model", timeout=180_000)


def test_the_examples_view_survives_a_reload_and_a_change_of_page(page):
    page.goto("/audit")
    page.get_by_role("slider", name="Cut-off for everyone").press("ArrowRight")
    expect(page).to_have_url(re.compile(r"/audit\?threshold=6$"))
    page.reload()
    expect_audit(page, compas(6))
    page.get_by_label("A cut-off for each group").check()
    page.get_by_role("slider", name="Cut-off for Caucasian").press("ArrowLeft")
    expect(page).to_have_url(re.compile(r"threshold=6&threshold=5$"))
    open_page(page, "Learn")
    expect(page.locator(".fv-audit")).to_have_count(0)
    open_page(page, "Audit")
    expect_audit(page, compas({"African-American": 6, "Caucasian": 5}))

    page.get_by_text("Audit your own model").click()
    select_option(page, "Sensitive columns", "sex")
    expect(page.locator(".fv-groups tbody tr")).to_have_count(4)
    expect(page).to_have_url(re.compile("table=compas&audit="))
    page.reload()
    expect(page.locator(".fv-groups tbody tr")).to_have_count(4)


def test_a_filter_from_the_data_page_is_shown_and_removable(page):
    table = loans(1600).dropna().drop(columns=["people", "points"])
    table["region"] = np.where(table.index % 4 == 0, "north", "south")
    page.goto("/data")
    upload_table(page, table, "regions.csv")
    page.get_by_text("Features, row filters").click()
    select_option(page, "Filter rows by", "region")
    page.keyboard.press("Escape")
    select_option(page, "Keep the rows where region is", "north")
    page.keyboard.press("Escape")
    north = table[table.region == "north"]
    expect(page.get_by_text(f"{len(north)} rows in 2 groups")).to_be_visible()
    page.get_by_role("button", name="Audit that model").click()
    expect(
        page.get_by_text(f"Only the rows where region is north: {len(north)} of {len(table):,}")
    ).to_be_visible()
    expect_table_audit(page, north)

    # An upload is not stored, so after a reload the page asks for it and restores the rest.
    page.reload()
    expect(page.get_by_text("Upload the same file to restore its audit")).to_be_visible()
    upload_table(page, table, "regions.csv")
    expect_table_audit(page, north)
    page.get_by_role("combobox", name="Row filters").press("Backspace")
    expect_table_audit(page, table)
    expect(page.get_by_text("Only the rows where")).to_have_count(0)


def test_two_versions_of_a_table_stay_apart(browser, dashboard, dashboard_home, page):
    old = loans(700).dropna().drop(columns=["people", "points"])
    new = old.assign(flagged=(old.strain > 0.1).astype(int))
    page.goto("/audit")
    expect_audit(page, compas(5))
    page.get_by_text("Audit your own model").click()
    for version in (old, new):
        upload_table(page, version, "versions.csv")
        expect(page.locator(".fv-alternative")).to_have_count(0)
        expect_table_audit(page, version)
        find_alternative(page)
    page.locator(".fv-alternative").get_by_role("slider").press("End")
    weight = page.locator(".fv-alternative .fv-weight").inner_text()
    expect(page).to_have_url(re.compile(f"weight={weight}"))
    link = page.url
    with fresh_visitor(browser, dashboard) as colleague:
        colleague.goto(link)
        expect(colleague.locator(".fv-alternative .fv-weight")).to_have_text(weight)
        expect(colleague.locator(".fv-sentence").first).to_have_text(
            page.locator(".fv-sentence").first.inner_text()
        )

    page.get_by_role("link", name="Write a report on it").click()
    report = page.frame_locator("iframe")
    finding = report.locator(".finding").first.inner_text()
    page.get_by_role("textbox", name="Title").fill("The newer model")
    page.keyboard.press("Enter")
    expect(report.locator("h1")).to_have_text("The newer model")
    expect(report.locator(".finding").first).to_have_text(finding)

    # Both versions share one sweep, whose recipe names the older table.
    open_page(page, "Data")
    page.get_by_text("Stored tables and saved tasks").click()
    stored = (
        page.get_by_test_id("stHorizontalBlock")
        .filter(has_text="versions.csv")
        .filter(has_text="Delete the rows")
    )

    def delete_oldest(remaining_count):
        stored.last.get_by_role("button", name="Delete the rows").click()
        page.get_by_role("button", name="Delete", exact=True).click()
        expect(stored).to_have_count(remaining_count)

    delete_oldest(1)
    sweep_id = re.search(r"alternative=([\w-]+)", link)[1]
    sweep = Store(dashboard_home / "sweeps").open(sweep_id)
    assert len(sweep.test_rows())
    delete_oldest(0)
    open_page(page, "Audit")
    expect(page.get_by_text("An example, COMPAS")).to_be_visible()
    expect(page.get_by_text("versions.csv")).to_have_count(0)
