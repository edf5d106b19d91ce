"""Finding a task's rows again."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from fairviz.data.catalog import load_task
from fairviz.data.checks import checked
from fairviz.data.features import reason_left_out
from fairviz.data.info import TaskInfo
from fairviz.data.task import Task
from fairviz.data.uploads import UploadRecipe, Uploads, recipe_task
from fairviz.errors import FairvizError


def rebuild_task(recipe: Mapping[str, Any], uploads: Uploads) -> Task:
    """The task of `TaskInfo.recipe`, from the catalog or from the user's stored tables."""
    if "upload" not in recipe:
        return load_task(**recipe)
    own = checked(UploadRecipe, recipe)
    return recipe_task(uploads.read(own.upload, f'"{own.title}"'), own.roles, own.title)


def restore_task(info: TaskInfo, uploads: Uploads) -> Task:
    """Rebuild a stored sweep's task with the features and split that it had, whatever today's defaults."""
    recipe: dict[str, Any] = info.recipe or {}
    if "upload" not in recipe:
        task = load_task(**recipe)
        if task.info.digest != info.digest and "states" in recipe:  # the dictionary may have arrived since
            task = load_task(**recipe, use_dictionary=False)
    else:
        own = checked(UploadRecipe, recipe)
        # An export's recipe lacks the roles that name rare values, which a task saved here still has.
        saved_recipes = {saved.upload: saved for saved in uploads.find_recipes(info)}
        own = saved_recipes.get(own.upload, own)
        is_replaced = bool(saved_recipes) and not uploads.has(own.upload)
        own = next(iter(saved_recipes.values())) if is_replaced else own
        table = uploads.read(own.upload, f'"{own.title}"')
        excluded = [
            name for name in table.frame.columns if any(reason_left_out(name, note) for note in info.notes)
        ]
        changes: dict[str, Any] = {
            "keep": tuple(table.frame.columns.difference(excluded)),
            "drop": (*own.roles.drop, *excluded),
            "random_split": True,
        }
        if info.weighted_by:  # these defaults may have been taken from the unweighted rows
            changes |= {"rule": info.rule, "privileged": info.groups[info.privileged]}
        # The notes describe the deleted table's columns, not those of another version.
        task = recipe_task(table, own.roles.model_copy(update={} if is_replaced else changes), own.title)
    if task.info.digest != info.digest:
        raise FairvizError(f"{info.title} has changed since this sweep was trained. Train it again.")
    return replace(task, info=task.info.model_copy(update={"notes": info.notes, "recipe": info.recipe}))
