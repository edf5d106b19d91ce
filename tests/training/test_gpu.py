"""These run wherever torch finds a GPU."""

import numpy as np
import pytest
import torch

import fairviz
from fairviz.analysis import RunOptions
from fairviz.analysis.leakage import probe_representations
from fairviz.data.split import split_rows
from fairviz.methods import METHODS, method_class
from fairviz.sweeps.executors import stop_workers
from fairviz.training.device import usable_devices
from fairviz.training.device_selection import DevicePlan
from fairviz.training.fit import FitRequest, fit_stack, fit_stacks
from fairviz.training.gpu_startup import start_gpu
from fairviz.training.memory import estimate_gpu_bytes
from fairviz.training.setup import resolve_setup
from fairviz.training.workload import Workload
from tests.methods.support import planted_task

GPU = usable_devices()[0]
pytestmark = pytest.mark.skipif(GPU == "cpu", reason="This machine has no GPU that torch can use.")
requires_cuda = pytest.mark.skipif(GPU != "cuda", reason="This machine has no CUDA GPU.")
TASK = planted_task(rows=3000, groups=3, classes=3)
CONFIGURATIONS = [(name, "default", {"effort": 0.5}) for name in METHODS]
CONFIGURATIONS += [
    (name, "paper", {"epochs": 12 if name in ("farconvae", "frtrain") else 2})
    for name in METHODS
    if method_class(name).paper_weights
]


def make_requests(repeat_count):
    return [FitRequest(split_rows(TASK, 0, repeat), (0, repeat)) for repeat in range(repeat_count)]


@pytest.mark.parametrize("name", METHODS)
def test_a_gpu_learns_what_the_cpu_learns(name):
    split, setup = split_rows(TASK, 0, 0), resolve_setup(TASK.info, name)
    fits = (fit_stack(TASK, split, setup, [0], (0, 0), device) for device in (GPU, "cpu"))
    gpu_accuracy, cpu_accuracy = (
        (fit.validation_decisions == TASK.y[split.validation]).mean() for fit in fits
    )
    assert gpu_accuracy == pytest.approx(cpu_accuracy, abs=0.03)


@requires_cuda
@pytest.mark.parametrize(("name", "preset", "settings"), CONFIGURATIONS)
def test_concurrent_graphs_give_the_parameters_of_eager_steps(name, preset, settings):
    setup, requests = resolve_setup(TASK.info, name, preset=preset, settings=settings), make_requests(3)
    assert start_gpu("cuda", TASK, setup).can_replay
    replayed = fit_stacks(TASK, setup, [0, 1], requests, DevicePlan("cuda", "", 3, replays_steps=True))[1]
    (eager,) = fit_stacks(TASK, setup, [0, 1], requests[1:2], DevicePlan("cuda"))
    for parameter_name, values in eager.model.parameters.items():
        np.testing.assert_allclose(replayed.model.parameters[parameter_name], values, atol=1e-3)
    np.testing.assert_allclose([p.value for p in replayed.curves], [p.value for p in eager.curves], atol=0.01)


@requires_cuda
@pytest.mark.parametrize("name", METHODS)
def test_the_gpu_memory_estimate_covers_the_peak(name):
    preset = "paper" if method_class(name).paper_weights else "default"
    setup = resolve_setup(TASK.info, name, preset=preset, settings={"epochs": 8, "batch_size": 1024})
    torch.cuda.reset_peak_memory_stats()
    bytes_before = torch.cuda.memory_reserved()
    fit_stacks(TASK, setup, range(12), make_requests(1), DevicePlan("cuda", replays_steps=True))
    assert torch.cuda.max_memory_reserved() - bytes_before <= estimate_gpu_bytes(Workload(TASK, setup, 12))


def test_probes_on_a_gpu_find_what_they_find_on_the_cpu():
    task = planted_task(rows=13_000, groups=3)
    split = split_rows(task, 0, 0)
    model = fit_stack(task, split, resolve_setup(task.info, "fsns"), [0, 30], (0, 0), GPU).model
    on_gpu, on_cpu = (probe_representations(task, split, model, None, RunOptions(d)) for d in (GPU, "cpu"))
    np.testing.assert_allclose(on_gpu["auc"], on_cpu["auc"], atol=0.01)


def test_a_sweep_with_more_repeats_than_streams_trains_and_is_analysed_in_the_gpus_worker():
    options = {"method": "fsns", "weights": [0, 1], "repeats": 9, "settings": {"effort": 1}, "device": GPU}
    task = planted_task(rows=13_000, groups=3, classes=3)
    try:
        sweep = fairviz.sweep(task.features, task.y, sensitive_features=task.a, **options).analyse()
    finally:
        stop_workers()
    assert GPU.upper() in sweep.manifest.device
    assert (sweep.figures()["accuracy"] > 0.55).all()
    assert sorted(sweep.curves["repeat"].unique()) == list(range(9))
    assert (sweep.leakage_auc[:, 0] > 0.6).all()
