"""Small real sweeps for the tests of views and pages."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd

from fairviz.data.task import make_task
from fairviz.sweeps.runner import analyse_sweep, train_sweep
from fairviz.sweeps.spec import resolve_spec
from fairviz.sweeps.store import Store


def train(home, task, analyses=(), weights=(0, 1, 3, 10), effort=2, repeats=1, method="fsns", **options):
    spec = resolve_spec(
        task.info, method, weights=weights, settings={"effort": effort}, repeats=repeats, **options
    )
    with ThreadPoolExecutor(1) as executor:
        sweep = train_sweep(task, spec, Store(own=home / "sweeps"), executor, "cpu")
        analyse_sweep(sweep, executor, analyses)
    return sweep


def invented_task(groups=("north", "south"), classes=("no", "yes"), rows=600, **options):
    """The label follows a skill and the group, and one feature gives the group away."""
    rng = np.random.default_rng(0)
    group, skill = rng.integers(len(groups), size=rows), rng.normal(size=rows)
    merit = skill + group / len(groups) + rng.normal(scale=0.4, size=rows)
    label = pd.qcut(merit, len(classes), labels=False)
    features = pd.DataFrame({"skill": skill, "proxy": group + rng.normal(scale=0.5, size=rows)})
    outcome = pd.Series(np.array(classes)[label], name="outcome")
    return make_task(features, outcome, pd.Series(np.array(groups)[group], name="region"), **options)


def draw_table(row_count, person_count):
    """Return features, labels, groups and person ids on which an accurate model has a large gap."""
    rng = np.random.default_rng(0)
    person = np.arange(row_count) % person_count
    group, skill = person % 2, rng.normal(size=row_count)
    features = pd.DataFrame({"skill": skill, "proxy": group + rng.normal(scale=0.3, size=row_count)})
    return features, 1 * (skill + group + rng.normal(size=row_count) > 0.5), group, person
