import json
import os
import signal

import click
import numpy as np
import psutil
import pytest
from click.testing import CliRunner

from fairviz.cli import main
from fairviz.cli.options import task_options
from fairviz.cli.results import print_table, sweep_json
from fairviz.cli.running import print_json
from fairviz.data.catalog import load_task
from fairviz.sweeps import files
from fairviz.sweeps.executors import InlineExecutor
from fairviz.sweeps.runner import train_sweep
from fairviz.sweeps.spec import resolve_spec
from fairviz.sweeps.store import Store
from tests.cli.commands import FAIRVIZ, started
from tests.data.test_acs import site  # noqa: F401 (points every test here away from the Census Bureau)

PATIENCE = 180
QUICK = ["train", "german", "--method", "fsns", "--weights", "3,0"]
QUICK += ["--set", "effort=1", "--set", "encoder=8,8", "--seed", "7"]


def strict_json(text):
    return json.loads(text, parse_constant=lambda name: pytest.fail(f"{name} is not JSON"))


def chosen_task(*arguments):
    command = click.command()(task_options(lambda choice: choice.load()))
    return command(arguments, standalone_mode=False).info


def test_json_is_the_only_output_and_a_second_run_finds_the_sweep(tmp_path):
    with started([*FAIRVIZ, *QUICK, "--no-analyses", "--json"], tmp_path) as process:
        output, messages = process.communicate(timeout=PATIENCE)
    assert process.returncode == 0, messages
    assert "100% German credit" in messages and "\x1b" not in messages
    result = strict_json(output)
    sweep = Store(tmp_path / "sweeps").open(result["id"])
    assert (result["rows"], result["found"], sweep.spec.setup.settings["encoder"]) == (1000, False, [8, 8])
    assert [(point["weight"], point["leakage_auc"]) for point in result["points"]] == [(0, None), (3, None)]
    confusion = sweep.counts("test")[:, 1].sum(axis=1)
    accuracy = np.mean([np.trace(table) / table.sum() for table in confusion])
    assert result["points"][1]["accuracy"] == pytest.approx(accuracy)
    assert {"equalized_odds", "demographic_parity", "equal_opportunity"} < set(result["points"][1])
    assert isinstance(result["points"][1]["collapsed"], bool)

    again = CliRunner(env={"FAIRVIZ_HOME": str(tmp_path)}).invoke(main, [*QUICK, "--no-analyses"])
    assert "Found, not trained again" in again.stderr
    assert f"{accuracy:.3f} ±" in again.stdout and f"?sweep={sweep.id}" in again.stdout


def test_small_cells_are_warned_of_first_and_ctrl_c_leaves_nothing_behind(tmp_path):
    command = [*FAIRVIZ, "train", "german", "--separate", "age", "--repeats", "1", "--set", "effort=10000"]
    with started(command, tmp_path) as process:
        assert "under 50 rows" in process.stderr.readline()
        assert any("%" in line and "Starting the workers" not in line for line in process.stderr)
        family = process.children(recursive=True)
        os.killpg(process.pid, signal.SIGINT)
        output, messages = process.communicate(timeout=PATIENCE)
    assert (process.returncode, output) == (130, "")
    assert messages.strip().endswith("Stopped.") and "Traceback" not in messages
    assert family and all(p.status() == psutil.STATUS_ZOMBIE for p in psutil.wait_procs(family, 2)[1])
    assert Store(tmp_path / "sweeps", tmp_path / "none").listing() == ([], {})


def test_failed_and_collapsed_points_are_marked_and_undefined_is_null(tmp_path, capsys):
    task, store = load_task("german", groups={"age": {}}), Store(tmp_path, tmp_path / "none")
    spec = resolve_spec(task.info, weights=[0, 1, 2], repeats=1, settings={"effort": 1})
    sweep = train_sweep(task, spec, store, InlineExecutor(), "cpu")
    paired = np.stack([sweep.paired_counts(split) for split in files.SPLITS])
    paired[:, :, 1, ..., 0], paired[:, :, 1, ..., 1] = paired[:, :, 1].sum(-1), 0
    paired[:, :, 2] = 0
    files.write_counts(sweep.folder, paired)

    print_table(store.open(sweep.id))
    table = capsys.readouterr().out
    rows = {line.split()[0]: line for line in table.splitlines() if line.strip()}
    assert "collapsed, majority" in rows["1"] and "0.000 (1.000)" in rows["1"]
    assert "failed" in rows["2"] and "undefined" in rows["2"] and "0.000" not in rows["2"]
    assert "EOd without small cells" in table and "nan" not in table.split()
    print_json(sweep_json(store.open(sweep.id)))
    failed = strict_json(capsys.readouterr().out)["points"][2]
    assert (failed["failed"], failed["accuracy"], failed["equalized_odds_chance"]) == (True, None, None)


def test_merging_adds_to_the_usual_groups_unless_values_are_separated():
    race = ("adult", "--sensitive", "race", "--leave-out", "race", "Other")
    task = chosen_task(*race, "--merge", "race", "Black", "Black")
    assert (set(task.group_names), task.rows) == ({"White", "Black", "Not White"}, 48_842 - 406)
    assert len(chosen_task(*race, "--separate", "race").groups) == 4


def test_label_classes_and_rule_reach_the_task():
    assert len(chosen_task("german", "--label", "amount in DM", "--classes", "4").classes) == 4
    assert chosen_task("german", "--top", "20").rule.share == 0.2
    assert chosen_task("german", "--rule", "balanced").rule.kind == "balanced"


def test_a_download_shows_its_progress(capsys):
    assert len(chosen_task("acs-income", "--states", "ri").classes) == 3
    output = capsys.readouterr()
    assert "100% Downloading csv_pri.zip" in output.err and not output.out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("adlut", 'no data set "adlut"'),
        ("loans.csv", "Cannot read loans.csv"),
        ("german --sensitive height", "Choose from"),
        ("german --leave-out age young", 'no age value "young"'),
        ("german --weights 0,one", "Weights are numbers"),
        ("german --weights 0,-1", "between 0 and"),
        ("german --repeats 0", "Repeats must be"),
        ("german --set effort", "NAME=VALUE"),
        ("german --set efort=1", "no setting 'efort'"),
        ("german --set effort=-1", "effort = '-1'"),
        ("german --rule top", "needs --top"),
        ("german --top 100", "under 100"),
        ("german --top 5 --rule balanced", "cannot go with"),
        ("german --device abacus", "not available"),
        ("acs-income", "Choose the states"),
    ],
)
def test_bad_input_gets_a_message_and_no_output(arguments, message):
    result = CliRunner().invoke(main, ["train", *arguments.split(), "--json"], catch_exceptions=False)
    assert (result.exit_code, result.stdout) == (1, "")
    assert message in result.stderr
