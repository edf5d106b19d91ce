"""The address holds the view: after a reload, in another browser and after a visit to another page."""

from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

from scripts.pages import open_page, wait_for
from tests.browser.conftest import fresh_visitor
from tests.browser.test_studies import choose
from tests.views.sweeps import invented_task, train


def get_query(page):
    return parse_qs(urlsplit(page.evaluate("location.href")).query, keep_blank_values=True)


def wait_for_parameter(page, name, value):
    script = "([name, value]) => new URLSearchParams(location.search).getAll(name).includes(value)"
    page.wait_for_function(script, arg=[name, value])


def test_compare_is_restored_from_its_address(page, browser, dashboard):
    def select_task():
        page.get_by_role("combobox", name="Data set").fill("COMPAS")
        page.get_by_role("option", name="COMPAS", exact=True).click()
        wait_for_parameter(page, "task", "compas")

    def select_rule():
        page.get_by_text("Best accuracy under a given gap").click()
        page.get_by_label("Largest gap", exact=True).fill("0.12")
        page.keyboard.press("Enter")
        wait_for_parameter(page, "limit", "0.12")

    page.goto("/compare?method=fsns&method=cfair")
    history_length = page.evaluate("history.length")
    choose(page, "Data", select_task)
    choose(page, "Gap and rule", select_rule)
    page.get_by_role("button", name="CFair").click()
    table = page.locator(".fv-compare-table").first
    expect(table).not_to_contain_text("CFair")
    wait_for(page, ".fv-compare-table")
    expected_query = {"task": ["compas"], "rule": ["gap-limit"], "limit": ["0.12"], "method": ["fsns"]}
    assert get_query(page) == expected_query
    assert page.evaluate("history.length") == history_length
    expected_text = table.text_content()

    with fresh_visitor(browser, dashboard) as colleague:
        colleague.goto(page.evaluate("location.href"))
        expect(colleague.locator(".fv-compare-table").first).to_have_text(expected_text)
        assert get_query(colleague) == expected_query

    open_page(page, "Learn")
    open_page(page, "Compare")
    expect(table).to_have_text(expected_text)
    assert get_query(page) == expected_query


def test_robustness_reads_a_recipe_and_reports_invalid_parameters(page):
    recipe = '{"name":"adult","sensitive":["sex","race"]}'
    page.goto(f"/robustness?task={recipe}&mode=targeted&rate=0.2&reselect=1&seed=-1&gap=none")
    expect(page.get_by_role("heading", name="Adult by sex × race")).to_be_visible()
    expect(page.get_by_role("alert").first).to_contain_text("parameter “seed” is ignored")
    expect(page.get_by_role("radio", name="Targeted")).to_be_checked()
    expect(page.get_by_text("Not trained yet")).to_be_visible()
    assert get_query(page) == {"task": [recipe], "mode": ["targeted"], "rate": ["0.2"], "reselect": ["1"]}


def test_explore_restores_its_weight_gap_level_class_and_limit(page, dashboard_home):
    task = invented_task(classes=("low", "middle", "high"))
    sweep = train(dashboard_home, task, ["embedding"], weights=(0, 3), effort=0.3, method="asae")

    def expect_view(fields):
        for label, value in fields.items():
            expect(page.get_by_label(label, exact=True)).to_have_value(value)
        assert get_query(page) == expected_query

    page.goto(f"/?sweep={sweep.id}")
    fields = {"Gap shown": "equal-opportunity", "Level": "1", "Class": "2"}
    for label, value in fields.items():
        page.get_by_label(label, exact=True).select_option(value)
    for label, value in ("Fairness weight λ_fair", "1"), ("Largest gap I accept", "1.5"):
        page.get_by_label(label).fill(value)
        expected_query = get_query(page)
        page.reload()
        expect_view(fields | {label: value})
        open_page(page, "Learn")
        open_page(page, "Explore")
        expect_view(fields | {label: value})
    assert set(expected_query) == {"sweep", "weight", "gap", "level", "class", "limit"}


@pytest.mark.parametrize(("value", "dialog_count"), [("0", 0), ("false", 0), ("1", 1)])
def test_present_is_a_boolean(page, value, dialog_count):
    page.goto(f"/?weight=0&gap=equalized-odds&present={value}")
    wait_for(page, ".fv-marker")
    assert page.locator("dialog.fv-presentation").count() == dialog_count
