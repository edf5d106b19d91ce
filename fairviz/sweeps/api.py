"""`fairviz.sweep`."""

import warnings
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from fairviz.analysis.poisoning import Poison
from fairviz.data.arguments import check_argument_types
from fairviz.data.checks import checked
from fairviz.data.info import DecisionRule, Grouping
from fairviz.data.reading import ReadOptions, read_file, warn_of_changes
from fairviz.data.roles import Roles
from fairviz.data.table_task import table_task
from fairviz.data.task import Task, build_task, warn_of_exclusions
from fairviz.data.uploads import Uploads
from fairviz.errors import FairvizError
from fairviz.methods import DEFAULT_METHOD
from fairviz.sweeps.executors import local_executor
from fairviz.sweeps.flat_front import describe_flat_front
from fairviz.sweeps.runner import check_can_train, find_sweep, train_sweep
from fairviz.sweeps.spec import DEFAULT_REPEATS, resolve_spec
from fairviz.sweeps.store import Store
from fairviz.sweeps.sweep import Sweep


def sweep(
    X: Any,
    y: Any = None,
    *,
    sensitive_features: Any = None,
    roles: Roles | Mapping[str, Any] | None = None,
    method: str = DEFAULT_METHOD,
    weights: Sequence[float] | None = None,
    repeats: int = DEFAULT_REPEATS,
    criterion: str | None = None,
    preset: str = "default",
    settings: Mapping[str, Any] | None = None,
    positive: Any = None,
    favourable: Any = None,
    rule: DecisionRule | None = None,
    groupings: Mapping[str, Grouping] | None = None,
    keep: Collection[str] | bool | None = None,
    person: Any = None,
    date: Any = None,
    random_split: bool | None = None,
    sample_weight: Any = None,
    seed: int = 0,
    poison: Poison | None = None,
    device: str = "auto",
) -> Sweep:
    """Train `method` at every weight on a raw table, and keep the result where the dashboard finds it.

    Give `y` and `sensitive_features` beside the features `X`, or else the `roles` of the columns of `X`,
    which may then be a file's path. The same table and settings are found again, not retrained. Only a file's
    rows are stored.
    `Sweep.analyse()` adds the t-SNE layouts, the leakage probes and the reference models.
    """
    check_argument_types(locals())
    store = Store()
    told: dict[str, Any] = {
        "positive": positive,
        "favourable": favourable,
        "rule": rule,
        "groupings": groupings,
    }
    told |= {"person": person, "sample_weight": sample_weight}
    told |= {"keep": keep, "date": date, "random_split": random_split}
    if roles is None and not isinstance(X, str | Path):
        task = build_task(X, y, sensitive_features, **{k: v for k, v in told.items() if v is not None})
    elif roles is None or any(value is not None for value in (y, sensitive_features, *told.values())):
        raise FairvizError(
            "For a whole table or a file, give everything about its columns in `roles`, such as "
            'roles=fairviz.Roles(label="approved", positive="yes", sensitive=["gender"]).'
        )
    else:
        task = _task_with_roles(X, checked(Roles, roles), store.uploads)
    warn_of_exclusions(task.info)
    spec = resolve_spec(
        task.info,
        method,
        criterion=criterion,
        preset=preset,
        settings=settings,
        weights=weights,
        repeats=repeats,
        seed=seed,
        poison=None if poison is None else checked(Poison, poison),
    )
    result = find_sweep(task, spec, store)
    if result is None:
        check_can_train(task, spec, store, device)
        result = train_sweep(task, spec, store, local_executor(repeats), device)
    if warning := describe_flat_front(result):
        warnings.warn(warning, stacklevel=2)
    return result


def _task_with_roles(source: Any, roles: Roles, uploads: Uploads) -> Task:
    if not isinstance(source, str | Path):
        return table_task(source, roles)
    needed = {roles.label, *roles.sensitive, roles.person, roles.date, roles.row_weights}
    needed |= {*roles.keep, *roles.categories, *(row_filter.column for row_filter in roles.filters)}
    unused_columns = tuple(name for name in roles.drop if name not in needed)
    table = read_file(source, options=ReadOptions(unused_columns=unused_columns))
    warn_of_changes(table)
    task = uploads.task(table, roles.model_copy(update={"drop": table.omit_unread_columns(roles.drop)}))
    uploads.save_task(task)
    return task
