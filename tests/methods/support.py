"""Tables with a planted bias, and ways to drive a method in a test."""

import numpy as np
import pandas as pd
import torch

from fairviz.data.encoding import Encoder
from fairviz.data.split import split_rows
from fairviz.data.task import make_task
from fairviz.methods import METHODS, method_class
from fairviz.metrics.gaps import gap
from fairviz.metrics.rates import accuracy
from fairviz.sweeps.spec import resolve_spec
from fairviz.sweeps.units import train_repeat
from fairviz.training.loop import Loop
from fairviz.training.rows import Rows
from fairviz.training.setup import resolve_setup

# torch has no meta kernel for Adam with a tensor learning rate. It works in place, so no shape changes.
_META_KERNELS = torch.library.Library("aten", "IMPL")
for _name in ("_fused_adam_.tensor_lr", "_fused_adamw_.tensor_lr"):
    _META_KERNELS.impl(_name, lambda *args, **kwargs: None, "Meta")
# Every method with each of its criteria, then with its paper preset.
CONFIGURATIONS = [(name, aim, "default") for name in METHODS for aim in method_class(name).criteria]
CONFIGURATIONS += [(name, None, "paper") for name in METHODS if method_class(name).paper_weights]


def planted_task(rows=6000, groups=2, classes=2, bias=1.0, seed=0):
    """The label follows a skill and, by `bias`, the group. A proxy gives the group away."""
    rng = np.random.default_rng(seed)
    a = rng.integers(groups, size=rows)
    side = 2 * a / (groups - 1) - 1
    skill = rng.normal(size=rows)
    merit = 2 * skill + bias * side + rng.normal(size=rows)
    y = np.digitize(merit, np.quantile(merit, np.arange(1, classes) / classes))
    features = pd.DataFrame(
        {
            "skill": skill,
            "proxy": side + 0.3 * rng.normal(size=rows),
            "region": rng.choice(["north", "south", "east"], rows),
        }
    )
    return make_task(features, y, pd.Series(a, name="group").map("group {}".format))


def make_loop(
    task, method, weights, criterion=None, preset="default", device="cpu", capture=None, **settings
):
    """An untrained method and its loop. `loop.batch()` draws a batch; iterating over the loop trains."""
    setup = resolve_setup(task.info, method, criterion, preset, settings)
    rows = split_rows(task, 0, 0).train
    encoder = Encoder.fit(task.features.iloc[rows], task.y[rows], setup.encoding)
    train = Rows(encoder.transform(task.features.iloc[rows]), task.y[rows], task.a[rows])
    model = setup.build(task.info, encoder)
    seed = np.random.SeedSequence(0)
    return model, Loop(model, train, task.info, weights, seed, torch.device(device), capture=capture)


def slide(task, method, weights, criterion=None, **settings):
    """Accuracy and the gap that the method aims at, for each weight, on all held-out rows."""
    spec = resolve_spec(task.info, method, criterion=criterion, weights=weights, settings=settings, repeats=1)
    counts = train_repeat(task, spec, 0, "cpu", None).paired.sum(axis=(0, -2))
    return accuracy(counts), gap(counts, spec.setup.criterion, task.info.positive)
