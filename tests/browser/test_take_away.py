import re
from pathlib import Path

import pandas as pd
import pytest
from playwright.sync_api import expect

import fairviz
from fairviz.sweeps.store import Store
from tests.browser.test_explore import expect_point, manage, query, visit
from tests.take_away.loans import counted, loans, train_loans

FORMAT_1 = Path(__file__).parents[1] / "take_away" / "format-1"
SMALLEST_TYPE = """root => Math.min(...[...root.querySelectorAll("*")]
  .filter((e) => e.checkVisibility() && [...e.childNodes].some((n) => n.nodeType === 3 && n.data.trim()))
  .map((e) => parseFloat(getComputedStyle(e).fontSize)))"""


@pytest.fixture(scope="module")
def sweep(dashboard_home):
    return train_loans(dashboard_home, seed=1)


def download(page, name, folder):
    with page.expect_download() as saved:
        page.get_by_role("dialog").get_by_role("button", name=re.compile(f"{name}$")).click()
    saved.value.save_as(path := folder / saved.value.suggested_filename)
    return path


def awkward(table):
    """As a European spreadsheet saves it, and as people type."""
    typed = table.assign(
        gender=[name.upper() if row % 9 == 0 else f"{name} " for row, name in enumerate(table["gender"])],
        job=table["job"].replace("clerk", "employé"),
    ).rename(columns={"income": " income (€) "})
    lines = typed.to_csv(index=False, sep=";", decimal=",", na_rep="N/A", date_format="%d.%m.%Y").splitlines()
    text = "\r\n".join(["Loan book, first quarter;;;;;;", ";;;;;;", *lines[:9], ";;;;;;", *lines[9:]])
    return {"name": "Loan book.csv", "mimeType": "text/csv", "buffer": text.encode("cp1252")}


def test_from_an_awkward_file_to_a_downloaded_model(page, dashboard_home, tmp_path):
    file = awkward(loans())
    page.goto("/data")
    page.locator("input[type=file]").set_input_files(file)
    expect(page.get_by_text("Loan book.csv: 600 rows, 7 columns")).to_be_visible()
    page.get_by_role("button", name=re.compile(r"\bTrain$")).click()
    expect(page).to_have_url(re.compile(r"/\?sweep=.*&weight="), timeout=240_000)
    sweep = Store(dashboard_home / "sweeps").open(query(page)["sweep"])
    assert (sweep.task.label, sweep.task.group_names) == ("approved", ["Female", "Male"])

    slider = page.get_by_role("slider", name=re.compile("λ_fair"))
    slider.press("End")
    slider.press("ArrowLeft")
    expect_point(page, sweep, -2)
    shown = page.locator(".fv-explorer tbody td:last-child .fv-count").all_inner_texts()
    page.get_by_role("button", name="Take away").click()
    model = fairviz.load(download(page, "Model", tmp_path))
    tested = pd.read_csv(download(page, "Predictions", tmp_path))
    assert model.fairness_weight == sweep.weights[-2]

    (tmp_path / "again.csv").write_bytes(file["buffer"])
    with pytest.warns(UserWarning, match="again.csv"):
        decisions = model.predict(fairviz.read_table(tmp_path / "again.csv"))
    held_out, decided = loans().iloc[tested["row"] - 1], decisions[tested["row"] - 1]
    assert decided.tolist() == tested["prediction"].tolist()
    assert counted(sweep, held_out, decided) == sweep.counts("test")[0, -2].tolist()
    by_group = pd.Series(decided == "yes").groupby(held_out["gender"].to_numpy())
    assert shown == [f"{picked.sum()} of {len(picked)}" for _, picked in by_group]

    page.get_by_role("tab", name="Decide new rows").click()
    page.get_by_role("dialog").locator("input[type=file]").set_input_files(file)
    everyone = pd.read_csv(download(page, "Decisions", tmp_path), dtype=str)
    assert everyone["prediction"].tolist() == decisions.tolist()
    assert everyone.loc[1, "customer id"] == "000001"
    # Deleting also ends the analyses, which would slow the tests after this one.
    page.keyboard.press("Escape")
    manage(page, "Delete")
    page.get_by_role("button", name="Delete for good").click()
    expect(page).not_to_have_url(re.compile(sweep.id))


def test_downloads_follow_the_slider_and_a_sweep_is_imported(page, dashboard_home, sweep, tmp_path):
    slider = visit(page, sweep)
    for key, weight in ("End", 4), ("ArrowLeft", 1):
        slider.press(key)
        page.get_by_role("button", name="Take away").press("Enter")
        expect(page.get_by_role("dialog")).to_contain_text(f"at λ = {weight},")
        z = pd.read_csv(download(page, "Representation", tmp_path), index_col="row", dtype={"row": int})
        expected = sweep.predict(weight, representation=True).filter(regex=r"^z\d")
        pd.testing.assert_frame_equal(z.astype("float32"), expected)
        exported = download(page, "Whole sweep", tmp_path)
        expect(page.get_by_role("button", name="Whole sweep")).to_be_focused()
        page.keyboard.press("Escape")
        expect(page.get_by_role("dialog")).to_be_hidden()
    pd.testing.assert_frame_equal(fairviz.load(exported).points, sweep.points)

    manage(page, "Import a sweep")
    upload = page.get_by_role("dialog").locator("input[type=file]")
    upload.set_input_files(FORMAT_1 / "loans.fvmodel")
    expect(page.get_by_role("dialog")).to_contain_text("one model, not a sweep")
    upload.set_input_files(FORMAT_1 / "loans.fvsweep")
    expect(page).to_have_url(re.compile(f"sweep={fairviz.load(FORMAT_1 / 'loans').manifest.id}&weight="))
    expect(page.locator(".fv-attacks")).to_contain_text("from raw features")


def test_one_person_is_picked_and_edited(page, sweep):
    visit(page, sweep).press("End")
    page.get_by_role("button", name="One person").click()
    outcome = page.locator(".st-key-person-outcome")
    page.get_by_role("button", name="Next whose decision changes").click()
    changes = (sweep.predict(0)["prediction"] != sweep.predict(4)["prediction"]).to_numpy()
    number = int(changes[1:].argmax()) + 2
    expect(page.get_by_label("Test row, of 90")).to_have_value(str(number))
    expect(outcome).to_contain_text("The decision starts as")
    expect(page.get_by_text("Before your edits")).to_have_count(0)
    page.get_by_label("income", exact=True).fill("90")
    page.get_by_label("income", exact=True).press("Enter")
    last = sweep.person({"income": 90}, test_row=number).iloc[-1]
    expect(outcome.get_by_test_id("stMetricValue")).to_have_text(
        [last["prediction"], f"{last['probability of yes']:.1%}"]
    )
    expect(outcome).to_contain_text("Decision at λ = 4")
    expect(page.get_by_text("Before your edits")).to_be_visible()


def test_presentation_mode_fits_a_projector_in_plain_words(page, sweep):
    page.set_viewport_size({"width": 1280, "height": 720})
    visit(page, sweep, "&weight=0&gap=equalized-odds")
    page.get_by_role("button", name="Present").click()
    stage = page.get_by_role("dialog", name="Presentation")
    page.keyboard.press("End")
    figures = {name: values[0, -1] for name, values in sweep.figures().items()}
    numbers = [f"{figures['accuracy']:.1%}", f"{100 * figures['equalized_odds']:.1f} points"]
    expect(stage.locator(".fv-value:visible")).to_have_text(numbers)
    page.reload()
    expect(stage.locator(".fv-marker")).to_have_text("weight 4")
    assert not re.search(r"λ|Δ|TPR|FPR|EOd|AUC|t-SNE|[Ee]qualized|\bn\b", stage.inner_text())
    assert stage.locator(":is(input, select, button, .modebar):visible").count() == 2
    assert stage.evaluate(SMALLEST_TYPE) >= 16
    for part in stage, stage.locator(".fv-scroller"):
        assert part.evaluate("e => e.scrollHeight <= e.clientHeight && e.scrollWidth <= e.clientWidth")
    page.keyboard.press("Escape")
    expect_point(page, sweep, 2)
    assert "present" not in query(page)
