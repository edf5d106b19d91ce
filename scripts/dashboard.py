"""A real dashboard on a free loopback port, for the browser tests, the benchmarks and the screenshots."""

import os
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

APP = Path(__file__).parents[1] / "app.py"
START_SECONDS = 120


def chromium() -> str | None:
    return next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)


@contextmanager
def serve(home: Path) -> Iterator[str]:
    """Run the dashboard with `home` as FAIRVIZ_HOME, and yield its address."""
    command = ["streamlit", "run", str(APP), "--server.headless=true", "--server.port"]
    with _started(command, home, subprocess.DEVNULL) as (_, address):
        yield address


@contextmanager
def launch(home: Path) -> Iterator[str]:
    """The same, through the `fairviz` command."""
    with _started(["fairviz", "--no-browser", "--port"], home, subprocess.DEVNULL) as (_, address):
        yield address


@dataclass(frozen=True)
class Classroom:
    address: str
    host_link: str
    server: psutil.Popen


@contextmanager
def serve_classroom(home: Path) -> Iterator[Classroom]:
    command = ["fairviz", "--classroom", "--address=127.0.0.1", "--no-browser", "--port"]
    with _started(command, home, subprocess.PIPE) as (server, address):
        link = next(line.split()[-1] for line in server.stdout if "/fairviz/host" in line)
        yield Classroom(address, link, server)


@contextmanager
def _started(command: list[str], home: Path, output: int) -> Iterator[tuple[psutil.Popen, str]]:
    """`command` is a module and its options, up to the port's number."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    server = psutil.Popen(
        [sys.executable, "-m", *command, str(port)],
        env=os.environ | {"FAIRVIZ_HOME": str(home)},
        stdout=output,
        text=True,
    )
    try:
        _wait_until_listening(server, port)
        yield server, f"http://127.0.0.1:{port}"
    finally:
        with suppress(psutil.NoSuchProcess):
            for process in [*server.children(recursive=True), server]:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
        server.wait()


def _wait_until_listening(server: psutil.Popen, port: int) -> None:
    deadline = time.monotonic() + START_SECONDS
    while server.poll() is None and time.monotonic() < deadline:
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return
        time.sleep(0.05)
    raise RuntimeError("The dashboard did not start. Its messages are on standard error.")
