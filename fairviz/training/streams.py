"""Training several stacks at once on one device."""

from collections import deque
from collections.abc import Iterator, Sequence
from functools import cache

import torch

# CUDA runs this many streams side by side unless CUDA_DEVICE_MAX_CONNECTIONS says otherwise.
MAX_CONCURRENT_STREAMS = 8
_EXHAUSTED = object()


def run_interleaved(runs: Sequence[Iterator[None]], device: torch.device) -> None:
    """Exhaust up to `MAX_CONCURRENT_STREAMS` iterators. On CUDA they take turns, each on its own stream.

    An iterator queues work and yields before it waits for that work, so the device is never idle.
    """
    if device.type != "cuda":
        for run in runs:
            deque(run, maxlen=0)
        return
    active = deque(zip(_get_streams(device)[: len(runs)], runs, strict=True))
    while active:
        stream, run = active.popleft()
        with torch.cuda.stream(stream):
            if next(run, _EXHAUSTED) is not _EXHAUSTED:
                active.append((stream, run))


@cache
def _get_streams(device: torch.device) -> list[torch.cuda.Stream]:
    """The same streams each time, because torch keeps a cuBLAS workspace for each."""
    return [torch.cuda.Stream(device) for _ in range(MAX_CONCURRENT_STREAMS)]
