"""`fairviz audit`."""

from contextlib import nullcontext
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import click

from fairviz.cli.options import run_options, task_options
from fairviz.cli.running import follow, print_json, warn_before_training, workers
from fairviz.cli.task_choice import TaskChoice
from fairviz.cli.train import parse_assignments
from fairviz.errors import FairvizError
from fairviz.methods import DEFAULT_METHOD, METHODS

if TYPE_CHECKING:
    from fairviz.data.reading import Table
    from fairviz.data.roles import Roles
    from fairviz.metrics.decided import Decided
    from fairviz.metrics.scored_table import Output
    from fairviz.sweeps.alternative import Alternative

_EXAMPLES = """\b
Examples:
  fairviz audit compas
  fairviz audit scored.csv --label defaulted --prediction flagged --sensitive gender --json
  fairviz audit scored.csv --label repaid --score points --cutoff 620 --sensitive gender --alternative"""
_FOR_THE_ALTERNATIVE = (
    *("method", "criterion", "weights", "weight", "assignments", "rule", "top", "title"),
    *("preset", "repeats", "seed", "device"),
)


@click.command(epilog=_EXAMPLES)
@task_options
@click.option("--prediction", metavar="COLUMN", help="The model's decisions, in the label's values.")
@click.option(
    "--positive-decision",
    metavar="VALUE",
    help="Of two decisions in other words or the opposite sense, the positive one.",
)
@click.option("--score", metavar="COLUMN", help="The model's scores. They add ROC and calibration curves.")
@click.option(
    "--cutoff",
    type=float,
    metavar="X",
    help="This score or more is positive. Default: as in a column of decisions, or 0.5.",
)
@click.option(
    "--group-cutoff",
    type=(str, float),
    multiple=True,
    metavar="GROUP X",
    help="One group's own cut-off. Give it for every group.",
)
@click.option(
    "--low-is-positive/--high-is-positive",
    default=None,
    help="The direction of the scores. Default: high, unless the labels contradict it.",
)
@click.option("--row-weights", metavar="COLUMN", help="Survey weights: a row is one respondent.")
@click.option("--frequency-weights", is_flag=True, help="The row weights count identical rows instead.")
@click.option("--subgroups", multiple=True, metavar="COLUMN", help="Search by these. Default: every column.")
@click.option("--alternative", is_flag=True, help="Sweep the table for a fairer model. The rest is for this.")
@click.option("--method", type=click.Choice(list(METHODS)), default=DEFAULT_METHOD, show_default=True)
@click.option("--criterion", metavar="GAP", help="What the method aims at. Default: its own.")
@click.option("--weights", metavar="0,1,10", help="The values of λ_fair. Default: the preset's.")
@click.option("--weight", type=float, metavar="X", help="The one to describe. Default: the suggested one.")
@click.option("--set", "assignments", multiple=True, metavar="NAME=VALUE", help="Change a method's setting.")
@run_options()
@click.pass_context
def audit(context: click.Context, /, choice: TaskChoice, as_json: bool, **given: Any) -> None:
    """Measure how fair an existing model is.

    DATASET is a CSV, TSV, Excel or Parquet file with labels, groups, and the model's decisions or scores.
    `compas` audits the COMPAS decile score, at ProPublica's cut-off.
    """
    for option in context.command.params:
        typed = context.get_parameter_source(option.name or "") is click.core.ParameterSource.COMMANDLINE
        if typed and option.name in _FOR_THE_ALTERNATIVE and not given["alternative"]:
            hint = " For the rows' weights, use --row-weights." * option.opts[0].startswith("--weight")
            raise click.UsageError(f"{option.opts[0]} goes with --alternative.{hint}")
    with workers(given["repeats"]) if given["alternative"] else nullcontext():
        from fairviz.cli.audit_results import audit_json, print_audit
        from fairviz.data.catalog import builtin_table
        from fairviz.data.table_task import find_column
        from fairviz.metrics.audit import audit_rows
        from fairviz.metrics.scored_table import EXAMPLE, EXAMPLE_SUBGROUPS, decide_table

        if choice.dataset == EXAMPLE:
            source = builtin_table(EXAMPLE)
        else:
            other_columns = [given[name] for name in ("prediction", "score", "row_weights")]
            source, choice = choice.read_table(*other_columns, *given["subgroups"])
        outputs = [given[name] for name in ("prediction", "score") if given[name]]
        roles = _roles(source, _with_label_uncut(source, choice, given["prediction"]), outputs)
        result = audit_rows(decide_table(source.frame, roles, _output(source, given)))
        by = [find_column(name, source.frame.columns) for name in given["subgroups"]]
        usual = (
            [name for name in EXAMPLE_SUBGROUPS if name in result.decided.features]
            if source.builtin
            else None
        )
        subgroups = result.subgroups(by or usual)
        found = (
            _find_alternative(source, roles, result.decided, given | {"title": choice.title})
            if given["alternative"]
            else None
        )
    if as_json:
        print_json(audit_json(result, subgroups, found, given["weight"]))
    else:
        print_audit(result, subgroups, found, given["weight"])


def _with_label_uncut(table: "Table", choice: TaskChoice, prediction: str | None) -> TaskChoice:
    """Decisions in the label's own numbers show that those are classes, as they are in Python."""
    from fairviz.data.table_task import find_column
    from fairviz.metrics.guesses import predicts_classes

    if not (choice.label and prediction):
        return choice
    label, decided = (
        table.frame[find_column(name, table.frame.columns)] for name in (choice.label, prediction)
    )
    uncut = predicts_classes(label, decided)
    return replace(choice, categories=(*choice.categories, choice.label)) if uncut else choice


def _roles(table: "Table", choice: TaskChoice, outputs: list[str]) -> "Roles":
    from fairviz.cli.roles import chosen_roles
    from fairviz.data.info import Grouping
    from fairviz.data.values import code_values, match_names
    from fairviz.metrics.guesses import suggest_audit_label
    from fairviz.metrics.scored_table import example_roles

    if choice.states or choice.folder or (choice.separate and not table.builtin):
        raise FairvizError("An audit takes no --states or --folder, and --separate only with compas.")
    if not table.builtin or choice.label not in (None, example_roles().label):
        output_columns = match_names(outputs, table.frame.columns)
        hint = None if choice.label else suggest_audit_label(table.frame, output_columns)
        return chosen_roles(choice, table.frame, guess=False, label_hint=hint)
    usual = example_roles(choice.sensitive)
    roles = chosen_roles(
        replace(choice, label=usual.label, sensitive=usual.sensitive), table.frame, guess=False
    )
    groupings = dict(roles.groupings)
    for name, start in usual.groupings.items():
        if not (own := groupings.get(name, Grouping())).bins:
            merged = own.merged if name in choice.separate else start.merged | own.merged
            groupings[name] = Grouping(bins=start.bins, merged=merged)
    if roles.positive_harms is None and roles.favourable is None:
        favourable = code_values(table.frame[usual.label]).names[0 if usual.positive_harms else -1]
        roles = roles.model_copy(update={"favourable": favourable})
    return roles.model_copy(update={"groupings": groupings})


def _output(table: "Table", given: dict[str, Any]) -> "Output":
    from fairviz.data.checks import checked
    from fairviz.metrics.scored_table import EXAMPLE_OUTPUT, Output

    if given["group_cutoff"] and given["cutoff"] is not None:
        raise FairvizError("Give either --cutoff, or --group-cutoff for every group.")
    fields = {name: given[name] for name in ("prediction", "positive_decision", "score", "low_is_positive")}
    fields |= {"cutoff": dict(given["group_cutoff"]) or given["cutoff"], "weights": given["row_weights"]}
    fields["frequency_weights"] = given["frequency_weights"]
    if not (given["prediction"] or given["score"]):
        if not table.builtin:
            raise FairvizError("Give the model's decisions with --prediction, or its scores with --score.")
        fields = EXAMPLE_OUTPUT.model_dump() | {name: v for name, v in fields.items() if v is not None}
    return checked(Output, fields)


def _find_alternative(
    table: "Table", roles: "Roles", rows: "Decided", given: dict[str, Any]
) -> "Alternative":
    from fairviz.metrics.scored_table import training_roles
    from fairviz.sweeps.alternative import check_can_compare, compare
    from fairviz.sweeps.jobs import Job
    from fairviz.sweeps.spec import resolve_spec
    from fairviz.sweeps.store import Store
    from fairviz.sweeps.sweep import weight_position
    from fairviz.views.settings import parse_weights

    check_can_compare(rows)
    store = Store()
    task = store.uploads.task(table, training_roles(roles, rows), given["title"])
    click.echo("Stored the rows for the sweep. `fairviz datasets` can delete them.", err=True)
    spec = resolve_spec(
        task.info,
        settings=parse_assignments(given["method"], given["assignments"]),
        weights=None if given["weights"] is None else parse_weights(given["weights"]),
        **{name: given[name] for name in ("method", "criterion", "preset", "repeats", "seed")},
    )
    if given["weight"] is not None:
        weight_position(spec.weights, given["weight"])
    warn_before_training(task.info, given["device"])
    follow([job := Job(task, spec, store, given["device"], analyses=())])
    return compare(store.open(job.sweep_id), task, rows)
