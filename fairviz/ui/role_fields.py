"""The fields for a table's label and sensitive columns. Each function returns some fields of `Roles`."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from fairviz.data.bins import parse_bins
from fairviz.data.coding import code_labels
from fairviz.data.groups import attribute_names, resolved_grouping
from fairviz.data.info import Bins, Grouping
from fairviz.data.outcomes import get_favourable_index, infer_favourable_index, suggest_positive
from fairviz.data.suggest import suggest_label, suggest_sensitive
from fairviz.data.table_task import grouped_label, measured, usual_label_bins
from fairviz.data.values import MISSING, code_values, counted, is_number, to_numbers, value_name
from fairviz.errors import FairvizError
from fairviz.ui.choices import kept, position
from fairviz.ui.table_picker import remembered
from fairviz.ui.text import errors_shown, plain
from fairviz.views import glossary

LEFT_OUT = "(leave out)"
# Rarer values than these share one field.
MAX_MERGE_FIELDS = 25
MAX_MERGED_VALUES = 2_000

Fields = Mapping[str, Any]
Merging = dict[str, str | None]


def pick_label(
    key: str, frame: pd.DataFrame, start: Fields | None = None, title: str = "Column to predict"
) -> Fields | None:
    """The label, its positive value and whether that helps, or None after saying what is wrong."""
    start = start or {}
    first = start.get("label") or remembered("suggested-label", key, lambda: suggest_label(frame))
    name = st.selectbox(title, frame.columns, position(frame.columns, first), **kept(key, "label"))
    column, key = measured(frame[name]), f"{key}-label-{name}"
    start = start if start.get("label") == name else {}
    main, details = st.container(), st.expander("Cut into ranges, or merge values")
    with main, errors_shown():
        usual = Grouping(bins=usual_label_bins(column, start.get("classes")))
        with details:
            grouping = _pick_grouping(key, column, _started(start.get("label_grouping"), usual), "Class")
        label, _ = grouped_label(column, grouping)
        classes = code_labels(label).names
        first = (
            value_name(start["positive"]) if start.get("positive") is not None else suggest_positive(label)
        )
        positive = st.selectbox(
            "Positive value",
            classes,
            position(classes, first),
            help=glossary.tip("positive"),
            **kept(key, "positive", *classes),
        )
        effect = _pick_effect(key, name, classes, positive, start if positive == first else {})
        return {"label": name, "label_grouping": grouping, "positive": positive, **effect}
    return None


def _pick_effect(key: str, label: str, classes: Sequence[str], positive: str, start: Fields) -> Fields:
    """Nothing is preselected unless `start` or an unmistakable name says which class is favourable."""
    favourable_index = infer_favourable_index(label, classes)
    if start.get("favourable") is not None and value_name(start["favourable"]) in classes:
        favourable_index = classes.index(value_name(start["favourable"]))
    elif start.get("positive_harms") is not None:
        favourable_index = get_favourable_index(
            len(classes), classes.index(positive), start["positive_harms"]
        )
    tip = glossary.tip("favourable", "This decides who counts as better off.")
    fields: Fields
    if len(classes) == 2:
        answer = st.radio(
            plain(f"For a person, being predicted “{positive}”"),
            ["helps", "harms"],
            None if favourable_index is None else int(classes[favourable_index] != positive),
            horizontal=True,
            help=tip,
            **kept(key, "harms", positive),
        )
        fields = {"positive_harms": None if answer is None else answer == "harms"}
    else:
        answer = st.selectbox(
            "For a person, being predicted this is best",
            classes,
            favourable_index,
            help=tip,
            **kept(key, "favourable", positive, *classes),
        )
        fields = {"favourable": answer}
    if answer is None:
        st.info("Answer this to see which group is better or worse off.", icon=":material/help:")
    return fields


def pick_sensitive(
    key: str,
    frame: pd.DataFrame,
    taken: Collection[str] = (),
    start: Fields | None = None,
    weights: str | None = None,
) -> Fields | None:
    """`sensitive` and `groupings`, or None after saying what is missing or wrong.

    The usual ranges of a number follow the column of row `weights`.
    """
    start = start or {}
    chosen = st.multiselect(
        "Sensitive columns",
        frame.columns,
        start.get("sensitive")
        or remembered("suggested-groups", key, lambda: suggest_sensitive(frame, taken)[:1]),
        placeholder="Such as sex, race or age",
        help=glossary.tip("sensitive", "It is never a feature. Choose several for intersectional groups."),
        select_all=False,
        **kept(key, "sensitive"),
    )
    if not chosen:
        st.info("Choose the column whose groups should be treated alike.")
        return None
    details, groupings = st.expander("Cut into ranges, merge or leave out values"), {}
    with errors_shown():
        if clash := [name for name in chosen if name in taken]:
            raise FairvizError(f'"{clash[0]}" has another role already. Choose another sensitive column.')
        with details:
            for name in chosen:
                st.markdown(f"**{plain(name)}**")
                column = measured(frame[name])
                automatic = _automatic(column, frame[weights] if weights else None)
                usual = Grouping() if name in start.get("categories", ()) else automatic
                first = _started(start.get("groupings", {}).get(name), usual)
                own_edges = f"-{weights}" if weights and automatic.bins else ""
                groupings[name] = _pick_grouping(f"{key}-group-{name}{own_edges}", column, first, "Group")
                if groupings[name] == Grouping() != automatic:
                    # An empty grouping would mean quartiles, so one value is named as itself.
                    value = code_values(column).names[0]
                    groupings[name] = Grouping(merged={value: value})
        changed = {name: grouping for name, grouping in groupings.items() if grouping != Grouping()}
        return {"sensitive": tuple(chosen), "groupings": changed}
    return None


def _automatic(column: pd.Series, weights: pd.Series | None) -> Grouping:
    if weights is None:
        return resolved_grouping(column, Grouping())
    people = to_numbers(weights)
    counting = np.isfinite(people) & (people > 0)
    return resolved_grouping(column[counting], Grouping(), people[counting])


def pick_merging(
    key: str,
    counts: Mapping[str, int],
    start: Merging,
    offered: Sequence[str | None] = (),
    noun: str = "Group",
) -> Merging:
    """A new name, or None, for each value that does not keep its own."""
    largest = set(sorted(counts, key=lambda value: -counts[value])[:MAX_MERGE_FIELDS])
    shown = [value for value in counts if value in largest]
    names = [*dict.fromkeys(filter(None, [*offered, *start.values(), *shown]))]

    def field(value: str, rows: int, options: list[str], first: str | None) -> str | None:
        text, place = st.columns(2, vertical_alignment="center")
        text.markdown(f"{plain(value)} :small[:gray[({rows:,})]]")
        name = place.selectbox(
            plain(f"{noun} for {value}"),
            [*options, LEFT_OUT],
            position([*options, LEFT_OUT], first or LEFT_OUT),
            accept_new_options=True,
            label_visibility="collapsed",
            **kept(key, value),
        )
        return None if name == LEFT_OUT else value_name(name) or value

    merging = dict(start) | {
        value: field(value, counts[value], names, start.get(value, value)) for value in shown
    }
    if rest := [value for value in counts if value not in largest]:
        same = "(as they are)"
        title = counted(len(rest), "rarer value")
        name = field(
            title, sum(counts[value] for value in rest), [same, *dict.fromkeys(["Other", *names])], same
        )
        merging |= {} if name == same else dict.fromkeys(rest, name)
    return {value: name for value, name in merging.items() if name != value}


def _started(given: Any, usual: Grouping) -> Grouping:
    return usual if given is None else Grouping.model_validate(given)


def _pick_grouping(key: str, column: pd.Series, start: Grouping, noun: str) -> Grouping:
    bins = _pick_bins(key, column, start.bins) if is_number(column) else None
    coded = attribute_names(column, Grouping(bins=bins))
    if len(coded.names) > MAX_MERGED_VALUES:
        advice = "Give the edges of its ranges" if is_number(column) else "Choose another column"
        raise FairvizError(f'"{column.name}" has {len(coded.names):,} different values. {advice}.')
    counts = dict(zip(coded.names, coded.counts().tolist(), strict=True))
    if noun == "Class":  # a row with no label is always left out
        counts.pop(MISSING, None)
    st.caption("Values with the same name are merged. Type to make up a new name.")
    merged = dict(zip(counts, start.targets(list(counts)), strict=True)) if bins == start.bins else {}
    merged = {value: name for value, name in merged.items() if name != value}
    return Grouping(bins=bins, merged=pick_merging(f"{key}-{bins and bins.edges}", counts, merged, noun=noun))


def _pick_bins(key: str, column: pd.Series, start: Bins | None) -> Bins | None:
    text = st.text_input(
        plain(f"Cut {column.name} after"),
        ", ".join(map(value_name, start.edges)) if start else "",
        placeholder="Such as 25, 45, 60",
        help="A value on an edge belongs to the range below it. With no edges, each number is a name.",
        **kept(key, "edges"),
    )
    return parse_bins(text, column) if text.strip() else None
