"""How many rows of each (group, label) cell a sample holds, and what each of them weighs."""

from collections.abc import Iterator

import numpy as np

from fairviz.methods.settings import Settings
from fairviz.training.rows import Rows

# A survey holds up to this many rows for each √(training rows), and this many rows × cells.
_SURVEY_SIZE, _SURVEY_VALUES = 100, 10_000_000


class Quota:
    """`places` and `totals` are (groups, classes): each cell's rows in a sample, and their summed weight.

    `a`, `y` and `weight` describe each place.
    """

    def __init__(self, places: np.ndarray, totals: np.ndarray) -> None:
        self._places = places
        self.a, self.y = np.unravel_index(np.repeat(np.arange(places.size), places.ravel()), places.shape)
        self.weight = totals[self.a, self.y] / places[self.a, self.y]

    def draw(self, rows: Rows, samples: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
        """Row numbers, (samples, places) at a time. Each cell goes through its rows in shuffled passes."""
        places, cell = self._places.ravel(), rows.a * self._places.shape[1] + rows.y
        members = {number: np.flatnonzero(cell == number) for number in np.flatnonzero(places)}
        waiting = {number: own[:0] for number, own in members.items()}
        while True:
            drawn = []
            for number, own in members.items():
                needed = samples * places[number]
                passes = max(0, -((len(waiting[number]) - needed) // len(own)))
                shuffled = rng.permuted(np.tile(own, (passes, 1)), axis=1)
                taken, waiting[number] = np.split(np.append(waiting[number], shuffled), [needed])
                drawn.append(taken.reshape(samples, -1))
            yield np.hstack(drawn)


def batch_quota(sizes: np.ndarray, penalised: np.ndarray, settings: Settings) -> Quota:
    """`sizes` and `penalised` are (groups, classes). Every cell that has rows gets at least one place."""
    penalised = penalised & (sizes > 0)
    share = _shares(sizes, penalised, settings)
    even = penalised / penalised.sum() if penalised.any() else share
    drawn = (1 - settings.even_share) * share + settings.even_share * even
    ends = np.rint(drawn.cumsum() * min(settings.batch_size, sizes.sum())).astype(int)
    return Quota(np.maximum(np.diff(ends, prepend=0).reshape(sizes.shape), sizes > 0), share)


def survey_quota(sizes: np.ndarray, penalised: np.ndarray, settings: Settings) -> Quota:
    """Every row of the small cells, whose rates are the least certain, and equally many of each large one."""
    rising = np.sort(sizes, axis=None)
    rows = min(_SURVEY_SIZE * np.sqrt(sizes.sum()), _SURVEY_VALUES / sizes.size)
    spare = rows - (rising.cumsum() - rising)
    most = max(1, int((spare / np.arange(len(rising), 0, -1)).max()))
    return Quota(np.minimum(sizes, most), _shares(sizes, penalised, settings))


def _shares(sizes: np.ndarray, penalised: np.ndarray, settings: Settings) -> np.ndarray:
    target = np.where(penalised & (sizes > 0), sizes.max(), sizes) if settings.balance else sizes
    return target / target.sum()
