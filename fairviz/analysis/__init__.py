"""What is worked out from a trained stack, beyond its counts."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    import pandas as pd


class RunOptions(NamedTuple):
    """How an analysis runs: its device, and the weight that it does first.

    `report` is given the rows so far, so that a page can show them before the rest.
    """

    device: str = "cpu"
    first_weight_index: int = 0
    report: "Callable[[pd.DataFrame], None] | None" = None


DEFAULT_RUN_OPTIONS = RunOptions()


class Analysis(NamedTuple):
    """Each `function(task, split, model)` in fairviz/analysis/<name>.py makes rows of the part of that name.

    One that `learns_labels` also takes `train_labels`, which stand in for a poisoned sweep's clean ones. One
    that `is_incremental` or `trains_method` also takes `options`.
    """

    functions: tuple[str, ...]
    title: str
    every_repeat: bool
    needs_representation: bool = True
    learns_labels: bool = False
    is_incremental: bool = False
    trains_method: bool = False


# Loaded on use, because they import torch, scikit-learn or openTSNE.
ANALYSES = {
    "embedding": Analysis(("embed",), "t-SNE", every_repeat=False, is_incremental=True),
    "leakage": Analysis(
        ("probe_inputs", "probe_representations"),
        "leakage probes",
        every_repeat=True,
        learns_labels=True,
        is_incremental=True,
    ),
    "references": Analysis(
        ("fit_references",),
        "reference models",
        every_repeat=True,
        needs_representation=False,
        learns_labels=True,
    ),
    "downstream": Analysis(
        ("train_downstream",), "downstream classifiers", every_repeat=True, learns_labels=True
    ),
    "folds": Analysis(
        ("cross_validate",), "five-fold study", every_repeat=False, learns_labels=True, trains_method=True
    ),
}
DEFAULT_ANALYSES = ("embedding", "leakage", "references")
