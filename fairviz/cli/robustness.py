"""`fairviz robustness`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from fairviz.cli import studies
from fairviz.cli.options import poison_options, task_options
from fairviz.cli.running import print_json
from fairviz.cli.task_choice import TaskChoice

if TYPE_CHECKING:
    from fairviz.metrics.gaps import Criterion

_EXAMPLES = """\b
Examples:
  fairviz robustness adult -o robustness
  fairviz robustness compas --method fsns --method laftr --rates 20,40 --mode targeted --json"""


@click.command(epilog=_EXAMPLES)
@task_options
@studies.method_option("fsns and frtrain")
@poison_options("10,20,30,40,50")
@studies.rule_options
@click.option(
    "--choose-again", is_flag=True, help="Choose the weights at each rate, not once before any flip."
)
@studies.output_option()
@studies.training_options()
def robustness(
    choice: TaskChoice,
    methods: tuple[str, ...],
    rates: list[float],
    mode: str,
    gap: "Criterion",
    give_up: float | None,
    gap_limit: float | None,
    choose_again: bool,
    output: Path | None,
    run: studies.Run,
) -> None:
    """Flip training labels, and measure on clean test rows.

    DATASET is given as for `fairviz train`. The baseline and the clean labels are always included. Only the
    sweeps that are missing are trained.
    """
    rule = studies.chosen_rule(give_up, gap_limit)
    if not any(rates):
        raise click.BadParameter("Give at least one rate above 0.", param_hint="--rates")
    with run.started() as (protocol, obtain):
        from fairviz.cli import study_results
        from fairviz.sweeps.grid import flips
        from fairviz.views.compare.document import make_folder
        from fairviz.views.compare.robustness import USUAL_METHODS, Robustness, with_baseline
        from fairviz.views.compare.robustness_sections import robustness_sections
        from fairviz.views.theme import LIGHT

        task, methods = choice.load(), methods or USUAL_METHODS
        cells = protocol.cells([task], with_baseline(methods), flips([0, *rates], mode))
        if output:
            make_folder(output)
        study = Robustness(obtain(cells), methods, gap, rule, choose_again)
    sections = robustness_sections(study, LIGHT)
    files = study_results.save_sections(
        output, "robustness", f"{study.clean.subject}: {mode} flips", sections
    )
    if run.as_json:
        points = [
            {"rate": rate, **study_results.pick_json(study.clean, pick), "collapsed": collapsed.tolist()}
            for line in study.lines
            for rate, pick, collapsed in zip(study.rates, line.picks, line.collapsed, strict=True)
        ]
        about = {"rows": task.info.rows, "mode": mode, "rule": study.clean.rule_text, "files": files}
        print_json(about | {"points": points} | study_results.sections_json(sections))
    else:
        study_results.print_sections(sections)
