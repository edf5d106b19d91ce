from streamlit.testing.v1 import AppTest

from fairviz.errors import FairvizError
from fairviz.sweeps.job_list import Jobs
from fairviz.sweeps.store import Store


def render_page():
    """COMPAS with CFair is pretrained but lacks the five folds. With seed 1 it is untrained."""
    from fairviz.data.catalog import load_task
    from fairviz.sweeps.grid import Protocol
    from fairviz.ui.missing import gather

    task = load_task("compas")
    protocols = Protocol(), Protocol(seed=1)
    gather([protocol.cells([task], ["cfair"], analyses=["folds"])[0] for protocol in protocols])


def test_the_last_job_of_a_quota_goes_to_an_untrained_sweep(monkeypatch):
    started_ids = []

    def start_one_job(self, task, spec, **options):
        if started_ids:
            raise FairvizError("The job limit is reached.")
        started_ids.append(spec.sweep_id(task.info))

    monkeypatch.setattr(Jobs, "start", start_one_job)
    app = AppTest.from_function(render_page, default_timeout=120).run()
    assert "Not trained yet" in app.markdown[0].value and "Still to add" in app.markdown[0].value
    app.button[0].click().run()
    assert len(started_ids) == 1 and Store().find(started_ids[0]) is None
