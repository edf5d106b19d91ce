import pytest
from streamlit.testing.v1 import AppTest

from fairviz.sweeps import files
from fairviz.sweeps.store import Store
from fairviz.ui import availability
from tests.views.sweeps import invented_task, train

HOSTILE = "![x](http://localhost:9/x)"


def one_person(folder):
    from fairviz.sweeps.sweep import Sweep
    from fairviz.ui.person import People, show_person

    show_person(People(Sweep(folder), 1))


def take_away(folder):
    from fairviz.sweeps.sweep import Sweep
    from fairviz.ui.take_away import show_take_away

    show_take_away(Sweep(folder), 1)


def shown(dialog, sweep):
    app = AppTest.from_function(dialog, args=(sweep.folder,), default_timeout=120).run()
    assert not app.exception
    return app


def downloads(app):
    return [button.label for button in app.get("download_button")]


def test_a_model_that_reads_the_group_lets_it_be_changed(sweeps):
    sweep = sweeps["frtrain"]
    app = shown(one_person, sweep)
    scores = []
    for gender in "Female", "Male":
        next(box for box in app.selectbox if box.label == "gender").select(gender).run()
        scores.append(sweep.person({"gender": gender}, test_row=1)["probability of yes"][1])
        assert app.metric[1].value.replace("\\", "") == f"{scores[-1]:.1%}"
    assert scores[0] != scores[1]
    assert downloads(shown(take_away, sweep)) == ["Model", "Predictions", "Whole sweep"]


def test_without_its_rows_a_person_is_typed_in_and_the_model_still_leaves(sweep):
    sweep.uploads.delete(sweep.task.recipe["upload"])
    app = shown(one_person, sweep)
    assert "Upload the same file" in app.info[0].value
    assert app.metric[0].value in ("yes", "no")
    assert downloads(shown(take_away, sweep)) == ["Model", "Whole sweep"]


def test_a_sweep_that_cannot_be_exported_says_why_in_place_of_the_button(sweep):
    (sweep.folder / "curves.parquet").write_bytes(b"PAR1")
    app = shown(take_away, sweep)
    assert "is missing or damaged" in app.error[0].value and "Whole sweep" not in downloads(app)


@pytest.mark.parametrize("dialog", [one_person, take_away])
def test_a_ready_made_sweep_without_parameters_offers_a_copy(dialog, sweep, tmp_path, monkeypatch):
    files.parameters_path(sweep.folder, 0).unlink()
    monkeypatch.setattr(availability, "store", lambda: Store(tmp_path / "own", sweep.folder.parent))
    app = shown(dialog, sweep)
    assert [button.label for button in app.button] == ["Train my own copy"]
    assert "Model" not in downloads(app)


def test_many_classes_have_no_cut_off_and_their_names_stay_text(tmp_path):
    sweep = train(tmp_path, invented_task(classes=(HOSTILE, "b", "c"), positive=HOSTILE), method="fsns")
    app = shown(one_person, sweep)
    texts = [app.metric[1].label, *app.table[0].value.columns]
    assert "Cut" not in "".join(texts)
    assert [text for text in texts if HOSTILE in text.replace("\\", "") and HOSTILE not in text] == texts[::2]
    chances = sweep.person({"skill": 0, "proxy": 0}).filter(like="probability")
    assert chances.sum(axis=1).tolist() == pytest.approx([1] * 4, abs=1e-5)
