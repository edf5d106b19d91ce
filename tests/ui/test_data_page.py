import pytest
import streamlit as st
from streamlit.testing.v1 import AppTest

from fairviz import paths
from fairviz.data.catalog import load_task
from fairviz.data.reading import read_file
from fairviz.data.roles import Roles
from fairviz.data.uploads import Uploads
from fairviz.sweeps.store import Store
from tests.data.files import as_german_spreadsheet, loans
from tests.ui.test_train_form import labelled

FILE = as_german_spreadsheet(loans())


@pytest.fixture(autouse=True)
def _own_services():
    st.cache_resource.clear()


def uploads():
    return Uploads.beside(Store().own)


def ran(element):
    app = element.run()
    assert not app.exception
    return app


def page(content=None):
    app = AppTest.from_file(paths.app_folder() / "pages" / "data.py", default_timeout=120)
    app.session_state["workers-warmed"] = True
    ran(app)
    return ran(app.file_uploader[0].upload("loans.csv", content)) if content else app


def task(app):
    return app.session_state["data-task"][1]


def picker():
    import streamlit as st

    from fairviz.ui.task_picker import pick_task

    st.session_state.task = pick_task("t")


def test_suggestions_are_changed_saved_offered_elsewhere_and_deleted():
    app = page(FILE)
    assert (task(app).info.label, task(app).info.attributes) == ("approved", ("gender",))
    assert not uploads().tables()
    ran(labelled(app.button, "Leave out").click())
    ran(next(button for button in app.button if button.key and button.key.endswith("loan id")).click())
    assert "loan id" in task(app).features and "paid out" not in task(app).features
    ran(labelled(app.multiselect, "Sensitive columns").set_value(["age"]))
    ran(labelled(app.text_input, "Cut age after").set_value("30, 60"))
    ran(labelled(app.selectbox, "Group for over 60").set_value("(leave out)"))
    assert task(app).info.group_names == ["30 and under", "31 to 60"]
    ran(labelled(app.button, "Save").click())
    (saved,) = uploads().tasks()

    other = ran(AppTest.from_function(picker, default_timeout=120))
    ran(labelled(other.selectbox, "Data set").set_value(saved.id))
    assert other.session_state.task.info.digest == task(app).info.digest

    ran(labelled(app.button, "Delete").click())
    assert not uploads().tables() and "data-task" not in app.session_state
    assert ran(other).session_state.task.info.name == "adult"


def test_a_saved_task_reopens_with_every_role():
    roles = Roles(
        label="Income",
        classes=3,
        favourable="27,701 to 61,848",
        privileged=("Female", "Full"),
        sensitive=["gender", "cover"],
        groupings={"cover": {"merged": {"na": "None"}}},
        drop="town",
        keep="loan id",
        categories="paid out",
        filters=[
            {"column": "age", "low": "20"},
            {"column": "applied", "low": "2023-02-01"},
            {"column": "town", "values": ["Köln", "Zürich"]},
        ],
        rule={"kind": "balanced"},
        date="applied",
    )
    saved = uploads().task(read_file(FILE, "loans.csv"), roles)
    uploads().save_task(saved)
    reopened = ran(labelled(page().button, "Open").click()).session_state["data-privileged"][1]
    assert reopened.info.digest == saved.info.digest


def test_the_audit_opens_its_form_on_the_example_that_it_showed():
    app = ran(AppTest.from_file(paths.app_folder() / "pages" / "audit.py", default_timeout=120))
    shown = app.session_state["audit-sheet"][0]
    assert not app.file_uploader
    app.session_state["audit-form"] = True
    assert ran(app).file_uploader and app.session_state["audit-sheet"][0] == shown


def test_a_built_in_set_opens_on_its_usual_task():
    app = page()
    for name in ("compas", "german"):
        ran(labelled(app.selectbox, "Or pick a table").set_value(name))
        assert task(app).info.digest == load_task(name).info.digest


def test_an_unclear_file_is_explained_and_corrected_in_place():
    app = page(loans().assign(applied="03/04/2024").to_csv(index=False).encode())
    assert "day or the month" in app.error[0].value
    ran(labelled(app.selectbox, "Order of dates").set_value("Month first: 12/31"))
    ran(labelled(app.multiselect, "Keep, though it is left out by default").set_value(["applied"]))
    assert not app.error and task(app).features["applied"][0].month == 3
    ran(labelled(app.number_input, "Header row").set_value(0))
    assert labelled(app.selectbox, "Column to predict").value.startswith("column ")


def test_any_column_as_the_label_gives_a_task_or_a_message():
    app = page(FILE)
    for name, usable in {"applied": False, "gender": False, "height": True, "town": True}.items():
        ran(labelled(app.selectbox, "Column to predict").set_value(name))
        assert (not app.error and task(app).info.label == name) == usable
