"""With a rare label, do the defaults find positives? Trains as `fairviz train` does, and prints each weight.

python -m benchmarks.rare_label bank-marketing.csv --label y --sensitive age [--drop duration]

Takes the task options of `fairviz train`. The file is UCI's bank marketing (bank-additional-full.csv), or any
other with a rare label. Figures are from test rows, as the mean over repeats.
"""

import os
import tempfile

import click
import pandas as pd

from fairviz.cli.options import task_options
from fairviz.cli.task_choice import TaskChoice
from fairviz.methods import DEFAULT_METHOD
from fairviz.sweeps.executors import local_executor
from fairviz.sweeps.runner import train_sweep
from fairviz.sweeps.spec import resolve_spec
from fairviz.sweeps.store import Store


@click.command(help=__doc__)
@task_options
@click.option("--method", default=DEFAULT_METHOD)
def main(choice: TaskChoice, method: str) -> None:
    with tempfile.TemporaryDirectory() as home:
        os.environ["FAIRVIZ_HOME"] = home
        task = choice.load(store=False)
        spec = resolve_spec(task.info, method)
        sweep = train_sweep(task, spec, Store(), local_executor(spec.repeats), "cpu")
        points, positive = sweep.points, task.info.positive
        confusion = sweep.counts("test").sum(axis=2)
    flagged, found = confusion[..., positive].sum(axis=-1), confusion[..., positive, positive]
    table = points[["weight", "accuracy", "balanced_accuracy", "equalized_odds", "collapsed"]].assign(
        flagged=(flagged / confusion.sum(axis=(2, 3))).mean(axis=0),
        positives_found=(found / confusion[..., positive, :].sum(axis=-1)).mean(axis=0),
    )
    share = (task.y == positive).mean()
    print(f"{task.info.rows:,} rows, {share:.1%} positive, rule {task.info.rule.kind}, method {method}")
    with pd.option_context("display.precision", 3):
        print(table.to_string(index=False))


if __name__ == "__main__":
    main()
