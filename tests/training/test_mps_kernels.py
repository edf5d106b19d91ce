"""Every operation that training runs on the device must have a kernel for Apple GPUs, by torch's own list."""

from functools import cache
from importlib.resources import files

import numpy as np
import pytest
import torch
import yaml

from fairviz.analysis.mlp import Examples, MlpRecipe, fit_mlps
from fairviz.analysis.random_trees import compute_held_out_logits
from fairviz.data.info import DecisionRule
from fairviz.data.task import make_task
from fairviz.training.cpu_replay import OperationRecorder, list_tensors
from tests.methods.support import CONFIGURATIONS, make_loop, planted_task

TASK = planted_task(rows=700, groups=3, classes=3)
TOP_RULE_TASK = make_task(TASK.features, TASK.y == 2, TASK.a, rule=DecisionRule(kind="top", share=0.2))


@cache
def load_declarations():
    text = files("torchgen").joinpath("packaged/ATen/native/native_functions.yaml").read_text()
    return {entry["func"].partition("(")[0]: entry for entry in yaml.load(text, yaml.CSafeLoader)}


def list_backends(name):
    declaration = load_declarations().get(name, {})
    if delegate := declaration.get("structured_delegate"):
        return list_backends(delegate)
    return {backend.strip() for key in declaration.get("dispatch", ()) for backend in key.split(",")}


def has_mps_kernel(operation):
    name = operation.name().removeprefix("aten::")
    base_name, _, overload = name.partition(".")
    # A composite operation has no kernel of its own. It calls its `out` or in-place form, if it has one.
    for candidate in (name, f"{base_name}.{overload}_out", f"{base_name}.out", f"{base_name}_.{overload}"):
        if (backends := list_backends(candidate.rstrip("."))) & {"CPU", "MPS"}:
            return "MPS" in backends
    return True


def test_the_list_tells_operations_with_and_without_a_kernel_apart():
    assert has_mps_kernel(torch.ops.aten.linspace.default)
    assert not has_mps_kernel(torch.ops.aten.logspace.default)
    assert not has_mps_kernel(torch.ops.aten._linalg_eigh.default)


def assert_runs_on_mps(calls):
    device_calls = [call for call in calls if any(tensor.is_meta for tensor in list_tensors(call[1:]))]
    assert len(device_calls) > 50
    assert {str(call[0]) for call in device_calls if not has_mps_kernel(call[0])} == set()
    assert torch.float64 not in {
        t.dtype for call in device_calls for t in list_tensors(call[1:]) if t.is_meta
    }


@pytest.mark.parametrize(
    ("task", "name", "criterion", "preset"),
    [
        *((TASK, *configuration) for configuration in CONFIGURATIONS),
        (TOP_RULE_TASK, "match", None, "default"),
    ],
)
def test_every_operation_of_training_has_an_mps_kernel(task, name, criterion, preset):
    with OperationRecorder() as recorder:
        _, loop = make_loop(task, name, [0, 1], criterion, preset, device="meta")
        loop.plan = [(stage, 1) for stage, _ in loop.plan]
        list(loop)
    assert_runs_on_mps(recorder.calls)


def test_every_operation_of_the_stacked_probes_has_an_mps_kernel():
    examples = Examples(np.zeros((2, 16, 3), dtype=np.float32), np.arange(16) % 3)
    with OperationRecorder() as recorder:
        fit_mlps(examples, examples, 3, MlpRecipe((4,), steps=2, rate=0.1), "meta")
        for class_count in (2, 3):
            target = torch.zeros(4, dtype=torch.int64, device="meta")
            compute_held_out_logits(torch.zeros(2, 1, 8, device="meta"), target, class_count)
    assert_runs_on_mps(recorder.calls)
