"""Starting the server: for one person on loopback, and as a classroom anywhere else."""

import socket
import threading
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import psutil
import streamlit as st
from streamlit import config

from fairviz import classroom
from fairviz.ui.server.identity import HOST_LINK
from fairviz.ui.server.pauses import pause

_EVERY_INTERFACE = (None, "", "0.0.0.0", "::")
_STARTED = threading.Event()


@asynccontextmanager
async def lifespan(_: object) -> AsyncIterator[None]:
    if classroom.is_on() or classroom.beyond_loopback(st.get_option("server.address")):
        open_classroom()
    threading.Thread(target=_warm_pages, daemon=True).start()
    print(welcome(), flush=True)
    _STARTED.set()
    yield


def _warm_pages() -> None:
    with pause():  # pandas and the rest load while the browser loads Streamlit
        from fairviz.ui.server.warming import warm_for_one, warm_for_room

    (warm_for_room if classroom.is_on() else warm_for_one)()


def open_browser_when_started() -> None:
    _STARTED.wait()
    webbrowser.open(own_link())


def open_classroom() -> None:
    """These settings outrank the user's own."""
    limits = classroom.limits or classroom.begin()
    name = socket.gethostname()
    known = [*st.get_option("server.allowedHosts"), "localhost", name, f"{name}.local"]
    known += [st.get_option("server.address") or "", *_interface_addresses(socket.AF_INET, socket.AF_INET6)]
    config.set_option("server.allowedHosts", list(filter(None, known)))
    config.set_option("server.maxUploadSize", max(1, limits.upload_bytes // classroom.MB))
    config.set_option("client.showErrorDetails", "none")
    config.set_option("client.toolbarMode", "viewer")


def welcome() -> str:
    lines = [f"fairviz is at {'  or  '.join(visitors_links())}  (Ctrl-C stops it)"]
    if classroom.is_on():
        lines += [
            "It serves a classroom: visitors see the ready-made sweeps, those that you share, and their own.",
            f"Your own view, on this machine only: {own_link()}",
        ]
    return "\n".join(lines)


def visitors_links() -> list[str]:
    address = st.get_option("server.address")
    if address not in _EVERY_INTERFACE:
        return [_origin(address) + _base_path()]
    outward = [*filter(classroom.beyond_loopback, _interface_addresses(socket.AF_INET))]
    return [_origin(address) + _base_path() for address in outward or ["127.0.0.1"]]


def own_link() -> str:
    address = st.get_option("server.address")
    origin = _origin("127.0.0.1" if address in _EVERY_INTERFACE else address)
    return origin + (HOST_LINK if classroom.is_on() else _base_path())


def _origin(address: str) -> str:
    scheme = "https" if st.get_option("server.sslCertFile") else "http"
    return f"{scheme}://{f'[{address}]' if ':' in address else address}:{st.get_option('server.port')}"


def _base_path() -> str:
    return f"/{st.get_option('server.baseUrlPath').strip('/')}".rstrip("/")


def _interface_addresses(*families: int) -> list[str]:
    entries = (entry for interface in psutil.net_if_addrs().values() for entry in interface)
    return [entry.address for entry in entries if entry.family in families]
