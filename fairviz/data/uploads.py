"""Users' tables and the tasks saved on them. Rows are stored once, and apart from sweeps."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import TypeVar

import pandas as pd
from pydantic import ValidationError

from fairviz.data.info import Grouping, TaskInfo
from fairviz.data.rare_values import find_rare_values
from fairviz.data.reading import Table
from fairviz.data.roles import Roles
from fairviz.data.table_task import matched_roles, table_task
from fairviz.data.task import Task
from fairviz.errors import FairvizError
from fairviz.record import Record
from fairviz.saving import home_unwritable, new_folder, remove_folder, replace_file

_ROWS, _ABOUT = "rows.parquet", "table.json"
# Of the files of tasks: those that are listed among the data sets, and those that were only trained on.
_LISTED_PREFIX, _UNLISTED_PREFIX = "task", "recipe"

Stored = TypeVar("Stored", bound=Record)


class StoredTable(Record):
    id: str
    name: str
    rows: int
    columns: int
    notes: tuple[str, ...]
    added: datetime


class UploadRecipe(Record):
    """The recipe of a task on a stored table. It holds no rows."""

    upload: str
    title: str
    roles: Roles


class SavedTask(Record):
    id: str
    recipe: UploadRecipe
    saved: datetime

    @property
    def description(self) -> str:
        roles = self.recipe.roles
        return f"{self.recipe.title}: {roles.label} by {' × '.join(roles.sensitive)}"


class Uploads:
    """A folder for each table, named by the digest of its rows: adding the same file again restores it."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @classmethod
    def beside(cls, sweeps: Path) -> "Uploads":
        """The tables of whoever owns that folder of sweeps."""
        return cls(sweeps.parent / "uploads")

    def has(self, table_id: str) -> bool:
        # An imported sweep's recipe can hold any text, which must not become a path.
        return bool(re.fullmatch("[0-9a-f]{32}", table_id)) and (self.folder / table_id / _ABOUT).exists()

    def add(self, table: Table) -> str:
        """A stored copy that no longer reads is written again, and keeps its tasks."""
        with suppress(FairvizError):
            return self.read(table.id).id
        rows, columns = table.frame.shape
        about = StoredTable(
            id=table.id,
            name=table.name,
            rows=rows,
            columns=columns,
            notes=table.notes,
            added=datetime.now(UTC),
        )
        folder = self.folder / table.id
        with (
            self._writing(),
            nullcontext(folder) if folder.is_dir() else new_folder(folder, mode=0o700) as draft,
        ):
            replace_file(draft / _ROWS, table.frame.to_parquet(index=False))
            replace_file(draft / _ABOUT, about.model_dump_json(indent=1).encode())
        return table.id

    def tables(self) -> list[StoredTable]:
        """Newest first."""
        return sorted(self._records(StoredTable, _ABOUT), key=lambda table: table.added, reverse=True)

    def read(self, table_id: str, title: str = "this table") -> Table:
        if not self.has(table_id):
            raise FairvizError(
                f"The rows of {title} are not here: they were deleted, or uploaded on another machine. "
                "Upload the same file on the Data page and save it to bring them back."
            )
        folder = self.folder / table_id
        try:
            about = StoredTable.model_validate_json((folder / _ABOUT).read_bytes())
            return Table(about.name, pd.read_parquet(folder / _ROWS), table_id, about.notes)
        except (OSError, ValueError) as error:
            raise FairvizError(
                f"The stored rows of {title} are damaged. Upload the same file and save it."
            ) from error

    def delete(self, table_id: str) -> None:
        """Its saved tasks go with it. Sweeps hold no rows, and stay."""
        if self.has(table_id):
            with self._writing():
                remove_folder(self.folder / table_id)

    def task(self, table: Table, roles: Roles, title: str | None = None) -> Task:
        """A task whose sweeps find their rows again. The rows are stored once the roles prove sound."""
        task = recipe_task(table, roles, title)
        self.add(table)
        self._write_task(task, _UNLISTED_PREFIX)
        return task

    def save_task(self, task: Task) -> SavedTask:
        """List a task from `task` among the data sets. Saving the same roles again renames it."""
        return self._write_task(task, _LISTED_PREFIX)

    def find_recipes(self, info: TaskInfo) -> list[UploadRecipe]:
        """Return every stored table's recipe for this task. Tables that differ in no feature share one."""
        records = self._records(SavedTask, "*-*.json")
        return [saved.recipe for saved in records if saved.id == info.source_digest[:16]]

    def _write_task(self, task: Task, prefix: str) -> SavedTask:
        recipe = UploadRecipe.model_validate(task.info.recipe)
        saved = SavedTask(id=task.info.source_digest[:16], recipe=recipe, saved=datetime.now(UTC))
        with self._writing():
            replace_file(self._task_path(saved, prefix), saved.model_dump_json(indent=1).encode())
        return saved

    def tasks(self) -> list[SavedTask]:
        """Newest first."""
        return sorted(
            self._records(SavedTask, f"{_LISTED_PREFIX}-*.json"), key=lambda task: task.saved, reverse=True
        )

    def delete_task(self, saved: SavedTask) -> None:
        with self._writing():
            self._task_path(saved).unlink(missing_ok=True)

    def _task_path(self, saved: SavedTask, prefix: str = _LISTED_PREFIX) -> Path:
        return self.folder / saved.recipe.upload / f"{prefix}-{saved.id}.json"

    def _records(self, kind: type[Stored], pattern: str) -> Iterator[Stored]:
        for path in self.folder.glob(f"[!.]*/{pattern}"):
            with suppress(OSError, ValidationError):  # one damaged file must not hide the others
                yield kind.model_validate_json(path.read_bytes())

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise home_unwritable(self.folder, error) from error


def recipe_task(table: Table, roles: Roles, title: str | None = None) -> Task:
    """The task with its recipe. Nothing is stored."""
    task = table_task(table.frame, roles, title or Path(table.name).stem)
    # In the table's own spelling, so that a form can show the roles again.
    info = task.info
    settled: dict[str, object] = {
        "positive": info.classes[info.positive],
        "positive_harms": None if info.favourable is None else info.favourable != info.positive,
        "groupings": info.groupings,
    }
    if info.split_by:
        settled[info.split_by.kind] = info.split_by.column
        if info.split_by.column in task.features and info.split_by.column != roles.person:
            settled["keep"] = (*matched_roles(roles, table.frame.columns).keep, info.split_by.column)
    roles = matched_roles(roles, table.frame.columns).model_copy(update=settled)
    recipe = UploadRecipe(upload=table.id, title=info.title, roles=roles)
    fields = recipe.model_dump(mode="json", exclude_defaults=True)
    rare_values = (*info.rare_values, *_find_rare_role_values(table.frame, roles))
    changes = {"recipe": fields, "rare_values": tuple(dict.fromkeys(rare_values))}
    return replace(task, info=info.model_copy(update=changes))


def _find_rare_role_values(frame: pd.DataFrame, roles: Roles) -> list[str]:
    groupings = roles.groupings | {roles.label: roles.label_grouping or Grouping()}
    named_values = [
        *((row_filter.column, row_filter.values or ()) for row_filter in roles.filters),
        *((name, tuple(grouping.merged)) for name, grouping in groupings.items()),
    ]
    return [value for name, values in named_values for value in find_rare_values(frame[name], values)]


def retitled(task: Task, title: str) -> Task:
    recipe = {**(task.info.recipe or {}), "title": title}
    return replace(task, info=task.info.model_copy(update={"title": title, "recipe": recipe}))
