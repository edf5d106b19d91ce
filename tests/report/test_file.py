import html
import re
import shlex
from contextlib import nullcontext

import numpy as np
import pandas as pd
import pytest
import streamlit as st
from click.testing import CliRunner
from streamlit.testing.v1 import AppTest

import fairviz
from fairviz import paths
from fairviz.cli import main
from fairviz.cli.task_choice import TaskChoice
from fairviz.data.catalog import load_task
from fairviz.sweeps import jobs
from fairviz.views.report import document
from tests.report.sweeps import COLLAPSED, FAIRER, UNFAIR, add_pictures, data_of, page_of, text_of, written
from tests.views.sweeps import train


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)))


def commands_of(page):
    return [
        shlex.split(html.unescape(re.sub("</?span>", "", line)))[1:]
        for line in re.findall("<pre>(.*?)</pre>", page)
    ]


def own_task(folder):
    rng = np.random.default_rng(0)
    skill = rng.normal(size=900)
    table = {"name": [f"Quuxley {row}" for row in range(900)], "pay": 7654321.5 + 1000 * skill}
    table |= {"town": rng.choice(["Xanadu", "Shangri"], 900), "sex": rng.choice(["f", "m"], 900)}
    table["repaid"] = np.where(skill + rng.normal(size=900) > 0, "yes", "no")
    pd.DataFrame(table).to_csv(folder / "loans.csv", index=False)
    where = (("town", "Xanadu"),)
    return TaskChoice(str(folder / "loans.csv"), ("sex",), label="repaid", positive="yes", where=where).load()


def built_in_task(_):
    groups = {"race": {"Asian": None, "Native American": None, "Hispanic": "Other"}}
    return load_task("compas", ["race"], groups, {"kind": "top", "share": 0.35})


@pytest.mark.parametrize("make_task", [own_task, built_in_task])
def test_its_commands_reproduce_it_and_it_holds_no_row_or_path(tmp_path, monkeypatch, make_task):
    sweep = train(paths.home(), make_task(tmp_path), weights=(0, 0.3, 3), effort=0.5, method="match")
    page = fairviz.report(sweep, tmp_path / "first.html", weight=3, pins=[0.3]).read_text()
    assert not [text for text in ("Quuxley", "Xanadu", "Shangri", "76543", str(tmp_path)) if text in page]
    assert sweep.task.digest in text_of(page, "reproduce")

    def name_the_sweep(self, task, spec, *_, **__):
        raise fairviz.FairvizError(spec.sweep_id(task.info))

    train_again, report_again = commands_of(page)
    monkeypatch.setattr(jobs.Job, "__init__", name_the_sweep)
    monkeypatch.setattr("fairviz.cli.train.workers", lambda *_: nullcontext())
    assert f"Error: {sweep.id}" in run(*train_again).output
    monkeypatch.chdir(tmp_path)
    assert "Wrote report.html" in run(*report_again).output
    same = (tmp_path / "report.html").read_text() == page
    assert same


def test_bad_input_is_explained_and_overwrites_nothing(tmp_path):
    sweep, table = written(tmp_path / "s", [UNFAIR, FAIRER]), tmp_path / "loans.csv"
    table.write_text("kept")
    for arguments, message in [
        ((sweep.folder, "-o", table), "end its name in .html"),
        ((sweep.folder, "-o", tmp_path / "none" / "r.html"), "There is no folder"),
        ((sweep.folder, "-o", tmp_path / "r.html", "--title", "x" * 201), "at most 200"),
        (("nothing", "-o", tmp_path / "r.html"), "neither a file nor the id"),
    ]:
        result = run("report", *arguments)
        assert (result.exit_code, message in result.output) == (1, True)
    assert table.read_text() == "kept"
    assert not (tmp_path / "r.html").exists()


def test_a_sweep_too_large_for_the_file_loses_levels_then_weights(tmp_path, monkeypatch):
    sweep = written(tmp_path / "s", [UNFAIR] * 7 + [FAIRER] + [UNFAIR] * 12)
    add_pictures(sweep, [0, 1] * 500, [0, 0, 1, 1] * 250, levels=3)
    whole = page_of(sweep, pins=[3])
    monkeypatch.setattr(document, "MOST_BYTES", len(whole.encode()) - 500_000)
    with pytest.warns(UserWarning, match="of the 20 weights and the pictures of the earlier levels"):
        path = fairviz.report(sweep, tmp_path / "r.html", pins=[3], notes='"' * document.LONGEST_NOTES)
    assert path.stat().st_size <= document.MOST_BYTES
    page = path.read_text()
    data, whole_data = data_of(page), data_of(whole)
    weights = [point["weight"] for point in data["points"]]
    assert {0, 3, 7} < set(weights)
    assert weights[data["start"]["point"]] == weights[data["gaps"]["equalized-odds"]["recommended"]] == 7
    assert data["scatter"]["levels"] == {"3": [whole_data["scatter"]["levels"]["3"][int(w)] for w in weights]}
    assert text_of(page, "options") == text_of(whole, "options")
    monkeypatch.setattr(document, "MOST_BYTES", 1_000_000)
    with pytest.raises(fairviz.FairvizError, match="over 1 MB"):
        page_of(sweep)


def test_the_page_explains_a_weight_that_cannot_be_proposed():
    sweep = written(paths.home() / "sweeps" / "table-match-0123456789", [UNFAIR, COLLAPSED])
    st.cache_resource.clear()
    app = AppTest.from_file(paths.app_folder() / "pages" / "report.py", default_timeout=120)
    app.query_params["sweep"] = sweep.id
    app.run()
    assert (len(app.exception), len(app.error), len(app.button)) == (0, 0, 1)
    next(box for box in app.selectbox if box.label == "Proposed weight").set_value(1.0).run()
    assert "same answer" in app.error[0].value
    assert not app.button
    st.cache_resource.clear()
