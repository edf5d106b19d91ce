"""Every method's default sweep on Adult: on one CPU core, on the GPU eagerly, and with CUDA graphs.

    python -m benchmarks.devices [--method NAME]... [--repeats 5] [--no-tests]

It first runs the GPU tests. The times are those of a warm process, from the task to the test counts.
"""

import subprocess
import sys
import time
from dataclasses import replace

import click
import numpy as np
import pandas as pd

from fairviz.data.catalog import load_task
from fairviz.data.task import Task
from fairviz.methods import METHODS
from fairviz.metrics.rates import accuracy
from fairviz.sweeps.spec import SweepSpec, resolve_spec
from fairviz.sweeps.units import train_repeats
from fairviz.training.device import usable_devices
from fairviz.training.device_selection import DevicePlan, estimate_seconds, plan_device
from fairviz.training.workload import Workload

SEED = 2027


def time_training(task: Task, spec: SweepSpec, plan: DevicePlan) -> tuple[float, float]:
    """Seconds for all repeats, and their mean test accuracy at λ = 0."""
    start, repeats = time.perf_counter(), []
    for first in range(0, spec.repeats, plan.stack_count):
        repeats += train_repeats(
            task, spec, range(spec.repeats)[first : first + plan.stack_count], plan, None
        )
    seconds = time.perf_counter() - start
    return seconds, float(np.mean([accuracy(repeat.paired[1, 0].sum(-2)) for repeat in repeats]))


def measure_method(task: Task, method: str, repeat_count: int, gpu: str) -> dict[str, float]:
    spec = resolve_spec(task.info, method, repeats=repeat_count, seed=SEED)
    warm_up_spec = resolve_spec(task.info, method, repeats=1, settings={"effort": 0.1})
    workload = Workload(task, spec.setup, len(spec.weights), repeat_count)
    plans = {"CPU": plan_device("cpu", workload)}
    if gpu != "cpu":
        plans["GPU"] = plan_device(gpu, workload)
        plans["GPU, eager"] = replace(plans["GPU"], replays_steps=False)
    row = {"CPU estimate, s": estimate_seconds(workload, "cpu")}
    for name, plan in plans.items():
        time_training(task, warm_up_spec, plan)
        row[f"{name}, s"], row[f"{name}, accuracy"] = time_training(task, spec, plan)
    return row


@click.command(help=__doc__)
@click.option("--method", "methods", multiple=True, type=click.Choice(list(METHODS)))
@click.option("--repeats", "repeat_count", default=5, show_default=True)
@click.option("--tests/--no-tests", "runs_tests", default=True)
def main(methods: tuple[str, ...], repeat_count: int, runs_tests: bool) -> None:
    if runs_tests:
        subprocess.run([sys.executable, "-m", "pytest", "-q", "tests/training/test_gpu.py"], check=True)
    task, gpu = load_task("adult"), usable_devices()[0]
    rows = {method: measure_method(task, method, repeat_count, gpu) for method in methods or METHODS}
    print(pd.DataFrame(rows).T.round(4).to_string())


if __name__ == "__main__":
    main()
