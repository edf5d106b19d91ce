"""The curves, sentences and table of a robustness study."""

from typing import Any, Literal

import numpy as np

from fairviz.data.values import counted
from fairviz.metrics.gaps import formula
from fairviz.views import words
from fairviz.views.compare.comparison import mean, mean_and_sd
from fairviz.views.compare.marks import Mark, legend_above, method_mark, signed
from fairviz.views.compare.provenance import get_provenance
from fairviz.views.compare.robustness import Line, Robustness
from fairviz.views.compare.rule import NO_CHOICE
from fairviz.views.compare.sections import Section, attach_provenance
from fairviz.views.compare.table import Table
from fairviz.views.compare.tables import choice_rows, headline_rows, model_column, repeats_row
from fairviz.views.theme import Palette, plotly_layout, plotly_text, translucent

Measure = Literal["score", "gap"]


def robustness_sections(study: Robustness, palette: Palette) -> list[Section]:
    figures = [curves_figure(study, "score", palette), curves_figure(study, "gap", palette)]
    caption = f"{_caption(study)} A band is one SD either way."
    sections = [
        Section("curves", "On clean test rows", findings(study), figures, caption),
        Section("rates", "Each rate of flips", table=rates_table(study)),
    ]
    timing = "selected again at each rate" if study.choose_again else "selected on clean labels"
    noise = {"label flips": f"{study.mode}, with the weights {timing}"}
    return attach_provenance(sections, get_provenance(study.comparisons) | noise)


def flipped(rate: float) -> str:
    return f"{100 * rate:g}% flipped" if rate else "Clean labels"


def findings(study: Robustness) -> list[str]:
    clean, score = study.clean, study.clean.score_title.lower()
    best = max(study.lines, key=lambda line: np.nan_to_num(mean(line.picks[-1].score)))
    kept, guessing = mean(best.picks[-1].score), mean(study.guessing)
    outcome = (
        f"{best.name} keeps the best {score}: {words.percent(kept)}, against"
        if kept > guessing
        else f"no model beats the {score} of"
    )
    sentences = [
        f"With {flipped(study.rates[-1])}, {outcome} {words.percent(guessing)} for giving everyone one label."
    ]
    for line in study.lines:
        if unusable := int(np.any([pick.points == NO_CHOICE for pick in line.picks], axis=0).sum()):
            sentences.append(
                f"{line.name} had no usable weight in {unusable} of {clean.repeats} repeats. "
                "Its means leave out what is missing."
            )
        if np.isnan(line.picks[0].score).all():
            continue
        ends = line.picks[0], line.picks[-1]
        scores = " to ".join(words.percent(mean(pick.score)) for pick in ends)
        gaps = " to ".join(words.decimal(mean(pick.gap)) for pick in ends)
        sentence = f"{line.name}: {score} goes from {scores}, and {clean.gap_name} from {gaps}."
        if fallen := int(line.collapsed[-1].sum()):
            sentence += f" It collapsed in {fallen} of {clean.repeats} repeats, so that gap says little."
        sentences.append(sentence + _describe_rule_outcome(study, line))
    return sentences


def _describe_rule_outcome(study: Robustness, line: Line) -> str:
    rule, repeat_count = study.clean.rule, study.clean.repeats
    clean_count, flipped_count = (int(line.picks[index].met.sum()) for index in (0, -1))
    if rule.kind == "gap-limit":
        return (
            f" The test set confirms the limit of {rule.amount:g} in {clean_count} of "
            f"{counted(repeat_count, 'repeat')} with clean labels, and in {flipped_count} with "
            f"{flipped(study.rates[-1])}."
        )
    if line.model.weights and clean_count < repeat_count:
        return f" Before any flip it met the rule in {clean_count} of {counted(repeat_count, 'repeat')}."
    return ""


def rates_table(study: Robustness) -> Table:
    rows = []
    for place, rate in enumerate(study.rates):
        picks, section = [line.picks[place] for line in study.lines], flipped(rate)
        rows += headline_rows(section, study.clean, picks)
        if study.choose_again or not rate:
            rows += choice_rows(section, study.clean, picks)
        if any(line.collapsed[place].any() for line in study.lines):
            rows.append(repeats_row(section, "Collapsed", [line.collapsed[place] for line in study.lines]))
    return Table([model_column(line.model) for line in study.lines], rows, _caption(study))


def _caption(study: Robustness) -> str:
    clean = study.clean
    group = words.quoted(clean.task.group_names[clean.task.privileged])
    when = (
        "anew at each rate, which takes clean validation labels"
        if study.choose_again
        else "before any flip, and keeps it"
    )
    return (
        f"{clean.subject}: {clean.runs()}. Flips are {study.mode}, and reach only the training labels of "
        f"{group}. Each repeat takes the weight with {clean.rule_text} on its own validation rows, or else "
        f"the one that comes nearest, {when}."
    )


def curves_figure(study: Robustness, measure: Measure, palette: Palette) -> dict[str, Any]:
    clean, rates = study.clean, study.rates
    quiet = {"x": rates, "mode": "lines", "hoverinfo": "skip", "legendrank": 2000}
    if measure == "score":
        title, axis = clean.score_title, {"tickformat": ".1~%"}
        line = {"color": palette.muted, "width": 1, "dash": "dot"}
        scale = {"name": "One label for all", "y": [mean(study.guessing)] * len(rates), "line": line}
    else:
        definition = formula(clean.criterion, len(clean.task.classes)).replace(", ", ",<br>")
        title, axis = f"{clean.gap_name} = {definition}", {"rangemode": "tozero"}
        scale = {
            "name": "Baseline's chance",
            "y": [_number(mean(clean.estimate_gap(pick).threshold)) for pick in study.lines[0].picks],
            "line": {"color": palette.good, "width": 1, "dash": "dot"},
            "fill": "tozeroy",
            "fillcolor": translucent(palette.good, 0.08),
        }
    traces = [quiet | scale]
    for model in study.lines:
        traces += _line_traces(study, model, measure, palette)
    if any(model.collapsed.any() for model in study.lines):
        key = {"symbol": "x-thin-open", "size": 10, "color": palette.text}
        traces.append(quiet | {"name": "Ever collapsed", "y": [None], "mode": "markers", "marker": key})
    group = plotly_text(words.quoted(clean.task.group_names[clean.task.privileged]))
    layout = plotly_layout(palette) | {
        "xaxis": {
            "title": {"text": f"Training labels of {group} flipped"},
            "tickformat": ".1~%",
            "tickvals": rates,
        },
        "yaxis": {"title": {"text": title}} | axis,
        "legend": legend_above((model.model.caveats for model in study.lines), palette),
        "margin": {"l": 60, "r": 12, "t": 8, "b": 40},
        "height": 430,
    }
    return {"data": traces, "layout": layout}


def _line_traces(study: Robustness, line: Line, measure: Measure, palette: Palette) -> list[dict[str, Any]]:
    baseline = line.model.key == "baseline"
    mark = Mark(palette.muted, "circle-open", "○") if baseline else method_mark(line.model.key, palette)
    means, spreads = np.array([mean_and_sd(getattr(pick, measure)) for pick in line.picks]).T
    known = ~np.isnan(means)
    x, y, spread = np.array(study.rates)[known], means[known], np.nan_to_num(spreads[known])
    write, name = words.percent if measure == "score" else words.decimal, plotly_text(line.name)
    band = {
        "x": [*x.tolist(), *x[::-1].tolist()],
        "y": [*(y + spread).tolist(), *np.maximum(y - spread, 0)[::-1].tolist()],
        "mode": "none",
        "fill": "toself",
        "fillcolor": translucent(mark.colour, 0.13),
    }
    path = {
        "meta": line.model.key,
        "x": study.rates,
        "y": [*map(_number, means)],
        "mode": "lines+markers",
        "line": {"color": mark.colour, "width": 2, "dash": "dash" if baseline else "solid"},
        "marker": {"symbol": mark.symbol, "size": 9},
        "hovertext": [
            f"<b>{name}</b><br>{flipped(rate)}: {write(value)}" + ("" if np.isnan(sd) else f" ± {write(sd)}")
            for rate, value, sd in zip(study.rates, means, spreads, strict=True)
        ],
        "hoverinfo": "text",
        "showlegend": True,
    }
    fallen = line.collapsed[known].any(1)
    cross = {"symbol": "x-thin-open", "size": 15, "color": palette.text}
    crosses = {"x": x[fallen].tolist(), "y": y[fallen].tolist(), "mode": "markers", "marker": cross}
    short = name if baseline else plotly_text(signed(line.model.title, line.model.caveats))
    shared = {"name": short, "legendgroup": name, "showlegend": False, "hoverinfo": "skip"}
    return [shared | trace for trace in (band, path, crosses)]


def _number(value: float) -> float | None:
    return None if np.isnan(value) else float(value)
