"""`fairviz train`."""

import click

from fairviz.analysis import DEFAULT_ANALYSES
from fairviz.cli.options import run_options, scheduler_option, task_options
from fairviz.cli.running import follow, print_json, warn_before_training, workers
from fairviz.cli.task_choice import TaskChoice
from fairviz.errors import FairvizError
from fairviz.methods import DEFAULT_METHOD, METHODS, method_class

_EXAMPLES = """\b
Examples:
  fairviz train adult
  fairviz train adult --sensitive sex --sensitive race --weights 0,1,10 --repeats 5 --json
  fairviz train compas --merge race Hispanic Hispanic --top 20 --set effort=10
  fairviz train loans.csv --label approved --positive yes --sensitive gender
  fairviz train acs-income --states CA,TX"""


@click.command(epilog=_EXAMPLES)
@task_options
@click.option("--method", type=click.Choice(list(METHODS)), default=DEFAULT_METHOD, show_default=True)
@click.option(
    "--criterion",
    type=click.Choice(["equalized-odds", "demographic-parity", "equal-opportunity"]),
    help="What the method aims at. Default: its own.",
)
@click.option("--weights", metavar="0,1,10", help="The values of λ_fair. Default: the preset's.")
@click.option(
    "--set",
    "assignments",
    multiple=True,
    metavar="NAME=VALUE",
    help="Change a setting. `fairviz methods METHOD` lists them.",
)
@click.option("--no-analyses", is_flag=True, help="Skip t-SNE, the leakage probes and the reference models.")
@run_options()
@scheduler_option
def train(
    choice: TaskChoice,
    method: str,
    criterion: str | None,
    weights: str | None,
    assignments: tuple[str, ...],
    no_analyses: bool,
    preset: str,
    repeats: int,
    seed: int,
    device: str,
    as_json: bool,
    scheduler: str | None,
) -> None:
    """Train a method at every fairness weight.

    DATASET is adult, compas, german, acs-income or acs-travel-time; a CSV, TSV, Excel or Parquet file; or a
    saved task from `fairviz datasets`. The same data and settings are found again, not retrained.
    """
    with workers(repeats if no_analyses else repeats + 1, scheduler) as cluster:
        from fairviz.cli.results import print_table, sweep_json
        from fairviz.sweeps.jobs import Job
        from fairviz.sweeps.spec import resolve_spec
        from fairviz.sweeps.store import Store
        from fairviz.views.settings import parse_weights

        task, store = choice.load(), Store()
        spec = resolve_spec(
            task.info,
            method,
            criterion=criterion,
            preset=preset,
            settings=parse_assignments(method, assignments),
            weights=None if weights is None else parse_weights(weights),
            repeats=repeats,
            seed=seed,
        )
        warn_before_training(task.info, "cpu" if cluster else device)
        job = Job(task, spec, store, device, () if no_analyses else DEFAULT_ANALYSES, cluster=cluster)
        follow([job])
    sweep = store.open(job.sweep_id)
    if as_json:
        print_json(sweep_json(sweep) | {"found": job.found})
    else:
        print_table(sweep)


def parse_assignments(method: str, assignments: tuple[str, ...]) -> dict[str, object]:
    from fairviz.views.settings import method_settings

    known, values = method_settings(method_class(method)), {}
    for assignment in assignments:
        name, equals, text = assignment.partition("=")
        if not equals:
            raise FairvizError(f"--set takes NAME=VALUE, such as effort=10, not {assignment!r}.")
        name = name.strip().replace("-", "_")
        values[name] = known[name].parse(text) if name in known else text
    return values
