"""CFair: Zhao, Coston, Adel & Gordon, "Conditional Learning of Fair Representations", ICLR 2020.

Each class has an adversary of its own, which guesses the group from that class's rows alone. The encoder
lowers the label loss and raises the adversaries' balanced error.
"""

from collections.abc import Iterator
from typing import Any, Literal

from pydantic import Field
from torch import Tensor, nn, stack

from fairviz.data.info import TaskInfo
from fairviz.methods.base import Method, Shape, Stage, Update
from fairviz.methods.batch import Batch
from fairviz.methods.losses import cross_entropy
from fairviz.methods.networks import Affine, Mlp
from fairviz.methods.settings import (
    PAPER_LOOP,
    AdversarySpeed,
    AdversarySteps,
    Pretraining,
    Ramp,
    Settings,
    Width,
    Widths,
)
from fairviz.methods.whitening import Whiten, whiten
from fairviz.metrics.gaps import Criterion


class CfairSettings(Settings):
    variant: Literal["cfair", "cfair-eo"] = Field(
        "cfair-eo", description="CFair counts every class alike in the label loss; CFair-EO every row."
    )
    encoder: Widths = Field((32,), description="Widths of the encoder's hidden layers.")
    code: Width = Field(2, description="Width of z. A narrow z leaks less.")
    activate_code: bool = Field(False, description="Pass z through a ReLU, as the authors do.")
    adversary: Widths = Field((8,), description="Widths of each adversary's hidden layers.")
    optimiser: Literal["adam", "adadelta"] = Field("adam", description="The authors use Adadelta.")
    reversal: bool = Field(
        False, description="Move all networks in one step, by gradient reversal, instead of taking turns."
    )
    pretraining: Pretraining = 0.15
    ramp: Ramp = 0.5
    adversary_steps: AdversarySteps = 2
    adversary_speed: AdversarySpeed = 6.0
    whiten: Whiten = True


class Cfair(Method[CfairSettings]):
    title = "CFair"
    summary = "Hides the group within each class, from one adversary a class."
    revision = 2
    settings_type = CfairSettings
    criteria = ("equalized-odds",)
    weights = (0, 0.1, 0.25, 0.5, 1, 2, 3, 5, 10, 20, 40, 80)
    paper_weights = (0, 0.1, 1, 10, 100, 1000)
    predictors = ("encoder", "head")
    replayable = True

    def __init__(self, settings: CfairSettings, shape: Shape, criterion: Criterion) -> None:
        super().__init__(settings, shape, criterion)
        self.encoder = Mlp(
            shape.features, *settings.encoder, settings.code, activate_output=settings.activate_code
        )
        self.head = Affine(settings.code, shape.classes)
        self.adversaries = nn.ModuleList(
            Mlp(settings.code, *settings.adversary, shape.penalised_groups) for _ in range(shape.classes)
        )

    @classmethod
    def paper_preset(cls, task: TaskInfo) -> dict[str, Any]:
        like_adult = task.rows >= 20_000
        return PAPER_LOOP | {
            "epochs": 100 if like_adult else 50,
            "batch_size": 512 if task.rows >= 2000 else 64,
            "learning_rate": 1.0,
            "variant": "cfair",
            "encoder": (),
            "code": 60 if like_adult else 10,
            "activate_code": True,
            "adversary": (50,) if like_adult else (10,),
            "optimiser": "adadelta",
            "reversal": True,
            "pretraining": 0.0,
            "ramp": 0.0,
            "adversary_steps": 1,
            "adversary_speed": 1.0,
            "whiten": False,
        }

    @property
    def reweights_classes(self) -> bool:
        return super().reweights_classes or self.settings.variant == "cfair"

    def stages(self) -> list[Stage]:
        s = self.settings
        learners = {
            "model": self.learner(self.encoder, self.head, optimiser=s.optimiser),
            "adversaries": self.learner(self.adversaries, speed=s.adversary_speed, optimiser=s.optimiser),
        }
        return [
            Stage("Pre-training", self.pretrain, learners, s.pretraining, shared=True, schedule="constant"),
            Stage("Fair training", self.reverse if s.reversal else self.take_turns, learners),
        ]

    def pretrain(self, batch: Batch) -> Iterator[Update]:
        z = self.encoder(batch.x)
        yield self.adversary_update(self.shown(z, batch), batch)
        label = self.label_loss(z, batch)
        yield Update("model", label, {"label loss": label})

    def take_turns(self, batch: Batch) -> Iterator[Update]:
        z = self.encoder(batch.x)
        shown = self.shown(z, batch)
        for _ in range(self.settings.adversary_steps):
            yield self.adversary_update(shown, batch)
        label = self.label_loss(z, batch)
        yield Update(
            "model", label - self.mu(batch) * self.adversary_loss(shown, batch), {"label loss": label}
        )

    def reverse(self, batch: Batch) -> Iterator[Update]:
        z = self.encoder(batch.x)
        shown = self.shown(z, batch)
        # The same values as `shown`, with the gradient's sign turned.
        label, error = self.label_loss(z, batch), self.adversary_loss(2 * shown.detach() - shown, batch)
        curves = {"label loss": label, "adversary loss": error}
        yield Update(("model", "adversaries"), label + self.mu(batch) * error, curves)

    def mu(self, batch: Batch) -> Tensor:
        return batch.fairness * batch.ramp(self.settings.ramp)

    def shown(self, z: Tensor, batch: Batch) -> Tensor:
        return whiten(z, batch) if self.settings.whiten else z

    def adversary_update(self, shown: Tensor, batch: Batch) -> Update:
        error = self.adversary_loss(shown.detach(), batch)
        return Update("adversaries", error, {"adversary loss": error})

    def label_loss(self, z: Tensor, batch: Batch) -> Tensor:
        by_row = cross_entropy(self.head(z), batch.y)
        if self.settings.variant == "cfair-eo":
            return batch.mean(by_row)
        class_share = batch.mean(batch.y[0]) @ batch.y[0]
        return batch.mean(by_row / class_share) / batch.mean(1 / class_share)

    def adversary_loss(self, shown: Tensor, batch: Batch) -> Tensor:
        """The mean over classes of that class's adversary's error, with its groups counted alike."""
        cells = batch.comparisons["equalized-odds"]
        guess = (stack([adversary(shown) for adversary in self.adversaries]) * batch.y[0, :, None, None]).sum(
            0
        )
        groups = cells.present.sum(1)
        by_class = cells.cell_means(cross_entropy(guess, batch.a)).sum(2) / groups.clamp(min=1)
        return by_class.sum(1) / groups.count_nonzero().clamp(min=1)

    def score(self, x: Tensor, group: Tensor) -> Tensor:
        return self.head(self.encoder(x))

    def represent(self, x: Tensor, group: Tensor) -> list[Tensor]:
        return [self.encoder(x)]
