"""Measure the error rates of the significance test, the intervals and the gap limit on known populations."""

import argparse
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtri

import fairviz
from fairviz.data.info import DecisionRule, TaskInfo
from fairviz.metrics.cluster_variance import SampleDesign
from fairviz.metrics.counts import paired_table
from fairviz.metrics.design_effects import INDEPENDENT, DesignEffects, PairedEffects
from fairviz.metrics.significance import is_significant
from fairviz.views.gap_limit import build_limit_steps
from fairviz.views.readings import Readings

CRITERION = "equalized-odds"
GROUP_SIZE = 2000
TINY_GROUP_SIZES = (20, 10)
TRUE_GAP = 0.2
# The population EOd of each weight of the simulated sweep, and the limits that it is asked to meet.
SWEEP_GAPS = (0.3, 0.24, 0.18, 0.14, 0.11, 0.06, 0.02, 0.0)
GAP_LIMITS = (0.05, 0.1, 0.15, 0.2)


@dataclass(frozen=True)
class Design:
    """The latent score has `correlation` within a person, and `weight_correlation` with the log weight."""

    rows_per_person: int = 1
    correlation: float = 0
    log_weight_sd: float = 0
    weight_correlation: float = 0


DESIGNS = {
    "plain": Design(),
    "weighted": Design(log_weight_sd=0.8, weight_correlation=0.3),
    "clustered": Design(rows_per_person=5, correlation=0.4),
}
# These have about a third and a tenth of the effective rows, so less power.
EXTREME_DESIGNS = {
    "heavily weighted": Design(log_weight_sd=1, weight_correlation=0.3),
    "heavily clustered": Design(rows_per_person=30, correlation=0.4),
}


@dataclass(frozen=True)
class Sample:
    """`scores` are standard normal in the population that the rows represent."""

    labels: np.ndarray
    group_codes: np.ndarray
    scores: np.ndarray
    person_ids: np.ndarray | None
    sample_weight: np.ndarray | None

    def predict_classes(self, gap: float, error_rate: float = 0.25) -> np.ndarray:
        """Groups 0 and 1 differ by `gap` / 2 in both TPR and FPR. The other groups lie between them."""
        shift = gap / 4 * ((self.group_codes == 1) * 1.0 - (self.group_codes == 0))
        return (self.scores < ndtri(np.where(self.labels, 1 - error_rate, error_rate) + shift)).astype(int)


def draw_sample(design: Design, group_sizes: tuple[int, ...], rng: np.random.Generator) -> Sample:
    person_counts = -(-np.array(group_sizes) // design.rows_per_person)
    person_ids = np.repeat(np.arange(person_counts.sum()), design.rows_per_person)
    group_codes = np.repeat(np.arange(len(group_sizes)), person_counts)[person_ids]
    noise, log_weights = rng.normal(size=(2, len(person_ids)))
    # Weighting shifts the mean of `log_weights` by `log_weight_sd`.
    scores = design.weight_correlation * (log_weights - design.log_weight_sd)
    scores += np.sqrt(design.correlation) * rng.normal(size=person_counts.sum())[person_ids]
    scores += np.sqrt(1 - design.correlation - design.weight_correlation**2) * noise
    return Sample(
        rng.integers(2, size=len(person_ids)),
        group_codes,
        scores,
        person_ids if design.rows_per_person > 1 else None,
        np.ceil(80 * np.exp(design.log_weight_sd * log_weights)) if design.log_weight_sd else None,
    )


def simulate_audits(
    design: Design, group_sizes: tuple[int, ...], true_gap: float, run_count: int, seed: int = 0
) -> tuple[float, float]:
    """Return the fractions of audits in which the EOd is significant, and its interval covers `true_gap`."""
    rng, outcomes = np.random.default_rng(seed), []
    for _ in range(run_count):
        sample = draw_sample(design, group_sizes, rng)
        audit = fairviz.audit(
            sample.labels,
            sample.predict_classes(true_gap),
            sensitive_features=sample.group_codes,
            person=sample.person_ids,
            sample_weight=sample.sample_weight,
            favourable=1,
        )
        low, high = audit.intervals["equalized_odds"]
        outcomes.append((is_significant(audit.p_values["equalized_odds"]), low <= true_gap <= high))
    significant_fraction, coverage = np.mean(outcomes, axis=0)
    return significant_fraction, coverage


def count_split(sample: Sample, group_count: int) -> tuple[np.ndarray, PairedEffects]:
    """Return a simulated sweep's paired counts and design effects. A smaller gap costs accuracy."""
    predictions = np.stack([sample.predict_classes(gap, 0.28 - gap / 10) for gap in SWEEP_GAPS])
    copy_counts = np.ones(len(sample.labels), dtype=int)
    effects = INDEPENDENT
    if sample.sample_weight is not None:
        copy_counts = np.ceil(sample.sample_weight / 10).astype(int)
    if sample.person_ids is not None or sample.sample_weight is not None:
        person_ids = np.arange(len(copy_counts)) if sample.person_ids is None else sample.person_ids
        design = SampleDesign(sample.labels, sample.group_codes, (group_count, 2), person_ids, copy_counts)
        effects = PairedEffects(
            *map(DesignEffects, design.estimate_paired_effects(predictions, predictions[0]))
        )
    labels, group_codes, copies = (
        np.repeat(each, copy_counts, axis=-1) for each in (sample.labels, sample.group_codes, predictions)
    )
    return paired_table(labels, copies[0], copies, group_codes, group_count, 2)[None], effects


def simulate_sweep(design: Design, group_sizes: tuple[int, ...], rng: np.random.Generator) -> Readings:
    """`group_sizes` are those of the validation set and of the test set."""
    (validation, validation_effects), (test, test_effects) = (
        count_split(draw_sample(design, group_sizes, rng), len(group_sizes)) for _ in range(2)
    )
    task = TaskInfo.model_construct(  # type: ignore[call-arg]
        positive=1, rule=DecisionRule(), cell_sizes=test[0, 0].sum((-2, -1))
    )
    return Readings(task, tuple(range(len(SWEEP_GAPS))), validation, test, validation_effects, test_effects)


def simulate_sweeps(
    design: Design, group_sizes: tuple[int, ...], run_count: int, seed: int = 0
) -> dict[str, float]:
    """Ask each simulated sweep for every one of GAP_LIMITS, and test its change from EOd 0.3 to 0.06."""
    rng, answers, directions = np.random.default_rng(seed), [], []
    for _ in range(run_count):
        readings = simulate_sweep(design, group_sizes, rng)
        steps = build_limit_steps(readings, CRITERION)["steps"]
        for limit in GAP_LIMITS:
            step = next(step for step in reversed(steps) if step["least"] <= limit)
            answers.append((step["confirmed"], SWEEP_GAPS[step["point"]] <= limit))
        directions.append(readings.gaps[CRITERION].direction(SWEEP_GAPS.index(0.06)))
    confirmed, within_limit = np.transpose(answers)
    return {
        "decrease detected": np.mean(np.less(directions, 0)),
        "selected within limit": within_limit.mean(),
        "limit confirmed": confirmed.mean(),
        "confirmed and true": within_limit[confirmed].mean() if confirmed.any() else np.nan,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000, help="audits per figure; sweeps get a fifth")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--extreme", action="store_true", help="heavier weights and larger clusters")
    options = parser.parse_args()
    results = {}
    for name, design in (EXTREME_DESIGNS if options.extreme else DESIGNS).items():
        for tiny_sizes in (), TINY_GROUP_SIZES:
            sizes = (GROUP_SIZE, GROUP_SIZE, *tiny_sizes)
            false_alarms, _ = simulate_audits(design, sizes, 0, options.runs, options.seed)
            power, coverage = simulate_audits(design, sizes, TRUE_GAP, options.runs, options.seed + 1)
            results[name, len(tiny_sizes)] = {
                "false alarms": false_alarms,
                "coverage": coverage,
                "power": power,
            } | simulate_sweeps(design, sizes, options.runs // 5, options.seed)
    table = pd.DataFrame(results).T.rename_axis(["rows", "tiny groups"])
    print(table.to_string(float_format="{:.1%}".format, na_rep="none"))


if __name__ == "__main__":
    main()
