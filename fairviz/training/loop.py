"""The one training loop. It moves every weight's model at once and never reads a value from the device."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import torch
from torch import Tensor

from fairviz.data.info import TaskInfo
from fairviz.methods.base import Method, Stage
from fairviz.methods.batch import Batch
from fairviz.methods.networks import initialise, widen
from fairviz.training.device_queue import DeviceQueue
from fairviz.training.optimiser import Optimiser
from fairviz.training.quota import Quota, batch_quota, survey_quota
from fairviz.training.replay import Capture, run_steps
from fairviz.training.rows import Rows
from fairviz.training.sampler import Sampler
from fairviz.training.schedule import make_schedule_queue

TRUSTED_SHARE = 0.1


@dataclass(frozen=True)
class Step:
    stage: Stage
    number: int  # counted from 1 over all stages
    ends_stage: bool
    # The sum of each plotted loss, updated in place over the stage. Its reader resets it in place.
    loss_totals: Mapping[str, Tensor]


class Loop:
    """Iterate over it to train `method` in place. `clean_labels` are the true ones, where `rows.y` is not.

    All that varies between the steps of a stage lives on the device: the batch cursor, the progress, the
    learning rates and the noise. With `capture`, a replayable method's step is recorded once and replayed.
    """

    def __init__(
        self,
        method: Method,
        rows: Rows,
        task: TaskInfo,
        weights: Sequence[float],
        seed: np.random.SeedSequence,
        device: torch.device,
        clean_labels: np.ndarray | None = None,
        capture: Capture | None = None,
    ) -> None:
        start, order, noise, self._trusted_seed, self._survey_seed = map(int, seed.generate_state(5))
        initialise(method, torch.Generator().manual_seed(start))
        self._method = method.to(device)
        self._task = task
        self._rows = rows
        self._device = device
        self._clean = Rows(rows.x, rows.y if clean_labels is None else clean_labels, rows.a)
        self._sampler = self._batches(rows, np.random.default_rng(order))
        self._noise = torch.Generator("cpu" if device.type == "meta" else device).manual_seed(noise)
        self._weights = torch.tensor(weights, device=device, dtype=torch.float32)
        self._progress = torch.zeros((), device=device)
        self._one = torch.ones((), device=device)
        self._capture = capture if method.replayable else None
        self._queues = [self._sampler.row_indices]
        steps = method.settings.steps(len(rows.y))
        self.plan = [
            (stage, stage.steps or math.ceil(stage.length * steps))
            for stage in method.stages()
            if stage.length
        ]

    def __len__(self) -> int:
        return sum(steps for _, steps in self.plan)

    def __iter__(self) -> Iterator[Step]:
        number = 0
        for stage, step_count in self.plan:
            optimisers = self._optimisers(stage)
            survey = self._survey(stage.survey) if stage.survey else None
            peak_rates = [learner.learning_rate for learner in stage.learners.values()]
            schedule = make_schedule_queue(
                stage.schedule or self._method.settings.schedule, peak_rates, step_count, self._device
            )
            loss_totals: dict[str, Tensor] = {}
            run_step = partial(self._run_step, stage, survey, optimisers, schedule, loss_totals)
            # A survey stage takes a few large steps, and its linear solvers may synchronize with the host.
            capture = None if survey else self._capture
            last_number = number + step_count
            self._queues.append(schedule)
            for _ in run_steps(run_step, step_count, self._queues, self._noise, capture):
                number += 1
                yield Step(stage, number, number == last_number, loss_totals)
            self._queues.remove(schedule)

    def _optimisers(self, stage: Stage) -> dict[str, Optimiser]:
        if not stage.shared:
            for learner in stage.learners.values():
                for network in learner.networks:
                    widen(network, len(self._weights))
        optimisers = {name: Optimiser(learner) for name, learner in stage.learners.items()}
        self._method.requires_grad_(False)
        for optimiser in optimisers.values():
            for parameter in optimiser.parameters:
                parameter.requires_grad_(True)
        return optimisers

    @torch.enable_grad()
    def _run_step(
        self,
        stage: Stage,
        survey: Batch | None,
        optimisers: dict[str, Optimiser],
        schedule: DeviceQueue,
        loss_totals: dict[str, Tensor],
    ) -> None:
        progress, *rates = schedule.pop().unbind()
        self._progress.copy_(progress)
        learning_rates = dict(zip(optimisers, rates, strict=True))
        losses: dict[str, Tensor] = {}
        for update in stage.step(survey or self.batch()):
            names = [update.learner] if isinstance(update.learner, str) else update.learner
            # The models share no parameter, so the gradient of the sum is each model's own.
            if parameters := [p for name in names for p in optimisers[name].parameters]:
                update.loss.backward(self._one.expand_as(update.loss), inputs=parameters)
            for name in names:
                optimisers[name].step(learning_rates[name])
            losses |= update.curves
        for name, loss in losses.items():
            if name not in loss_totals:
                loss_totals[name] = torch.zeros_like(loss)
            loss_totals[name].add_(loss.detach())

    def batch(self, sampler: Sampler | None = None, rows: tuple[Tensor, Tensor] | None = None) -> Batch:
        sampler = sampler or self._sampler
        x, fold = rows or sampler.draw_rows()
        return Batch(
            x=x,
            y=sampler.y,
            a=sampler.a,
            group=sampler.group,
            fold=fold,
            row_weight=sampler.row_weight,
            comparisons=sampler.comparisons,
            fairness=self._weights,
            progress=self._progress,
            generator=self._noise,
            another=self.batch,
            trusted=lambda: self.batch(self._trusted_sampler),
        )

    def _batches(self, rows: Rows, rng: np.random.Generator) -> Sampler:
        task, settings = self._task, self._method.settings
        quota = batch_quota(rows.cell_sizes(task), task.penalised_cells, settings)
        return Sampler(rows, task, quota, self._device, rng, settings.steps(len(rows.y)))

    def _survey(self, network: Callable[[Tensor, Tensor], Tensor]) -> Batch:
        task, rows = self._task, self._rows
        quota = survey_quota(rows.cell_sizes(task), task.penalised_cells, self._method.settings)
        sampler = Sampler(rows, task, quota, self._device, np.random.default_rng(self._survey_seed))
        return self.batch(sampler, sampler.read(network))

    @torch.no_grad()
    def score_sample(
        self, score: Callable[[Tensor, Tensor], Tensor], row_count: int
    ) -> tuple[Tensor, np.ndarray]:
        """The scores and labels of a stratified sample of about `row_count` training rows, or of all."""
        sizes = self._rows.cell_sizes(self._task)
        quota = Quota(np.ceil(sizes * min(1, row_count / sizes.sum())).astype(int), sizes)
        rng = np.random.default_rng(self._survey_seed)
        return Sampler(self._rows, self._task, quota, self._device, rng).read(score)[0], quota.y

    @cached_property
    def _trusted_sampler(self) -> Sampler:
        # Taken from the training rows, so that validation rows stay unseen by every method.
        rng = np.random.default_rng(self._trusted_seed)
        count = len(self._clean.y)
        rows = self._clean.take(rng.choice(count, math.ceil(TRUSTED_SHARE * count), replace=False))
        sampler = self._batches(rows, rng)
        self._queues.append(sampler.row_indices)
        return sampler
