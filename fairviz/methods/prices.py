"""The most accurate decisions whose gaps stay within a bound, found by putting a price on each gap.

Deciding class k for a row gains the chance that its label is k, and moves the rate of k in each compared cell
by the chance that the row belongs there. With a price on each rate, the best decision is the one worth most.
The prices are the bound's Lagrange multipliers. They are few, so Newton's method finds them.
"""

import torch
from torch import Tensor, nn

from fairviz.methods.base import Shape
from fairviz.methods.batch import Batch
from fairviz.methods.curvature import Curvature, compute_dot
from fairviz.methods.networks import Affine
from fairviz.metrics.gaps import Criterion

# Newton's method diverges on hard decisions. They start soft, and harden as steps shorten or time runs out.
_SOFTEST, _HARDEST, _SOFTNESS_A_STEP = 0.1, 5e-4, 0.12
# The curvature holds only while a step moves the rows' worth by about this many times the softness.
_TRUST = 1.5
# The worth of a log-chance. Without it, rows with next to no chance all tie, and rounding picks among them.
_MERIT = 0.06
# The bound gives way by this share of the gaps' sampling error for each unit of price. Else a gap that is
# only noise, and that the features can hardly move, would be closed at any cost.
_GIVE = 0.5
_SMALLEST_PRICES = 0.003


class PricedRule(nn.Module):
    """From the chances of the (label, group) cells to the worth of each decision, (models, classes, rows)."""

    def __init__(self, shape: Shape, criterion: Criterion) -> None:
        super().__init__()
        self.shape, self.criterion = shape, criterion
        compared = shape.penalised_groups * (shape.classes if criterion == "equalized-odds" else 1)
        # The weights are the prices. The bias is the cut-off of the "top" rule, and otherwise stays 0.
        self.prices = Affine(compared, shape.classes, "zero")
        self.influence = nn.Parameter(torch.zeros(1, compared, shape.classes * shape.penalised_groups))

    def forward(self, chances: Tensor) -> Tensor:
        return self.unpriced_worth(chances) - self.prices(self.influence @ chances)

    def unpriced_worth(self, chances: Tensor) -> Tensor:
        label = self.label_chances(chances)
        return label + _MERIT * (label + 1e-9).log()

    def label_chances(self, chances: Tensor) -> Tensor:
        return chances.unflatten(1, (self.shape.classes, -1)).sum(2)


def newton_steps(shape: Shape) -> int:
    """Enough for two classes and two groups, and up to four times that for more prices."""
    return 14 * min(max((shape.classes - 1) * (shape.penalised_groups - 1), 1), 4)


class PriceSearch:
    """Seeks the prices that shrink the gaps' length to 1 / (1 + λ_fair) of the unpriced one.

    `survey.x` holds the cells' chances. Gaps are measured on true labels and groups, so a poor estimate of
    the chances costs accuracy and not fairness.
    """

    def __init__(self, rule: PricedRule, survey: Batch) -> None:
        self.rule, self.shape, self.row_weight = rule, rule.shape, survey.row_weight
        comparison = survey.comparisons[rule.criterion]
        self.contrasts = comparison.contrasts
        self.positive = (
            torch.arange(self.shape.classes, device=survey.x.device)[:, None] == self.shape.positive
        )
        self.influence = rule.influence.copy_(_influence(self.contrasts, survey))[0] @ survey.x[0]
        self.spread = (self.influence * comparison.even_weight) @ self.influence.T
        self.unpriced = rule.unpriced_worth(survey.x)
        self.cut = self.excess(rule.label_chances(survey.x).add(1e-9).log())  # the rule's cut-off in log-odds

        fairness = survey.fairness.view(-1, 1, 1)
        cut_off = rule.prices.bias.detach().copy_(self.excess(self.unpriced))
        self.bound = _length(self.decide(self.unpriced - cut_off[:1], _HARDEST / 100)[0]) / (1 + fairness)
        self.give = _GIVE * (self.shape.classes / 4 * self.contrasts.square().sum()).sqrt()
        self.progress = survey.progress
        self.is_priced = fairness.sign()
        self.softness = torch.full_like(fairness, _SOFTEST)
        self.pace, self.last_step = torch.ones_like(fairness), torch.zeros_like(rule.prices.weight)

    def loss(self) -> tuple[Tensor, Tensor]:
        """A loss on which a plain gradient step of size 1 is Newton's step, and the gaps' length."""
        step, cut_off_step, gaps = self.newton_step()
        loss = -compute_dot(self.rule.prices.weight, step) - compute_dot(self.rule.prices.bias, cut_off_step)
        return loss.flatten(), _length(gaps).flatten()

    @torch.no_grad()
    def newton_step(self) -> tuple[Tensor, Tensor, Tensor]:
        prices, softness = self.rule.prices, self.softness
        worth = prices(self.influence[None]).neg_().add_(self.unpriced)
        gaps, decided = self.decide(worth, softness)
        step = (
            _solve(self.compute_curvature(decided), gaps, prices.weight, self.bound, self.give)
            * self.is_priced
        )

        # A model whose steps swing back and forth takes shorter ones.
        swings = compute_dot(step @ self.spread, self.last_step) < 0
        self.last_step.copy_(step)
        step *= self.pace.mul_(torch.where(swings, 0.6, 1.4)).clamp_(max=1)
        size = compute_dot(step @ self.spread, step).clamp(min=0).sqrt()
        reach = size / (_TRUST * softness) + 1e-4
        wanted = (_SOFTNESS_A_STEP * size).clamp(softness * 0.4, softness * 2)
        softness.copy_(wanted.minimum(_SOFTEST * 0.01 ** self.progress.square()).clamp(min=_HARDEST))
        step *= reach.log1p() / reach
        return step, self.excess(worth, step), gaps

    def compute_curvature(self, decided: Tensor) -> Curvature:
        """Doubled: each class is solved alone, but all move."""
        if self.shape.classes == 2:  # both have the same
            decided = decided[:, :1]
        weights = (1 - decided).mul_(decided).mul_(self.row_weight).mul_(2 / self.softness)
        # The "top" rule's cut-off undoes whatever moves all undecided rows alike.
        return Curvature(self.influence, weights, is_centred=self.shape.flagged_share is not None)

    def excess(self, worth: Tensor, step: Tensor | None = None) -> Tensor:
        """What the "top" rule must take off the positive class to flag its share, after any `step`."""
        if self.shape.flagged_share is None:
            return torch.zeros_like(worth[..., :1])
        worth = worth if step is None else worth - step @ self.influence
        leads = worth[:, self.shape.positive] - worth.masked_fill(self.positive, -torch.inf).amax(1)
        return self.positive * _top_quantile(leads, self.row_weight, self.shape.flagged_share)

    def decide(self, worth: Tensor, softness: Tensor | float) -> tuple[Tensor, Tensor]:
        """The gaps, as (models, classes, compared cells), and the soft decisions."""
        # A softmax, whose clamp keeps out denormal numbers: they are slow.
        decided = (worth - worth.amax(1, keepdim=True)).div_(softness).clamp_(min=-20).exp_()
        decided /= decided.sum(1, keepdim=True)
        gaps = decided @ self.contrasts.T
        if self.rule.criterion == "equal-opportunity":
            gaps *= self.positive
        return gaps, decided


def _influence(contrasts: Tensor, batch: Batch) -> Tensor:
    """(compared cells, label × group): how far deciding for such a row moves a gap, for each unit of loss."""
    in_cell = (batch.y[0].unsqueeze(1) * batch.a[0]).flatten(0, 1)
    return contrasts @ in_cell.T / batch.mean(in_cell).clamp(min=1e-12)


def _solve(curvature: Curvature, gaps: Tensor, prices: Tensor, bound: Tensor, give: Tensor) -> Tensor:
    """Newton's step on the dual, whose term bound × |prices| curves across the prices, not along them."""
    size = _length(prices)
    direction, across = prices / size, bound / size.clamp(min=_SMALLEST_PRICES)
    gradient = gaps - bound * direction - give * prices
    return curvature.solve(gradient, across + give, direction * across.sqrt())


def _top_quantile(values: Tensor, row_weight: Tensor, share: float) -> Tensor:
    """(models, 1, 1): the value that `share` of the rows exceed."""
    falling, order = values.sort(descending=True)
    above = (row_weight[order].cumsum(1) < share).sum(1, keepdim=True)
    return falling.gather(1, above.clamp(max=len(row_weight) - 1)).unsqueeze(2)


def _length(values: Tensor) -> Tensor:
    return (compute_dot(values, values) + 1e-12).sqrt()
