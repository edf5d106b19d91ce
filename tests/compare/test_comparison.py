import copy
import io
import json
import re
import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from fairlearn.metrics import MetricFrame, false_positive_rate, true_positive_rate

from fairviz.data.split import split_rows
from fairviz.errors import FairvizError
from fairviz.sweeps.executors import InlineExecutor
from fairviz.sweeps.grid import Protocol
from fairviz.sweeps.runner import analyse_sweep, train_sweep
from fairviz.sweeps.store import Store
from fairviz.views.compare.comparison import Comparison
from fairviz.views.compare.document import as_html, as_markdown
from fairviz.views.compare.latex import PREAMBLE, latex
from fairviz.views.compare.robustness import Robustness, complete
from fairviz.views.compare.robustness_sections import curves_figure, findings
from fairviz.views.compare.rule import Rule
from fairviz.views.compare.sections import comparison_sections
from fairviz.views.compare.table import Column, Row, Table
from fairviz.views.compare.tables import papers_table
from fairviz.views.compare.tsne_picture import Look, picture_svg
from fairviz.views.compare.verdict import verdict
from fairviz.views.theme import LIGHT
from tests.views.sweeps import invented_task

LOOSE = Rule("give-up", 0.2)


def figures_from_predictions(sweep, points):
    """Accuracy, EOd and the groups' TPRs, by repeat, from the stored models and Fairlearn."""
    task, found = sweep.rows(), []
    for repeat, point in enumerate(points):
        rows = split_rows(task, sweep.spec.seed, repeat).test
        decided = sweep.fitted(repeat).decisions(task.features.iloc[rows], task.a[rows])[point]
        frame = MetricFrame(
            metrics={"tpr": true_positive_rate, "fpr": false_positive_rate},
            y_true=task.y[rows],
            y_pred=decided,
            sensitive_features=task.a[rows],
        )
        found.append([(decided == task.y[rows]).mean(), frame.difference().sum(), *frame.by_group["tpr"]])
    return np.array(found)


def test_the_csv_holds_what_the_chosen_models_predict(sweeps):
    comparison = Comparison([sweeps["fsns", 0], sweeps["frtrain", 0]], rule=LOOSE)
    table = pd.read_csv(io.BytesIO(papers_table(comparison).csv())).set_index(["row", "measure"])
    rows = [("Accuracy", "score"), ("EOd", "gap"), *((group, "TPR") for group in comparison.task.group_names)]
    for pick in comparison.picks:
        expected = figures_from_predictions(pick.model.sweep, pick.points)
        np.testing.assert_allclose(table.loc[rows, f"{pick.model.name} mean"], expected.mean(0), atol=1e-6)
        np.testing.assert_allclose(
            table.loc[rows, f"{pick.model.name} sd"], expected.std(0, ddof=1), atol=1e-6
        )


def test_a_repeats_choice_follows_its_own_validation_rows_alone(sweeps):
    sweep = sweeps["fsns", 0]

    def chosen_with_reversed_weights(split, repeat):
        changed = copy.copy(sweep)
        changed._paired = sweep._paired.copy()
        changed._paired[split, repeat] = sweep._paired[split, repeat, ::-1]
        return Comparison([changed], rule=LOOSE).picks[0].points[0]

    chosen = Comparison([sweep], rule=LOOSE).picks[0].points[0]
    assert chosen_with_reversed_weights(1, 0) == chosen_with_reversed_weights(0, 1) == chosen
    assert chosen_with_reversed_weights(0, 0) != chosen


def test_a_models_advantage_is_named_wherever_it_appears(sweeps):
    comparison = Comparison([sweeps["frtrain", 0], sweeps["fsns", 0]], rule=LOOSE)
    sections = {section.key: section for section in comparison_sections(comparison, LIGHT)}
    assert list(sections) == ["fronts", "groups", "tsne", "probes", "downstream"]
    legend = [trace["name"] for trace in sections["fronts"].figures[0]["data"] if trace.get("showlegend")]
    assert legend == ["FR-Train†‡", "FSNS", "GSTAR†"]
    key = sections["fronts"].figures[0]["layout"]["legend"]["title"]["text"]
    assert key == "†Reads the group. ‡Saw clean labels."
    table = sections["groups"].table
    for text in (table.csv().decode(), latex(table), table.markdown(), table.html(LIGHT)):
        assert "reads the group" in text.lower()
        assert "saw clean labels" in text.lower()


def test_a_picture_draws_everyone_once_in_mixed_order_and_its_line_between_the_labels():
    x = np.r_[np.linspace(-10, -1, 200), np.linspace(3, 10, 200)]
    line = {"svm_a": 2, "svm_b": 0, "svm_c": -2}  # x = 1
    picture = pd.DataFrame({"x": x, "y": np.sin(x), "label": 1 * (x > 0), **line})
    looks = [Look("no", "grey", "circle"), Look("yes", "purple", "square")]
    *paths, drawn = ElementTree.fromstring(picture_svg(picture, "label", looks, (200, 100), "black"))
    marks = [(p.get("fill"), float(x)) for p in paths for x in re.findall(r"M(\S+)", p.get("d"))]
    assert sorted(x for _, x in marks) == pytest.approx(100 + 9 * x, abs=0.06)
    assert all((colour == "purple") == (x > 109) for colour, x in marks)
    assert 30 < sum(colour == "purple" for colour, _ in marks[-100:]) < 70
    assert re.findall(r"[ML](\S+)", drawn.get("d")) == ["109.0", "109.0"]


def test_the_verdict_names_the_leader_and_ranks_no_method_that_misses_the_rule(sweeps):
    both = [sweeps["fsns", 0], sweeps["frtrain", 0]]
    comparison = Comparison(both, rule=LOOSE)
    leader = min(comparison.picks, key=lambda pick: pick.gap.mean())
    (sentence,) = [sentence for sentence in verdict(comparison) if "has the smallest" in sentence]
    assert sentence.startswith(leader.model.name)
    assert f"EOd {leader.gap.mean():.3f}" in sentence
    assert verdict(Comparison(both, rule=Rule("gap-limit", 0)))[0].startswith("No method meets the rule")


def test_a_collapsed_model_is_never_chosen_and_a_collapsed_baseline_is_called_so(sweeps):
    sweep = copy.copy(sweeps["fsns", 0.5])
    paired = sweep._paired.copy()
    paired[:, :, 0, ..., 0] += paired[:, :, 0, ..., 1]
    paired[:, :, 0, ..., 1] = 0
    sweep._paired = paired
    comparison = Comparison([sweep], rule=Rule("give-up", 1))
    assert comparison.pick(comparison.baseline).gap.tolist() == [0, 0]
    assert comparison.picks[0].points.all()
    assert "collapsed in 2 repeats" in papers_table(comparison).caption
    assert any("It collapsed" in sentence for sentence in verdict(comparison))


def test_sweeps_of_other_labels_are_not_compared(sweeps):
    with pytest.raises(FairvizError, match="differ in poisoning"):
        Comparison([sweeps["fsns", 0], sweeps["frtrain", 0.5]])


def test_three_classes_and_hostile_names_in_one_repeat(tmp_path):
    groups = ("=1+1", "<img src=x>", "![a](b)|50%_&")
    task = invented_task(groups, classes=("low", "mid", "top"))
    spec = Protocol(repeats=1, effort=3).spec(task.info, "fsns", weights=[0, 1])
    sweep = train_sweep(task, spec, Store(tmp_path), InlineExecutor(), "cpu")
    analyse_sweep(sweep, InlineExecutor(), ["references", "embedding"])
    sections = comparison_sections(Comparison([sweep]), LIGHT)
    table = sections[1].table
    assert sum(section.startswith("TPR / FPR") for section, _ in table.grid()) == 3
    assert "'=1+1" in table.csv().decode()
    assert r"\textbar{}50\%\_\&" in latex(table)
    assert r"\!\[a\](b)\|50%\_\&" in as_markdown(sections)
    assert "<img" not in as_html("Title", sections).partition("<body>")[2]
    assert "<img" not in json.dumps([section.figures for section in sections])


def test_latex_has_each_figure_in_its_models_row_however_it_is_dealt():
    values = np.arange(20 * 9).reshape(9, 20, 1, 1)
    rows = [
        Row("All", f"r{place}", ("n",), list(cells), "{:.0f}".format) for place, cells in enumerate(values)
    ]
    text = latex(Table([Column(f"m{place}") for place in range(20)], rows, "Caption"))
    found = [int(n) for line in re.findall(r"^m7 & (.*)", text, re.M) for n in re.findall(r"\d+", line)]
    assert found == values[:, 7].ravel().tolist()
    assert text.count(r"\begin{table*}") == 2


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="It needs pdflatex.")
def test_latex_compiles_and_fits_with_any_character_in_a_name(sweeps, tmp_path):
    table = papers_table(Comparison([sweeps["fsns", 0], sweeps["frtrain", 0]]))
    names = [*map(chr, [*range(0x250), *range(0x2000, 0x2070)]), "女性 😀", "[x]", "e\u0301", "a\n\nb"]
    parts = [" ".join(names[start : start + 40]) for start in range(0, len(names), 40)]
    odd = [Table([Column(part)], [Row(part, part, ("n",), [None])], part) for part in parts]
    body = r"\clearpage ".join(map(latex, [table, *odd]))
    document = rf"\documentclass{{article}}{PREAMBLE}\begin{{document}}{body}\end{{document}}"
    (tmp_path / "paper.tex").write_text(document, encoding="utf-8")
    log = subprocess.run(["pdflatex", "-halt-on-error", "paper.tex"], cwd=tmp_path, capture_output=True)
    assert log.returncode == 0, log.stdout[-1000:]
    assert not re.search(rb"Overfull|too large", log.stdout)


def test_robustness_keeps_the_clean_weights_and_measures_on_clean_labels(sweeps):
    study = Robustness(list(sweeps.values()), ["fsns", "frtrain"], rule=LOOSE)
    drawn = {trace.get("meta"): trace for trace in curves_figure(study, "score", LIGHT)["data"]}
    for line in study.lines:
        clean, poisoned = line.picks
        np.testing.assert_array_equal(poisoned.points, clean.points)
        method = "fsns" if line.model.key == "baseline" else line.model.key
        expected = [
            figures_from_predictions(sweeps[method, rate], clean.points)[:, 0].mean() for rate in (0, 0.5)
        ]
        assert drawn[line.model.key]["x"] == [0, 0.5]
        assert drawn[line.model.key]["y"] == pytest.approx(expected)
    assert study.guessing == pytest.approx([0.7, 0.7], abs=0.01)
    assert study.lines[0].picks[1].score.mean() < study.lines[0].picks[0].score.mean() - 0.05
    assert any("FR-Train (reads the group, saw clean labels)" in sentence for sentence in findings(study))


def test_robustness_can_choose_again_and_leave_out_what_is_incomplete(sweeps):
    again = Robustness(list(sweeps.values()), ["fsns"], rule=LOOSE, choose_again=True)
    assert [line.model.key for line in again.lines] == ["baseline", "fsns"]
    own_choice = Comparison([sweeps["fsns", 0.5]], rule=LOOSE).picks[0].points
    np.testing.assert_array_equal(again.lines[1].picks[1].points, own_choice)
    assert (own_choice != again.lines[1].picks[0].points).any()

    fsns = [sweeps["fsns", 0], sweeps["fsns", 0.5]]
    assert complete([*fsns, sweeps["frtrain", 0]], rates=2) == fsns
    assert complete([fsns[0], sweeps["frtrain", 0], sweeps["frtrain", 0.5]], rates=2) == []
