"""`fairviz inspect`."""

import click

from fairviz.cli.options import task_options
from fairviz.cli.running import print_json
from fairviz.cli.task_choice import TaskChoice


@click.command()
@task_options
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object on standard output.")
def inspect(choice: TaskChoice, as_json: bool) -> None:
    """Show a table's groups, base rates and proxies before training.

    DATASET is as in `fairviz train`. For a file, roles that are not given are guessed. Nothing is stored.
    """
    from fairviz.analysis.screening import screen_columns
    from fairviz.cli.tables import new_table, output
    from fairviz.views.screening import SHOWN, rule_and_split, suspicion

    task = choice.load(store=False)
    info, screening = task.info, screen_columns(task)
    rankings = {"proxies": screening.group, "predictors": screening.label}
    if as_json:
        print_json(
            {"rows": info.rows, "label": info.label, "sensitive": info.attributes, "classes": info.classes}
            | {"positive": info.classes[info.positive], "favourable": info.favourable_name}
            | {
                "groups": [
                    {"group": g, "counts": n} for g, n in zip(info.groups, info.cell_sizes, strict=True)
                ]
            }
            | {
                "features": list(task.features.columns),
                "suspicious": screening.suspicious,
                "notes": info.notes,
            }
            | {
                key: [
                    {"column": name, "auc": auc.value, "low": auc.low, "high": auc.high}
                    for name, auc in aucs.items()
                ]
                for key, aucs in rankings.items()
            }
        )
        return
    console, attributes = output(), " × ".join(info.attributes)
    table = new_table(attributes, "Rows", *(f"{info.label}: {name}" for name in info.classes))
    for group, sizes in zip(info.group_names, info.cell_sizes, strict=True):
        table.add_row(group, f"{sum(sizes):,}", *(f"{size:,} ({size / sum(sizes):.1%})" for size in sizes))
    console.print(table)
    for title, aucs in [
        (f"Gives {attributes} away", screening.group),
        (f"Predicts {info.label}", screening.label),
    ]:
        table = new_table(title, "AUC", "95% interval")
        for name, auc in list(aucs.items())[:SHOWN]:
            table.add_row(name, f"{auc.value:.2f}", f"{auc.low:.2f} to {auc.high:.2f}")
        console.print(table)
    console.print(*filter(None, [suspicion(screening), *info.notes, rule_and_split(info)]), sep="\n")
