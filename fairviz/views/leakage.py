"""How well a fresh attacker guesses the group: from z, and for scale from raw features and the label."""

from typing import NamedTuple

import pandas as pd

from fairviz.sweeps.sweep import Sweep
from fairviz.views import glossary, words
from fairviz.views.headline import Tile, change_text, tone
from fairviz.views.readings import Readings

_TITLE = "Leakage (attacker's AUC)"
_HELP = glossary.tip("leakage", f"AUC: {glossary.tip('auc')}")


class Probe(NamedTuple):
    auc: float
    low: float
    high: float
    attacker: str


class Probes:
    """The first repeat's attacks, from the "leakage" part."""

    def __init__(self, part: pd.DataFrame) -> None:
        self.levels: list[int] = sorted(part.loc[part["source"] == "z", "level"].unique().tolist())
        columns = ["source", "level", "point", "auc", "auc_low", "auc_high", "attacker"]
        rows = part.loc[(part["repeat"] == 0) & part["auc"].notna(), columns].itertuples(index=False)
        self._probed = set(zip(part["level"], part["point"], strict=True)) - {(-1, -1)}
        self._found = {row[:3]: Probe(*row[3:]) for row in rows}

    @classmethod
    def of(cls, sweep: Sweep) -> "Probes | None":
        part = sweep.part("leakage")
        return None if part is None else cls(part)

    def has_row(self, level: int, point: int) -> bool:
        """Whether this z has been probed, even if its AUC is undefined."""
        return (level, point) in self._probed

    def find(self, source: str, level: int = -1, point: int = -1) -> Probe | None:
        return self._found.get((source, level, point))


def leakage_tile(readings: Readings, probes: Probes | None, point: int, absent: str) -> Tile:
    if probes is None:
        return Tile("leakage", _TITLE, detail=absent, help=_HELP)
    exported = max(probes.levels, default=-1)
    now, before = probes.find("z", exported, point), probes.find("z", exported, readings.baseline)
    if now is None or before is None:
        detail = words.UNDEFINED if probes.has_row(exported, point) else absent
        return Tile("leakage", _TITLE, detail="Training diverged" if readings.failed[point] else detail)
    # The two attackers are not paired, so only intervals that do not meet count as a change.
    gain = int(now.high < before.low) - int(now.low > before.high)
    return Tile(
        "leakage",
        _TITLE,
        words.decimal(now.auc),
        change_text(readings, point, words.signed(now.auc - before.auc)),
        tone(0 if readings.collapsed[point] else gain),
        f"95%: {words.decimal_range(now.low, now.high)} · 0.5 is a coin toss",
        help=_HELP,
    )


def leakage_bars(readings: Readings, probes: Probes) -> dict[int, list[list[dict]]]:
    """For each level and point, the three bars that stand beside the t-SNE."""
    scale = [_bar("raw features", probes.find("features")), _bar("label alone", probes.find("label"))]
    return {
        level: [[_bar("this z", probes.find("z", level, point)), *scale] for point in readings.points]
        for level in probes.levels
    }


def _bar(source: str, probe: Probe | None) -> dict:
    if probe is None:
        return {"source": source, "text": "—", "length": 0, "help": ""}
    interval = words.decimal_range(probe.low, probe.high)
    return {
        "source": source,
        "text": words.decimal(probe.auc),
        # The bar starts at a coin toss.
        "length": max(0.0, 2 * probe.auc - 1),
        "help": f"95%: {interval}. Best attacker on validation rows: {probe.attacker}.",
    }
