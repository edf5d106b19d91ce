"""What `auto` selects, and what happens when a GPU fails. These need no GPU."""

import os
import subprocess
import sys

import numpy as np
import pytest
import torch

import fairviz
from fairviz.data.catalog import load_task
from fairviz.data.info import DecisionRule
from fairviz.data.task import make_task
from fairviz.errors import FairvizError
from fairviz.methods import METHODS
from fairviz.sweeps.executors import InlineExecutor, get_device_executor, stop_workers, worker_pool
from fairviz.sweeps.jobs import Job
from fairviz.sweeps.spec import resolve_spec
from fairviz.sweeps.store import Store
from fairviz.training import device, device_selection
from fairviz.training.cpu_replay import capture_cpu_step
from fairviz.training.device_selection import plan_device, select_device
from fairviz.training.gpu_startup import GpuStatus, check_replay
from fairviz.training.memory import check_memory, estimate_gpu_bytes, estimate_worker_bytes
from fairviz.training.setup import resolve_setup
from fairviz.training.workload import Workload
from tests.methods.support import planted_task

ADULT = load_task("adult")
TASK = planted_task(rows=800)
CPU = torch.device("cpu")
requires_no_gpu = pytest.mark.skipif(device.usable_devices() != ["cpu"], reason="This machine has a GPU.")


def make_workload(task, method, repeat_count=5, worker_count=2, preset="default", **settings):
    setup = resolve_setup(task.info, method, preset=preset, settings=settings)
    return Workload(task, setup, 12, repeat_count, worker_count)


@pytest.fixture
def list_gpu(monkeypatch):
    """Lists a GPU, as torch does for one whose driver then fails."""

    def list_device(name="cuda"):
        monkeypatch.setattr(device, "usable_devices", lambda: [name, "cpu"])
        monkeypatch.setattr(torch.cuda, "get_device_name", lambda _: "Example GPU")

    return list_device


@pytest.mark.parametrize(
    ("gpu", "workload", "expected"),
    [
        ("cuda", make_workload(ADULT, "fsns", 10), "cuda"),
        ("cuda", make_workload(ADULT, "fsns", 1, preset="paper"), "cuda"),
        ("cuda", make_workload(ADULT, "match", 5), "cpu"),
        ("cuda", make_workload(TASK, "fsns", 2), "cpu"),
        ("mps", make_workload(ADULT, "fsns"), "cpu"),
        ("mps", make_workload(ADULT, "farconvae", preset="paper"), "mps"),
    ],
)
def test_auto_selects_a_gpu_only_for_work_that_repays_its_startup(list_gpu, gpu, workload, expected):
    list_gpu(gpu)
    assert select_device("auto", workload).type == expected
    assert select_device(gpu, workload).type == gpu


def test_as_many_repeats_train_together_as_the_free_memory_holds(list_gpu):
    list_gpu()
    workload = make_workload(ADULT, "fsns", 20)

    def plan_with_memory_for(repeat_count, name="cuda"):
        free_bytes = repeat_count * estimate_gpu_bytes(workload)
        return plan_device(name, workload, lambda *_: GpuStatus(free_bytes, can_replay=True))

    assert [plan_with_memory_for(count).stack_count for count in (1.5, 3.2, 100)] == [1, 3, 8]
    with pytest.raises(FairvizError, match=r"about 0.\d GB of GPU memory, and 0.0 GB is free"):
        plan_with_memory_for(0.01)
    with pytest.warns(UserWarning, match="Training on the CPU instead of cuda. One repeat would need"):
        assert plan_with_memory_for(0.01, "auto").name == "cpu"


def test_a_failed_replay_check_leaves_eager_steps_or_the_cpu(list_gpu):
    list_gpu()
    workload, status = make_workload(ADULT, "fsns", 10), GpuStatus(10**11, can_replay=False)
    plan = plan_device("cuda", workload, lambda *_: status)
    assert (plan.name, plan.replays_steps) == ("cuda", False)
    with pytest.warns(UserWarning, match="failed the start-up check"):
        assert plan_device("auto", workload, lambda *_: status).name == "cpu"


@pytest.mark.parametrize("method", METHODS)
def test_the_replay_check_passes_a_faithful_capture_and_fails_others(method):
    def capture_frozen_step(run_step, generator):
        run_step()
        return lambda: None

    def fail_to_capture(run_step, generator):
        raise RuntimeError("operation not permitted when stream is capturing")

    setup = resolve_setup(TASK.info, method)
    captures = (capture_cpu_step, capture_frozen_step, fail_to_capture)
    assert [check_replay(TASK, setup, CPU, capture) for capture in captures] == [True, False, False]


@pytest.mark.parametrize("method", METHODS)
def test_the_replay_check_runs_with_tiny_cells_repeated_people_and_the_top_rule(method):
    groups = np.where(np.arange(800) < 6, np.arange(800) // 2 + 2, TASK.a)
    rule = DecisionRule(kind="top", share=0.2)
    task = make_task(TASK.features, TASK.y, groups, rule=rule, person=np.arange(800) // 2)
    assert check_replay(task, resolve_setup(task.info, method), CPU, capture_cpu_step)


@requires_no_gpu
def test_a_gpu_that_fails_to_start_gives_way_to_the_cpu_under_auto_only(list_gpu, monkeypatch):
    list_gpu()
    monkeypatch.setattr(device_selection, "_is_faster", lambda *_: True)
    spec = resolve_spec(TASK.info, "fsns", weights=[0], settings={"effort": 0.2})
    try:
        refused = Job(TASK, spec, Store(), "cuda", analyses=())
        assert refused.wait(120)
        assert "The device 'cuda' failed to start: " in refused.error
        with pytest.warns(UserWarning, match="Training on the CPU instead of cuda"):
            job = Job(TASK, spec, Store(), "auto", analyses=(), executor=InlineExecutor)
            assert job.wait(120)
    finally:
        stop_workers()
    assert job.status().phase == "done"
    assert job.device.startswith("CPU instead of cuda. The device 'cuda' failed to start: ")
    assert job.sweep.manifest.device == job.device
    with pytest.warns(UserWarning, match="Training on the CPU instead of cuda"):
        model = fairviz.FairClassifier().fit(TASK.features, TASK.y, sensitive_features=TASK.a)
    assert model.score(TASK.features, TASK.y) > 0.7


def test_one_worker_owns_each_gpu():
    try:
        cpu_pool = worker_pool()
        first, same, second = (get_device_executor(cpu_pool, name) for name in ("cuda", "cuda:0", "cuda:1"))
        assert get_device_executor(cpu_pool, "cpu") is cpu_pool
        assert first is same
        assert len({id(pool) for pool in (cpu_pool, first, second)}) == 3
        futures = [first.submit(os.getpid) for _ in range(4)]
        assert len({future.result(60) for future in futures}) == 1
    finally:
        stop_workers()


def test_a_stack_too_large_for_the_machine_is_refused_before_it_starts():
    check_memory(make_workload(TASK, "fsns"))
    with pytest.raises(FairvizError, match="GB of memory"):
        check_memory(make_workload(TASK, "fsns", 50, 50, encoder=[4096] * 8, adversary=[4096] * 8))


@pytest.mark.skipif(sys.platform != "linux", reason="It reads the peak from /proc.")
@pytest.mark.parametrize(
    "settings", [{"batch_size": 2048}, {"batch_size": 512, "common_variance": False}], ids=str
)
def test_the_memory_estimate_counts_fairdiscos_pairwise_tensors(settings):
    settings |= {"effort": 0.02}
    program = f"""
from fairviz.sweeps.spec import resolve_spec
from fairviz.sweeps.units import train_repeat
from tests.methods.support import planted_task
task = planted_task(rows=4000)
train_repeat(task, resolve_spec(task.info, "fairdisco", settings={settings}), 0, "cpu", None)
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""
    peak_bytes = 1024 * int(
        subprocess.run([sys.executable, "-c", program], capture_output=True, check=True).stdout
    )
    estimate = estimate_worker_bytes(make_workload(planted_task(rows=4000), "fairdisco", **settings))
    assert 0.9 * peak_bytes < estimate < 1.6 * peak_bytes
