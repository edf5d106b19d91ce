"""Match: fairviz's own method, from neither paper.

One network, shared by all weights, estimates the chance of each (label, group) cell. Each weight then gets
the most accurate decisions within its bound on the gaps, and a confidence that is matched between the groups.
Where the network would memorise the table, it is cross-fitted: see `crossfit`.
"""

import math
from collections.abc import Iterator

from pydantic import Field
from torch import Tensor

from fairviz.methods.base import Learner, Method, Shape, Stage, Update
from fairviz.methods.batch import Batch
from fairviz.methods.confidence import Confidence, Matching, code
from fairviz.methods.crossfit import CrossFit, mark_supervised_features
from fairviz.methods.joint import JointNetwork, Logits
from fairviz.methods.prices import PricedRule, PriceSearch, newton_steps
from fairviz.methods.settings import (
    BatchSize,
    Coefficient,
    Effort,
    Encoding,
    EvenShare,
    LearningRate,
    Momentum,
    Settings,
    Shrinkage,
    Width,
)
from fairviz.metrics.gaps import Criterion

# Smaller tables are shrunk more than the settings say, by the cube root of how much smaller they are.
_ROWS_FOR_LEAST_SHRINKAGE = 50_000
_ROWS_FOR_FEWEST_STEPS = 30_000
_GROUP_LOSS_WEIGHT = 0.5
_MATCHING_RATE = 0.06
# A table with fewer rows for each feature is cross-fitted. A number counts once, whatever its steps and bins.
# So is a table that repeats people, whose row count overstates its information.
_MIN_ROWS_PER_FEATURE = 400
_PATH_STEPS, _STACKING_STEPS, _STACKING_RATE = 50, 40, 0.1


class MatchSettings(Settings):
    effort: Effort = 1.15
    batch_size: BatchSize = 512
    learning_rate: LearningRate = 3.5e-2
    shrinkage: Shrinkage = 12.0
    momentum: Momentum = 0.9
    encoding: Encoding = "bins"
    even_share: EvenShare = 0.25
    hidden: Width | None = Field(
        None, description="Width of the hidden layer. By default √rows / 10, in 16 to 64."
    )
    matching: Coefficient = Field(2.0, description="Weight of the matching loss, times √λ_fair.")
    matching_steps: int = Field(40, ge=1, le=100_000, description="Steps that match the confidence.")

    def steps(self, rows: int) -> int:
        # Small tables are held back by shrinkage. Stopping early would miss their strong effects too.
        return super().steps(rows if self.epochs else max(rows, _ROWS_FOR_FEWEST_STEPS))


class Match(Method[MatchSettings]):
    title = "Match"
    summary = (
        "fairviz's own. Makes the most accurate decisions within a bound on the gap, and hides the group."
    )
    revision = 2
    settings_type = MatchSettings
    criteria = ("equalized-odds", "demographic-parity", "equal-opportunity")
    weights = (0, 0.2, 0.5, 1, 1.5, 2, 2.6, 3.3, 4.3, 6, 11, 40)
    predictors = ("joint", "rule", "confidence")
    replayable = True

    def __init__(self, settings: MatchSettings, shape: Shape, criterion: Criterion) -> None:
        super().__init__(settings, shape, criterion)
        hidden = settings.hidden or min(max(math.isqrt(shape.rows) // 10, 16), 64)
        self.joint = JointNetwork(shape, hidden)
        is_wide = shape.rows < _MIN_ROWS_PER_FEATURE * mark_supervised_features(shape).count(False)
        self.crossfit = CrossFit(shape, hidden) if is_wide or shape.has_repeated_people else None
        self.rule = PricedRule(shape, criterion)
        self.confidence = Confidence(shape)
        self.search: PriceSearch | None = None
        self.matching: Matching | None = None

    def count_activations(self, unit_count: int, batch_size: int) -> int:
        # The fold networks are shared by all weights, and train in place of `joint`.
        return sum(bias.shape[1] for _, bias in self.kept_parameters() if bias.shape[2] == 1) * batch_size

    def stages(self) -> list[Stage]:
        return [
            *self.list_estimation_stages(),
            Stage(
                "Pricing the gaps",
                self.price,
                {"prices": Learner([self.rule.prices], 1.0, "sgd")},
                steps=newton_steps(self.shape),
                schedule="constant",
                score=lambda x, group: self.rule(self.joint(x).cell_chances()),
                survey=lambda x, fold: self.predict_training_rows(x, fold).cell_chances(),
                applies_rule=True,
            ),
            Stage(
                "Matching",
                self.match,
                {"confidence": Learner([self.confidence], _MATCHING_RATE, betas=(0.7, 0.95))},
                steps=self.settings.matching_steps,
                applies_rule=True,
                training_score=self.score_training_rows,
            ),
        ]

    def list_estimation_stages(self) -> list[Stage]:
        crossfit = self.crossfit
        network = crossfit.networks if crossfit else self.joint
        shrink = max(1, _ROWS_FOR_LEAST_SHRINKAGE / self.shape.rows) ** (1 / 3)
        estimation = Stage(
            "Estimating chances",
            self.estimate,
            {"joint": self.learner(*network.layers(), shrink=shrink)},
            shared=True,
            score=lambda x, group: network(x).label[-1:],
        )
        if not crossfit:
            return [estimation]
        return [
            Stage(
                "Fitting linear models",
                crossfit.fit_linear_models,
                {},
                steps=_PATH_STEPS,
                shared=True,
                score=lambda x, group: crossfit.predict_linear(x),
                survey=lambda x, fold: x,
            ),
            estimation,
            Stage(
                "Stacking",
                self.fit_stacking,
                {"stacking": Learner([crossfit.stacking], _STACKING_RATE, betas=(0.7, 0.95))},
                steps=_STACKING_STEPS,
                shared=True,
                schedule="linear-decay",
                score=lambda x, group: self.joint(x).label,
                survey=crossfit.predict_components,
            ),
        ]

    def estimate(self, batch: Batch) -> Iterator[Update]:
        if self.crossfit:
            label, group = self.crossfit.compute_network_losses(batch)
        else:
            self.joint.centre.add(batch.mean(batch.x))
            label, group = map(batch.mean, self.joint(batch.x).losses(batch))
        curves = {"label loss": label[-1:], "group loss": group[-1:]}
        yield Update("joint", label + _GROUP_LOSS_WEIGHT * group, curves)

    def fit_stacking(self, survey: Batch) -> Iterator[Update]:
        assert self.crossfit
        label, group = self.crossfit.compute_stacking_losses(survey)
        yield Update("stacking", label + group, {"label loss": label, "group loss": group})
        self.crossfit.export_to(self.joint)

    def predict_training_rows(self, x: Tensor, fold: Tensor) -> Logits:
        """Logits that are distributed as those of new rows: out of fold, where the table is wide."""
        return self.crossfit.predict_held_out(x, fold) if self.crossfit else self.joint(x)

    def price(self, batch: Batch) -> Iterator[Update]:
        self.search = self.search or PriceSearch(self.rule, batch)
        loss, gaps = self.search.loss()
        yield Update("prices", loss, {"training gap": gaps})

    def match(self, batch: Batch) -> Iterator[Update]:
        assert self.search
        contrasts = batch.comparisons[self.criterion].contrasts
        self.matching = self.matching or Matching(self.confidence, self.search.cut, contrasts, batch)
        scores = self.score_training_rows(batch.x, batch.fold)
        label, unlike = self.matching.label_loss(scores, batch), self.matching.mismatch(code(scores), batch)
        loss = label + self.settings.matching * batch.fairness.sqrt() * unlike
        yield Update("confidence", loss, {"label loss": label, "matching loss": unlike})

    def score(self, x: Tensor, group: Tensor) -> Tensor:
        return self.score_logits(self.joint(x))

    def score_training_rows(self, x: Tensor, fold: Tensor) -> Tensor:
        return self.score_logits(self.predict_training_rows(x, fold))

    def score_logits(self, logits: Logits) -> Tensor:
        chances = logits.cell_chances()
        return self.confidence(logits.label, chances, self.rule(chances))

    def represent(self, x: Tensor, group: Tensor) -> list[Tensor]:
        return [code(self.score(x, group))]
