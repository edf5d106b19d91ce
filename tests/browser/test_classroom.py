import re

import pandas as pd
import pytest
from playwright.sync_api import expect

from fairviz.sweeps.store import Store
from fairviz.ui.server.identity import HOST_COOKIE, new_token
from scripts.dashboard import serve_classroom
from tests.browser.conftest import fresh_visitor
from tests.browser.test_train import button, query
from tests.data.files import loans
from tests.take_away.loans import train_loans

FILE = {"name": "Secret book.csv", "mimeType": "text/csv", "buffer": loans().to_csv(index=False).encode()}


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("classroom")


@pytest.fixture(scope="module")
def room(browser, home):
    with serve_classroom(home) as room:
        yield room


@pytest.fixture
def first(browser, room):
    with fresh_visitor(browser, room.address) as page:
        yield page


@pytest.fixture
def second(browser, room):
    with fresh_visitor(browser, room.address) as page:
        yield page


def options(page, name):
    box = page.get_by_role("combobox", name=name)
    expect(box).to_be_visible()
    # While the page is still loading, the list may not stay open.
    expect(page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")
    box.press("ArrowDown")
    expect(page.get_by_role("option").first).to_be_visible()
    return " | ".join(page.get_by_role("option").all_inner_texts())


def test_visitors_see_a_sweep_once_the_host_shares_it_and_never_its_rows(first, second, room, home):
    host, visitor, sweep = first, second, train_loans(home, seed=1)
    visitor.goto(f"/?sweep={sweep.id}")
    expect(visitor.get_by_text("There is no sweep")).to_be_visible()

    host.goto(room.host_link)
    assert "key" not in host.url
    button(host, "Host").click()
    host.get_by_role("dialog").get_by_text(sweep.name).click()
    expect(host.get_by_text("Visitors see 1 sweep of yours")).to_be_visible()

    visitor.goto("/train")
    assert options(visitor, "Curves of a finished sweep").startswith(f"Shared: {sweep.name} | ")
    visitor.goto("/")
    expect(visitor.get_by_role("combobox", name="Sweep")).to_have_value(f"Shared: {sweep.name}")
    expect(visitor.get_by_role("slider", name=re.compile("λ_fair"))).to_be_visible()
    expect(button(visitor, "Host")).to_have_count(0)
    button(visitor, "Take away").click()
    expect(visitor.get_by_role("dialog")).to_contain_text("are not here")
    expect(button(visitor, "Predictions")).to_have_count(0)

    # Damage that fairviz foresees, and damage that it does not.
    curves = sweep.folder / "curves.parquet"
    damages = {"is missing or damaged": b"", "Something went wrong": pd.DataFrame({"a": [1]}).to_parquet()}
    for message, content in damages.items():
        curves.write_bytes(content)
        visitor.goto(f"/train?sweep={sweep.id}")
        expect(visitor.get_by_role("alert")).to_contain_text(message)
        assert not re.search(f"{home.name}|Traceback|KeyError", visitor.locator("body").inner_text())
    Store(home / "sweeps").delete(sweep.id)


def test_the_host_of_an_earlier_start_is_told_how_to_get_back(first, room):
    first.context.add_cookies([{"name": HOST_COOKIE, "value": new_token(), "url": room.address}])
    first.goto("/learn")
    notice = first.get_by_text("this browser is no longer the host")
    expect(notice).to_be_visible()
    first.goto(room.host_link)
    expect(button(first, "Host")).to_be_visible()
    expect(first.locator(".fv-marker")).to_be_visible()
    expect(notice).to_have_count(0)


def test_two_visitors_cannot_reach_each_others_work(first, second):
    first.goto("/data")
    first.locator("input[type=file]").set_input_files(FILE)
    button(first, "Train").click()
    expect(first).to_have_url(re.compile(r"/train\?job="))
    job_link = first.url
    second.goto(job_link)
    expect(second.get_by_text("This job is no longer known")).to_be_visible()
    expect(button(second, "Cancel")).to_have_count(0)
    offered = options(second, "Data set")
    assert "German" in offered and "Secret book" not in offered and "ACS" not in offered

    expect(first).to_have_url(re.compile(r"/\?sweep=.*&weight="), timeout=240_000)
    first.reload()
    button(first, "Take away").click()
    with first.expect_download() as saved:
        button(first, "Predictions").click()
    link = saved.value.url
    assert "approved" in saved.value.path().read_text(encoding="utf-8-sig")
    assert second.request.get(link).status == 404
    assert first.request.get(link).status == 200  # so it was refused, and had not just expired
    secret = next(
        cookie["value"] for cookie in first.context.cookies() if cookie["name"] == "fairviz-visitor"
    )
    assert secret not in job_link + first.url + link + first.evaluate("document.cookie")

    for path in ("/", "/train"):
        second.goto(f"{path}?sweep={query(first)['sweep']}")
        expect(second.get_by_text("There is no sweep")).to_be_visible()
        assert "Secret book" not in second.locator("body").inner_text()
    for page, sees in [(first, True), (second, False)]:
        page.goto("/data")
        assert ("Secret book" in options(page, "Or pick a table")) == sees
