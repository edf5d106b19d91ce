"""Each group's rates at each point, with their counts, intervals and changes from the baseline."""

from collections.abc import Sequence

import numpy as np

from fairviz.data.info import SMALL_CELL
from fairviz.metrics import rates
from fairviz.metrics.gaps import Criterion, worst_pair
from fairviz.views import glossary, words
from fairviz.views.readings import Readings


def group_tables(readings: Readings, before: np.ndarray | None = None) -> list[dict]:
    """The tables of a sweep's test rows. Changes are from the counts `before`, by default the baseline's."""
    task = readings.task
    baseline = readings.baseline if before is None else None
    before = readings.counts[readings.baseline] if before is None else before
    sizes = np.array(task.cell_sizes)
    rows = "reportable test rows" if readings.has_suppressed_cells else "test rows"
    return rate_tables(
        readings.counts,
        before,
        baseline,
        task.classes,
        task.positive,
        sizes,
        rows,
        readings.test_effects.model,
        readings.test_row_counts,
    )


def rate_tables(
    counts: np.ndarray,
    before: np.ndarray,
    baseline: int | None,
    classes: Sequence[str],
    positive: int,
    cell_sizes: np.ndarray,
    rows: str,
    effect: rates.Effect,
    row_counts: np.ndarray,
) -> list[dict]:
    """One table for two classes. With more, one for each class against the rest, the positive one first.

    `counts` is a stack of points, and `baseline` the one among them that is `before`, if any.
    `row_counts` (groups, classes) are the sample sizes, which differ from `counts` under survey weights.
    """
    sizes, is_weighted = row_counts.sum(1), not np.array_equal(row_counts, before.sum(-1))
    large = cell_sizes >= SMALL_CELL

    def table(label: int) -> dict:
        name, others = words.quoted(classes[label]), np.arange(len(classes)) != label
        columns = [
            ("TPR", f"of those {name}", f"no {rows} are {name}", ~others),
            ("FPR", "of the others", f"all {rows} are {name}", others),
            ("Selection rate", "of everyone", f"no {rows}", np.ones_like(others)),
        ]
        now, then = _rates(counts, label, effect), _rates(before, label)

        def cell(column: int, point: int, group: int) -> dict:
            rate, (*_, reason, labels) = now[column], columns[column]
            if not now[-1].total[point].any():
                return {"text": "—", "reason": "training diverged"}
            if rate.total[point, group] == 0:
                return {"text": words.UNDEFINED, "reason": reason if sizes[group] else f"no {rows}"}
            # A rate is marked when small cells are all that it rests on.
            small = not large[group, labels].any()
            content = _cell(rate, point, group, then[column].value[group], point == baseline)
            if is_weighted:
                content["count"] = f"n = {row_counts[group, labels].sum():,}"
            return content | {"small": small}

        return {
            "label": classes[label],
            "title": f"Who is predicted {name}",
            "columns": [
                {"title": title, "of": of, "help": glossary.tip(term)}
                for (title, of, *_), term in zip(columns, ("tpr", "fpr", "selection-rate"), strict=True)
            ],
            "pairHelp": glossary.tip("worst-pair"),
            "sizes": [words.people(size) for size in sizes],
            "points": [
                [[cell(column, point, group) for column in range(3)] for group in range(len(sizes))]
                for point in range(len(counts))
            ],
        }

    rest = [label for label in range(len(classes)) if label != positive]
    return [table(label) for label in [positive, *(rest if len(rest) > 1 else [])]]


def widest_pair(
    readings: Readings, criterion: Criterion, point: int, voice: words.Voice = words.EXACT
) -> dict | None:
    return widest_pair_of(readings.counts[point], criterion, readings.task.positive, voice)


def widest_pair_of(
    counts: np.ndarray, criterion: Criterion, positive: int, voice: words.Voice = words.EXACT
) -> dict | None:
    """The two groups that set the gap, and how far apart their rates are."""
    first, second = worst_pair(counts, criterion, positive).tolist()
    if first < 0:
        return None
    differences = [voice.gap(abs(r.value[first] - r.value[second])) for r in _rates(counts, positive)]
    # With more classes the gap is no sum of these columns, and showing them would suggest so.
    return {"groups": [first, second], "differences": differences if counts.shape[-1] == 2 else None}


def _rates(counts: np.ndarray, label: int, effect: rates.Effect = 1) -> list[rates.Rate]:
    return [rate(counts, label, effect) for rate in (rates.tpr, rates.fpr, rates.selection_rate)]


def _cell(rate: rates.Rate, point: int, group: int, before: float, is_baseline: bool) -> dict:
    value, low, high = rate.value[point, group], rate.low[point, group], rate.high[point, group]
    return {
        "text": words.percent(value),
        "change": "" if is_baseline else words.points(value - before),
        "count": f"{words.people(rate.hits[point, group])} of {words.people(rate.total[point, group])}",
        "interval": words.percent_range(low, high),
        "bar": np.round([value, low, high, before], 4).tolist(),
    }
