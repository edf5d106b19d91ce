"""The analyses' first results reach Explore before their parts are stored."""

from fairviz.analysis import RunOptions
from fairviz.sweeps.executors import InlineExecutor
from fairviz.sweeps.previews import PreviewedSweep, list_previews
from fairviz.sweeps.progress import Progress
from fairviz.sweeps.recommendation import find_opening_weight_index
from fairviz.sweeps.runner import analyse_sweep, train_sweep
from fairviz.sweeps.spec import resolve_spec
from fairviz.sweeps.store import Store
from fairviz.sweeps.units import analyse_repeat
from fairviz.views.explorer import explorer_data
from tests.methods.support import planted_task


def train_small_sweep():
    task = planted_task(rows=1500)
    spec = resolve_spec(task.info, "fsns", weights=[0, 4, 16], repeats=1)
    return task, train_sweep(task, spec, Store(), InlineExecutor(), "cpu")


def test_the_first_preview_is_of_the_weight_that_explore_opens_on(tmp_path):
    _, sweep = train_small_sweep()
    analyse_sweep(sweep, InlineExecutor(), ["embedding"], Progress(tmp_path))
    data = explorer_data(sweep)
    opening_index = data["gaps"][data["firstGap"]]["start"]
    assert opening_index == find_opening_weight_index(sweep) > 0
    (sweep.folder / "embedding.parquet").unlink()
    first_path = min(tmp_path.glob("embedding.*.parquet"))
    assert set(PreviewedSweep(sweep.folder, [first_path]).part("embedding")["point"]) == {opening_index}
    latest = PreviewedSweep(sweep.folder, list_previews(Progress(tmp_path)))
    assert set(latest.part("embedding")["point"]) == {0, 1, 2}


def test_weights_without_a_result_yet_are_shown_as_pending(tmp_path):
    task, sweep = train_small_sweep()
    for name, function in (("embedding", "embed"), ("leakage", "probe_representations")):
        options = RunOptions(first_weight_index=2)
        analyse_repeat(name, task, sweep.fitted(), sweep.spec, 0, Progress(tmp_path), function, options)
    first_paths = [min(tmp_path.glob(f"{name}.*.parquet")) for name in ("embedding", "leakage")]
    data = explorer_data(PreviewedSweep(sweep.folder, first_paths), analysing=True)
    assert [frame is not None for frame in data["scatter"]["levels"][1]] == [False, False, True]
    is_pending = [point["tiles"][-1]["detail"] == "Being computed…" for point in data["points"]]
    assert is_pending == [False, True, False]
    assert not sweep.has_part("leakage")
