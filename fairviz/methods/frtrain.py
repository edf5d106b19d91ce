"""FR-Train: Roh, Lee, Whang & Suh, "FR-Train: A Mutual Information-Based Approach to Fair and Robust
Training", ICML 2020.

A classifier plays against two critics. One guesses the group from its output. The other tells its predictions
from the labels of a few trusted rows.
"""

from collections.abc import Iterator
from typing import Any, Literal

import torch
from pydantic import Field
from torch import Tensor
from torch.nn.functional import softplus

from fairviz.data.info import TaskInfo
from fairviz.methods.base import Method, Shape, Stage, Update
from fairviz.methods.batch import Batch
from fairviz.methods.losses import cross_entropy
from fairviz.methods.networks import Affine, Mlp, join, leaky_relu
from fairviz.methods.settings import (
    PAPER_LOOP,
    AdversarySpeed,
    AdversarySteps,
    Effort,
    Pretraining,
    Ramp,
    Settings,
    Width,
    Widths,
)
from fairviz.metrics.gaps import Criterion


class FrtrainSettings(Settings):
    effort: Effort = 3.5
    classifier: Widths = Field((32,), description="Widths of the classifier's hidden layers.")
    robustness: float = Field(0.8, ge=0, lt=1, description="λ_r: the share of the loss given to robustness.")
    robustness_yields: bool = Field(True, description="λ_r gives way to λ_fair, as the label loss does.")
    robustness_critic: Width = Field(16, description="Width of the robustness critic's hidden layer.")
    robustness_speed: float = Field(2.0, gt=0, le=100, description="That critic's relative learning rate.")
    whole_labels: bool = Field(
        True, description="Show that critic each class in turn, not their probabilities."
    )
    sharpness: float | None = Field(
        3.0,
        gt=0,
        le=100,
        description="The fairness critic reads softmax(sharpness × scores); unset, the raw scores.",
    )
    critic_optimiser: Literal["adam", "sgd"] = Field("adam", description="The optimiser of both critics.")
    adversary_speed: AdversarySpeed = 10.0
    adversary_steps: AdversarySteps = 1
    pretraining: Pretraining = 0.4
    ramp: Ramp = 0.3


class Frtrain(Method[FrtrainSettings]):
    title = "FR-Train"
    summary = (
        "Trains a classifier against two critics: one for fairness, and one that knows some clean labels."
    )
    revision = 2
    settings_type = FrtrainSettings
    criteria = ("demographic-parity",)
    weights = (0, 0.1, 0.2, 0.35, 0.5, 0.75, 1, 1.5, 2, 3, 5, 10)
    paper_weights = (0, 0.2, 0.5, 1, 2, 3.5, 6.5)
    predictors = ("classifier",)
    replayable = True
    reads_group = True
    sees_clean_labels = True
    has_representation = False

    def __init__(self, settings: FrtrainSettings, shape: Shape, criterion: Criterion) -> None:
        super().__init__(settings, shape, criterion)
        s, row = settings, shape.features + shape.groups
        self.classifier = Mlp(row, *s.classifier, shape.classes)
        self.fairness_critic = Affine(shape.classes - 1, shape.penalised_groups)
        self.robustness_critic = RobustnessCritic(row, shape.classes, s.robustness_critic)

    @classmethod
    def paper_preset(cls, task: TaskInfo) -> dict[str, Any]:
        return PAPER_LOOP | {
            # Of 10,000 full-batch iterations, 500 warm up and every fifth of the rest moves the classifier.
            "epochs": 1900,
            "pretraining": 500 / 1900,
            "adversary_steps": 5,
            "batch_size": min(max(task.rows, 16), 50_000),  # all of Adult
            "learning_rate": 1e-3,
            "classifier": (),
            "robustness": 0.4,
            "robustness_yields": False,
            "robustness_critic": 16,
            "robustness_speed": 1.0,
            "whole_labels": False,
            "sharpness": None,
            "critic_optimiser": "sgd",
            "adversary_speed": 1.0,
            "ramp": 0.0,
        }

    def stages(self) -> list[Stage]:
        s = self.settings
        learners = {
            "classifier": self.learner(self.classifier),
            "fairness": self.learner(
                self.fairness_critic, speed=s.adversary_speed, optimiser=s.critic_optimiser
            ),
            "robustness": self.learner(
                self.robustness_critic, speed=s.robustness_speed, optimiser=s.critic_optimiser
            ),
        }
        return [
            Stage("Pre-training", self.pretrain, learners, s.pretraining, shared=True, schedule="constant"),
            Stage("Fair training", self.train_fairly, learners),
        ]

    def pretrain(self, batch: Batch) -> Iterator[Update]:
        scores = self.score(batch.x, batch.group)
        yield self.critics_update(scores.detach(), batch)
        label = batch.mean(cross_entropy(scores, batch.y))
        yield Update("classifier", label, {"label loss": label})

    def train_fairly(self, batch: Batch) -> Iterator[Update]:
        scores = self.score(batch.x, batch.group)
        for _ in range(self.settings.adversary_steps):
            critics = self.critics_update(scores.detach(), batch)
            yield critics
        yield self.classifier_update(scores, critics.curves["robustness loss"].detach(), batch)

    def critics_update(self, scores: Tensor, batch: Batch) -> Update:
        trusted = batch.trusted()
        clean = trusted.mean(softplus(-self.robustness_critic(trusted, [trusted.y])).squeeze(1))
        robustness = (clean + batch.mean(self.judge(scores, batch)[0])) / 2
        fairness = self.group_loss(scores, batch) @ _real_shares(batch)
        curves = {"adversary loss": fairness, "robustness loss": robustness}
        return Update(("fairness", "robustness"), fairness + robustness, curves)

    def classifier_update(self, scores: Tensor, critic_loss: Tensor, batch: Batch) -> Update:
        s = self.settings
        # The paper's coefficients sum to 1. Divided by the label's, they allow any λ_fair.
        fairness = (batch.fairness * batch.ramp(s.ramp)).unsqueeze(1)
        robustness = s.robustness / (1 - s.robustness) * (1 if s.robustness_yields else 1 + fairness)
        label = cross_entropy(scores, batch.y)
        fooled, looks_clean = self.judge(scores, batch)
        group = self.group_loss(scores, batch)
        weighted = batch.row_weight * label - fairness * _real_shares(batch) * group
        unweighted = -robustness * batch.row_weight * fooled
        papers_loss = ((weighted + unweighted) / (1 + fairness + robustness)).sum(1)
        reliance = (papers_loss / critic_loss - 3).sigmoid().unsqueeze(1)
        trust = (reliance * looks_clean + 1 - reliance).detach()
        loss = (trust * weighted + unweighted).sum(1)
        return Update("classifier", loss, {"label loss": batch.mean(label)})

    def group_loss(self, scores: Tensor, batch: Batch) -> Tensor:
        """The fairness critic's loss on each row."""
        if self.settings.sharpness is None:
            shown = scores[:, 1:] - scores[:, :1]
        else:
            shown = (self.settings.sharpness * scores).softmax(1)[:, 1:]
        return cross_entropy(self.fairness_critic(shown), batch.a)

    def judge(self, scores: Tensor, batch: Batch) -> tuple[Tensor, Tensor]:
        """The robustness critic's loss on each prediction, and the chance that it gives it of being clean."""
        probabilities = scores.softmax(1)
        if self.settings.whole_labels:
            # Trusted labels are 0 or 1, so a probability would give itself away whether right or wrong.
            labels = torch.eye(self.shape.classes, device=scores.device).view(self.shape.classes, 1, -1, 1)
            verdicts = self.robustness_critic(batch, list(labels))
            return (probabilities * softplus(verdicts)).sum(1), (probabilities * verdicts.sigmoid()).sum(1)
        verdict = self.robustness_critic(batch, [probabilities]).squeeze(1)
        return softplus(verdict), verdict.sigmoid()

    def score(self, x: Tensor, group: Tensor) -> Tensor:
        return self.classifier(join(x, group))


def _real_shares(batch: Batch) -> Tensor:
    """Parity is judged on the population, even where the label loss weighs classes evenly."""
    return batch.comparisons["demographic-parity"].population_weight


class RobustnessCritic(torch.nn.Module):
    """One hidden layer on [x, a, label], in two parts so that x is read once for many labels."""

    def __init__(self, row: int, classes: int, width: int) -> None:
        super().__init__()
        self.row = Affine(row, width)
        self.label = Affine(classes, width)
        self.verdict = Affine(width, 1)

    def forward(self, batch: Batch, labels: list[Tensor]) -> Tensor:
        """(models, labels, rows): the log-odds that the rows, with each of these labels, are trusted ones."""
        row, activation = self.row(join(batch.x, batch.group)), leaky_relu(0.2)
        return torch.cat([self.verdict(activation(row + self.label(label))) for label in labels], dim=1)
