"""A method's slider: the mean of each figure over repeats, weight by weight.

    python -m benchmarks.curve adult fsns --set code=2              # validation rows, for tuning
    python -m benchmarks.curve adult fsns --split test --seed 100   # test rows of an unused seed, to report

A Parquet file may stand in for the data set, with --label and --sensitive.
"""

import argparse
import json
import resource
import time

import numpy as np
import pandas as pd
from scipy.stats import spearmanr

from fairviz.data.catalog import DATASETS, load_task
from fairviz.data.task import Task, make_task
from fairviz.metrics.front import collapsed
from fairviz.metrics.gaps import CRITERIA, SHORT_NAMES, gap
from fairviz.metrics.rates import accuracy
from fairviz.sweeps.files import SPLITS
from fairviz.sweeps.spec import SweepSpec, resolve_spec
from fairviz.sweeps.units import train_repeat


def slider(task: Task, spec: SweepSpec, split: str) -> pd.DataFrame:
    runs = [train_repeat(task, spec, repeat, "cpu", None) for repeat in range(spec.repeats)]
    counts = dict(zip(SPLITS, np.stack([run.paired.sum(-2) for run in runs], axis=1), strict=True))
    figures = {"accuracy": accuracy(counts[split])}
    figures |= {SHORT_NAMES[name]: gap(counts[split], name, task.info.positive) for name in CRITERIA}
    figures["collapsed"] = collapsed(counts["validation"], task.info.rule)
    figures["failed"] = np.stack([run.model.failed for run in runs])
    means = {name: pd.DataFrame(values).mean().to_numpy() for name, values in figures.items()}
    return pd.DataFrame(means, index=pd.Index(spec.weights, name="weight"))


def read_task(source: str, label: str | None, sensitive: list[str] | None) -> Task:
    if source in DATASETS:
        return load_task(source, sensitive)
    table = pd.read_parquet(source)
    return make_task(table.drop(columns=label), table[label], table[sensitive])


def setting(text: str) -> tuple[str, object]:
    name, _, value = text.partition("=")
    return name, value if value[:1].isalpha() else json.loads(value)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data")
    parser.add_argument("method")
    parser.add_argument("--label")
    parser.add_argument("--sensitive", action="append")
    parser.add_argument("--criterion")
    parser.add_argument("--preset", default="default")
    parser.add_argument("--weights", type=lambda text: [float(part) for part in text.split(",")])
    parser.add_argument("--set", type=setting, nargs="+", default=[], metavar="NAME=VALUE")
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--split", choices=SPLITS, default="validation")
    args = parser.parse_args()

    task = read_task(args.data, args.label, args.sensitive)
    spec = resolve_spec(
        task.info,
        args.method,
        criterion=args.criterion,
        preset=args.preset,
        settings=dict(args.set),
        weights=args.weights,
        repeats=args.repeats,
        seed=args.seed,
    )
    start = time.process_time()
    table = slider(task, spec, args.split)
    seconds = (time.process_time() - start) / spec.repeats
    print(table.T.to_string(float_format="{:.3f}".format))
    ranks = {name: spearmanr(table.index, table[name]).statistic for name in SHORT_NAMES.values()}
    print("Rank correlation with λ:", ", ".join(f"{name} {value:.2f}" for name, value in ranks.items()))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    print(f"{args.split} rows; {seconds:.1f} s of CPU a repeat; peak {peak:.2f} GB")


if __name__ == "__main__":
    main()
