"""Labels that tell objects of one name apart. Streamlit identifies a picker's option by its label alone."""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from datetime import datetime
from typing import TypeVar

from fairviz.data.uploads import SavedTask, StoredTable
from fairviz.data.values import counted

Id = TypeVar("Id", bound=Hashable)

_ID_SUFFIX_LENGTH = 6


def make_labels_distinct(labels: Mapping[Id, str], created: Mapping[Id, datetime] = {}) -> dict[Id, str]:
    """Append the end of its id to each duplicate label, after "newest" or "older" if `created` has the id.

    The suffix comes from the id, so a deletion never moves a label to another object.
    """
    ids_by_label = defaultdict(list)
    for object_id, label in labels.items():
        ids_by_label[" ".join(label.split())].append(object_id)  # a browser collapses whitespace
    distinct = dict(labels)
    for ids in (ids for ids in ids_by_label.values() if len(ids) > 1):
        suffixes = [str(object_id)[-_ID_SUFFIX_LENGTH:] for object_id in ids]
        if len(set(suffixes)) < len(ids) or not all(isinstance(object_id, str) for object_id in ids):
            suffixes = [repr(object_id) for object_id in ids]
        dated_ids = [object_id for object_id in ids if object_id in created]
        newest_id = max(dated_ids, key=created.__getitem__) if len(dated_ids) > 1 else None
        for object_id, suffix in zip(ids, suffixes, strict=True):
            age = ""
            if newest_id is not None and object_id in created:
                age = "newest, " if object_id == newest_id else "older, "
            distinct[object_id] = f"{labels[object_id]} ({age}{suffix})"
    # A user can give one object the label that was generated for another.
    return distinct if distinct == labels else make_labels_distinct(distinct)


def get_table_names(tables: Sequence[StoredTable]) -> dict[str, str]:
    """Each stored table's file name by id. Versions of one file differ, whatever their sizes and dates."""
    return make_labels_distinct({t.id: t.name for t in tables}, {t.id: t.added for t in tables})


def get_table_labels(tables: Sequence[StoredTable]) -> dict[str, str]:
    names = get_table_names(tables)
    return {
        table.id: f"{names[table.id]} · {counted(table.rows, 'row')} · {format_time(table.added)}"
        for table in tables
    }


def get_task_labels(tasks: Sequence[SavedTask]) -> dict[str, str]:
    return make_labels_distinct({t.id: t.description for t in tasks}, {t.id: t.saved for t in tasks})


def format_time(moment: datetime) -> str:
    """In the server's time zone."""
    return f"{moment.astimezone():%d %b %Y, %H:%M}"
