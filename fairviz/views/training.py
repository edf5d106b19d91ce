"""Sentences about a task, a method and a running job, for the Train page and the command line alike."""

from typing import TYPE_CHECKING

import numpy as np

from fairviz.analysis import ANALYSES
from fairviz.data.info import SMALL_CELL, TaskInfo
from fairviz.data.values import counted
from fairviz.sweeps.jobs import Job, Status
from fairviz.sweeps.runner import missing_analyses
from fairviz.sweeps.spec import SweepSpec
from fairviz.training.setup import Setup

if TYPE_CHECKING:
    from fairviz.methods.base import Method


def small_cell_warning(task: TaskInfo) -> str | None:
    sizes = np.array(task.cell_sizes)
    cells = sorted(map(tuple, np.argwhere(sizes < SMALL_CELL)), key=lambda cell: sizes[cell])
    if not cells:
        return None
    a, y = cells[0]
    penalty = (
        "Small cells stay in the fairness term only because no two larger groups are left to compare."
        if (task.penalised_cells & task.small_cells).any()
        else "Small cells stay in the results but out of the fairness term."
    )
    return (
        f"{counted(len(cells), 'cell')} with under {SMALL_CELL} rows. "
        f"The smallest is “{task.group_names[a]}” labelled “{task.classes[y]}”, with {sizes[a, y]}. "
        f"So few rows give noisy rates, and the noisiest group sets the gap. {penalty} "
        "Merge values or leave them out for steadier figures."
    )


def method_notes(method: "Setup | type[Method]") -> list[str]:
    """What makes a method's figures unlike the others'."""
    notes = {
        "reads the group to predict, so it needs each person's group in use": method.reads_group,
        "sees clean labels for part of the training rows": method.sees_clean_labels,
        "learns no representation, so it has no t-SNE or leakage": not method.has_representation,
    }
    return [f"{method.title} {note}." for note, holds in notes.items() if holds]


def stack_size(spec: SweepSpec) -> str:
    return f"{counted(len(spec.weights), 'weight')} × {counted(spec.repeats, 'repeat')}"


def activity(job: Job, status: Status, jobs_ahead: int = 0) -> str:
    """What a job is doing now, in a few words."""
    if place := job.place:
        return f"Waiting: place {place} in the queue"
    if status.phase == "waiting":
        return f"Waiting for {counted(jobs_ahead, 'earlier job')}" if jobs_ahead else "Starting the workers"
    if status.phase == "training":
        return "Scoring" if status.share > 0.999 else status.stage or "Training"
    if status.phase == "analysing" and job.sweep:
        titles = [ANALYSES[name].title for name in missing_analyses(job.sweep, job.analyses)]
        return f"Adding {', '.join(titles)}" if titles else "Finishing"
    return "Found, not trained again" if job.found and status.phase == "done" else status.phase.capitalize()


def describe_pace(status: Status) -> list[str]:
    """Steps per second and the time left, as far as they are known."""
    rate = status.steps_per_second if status.phase == "training" else None
    pace = f"{rate:,.{0 if rate >= 10 else 1}f} steps/s" if rate else ""
    return [text for text in (pace, _describe_time_left(status)) if text]


def _describe_time_left(status: Status) -> str:
    if status.seconds_left is None or status.seconds_left < 0.5:
        return ""
    return f"about {duration(status.seconds_left)} left"


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 90 * 60 else f"{seconds / 3600:.1f} h"
