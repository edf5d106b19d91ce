"""Capturing a training step once and replaying it.

A step is a few hundred small kernels, and launching one from Python takes longer than running it. A CUDA
graph launches them all in one call. `cpu_replay` is the CPU's counterpart.
"""

from collections.abc import Callable, Iterator, Sequence

import torch

from fairviz.training.device_queue import DeviceQueue

StepFunction = Callable[[], None]
# Records the operations of a step without running them, and returns a function that runs them.
Capture = Callable[[StepFunction, torch.Generator], StepFunction]

# These build what a step creates lazily: loss totals, samplers, and the libraries' handles and workspaces.
_EAGER_STEP_COUNT = 2
# A shorter stage stays eager, since a capture costs about as much as three eager steps.
MIN_REPLAYED_STEP_COUNT = 6


def capture_cuda_graph(run_step: StepFunction, generator: torch.Generator) -> StepFunction:
    """The current stream must not be the default stream, which CUDA cannot capture."""
    graph = torch.cuda.CUDAGraph()
    graph.register_generator_state(generator)
    # `torch.cuda.graph` would synchronize the device and so stall the other repeats' streams.
    graph.capture_begin(capture_error_mode="thread_local")
    try:
        run_step()
    finally:
        graph.capture_end()
    return graph.replay


def run_steps(
    run_step: StepFunction,
    step_count: int,
    queues: Sequence[DeviceQueue],
    generator: torch.Generator,
    capture: Capture | None,
) -> Iterator[None]:
    """Yield after each step. `queues` are all that `run_step` reads; its first call may append to them."""
    is_replayed = capture and step_count >= MIN_REPLAYED_STEP_COUNT
    for _ in range(_EAGER_STEP_COUNT if is_replayed else step_count):
        counts_before = [queue.read_count for queue in queues]
        run_step()
        yield
    if not (capture and is_replayed):
        return

    reads = [(queue, queue.read_count - before) for queue, before in zip(queues, counts_before, strict=True)]
    for queue, row_count in reads:
        queue.reserve_rows(row_count)
    replay = capture(run_step, generator)
    for queue, row_count in reads:
        queue.read_count -= row_count  # the captured reads have not run
    for _ in range(step_count - _EAGER_STEP_COUNT):
        for queue, row_count in reads:
            queue.reserve_rows(row_count)
            queue.read_count += row_count
        replay()
        yield
