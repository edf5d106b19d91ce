"""Fitting stacks: encode, train, then set the decision rule and calibrate on validation rows."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

import numpy as np
import torch

from fairviz.data.private_encoding import fit_model_encoder
from fairviz.data.split import Split
from fairviz.data.task import Task
from fairviz.training.calibration import MAX_CALIBRATION_ROWS, fit_calibration
from fairviz.training.cpu_replay import capture_cpu_step
from fairviz.training.curves import CurvePoint, CurveRecorder
from fairviz.training.decisions import decide, settle
from fairviz.training.device import one_thread
from fairviz.training.device_selection import DevicePlan, plan_device
from fairviz.training.fitted import Fitted
from fairviz.training.inference import Networks
from fairviz.training.loop import Loop
from fairviz.training.out_of_memory import out_of_memory_explained
from fairviz.training.replay import Capture, capture_cuda_graph
from fairviz.training.rows import Rows
from fairviz.training.setup import Setup
from fairviz.training.streams import run_interleaved
from fairviz.training.workload import Workload

# Called during training with the fraction of the work done, the number of steps done and any new curve
# points. It may raise to stop.
Watcher = Callable[[float, int, list[CurvePoint]], None]
# A step of a shared stage moves one model, and takes about this part of a whole stack's time.
_SHARED_STEP_COST = 0.3
# The steps that one stack queues on a CUDA stream before the next stack's turn.
_STEPS_PER_TURN = 32
_CAPTURES: dict[str, Capture] = {"cpu": capture_cpu_step, "cuda": capture_cuda_graph}

Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass(frozen=True)
class FitRequest:
    """`train_labels` stand in for the labels of `split.train`, to poison them."""

    split: Split
    seed: Sequence[int]
    watcher: Watcher | None = None
    train_labels: np.ndarray | None = None


@dataclass(frozen=True)
class Fit:
    model: Fitted
    curves: list[CurvePoint]
    validation_decisions: np.ndarray


def fit_stack(
    task: Task,
    split: Split,
    setup: Setup,
    weights: Sequence[float],
    seed: Sequence[int],
    device: str = "auto",
    watcher: Watcher | None = None,
    train_labels: np.ndarray | None = None,
) -> Fit:
    plan = plan_device(device, Workload(task, setup, len(weights)))
    return fit_stacks(task, setup, weights, [FitRequest(split, seed, watcher, train_labels)], plan)[0]


@out_of_memory_explained()
@one_thread()
def fit_stacks(
    task: Task, setup: Setup, weights: Sequence[float], requests: Sequence[FitRequest], plan: DevicePlan
) -> list[Fit]:
    """One stack for each of at most `plan.stack_count` requests. Test rows are never read."""
    device = torch.device(plan.name)
    fitters = map_in_threads(partial(_StackFitter, task, setup, weights), requests)
    run_interleaved([fitter.train(device, plan.replays_steps) for fitter in fitters], device)
    if plan.replays_steps and plan.is_gpu:
        torch.cuda.empty_cache()  # a finished graph's memory pool is never reused
    return map_in_threads(_StackFitter.finish, fitters)


def map_in_threads(function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """For the host's part of several repeats, most of which NumPy and torch do without the GIL."""
    if len(items) == 1:
        return [function(items[0])]
    with one_thread(), ThreadPoolExecutor(len(items)) as threads:
        return list(threads.map(function, items))


class _StackFitter:
    """One fit in three phases, of which only `train` uses the device."""

    def __init__(self, task: Task, setup: Setup, weights: Sequence[float], request: FitRequest) -> None:
        self._info, self._setup, self._weights, self._request = task.info, setup, tuple(weights), request
        split = request.split
        self._clean_labels = task.y[split.train]
        labels = self._clean_labels if request.train_labels is None else request.train_labels
        features = task.features.iloc[split.train]
        people = task.people_of(split.train)
        self._encoder = fit_model_encoder(task, features, labels, setup.encoding, people)
        self._train = Rows(self._encoder.transform(features), labels, task.a[split.train], people)
        self._validation = Rows(
            self._encoder.transform(task.features.iloc[split.validation]),
            task.y[split.validation],
            task.a[split.validation],
        )
        self._curves: list[CurvePoint] = []
        self._training_sample: tuple[np.ndarray, np.ndarray] | None = None

    def train(self, device: torch.device, replays_steps: bool) -> Iterator[None]:
        """Yields whenever another stack may take its turn on the device."""
        info, weights, watcher = self._info, self._weights, self._request.watcher
        method = self._setup.build(info, self._encoder)
        seed = np.random.SeedSequence(self._request.seed)
        capture = _CAPTURES[device.type] if replays_steps else None
        loop = Loop(method, self._train, info, weights, seed, device, self._clean_labels, capture)
        recorder = CurveRecorder(method, self._validation, info, weights, len(loop), device)
        work = sum(steps * (_SHARED_STEP_COST if stage.shared else 1) for stage, steps in loop.plan)
        turn_length, done = _STEPS_PER_TURN if device.type == "cuda" else 1, 0.0
        for step in loop:
            done += _SHARED_STEP_COST if step.stage.shared else 1
            is_due = recorder.is_due(step)
            if is_due or step.number % turn_length == 0:
                yield
                points = recorder.record_points(step) if is_due else []
                self._curves += points
                if watcher:
                    watcher(done / work, step.number, points)
        self._applies_rule = step.stage.applies_rule
        self._fits_scales = step.stage.training_score is not None
        if step.stage.training_score and (row_count := MAX_CALIBRATION_ROWS - len(self._validation.y)) > 0:
            scores, labels = loop.score_sample(step.stage.training_score, row_count)
            self._training_sample = scores.nan_to_num(0, 0, 0).cpu().numpy(), labels
        self._parameters = {name: values.detach().cpu().numpy() for name, values in method.kept_parameters()}

    def finish(self) -> Fit:
        info, validation = self._info, self._validation
        method = self._setup.build(info, self._encoder)
        scores = Networks(method, self._parameters, len(self._weights)).scores(validation.x, validation.a)
        failed, offsets = settle(scores, validation.y, info, self._applies_rule)
        # Scores that are centred on a rule's cut-off, or on even classes, do not tie at even chances.
        shifted = method.reweights_classes or info.rule.kind != "most-likely"
        sample_scores, sample_y = self._training_sample or (scores[..., :0], validation.y[:0])
        calibration = fit_calibration(
            np.concatenate([scores, sample_scores], axis=2),
            np.concatenate([validation.y, sample_y]),
            fit_bias=shifted,
            fit_scales=self._fits_scales,
        )
        model = Fitted(
            self._setup, info, self._encoder, self._weights, self._parameters, offsets, calibration, failed
        )
        return Fit(model, self._curves, decide(scores, offsets))
