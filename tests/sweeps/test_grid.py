import json
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest
from click.testing import CliRunner

from fairviz.cli import main
from fairviz.errors import FairvizError
from fairviz.sweeps.executors import InlineExecutor, stop_workers
from fairviz.sweeps.grid import Cell, Protocol, flips, merged
from fairviz.sweeps.runner import analyse_sweep, train_sweep
from fairviz.sweeps.store import Store
from tests.views.sweeps import invented_task

QUICK = Protocol(repeats=1, effort=0.2)


class CountingExecutor(ThreadPoolExecutor):
    units = 0

    def submit(self, *args):
        self.units += 1
        return super().submit(*args)


def test_methods_share_reference_models_but_seeds_and_flips_do_not(tmp_path):
    task, store = invented_task(), Store(tmp_path)
    specs = [QUICK.spec(task.info, method) for method in ("fsns", "laftr", "frtrain")]
    specs.append(QUICK.spec(task.info, "fsns", *flips([0.4], "targeted")))
    specs.append(Protocol(repeats=1, seed=1, effort=0.2).spec(task.info, "fsns"))
    sweeps = [train_sweep(task, spec, store, InlineExecutor(), "cpu") for spec in specs]
    for path in tmp_path.glob("*/parameters-*"):
        path.unlink()
    with CountingExecutor(1) as executor, ThreadPoolExecutor(len(sweeps)) as jobs:
        list(jobs.map(lambda sweep: analyse_sweep(sweep, executor, ["references"]), sweeps))
    assert executor.units == 3
    first, second, third, poisoned, reseeded = (sweep.part("references") for sweep in sweeps)
    pd.testing.assert_frame_equal(first, second)
    pd.testing.assert_frame_equal(first, third)
    assert not first.equals(poisoned)
    assert not first.equals(reseeded)


def test_a_sweep_that_is_wanted_twice_gets_both_analyses():
    task = invented_task()
    spec = QUICK.spec(task.info, "fsns")
    (cell,) = merged([Cell(task, spec, ["leakage"]), Cell(task, spec, ["embedding", "leakage"])])
    assert cell.analyses == ("leakage", "embedding")


def test_flips_rise_from_the_clean_sweep():
    assert [poison and poison.rate for poison in flips([0.3, 0, 0.1, 0.3], "random")] == [None, 0.1, 0.3]
    with pytest.raises(FairvizError, match="0% to 100%"):
        flips([1.5], "random")


def test_the_command_trains_only_what_is_missing():
    stop_workers()

    def grid(rates):
        options = (
            f"grid german:age,customary-sex --method fsns --rates {rates} --effort 0.2 --repeats 1 --json"
        )
        result = CliRunner().invoke(main, options.split(), env={"LOKY_MAX_CPU_COUNT": "1"})
        assert result.exit_code == 0, result.output
        return json.loads(result.stdout)["sweeps"]

    (first,) = grid("20")
    assert first["sensitive"] == ["age", "customary-sex"]
    assert first["poison"] == {"rate": 0.2, "mode": "random"}
    clean, again = grid("0,20")
    assert (clean["found"], again["found"]) == (False, True)
    assert again["points"] == first["points"] != clean["points"]


@pytest.mark.parametrize("rates", ["0.1", "150", "-10", "ten", "nan", ""])
def test_rates_are_percentages(rates):
    result = CliRunner().invoke(main, ["grid", "german", "--rates", rates])
    assert result.exit_code == 2
    assert "percentages" in result.stderr
