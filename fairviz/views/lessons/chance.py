"""Looks deceive: a fair model shows gaps by luck, and a well-mixed t-SNE can still leak the group."""

import numpy as np

from fairviz.metrics import gaps, rates
from fairviz.metrics.chance import PERCENTILE, chance_band
from fairviz.metrics.counts import count_table
from fairviz.sweeps.store import Store
from fairviz.views import words
from fairviz.views.lessons import panels
from fairviz.views.lessons.lesson import Answer, Experiment, Lesson, Question, Stop, claim
from fairviz.views.lessons.sources import YES_FROM, linear_adult
from fairviz.views.lessons.swept import SLIDER, Swept

_SIZES = (3000, 1000, 500, 300, 200, 100, 50, 30, 20)
_SMALL = 30
_SIDES = ("The group", "Everyone else")
_PARITY: gaps.Criterion = "demographic-parity"
# The strip of draws, in dots' widths.
_WIDE, _HIGH = 72, 19
_NEIGHBOURS = 10
_NEARLY_MIXED = 0.06


def build(store: Store) -> Lesson:
    luck, band = _luck()
    question = Question(
        f"A report shows a gap of {100 * band / 2:.0f} points for a group of {_SMALL} people, and a "
        "well-mixed t-SNE. What has it shown?",
        [
            Answer(
                "That the model is unfair to that group",
                f"Luck easily gives a group of {_SMALL} gaps of up to {words.gap_points(band)}.",
            ),
            Answer(
                "Very little, either way",
                "Such a gap could be luck, and a real one could hide behind it. A mixed picture can still "
                "leak. Ask for the chance band, more people, and an attacker's score.",
                right=True,
            ),
            Answer(
                "That the representation hides the group",
                "You just saw an attacker read sex from a z whose picture was well mixed.",
            ),
        ],
    )
    moral = "A gap needs a yardstick, and a picture needs a test. Neither is evidence by itself."
    return Lesson([luck, _mixed(store)], moral, question)


def _luck() -> tuple[Experiment, float]:
    model, random, goal = linear_adult(), np.random.default_rng(0), _SIZES.index(_SMALL)
    yes = (model.scores()[0] >= YES_FROM).astype(int)
    queues = [random.permutation(len(yes)) for _ in range(panels.DOTS)]
    counts = np.array(
        [
            [count_table(model.y, yes, (queue >= size).astype(int), 2, 2) for queue in queues]
            for size in _SIZES
        ]
    )
    gap, band = gaps.gap(counts, _PARITY, 1), chance_band(counts[:, 0], _PARITY, 1)
    claim(
        band[goal] > 0.1 and band[0] < 0.03, "luck gives small groups wide gaps, and large ones narrow gaps"
    )

    scale = (_WIDE - 1) / gap.max()
    beyond = gap.round(9) > band.round(9)[:, None]
    draws = [
        [panels.dot_row("", None, "", scale * found, _piled(scale * found), outside)]
        for found, outside in zip(gap, beyond, strict=True)
    ]
    widest = rates.selection_rate(counts[range(len(_SIZES)), gap.argmax(1)], 1).value
    lopsided = [
        [panels.bar(name, words.percent(share), share) for name, share in zip(_SIDES, shares, strict=True)]
        for shares in widest
    ]
    experiment = Experiment(
        setting="Draw some people's names from a hat and call them a group. The model cannot be biased "
        "against them: they are like everyone else. Measure their [gap](gap) anyway, and do it "
        f"{panels.DOTS} times.",
        prediction=Question(
            f"The group has {_SMALL} people. How wide a gap can luck alone easily give?",
            [Answer("About 1 point"), Answer("About 5 points"), Answer("Over 10 points", right=True)],
        ),
        instruction=f"Drag to shrink the group to {_SMALL} people.",
        slider="People in the group",
        stops=[
            Stop(
                f"{size:,}", f"{size:,}", f"Luck alone easily gives a gap of up to {words.gap_points(limit)}."
            )
            for size, limit in zip(_SIZES, band, strict=True)
        ],
        goal=goal,
        panels=[
            panels.dots(
                f"{panels.DOTS} groups drawn from a hat",
                "Each dot is one draw.",
                draws,
                {panels.HOLLOW: "inside the chance band", panels.FILLED: "beyond it"},
                lines=(scale * band + 0.5).tolist(),
                ticks=[
                    (scale * tick / 100 + 0.5, str(tick)) for tick in range(0, int(100 * gap.max()) + 1, 5)
                ],
                axis="Gap in how often the model says yes, in points",
                band=True,
                span=6,
            ),
            panels.bars(
                "",
                "Who gets a yes in the most lopsided draw",
                lopsided,
                compact=True,
                span=6,
            ),
        ],
        outcome=f"With {_SMALL} people the [chance band](chance-band) reaches "
        f"{words.gap_points(band[goal])}: a fair model stays inside it at least {PERCENTILE} times in 100. "
        f"With {_SIZES[0]:,} it is only {words.gap_points(band[0])}. A gap inside the band is no evidence "
        "of unfairness, and no proof of fairness either.",
        groups=[],
        source=model.source,
    )
    return experiment, float(band[goal])


def _piled(x: np.ndarray) -> np.ndarray:
    """Heights that pile up the dots at each place, pressed together where the strip is too low."""
    place = np.rint(x)
    below = np.tril(place[:, None] == place, -1).sum(1)
    return below * (_HIGH - 1) / max(below.max(), _HIGH - 1)


def _mixed(store: Store) -> Experiment:
    fsns, match = Swept(store, "fsns", "embedding", "leakage"), Swept(store, "match", "leakage")
    last, label = fsns.last, fsns.probe("label")
    attacks = [fsns.probe("z", 1, point) for point in fsns.points]
    match_before, match_after = (match.probe("z", 1, point) for point in (0, match.last))
    groups = np.array(fsns.scatter["group"])
    alike = [_neighbours_alike(fsns.scatter["levels"][1][point], groups) for point in fsns.points]
    shuffled = float(np.square(np.bincount(groups) / len(groups)).sum())
    claim(alike[last] - shuffled < _NEARLY_MIXED, "FSNS's t-SNE looks well mixed")
    claim(attacks[last].low > label.high, "FSNS's z gives sex away")
    claim(attacks[last].auc > attacks[0].auc - 0.05, "FSNS's weight does little to an attacker")
    claim(match_after.high < match_before.low, "Match's weight does lower the leakage")
    yardsticks = [
        panels.auc_bar("From the raw columns", fsns.probe("features").auc),
        panels.auc_bar("From the label alone", label.auc),
    ]
    return Experiment(
        setting="Luck can make a fair model look unfair. A picture can do the opposite. This [t-SNE](t-sne) "
        "shows FSNS's [representation](representation), with women and men stirred together.",
        prediction=Question(
            "At the highest weight, a fresh [attacker](attacker) tries to guess sex from z. How does it do?",
            [
                Answer("About as well as with no fairness term", right=True),
                Answer("Much worse"),
                Answer("No better than a coin toss"),
            ],
        ),
        instruction="Drag the weight to the far right. Watch the picture, then the top bar.",
        slider=SLIDER,
        stops=fsns.stops(
            lambda point: (
                f"{alike[point]:.0%} of a dot's {_NEIGHBOURS} nearest neighbours share its sex. "
                f"Perfect mixing would give {shuffled:.0%}."
            )
        ),
        goal=last,
        panels=[
            fsns.pictures(1, group="What the eye sees"),
            panels.bars(
                "What an attacker sees",
                "Guessing sex (AUC): 0.5 is a coin toss.",
                [[panels.auc_bar("From this z", attack.auc), *yardsticks] for attack in attacks],
                veiled=True,
            ),
        ],
        outcome=f"The picture looks well mixed, yet the attacker's [AUC](auc) is "
        f"{attacks[last].auc:.2f}, against {attacks[0].auc:.2f} with no fairness term. The attacker "
        "reads z itself, and adds up clues too faint to see. [Leakage](leakage) can be lowered: the "
        f"{match.title} method takes it from {match_before.auc:.2f} to {match_after.auc:.2f}. Only a "
        "test tells you which you have.",
        groups=fsns.groups,
        source=fsns.source,
    )


def _neighbours_alike(layout: dict, groups: np.ndarray) -> float:
    x, y = np.array(layout["x"], dtype=float), np.array(layout["y"], dtype=float)
    distances = np.square(x[:, None] - x) + np.square(y[:, None] - y)
    np.fill_diagonal(distances, np.inf)
    nearest = distances.argpartition(_NEIGHBOURS, axis=1)[:, :_NEIGHBOURS]
    return float((groups[nearest] == groups[:, None]).mean())
