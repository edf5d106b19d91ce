"""A ready-made sweep as a lesson's slider, with the explorer's own front, table and t-SNE as its pictures."""

from collections.abc import Callable
from functools import cached_property

from fairviz.metrics.gaps import Criterion
from fairviz.sweeps.store import Store
from fairviz.views import words
from fairviz.views.group_table import group_tables
from fairviz.views.leakage import Probe, Probes
from fairviz.views.lessons.lesson import Panel, Stop, claim
from fairviz.views.lessons.sources import adult_sweep, credit
from fairviz.views.pareto import marker
from fairviz.views.presentation import plain_data
from fairviz.views.readings import Readings
from fairviz.views.scatter import scatter_data

SLIDER = "Fairness weight λ"


class Swept:
    """The stops are the sweep's weights, up to the first that collapsed or diverged."""

    def __init__(self, store: Store, method: str, *parts: str) -> None:
        self.sweep = adult_sweep(store, method, *parts)
        self.readings = Readings.of(self.sweep)
        self.title, self.groups = self.sweep.spec.setup.title, self.sweep.task.group_names
        self.points = range([*self.readings.eligible, False].index(False))
        claim(len(self.points) > 2 and self.sweep.weights[0] == 0, f"{self.title} trains at several weights")
        self.last = self.points[-1]
        self.strongest = words.weight(self.sweep.weights[self.last])

    @cached_property
    def _probes(self) -> Probes | None:
        return Probes.of(self.sweep)

    def probe(self, source: str, level: int = -1, point: int = -1) -> Probe:
        found = self._probes and self._probes.find(source, level, point)
        claim(found, f"an attacker was measured on {self.title}")
        assert found
        return found

    @property
    def source(self) -> str:
        rows = self.readings.counts[0].sum()
        return credit("adult", f"The ready-made {self.title} sweep, measured on {rows:,} test rows.")

    def stops(self, says: Callable[[int], str]) -> list[Stop]:
        ticks = [f"{weight:g}" for weight in self.sweep.weights]
        return [Stop(ticks[point], ticks[point], says(point)) for point in self.points]

    @cached_property
    def scatter(self) -> dict:
        embedding = self.sweep.part("embedding")
        assert embedding is not None
        return scatter_data(embedding, len(self.sweep.weights))

    def pictures(self, level: int, **titles: str) -> Panel:
        """The t-SNE of one level. `titles` names the pictures to show: `label`, `group` or both."""
        # The SVM's line would need a caveat of its own.
        layouts = [layout and layout | {"line": None} for layout in self.scatter["levels"][level]]
        data = {"scatter": self.scatter | {"levels": {level: layouts}}, "captions": {}}
        return {"kind": "tsne", "titles": titles, "data": self._named(data), "span": 3 * len(titles)}

    def front(self, criterion: Criterion) -> list[Panel]:
        """The Pareto plot and the group table, as presentation mode words them."""
        readings, plain = self.readings, plain_data(self.readings)
        told = plain["gaps"][criterion]
        points = [
            {"marker": marker(readings, criterion, point), "pair": told["points"][point]["pair"]}
            for point in readings.points
        ]
        gap = {"points": points, "notes": []}
        front = {"gaps": {"shown": gap | {"figures": told["figures"]}}, "scoreTitle": plain["scoreTitle"]}
        table = {"gaps": {"shown": gap}, "tables": group_tables(readings), "baseline": words.weight(0)}
        return [
            {"kind": "front", "data": self._named(front | {"bandName": plain["bandName"]}), "span": 6},
            {"kind": "table", "data": self._named(table | {"sizeName": plain["sizeName"]}), "span": 6},
        ]

    def _named(self, data: dict) -> dict:
        points = [{"name": words.weight(weight)} for weight in self.sweep.weights]
        names = {"groups": self.groups, "classes": list(self.sweep.task.classes)}
        return data | names | {"id": self.sweep.id, "points": points}
