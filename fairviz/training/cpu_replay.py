"""Replaying a recorded step on the CPU, as CUDA replays a graph.

A replay calls the same kernels on the same memory, so its results are bit-identical to an eager step's. It
skips what takes much of a small step's time: the method's Python, autograd, views and allocation.
"""

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch._ops import OpOverload
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

from fairviz.training.replay import StepFunction


class OperationCall(NamedTuple):
    operation: OpOverload
    args: tuple
    kwargs: dict[str, Any]
    result: Any


class OperationRecorder(TorchDispatchMode):
    """Runs tensor operations, backward passes included, and lists them in `calls`."""

    def __init__(self) -> None:
        super().__init__()
        self.calls: list[OperationCall] = []

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False  # or torch would spend a second on importing its compiler

    def __torch_dispatch__(self, func: OpOverload, types: Any, args: tuple = (), kwargs: Any = None) -> Any:
        args_aliases, kwargs_aliases = _make_aliases((args, kwargs or {}))
        result = func(*args, **(kwargs or {}))
        self.calls.append(OperationCall(func, args_aliases, kwargs_aliases, _make_aliases(result)))
        return result


def list_tensors(*values: Any) -> list[Tensor]:
    return [leaf for leaf in tree_leaves(values) if isinstance(leaf, Tensor)]


def capture_cpu_step(run_step: StepFunction, generator: torch.Generator) -> StepFunction:
    """Recording runs the step, so that run stands for the first replay."""
    with OperationRecorder() as recorder:
        run_step()
    kernels = [kernel for call in recorder.calls if (kernel := _bind_kernel(call))]
    is_first_replay = True

    def replay() -> None:
        nonlocal is_first_replay
        if not is_first_replay:
            with torch.inference_mode():
                for kernel in kernels:
                    kernel()
        is_first_replay = False

    return replay


def _make_aliases(values: Any) -> Any:
    """The same memory outside autograd, with shapes that a later `squeeze_` or the like does not change."""
    return tree_map_only(Tensor, Tensor.detach, values)


def _bind_kernel(call: OperationCall) -> Callable[[], Any] | None:
    """A function that writes the call's results into their recorded memory. None if it only made a view."""
    operation, args, kwargs, result = call
    outputs = list_tensors(result)
    if operation._schema.is_mutable and torch.Tag.inplace_view not in operation.tags:
        return partial(operation._op, *args, **kwargs)
    if "empty" in operation.name():  # it only allocates
        return None
    if not outputs:
        raise RuntimeError(f"A replayable step must not read a tensor's value, but it calls {operation}.")
    input_addresses = {tensor.untyped_storage().data_ptr() for tensor in list_tensors(args)}
    if outputs[0].untyped_storage().data_ptr() in input_addresses:
        return None
    if out_operation := _find_out_overload(operation):
        names = [argument.name for argument in out_operation._schema.arguments if argument.is_out]
        return partial(out_operation._op, *args, **kwargs, **dict(zip(names, outputs, strict=True)))
    return partial(_copy_results, partial(operation._op, *args, **kwargs), outputs)


@cache
def _find_out_overload(operation: OpOverload) -> OpOverload | None:
    """The overload with the same inputs that writes each result into a given tensor."""

    def list_inputs(overload: OpOverload) -> list[tuple[str, str]]:
        return [(a.name, str(a.type)) for a in overload._schema.arguments if not a.is_out]

    packet = operation.overloadpacket
    for overload in (getattr(packet, name) for name in packet.overloads()):
        output_types = {str(argument.type) for argument in overload._schema.arguments if argument.is_out}
        if output_types == {"Tensor"} and list_inputs(overload) == list_inputs(operation):
            return overload
    return None


def _copy_results(compute: Callable[[], Any], outputs: Sequence[Tensor]) -> None:
    results = compute()
    for output, result in zip(outputs, [results] if isinstance(results, Tensor) else results, strict=True):
        output.copy_(result)
