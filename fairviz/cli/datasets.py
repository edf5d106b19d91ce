"""`fairviz datasets`."""

import click

from fairviz.errors import FairvizError


@click.command()
@click.argument("dataset", required=False)
@click.option("--delete", metavar="TABLE", help="Delete a stored table's rows and tasks, by its ID.")
def datasets(dataset: str | None, delete: str | None) -> None:
    """List the data sets and your stored tables, or the attributes of a data set."""
    from fairviz.cli.tables import new_table, output
    from fairviz.data.catalog import DATASETS, attribute_values
    from fairviz.sweeps.store import Store

    uploads = Store().uploads
    if delete is not None:
        if not uploads.has(delete):
            raise FairvizError(f'There is no stored table "{delete}". `fairviz datasets` lists their IDs.')
        uploads.delete(delete)
        click.echo("Deleted the rows and their tasks. Sweeps hold no rows, and stay.")
        return
    if dataset is not None and dataset not in DATASETS:
        raise FairvizError(f'There is no data set "{dataset}". Choose from {", ".join(DATASETS)}.')
    console = output()
    table = new_table("Data set", "Attributes", "Label")
    for name in [dataset] if dataset else DATASETS:
        about = DATASETS[name]
        table.add_row(name, ", ".join(attribute.name for attribute in about.attributes), about.description)
    console.print(table)
    if dataset is None:
        console.print("`fairviz datasets DATASET` lists the values of its attributes.")
        if stored := uploads.tables():
            table, tasks = new_table("Stored table", "Rows", "Table ID", "Saved tasks"), uploads.tasks()
            for own in stored:
                lines = [f"{task.id} {task.description}" for task in tasks if task.recipe.upload == own.id]
                table.add_row(own.name, f"{own.rows:,}", own.id, "\n".join(lines))
            console.print(table)
        return
    if not about.downloaded:  # the rows of the others depend on the states, and need a download
        table = new_table("Attribute", "Value", "Rows", "Usual group")
        table.columns[2].justify = "right"
        for attribute in about.attributes:
            for entry in attribute_values(dataset, attribute.name):
                table.add_row(attribute.name, entry.value, f"{entry.count:,}", entry.default or "(left out)")
        console.print(table)
    console.print(
        f"Default: by {' × '.join(about.default_attributes)}.", about.caveat, about.credit, sep="\n"
    )
