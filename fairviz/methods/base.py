"""What a method declares: its networks, its losses, and which parameters each loss moves."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Generic, Literal, TypeVar

from torch import Tensor, nn

from fairviz.data.info import TaskInfo
from fairviz.methods.batch import Batch
from fairviz.methods.settings import Schedule, Settings
from fairviz.metrics.gaps import Criterion

S = TypeVar("S", bound=Settings)


@dataclass(frozen=True)
class Shape:
    rows: int
    features: int
    classes: int
    groups: int
    penalised_groups: int  # the width of `Batch.a`, and so of an adversary's output
    choices: tuple[int, ...]  # see `Encoder.choices`; the features after these are numbers
    positive: int
    flagged_share: float | None  # under the "top" rule
    has_repeated_people: bool = False

    @classmethod
    def of(cls, task: TaskInfo, features: int, choices: tuple[int, ...]) -> "Shape":
        penalised = int(task.penalised_cells.any(axis=1).sum())
        sizes = task.rows, features, len(task.classes), len(task.groups), penalised
        flagged = task.rule.share if task.rule.kind == "top" else None
        has_repeated_people = task.split_by is not None and task.split_by.kind == "person"
        return cls(*sizes, choices, task.positive, flagged, has_repeated_people)


@dataclass(frozen=True)
class Learner:
    """Networks that one optimiser moves together."""

    networks: Sequence[nn.Module]
    learning_rate: float
    optimiser: Literal["adam", "amsgrad", "adamw", "adadelta", "sgd"] = "adam"
    betas: tuple[float, float] = (0.9, 0.999)
    weight_decay: float = 0.0
    clip: float | None = None  # the largest gradient norm, for each model on its own


@dataclass(frozen=True)
class Update:
    """Lower `loss`, one value a model, by one step of the named learner or learners. `curves` are plotted.

    A step that runs its own solver names no learner.
    """

    learner: str | tuple[str, ...]
    loss: Tensor
    curves: Mapping[str, Tensor] = field(default_factory=dict)


@dataclass(frozen=True)
class Stage:
    """A stretch of training. Networks that no learner names are frozen.

    `step` yields its updates in order, and each is applied before the next is computed. It must not read a
    tensor's value or mix the models' axis. A `shared` stage does not depend on λ_fair, so it trains one
    model for the whole stack.
    """

    name: str
    step: Callable[[Batch], Iterator[Update]]
    learners: Mapping[str, Learner]
    length: float = 1.0  # as a multiple of the settings' steps
    steps: int | None = None  # when their number does not depend on the settings
    shared: bool = False
    schedule: Schedule | None = None  # when not the settings' own
    score: Callable[[Tensor, Tensor], Tensor] | None = None  # for live curves, when not the method's own
    # With this frozen function of (x, fold), every step gets the same large batch, whose x is its output.
    survey: Callable[[Tensor, Tensor], Tensor] | None = None
    # Its scores already follow the task's decision rule. Moving their cut-off would open the gaps again.
    applies_rule: bool = False
    # From (x, fold), scores of training rows that are distributed as those of new rows. If the last stage has
    # it, calibration adds such rows to the validation rows, and fits local scales.
    training_score: Callable[[Tensor, Tensor], Tensor] | None = None


class Method(nn.Module, ABC, Generic[S]):
    title: ClassVar[str]
    summary: ClassVar[str]
    revision: ClassVar[int]  # raise it with any change of results, so that old sweeps are not reused
    settings_type: ClassVar[type[Settings]]
    criteria: ClassVar[tuple[Criterion, ...]]  # the first is the default
    weights: ClassVar[tuple[float, ...]]
    paper_weights: ClassVar[tuple[float, ...]] = ()
    predictors: ClassVar[tuple[str, ...]]  # the networks that a fitted model keeps
    reads_group: ClassVar[bool] = False
    sees_clean_labels: ClassVar[bool] = False
    has_representation: ClassVar[bool] = True
    # Whether each stage's step is one fixed sequence of tensor operations, which CUDA may then replay as a
    # graph. Python state that changes after the first step would be frozen by that.
    replayable: ClassVar[bool] = False

    def __init__(self, settings: S, shape: Shape, criterion: Criterion) -> None:
        super().__init__()
        self.settings = settings
        self.shape = shape
        self.criterion = criterion

    @classmethod
    def default_weights(cls, task: TaskInfo) -> tuple[float, ...]:
        return cls.weights

    @classmethod
    def paper_preset(cls, task: TaskInfo) -> dict[str, Any]:
        """The authors' settings for the nearest of their data sets. A method with `paper_weights` has it."""
        return {}

    @property
    def reweights_classes(self) -> bool:
        """Whether training changed the classes' shares, which calibration must then undo."""
        return self.settings.balance

    def count_activations(self, unit_count: int, batch_size: int) -> int:
        """The values of one model's forward pass, for memory and time estimates. Its layers have
        `unit_count` outputs in all.
        """
        return unit_count * batch_size

    def kept_parameters(self) -> list[tuple[str, Tensor]]:
        return [(name, p) for name, p in self.named_parameters() if name.partition(".")[0] in self.predictors]

    def learner(
        self, *networks: nn.Module, speed: float = 1.0, shrink: float = 1.0, **options: Any
    ) -> Learner:
        """A learner at `speed` times the settings' learning rate, and `shrink` times their shrinkage."""
        s = self.settings
        decay = s.weight_decay + s.shrinkage / self.shape.rows * shrink
        return Learner(
            networks, s.learning_rate * speed, betas=(s.momentum, 0.999), weight_decay=decay, **options
        )

    @abstractmethod
    def stages(self) -> list[Stage]: ...

    @abstractmethod
    def score(self, x: Tensor, group: Tensor) -> Tensor:
        """(models, classes, rows); the largest is the model's most likely class."""

    def represent(self, x: Tensor, group: Tensor) -> list[Tensor]:
        """The code of each level, as (models, width, rows). The last is z, which the model exports."""
        return []
