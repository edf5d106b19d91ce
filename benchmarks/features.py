"""Every feature, as a command and as a Python call, on a small and a large table.

    python -m benchmarks.features [ROWS]...

The table is made up: numbers, text, dates and blanks. A command's time includes starting Python and reading
the file. The calls share one process, which has loaded its libraries on the smallest table.
"""

import os
import shlex
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Iterator
from contextlib import chdir
from pathlib import Path

import numpy as np
import pandas as pd

import fairviz

SIZES = ("2000", "200000")
ROLES = "--label repaid --positive yes --sensitive gender"
TASK = f"loans.csv {ROLES} --drop approved"


def loans(rows: int) -> pd.DataFrame:
    random = np.random.default_rng(rows)
    male, skill = random.random(rows) < 0.55, random.normal(size=rows)
    income = np.exp(10.3 + 0.3 * male + 0.3 * skill + random.normal(0, 0.3, rows)).round(2)
    return pd.DataFrame(
        {
            "gender": np.where(male, "man", "woman"),
            "income": np.where(random.random(rows) < 0.05, np.nan, income),
            "hours": (36 + 5 * male + random.normal(0, 5, rows)).round(),
            "job": [f"job {code}" for code in random.integers(0, 30, rows) + 10 * male],
            "opened": pd.Timestamp("2015") + pd.to_timedelta(random.integers(0, 3000, rows), "D"),
            **{f"ratio {i}": (skill / i + random.normal(size=rows)).round(3) for i in range(1, 9)},
            "approved": np.where(income > 35_000, "yes", "no"),
            "repaid": np.where(skill + 0.8 * male + random.normal(size=rows) > 0.5, "yes", "no"),
        }
    )


def commands() -> Iterator[str]:
    """Does one feature between each name and the next."""

    def run(command: str) -> None:
        subprocess.run(
            [sys.executable, "-m", "fairviz", *shlex.split(command)], check=True, capture_output=True
        )

    steps = {
        "Screen the columns": f"inspect {TASK}",
        "Audit": f"audit loans.csv {ROLES} --prediction approved",
        "Find a fairer model": f"audit loans.csv {ROLES} --prediction approved --alternative --seed 1",
        "Train": f"train {TASK} --no-analyses",
        "Add t-SNE, probes and references": f"train {TASK}",
        "Decide every row": "predict {id} loans.csv --weight 1 -o decided.csv",
        "One person": "person {id} --test-row 1",
        "Report": "report {id} -o report.html",
        "Export": "sweeps export {id} -o loans.fvsweep",
        "Compare Match and FSNS": f"compare {TASK} --method match --method fsns --repeats 2",
        "Flip labels at one rate": f"robustness {TASK} --method match --rates 20 --repeats 2",
    }
    for name, command in steps.items():
        sweep_id = fairviz.list_sweeps()[0].id
        yield name
        run(command.format(id=sweep_id))


def calls() -> Iterator[str]:
    """Does one feature between each name and the next."""
    yield "Read the file"
    table = fairviz.read_table("loans.csv")
    X, y, a = table.drop(columns=["gender", "approved", "repaid"]), table["repaid"], table["gender"]
    yield "Audit"
    audited = fairviz.audit(y, table["approved"], sensitive_features=a, features=X, positive="yes")
    yield "Find a fairer model"
    fairviz.alternative(audited, seed=3)
    yield "Train"
    sweep = fairviz.sweep(X, y, sensitive_features=a, positive="yes", seed=2)
    yield "Add t-SNE, probes and references"
    sweep.analyse()
    yield "Decide every row"
    sweep.predict(1, table)
    yield "One person"
    sweep.person(X.iloc[0].to_dict())
    yield "Report"
    fairviz.report(sweep, "own.html")
    yield "Export"
    sweep.export("own.fvsweep")
    yield "Fit one FairClassifier"
    fairviz.FairClassifier(random_state=0).fit(X, y, sensitive_features=a)


def timed(steps: Iterator[str], rows: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        os.environ["FAIRVIZ_HOME"] = str(Path(folder, "home"))
        loans(rows).to_csv("loans.csv", index=False)
        seconds, name = {}, next(steps)
        while name:
            start, following = time.perf_counter(), next(steps, "")
            seconds[name], name = time.perf_counter() - start, following
    return seconds


def main(*sizes: str) -> None:
    warnings.simplefilter("ignore")
    timed(calls(), 500)
    interfaces = {"Command": commands, "Python": calls}
    columns = {
        f"{interface}, {rows:,}": timed(steps(), rows)
        for interface, steps in interfaces.items()
        for rows in map(int, sizes or SIZES)
    }
    print(pd.DataFrame(columns).to_string(float_format="{:.2f}".format, na_rep=""))


if __name__ == "__main__":
    main(*sys.argv[1:])
