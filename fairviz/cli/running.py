"""Running jobs from a command, and what it prints around them."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import click

from fairviz.errors import FairvizError

if TYPE_CHECKING:
    from fairviz.data.info import TaskInfo
    from fairviz.sweeps.cluster import Cluster
    from fairviz.sweeps.grid import Cell
    from fairviz.sweeps.jobs import Job
    from fairviz.sweeps.store import Store
    from fairviz.sweeps.sweep import Sweep

_REFRESH_SECONDS = 0.25


@contextmanager
def workers(units: int, scheduler: str | None = None) -> "Iterator[Cluster | None]":
    """Enter this before importing torch: the workers then load it meanwhile. None outlives the block.

    With a scheduler's address it starts no workers, and yields that cluster.
    """
    if scheduler is not None:
        from fairviz.sweeps.cluster import Cluster

        with Cluster(scheduler) as cluster:
            if not cluster.workers:
                warn(f"The scheduler at {scheduler} has no workers. Training waits until one joins.")
            yield cluster
        return

    from fairviz.sweeps.executors import stop_workers, warm_up

    try:
        warm_up(units)
        yield None
    finally:
        stop_workers()


def warn(text: str) -> None:
    click.echo(f"{click.style('Warning:', fg='yellow', bold=True)} {text}", err=True)


def warn_before_training(task: "TaskInfo", device: str) -> None:
    from fairviz.training.device import gpu_advice
    from fairviz.views.training import small_cell_warning

    for warning in filter(None, [small_cell_warning(task), device == "auto" and gpu_advice()]):
        warn(str(warning))


def follow(jobs: "Sequence[Job]") -> None:
    """Show the jobs until all are done. The first failure, or Ctrl-C, cancels the rest and is raised."""
    from fairviz.cli.bars import Bars
    from fairviz.views.training import activity, describe_pace

    running = list(jobs)
    try:
        with Bars() as bars:
            while running:
                running[0].wait(_REFRESH_SECONDS)
                for job in list(running):
                    status = job.status()
                    if status.phase == "failed":
                        saved = f" The sweep itself is saved, as {job.sweep_id}." if job.sweep else ""
                        raise FairvizError(f"{job.error}{saved}")
                    if status.phase != "waiting" or job is running[0]:
                        detail = ", ".join([activity(job, status), job.device, *describe_pace(status)])
                        bars.show(job.id, job.title, status.share, detail, status.phase)
                    if status.phase in ("done", "cancelled"):
                        bars.hide(job.id)
                        running.remove(job)
    finally:
        for job in jobs:
            job.cancel()


def obtain(cells: "Sequence[Cell]", store: "Store", device: str, cluster: "Cluster | None") -> "list[Sweep]":
    """A sweep for each cell: found, or else trained and analysed. Each is saved as soon as it is done."""
    from fairviz.sweeps.grid import merged
    from fairviz.sweeps.jobs import Job

    missing = [cell for cell in merged(cells) if not cell.find(store)]
    if len(missing) > 1:
        click.echo(
            f"{len(missing)} sweeps to train or complete. Those that finish are kept if you stop.", err=True
        )
    for task in dict.fromkeys(cell.task for cell in missing):
        warn_before_training(task.info, "cpu" if cluster else device)
    follow([Job(cell.task, cell.spec, store, device, cell.analyses, cluster=cluster) for cell in missing])
    return [store.open(cell.sweep_id) for cell in cells]


def print_json(value: dict[str, Any]) -> None:
    """Undefined numbers become null."""
    from pydantic_core import to_json

    click.echo(json.dumps(json.loads(to_json(value, inf_nan_mode="null")), indent=2))
