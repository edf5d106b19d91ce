"""A recorded step, replayed, must train exactly as eager steps do."""

from itertools import count

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from fairviz.methods.base import Update
from fairviz.methods.fsns import Fsns
from fairviz.training import sampler, schedule
from fairviz.training.cpu_replay import capture_cpu_step
from fairviz.training.device_queue import DeviceQueue
from tests.methods.support import CONFIGURATIONS, make_loop, planted_task

TASK = planted_task(rows=700, groups=3, classes=3)
STEP_COUNT = 9


@pytest.fixture(autouse=True)
def _short_buffers(monkeypatch):
    """So that every queue is refilled between replays."""
    monkeypatch.setattr(sampler, "_ROWS_AHEAD", 800)
    monkeypatch.setattr(schedule, "_MAX_BLOCK_STEPS", 4)


def train_method(name, criterion=None, preset="default", capture=None):
    method, loop = make_loop(TASK, name, [0, 2], criterion, preset, capture=capture)
    loop.plan = [(stage, stage.steps if stage.survey else STEP_COUNT) for stage, _ in loop.plan]
    loss_totals = [dict(step.loss_totals) for step in loop if step.ends_stage]
    return method.state_dict(), loss_totals


@pytest.mark.parametrize(("name", "criterion", "preset"), CONFIGURATIONS)
def test_replayed_steps_give_the_eager_parameters_and_losses(name, criterion, preset):
    captured_steps = []

    def capture(run_step, generator):
        captured_steps.append(run_step)
        return capture_cpu_step(run_step, generator)

    replayed = train_method(name, criterion, preset, capture)
    assert captured_steps
    torch.testing.assert_close(replayed, train_method(name, criterion, preset), rtol=0, atol=0)


@pytest.fixture
def _stateful_fsns(monkeypatch):
    def train_fairly(self, batch):
        self.step_count = getattr(self, "step_count", 0) + 1
        yield Update("model", self.label_loss(self.encoder(batch.x), batch) / self.step_count)

    monkeypatch.setattr(Fsns, "train_fairly", train_fairly)


@pytest.mark.usefixtures("_stateful_fsns")
def test_replay_freezes_python_state():
    with pytest.raises(AssertionError, match="not equal"):
        torch.testing.assert_close(
            train_method("fsns", capture=capture_cpu_step), train_method("fsns"), rtol=0, atol=0
        )


@pytest.mark.usefixtures("_stateful_fsns")
def test_a_method_that_is_not_replayable_stays_eager(monkeypatch):
    monkeypatch.setattr(Fsns, "replayable", False)
    replayed, eager = train_method("fsns", capture=capture_cpu_step), train_method("fsns")
    torch.testing.assert_close(replayed, eager, rtol=0, atol=0)


def test_a_step_that_reads_a_value_is_not_captured():
    with pytest.raises(RuntimeError, match="must not read a tensor's value"):
        capture_cpu_step(lambda: torch.ones(1).item(), torch.Generator())


@given(st.integers(1, 7), st.lists(st.integers(1, 9), min_size=1, max_size=12))
def test_a_queue_yields_every_row_in_order(block_size, reservations):
    blocks = (np.arange(start, start + block_size)[:, None] for start in count(0, block_size))
    queue, rows = DeviceQueue(blocks, torch.device("cpu")), []
    for row_count in reservations:
        queue.reserve_rows(row_count)
        rows += [queue.pop().item() for _ in range(row_count)]
    assert rows == list(range(sum(reservations)))
