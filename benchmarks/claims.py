"""Why FSNS and ASAE score as they do at full length: python -m benchmarks.claims

For the first repeat of each pretrained `paper` sweep, it sets training rows against test rows, and the
method's own adversary at the end of training against a fresh probe. An adversary that knows nothing has a
loss of log 2 = 0.693 for FSNS, and the entropy of the group given the label for ASAE.
"""

import pandas as pd

from fairviz.data.split import split_rows
from fairviz.metrics.gaps import gap
from fairviz.metrics.rates import accuracy
from fairviz.sweeps.grid import ready_made
from fairviz.sweeps.store import Store
from fairviz.sweeps.sweep import Sweep
from fairviz.sweeps.units import count_decisions


def tabulate_diagnostics(sweep: Sweep) -> pd.DataFrame:
    task, columns = sweep.rows(), {"weight": sweep.weights}
    train_counts = count_decisions(task, split_rows(task, sweep.spec.seed, 0).train, sweep.fitted()).sum(-2)
    for split, counts in (("train", train_counts), ("test", sweep.counts("test")[0])):
        columns[f"{split} accuracy"] = accuracy(counts)
        columns[f"{split} EOd"] = gap(counts, "equalized-odds", task.info.positive)
        columns[f"{split} DP"] = gap(counts, "demographic-parity", task.info.positive)
    losses = sweep.curves.query("repeat == 0 and series == 'adversary loss'")
    columns["adversary loss"] = losses.groupby("weight")["value"].last().to_numpy()
    return pd.DataFrame(columns | {"probe AUC": sweep.leakage_auc[0]})


def main() -> None:
    for sweep in ready_made(Store()):
        if sweep.spec.setup.preset == "paper":
            print(f"\n{sweep.name}\n{tabulate_diagnostics(sweep).round(3).to_string(index=False)}")


if __name__ == "__main__":
    main()
