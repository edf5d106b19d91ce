"""What a comparison shows, in a few sentences. They describe test rows, and choose nothing."""

import numpy as np

from fairviz.views import words
from fairviz.views.compare.comparison import Comparison, Pick, mean


def verdict(comparison: Comparison) -> list[str]:
    """The first sentence answers "which is best?", and the last "is a simpler model as good?"."""
    ranked = _rank_picks(comparison, comparison.picks)
    baseline = comparison.pick(comparison.baseline)
    start = f"The baseline ({baseline.model.title}) has {_figures(comparison, baseline)}."
    if comparison.collapsed_at(baseline).any():
        start += " It collapsed in some repeat, so that gap says little."
    elif not _has_significant_gap(comparison, baseline):
        start += f" That gap is {_describe_insignificance(comparison)}."
    if not ranked:
        return [_describe_no_method(comparison), start, *_simpler(comparison, None)]
    leader, *rest = ranked
    has_limit = comparison.rule.kind == "gap-limit"
    aim = f"best {comparison.score_title.lower()}" if has_limit else f"smallest {comparison.gap_name}"
    requirement = _describe_requirement(comparison)
    lead = f"has the {aim} of the methods with {requirement}" if rest else f"has {requirement}"
    confirmation = _describe_confirmation(comparison, leader)
    sentences = [f"{leader.model.name} {lead}: {_figures(comparison, leader)}{confirmation}."]
    if _rank_picks(comparison, [baseline, leader])[0] is baseline:
        sentences.insert(0, f"No method with {requirement} does better than the baseline.")
    if not has_limit:
        sentences += _describe_insignificant_gaps(comparison, ranked)
    if rest:
        sentences.append(_beside(comparison, leader, rest[0], "Next is "))
    if (confirmed := next((pick for pick in ranked if pick.met.all()), leader)) is not leader:
        sentences.append(
            _beside(comparison, leader, confirmed, "The best for which the test set confirms the limit is ")
        )
    unaided = next((pick for pick in ranked if not pick.model.caveats), leader)
    if unaided not in ranked[:2]:
        sentences.append(
            _beside(comparison, leader, unaided, "The best that needs neither the group nor clean labels is ")
        )
    if unranked := [pick.model.title for pick in comparison.picks if pick not in ranked]:
        reason = "exceeding the limit or collapsing" if has_limit else "missing the rule in some repeat"
        sentences.append(f"Left unranked, for {reason}: {', '.join(unranked)}.")
    return [*sentences, start, *_simpler(comparison, leader)]


def _rank_picks(comparison: Comparison, picks: list[Pick]) -> list[Pick]:
    """Return the picks that have what `_describe_requirement` states, best first."""

    def is_ranked(pick: Pick) -> bool:
        if comparison.rule.kind == "give-up":
            return bool(pick.met.all())
        return pick.gap.mean() <= comparison.rule.amount and not comparison.collapsed_at(pick).any()

    return sorted(filter(is_ranked, picks), key=lambda pick: mean(_cost(comparison, pick)))


def _describe_requirement(comparison: Comparison) -> str:
    if comparison.rule.kind == "give-up":
        return f"a validation {comparison.score_title.lower()} that meets the rule"
    return (
        f"a {'mean ' * (comparison.repeats > 1)}test {comparison.gap_name} within {comparison.rule.amount:g}"
    )


def _describe_confirmation(comparison: Comparison, pick: Pick) -> str:
    """Return the clause that says whether the test set confirms a gap limit. Empty under the other rule."""
    if comparison.rule.kind == "give-up":
        return ""
    if pick.met.all():
        return f", and the test set confirms the limit{' in every repeat' * (comparison.repeats > 1)}"
    bound = words.decimal(comparison.estimate_gap(pick).high.max())
    repeats = f" in {(~pick.met).sum()} of {comparison.repeats} repeats" * (comparison.repeats > 1)
    return (
        f", but the test set cannot establish the limit{repeats} (upper 95% confidence bound up to {bound})"
    )


def _describe_no_method(comparison: Comparison) -> str:
    if comparison.rule.kind == "give-up":
        return "No method meets the rule in every repeat. Loosen the rule to rank them."
    complete = [pick for pick in comparison.picks if not np.isnan(pick.gap).any()]
    condition = " and a usable weight in every repeat" * (len(complete) < len(comparison.picks))
    sentence = f"No method meets the rule: none has {_describe_requirement(comparison)}{condition}."
    if complete:
        closest = min(complete, key=lambda pick: mean(pick.gap))
        sentence += f" The closest is {closest.model.name}, with {_figures(comparison, closest)}."
    return sentence


def _cost(comparison: Comparison, pick: Pick) -> np.ndarray:
    return pick.gap if comparison.rule.kind == "give-up" else -pick.score


def _figures(comparison: Comparison, pick: Pick) -> str:
    score, gap = words.percent(mean(pick.score)), words.decimal(mean(pick.gap))
    return f"{comparison.gap_name} {gap} at {score} {comparison.score_title.lower()}"


def _beside(comparison: Comparison, leader: Pick, other: Pick, opening: str) -> str:
    sentence = f"{opening}{other.model.name}, with {_figures(comparison, other)}"
    if comparison.repeats == 1:
        return f"{sentence}. One split cannot show whether that order holds."
    wins = int((_cost(comparison, leader) < _cost(comparison, other)).sum())
    return f"{sentence}; {leader.model.title} is ahead of it in {wins} of {comparison.repeats} repeats."


def _has_significant_gap(comparison: Comparison, pick: Pick) -> bool:
    return bool(comparison.estimate_gap(pick).significant.mean() >= 0.5)


def _describe_insignificance(comparison: Comparison) -> str:
    return "not statistically significant" + " in most repeats" * (comparison.repeats > 1)


def _describe_insignificant_gaps(comparison: Comparison, picks: list[Pick]) -> list[str]:
    titles = [pick.model.title for pick in picks if not _has_significant_gap(comparison, pick)]
    if len(titles) < 2:
        return []
    finding = _describe_insignificance(comparison)
    return [f"The gaps of {words.listed(titles)} are {finding}, so their order is no evidence."]


def _simpler(comparison: Comparison, leader: Pick | None) -> list[str]:
    models = [model for key, model in comparison.plain.items() if key != "constant"]
    picks = [comparison.pick(model) for model in filter(None, [*models, comparison.gstar])]
    requirement = _describe_requirement(comparison)
    if not (ranked := _rank_picks(comparison, picks)):
        return [f"No simpler model has {requirement}."] if picks else []
    best = ranked[0]
    if leader:
        return [_beside(comparison, leader, best, "The best simpler model is ")]
    return [
        f"A simpler model does have {requirement}: {best.model.name}, with {_figures(comparison, best)}"
        f"{_describe_confirmation(comparison, best)}."
    ]
