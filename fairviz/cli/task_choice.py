"""From a command's choice of data to a task."""

from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fairviz.cli.files import read_noting
from fairviz.errors import FairvizError
from fairviz.option_names import translate_option_names

if TYPE_CHECKING:
    from fairviz.data.info import DecisionRule
    from fairviz.data.reading import Table
    from fairviz.data.task import Task
    from fairviz.data.uploads import Uploads


@dataclass(frozen=True)
class TaskChoice:
    """What `task_options` were given. Nothing is read until `load`."""

    dataset: str
    sensitive: tuple[str, ...] = ()
    merge: tuple[tuple[str, str, str], ...] = ()
    leave_out: tuple[tuple[str, str], ...] = ()
    label: str | None = None
    classes: int | None = None
    rule: str | None = None
    top: float | None = None
    # For built-in data sets only.
    separate: tuple[str, ...] = ()
    states: tuple[str, ...] = ()
    folder: Path | None = None
    # For files only.
    positive: str | None = None
    harms: bool | None = None
    favourable: str | None = None
    privileged: tuple[str, ...] = ()
    bins: tuple[tuple[str, str], ...] = ()
    features: tuple[str, ...] = ()
    drop: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    categories: tuple[str, ...] = ()
    numbers: tuple[str, ...] = ()
    where: tuple[tuple[str, str], ...] = ()
    between: tuple[tuple[str, str, str], ...] = ()
    person: str | None = None
    date: str | None = None
    random_split: bool = False
    title: str | None = None
    reading: dict[str, Any] = field(default_factory=dict)

    def load(self, *, store: bool = True) -> "Task":
        """With `store`, a file's rows and roles are kept, so that the dashboard finds them."""
        from fairviz.data.catalog import DATASETS
        from fairviz.data.recipes import rebuild_task
        from fairviz.sweeps.store import Store

        uploads, path = Store().uploads, Path(self.dataset)
        for saved in uploads.tasks():
            if saved.id == self.dataset:
                if self != TaskChoice(self.dataset):
                    raise FairvizError("A saved task has its roles already. To change them, give the file.")
                return rebuild_task(saved.recipe.model_dump(), uploads)
        if self.dataset in DATASETS or not (path.suffix or path.exists()):
            return self._built_in()
        if self.separate or self.states or self.folder:
            raise FairvizError("--separate, --states and --folder are for built-in data sets, not files.")
        return self._from_file(uploads if store else None)

    def _from_file(self, uploads: "Uploads | None") -> "Task":
        from fairviz.analysis.screening import screen_columns
        from fairviz.cli.roles import chosen_roles
        from fairviz.cli.running import warn
        from fairviz.data.outcomes import UNKNOWN_FAVOURABLE_WARNING
        from fairviz.data.uploads import recipe_task
        from fairviz.views.screening import suspicion

        table, choice = self.read_table()
        task = recipe_task(table, chosen_roles(choice, table.frame, guess=uploads is None), self.title)
        if task.info.favourable is None:
            warn(translate_option_names(UNKNOWN_FAVOURABLE_WARNING, "command"))
        if uploads:
            if warning := suspicion(screen_columns(task)):
                warn(warning)
            uploads.add(table)
            saved = uploads.save_task(task)
            click.echo(
                f"Stored the rows as the task {saved.id}. `fairviz datasets` can delete them.", err=True
            )
        return task

    def read_table(self, *other_columns: str | None) -> tuple["Table", "TaskChoice"]:
        """Read the file, and return it with this choice less the dropped columns that were not read."""
        filtered = [name for name, *_ in (*self.where, *self.between)]
        named = (
            self.label,
            *self.sensitive,
            self.person,
            self.date,
            *self.keep,
            *self.categories,
            *self.numbers,
        )
        needed = [name for name in (*named, *self.features, *filtered, *other_columns) if name]
        selection = {
            "columns": needed if self.features else None,
            "unused_columns": [name for name in self.drop if name not in needed],
        }
        table = read_noting(self.dataset, self.reading | selection)
        return table, replace(self, drop=table.omit_unread_columns(self.drop))

    def _built_in(self) -> "Task":
        from fairviz.cli.bars import download_bar
        from fairviz.data.catalog import load_task

        names = [each.name for each in fields(self)]
        shared = {name: getattr(self, name) for name in names[: names.index("positive")]}
        if self != TaskChoice(**shared):
            raise FairvizError(
                f'The options marked "File" in --help are for files, and "{self.dataset}" is no file.'
            )
        states = [state for text in self.states for state in text.replace(",", " ").split()]
        with download_bar() as progress:
            return load_task(
                self.dataset,
                self.sensitive,
                self._groups(),
                self.decision_rule(),
                label=self.label,
                classes=self.classes,
                states=states or None,
                folder=self.folder,
                progress=progress,
            )

    def _groups(self) -> dict[str, dict[str, str | None]]:
        from fairviz.data.catalog import DATASETS

        attributes = DATASETS[self.dataset].attributes if self.dataset in DATASETS else ()
        usual = {attribute.name: attribute.merging for attribute in attributes}
        groups: dict[str, dict[str, str | None]] = {attribute: {} for attribute in self.separate}
        for attribute, value, name in [*self.merge, *((*pair, None) for pair in self.leave_out)]:
            groups.setdefault(attribute, dict(usual.get(attribute, {})))[value] = name
        return groups

    def decision_rule(self) -> "DecisionRule | None":
        from fairviz.data.info import DecisionRule

        if self.top is None:
            if self.rule == "top":
                raise FairvizError("--rule top needs --top, the percentage of people to flag.")
            return DecisionRule.model_validate({"kind": self.rule}) if self.rule else None
        if self.rule not in (None, "top"):
            raise FairvizError(f"--top is a rule of its own, so it cannot go with --rule {self.rule}.")
        if not 0 < self.top < 100:
            raise FairvizError(f"--top is a percentage above 0 and under 100, not {self.top:g}.")
        return DecisionRule(kind="top", share=self.top / 100)


def load_named_task(name: str, states: tuple[str, ...], folder: Path | None) -> "Task":
    """From "adult" or "adult:sex,race". The states and the folder reach only an ACS data set."""
    from fairviz.data.catalog import DATASETS

    dataset, _, attributes = name.partition(":")
    if not (dataset in DATASETS and DATASETS[dataset].downloaded):
        states, folder = (), None
    sensitive = tuple(attributes.replace(",", " ").split())
    return TaskChoice(dataset, sensitive, states=states, folder=folder).load()
