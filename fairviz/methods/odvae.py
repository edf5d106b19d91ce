"""ODVAE: Sarhan, Navab, Eslami & Albarqouni, "Fairness by Learning Orthogonal Disentangled Representations",
ECCV 2020.

One trunk feeds two Gaussian codes with orthogonal priors. One learns the label and the other the group, and
the group's head must be unsure when it is shown the label's code.
"""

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
from fairviz.methods.networks import Mlp
from fairviz.methods.settings import (
    PAPER_LOOP,
    Coefficient,
    Effort,
    LearningRate,
    Pretraining,
    Ramp,
    Settings,
    Shrinkage,
    Width,
    Widths,
)
from fairviz.methods.stretch import stretched
from fairviz.metrics.gaps import Criterion


class OdvaeSettings(Settings):
    effort: Effort = 4.0
    learning_rate: LearningRate = 5e-3
    shrinkage: Shrinkage = 4.0
    trunk: Width = Field(32, description="Width of the layer that both branches read.")
    branch: Widths = Field((), description="Widths of each branch's hidden layers.")
    heads: Widths = Field((), description="Widths of each head's hidden layers.")
    code: int = Field(2, ge=2, le=4096, description="Width of each code.")
    orthogonality: Coefficient = Field(0.003, description="λ_OD at λ_fair = 0.")
    added_orthogonality: Coefficient = Field(
        1.0, description="λ_OD added for each unit of λ_fair and nat of label in z."
    )
    entropy_growth: float = Field(1.0, gt=0, le=1e3, description="Factor by which λ_E grows over training.")
    orthogonality_growth: float = Field(1.0, gt=0, le=1e3, description="The same for λ_OD.")
    pretraining: Pretraining = 0.3
    ramp: Ramp = 0.3
    amsgrad: bool = Field(False, description="Use Adam's AMSGrad variant.")


class Odvae(Method[OdvaeSettings]):
    title = "ODVAE"
    summary = "Splits a row into a code for the label and a code for the group, with orthogonal priors."
    revision = 2
    settings_type = OdvaeSettings
    criteria = ("demographic-parity",)
    weights = (0, 0.25, 0.5, 0.75, 1, 1.25, 1.5, 1.75, 2, 2.25, 2.5, 3)
    paper_weights = (0, 0.1, 0.3, 0.55, 1, 3, 10)
    predictors = ("trunk", "label_branch", "label_head")
    replayable = True

    def __init__(self, settings: OdvaeSettings, shape: Shape, criterion: Criterion) -> None:
        super().__init__(settings, shape, criterion)
        s = settings
        self.trunk = Mlp(shape.features, s.trunk, activate_output=True)
        self.label_branch = Mlp(s.trunk, *s.branch, 2 * s.code)
        self.group_branch = Mlp(s.trunk, *s.branch, 2 * s.code)
        self.label_head = Mlp(s.code, *s.heads, shape.classes)
        self.group_head = Mlp(s.code, *s.heads, shape.penalised_groups)

    @classmethod
    def default_weights(cls, task: TaskInfo) -> tuple[float, ...]:
        return stretched(cls.weights, task)

    @classmethod
    def paper_preset(cls, task: TaskInfo) -> dict[str, Any]:
        like_german = task.rows < 2500
        epochs = 100 if like_german else 40
        return PAPER_LOOP | {
            "epochs": epochs,
            "batch_size": 64,
            "learning_rate": 1e-3,
            "weight_decay": 5e-4,
            "amsgrad": True,
            "trunk": 64,
            "branch": (64,),
            "heads": (64, 64),
            "code": 2,
            "orthogonality": 0.01 if like_german else 0.037,
            "added_orthogonality": 0.0,
            # The published factors are for 30 epochs.
            "entropy_growth": (2.0 if like_german else 1.66) ** (epochs / 30),
            "orthogonality_growth": (1.4 if like_german else 0.8) ** (epochs / 30),
            "pretraining": 0.0,
            "ramp": 0.0,
        }

    def stages(self) -> list[Stage]:
        s = self.settings
        optimiser = "amsgrad" if s.amsgrad else "adam"
        learners = {"model": self.learner(*self.children(), optimiser=optimiser)}
        return [
            Stage("Pre-training", self.pretrain, learners, s.pretraining, shared=True, schedule="constant"),
            Stage("Fair training", self.train_fairly, learners),
        ]

    def pretrain(self, batch: Batch) -> Iterator[Update]:
        yield self.update(batch, 0.0)

    def train_fairly(self, batch: Batch) -> Iterator[Update]:
        yield self.update(batch, batch.fairness * batch.ramp(self.settings.ramp))

    def update(self, batch: Batch, weight: Tensor | float) -> Update:
        s, trunk = self.settings, self.trunk(batch.x)
        label_code = Gaussian.of(self.label_branch(trunk))
        z = label_code.sample(batch)
        label = batch.mean(cross_entropy(self.label_head(z), batch.y))
        # The group loss must not teach the trunk to keep the group.
        group_z = Gaussian.of(self.group_branch(trunk.detach())).sample(batch)
        group = batch.mean(cross_entropy(self.group_head(group_z), batch.a))
        log_guess = self.group_head(z).log_softmax(1)
        certainty = batch.mean((log_guess.exp() * log_guess).sum(1))
        prior = batch.mean(self.prior_loss(label_code, Gaussian.of(self.group_branch(trunk))))

        entropy = weight * s.entropy_growth**batch.progress
        # Scaled by what z knows of the label, the pull of the priors eases off before it empties z.
        knowledge = (torch.special.entr(batch.mean(batch.y)).sum() - label.detach()).clamp(min=0)
        orthogonality = s.orthogonality + s.added_orthogonality * weight * knowledge
        orthogonality = orthogonality * s.orthogonality_growth**batch.progress
        loss = label + group + entropy * certainty + orthogonality * prior
        curves = {"label loss": label, "group loss": group, "fairness loss": certainty, "prior loss": prior}
        return Update("model", loss, curves)

    def prior_loss(self, label_code: Gaussian, group_code: Gaussian) -> Tensor:
        width, mean = self.settings.code, label_code.mean
        second_half = (torch.arange(width, device=mean.device) >= width // 2).to(mean.dtype).unsqueeze(1)
        first_half = 1 - second_half
        return label_code.divergence_from_prior(second_half) + group_code.divergence_from_prior(first_half)

    def score(self, x: Tensor, group: Tensor) -> Tensor:
        return self.label_head(self.represent(x, group)[0])

    def represent(self, x: Tensor, group: Tensor) -> list[Tensor]:
        return [Gaussian.of(self.label_branch(self.trunk(x))).mean]
