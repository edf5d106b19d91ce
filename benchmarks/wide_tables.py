"""Match on generated tables from 1,000 x 10 to 5,000 x 2,000, against regularised logistic regression.

    python -m benchmarks.wide_tables --seed 2027
    python -m benchmarks.wide_tables --generator dense --size 5000x200

Both models are fitted on the table's training rows and scored on fresh rows of the same population.
"""

import time
from collections.abc import Callable

import click
import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from threadpoolctl import threadpool_limits

from fairviz.data.split import split_rows
from fairviz.data.task import make_task
from fairviz.methods.match import Match
from fairviz.metrics.counts import count_table
from fairviz.metrics.gaps import gap
from fairviz.training.calibration import probabilities
from fairviz.training.fit import fit_stack
from fairviz.training.setup import resolve_setup

SIZES = ("1000x10", "1000x50", "1000x500", "5000x10", "5000x200", "5000x2000")
POPULATION_ROWS = 10_000

# Adds the group's signal to normal features in place, and returns their effect on the label.
Generator = Callable[[np.ndarray, np.ndarray, np.random.Generator], np.ndarray]


def draw_direction(width: int, rng: np.random.Generator) -> np.ndarray:
    direction = rng.normal(size=width)
    return direction / np.linalg.norm(direction)


def generate_sparse(x: np.ndarray, a: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """One column holds the signal, and one reveals the group."""
    x[:, 1] += 3 * a
    return x[:, 0]


def generate_dense(x: np.ndarray, a: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Every column holds a little of both."""
    score = 1.5 * x @ draw_direction(x.shape[1], rng)
    x += 4 * np.outer(a, draw_direction(x.shape[1], rng))
    return score


def generate_correlated(x: np.ndarray, a: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Three factors explain half of the variance. Five columns hold the signal, and five the group."""
    x += rng.normal(size=(len(x), 3)) @ rng.normal(size=(3, x.shape[1])) / np.sqrt(3)
    score = x[:, :5] @ draw_direction(5, rng)
    x[:, 5:10] += 1.5 * a[:, None]
    return score


def generate_nonlinear(x: np.ndarray, a: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A square, a threshold and a product."""
    x[:, 1] += 3 * a
    return 0.7 * (x[:, 0] ** 2 - 1) + (x[:, 2] > 0) - 0.5 + 0.5 * x[:, 3] * (1 + x[:, 4])


def generate_binary(x: np.ndarray, a: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """0/1 columns. The signal decays along them, and the last eight reveal the group."""
    x[:, -8:] += 1.5 * a[:, None]
    x[:] = x > 0.7
    coefficients = rng.choice([-1, 1], x.shape[1]) / np.arange(1, x.shape[1] + 1) ** 0.7
    return (x - x.mean(0)) @ coefficients * 2


def generate_autoregressive(x: np.ndarray, a: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Neighbours correlate at 0.7. A tenth of the columns hold the signal, and a tenth the group."""
    for column in range(1, x.shape[1]):
        x[:, column] = 0.7 * x[:, column - 1] + np.sqrt(0.51) * x[:, column]
    score = 1.5 * x[:, ::10] @ draw_direction(x[0, ::10].size, rng)
    x[:, 5::10] += 3 * np.outer(a, draw_direction(x[0, 5::10].size, rng))
    return score


def generate_skewed(x: np.ndarray, a: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Log-normal columns. The label follows the logarithms of four, and three reveal the group."""
    score = 1.2 * x[:, :4] @ draw_direction(4, rng)
    x[:, 4:7] += 1.7 * a[:, None]
    x[:] = np.exp(0.7 * x)
    return score


GENERATORS: dict[str, Generator] = {
    "sparse": generate_sparse,
    "dense": generate_dense,
    "correlated": generate_correlated,
    "nonlinear": generate_nonlinear,
    "binary": generate_binary,
    "autoregressive": generate_autoregressive,
    "skewed": generate_skewed,
}


def generate_table(
    generator: Generator, row_count: int, width: int, seed: int
) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
    """Features, labels and groups."""
    rng = np.random.default_rng(seed)
    a, x = rng.integers(2, size=row_count), rng.standard_normal((row_count, width), dtype=np.float32)
    y = generator(x, a, rng) + 2 * a + rng.normal(size=row_count) > 1
    return pd.DataFrame(x).add_prefix("x"), y.astype(int), a


def fit_logistic_regression(
    x: np.ndarray, y: np.ndarray, train: np.ndarray, validation: np.ndarray
) -> LogisticRegression:
    """The lasso or ridge penalty with the lowest log loss on validation rows."""
    models = [LogisticRegression(C=c, max_iter=200) for c in np.geomspace(3e-4, 1, 8)]
    models += [
        LogisticRegression(C=c, l1_ratio=1, solver="liblinear", tol=1e-2, random_state=0)
        for c in np.geomspace(0.01, 0.3, 4)
    ]
    for model in models:
        model.fit(x[train], y[train])
    return min(models, key=lambda model: log_loss(y[validation], model.predict_proba(x[validation])))


def compute_calibration_error(probability: np.ndarray, y: np.ndarray) -> float:
    """The mean absolute difference between probability and outcome rate, over deciles."""
    deciles = np.array_split((probability - y)[probability.argsort(kind="stable")], 10)
    return float(np.mean([abs(errors.mean()) for errors in deciles]))


def measure_table(generator: Generator, row_count: int, width: int, seed: int) -> dict[str, float]:
    features, y, a = generate_table(generator, row_count + POPULATION_ROWS, width, seed)
    task = make_task(features[:row_count], y[:row_count], a[:row_count])
    split, setup = split_rows(task, seed, 0), resolve_setup(task.info, "match")
    start = time.process_time()
    model = fit_stack(task, split, setup, Match.weights, (seed, 0), "cpu").model
    seconds = time.process_time() - start
    x = features.to_numpy()
    baseline = fit_logistic_regression(x, y, split.train, split.validation)
    scores, y, a = model.scores(features[row_count:]), y[row_count:], a[row_count:]
    decisions = scores.argmax(1)
    accuracies, gaps = (decisions == y).mean(1), gap(count_table(y, decisions, a, 2, 2), "equalized-odds", 1)
    return {
        "logistic accuracy": baseline.score(x[row_count:], y),
        "accuracy, λ=0": accuracies[0],
        "accuracy, λ=40": accuracies[-1],
        "EOd, λ=0": gaps[0],
        "EOd, λ=40": gaps[-1],
        "ECE, λ=40": compute_calibration_error(probabilities(scores, model.calibration)[-1, 1], y),
        "CPU seconds": seconds,
    }


@click.command(help=__doc__)
@click.option("--generator", "names", multiple=True, type=click.Choice(list(GENERATORS)), default=GENERATORS)
@click.option("--size", "sizes", multiple=True, default=SIZES, help="ROWSxCOLUMNS. Repeatable.")
@click.option("--seed", default=2027)
def main(names: tuple[str, ...], sizes: tuple[str, ...], seed: int) -> None:
    results = {}
    for name in names:
        for size in sizes:
            row_count, width = map(int, size.split("x"))
            results[name, size] = measure_table(GENERATORS[name], row_count, width, seed)
    print(pd.DataFrame(results).T.to_string(float_format="{:.3f}".format))


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
