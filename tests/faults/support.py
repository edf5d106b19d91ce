import time

from fairviz.sweeps.executors import InlineExecutor
from fairviz.sweeps.jobs import Job
from fairviz.sweeps.spec import resolve_spec

PATIENCE = 180


def small_spec(task, seed=0, effort=0.1):
    settings = {"effort": effort, "matching_steps": 2}
    return resolve_spec(task.info, "match", weights=[0, 2], repeats=2, seed=seed, settings=settings)


def until(condition, pause=0.02):
    deadline = time.monotonic() + PATIENCE
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(pause)
    return found


def trained(task, spec, store, analyses=()):
    """The ended job, run in this process."""
    job = Job(task, spec, store, "cpu", analyses, InlineExecutor)
    assert job.wait(PATIENCE)
    return job
