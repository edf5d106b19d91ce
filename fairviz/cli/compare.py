"""`fairviz compare`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from fairviz.cli import studies
from fairviz.cli.options import task_options
from fairviz.cli.running import print_json
from fairviz.cli.task_choice import TaskChoice
from fairviz.methods import METHODS

if TYPE_CHECKING:
    from fairviz.metrics.gaps import Criterion

_EXAMPLES = """\b
Examples:
  fairviz compare adult -o comparison
  fairviz compare compas --sensitive race --sensitive sex --method fsns --method cfair --gap-limit 0.1
  fairviz compare german --method asae --method laftr --gap demographic-parity --folds --json"""


@click.command(epilog=_EXAMPLES)
@task_options
@studies.method_option("all")
@studies.rule_options
@click.option("--folds", is_flag=True, help="Add ASAE's five-fold study of the downstream classifiers.")
@click.option("--no-analyses", is_flag=True, help="Skip t-SNE, the probes and the downstream classifiers.")
@studies.output_option()
@studies.training_options()
def compare(
    choice: TaskChoice,
    methods: tuple[str, ...],
    gap: "Criterion",
    give_up: float | None,
    gap_limit: float | None,
    folds: bool,
    no_analyses: bool,
    output: Path | None,
    run: studies.Run,
) -> None:
    """Compare methods and simpler models on shared splits.

    DATASET is given as for `fairviz train`. Only the sweeps that are missing are trained.
    """
    rule = studies.chosen_rule(give_up, gap_limit)
    with run.started() as (protocol, obtain):
        from fairviz.cli import study_results
        from fairviz.sweeps.grid import COMPARED_ANALYSES
        from fairviz.views.compare.comparison import Comparison
        from fairviz.views.compare.document import make_folder
        from fairviz.views.compare.sections import comparison_sections
        from fairviz.views.compare.tables import tabled_picks
        from fairviz.views.theme import LIGHT

        task = choice.load()
        analyses = [*(["references"] if no_analyses else COMPARED_ANALYSES), *["folds"] * folds]
        cells = protocol.cells([task], methods or list(METHODS), analyses=analyses)
        if output:
            make_folder(output)
        comparison = Comparison(obtain(cells), gap, rule)
    sections = comparison_sections(comparison, LIGHT)
    files = study_results.save_sections(
        output, "compare", f"{comparison.subject}: methods compared", sections
    )
    if run.as_json:
        models = [study_results.pick_json(comparison, pick) for pick in tabled_picks(comparison)]
        about = {"rows": task.info.rows, "rule": comparison.rule_text, "files": files}
        print_json(about | {"models": models} | study_results.sections_json(sections))
    else:
        study_results.print_sections(sections)
