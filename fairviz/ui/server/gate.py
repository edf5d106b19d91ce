"""A classroom's door: it gives each browser its identity, counts its tabs, and guards its downloads."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from urllib.parse import urlsplit

import streamlit as st
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

from fairviz import classroom
from fairviz.ui.server import identity
from fairviz.ui.server.start import open_classroom

_MEDIA = "/media/"
_LINKS_KEPT = 200
_COOKIE_SECONDS = 30 * 24 * 3600
_NOTICE = (
    '<!doctype html><html lang="en"><title>fairviz</title><meta name="color-scheme" content="light dark">'
    '<meta name="viewport" content="width=device-width">'
    '<main style="max-width: 32rem; margin: 20vh auto; padding: 1rem; font: 1.1rem/1.5 system-ui">'
    "<h1>{}</h1><p>{}</p></main></html>"
)


@dataclass
class _Present:
    """A visitor with a tab open."""

    tabs: int = 0
    downloads: deque[str] = field(default_factory=lambda: deque(maxlen=_LINKS_KEPT))


class Gate:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._present: dict[str | None, _Present] = {}  # browsers that refuse cookies count as one

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        # Under another ASGI server, Streamlit's configured address says nothing of the real one.
        if not classroom.is_on() and classroom.beyond_loopback(_local_address(scope)):
            open_classroom()
        if not classroom.is_on():
            return await self._app(scope, receive, send)
        request = HTTPConnection(scope)
        token, path, app = identity.token_in(request.cookies), scope["path"], self._app
        if scope["type"] == "websocket":
            if not (_from_another_site(request) or self._refusal(token)):
                return await self._open_tab(token, scope, receive, send)
            app = WebSocketClose(1008)
        elif path == identity.HOST_PATH:
            app = _admit_host(request)
        elif _is_download(path) and _file_name(path) not in self._present.get(token, _Present()).downloads:
            app = PlainTextResponse("This download is not yours, or it has expired.", 404)
        elif "text/html" in request.headers.get("accept", "") and not _is_download(path):
            if refusal := self._refusal(token or "a new visitor"):
                app = HTMLResponse(_NOTICE.format(*refusal), 503, {"cache-control": "no-store"})
            elif token is None:
                send = _with_new_cookie(send, request)
        return await app(scope, receive, send)

    def _refusal(self, token: str | None) -> tuple[str, str] | None:
        """Why this browser can open no further tab, as a heading and a remedy."""
        limits = classroom.limits
        if limits is None or token == identity.HOST_TOKEN:
            return None
        if token not in self._present:
            if len(self._present.keys() - {identity.HOST_TOKEN}) >= limits.visitors:
                return (
                    "The classroom is full",
                    f"It takes {limits.visitors} visitors. Reload once one has left.",
                )
        elif self._present[token].tabs >= limits.tabs_a_visitor:
            return "Too many tabs", f"Each visitor can have {limits.tabs_a_visitor}. Close one, and reload."
        return None

    async def _open_tab(self, token: str | None, scope: Scope, receive: Receive, send: Send) -> None:
        """Streamlit serves a download to anyone with its link. Only those who were sent it may have it."""
        visitor = self._present.setdefault(token, _Present())

        async def noting_links(message: Message) -> None:
            if token and _MEDIA.encode() in (content := message.get("bytes") or b""):
                visitor.downloads.extend(map(_file_name, _download_links(content)))
            await send(message)

        visitor.tabs += 1
        try:
            await self._app(scope, receive, noting_links)
        finally:
            visitor.tabs -= 1
            if not visitor.tabs:
                del self._present[token]


def _download_links(content: bytes) -> Iterator[str]:
    message = ForwardMsg.FromString(content)
    made_on_click = message.backend_operation_response.deferred_file.url
    return filter(None, (made_on_click, message.delta.new_element.download_button.url))


def _is_download(path: str) -> bool:
    """Streamlit's fonts lie under /static/media/."""
    before, found, _ = path.partition(_MEDIA)
    return bool(found) and not before.endswith("/static")


def _file_name(path: str) -> str:
    return path.partition(_MEDIA)[2]


def _local_address(scope: Scope) -> str | None:
    return (scope.get("server") or [None])[0]


def _from_another_site(request: HTTPConnection) -> bool:
    """Streamlit would refuse it too, but only after asking the internet for this machine's address."""
    origin = request.headers.get("origin")
    if origin is None or origin in st.get_option("server.corsAllowedOrigins"):
        return False
    return urlsplit(origin).netloc != request.headers.get("host")


def _admit_host(request: HTTPConnection) -> Response:
    peer = request.client.host if request.client else None
    here = peer and (peer == _local_address(request.scope) or not classroom.beyond_loopback(peer))
    if not (here and identity.same_secret(request.query_params.get("key", ""), identity.HOST_KEY)):
        return PlainTextResponse(
            "The host's link works only on the machine that runs fairviz, and changes at each start.", 403
        )
    response = RedirectResponse(f"/{st.get_option('server.baseUrlPath').strip('/')}", 303)
    _set_cookie(response, request, identity.HOST_COOKIE, identity.HOST_TOKEN)
    return response


def _with_new_cookie(send: Send, request: HTTPConnection) -> Send:
    async def adding(message: Message) -> None:
        if message["type"] == "http.response.start":
            _set_cookie(carrier := Response(), request, identity.VISITOR_COOKIE, identity.new_token())
            headers = MutableHeaders(scope=message)
            headers.append("set-cookie", carrier.headers["set-cookie"])
            headers["cache-control"] = "no-store"  # or a proxy might hand one identity to many
        await send(message)

    return adding


def _set_cookie(response: Response, request: HTTPConnection, name: str, value: str) -> None:
    secure = request.scope["scheme"] == "https"
    response.set_cookie(name, value, _COOKIE_SECONDS, secure=secure, httponly=True, samesite="lax")
