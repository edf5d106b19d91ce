"""Cluster-robust estimates of design effects, for survey weights and for people with several rows."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse, special

from fairviz.metrics.design_effects import STATISTICS, DesignEffects
from fairviz.metrics.rates import TAIL

_EPSILON = 1e-9


@dataclass(frozen=True)
class Residuals:
    """The residuals of one variable about its mean in each domain.

    `by_cluster` has shape (clusters, columns). `independent_squares` has shape (domains,).
    """

    by_cluster: np.ndarray
    independent_squares: np.ndarray


class Domains:
    """A partition of the rows into domains, such as (group, label) cells. A cluster is one person in one."""

    def __init__(
        self,
        domain_codes: np.ndarray,
        domain_count: int,
        person_ids: np.ndarray,
        sample_weight: np.ndarray | None = None,
    ) -> None:
        row_count, person_ids = len(domain_codes), np.unique(person_ids, return_inverse=True)[1]
        self._weights = np.ones(row_count) if sample_weight is None else sample_weight.astype(float)
        self._domain_codes, self._domain_count = domain_codes, domain_count
        keys, cluster_codes = np.unique(person_ids * domain_count + domain_codes, return_inverse=True)
        self._cluster_person, self._cluster_domain = np.divmod(keys, domain_count)
        self._spans_domains = bool((np.diff(self._cluster_person) == 0).any())
        self._cluster_sum = sparse.csr_array((self._weights, (cluster_codes, np.arange(row_count))))
        self._cluster_weights = np.bincount(cluster_codes, self._weights)
        self._totals = self._sum_clusters(self._cluster_weights)
        self._cluster_counts = self._sum_clusters(np.ones(len(keys)))
        # Kish's effects, if a person's rows are independent and if they are identical.
        self._weighting_effect = _divide(self._sum_rows(self._weights**2), self._totals, 1)
        self._identical_rows_effect = _divide(self._sum_clusters(self._cluster_weights**2), self._totals, 1)

    def _sum_rows(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self._domain_codes, values, self._domain_count)

    def _sum_clusters(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self._cluster_domain, values, self._domain_count)

    def compute_residuals(self, values: np.ndarray) -> Residuals:
        """`values` has shape (rows, columns)."""
        sums = self._cluster_sum @ values
        means = np.column_stack([_divide(self._sum_clusters(column), self._totals, 0) for column in sums.T])
        squares = self._sum_rows(self._weights * (values**2).sum(1)) - self._totals * (means**2).sum(1)
        return Residuals(
            sums - self._cluster_weights[:, None] * means[self._cluster_domain],
            np.where(squares > _EPSILON * self._totals, squares, 0),
        )

    def estimate_effect(self, residuals: Residuals, tail: float = TAIL) -> np.ndarray:
        """Return each domain's design effect, for intervals that leave `tail` on either side.

        The CR2 sandwich variance is widened by (t / z)², with Satterthwaite's degrees of freedom, but not
        beyond the effect of identical rows. A domain with no variation gets that effect.
        """
        squares = (residuals.by_cluster**2).sum(1)
        leverage = self._cluster_weights / self._totals[self._cluster_domain]
        sandwich, fourth_powers = self._sum_clusters(squares), self._sum_clusters(squares**2)
        corrected = self._sum_clusters(squares / np.maximum(1 - leverage, _EPSILON))
        dispersion = fourth_powers - _divide(sandwich**2, self._cluster_counts, 0)
        degrees = np.minimum(_divide(2 * sandwich**2, dispersion, np.inf), self._cluster_counts - 1)
        widening = (special.stdtrit(np.maximum(degrees, 1), tail) / special.ndtri(tail)) ** 2
        independent = residuals.independent_squares * (self._cluster_counts > 1)
        upper = np.maximum(self._identical_rows_effect, _divide(sandwich, independent, 0))
        return np.clip(_divide(widening * corrected, independent, np.inf), self._weighting_effect, upper)

    def estimate_sum_effect(self, residuals: Residuals) -> np.ndarray:
        """Return the effects that let a sum of the domains' means treat them as independent."""
        first, _, correlation = self.compute_correlations(residuals)
        inflation = 1 + np.bincount(first, np.maximum(correlation, 0), self._domain_count)
        return self.estimate_effect(residuals) * inflation

    def compute_correlations(self, residuals: Residuals) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return (first domain, second domain, correlation) for the domains that have people in common."""
        if not self._spans_domains:
            return np.empty(0, dtype=int), np.empty(0, dtype=int), np.empty(0)
        shape = self._cluster_person.max() + 1, self._domain_count
        matrices = [
            sparse.csr_array((column, (self._cluster_person, self._cluster_domain)), shape)
            for column in residuals.by_cluster.T
        ]
        stacked = sparse.vstack(matrices, format="csr")
        covariance = (stacked.T @ stacked).tocoo()
        deviation = np.sqrt(covariance.diagonal()) * (residuals.independent_squares > 0)
        first, second = covariance.row, covariance.col
        correlation = _divide(covariance.data, deviation[first] * deviation[second], 0)
        return first[first != second], second[first != second], correlation[first != second]


class SampleDesign:
    """Estimates the design effects of any model's predictions on a fixed set of rows."""

    def __init__(
        self,
        labels: np.ndarray,
        group_codes: np.ndarray,
        shape: tuple[int, int],
        person_ids: np.ndarray,
        sample_weight: np.ndarray | None = None,
    ) -> None:
        """`shape` is (groups, classes). Rows with the same `person_ids` value may be correlated."""
        self._labels, self._shape = labels, shape
        self._cells, self._groups, self._classes, self._all_rows = (
            Domains(codes, count, person_ids, sample_weight)
            for codes, count in [
                (np.ravel_multi_index((group_codes, labels), shape), shape[0] * shape[1]),
                (group_codes, shape[0]),
                (labels, shape[1]),
                (np.zeros_like(labels), 1),
            ]
        )

    def estimate_effects(self, predictions: np.ndarray) -> DesignEffects:
        """Return the effects for the rates and gaps of `predictions`, which has shape (..., rows)."""
        models = predictions.reshape(-1, len(self._labels))
        values = np.stack([self._estimate(*self._encode(model)) for model in models])
        return DesignEffects(values.reshape(*predictions.shape[:-1], *values.shape[1:]))

    def estimate_paired_effects(self, predictions: np.ndarray, baseline: np.ndarray) -> np.ndarray:
        """Return the values of a `PairedEffects`, stacked, for `predictions` (models, rows) and `baseline`.

        A change in a gap combines both models' rates, so it takes the largest of the three effects.
        """
        effects, before = self.estimate_effects(predictions).values, self._encode(baseline)
        baseline_effects = np.broadcast_to(self._estimate(*before), effects.shape)
        largest = np.maximum(effects, baseline_effects)
        largest[:, [STATISTICS.index("label"), STATISTICS.index("total")]] = 0
        changes = [
            self._estimate(outcomes - before[0], correct - before[1], is_change=True)
            for outcomes, correct in map(self._encode, predictions)
        ]
        return np.stack([effects, np.maximum(largest, changes), baseline_effects])

    def _encode(self, predictions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the one-hot predictions and the indicator of a correct one, each as (rows, columns)."""
        classes = np.arange(1 if self._shape[1] == 2 else self._shape[1])
        return (predictions[:, None] == classes).astype(float), (predictions == self._labels)[:, None] * 1.0

    def _estimate(self, outcomes: np.ndarray, correct: np.ndarray, is_change: bool = False) -> np.ndarray:
        group_count, class_count = self._shape
        effects: dict[str, np.ndarray] = {}
        for name, domains, width in ("cell", self._cells, class_count), ("group", self._groups, 1):
            residuals = domains.compute_residuals(outcomes)
            inflation = _bound_contrast_covariance(
                *domains.compute_correlations(residuals), group_count, width
            )
            # Where no prediction changes, the effects of the two models' own rates apply.
            varies = residuals.independent_squares > 0 if is_change else 1
            single, simultaneous = (
                (varies * domains.estimate_effect(residuals, tail)).reshape(group_count, width)
                for tail in (TAIL, TAIL / group_count)
            )
            effects |= {name: single, f"{name}_contrast": simultaneous * inflation}

        effects["label"] = self._classes.estimate_sum_effect(self._classes.compute_residuals(correct))
        effects["total"] = self._all_rows.estimate_effect(self._all_rows.compute_residuals(correct))
        return np.stack([np.broadcast_to(effects[name], self._shape) for name in STATISTICS])


def _bound_contrast_covariance(
    first: np.ndarray, second: np.ndarray, correlation: np.ndarray, group_count: int, stratum_count: int
) -> np.ndarray:
    """Return the factors (groups, strata) that let a contrast of two groups treat its cells as independent.

    A gap adds a group's strata with either sign, and subtracts the same stratum of another group.
    """
    same_group = first // stratum_count == second // stratum_count
    same_stratum = first % stratum_count == second % stratum_count
    within = np.bincount(first, np.abs(correlation) * same_group, group_count * stratum_count)
    between = np.zeros(len(within))
    np.maximum.at(between, first[same_stratum], -correlation[same_stratum])
    return (1 + within + between).reshape(group_count, stratum_count)


def _divide(numerator: np.ndarray, denominator: np.ndarray, default: float) -> np.ndarray:
    return np.divide(
        numerator, denominator, out=np.full(len(numerator), float(default)), where=denominator > 0
    )
