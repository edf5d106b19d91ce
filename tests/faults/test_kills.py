from benchmarks.kills import Trial
from fairviz import paths


def test_killing_a_worker_and_then_the_dashboard_loses_nothing_and_leaves_nothing(monkeypatch):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")  # joblib counts the cores
    trial = Trial(paths.home(), seed=0)
    trial.round(saving=True)
    with trial.restart():
        assert trial.saved and trial.seen["interrupted jobs"]
