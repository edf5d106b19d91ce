"""An invented table with every kind of column, and small real sweeps of it."""

import numpy as np
import pandas as pd

from fairviz.data.reading import read_file
from fairviz.data.roles import Roles
from fairviz.data.uploads import Uploads
from tests.views.sweeps import train

ROLES = Roles(
    label="approved", positive="yes", sensitive=("gender",), categories=("branch",), keep=("joined",)
)


def loans(rows=600, seed=0):
    rng = np.random.default_rng(seed)
    gender = rng.choice(["Female", "Male"], rows)
    income = rng.normal(40 + 8 * (gender == "Male"), 10).round(2)
    branch, job = rng.integers(1, 4, rows), rng.choice(["clerk", "nurse", "=1+1"], rows)
    merit = income / 10 + branch + (job == "nurse") + rng.normal(size=rows)
    return pd.DataFrame(
        {
            "customer id": [f"{number:06}" for number in range(rows)],
            "income": np.where(rng.random(rows) < 0.05, np.nan, income),
            "branch": branch,
            "job": job,
            "joined": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(1500, size=rows), unit="D"),
            "gender": gender,
            "approved": np.where(merit > np.median(merit), "yes", "no"),
        }
    )


def train_loans(home, method="fsns", roles=ROLES, **options):
    """As the Data page does it: from a file, whose rows are stored."""
    table = read_file(loans().to_csv(index=False).encode(), "loans.csv")
    task = Uploads(home / "uploads").task(table, roles)
    return train(home, task, **{"method": method, "weights": (0, 1, 4), "effort": 4} | options)


def counted(sweep, table, predictions):
    """(group, label, prediction), by hand."""
    task = sweep.task
    return [
        [
            [
                int(((table["gender"] == group) & (table["approved"] == label) & (predictions == said)).sum())
                for said in task.classes
            ]
            for label in task.classes
        ]
        for group in task.group_names
    ]
