"""The subgroups that a model most often denies wrongly: found on half of the rows, tested on the other half.

A search over thousands of subgroups always finds one that looks bad. So the search half only nominates a
few, and every figure comes from the held-out half, with Holm's correction for the number nominated.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairviz.data.bins import bins_at
from fairviz.data.groups import attribute_names
from fairviz.data.identifiers import is_identifier
from fairviz.data.info import Grouping
from fairviz.data.values import MISSING, is_date, is_number, listed, to_numbers
from fairviz.errors import FairvizError
from fairviz.metrics.decided import Decided
from fairviz.metrics.rates import rate, ratio, wilson

MOST_COLUMNS = 40
MOST_VALUES = 12
MOST_CONDITIONS = 3
BEAM = 8
NOMINATED = 5
FEWEST_ROWS = 30
# Of the rows in either of two nominees, at most this share may be in both.
MOST_OVERLAP = 0.5
LEVEL = 0.05
# Subgroups are ranked by their rate this many standard errors down, so that a tiny one cannot win by luck.
RANKING_Z = 3.0
# A further condition must raise the rate by this many standard errors, or noise would be tacked on.
NARROWING_Z = 3.0
# For the first condition a hint is enough.
FIRST_Z = 1.0


@dataclass(frozen=True)
class Subgroup:
    """Held-out people with the favourable label: `denied` of `count` got another decision."""

    conditions: tuple[tuple[str, str], ...]
    count: int
    denied: int
    rate: float
    rate_low: float
    rate_high: float
    others_rate: float
    adjusted_p: float
    confirmed: bool

    @property
    def name(self) -> str:
        return " · ".join(f"{column}: {value}" for column, value in self.conditions)


@dataclass(frozen=True)
class Subgroups:
    """`found` has the confirmed ones first. `note` says why it is empty, or which columns were skipped."""

    found: tuple[Subgroup, ...]
    columns: tuple[str, ...]
    tried: int = 0
    held_out: int = 0
    note: str = ""


@dataclass(frozen=True, eq=False)
class _Column:
    name: str
    codes: np.ndarray
    # Each condition's name, and which codes meet it: (conditions, codes).
    conditions: list[str]
    meets: np.ndarray


# (column, condition) pairs, by rising column.
_Rule = tuple[tuple[int, int], ...]


def list_searchable_columns(rows: Decided, by: Sequence[str] | None = None) -> list[str]:
    """Return the features among `by`, by default all, that are neither dates nor identifiers."""
    return [
        str(name)
        for name, column in rows.features.items()
        if name not in rows.groups.attributes
        and (by is None or name in by)
        and not (is_date(column) or is_identifier(column))
    ]


def worst_subgroups(rows: Decided, by: Sequence[str] | None = None) -> Subgroups:
    """Search the sensitive attributes and the features named in `by`, by default all of them."""
    attributes, features = rows.groups.attributes, rows.features
    if unknown := [name for name in by or () if name not in features and name not in attributes]:
        choices = listed([*attributes, *features.columns])
        raise FairvizError(f"Subgroups cannot be searched by {listed(unknown)}. Choose from {choices}.")
    others = list_searchable_columns(rows, by)
    names = (*attributes, *others[:MOST_COLUMNS])
    if rows.favourable is None:
        return Subgroups((), names, note=rows.favourable_warning)
    weights = np.ones(len(rows.y)) if rows.weights is None else rows.weights

    deserving = rows.y == rows.favourable
    if rows.people is not None:
        # The test needs independent rows, and nobody may be in both halves.
        deserving, weights = _one_row_each(rows.people, deserving, weights), np.ones(len(weights))
    weights, denied = weights[deserving], rows.decisions[deserving] != rows.favourable
    columns = []
    for place, name in enumerate(names):
        if place < len(attributes):
            values = pd.Series(np.array([group[place] for group in rows.groups.groups], dtype=object))
            column = values.astype("category").take(rows.a[deserving])
        else:
            column = features[name][deserving]
        columns.append(_column(name, column, weights, place < len(attributes)))

    # People who are alike in all that is searched are split as one cell. So the halves depend neither on
    # the order of the rows, nor on whether a row has weight 2 or is written twice. With scores they do
    # not depend on the cut-off either, so moving it draws no new halves.
    said = denied if rows.cutoffs is None or rows.scores is None else rows.scores[deserving]
    first, cell = _cells(said, [column.codes for column in columns])
    people = np.bincount(cell, weights).astype(np.int64)
    searched = np.random.default_rng(0).binomial(people, 0.5)
    columns = [_Column(c.name, c.codes[first], c.conditions, c.meets) for c in columns]
    nominees, tried = _nominate(columns, searched, denied[first])
    found = _confirm(nominees, columns, people - searched, denied[first])
    note = f"Only the first {MOST_COLUMNS} other columns were searched." * (len(others) > MOST_COLUMNS)
    if not found:
        note = f"No subgroup of {FEWEST_ROWS} or more in the search half stands out from the rest."
    return Subgroups(found, names, tried, int((people - searched).sum()), note)


def _one_row_each(people: np.ndarray, among: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """True for one of each person's rows, drawn by weight."""
    rows = np.flatnonzero(among)
    rows = rows[np.argsort(np.random.default_rng(0).exponential(1 / weights[rows]))]
    return np.isin(np.arange(len(people)), rows[np.unique(people[rows], return_index=True)[1]])


def _column(name: str, values: pd.Series, weights: np.ndarray, every_value: bool) -> _Column:
    """A category is one of its commonest values. A number is at most, or over, one of its quartiles."""
    if is_number(values) and values.nunique() > 2:
        numbers = to_numbers(values)
        known = np.isfinite(numbers)
        cuts = np.quantile(numbers[known], [0.25, 0.5, 0.75], weights=weights[known], method="inverted_cdf")
        # Three digits of the numbers' spread, so that the edge shown is short and is the edge used.
        spread = np.ptp(cuts) or np.ptp(numbers[known]) or 1
        cuts = np.unique(cuts.round(max(0, 2 - int(np.floor(np.log10(spread))))))
        blank = len(cuts) + 1
        conditions, meets, code = [MISSING], [np.arange(blank + 1) == blank], np.arange(blank + 1)
        for place, cut in enumerate(cuts):
            conditions += bins_at([float(cut)], whole=False).names
            meets += [code <= place, (code > place) & (code < blank)]
        codes = np.where(known, np.searchsorted(cuts, numbers), blank)
        return _Column(name, codes.astype(np.uint8), conditions, np.array(meets))
    coded = attribute_names(values, Grouping())
    common = np.argsort(-np.bincount(coded.codes, weights), kind="stable")
    common = common if every_value else common[:MOST_VALUES]
    lookup = np.full(len(coded.names), len(common), dtype=np.min_scalar_type(len(common)))
    lookup[common] = np.arange(len(common))
    meets_one = np.eye(len(common), len(common) + 1, dtype=bool)
    return _Column(name, lookup[coded.codes], [coded.names[value] for value in common], meets_one)


def _cells(said: np.ndarray, columns: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """A row of each distinct combination, in sorted order, and each row's combination."""
    ranks = np.unique(said, return_inverse=True)[1].astype(np.uint32)
    big_endian = [codes.astype(codes.dtype.newbyteorder(">")) for codes in (ranks, *columns)]
    packed = np.hstack([codes.view(np.uint8).reshape(-1, codes.itemsize) for codes in big_endian])
    keys = packed.view(f"V{packed.shape[1]}")[:, 0]
    _, first, cell = np.unique(keys, return_index=True, return_inverse=True)
    return first, cell


def _members(rule: _Rule, columns: list[_Column]) -> np.ndarray:
    inside = np.ones(len(columns[0].codes), dtype=bool)
    for place, condition in rule:
        inside &= columns[place].meets[condition][columns[place].codes]
    return inside


def _nominate(columns: list[_Column], people: np.ndarray, denied: np.ndarray) -> tuple[list[_Rule], int]:
    """A beam search. Returns the best subgroups that differ enough, and how many were tried."""
    merit: dict[_Rule, float] = {}
    beam: list[_Rule] = [()]
    tried = set()
    for _ in range(MOST_CONDITIONS):
        level = {}
        for parent in beam:
            for rule, lead, low in _narrowed(parent, columns, people, denied):
                tried.add(rule)
                if lead > (NARROWING_Z if parent else FIRST_Z):
                    level[rule] = low
        beam = sorted(level, key=level.__getitem__, reverse=True)[:BEAM]
        merit |= level
    nominees: dict[_Rule, np.ndarray] = {}
    for rule in sorted(merit, key=merit.__getitem__, reverse=True)[: 20 * NOMINATED]:
        rule = _pruned(rule, columns, people, denied)
        new = _members(rule, columns)
        if all(
            people[new & old].sum() <= MOST_OVERLAP * people[new | old].sum() for old in nominees.values()
        ):
            nominees[rule] = new
        if len(nominees) == NOMINATED:
            break
    return list(nominees), len(tried)


def _narrowed(
    parent: _Rule, columns: list[_Column], people: np.ndarray, denied: np.ndarray
) -> Iterator[tuple[_Rule, float, float]]:
    """Each rule with one more condition that is large enough, its lead over the parent, and its merit.

    The lead is in standard errors of its rate, and the merit is that rate's lower bound.
    """
    inside = np.flatnonzero(_members(parent, columns) & (people > 0))
    weights = people[inside], people[inside] * denied[inside]
    size, denials = (each.sum() for each in weights)
    for place, column in enumerate(columns):
        if place in dict(parent):
            continue
        codes = column.codes[inside]
        total, hits = (column.meets @ np.bincount(codes, each, column.meets.shape[1]) for each in weights)
        share = hits / np.maximum(total, 1)
        low = wilson(share, total, RANKING_Z)[0]
        lead = _lead(total, hits, size, denials)
        for condition in np.flatnonzero((total >= FEWEST_ROWS) & (total < size)).tolist():
            yield tuple(sorted([*parent, (place, condition)])), lead[condition], low[condition]


def _lead(total: np.ndarray, hits: np.ndarray, size: np.ndarray, denials: np.ndarray) -> np.ndarray:
    """How far the `hits` among `total` people exceed their part of the `denials` among `size`."""
    part, usual = ratio(total, size), ratio(denials, size)
    return np.nan_to_num(ratio(hits - total * usual, np.sqrt(total * (1 - part) * usual * (1 - usual))))


def _pruned(rule: _Rule, columns: list[_Column], people: np.ndarray, denied: np.ndarray) -> _Rule:
    """Without the conditions that later ones have made idle."""
    while len(rule) > 1:
        shorter = [tuple(other for other in rule if other != condition) for condition in rule]
        members = [_members(each, columns) for each in (rule, *shorter)]
        total, hits = (np.array([people[m & among].sum() for m in members]) for among in (True, denied))
        leads = _lead(total[0], hits[0], total[1:], hits[1:])
        if leads.min() > NARROWING_Z:
            break
        rule = shorter[leads.argmin()]
    return rule


def _confirm(
    nominees: list[_Rule], columns: list[_Column], people: np.ndarray, denied: np.ndarray
) -> tuple[Subgroup, ...]:
    """Fisher's exact test of each nominee against everyone else, one-sided, then Holm's correction."""
    from scipy.stats import hypergeom

    if not nominees:
        return ()
    members = np.array([_members(rule, columns) for rule in nominees])
    everyone, all_denied = people.sum(), people[denied].sum()
    inside = rate(members @ (people * denied), members @ people)
    outside = rate(all_denied - inside.hits, everyone - inside.total)
    p = np.nan_to_num(hypergeom.sf(inside.hits - 1, everyone, all_denied, inside.total), nan=1)
    order = np.argsort(p, kind="stable")
    p[order] = np.minimum(np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1)), 1)
    found = [
        Subgroup(
            conditions=tuple((columns[place].name, columns[place].conditions[c]) for place, c in rule),
            count=int(inside.total[i]),
            denied=int(inside.hits[i]),
            rate=float(inside.value[i]),
            rate_low=float(inside.low[i]),
            rate_high=float(inside.high[i]),
            others_rate=float(outside.value[i]),
            adjusted_p=float(p[i]),
            confirmed=bool(p[i] <= LEVEL),
        )
        for i, rule in enumerate(nominees)
    ]
    # Otherwise in the search's order: sorting by the held-out rate would favour the lucky.
    return tuple(sorted(found, key=lambda subgroup: not subgroup.confirmed))
