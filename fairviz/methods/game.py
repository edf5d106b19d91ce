"""The game between an encoder and an adversary, which LAFTR plays once and ASAE once a level."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import accumulate
from typing import Annotated, Literal, TypeVar

from pydantic import Field
from torch import Tensor, nn

from fairviz.methods.base import Method, Shape, Stage, Update
from fairviz.methods.batch import Batch
from fairviz.methods.losses import cross_entropy
from fairviz.methods.networks import Mlp, join, leaky_relu
from fairviz.methods.settings import (
    AdversarySpeed,
    AdversarySteps,
    Coefficient,
    Pretraining,
    Ramp,
    Settings,
    Widths,
)
from fairviz.methods.whitening import Whiten, whiten
from fairviz.metrics.gaps import Criterion

AdversaryLoss = Annotated[
    Literal["cross-entropy", "even-cross-entropy", "l1"],
    Field(description="Cross-entropy over rows, the same with every cell counted alike, or LAFTR's L1."),
]
SaturationCost = Annotated[
    Coefficient, Field(description="A cost on the adversary's squared logits, to keep L1 from going flat.")
]
HeadSpeed = Annotated[
    float, Field(gt=0, le=100, description="The fresh classifier's relative learning rate.")
]
# Our stabilisers, switched off.
PAPER_GAME = {
    "pretraining": 0.0,
    "ramp": 0.0,
    "adversary_steps": 1,
    "adversary_speed": 1.0,
    "saturation_cost": 0.0,
    "whiten": False,
    "head_speed": 1.0,
}


class GameSettings(Settings):
    classifier: Widths = Field((), description="Hidden widths of the classifier that trains an encoder.")
    adversary: Widths = Field((16,), description="Widths of the adversary's hidden layers.")
    head: Widths = Field((8,), description="Hidden widths of the fresh classifier on the frozen z.")
    adversary_loss: AdversaryLoss = "even-cross-entropy"
    label_weight: Coefficient = Field(1.0, description="The weight of the label loss (ASAE's γ, LAFTR's α).")
    reconstruction_weight: Coefficient = Field(
        0.0, description="The weight of the decoder's loss (ASAE's α, LAFTR's β). At 0 there is no decoder."
    )
    pretraining: Pretraining = 0.15
    ramp: Ramp = 0.5
    adversary_steps: AdversarySteps = 2
    adversary_speed: AdversarySpeed = 6.0
    saturation_cost: SaturationCost = 0.0
    whiten: Whiten = True
    clip: float = Field(0.0, ge=0, le=1e6, description="The largest gradient norm; 0 for no limit.")
    head_training: float = Field(
        0.25, gt=0, le=10, description="Training of the fresh classifier, as a share of an encoder's."
    )
    head_speed: HeadSpeed = 10.0


G = TypeVar("G", bound=GameSettings)


def network(*widths: int, activate_output: bool = False) -> Mlp:
    return Mlp(*widths, activation=leaky_relu(0.2), activate_output=activate_output, initialiser="xavier")


class Game(Method[G]):
    """Encoders in a chain, trained in turn. Each has a classifier, an adversary and perhaps a decoder."""

    criteria = ("equalized-odds", "demographic-parity", "equal-opportunity")
    predictors = ("encoders", "head")
    replayable = True

    def __init__(
        self,
        settings: G,
        shape: Shape,
        criterion: Criterion,
        codes: Sequence[int],
        encoders: Sequence[Mlp],
        decoders: Sequence[Mlp],
    ) -> None:
        super().__init__(settings, shape, criterion)
        labels_shown = shape.classes if criterion == "equalized-odds" else 0
        self.encoders = nn.ModuleList(encoders)
        self.decoders = nn.ModuleList(decoders if settings.reconstruction_weight else ())
        self.classifiers = nn.ModuleList(network(code, *settings.classifier, shape.classes) for code in codes)
        self.adversaries = nn.ModuleList(
            network(code + labels_shown, *settings.adversary, shape.penalised_groups) for code in codes
        )
        self.head = network(codes[-1], *settings.head, shape.classes)

    @abstractmethod
    def stage_name(self, level: int) -> str: ...

    @abstractmethod
    def reconstruction_loss(self, level: int, source: Tensor, z: Tensor, batch: Batch) -> Tensor: ...

    def stages(self) -> list[Stage]:
        s = self.settings
        head = {"head": self.learner(self.head, speed=s.head_speed)}
        return [
            self.level_stage(0, fair=False),
            *(self.level_stage(level, fair=True) for level in range(len(self.encoders))),
            Stage("Fresh classifier", self.train_head, head, s.head_training),
        ]

    def level_stage(self, level: int, fair: bool) -> Stage:
        s, clip = self.settings, self.settings.clip or None
        model = [networks[level] for networks in (self.encoders, self.classifiers, self.decoders) if networks]
        learners = {
            "model": self.learner(*model, clip=clip),
            "adversary": self.learner(self.adversaries[level], speed=s.adversary_speed, clip=clip),
        }
        step, score = partial(self.play, level, fair), partial(self.level_score, level)
        if fair:
            return Stage(self.stage_name(level), step, learners, score=score)
        return Stage(
            "Pre-training", step, learners, s.pretraining, shared=True, schedule="constant", score=score
        )

    def play(self, level: int, fair: bool, batch: Batch) -> Iterator[Update]:
        s, adversary = self.settings, self.adversaries[level]
        *_, source, z = self.codes(batch.x, level + 1)
        shown = self.shown(z, batch)
        for _ in range(s.adversary_steps if fair else 1):
            yield self.adversary_update(adversary(shown.detach()), batch)
        curves = {"label loss": batch.mean(cross_entropy(self.classifiers[level](z), batch.y))}
        loss = s.label_weight * curves["label loss"]
        if self.decoders:
            curves["reconstruction loss"] = self.reconstruction_loss(level, source, z, batch)
            loss = loss + s.reconstruction_weight * curves["reconstruction loss"]
        if fair:
            loss = loss - batch.fairness * batch.ramp(s.ramp) * self.adversary_loss(adversary(shown), batch)
        yield Update("model", loss, curves)

    def train_head(self, batch: Batch) -> Iterator[Update]:
        """With no fairness term, as a third party who was handed z would."""
        loss = batch.mean(cross_entropy(self.score(batch.x, batch.group), batch.y))
        yield Update("head", loss, {"label loss": loss})

    def shown(self, z: Tensor, batch: Batch) -> Tensor:
        """What the adversary reads. Given the label, it can only win by what z adds to it."""
        z = whiten(z, batch) if self.settings.whiten else z
        return join(z, batch.y) if self.criterion == "equalized-odds" else z

    def adversary_update(self, guess: Tensor, batch: Batch) -> Update:
        loss = error = self.adversary_loss(guess, batch)
        if cost := self.settings.saturation_cost:
            loss = loss + cost * batch.comparisons[self.criterion].mean(guess.square().mean(1))
        return Update("adversary", loss, {"adversary loss": error})

    def adversary_loss(self, guess: Tensor, batch: Batch) -> Tensor:
        """Taken over the criterion's rows: for equal opportunity, the positive ones alone."""
        cells = batch.comparisons[self.criterion]
        if self.settings.adversary_loss == "l1":
            # LAFTR sums the means of its two or four cells. More cells keep that scale.
            scale = 4 if self.criterion == "equalized-odds" else 2
            return scale * cells.mean(1 - (guess.softmax(1) * batch.a).sum(1))
        even = self.settings.adversary_loss == "even-cross-entropy"
        return cross_entropy(guess, batch.a) @ (cells.even_weight if even else cells.population_weight)

    def codes(self, x: Tensor, levels: int) -> list[Tensor]:
        """x, then the code of each of the first `levels` levels."""
        return list(accumulate(list(self.encoders)[:levels], lambda z, encoder: encoder(z), initial=x))

    def level_score(self, level: int, x: Tensor, group: Tensor) -> Tensor:
        return self.classifiers[level](self.codes(x, level + 1)[-1])

    def score(self, x: Tensor, group: Tensor) -> Tensor:
        return self.head(self.represent(x, group)[-1])

    def represent(self, x: Tensor, group: Tensor) -> list[Tensor]:
        return self.codes(x, len(self.encoders))[1:]
