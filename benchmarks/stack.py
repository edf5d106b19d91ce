"""FSNS's default stack on Adult against the same models trained one after another in plain PyTorch.

    python benchmarks/stack.py

Both sides start from the same parameters, read the same batches and run on one thread. The plain loop has
fused Adam too, and is handed its batches ready-made, while the stack's time includes drawing them.
"""

import argparse
import copy
import time

import numpy as np
import torch
from torch import nn
from torch.nn.functional import cross_entropy

from fairviz.data.catalog import load_task
from fairviz.data.encoding import Encoder
from fairviz.data.split import split_rows
from fairviz.methods.networks import Affine
from fairviz.training.loop import Loop
from fairviz.training.rows import DeviceTable, Rows
from fairviz.training.schedule import compute_learning_rate_factor
from fairviz.training.setup import resolve_setup, resolve_weights

TARGET = 5
CPU = torch.device("cpu")


def plain_network(network):
    layers = []
    for affine in (part for part in network.modules() if isinstance(part, Affine)):
        linear = nn.Linear(affine.weight.shape[2], affine.weight.shape[1])
        linear.load_state_dict({"weight": affine.weight[0], "bias": affine.bias.flatten()})
        layers += [linear, nn.LeakyReLU(0.1, inplace=True)]
    return nn.Sequential(*layers[:-1])


class PlainFsns(nn.Module):
    """One model for two classes, copied from an untrained stack. `batch` gives the labels and weights."""

    def __init__(self, method, batch):
        super().__init__()
        self.encoder, self.adversary = plain_network(method.encoder), plain_network(method.adversary)
        self.head = plain_network(method.head)[0]
        self.settings, self.decay = method.settings, method.learner().weight_decay
        self.sign, self.a = 2 * batch.y[0, 1] - 1, batch.a[0].argmax(0)
        self.by_row, self.by_group = batch.row_weight, batch.comparisons["demographic-parity"].even_weight

    def train_stage(self, batches, weight=None):
        """With no weight, this is pre-training."""
        s, fair = self.settings, weight is not None
        options = {"betas": (s.momentum, 0.999), "weight_decay": self.decay, "fused": True}
        parameters = [*self.encoder.parameters(), *self.head.parameters()]
        model = torch.optim.Adam(parameters, **options)
        adversary = torch.optim.Adam(self.adversary.parameters(), **options)
        for step, x in enumerate(batches):
            progress, schedule = step / len(batches), s.schedule if fair else "constant"
            rate = s.learning_rate * float(compute_learning_rate_factor(schedule, np.array(progress)))
            model.param_groups[0]["lr"], adversary.param_groups[0]["lr"] = rate, rate * s.adversary_speed
            z = self.encoder(x)
            shown = self.shown(z)
            for _ in range(s.adversary_steps if fair else 1):
                errors = cross_entropy(self.adversary(shown.detach()), self.a, reduction="none")
                adversary.zero_grad()
                (self.by_group @ errors).backward()
                adversary.step()
            loss = self.label_loss(z)
            if fair:
                fairness = -self.by_group @ self.adversary(shown).log_softmax(1).mean(1)
                loss = loss + weight * min(1, progress / s.ramp) * fairness
            model.zero_grad()
            loss.backward(inputs=parameters)
            model.step()

    def shown(self, z):
        head = self.head.weight.detach()
        shown = torch.cat([z, z @ (head[1:] - head[:1]).T], dim=1)
        centred = shown - self.by_row @ shown
        return centred * (self.by_row @ centred.square() + 1e-8).rsqrt()

    def label_loss(self, z):
        s, margin = self.settings, self.sign * self.head(z).diff().squeeze(1)
        short, excess = (1 - s.tolerance - margin).relu(), (margin - 1 - s.tolerance).relu()
        deviation = self.by_row @ (short.square() + s.excess_cost * excess.square()) / (1 - s.tolerance) ** 2
        return deviation + s.head_penalty * self.head.weight.square().sum()


def timed(work, *arguments):
    start = time.process_time()
    work(*arguments)
    return time.process_time() - start


def main():
    argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter).parse_args()
    torch.set_num_threads(1)
    task = load_task("adult")
    setup, split = resolve_setup(task.info, "fsns"), split_rows(task, 0, 0)
    weights, features = resolve_weights(task.info, setup), task.features.iloc[split.train]
    encoder = Encoder.fit(features, task.y[split.train], setup.encoding)
    rows = Rows(encoder.transform(features), task.y[split.train], task.a[split.train])

    def untrained():
        method = setup.build(task.info, encoder)
        return method, Loop(method, rows, task.info, weights, np.random.SeedSequence(0), CPU)

    method, loop = untrained()
    pretraining, fair = ([loop.batch().x[0].T.contiguous() for _ in range(n)] for _, n in loop.plan)
    start = PlainFsns(method, loop.batch())
    copy.deepcopy(start).train_stage(fair[:50], 1.0)  # pays for torch's lazy imports
    method, loop = untrained()

    stack_time = timed(lambda: all(loop))
    models = [copy.deepcopy(start) for _ in weights]
    pretraining_time = sum(timed(model.train_stage, pretraining) for model in models)
    fair_time = sum(timed(model.train_stage, fair, w) for model, w in zip(models, weights, strict=True))

    held_out = DeviceTable(encoder.transform(task.features.iloc[split.validation]), CPU)
    x = held_out.features(torch.arange(len(split.validation)))
    stacked = method.head(method.encoder(x)).argmax(1)
    plain = torch.stack([model.head(model.encoder(x[0].T)).argmax(1) for model in models])
    agreement = (stacked == plain).float().mean(1)

    print(f"{len(weights)} weights, {len(pretraining)} + {len(fair)} steps, CPU seconds; target {TARGET}x")
    print(f"{'One stack':40}{stack_time:6.1f}")
    for name, seconds in [
        ("One after another", pretraining_time + fair_time),
        ("The same, if pre-trained only once", pretraining_time / len(weights) + fair_time),
    ]:
        print(f"{name:40}{seconds:6.1f}  {seconds / stack_time:.1f}x")
    print("Validation decisions that agree, by weight:", *(f"{share:.3f}" for share in agreement))


if __name__ == "__main__":
    main()
