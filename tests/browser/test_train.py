import re

from playwright.sync_api import expect

from fairviz.data.catalog import load_task
from fairviz.sweeps.spec import resolve_spec
from fairviz.sweeps.store import Store
from tests.browser.test_explore import expect_point, manage, query

WEIGHTS = "Weights (λ_fair)"


def button(page, name):
    return page.get_by_role("button", name=re.compile(rf"\b{name}$"))


def choose(page, dataset, fields):
    page.goto("/train")
    expect(button(page, "Train")).to_be_enabled()
    page.get_by_role("combobox", name="Data set").click()
    page.get_by_role("option", name=dataset).click()
    expect(page.get_by_text("48,842 rows")).to_have_count(0)
    page.get_by_text("Preset, weights").click()
    page.get_by_text("The method's settings").click()
    for label, text in fields.items():
        page.get_by_label(label, exact=True).fill(text)
        page.get_by_label(label, exact=True).press("Enter")
    expect(page.get_by_text(f"{len(fields[WEIGHTS].split(','))} weights ×")).to_be_visible()


def expect_curves_to_move(page):
    line = page.get_by_role("img", name="Validation accuracy").locator("path").first
    expect(line).not_to_have_attribute("d", line.get_attribute("d"))


def test_a_job_survives_a_refresh_and_a_change_of_page_and_can_be_cancelled(page):
    choose(page, "German credit", {"Effort": "400", "Repeats": "1", WEIGHTS: "0, 1, 2, 3"})
    button(page, "Train").click()
    expect(page.get_by_text(re.compile("about .* left"))).to_be_visible()
    job = query(page)["job"]
    page.reload()
    expect(page.get_by_text(re.compile(r"CPU · [\d,.]+ steps/s · about .+ left"))).to_be_visible()
    expect_curves_to_move(page)

    page.get_by_role("link", name="Learn").click()
    expect(button(page, "Cancel")).to_have_count(0)
    page.get_by_role("link", name="Train").first.click()
    page.get_by_role("link", name="Curves").click()
    expect(page.get_by_role("heading", name="German credit")).to_be_visible()
    assert query(page) == {"job": job}
    expect(button(page, "Cancel")).to_have_count(1)
    button(page, "Cancel").click()
    expect(page.get_by_text("was cancelled")).to_be_visible()
    expect(page.get_by_label("Effort", exact=True)).to_have_value("400")


def test_a_failure_shows_its_cause_and_another_try_leads_to_a_slider_that_works(page, dashboard_home):
    task = load_task("german").info
    sweep_id = resolve_spec(task, weights=[0, 6], repeats=1, seed=21, settings={"effort": 1}).sweep_id(task)
    in_the_way = dashboard_home / "sweeps" / sweep_id
    in_the_way.parent.mkdir(exist_ok=True)
    in_the_way.touch()
    choose(page, "German credit", {"Effort": "1", "Repeats": "1", "Seed": "21", WEIGHTS: "0, 6"})
    button(page, "Train").click()
    expect(page.get_by_role("alert").filter(has_text="failed")).to_contain_text("Cannot write to")
    failed_address = page.url
    in_the_way.unlink()

    button(page, "Train").click()
    expect(page).to_have_url(re.compile(rf"/\?sweep={sweep_id}"))
    sweep = Store(dashboard_home / "sweeps").open(sweep_id)
    manage(page, "Rename")
    page.get_by_role("textbox", name="Name").fill("Typed while the analyses arrive")
    expect(page.get_by_text("Computing")).to_have_count(0, timeout=180_000)
    button(page, "Save").click()
    expect(page.get_by_role("dialog")).to_be_hidden()
    assert sweep.name == "Typed while the analyses arrive"
    expect(page.locator(".fv-attacks")).to_contain_text("from raw features")
    for point, key in enumerate(["Home", "End"]):
        page.get_by_role("slider", name=re.compile("λ_fair")).press(key)
        expect_point(page, sweep, point)

    page.goto(failed_address)
    expect(page.get_by_text("Already trained")).to_be_visible()
    # Neither way back to the form may repeat the choice, or prevent the next.
    for way_back in button(page, "Train another"), page.get_by_role("link", name="Train"):
        page.get_by_role("combobox", name="finished sweep").click()
        page.get_by_role("option").first.click()
        expect(page.get_by_text("Trained in")).to_be_visible()
        page.get_by_role("button", name="6", exact=True).hover()
        curves = sweep.curves.query("weight == 6 and series == 'validation accuracy'")
        expect(page.locator(".latest").first).to_have_text(f"λ = 6: {curves['value'].iloc[-1]:.3f}")
        way_back.click()
        expect(button(page, "Train")).to_be_enabled()
        assert query(page) == {}
