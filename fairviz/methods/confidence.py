"""How sure a model says it is of decisions that are already made, and how alike that is between groups."""

import math

import torch
from torch import Tensor, nn

from fairviz.methods.base import Shape
from fairviz.methods.batch import Batch
from fairviz.methods.losses import cross_entropy
from fairviz.methods.networks import Affine

_WAVES, _HIGHEST_FREQUENCY = 12, 8.0
_SHIFT_GAIN = 3.0
_FADE_WIDTH = 0.1


class Confidence(nn.Module):
    """Scores that are 0 for the decided class and below 0 for the others, so that no decision changes.

    A rival's distance is its distance in log-odds, stretched and shifted by the row's cell chances.
    """

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.reshape = Affine(shape.classes * shape.penalised_groups, 2 * shape.classes, "zero")
        self.limits = nn.Parameter(torch.zeros(1, 2, 1))

    def forward(self, label_logits: Tensor, chances: Tensor, worth: Tensor) -> Tensor:
        rival = (worth.amax(1, keepdim=True) - worth).sign()
        log_odds = (label_logits * (1 - rival)).sum(1, keepdim=True) - label_logits
        stretch, shift = self.reshape(chances).chunk(2, dim=1)
        distance = (stretch.exp() * log_odds).add(shift, alpha=_SHIFT_GAIN)
        nearest, farthest = self.limits.detach().chunk(2, dim=1)
        return -rival * _clamp_with_smooth_gradient(distance, nearest, farthest)


def _clamp_with_smooth_gradient(values: Tensor, low: Tensor, high: Tensor) -> Tensor:
    """A clamp whose gradient fades out at the limits. A jump there would amplify rounding errors."""
    constant = values.detach()
    slope = (constant - low).minimum(high - constant).div_(_FADE_WIDTH).add_(0.5).clamp_(0, 1)
    return constant.clamp(low, high).addcmul(slope, values - constant)


def code(scores: Tensor) -> Tensor:
    """z is all that the scores hold, and no more: each class's score less the first's."""
    return scores[:, 1:] - scores[:, :1]


class Matching:
    """The two losses of a `Confidence`, with all that stays the same from one batch to the next.

    `cut`, (1, classes, 1), is the log-odds at which the rule decides, and distances start there. Taken from
    even odds, all the rows between the two would tie, and no calibration could part them again.
    """

    @torch.no_grad()
    def __init__(self, confidence: Confidence, cut: Tensor, contrasts: Tensor, batch: Batch) -> None:
        # Distances beyond the limits tie. Matching misses crowds near 0 and thin tails; attackers do not.
        strength, device = batch.fairness.log1p().view(-1, 1, 1), batch.x.device
        nearest, farthest = 1e-3 + strength / 4, 10 / (1 + strength / 2) + cut.abs().sum()
        confidence.limits.copy_(torch.cat([nearest, farthest], dim=1))
        confidence.reshape.bias.chunk(2, dim=1)[1].copy_((2 * cut - cut.sum()) / _SHIFT_GAIN)
        self.cut = cut
        log_frequencies = torch.linspace(0, math.log(_HIGHEST_FREQUENCY), _WAVES, device=device)
        self.frequencies = log_frequencies.exp().unsqueeze(1)
        odd = torch.arange(contrasts.shape[1], device=device) % 2
        self.halves = torch.cat([_within(contrasts, odd), _within(contrasts, 1 - odd)]).T

    def label_loss(self, scores: Tensor, batch: Batch) -> Tensor:
        return batch.mean(cross_entropy(scores + self.cut, batch.y))

    def mismatch(self, z: Tensor, batch: Batch) -> Tensor:
        """The squared distance between the compared cells' mean random Fourier features of z.

        It multiplies the estimates from the odd and the even rows. One estimate squared would add its own
        variance, which is smallest when z says nothing.
        """
        directions = batch.normal(_WAVES, z.shape[1]) * self.frequencies
        waves = (directions @ batch.standardise(z)).add_(2 * math.pi * batch.uniform(_WAVES, 1)).cos()
        first, second = (waves @ self.halves).chunk(2, dim=2)
        return 2 * (first * second).mean(1).sum(1)


def _within(contrasts: Tensor, half: Tensor) -> Tensor:
    """The contrasts on half of the rows. Each still sums to 0, though a cell's count may be odd."""
    kept = 2 * contrasts * half
    return kept - kept.sum(1, keepdim=True) * kept.abs() / kept.abs().sum(1, keepdim=True).clamp(min=1e-12)
