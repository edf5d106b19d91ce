import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import fairviz
from fairviz.data.split import split_rows
from fairviz.sweeps.executors import InlineExecutor
from fairviz.sweeps.runner import train_sweep
from fairviz.sweeps.store import Store
from tests.methods.support import planted_task

TASK = planted_task(rows=1200)
X, Y, A = TASK.features, pd.Series(TASK.y).map({0: "no", 1: "yes"}), pd.Series(TASK.a, name="group")
OPTIONS = {"method": "fsns", "weights": [0, 8], "repeats": 1, "settings": {"effort": 1}, "device": "cpu"}


def sweep(**options):
    return fairviz.sweep(X, Y, sensitive_features=A, **OPTIONS | options)


def test_points_are_what_an_audit_of_the_exported_model_finds_on_test_rows():
    result = sweep()
    test = split_rows(result.rows(), 0, 0).test
    for point in result.points.itertuples():
        decisions = result.model(point.weight).predict(X.iloc[test])
        audit = fairviz.audit(Y.iloc[test], decisions, sensitive_features=A.iloc[test])
        assert point.accuracy == pytest.approx(audit.accuracy)
        assert point.equalized_odds == pytest.approx(audit.equalized_odds)
        assert point.demographic_parity == pytest.approx(audit.demographic_parity)


def test_workers_need_no_main_guard_and_give_the_same_sweep_as_this_process(tmp_path):
    pd.to_pickle((X, Y, A, OPTIONS | {"repeats": 2}), tmp_path / "given")
    (tmp_path / "script.py").write_text(
        "import fairviz, pandas\n"
        "X, y, a, options = pandas.read_pickle('given')\n"
        "print(fairviz.sweep(X, y, sensitive_features=a, **options).id)\n"
    )
    printed = subprocess.check_output([sys.executable, "script.py"], cwd=tmp_path, text=True)
    alone, pooled = sweep(), Store().open(printed.strip())
    for name, values in alone.fitted().parameters.items():
        np.testing.assert_array_equal(pooled.fitted().parameters[name], values)
    np.testing.assert_array_equal(pooled.counts("test")[0], alone.counts("test")[0])
    assert (pooled.counts("test")[1] != alone.counts("test")[0]).any()
    assert (sweep(seed=1).counts("test") != alone.counts("test")).any()
    assert pooled.points.accuracy.tolist() == pytest.approx(pooled.figures()["accuracy"].mean(axis=0))


def test_the_same_request_is_found_again_and_another_is_not():
    first = sweep()
    assert sweep(weights=[8.0, 0, 0]).manifest.created == first.manifest.created
    others = [sweep(settings={"effort": 0.1}), sweep(positive="no"), sweep(weights=[0])]
    assert len({first.id, *(other.id for other in others)}) == 4


def test_a_diverged_weight_is_a_failed_point_among_sound_ones():
    healthy = sweep(weights=[0])
    overflowing = healthy.spec.model_copy(update={"weights": (0.0, 1e39)})
    result = train_sweep(healthy.rows(), overflowing, Store(), InlineExecutor(), "cpu")
    assert result.points.failed.tolist() == [False, True]
    assert result.points.accuracy[0] == healthy.points.accuracy[0]
    assert result.points.loc[1, ["accuracy", "equalized_odds"]].isna().all()
    with pytest.raises(fairviz.FairvizError, match="diverged"):
        result.model(1e39)


def test_analyses_are_added_when_asked_for():
    result = sweep()
    assert result.part("embedding") is None
    assert result.points.leakage_auc.isna().all()
    assert result.analyse().points.leakage_auc.between(0.4, 1).all()
    assert set(result.part("embedding").point) == {0, 1}


def test_a_saved_sweep_opens_without_torch_and_training_needs_no_dashboard():
    def loaded_after(code):
        heavy = "{'torch', 'sklearn', 'streamlit', 'plotly', 'openTSNE'}"
        script = f"import sys; {code}; print(*sorted({heavy} & set(sys.modules)))"
        return subprocess.check_output([sys.executable, "-c", script], text=True).split()

    opening = (
        f"from fairviz.sweeps.store import Store; s = Store().open({sweep().id!r}); s.points; s.fitted()"
    )
    assert loaded_after(opening) == []
    assert loaded_after("import fairviz.training.fit, fairviz.metrics.audit") == ["torch"]


def test_naming_and_deleting(tmp_path):
    store, result = Store(ready_made=tmp_path), sweep()
    store.rename(result.id, "  Loans <b>2024</b> ")
    assert store.open(result.id).name == "Loans <b>2024</b>"
    store.rename(result.id, "")
    assert store.open(result.id).name == result.default_name
    shipped = Store(own=tmp_path / "other", ready_made=store.own)
    with pytest.raises(fairviz.FairvizError, match="Ready-made"):
        shipped.delete(result.id)
    with pytest.raises(fairviz.FairvizError, match="no sweep"):
        store.delete("..")
    store.delete(result.id)
    assert list(store.own.iterdir()) == []


def test_deleting_a_copied_folder_spares_the_original():
    original, store = sweep(), Store().without_ready_made()
    shutil.copytree(original.folder, store.own / "a copy")
    store.delete(store.open("a copy").id)
    assert list(store.own.iterdir()) == [original.folder]


def test_a_folder_that_cannot_be_written_is_refused_before_training(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("FAIRVIZ_HOME", str(tmp_path / "file"))
    with pytest.raises(fairviz.FairvizError, match=r"Cannot write.*FAIRVIZ_HOME"):
        sweep(settings={"epochs": 1e5})
