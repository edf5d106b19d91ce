"""Choosing where to train."""

import platform
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from fairviz.errors import FairvizError


def choose_device(name: str = "auto") -> torch.device:
    """`auto` takes CUDA, then Apple's MPS, then the CPU."""
    usable = usable_devices()
    if name == "auto":
        return torch.device(usable[0])
    if name not in usable and not (name == "cuda:0" and "cuda" in usable):
        choices = f"Choose from auto, {', '.join(usable)}. {gpu_advice() or ''}"
        raise FairvizError(f"The device {name!r} is not available. {choices.strip()}")
    return torch.device(name)


def usable_devices() -> list[str]:
    gpus = torch.cuda.device_count() if torch.cuda.is_available() else 0
    cuda = [f"cuda:{number}" if number else "cuda" for number in range(gpus)]
    return [*cuda, *(["mps"] if torch.backends.mps.is_available() else []), "cpu"]


def describe_device(device: torch.device) -> str:
    if device.type == "cuda":
        return f"{torch.cuda.get_device_name(device)} (CUDA)"
    return "Apple GPU (MPS)" if device.type == "mps" else "CPU"


def find_device(description: str) -> str | None:
    """The name of this machine's first device that `describe_device` describes so."""
    return next(
        (name for name in usable_devices() if describe_device(torch.device(name)) == description), None
    )


def gpu_advice() -> str | None:
    """How to get a torch that can use this machine's GPU, where the installed one cannot."""
    if usable_devices() != ["cpu"]:
        return None
    if gpu := _nvidia_gpu():
        cause = (
            f"needs CUDA {torch.version.cuda}, which the driver does not support. Update the driver, or"
            if torch.version.cuda
            else "is a CPU-only build. To use the GPU,"
        )
        return (
            f"This machine has a GPU ({gpu}), but the installed torch {cause} run `pip uninstall torch`, "
            "then the install command that https://pytorch.org/get-started/locally/ gives for your CUDA."
        )
    if platform.system() == "Darwin" and "ARM64" in platform.version():
        return (
            "This Mac has an Apple GPU that the installed torch cannot use. "
            "Update macOS, then install fairviz again with a native arm64 Python."
        )
    return None


def _nvidia_gpu() -> str | None:
    if not (tool := shutil.which("nvidia-smi")):
        return None
    query = subprocess.run(
        [tool, "--query-gpu=name", "--format=csv,noheader"], capture_output=True, text=True
    )
    return query.stdout.strip().partition("\n")[0] if query.returncode == 0 else None


@contextmanager
def one_thread() -> Iterator[None]:
    """At these sizes a second thread gains little, and results would depend on the number of cores."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)
