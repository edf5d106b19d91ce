"""FairDisCo: Liu et al., "Fair Representation Learning: An Alternative to Mutual Information", KDD 2022.

A variational auto-encoder that never sees the label, with a penalty on the distance covariance of z and the
group. A classifier is then trained on the frozen z.
"""

import math
from collections.abc import Iterator
from typing import Any

import torch
from pydantic import Field
from torch import Tensor

from fairviz.data.info import TaskInfo
from fairviz.methods.base import Method, Shape, Stage, Update
from fairviz.methods.batch import Batch
from fairviz.methods.gaussian import Gaussian
from fairviz.methods.losses import cross_entropy
from fairviz.methods.networks import Mlp, join
from fairviz.methods.settings import (
    PAPER_LOOP,
    Coefficient,
    Effort,
    LearningRate,
    Momentum,
    Settings,
    Width,
    Widths,
)
from fairviz.metrics.gaps import Criterion


class FairdiscoSettings(Settings):
    effort: Effort = 2.2
    batch_size: int = Field(192, ge=16, le=2048, description="Rows in one step. Every pair is compared.")
    learning_rate: LearningRate = 2e-2
    momentum: Momentum = 0.9
    encoder: Widths = Field((32,), description="Widths of the encoder's hidden layers.")
    decoder: Widths = Field((32,), description="Widths of the decoder's hidden layers.")
    classifier: Widths = Field((16,), description="Widths of the classifier's hidden layers.")
    code: Width = Field(16, description="Width of z.")
    prior: Coefficient = Field(0.03, description="The pull of z towards N(0, I).")
    common_variance: bool = Field(True, description="One variance of z for all rows. Much faster.")
    relative: bool = Field(True, description="Measure the penalty against z's own overlap.")
    smoothing: Coefficient = Field(0.5, description="Variance added to z when the groups are compared.")
    classify_samples: bool = Field(False, description="Train the classifier on samples of z, not its means.")
    pretraining: float = Field(
        3.0, ge=0, le=100, description="Training without λ_fair first, as a multiple of the fair training."
    )
    classifier_length: float = Field(
        0.7, gt=0, le=100, description="The classifier's steps, as a multiple of the fair training's."
    )


class Fairdisco(Method[FairdiscoSettings]):
    title = "FairDisCo"
    summary = "Learns z without the label, and penalises its distance covariance with the group."
    revision = 2
    settings_type = FairdiscoSettings
    criteria = ("demographic-parity",)
    weights = (0, 7, 10, 14, 20, 30, 50, 100, 200, 500, 1000, 2000)
    paper_weights = (0, 1e2, 1e4, 1e5, 1e6, 1e7, 1e8, 1e10)
    predictors = ("encoder", "classifier")
    replayable = True
    reads_group = True

    def __init__(self, settings: FairdiscoSettings, shape: Shape, criterion: Criterion) -> None:
        super().__init__(settings, shape, criterion)
        s = settings
        self.encoder = Mlp(shape.features + shape.groups, *s.encoder, 2 * s.code)
        self.decoder = Mlp(s.code + shape.groups, *s.decoder, shape.features)
        self.classifier = Mlp(s.code, *s.classifier, shape.classes)
        self.choice_of: Tensor
        choice_of = [choice for choice, width in enumerate(shape.choices) for _ in range(width)]
        self.register_buffer("choice_of", torch.tensor(choice_of, dtype=torch.int64), persistent=False)

    @classmethod
    def paper_preset(cls, task: TaskInfo) -> dict[str, Any]:
        return PAPER_LOOP | {
            "epochs": 1000,
            "batch_size": 256,
            "learning_rate": 1e-3,
            "encoding": "steps",
            "encoder": (64,),
            "decoder": (64,),
            "code": 8,
            "prior": 1.0,
            "common_variance": False,
            "classify_samples": True,
            "smoothing": 0.0,
            "relative": False,
            "pretraining": 0.0,
            "classifier_length": 0.1,
        }

    def count_activations(self, unit_count: int, batch_size: int) -> int:
        # `log_overlaps` holds tensors of every pair of rows, and of every dimension too if variances differ.
        values_per_pair = 2 if self.settings.common_variance else 3 * self.settings.code
        return super().count_activations(unit_count, batch_size) + values_per_pair * batch_size**2

    def stages(self) -> list[Stage]:
        s = self.settings
        autoencoder = {"autoencoder": self.learner(self.encoder, self.decoder)}
        classifier = {"classifier": self.learner(self.classifier)}
        return [
            Stage("Pre-training", self.pretrain, autoencoder, s.pretraining, shared=True),
            Stage("Fair training", self.train_fairly, autoencoder),
            Stage("Classifier", self.train_classifier, classifier, s.classifier_length),
        ]

    def pretrain(self, batch: Batch) -> Iterator[Update]:
        yield Update("autoencoder", *self.autoencoder_loss(self.posterior(batch), batch))

    def train_fairly(self, batch: Batch) -> Iterator[Update]:
        posterior = self.posterior(batch)
        loss, curves = self.autoencoder_loss(posterior, batch)
        fairness = self.distance_covariance(posterior, batch)
        loss = loss + batch.fairness * fairness
        yield Update("autoencoder", loss, curves | {"fairness loss": fairness})

    def train_classifier(self, batch: Batch) -> Iterator[Update]:
        q = self.posterior(batch)
        z = q.sample(batch) if self.settings.classify_samples else q.mean
        loss = batch.mean(cross_entropy(self.classifier(z), batch.y))
        yield Update("classifier", loss, {"label loss": loss})

    def posterior(self, batch: Batch) -> Gaussian:
        q = Gaussian.of(self.encoder(join(batch.x, batch.group)))
        if self.settings.common_variance:
            return Gaussian(q.mean, batch.mean(q.log_variance).unsqueeze(2))
        return q

    def autoencoder_loss(self, posterior: Gaussian, batch: Batch) -> tuple[Tensor, dict[str, Tensor]]:
        output = self.decoder(join(posterior.sample(batch), batch.group))
        reconstruction = batch.mean(self.reconstruction_loss(output, batch.x))
        prior = batch.mean(posterior.divergence_from_prior())
        curves = {"reconstruction loss": reconstruction, "prior loss": prior}
        return reconstruction + self.settings.prior * prior, curves

    def reconstruction_loss(self, output: Tensor, x: Tensor) -> Tensor:
        """Cross-entropy of each choice of a 0/1 feature ("none" has logit 0), and numbers' squared error."""
        flags = len(self.choice_of)
        logits, numbers = output.split([flags, self.shape.features - flags], dim=1)
        logits = logits.clamp(-30, 30)
        none = logits.new_ones(len(logits), len(self.shape.choices), logits.shape[2])
        totals = none.index_add(1, self.choice_of, logits.exp())
        return totals.log().sum(1) - (logits * x[:, :flags]).sum(1) + (numbers - x[:, flags:]).square().sum(1)

    def distance_covariance(self, posterior: Gaussian, batch: Batch) -> Tensor:
        """Σ over groups of ∫ (p(z, a) − p(z) p(a))² dz, which is a weighted sum of the rows' overlaps."""
        s, weight = self.settings, batch.comparisons["demographic-parity"].population_weight
        contrast = weight * (batch.a[0] - (batch.a[0] @ weight).unsqueeze(1))
        pairs = torch.stack([contrast.T @ contrast, weight.outer(weight)])
        logs = log_overlaps(posterior, s.smoothing)
        # Overlaps shrink exponentially with the width of z. Measured from the largest, they stay in range.
        peak = logs.detach().diagonal(dim1=1, dim2=2).amax(1)
        overlaps = (logs.flatten(1) - peak.unsqueeze(1)).clamp(min=-40).exp()
        covariance, overall = (overlaps @ pairs.flatten(1).T).unbind(1)
        return covariance / overall.detach() if s.relative else covariance * peak.exp()

    def score(self, x: Tensor, group: Tensor) -> Tensor:
        return self.classifier(self.represent(x, group)[0])

    def represent(self, x: Tensor, group: Tensor) -> list[Tensor]:
        return [Gaussian.of(self.encoder(join(x, group))).mean]


def log_overlaps(q: Gaussian, smoothing: float) -> Tensor:
    """(models, rows, rows): the logarithm of the integral of the product of two rows' densities."""
    variance = q.log_variance.exp() + smoothing
    if variance.shape[2] == 1:  # a common variance turns the pairs' distances into one matrix product
        scaled = q.mean * (2 * variance).rsqrt()
        own = -(scaled.square() / 2 + (4 * math.pi * variance).log() / 4).sum(1, keepdim=True)
        ones = torch.ones_like(own)
        return join(scaled, own, ones).mT @ join(scaled, ones, own)
    summed = variance.unsqueeze(2) + variance.unsqueeze(3)
    squared = (q.mean.unsqueeze(2) - q.mean.unsqueeze(3)).square()
    return -(squared / summed + (2 * math.pi * summed).log()).sum(1) / 2
