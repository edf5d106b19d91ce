"""FarconVAE: Oh et al., "Learning Fair Representation via Distributional Contrastive Disentanglement",
KDD 2022.

Each row is encoded beside a twin from another group. Their content codes are pulled together and their group
codes pushed apart. The encoder also reads a label, which a helper network guesses.
"""

from collections.abc import Iterator
from typing import Any, Literal

import torch
from pydantic import Field
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, gelu

from fairviz.data.info import TaskInfo
from fairviz.methods.base import Method, Shape, Stage, Update
from fairviz.methods.batch import Batch
from fairviz.methods.gaussian import Gaussian
from fairviz.methods.losses import cross_entropy
from fairviz.methods.networks import Affine, Mlp, join, leaky_relu
from fairviz.methods.settings import (
    PAPER_LOOP,
    BatchSize,
    Coefficient,
    Effort,
    LearningRate,
    Ramp,
    Settings,
    Width,
    Widths,
)
from fairviz.metrics.gaps import Criterion

_TWIN_CANDIDATES = 256  # keeps the search linear in the batch
_FEWEST_ROWS = 3600


class FarconvaeSettings(Settings):
    effort: Effort = Field(
        1.0, description=f"Length of training: effort × √(training rows, or {_FEWEST_ROWS:,} if more) steps."
    )
    batch_size: BatchSize = 128
    learning_rate: LearningRate = 2e-2
    encoder: Widths = Field((32,), description="Widths of the encoder's hidden layers.")
    decoder: Widths = Field((16,), description="Widths of the decoder's hidden layers.")
    code: Width = Field(4, description="Width of each of the two codes.")
    kernel: Literal["exponential", "student"] = Field(
        "exponential", description="The cost of two codes at distance D: exp(−D) or 1 / (1 + D)."
    )
    prior: Coefficient = Field(0.05, description="β: the pull of the codes towards N(0, I).")
    swap: Coefficient = Field(1.0, description="γ: the cost of reconstructing from the twin's content code.")
    ramp: Ramp = 0.1
    ramped: Literal["contrast", "prior"] = Field("contrast", description="Ramp α and γ, or ramp β.")
    twin: Literal["real", "flipped"] = Field(
        "real",
        description="A real row of another group with the same label, or the row itself, regrouped.",
    )
    taught_label: Literal["guessed", "true"] = Field(
        "guessed", description="The label that the encoder reads in training. It merely copies a true one."
    )
    helper: Widths = Field(
        (32,), description="Widths of the hidden layers of the helper that guesses the label."
    )
    helper_length: float = Field(
        6.0, gt=0, le=100, description="The helper's steps, as a multiple of the rest."
    )
    helper_speed: float = Field(0.25, gt=0, le=100, description="The helper's relative learning rate.")
    helper_dropout: float = Field(
        0.0, ge=0, lt=1, description="Share of the helper's units dropped in a step."
    )
    amsgrad: bool = Field(False, description="Use Adam's AMSGrad variant.")

    def steps(self, rows: int) -> int:
        # The effort is so low that a small table would stop before its networks had learned the label.
        return super().steps(max(rows, _FEWEST_ROWS) if self.epochs is None else rows)


class Farconvae(Method[FarconvaeSettings]):
    title = "FarconVAE"
    summary = "Gives a row the same code as its twin from another group."
    revision = 3
    settings_type = FarconvaeSettings
    criteria = ("demographic-parity",)
    weights = (0, 0.05, 0.1, 0.15, 0.2, 0.24, 0.28, 0.32, 0.36, 0.4, 0.44, 0.48)
    paper_weights = (0, 0.1, 0.3, 0.7, 1, 2, 5)
    predictors = ("helper", "encoder", "head")
    replayable = True
    reads_group = True

    def __init__(self, settings: FarconvaeSettings, shape: Shape, criterion: Criterion) -> None:
        super().__init__(settings, shape, criterion)
        s, row = settings, shape.features + shape.groups
        self.helper = Mlp(shape.features, *s.helper, shape.classes, activation=leaky_relu(0.1))
        self.encoder = Mlp(row + shape.classes, *s.encoder, 4 * s.code, activation=gelu)
        self.decoder = Mlp(2 * s.code, *s.decoder, row, activation=gelu)
        self.head = Affine(s.code, shape.classes)

    @classmethod
    def paper_preset(cls, task: TaskInfo) -> dict[str, Any]:
        adult = {
            "epochs": 300,
            "learning_rate": 3e-2,
            "schedule": "one-cycle",
            "code": 15,
            "prior": 0.05,
            "ramped": "contrast",
            "helper_speed": 0.1,
        }
        german = {
            "epochs": 2000,
            "learning_rate": 1e-3,
            "schedule": "linear-decay",
            "code": 5,
            "prior": 0.2,
            "ramped": "prior",
            "helper_speed": 1.0,
        }
        return (
            PAPER_LOOP
            | (german if task.rows < 2500 else adult)
            | {
                "batch_size": min(max(task.rows, 16), 50_000),  # all of Adult
                "weight_decay": 1e-4,
                "amsgrad": True,
                "encoder": (64,),
                "decoder": (64,),
                "kernel": "exponential",
                "swap": 1.0,
                "ramp": 0.1,
                "taught_label": "true",
                "twin": "flipped",
                "helper": (64, 64),
                "helper_length": 1.0,
                "helper_dropout": 0.3,
            }
        )

    def stages(self) -> list[Stage]:
        s = self.settings
        optimiser = "amsgrad" if s.amsgrad else "adam"
        helper = {"helper": self.learner(self.helper, speed=s.helper_speed)}
        learners = {
            "autoencoder": self.learner(self.encoder, self.decoder, optimiser=optimiser, clip=2.0),
            "head": self.learner(self.head, optimiser=optimiser),
        }
        return [
            Stage(
                "Helper",
                self.train_helper,
                helper,
                s.helper_length,
                shared=True,
                score=lambda x, _: self.helper(x),
            ),
            Stage("Fair training", self.train_fairly, learners),
        ]

    def train_helper(self, batch: Batch) -> Iterator[Update]:
        *hidden, last = self.helper.layers
        units, dropout = batch.x, self.settings.helper_dropout
        for layer in hidden:
            units = self.helper.activation(layer(units))
            if dropout:
                units = units * (batch.uniform(*units.shape[1:]) >= dropout) / (1 - dropout)
        loss = batch.mean(cross_entropy(last(units), batch.y))
        yield Update("helper", loss, {"helper loss": loss})

    def train_fairly(self, batch: Batch) -> Iterator[Update]:
        s = self.settings
        pair = (batch.x, batch.group), real_twin(batch) if s.twin == "real" else flipped_twin(batch)
        content, sensitive = zip(
            *(
                self.encode(x, a, batch.y if s.taught_label == "true" else self.guess_label(x))
                for x, a in pair
            ),
            strict=True,
        )
        z, z_group = [q.sample(batch) for q in content], [q.sample(batch) for q in sensitive]

        def compute_errors(contents: list[Tensor]) -> list[Tensor]:
            parts = zip(contents, z_group, pair, strict=True)
            errors = [self.compute_decoder_errors(self.decoder(join(c, g)), *row) for c, g, row in parts]
            return [_mean(list(terms), batch) for terms in zip(*errors, strict=True)]

        # The authors average x and a separately in the reconstruction loss, and jointly in the swap loss.
        feature_error, group_error = compute_errors(z)
        reconstruction = feature_error / self.shape.features + group_error
        feature_error, group_error = compute_errors(z[::-1])
        swapped = (feature_error + group_error) / (self.shape.features + 1)
        label = _mean([cross_entropy(self.head(code), batch.y) for code in z], batch)
        prior = _mean([q.divergence_from_prior() for q in content + sensitive], batch) / s.code
        contrast = self.contrast_loss(content, sensitive, batch)

        ramp = batch.ramp(s.ramp)
        disentangling = batch.fairness * contrast + s.swap * (batch.fairness > 0) * swapped
        if s.ramped == "prior":
            loss = reconstruction + label + ramp * s.prior * prior + disentangling
        else:
            loss = reconstruction + label + s.prior * prior + ramp * disentangling
        curves = {
            "label loss": label,
            "reconstruction loss": reconstruction,
            "swap loss": swapped,
            "prior loss": prior,
            "fairness loss": contrast,
        }
        yield Update(("autoencoder", "head"), loss, curves)

    def contrast_loss(
        self, content: tuple[Gaussian, ...], sensitive: tuple[Gaussian, ...], batch: Batch
    ) -> Tensor:
        """Each argument holds the row's code and then the twin's."""
        pairs = (sensitive, *zip(content, sensitive, strict=True))
        apart = torch.stack([batch.mean(p.distance(q)) for p, q in pairs])
        closeness = (-apart).exp() if self.settings.kernel == "exponential" else 1 / (1 + apart)
        return batch.mean(content[0].distance(content[1])) + closeness.sum(0)

    def compute_decoder_errors(self, output: Tensor, x: Tensor, group: Tensor) -> tuple[Tensor, Tensor]:
        """Each row's error summed over the features, and its error on the group.

        Cross-entropy for the group and features in [0, 1]; squared error for standardised numbers.
        """
        features = self.shape.features
        bounded = features if self.settings.encoding == "minmax" else sum(self.shape.choices)
        logits, numbers, guess = output.split([bounded, features - bounded, self.shape.groups], dim=1)
        flags = binary_cross_entropy_with_logits(logits, x[:, :bounded].expand_as(logits), reduction="none")
        errors = flags.sum(1) + (numbers - x[:, bounded:]).square().sum(1)
        return errors, cross_entropy(guess, group)

    def encode(self, x: Tensor, group: Tensor, y: Tensor) -> tuple[Gaussian, Gaussian]:
        content, sensitive = self.encoder(join(x, group, y)).chunk(2, dim=1)
        return Gaussian.of(content), Gaussian.of(sensitive)

    def guess_label(self, x: Tensor) -> Tensor:
        return _largest(self.helper(x))

    def score(self, x: Tensor, group: Tensor) -> Tensor:
        return self.head(self.represent(x, group)[0])

    def represent(self, x: Tensor, group: Tensor) -> list[Tensor]:
        return [self.encode(x, group, self.guess_label(x))[0].mean]


def flipped_twin(batch: Batch) -> tuple[Tensor, Tensor]:
    """The same features, in one of the other groups drawn uniformly."""
    return batch.x, _largest(batch.uniform(*batch.group.shape[1:]) - batch.group)


def real_twin(batch: Batch) -> tuple[Tensor, Tensor]:
    """A row of the batch with the same label and another group. A row that has none is its own twin."""
    a, y, rows = batch.a[0], batch.y[0], batch.x.shape[2]
    candidates = batch.uniform(rows)[0].argsort()[:_TWIN_CANDIDATES]
    suits = (y.T @ y.index_select(1, candidates)) * (a.T @ (a.sum(0) - a).index_select(1, candidates))
    draw, place = (suits * (1 + batch.uniform(*suits.shape)[0])).max(1)
    twins = torch.where(draw > 0, candidates.index_select(0, place), torch.arange(rows, device=a.device))
    return batch.x.index_select(2, twins), batch.group.index_select(2, twins)


def _largest(scores: Tensor) -> Tensor:
    """One-hot."""
    return torch.zeros_like(scores).scatter(1, scores.argmax(1, keepdim=True), 1.0)


def _mean(losses: list[Tensor], batch: Batch) -> Tensor:
    return batch.mean(torch.stack(losses).mean(0))
