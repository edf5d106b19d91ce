import pytest
from streamlit.testing.v1 import AppTest

from fairviz import paths
from fairviz.data.catalog import load_task
from fairviz.methods import METHODS, method_class
from fairviz.sweeps.spec import resolve_spec
from fairviz.sweeps.store import Store
from fairviz.ui.role_fields import LEFT_OUT
from tests.data.test_acs import ARCHIVE, site  # noqa: F401 (points every test away from the Census Bureau)


def form(recipe, start):
    import streamlit as st

    from fairviz.ui.method_form import pick_method, pick_spec
    from fairviz.ui.task_picker import pick_task, show_groups
    from fairviz.ui.text import errors_shown

    st.session_state.task = st.session_state.spec = None
    if task := pick_task("t", recipe):
        st.session_state.task = task.info
        show_groups(task.info)
        method, criterion = pick_method("t", len(task.info.classes), start)
        with errors_shown():
            areas = st.container(), st.container()
            st.session_state.spec = pick_spec("t", task.info, method, criterion, start, *areas)


def opened(recipe=None, start=None):
    app = AppTest.from_function(form, args=(recipe, start), default_timeout=120).run()
    assert not app.exception
    return app


def labelled(widgets, label):
    return next(widget for widget in widgets if widget.label == label)


@pytest.mark.parametrize("method", METHODS)
def test_an_untouched_form_asks_for_what_the_command_line_would(method):
    app, task = opened({"name": "german"}), load_task("german").info
    labelled(app.selectbox, "Method").set_value(method).run()
    assert app.session_state.spec.sweep_id(app.session_state.task) == resolve_spec(task, method).sweep_id(
        task
    )
    if method_class(method).paper_weights:
        labelled(app.selectbox, "Preset").set_value("paper").run()
        assert app.session_state.spec == resolve_spec(task, method, preset="paper")


def test_the_form_reopens_with_every_choice_of_a_job():
    groups = {"race": {"Other": None, "Asian": "Few", "Native American": "Few"}}
    rule = {"kind": "top", "share": 0.07}
    task = load_task("compas", ["sex", "race"], groups, rule, label="decile score", classes=2).info
    settings = {"learning_rate": 1.25e-7, "encoder": (), "epochs": 2, "balance": True, "schedule": "constant"}
    spec = resolve_spec(task, "fsns", weights=[0, 1 / 3, 7], repeats=3, seed=9, settings=settings)
    state = opened(task.recipe, spec).session_state
    assert (state.task.digest, state.spec) == (task.digest, spec)


def test_values_are_merged_or_left_out_and_small_cells_are_warned_of():
    app = opened({"name": "compas"})
    assert not app.warning
    labelled(app.selectbox, "Group for Asian").set_value("Asian").run()
    assert "Asian" in app.session_state.task.group_names and "under 50 rows" in app.warning[0].value
    labelled(app.selectbox, "Group for Asian").set_value(LEFT_OUT).run()
    assert app.session_state.task.digest == load_task("compas").info.digest


@pytest.mark.parametrize(("label", "text"), [("Effort", "lots"), ("Weights (λ_fair)", "0, one")])
def test_a_bad_field_says_why_and_stays_as_typed(label, text):
    app = opened({"name": "german"})
    labelled(app.text_input, label).set_value(text).run()
    assert app.session_state.spec is None and text.split()[-1] in app.error[0].value
    assert labelled(app.text_input, label).value == text


def test_states_are_downloaded_only_on_request(site):  # noqa: F811
    app = opened()
    labelled(app.selectbox, "Data set").set_value("acs-income").run()
    labelled(app.multiselect, "States").set_value(["VT"]).run()
    assert not site.requests
    labelled(app.button, "Download").click().run()
    assert "could not be downloaded" in app.error[0].value
    labelled(app.multiselect, "States").set_value(["RI"]).run()
    labelled(app.button, "Download").click().run()
    assert len(app.run().session_state.task.classes) == 3 and site.requests.count(ARCHIVE) == 1


def train_page(**query):
    app = AppTest.from_file(paths.app_folder() / "pages" / "train.py", default_timeout=120)
    app.session_state["workers-warmed"] = True
    app.session_state["train-dataset"] = "german"
    app.query_params.update(query)
    assert not app.run().exception
    return app


def test_an_unknown_job_or_sweep_says_what_happened_above_the_form():
    assert "This job is no longer known" in train_page(job="gone").info[0].value
    app = train_page(sweep="gone")
    assert "may have been deleted" in app.error[0].value and not labelled(app.button, "Train").disabled


def test_a_ready_made_sweep_shows_no_time_from_another_machine():
    size = train_page(sweep=Store().listing()[0][0].id).caption[0].value
    assert "12 weights" in size and "Trained in" not in size
