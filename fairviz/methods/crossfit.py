"""Match's estimator for tables with few rows for each feature, which a network alone would memorise.

It stacks a lasso, a ridge regression and the network. Each is fitted once for each fold, so every training
row has a prediction from models that never saw it. The stacking weights, and later the prices, use those.
"""

from collections.abc import Iterator

import torch
from torch import Tensor, nn

from fairviz.methods.base import Shape, Update
from fairviz.methods.batch import FOLD_COUNT, Batch
from fairviz.methods.joint import JointNetwork, Logits
from fairviz.methods.losses import cross_entropy
from fairviz.methods.networks import widen
from fairviz.methods.regularization_path import PATH_COUNT, Design, RegularizationPath

# With fewer rows for each feature than this, the network's inputs are scaled down in proportion, except those
# whose lasso coefficient on the standardised feature reaches _FULL_GATE_COEFFICIENT.
_ROWS_PER_UNGATED_FEATURE = 150
_FULL_GATE_COEFFICIENT = 0.1
# The same for steps and bins, by the rows for each number. Their cuts overfit in proportion to that count.
_ROWS_PER_UNGATED_NUMBER = 1000
_COMPONENT_COUNT = PATH_COUNT + 1


def mark_supervised_features(shape: Shape) -> list[bool]:
    """The steps and bins of numbers, whose cuts the encoder chose on the training labels."""
    flags = [width == 1 for width in shape.choices for _ in range(width)]
    return flags + [False] * (shape.features - len(flags))


class Stacking(nn.Module):
    """Non-negative weights of the components, for the label and for the group, and a bias for each logit."""

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.sizes = [shape.classes, shape.classes * shape.penalised_groups]
        self.weight = nn.Parameter(torch.full((1, 2, _COMPONENT_COUNT), 1 / _COMPONENT_COUNT))
        self.bias = nn.Parameter(torch.zeros(1, sum(self.sizes), 1))

    def expand_weights(self) -> Tensor:
        """(components, logits, 1)."""
        heads = zip(self.weight[0], self.sizes, strict=True)
        return torch.cat([weights.view(-1, 1, 1).expand(-1, size, 1) for weights, size in heads], dim=1)


class CrossFit(nn.Module):
    """Its three steps run in this order: `fit_linear_models`, `networks`' own training, `fit_stacking`."""

    def __init__(self, shape: Shape, hidden: int) -> None:
        super().__init__()
        self.shape, self.number_count = shape, shape.features - sum(shape.choices)
        self.is_supervised = nn.Buffer(torch.tensor(mark_supervised_features(shape)))
        # One for each fold, and a last one for all rows.
        self.networks = JointNetwork(shape, hidden)
        for layer in self.networks.layers():
            widen(layer, FOLD_COUNT + 1)
        self.stacking = Stacking(shape)
        self.paths: list[RegularizationPath] = []
        self.components: tuple[Tensor, Tensor] | None = None

    def fit_linear_models(self, survey: Batch) -> Iterator[Update]:
        if not self.paths:
            design = Design(
                survey.x[0], survey.row_weight, survey.fold, self.is_supervised, self.number_count
            )
            self.networks.centre.add(design.mean.T)
            y = survey.y[0]
            self.paths = [
                RegularizationPath(design, y, y.sum(0, keepdim=True)),
                RegularizationPath(design, survey.a[0], y),
            ]
        label, group = (path.run_step(survey.progress) for path in self.paths)
        self.networks.gate = self.compute_gate()
        yield Update((), label, {"label loss": label, "group loss": group})

    def compute_gate(self) -> Tensor:
        """(folds + 1, 1, features): the scale of each network's inputs, from its own fold's lasso."""
        features = self.shape.features
        lasso = torch.cat([path.best[0, :, :, :features] for path in self.paths], dim=1)
        relevance = lasso.abs().amax(1, keepdim=True) * self.paths[0].design.deviation
        relevance = torch.cat([relevance, relevance.mean(0, keepdim=True)])
        min_gate = self.shape.rows / torch.where(
            self.is_supervised,
            _ROWS_PER_UNGATED_NUMBER * self.number_count,
            _ROWS_PER_UNGATED_FEATURE * (~self.is_supervised).sum(),
        )
        return (min_gate + relevance / _FULL_GATE_COEFFICIENT).clamp(max=1)

    def compute_network_losses(self, batch: Batch) -> tuple[Tensor, Tensor]:
        is_trained = batch.fold != torch.arange(FOLD_COUNT + 1, device=batch.x.device).unsqueeze(1)
        label, group = self.networks(batch.x).losses(batch)
        return batch.mean(label * is_trained), batch.mean(group * is_trained)

    def get_linear_parameters(self) -> tuple[Tensor, Tensor]:
        """The weights (paths, folds, logits, features) and biases of the network's logits, on centred x."""
        features, classes = self.shape.features, self.shape.classes
        label, group = (path.best for path in self.paths)
        weight = torch.cat([label[..., :features], group[..., :features].repeat(1, 1, classes, 1)], dim=2)
        bias = torch.cat([label[..., features:], group[..., features:].mT.flatten(2).unsqueeze(3)], dim=2)
        return weight, bias

    def predict_linear(self, x: Tensor) -> Tensor:
        """(1, classes, rows): the label's logits, averaged over paths and folds."""
        weight, bias = self.paths[0].best.mean((0, 1)).split(self.paths[0].sizes, dim=1)
        return (weight @ (x - self.networks.centre.mean)) + bias

    def predict_components(self, x: Tensor, fold: Tensor) -> Tensor:
        """(components, logits, rows), each row's from the models that did not train on it."""
        index, centred = fold.view(1, 1, 1, -1), x[0] - self.networks.centre.mean[0]

        def select_fold(values: Tensor) -> Tensor:
            return values.gather(1, index.expand(len(values), 1, values.shape[2], -1))[:, 0]

        features, classes = self.shape.features, self.shape.classes
        label, group = (path.best for path in self.paths)
        label_logits = select_fold(label[..., :features] @ centred + label[..., features:])
        group_logits = select_fold(group[..., :features] @ centred).repeat(1, classes, 1)
        group_logits += group[..., features:].mT.flatten(2).index_select(1, fold).mT
        network = select_fold(self.networks.compute_logits(x).unsqueeze(0))
        return torch.cat([torch.cat([label_logits, group_logits], dim=1), network])

    def predict_held_out(self, x: Tensor, fold: Tensor) -> Logits:
        logits = (self.stacking.expand_weights() * self.predict_components(x, fold)).sum(0, keepdim=True)
        return self.networks.split_logits(logits + self.stacking.bias)

    def compute_stacking_losses(self, survey: Batch) -> tuple[Tensor, Tensor]:
        """`survey.x` is the output of `predict_components`."""
        if self.components is None:
            logits = self.networks.split_logits(survey.x)
            self.components = logits.label, logits.select_group_logits(survey.y)
        bias = self.networks.split_logits(self.stacking.bias)
        label, group = (
            (weights.view(-1, 1, 1) * logits).sum(0, keepdim=True)
            for weights, logits in zip(self.stacking.weight[0], self.components, strict=True)
        )
        label, group = label + bias.label, group + bias.group[..., 0].mT @ survey.y
        return survey.mean(cross_entropy(label, survey.y)), survey.mean(cross_entropy(group, survey.a))

    @torch.no_grad()
    def export_to(self, joint: JointNetwork) -> None:
        """Make `joint` the stack of the folds' mean linear models and the network of all rows."""
        self.stacking.weight.clamp_(min=0)
        linear_weights, network_weight = self.stacking.expand_weights().split(PATH_COUNT)
        weight, bias = ((linear_weights * part.mean(1)).sum(0) for part in self.get_linear_parameters())
        joint.copy_last_model(self.networks, network_weight)
        joint.add_linear_model(weight, bias + self.stacking.bias)
