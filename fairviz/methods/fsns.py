"""FSNS: Jang, Gao, Shi & Wang, "Achieving Fairness through Separability", AISTATS 2024.

A margin-distribution loss keeps the labels apart in z, while the encoder drives an adversary's guess of the
group towards uniform.
"""

from collections.abc import Iterator
from typing import Any, Literal

from pydantic import Field
from torch import Tensor

from fairviz.data.info import TaskInfo
from fairviz.methods.base import Method, Shape, Stage, Update
from fairviz.methods.batch import Batch
from fairviz.methods.losses import cross_entropy, margin_deviation
from fairviz.methods.networks import Affine, Mlp, join, leaky_relu
from fairviz.methods.settings import (
    PAPER_LOOP,
    AdversarySpeed,
    AdversarySteps,
    Coefficient,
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


class FsnsSettings(Settings):
    learning_rate: LearningRate = 1.5e-3
    shrinkage: Shrinkage = 5.0
    encoder: Widths = Field((32,), description="Widths of the encoder's hidden layers.")
    code: Width = Field(4, description="Width of z. A narrow z leaks less.")
    activate_code: bool = Field(False, description="Pass z through the activation, as the authors do.")
    adversary: Widths = Field((16,), description="Widths of the adversary's hidden layers.")
    label_loss: Literal["margin", "cross-entropy"] = Field(
        "margin", description="The paper's margin loss, or cross-entropy to see what the margin adds."
    )
    fairness_loss: Literal["cross-entropy", "l1"] = Field(
        "cross-entropy", description="How far the adversary's guess is from uniform."
    )
    tolerance: float = Field(0.5, ge=0, lt=1, description="γ: margins within 1 ± γ cost nothing.")
    excess_cost: Coefficient = Field(0.3, description="μ: the cost of a margin above that band.")
    head_penalty: Coefficient = Field(1e-4, description="ρ: L2 penalty on the label head.")
    pretraining: Pretraining = 0.5
    ramp: Ramp = 1.0
    adversary_steps: AdversarySteps = 2
    adversary_speed: AdversarySpeed = 12.0
    standardise: bool = Field(True, description="Show the adversary z and the scores, standardised.")


class Fsns(Method[FsnsSettings]):
    title = "FSNS"
    summary = "Keeps the labels apart with a margin loss while hiding the group from an adversary."
    revision = 1
    settings_type = FsnsSettings
    criteria = ("demographic-parity",)
    weights = (0, 0.5, 1, 1.3, 1.5, 1.6, 1.7, 1.8, 1.9, 2.3, 3, 4)
    paper_weights = (0, 0.1, 0.3, 0.5, 1, 3, 10)
    predictors = ("encoder", "head")
    replayable = True

    def __init__(self, settings: FsnsSettings, shape: Shape, criterion: Criterion) -> None:
        super().__init__(settings, shape, criterion)
        self.encoder = Mlp(
            shape.features,
            *settings.encoder,
            settings.code,
            activation=leaky_relu(0.1),
            activate_output=settings.activate_code,
            initialiser="kaiming",
        )
        self.head = Affine(settings.code, shape.classes, "kaiming")
        self.adversary = Mlp(
            settings.code + (shape.classes - 1 if settings.standardise else 0),
            *settings.adversary,
            shape.penalised_groups,
            activation=leaky_relu(0.1),
            initialiser="kaiming",
        )

    @classmethod
    def default_weights(cls, task: TaskInfo) -> tuple[float, ...]:
        return stretched(cls.weights, task)

    @classmethod
    def paper_preset(cls, task: TaskInfo) -> dict[str, Any]:
        many_groups = len(task.groups) > 2
        return PAPER_LOOP | {
            "epochs": 1000 if many_groups else 500,
            "batch_size": 128,
            "learning_rate": 1e-4 if many_groups else 1e-3,
            "weight_decay": 1e-5,
            "encoder": (64, 64, 64),
            "code": 64,
            "activate_code": True,
            "adversary": (64, 64, 64),
            "tolerance": 0.5,
            "excess_cost": 0.3,
            "head_penalty": 1e-3 if many_groups else 1e-4,
            "pretraining": 0.01,
            "ramp": 0.0,
            "adversary_steps": 1,
            "adversary_speed": 1.0,
            "standardise": False,
        }

    def stages(self) -> list[Stage]:
        s = self.settings
        learners = {
            "model": self.learner(self.encoder, self.head),
            "adversary": self.learner(self.adversary, speed=s.adversary_speed),
        }
        return [
            Stage("Pre-training", self.pretrain, learners, s.pretraining, shared=True, schedule="constant"),
            Stage("Fair training", self.train_fairly, learners),
        ]

    def pretrain(self, batch: Batch) -> Iterator[Update]:
        z = self.encoder(batch.x)
        yield self.adversary_update(self.shown(z, batch), batch)
        label = self.label_loss(z, batch)
        yield Update("model", label, {"label loss": label})

    def train_fairly(self, batch: Batch) -> Iterator[Update]:
        z = self.encoder(batch.x)
        shown = self.shown(z, batch)
        for _ in range(self.settings.adversary_steps):
            yield self.adversary_update(shown, batch)
        label = self.label_loss(z, batch)
        fairness = self.fairness_loss(self.adversary(shown), batch)
        loss = label + batch.fairness * batch.ramp(self.settings.ramp) * fairness
        yield Update("model", loss, {"label loss": label, "fairness loss": fairness})

    def shown(self, z: Tensor, batch: Batch) -> Tensor:
        """What the adversary reads.

        On a raw z, the encoder wins by shrinking the direction that the head reads, and the decisions stay as
        unfair as before. The scores are linear in z, so showing them tells the adversary nothing new.
        """
        if not self.settings.standardise:
            return z
        head = self.head.weight.detach()
        return batch.standardise(join(z, (head[:, 1:] - head[:, :1]) @ z))

    def adversary_update(self, z: Tensor, batch: Batch) -> Update:
        # Averaged by group, so that the best guess on a fair z is uniform and not the groups' shares.
        loss = batch.group_mean(cross_entropy(self.adversary(z.detach()), batch.a))
        return Update("adversary", loss, {"adversary loss": loss})

    def label_loss(self, z: Tensor, batch: Batch) -> Tensor:
        s, scores = self.settings, self.head(z)
        if s.label_loss == "margin":
            by_row = margin_deviation(scores, batch.y, s.tolerance, s.excess_cost)
        else:
            by_row = cross_entropy(scores, batch.y)
        return batch.mean(by_row) + s.head_penalty * self.head.weight.square().sum((1, 2))

    def fairness_loss(self, guess: Tensor, batch: Batch) -> Tensor:
        if self.settings.fairness_loss == "l1":
            return batch.group_mean((guess.softmax(1) - 1 / guess.shape[1]).abs().sum(1))
        return batch.group_mean(-guess.log_softmax(1).mean(1))

    def score(self, x: Tensor, group: Tensor) -> Tensor:
        return self.head(self.encoder(x))

    def represent(self, x: Tensor, group: Tensor) -> list[Tensor]:
        return [self.encoder(x)]
