import json
import subprocess
import sys
import tomllib

import numpy as np
import pandas as pd
import pytest

from fairviz import paths
from fairviz.analysis.sampling import sample_rows
from fairviz.sweeps.store import Store
from fairviz.ui.sweep_bar import default_sweep
from fairviz.views.explorer import explorer_data
from fairviz.views.leakage import Probes, leakage_bars, leakage_tile
from fairviz.views.links import distinct_names, starting_view
from fairviz.views.readings import Readings
from fairviz.views.scatter import sample_caption, scatter_data
from fairviz.views.theme import DARK, LIGHT
from tests.views.sweeps import invented_task, train


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("views")


@pytest.fixture(scope="module")
def sweep(home):
    return train(home, invented_task(), ["references"], weights=(0, 3))


def test_the_payload_is_strict_json_and_agrees_with_the_sweep(sweep):
    data = json.loads(json.dumps(explorer_data(sweep), allow_nan=False))
    figures = sweep.figures()
    for point, shown in enumerate(data["points"]):
        assert shown["tiles"][0]["value"] == f"{figures['accuracy'][0, point]:.1%}"
        assert shown["tiles"][1]["value"] == f"{figures['equalized_odds'][0, point]:.3f}"
    assert (data["scatter"], data["leakage"], data["absent"]) == (None, None, "Not computed yet")


def test_a_bare_yes_is_named_with_its_column(sweep):
    assert explorer_data(sweep)["tables"][0]["title"] == "Who is predicted “outcome: yes”"


def test_the_constant_reference_has_no_gap(sweep):
    traces = explorer_data(sweep)["gaps"]["equalized-odds"]["figures"]["light"]["data"]
    by_model = {trace.get("meta"): trace for trace in traces}
    assert by_model["constant"]["y"] == [0]
    assert by_model["logistic"]["x"][0] > by_model["constant"]["x"][0] + 0.2
    assert not any("customdata" in by_model[model] for model in ("logistic", "gstar", "frontier"))


def test_three_classes_get_a_table_each_and_one_weight_is_enough(home):
    three = train(home, invented_task(classes=("a", "b", "c")), weights=[2])
    tables = explorer_data(three)["tables"]
    assert [table["label"] for table in tables] == ["c", "a", "b"]
    counts = three.counts("test")[0, 0, 0]
    assert tables[2]["points"][0][0][0]["count"] == f"{counts[1, 1]} of {counts[1].sum()}"


def test_what_sets_a_method_apart_is_told(home):
    odd = train(home, invented_task(), weights=[0])
    flags = {"reads_group": True, "sees_clean_labels": True, "has_representation": False}
    odd.spec = odd.spec.model_copy(update={"setup": odd.spec.setup.model_copy(update=flags)})
    data = explorer_data(odd)
    assert all(fact in " ".join(data["methodNotes"]) for fact in ("reads the group", "clean labels"))
    assert data["absent"] == "FSNS has no representation z"


def test_drawing_a_sweep_loads_neither_torch_nor_scikit_learn(sweep):
    script = (
        "import sys, pathlib, fairviz.ui.analyses, fairviz.ui.sweep_bar\n"
        "from fairviz.sweeps.sweep import Sweep\n"
        "from fairviz.views.explorer import explorer_data\n"
        "explorer_data(Sweep(pathlib.Path(sys.argv[1])))\n"
        "print([name for name in ('torch', 'sklearn') if name in sys.modules])"
    )
    run = subprocess.run(
        [sys.executable, "-c", script, sweep.folder], capture_output=True, text=True, check=True
    )
    assert run.stdout.strip() == "[]"


def test_scaling_keeps_each_person_on_their_side_of_the_line():
    rng = np.random.default_rng(0)
    people = pd.DataFrame(
        {"row": range(60), "x": rng.normal(5, 1, 60), "y": rng.normal(-9, 4, 60), "group": 0}
    )
    people["label"] = people["prediction"] = 1 * (2 * people["x"] + people["y"] - 1 > 0)
    lined = people.assign(level=1, point=0, svm_a=2, svm_b=1, svm_c=-1)
    unlined = people.assign(level=1, point=2, svm_a=np.nan, svm_b=np.nan, svm_c=np.nan)
    scatter = scatter_data(pd.concat([lined, unlined]), points=3)
    first, failed, last = scatter["levels"][1]
    sides = np.array([first["x"], first["y"], [1] * 60]).T @ first["line"] > 0
    assert sides.tolist() == scatter["label"] == first["prediction"]
    assert (min(first["y"]), max(first["y"])) == (0, scatter["side"])
    assert (failed, last["line"], last["x"]) == (None, None, first["x"])


def test_a_row_that_its_weight_repeats_is_drawn_in_its_own_colour_each_time():
    people = pd.DataFrame({"row": [0, 0, 0, 1, 2, 2, 3], "group": [0, 0, 0, 1, 0, 0, 1]})
    people = people.assign(x=people["group"], y=0.0, label=0, prediction=0, svm_a=0, svm_b=0, svm_c=0)
    scatter = scatter_data(pd.concat([people.assign(level=1, point=point) for point in (0, 1)]), points=2)
    for frame in scatter["levels"][1]:
        assert frame["x"] == [scatter["side"] * group for group in scatter["group"]]


@pytest.mark.parametrize(
    ("sizes", "caption"),
    [
        ([476, 316], "All 792 test rows."),
        ([2429, 4897], "1,000 of 7,326 test rows."),
        ([300, 4700], "1,000 of 5,000 test rows; small groups are oversampled."),
    ],
)
def test_the_t_sne_claims_oversampling_only_where_there_is_some(sizes, caption):
    a = np.repeat([0, 1], sizes)
    assert sample_caption(a[sample_rows(np.arange(len(a)), a, 1000)], np.array(sizes)) == caption


def test_a_newcomer_first_sees_a_gap_in_equalized_odds_fall(tmp_path):
    data = explorer_data(default_sweep(Store(tmp_path).listing()[0]))
    gap = data["gaps"][data["firstGap"]]
    opening = gap["points"][gap["start"]]
    assert "equalized odds gap falls" in opening["sentence"] and not opening["warnings"]
    assert all(data["parts"]) and not data["captions"]["shape"]


def test_the_strands_of_match_are_explained(tmp_path):
    match = next(sweep for sweep in Store(tmp_path).listing()[0] if sweep.id.startswith("german-match"))
    assert match.model(0).transform(match.test_rows()).shape[1] == 1
    assert "one number" in explorer_data(match)["captions"]["shape"]


def test_sweeps_with_flipped_labels_are_listed_last(tmp_path):
    names = list(distinct_names(Store(tmp_path).listing()[0]).values())
    flipped = sorted(name for name in names if "flips" in name)
    assert flipped and names[-len(flipped) :] == flipped


def test_leakage_is_the_first_repeats_and_the_exported_levels(sweep):
    rows = [(0, "z", 1, 0, 0.95), (0, "z", 1, 1, 0.85), (0, "z", 2, 0, 0.9), (0, "z", 2, 1, 0.6)]
    rows += [(1, "z", 2, 1, 0.99), (0, "features", -1, -1, 0.97), (0, "label", -1, -1, 0.55)]
    probes = pd.DataFrame(rows, columns=["repeat", "source", "level", "point", "auc"]).iloc[::-1]
    probes = Probes(
        probes.assign(auc_low=probes["auc"] - 0.02, auc_high=probes["auc"] + 0.02, attacker="MLP")
    )
    tile = leakage_tile(Readings.of(sweep), probes, 1, "")
    assert (tile.value, tile.change) == ("0.600", "−0.300 vs λ = 0")
    bars = leakage_bars(Readings.of(sweep), probes)[1][1]
    assert [bar["text"] for bar in bars] == ["0.850", "0.970", "0.550"]


@pytest.mark.parametrize("weight", ["7", "nan", "inf", "two", ""])
def test_a_weight_that_the_sweep_lacks_is_reported(weight):
    start, problems = starting_view([0, 0.1], {"weight": weight, "gap": "demographic-parity"})
    assert start == {"gap": "demographic-parity"}
    assert len(problems) == 1


def test_a_link_finds_its_weight_however_it_is_written():
    assert starting_view([0, 1e-7, 10**-0.5], {"weight": "1e-7"}) == ({"point": 1}, [])
    assert starting_view([0, 1e-7, 10**-0.5], {"weight": "0.316228"}) == ({"point": 2}, [])


def test_namesakes_are_told_apart_by_what_differs(home, sweep):
    reseeded = train(home, invented_task(), weights=(0, 3), seed=4)
    reweighted = train(home, invented_task(), weights=(1, 3))
    assert list(distinct_names([sweep]).values()) == ["Your table · region · FSNS"]
    assert distinct_names([sweep, reseeded])[reseeded.id] == "Your table · region · FSNS (seed 4)"
    assert len(set(distinct_names([sweep, reseeded, reweighted]).values())) == 3


def test_streamlit_is_private_and_wears_the_palette():
    config = tomllib.loads((paths.app_folder() / ".streamlit" / "config.toml").read_text())
    assert config["server"]["address"] == "127.0.0.1"
    assert config["browser"]["gatherUsageStats"] is False
    for name, palette in ("light", LIGHT), ("dark", DARK):
        keys = ["primaryColor", "backgroundColor", "secondaryBackgroundColor", "textColor", "borderColor"]
        colours = [palette.accent, palette.background, palette.surface, palette.text, palette.border]
        assert [config["theme"][name][key] for key in keys] == colours
