"""A wrong argument in Python is accepted, or raises FairvizError in Python's terms."""

import inspect
import os
import re
import subprocess
import sys

import numpy as np
import pytest
import torch
from click.testing import CliRunner

import fairviz
from fairviz import FairvizError
from fairviz.analysis.poisoning import Poison
from fairviz.cli import main
from fairviz.data.catalog import load_task
from fairviz.data.task import make_task
from fairviz.option_names import translate_option_names
from tests.metrics.test_direction import make_loans, run_audit_command

TABLE = make_loans(row_count=300).assign(risk=lambda table: (800 - table.points) / 300)
TRAINING = {"X": TABLE[["points"]], "y": TABLE.defaulted, "sensitive_features": TABLE.sex}
AUDIT = {"y_true": TABLE.defaulted, "y_score": TABLE.risk, "sensitive_features": TABLE.sex, "features": TABLE}
WRONG_VALUES = [object(), "unknown", -1.5, ["unknown"], {"sex": {"unknown": 1}}, np.zeros((3, 2)), [[1], [2]]]


@pytest.fixture(scope="module")
def stored_sweep():
    return next(sweep for sweep in fairviz.list_sweeps() if sweep.id.startswith("german-match"))


def assert_only_fairviz_errors(function, arguments, names=None):
    for name in names or inspect.signature(function).parameters:
        rejected_count = 0
        for value in WRONG_VALUES:
            try:
                function(**arguments | {name: value})
            except FairvizError as error:
                assert not re.search(r"[ (]--[a-z]|`fairviz ", str(error)), (name, value)
                rejected_count += 1
        assert rejected_count, name


@pytest.mark.parametrize(
    ("function", "arguments"),
    [
        (fairviz.sweep, TRAINING),
        (fairviz.audit, AUDIT),
        (fairviz.import_sweep, {}),
        (fairviz.delete_sweep, {}),
        (fairviz.load, {"source": "unknown"}),
    ],
)
def test_wrong_arguments_of_functions(function, arguments):
    assert_only_fairviz_errors(function, arguments)


def test_wrong_arguments_of_records_and_results(stored_sweep, tmp_path):
    assert_only_fairviz_errors(fairviz.DecisionRule, {}, ["kind", "share", "unknown"])
    assert_only_fairviz_errors(
        fairviz.Roles, {"label": "y", "sensitive": "sex"}, ["label", "rule", "filters"]
    )
    assert_only_fairviz_errors(Poison, {"rate": 0.1}, ["rate", "mode"])
    assert_only_fairviz_errors(fairviz.read_table, {}, ["path"])
    assert_only_fairviz_errors(fairviz.alternative, {}, ["audited"])
    assert_only_fairviz_errors(fairviz.audit(**AUDIT).subgroups, {})
    assert_only_fairviz_errors(load_task, {"name": "german"}, ["name", "sensitive", "rule", "label"])
    report = {"sweep": stored_sweep, "path": tmp_path / "report.html"}
    assert_only_fairviz_errors(fairviz.report, report, ["sweep", "path", "weight", "pins", "gap", "today"])
    for method in (stored_sweep.counts, stored_sweep.figures, stored_sweep.person, stored_sweep.model):
        assert_only_fairviz_errors(method, {})
    with pytest.raises(FairvizError, match=r'"validation", "test"; got \'train\''):
        stored_sweep.counts("train")
    with pytest.raises(FairvizError, match="keyword arguments"):
        fairviz.DecisionRule("top", 0.2)
    with pytest.raises(FairvizError, match='needs the "top" rule'):
        make_task(**TRAINING, rule=fairviz.DecisionRule(share=0.2))


def test_wrong_arguments_of_the_estimator(stored_sweep):
    def fit_classifier(**parameters):
        fairviz.FairClassifier(**parameters).fit(**TRAINING)

    assert_only_fairviz_errors(fit_classifier, {}, fairviz.FairClassifier().get_params())
    model, features = stored_sweep.model(0), load_task("german").features
    for call in (lambda: model.predict(None), lambda: model.score(features, None), lambda: model.save(None)):
        with pytest.raises(FairvizError):
            call()


def test_plain_values_stand_for_records():
    options = {"groupings": {"sex": {"merged": {"F": "women"}}}, "rule": "balanced"}
    result = fairviz.sweep(
        **TRAINING, **options, weights=np.array([0.0]), repeats=1, settings={"effort": 0.1}
    )
    assert (result.task.group_names, result.task.rule.kind) == (["M", "women"], "balanced")


def test_a_tensor_that_requires_grad_is_read():
    scores = torch.tensor(TABLE.risk.to_numpy(), requires_grad=True)
    assert (
        fairviz.audit(**AUDIT | {"y_score": scores}).counts.tolist() == fairviz.audit(**AUDIT).counts.tolist()
    )
    assert make_task(**TRAINING | {"X": scores[:, None]}).features.shape == (300, 1)


def test_options_are_translated_outside_user_text():
    message = 'Set `favourable`, not "`favourable`" or `other`.'
    assert translate_option_names(message, "command") == 'Set --favourable, not "`favourable`" or `other`.'


def test_the_hint_offers_no_score_as_the_label(tmp_path):
    table = TABLE[["sex", "defaulted", "points", "risk"]].rename(
        columns={"defaulted": "event", "risk": "score"}
    )
    assert '--label "event"' in run_audit_command(table, tmp_path, "--score", "points").stderr
    table.drop(columns="points").to_csv(path := tmp_path / "table.csv", index=False)
    assert '--label "event"' in CliRunner().invoke(main, ["train", str(path)]).stderr


@pytest.mark.parametrize("arguments", ["--help", "audit --help", "methods match", "audit compas"])
def test_commands_print_in_a_legacy_code_page(arguments):
    command = [sys.executable, "-m", "fairviz", *arguments.split()]
    result = subprocess.run(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"}, capture_output=True)
    assert result.returncode == 0, result.stderr
    assert len(result.stdout.decode("cp1252")) > 500 and b"\\u" not in result.stdout
