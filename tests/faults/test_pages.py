"""Damaged, newer, deleted and interrupted sweeps, on every page and command that reads one."""

import json
import os
import shutil
import subprocess
import sys
from datetime import UTC, datetime

import pytest
from click.testing import CliRunner
from streamlit.testing.v1 import AppTest

from fairviz import paths
from fairviz.cli import main
from fairviz.errors import FairvizError
from fairviz.sweeps import job_list
from fairviz.sweeps.executors import InlineExecutor
from fairviz.sweeps.job_list import Jobs
from fairviz.sweeps.job_notes import JobNote
from fairviz.sweeps.jobs import Job
from fairviz.sweeps.store import Store
from fairviz.sweeps.sweep import Sweep
from tests.faults.support import small_spec, until

(EXPORT,) = (paths.app_folder() / "tests/take_away/format-1").glob("*.fvsweep")
FILES = ["sweep.json", "counts.parquet", "curves.parquet", "parameters-0.safetensors"]
FILES += ["embedding.parquet", "leakage.parquet", "references.parquet"]
NAVIGATION = """
import streamlit as st
names = dict.fromkeys([st.session_state.opened, "explore", "train", "report", "data", "audit"])
st.navigation([st.Page(f"pages/{name}.py") for name in names]).run()
"""


@pytest.fixture
def visit(tmp_path):
    """Pages link to each other, which needs a navigation like app.py's."""
    (tmp_path / "app.py").write_text(NAVIGATION)
    shutil.copytree(paths.app_folder() / "pages", tmp_path / "pages")

    def visit(page, **query):
        app = AppTest.from_file(tmp_path / "app.py", default_timeout=120)
        app.query_params.update(query)
        for key, value in {"opened": page, "workers-warmed": True, "study-dataset": "german"}.items():
            app.session_state[key] = value
        return app.run()

    return visit


def said(app):
    assert not app.exception
    return " ".join(alert.value for alert in [*app.error, *app.warning]).replace("\\", "")


@pytest.fixture
def copy(store):
    """The user's own copy of a ready-made sweep, which Compare shows too."""
    (shipped,) = store.ready_made.glob("german-match-*")
    return store.sweep_at(shutil.copytree(shipped, store.own / shipped.name))


@pytest.mark.parametrize("name", [*FILES, "newer"])
def test_a_cut_or_newer_file_is_named_wherever_it_is_needed(visit, copy, store, name, tmp_path):
    path = copy.folder / ("sweep.json" if name == "newer" else name)
    whole = path.read_bytes()
    newer = name == "newer" and json.dumps(json.loads(whole) | {"format_version": 2, "novel": 1}).encode()
    path.write_bytes(newer or whole[: len(whole) // 2])
    message = "newer fairviz" if newer else f"{name} is missing or damaged"

    needs = {"explore": "counts embedding leakage references", "report": "counts", "train": "curves"}
    for page, parts in needs.items():
        if path.stem in ["sweep", *parts.split()]:
            assert message in said(visit(page, sweep=copy.id)), page

    commands = {
        f"sweeps export {copy.id} -o {tmp_path / 'out'}": path.stem,
        f"report {copy.id} -o {tmp_path / 'out.html'}": "counts",
        f"predict {copy.id} --weight 1 --test-rows": "parameters-0",
        f"person {copy.id} --typical": "parameters-0",
    }
    for command, part in commands.items():
        if path.stem in ("sweep", part):
            result = CliRunner().invoke(main, command)
            assert result.exit_code == 1 and message in result.output, command
    listed = CliRunner().invoke(main, "sweeps list")
    assert listed.exit_code == 0 and "german-fsns" in listed.output
    assert CliRunner().invoke(main, f"sweeps delete {copy.id} --yes").exit_code == 0


@pytest.mark.parametrize("newer", [False, True])
def test_the_studies_name_a_sweep_that_does_not_open_and_the_lessons_do_without_it(visit, store, newer):
    (shipped,) = (
        path
        for path in store.ready_made.glob("german-fsns-*")
        if store.sweep_at(path).spec.setup.preset == "default"
    )
    folder = shutil.copytree(shipped, store.own / shipped.name)
    (folder / ("sweep.json" if newer else "counts.parquet")).write_text('{"format_version": 2}')
    message = "newer fairviz" if newer else "counts.parquet is missing or damaged"
    compare = visit("compare")
    assert message in said(compare) and compare.get("bidi_component")
    assert message in said(visit("robustness"))
    assert not said(visit("learn", lesson="front"))


@pytest.mark.parametrize("page", ["explore", "report", "train"])
def test_a_sweep_deleted_while_on_screen(visit, sweep, store, page):
    app = visit(page, sweep=sweep.id)
    assert not app.error and "deleted" not in said(app)
    store.delete(sweep.id)
    assert "may have been deleted" in said(app.run())


@pytest.mark.parametrize("ask", [Sweep.has_parameters, lambda sweep: sweep.part("leakage")])
def test_a_deleted_sweep_does_not_pass_for_one_without_a_part(sweep, store, ask):
    store.delete(sweep.id)
    with pytest.raises(FairvizError, match="has been deleted"):
        ask(sweep)


@pytest.mark.skipif(not shutil.which("setpriv"), reason="root ignores modes unless it drops its capabilities")
def test_real_permissions_are_told_in_words(sweep, store):
    script = """
import os, sys
from click.testing import CliRunner
from fairviz.cli import main
own, sweep, export = sys.argv[1:]
for path, mode, command in [
    (own, 0o500, ["import", export]),
    (own, 0o500, ["delete", sweep, "--yes"]),
    (f"{own}/{sweep}/sweep.json", 0, ["list"]),
    (os.path.dirname(own), 0, ["list"]),
]:
    os.chmod(path, mode)
    print(CliRunner().invoke(main, ["sweeps", *command], catch_exceptions=False).stderr.strip())
    os.chmod(path, 0o700)
"""
    unprivileged = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] * (os.geteuid() == 0)
    command = [*unprivileged, sys.executable, "-c", script, store.own, sweep.id, EXPORT]
    lines = subprocess.check_output(command, text=True).splitlines()
    causes = ["Allow writing there", "Allow writing there", "no permission to read", "Allow reading it"]
    assert all(cause in line for cause, line in zip(causes, lines, strict=True)), lines
    assert len(store.open(sweep.id).points) == 2


def test_a_data_folder_that_cannot_be_written_still_shows_the_ready_made(visit, store):
    store.own.parent.write_text("a file, so that not even root can make a folder here")
    assert not said(visit("explore"))
    result = CliRunner().invoke(main, ["sweeps", "import", str(EXPORT)])
    assert result.exit_code == 1 and "set FAIRVIZ_HOME" in result.output


def left_note(task, spec, store, process_id):
    fields = {"device": "cpu", "analyses": (), "started": datetime.now(UTC)}
    note = JobNote(id=f"job{spec.seed}", task=task.info, spec=spec, process_id=process_id, **fields)
    store.job_notes.add(note)
    return note


@pytest.fixture
def ended_process():
    with subprocess.Popen([sys.executable, "-c", ""]) as process:
        return process.pid


def test_an_interrupted_job_says_so_and_one_press_runs_it_again(
    visit, task, store, ended_process, monkeypatch
):
    monkeypatch.setattr(job_list, "Job", lambda *given: Job(*given, InlineExecutor))
    note = left_note(task, small_spec(task), store, ended_process)
    app = visit("explore")
    assert "1 job was interrupted before the dashboard restarted: German credit · age · Match" in said(app)
    next(button for button in app.button if button.label == "Run again").click().run()
    assert not app.exception
    until(lambda: store.find(note.sweep_id) and not store.job_notes.all())


def test_only_unfinished_jobs_of_ended_dashboards_count_as_interrupted(task, sweep, store, ended_process):
    cut_off = left_note(task, small_spec(task, 1), store, ended_process)
    left_note(task, sweep.spec, store, ended_process)
    elsewhere = left_note(task, small_spec(task, 2), store, os.getpid())
    (store.job_notes.folder / "cut.json").write_text('{"id": ')
    jobs = Jobs(Store())
    assert jobs.interrupted() == [cut_off]
    jobs.dismiss([cut_off])
    assert store.job_notes.all() == [elsewhere]


def test_only_what_an_ended_process_left_is_cleared(store, ended_process):
    left = [store.own / f".sweep.pid{ended_process}-1a", store.uploads.folder / f".pid{ended_process}-x_1"]
    kept = [store.own / f".sweep.pid{os.getpid()}-1a", store.own / ".the-users-own"]
    for folder in [*left, *kept]:
        folder.mkdir(parents=True)
        (folder / "counts.parquet").touch()
    (store.own / "sweep").mkdir()
    (store.own / "sweep" / f".leakage.parquet.pid{ended_process}-1a").touch()
    store.clear_leftovers()
    assert set(store.own.parent.glob("**/.*")) == set(kept)
